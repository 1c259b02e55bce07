"""Searches with an equation, which may have no value in part of the space."""

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw
from halfwidth.core.errors import InputError
from halfwidth.design.undefined import UNDEFINED

FORMULA, GOAL = "c + k * sqrt(a - b)", hw.Goal(minimize="y")
SPACE = hw.Space(vary={"a": (0, 1), "b": (0, 1)})


@pytest.fixture(scope="module")
def runs():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(0.5, 1, 12), "b": rng.uniform(0, 0.5, 12)})
    return X, (1 + 3 * np.sqrt(X["a"] - X["b"]) + rng.normal(0, 0.05, 12)).rename("y")


@pytest.fixture(scope="module")
def model(runs):
    return hw.Equation(FORMULA, discrepancy=False).fit(*runs)


def test_optimize_goes_to_the_edge_of_where_the_equation_has_a_value(model):
    found = hw.optimize(model, GOAL, SPACE, n=2, random_state=0)
    assert (found["a"] - found["b"]).between(0, 0.01).all()
    assert UNDEFINED in found.attrs["notes"]


def test_candidates_without_a_value_are_left_out_also_under_errors_in_setting_them(model):
    listed = pd.DataFrame({"a": [0.2, 0.51, 0.9], "b": 0.5})
    assert hw.optimize(model, GOAL, listed).index.tolist() == [1, 2]
    assert hw.optimize(model, GOAL, listed, x_std={"a": 0.02}).index.tolist() == [2]
    with pytest.raises(InputError, match="no value at any recipe"):
        hw.optimize(model, GOAL, listed[:1])


@pytest.mark.parametrize("goal", [GOAL, None])
def test_suggest_keeps_to_where_the_equation_has_a_value(runs, goal):
    X, y = runs
    X, y = pd.concat([X, pd.DataFrame({"a": [0.1], "b": 0.9})]), [*y, np.nan]
    found = hw.suggest(X, y, goal, SPACE, 3, hw.Equation(FORMULA), random_state=0)
    assert len(found) == 3
    assert (found["a"] >= found["b"]).all()
    assert UNDEFINED in found.attrs["notes"]


def test_the_default_model_stands_in_until_the_runs_determine_the_equation(runs):
    X, y = (own[:4] for own in runs)
    model = hw.Equation("c + k * a + m * b + n * a * b + q * a^2")
    found = hw.suggest(X, y, GOAL, SPACE, 2, model, random_state=0)
    assert found["y_mean"].notna().all()
    assert "cannot be fitted yet" in " ".join(found.attrs["notes"])


def test_the_workflow_chooses_with_an_equation_also_before_there_are_runs(runs):
    sheet, asked = runs[0].assign(y=runs[1]), {"minimize": "y", "vary": SPACE.vary, "runs": 2}
    result = hw.workflows.suggest(sheet, equation=FORMULA, start={"k": 2}, **asked)
    assert "equation_terms" in {finding.code for finding in result.findings}
    assert (result.table["a"] >= result.table["b"]).all()
    assert len(hw.workflows.suggest(equation=f"y = {FORMULA}", **asked).table) == 2
    with pytest.raises(InputError, match='no constant "z"'):
        hw.workflows.suggest(equation=FORMULA, start={"z": 1}, **asked)
    with pytest.raises(InputError, match='needs "b"'):
        hw.workflows.suggest(sheet, equation=FORMULA, minimize="y", candidates=sheet[["a"]] + 1)
