"""An equation, as fit and describe take it."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from support import halfwidth

import halfwidth as hw
from halfwidth import workflows
from halfwidth.core.errors import InputError

pytestmark = pytest.mark.usefixtures("blank_pictures", "small_budgets")
LAW = "rate = top * conc / (half + conc)"
QUICK = {"holdout": "random", "compare": "none", "jobs": 1}


@pytest.fixture
def runs():
    rng = np.random.default_rng(0)
    conc = rng.uniform(0.05, 3, 60)
    rate = 200 * conc / (0.4 + conc) + rng.normal(0, 3, 60)
    return pd.DataFrame({"conc": conc, "rate": rate, "loss": 2 * conc + rng.normal(0, 0.1, 60)})


def test_the_command_gives_the_constants_of_least_squares(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs[["conc", "rate"]].to_csv("runs.csv", index=False)
    flags = "--discrepancy no --relative no --start top=150 --bound half=0.. --holdout random"
    quick = "--compare none --jobs 1 --out study"
    done = halfwidth("fit", "runs.csv", "--equation", LAW, *flags.split(), *quick.split())
    assert done.code == 0, done.err
    expected, covariance = optimize.curve_fit(
        lambda conc, top, half: top * conc / (half + conc), runs["conc"], runs["rate"], [150, 1]
    )
    figures = json.loads((tmp_path / "study/report.json").read_text())
    found = pd.DataFrame(figures["constants"]).set_index("constant").loc[["top", "half"]]
    np.testing.assert_allclose(found["estimate"], expected, rtol=1e-5)
    np.testing.assert_allclose(found["std"], np.sqrt(np.diag(covariance)), rtol=1e-3)
    assert figures["method"] == "equation"
    assert figures["answers"]["equation"]["tone"] == "good"
    shown = f"{expected[0]:.5g}"
    assert shown in done.out
    assert shown in (tmp_path / "study/report.html").read_text(encoding="utf-8")
    assert shown in halfwidth("describe", "study/model.hw").out


def test_a_wrong_law_is_said_to_be_wrong_and_only_its_target_gets_it(runs):
    result = workflows.fit(runs, target=["rate", "loss"], equation="rate = a + b * conc", **QUICK)
    own, other = result.report.by_target.values()
    assert own.answers["equation"].tone == "bad"
    assert "The equation does not fit" in own.answers["next"].answer
    assert "equation_misfit" in [finding.code for finding in result.findings]
    assert (other.method, other.constants) == ("surrogate", None)


def test_a_column_in_the_equation_stays_an_input_whatever_it_looks_like(runs):
    table = runs[["conc", "rate"]].assign(run=np.arange(1, 61))
    assert workflows.describe(table, target="rate").roles.columns["run"].role != "input"
    stated = {"equation": LAW + " * exp(-k * run)", "start": {"k": 0.1}, "discrepancy": False}
    found = workflows.describe(table, **stated)
    assert (found.roles.targets, found.roles.columns["run"].role) == (["rate"], "input")
    assert workflows.describe(table, **found.arguments).roles.about == found.roles.about


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"equation": "rate = top * cnoc / (half + conc)"}, "Did you mean conc"),
        ({"equation": "rate = a * log(conc - 1)"}, "undefined.*the frame, row"),
        ({"equation": LAW, "start": {"tpo": 1}}, 'no constant "tpo"'),
        ({"equation": [LAW, "rate = a * conc"]}, 'twice for "rate"'),
        ({"equation": "a * conc", "target": ["rate", "loss"]}, "say whose"),
        ({"equation": "rate = a * loss", "target": ["rate", "loss"]}, '"loss".*no input'),
        ({"equation": "rate = a * loss", "time": "loss"}, "time_as_input"),
        ({"equation": LAW, "method": "gp"}, "cannot use equation"),
        ({"equation": LAW, "min": 0}, "cannot use min"),
        ({"target": "rate", "method": "equation"}, "needs"),
        ({"target": "rate", "start": {"top": 1}}, "needs equation"),
    ],
)
def test_what_cannot_be_meant_is_refused(runs, arguments, said):
    with pytest.raises(InputError, match=said):
        workflows.fit(runs, **arguments, **QUICK)


def test_a_row_where_the_formula_has_no_value_gets_a_note_and_no_number(runs):
    model = hw.Equation("a + b * log(conc)", discrepancy=False).fit(runs[["conc"]], runs["rate"])
    table = workflows.predict(model, pd.DataFrame({"conc": [1, -0.01, None]}), above=100).table
    assert table[["mean", "p_spec"]].notna().sum(axis=1).tolist() == [2, 0, 0]
    assert "has no value" in table["note"][1]
    assert "conc is empty" in table["note"][2]


def test_constants_that_cannot_be_told_apart_are_named_and_get_no_number(runs, tmp_path):
    runs[["conc", "rate"]].to_csv(tmp_path / "runs.csv", index=False)
    flags = ["--equation", LAW.replace("top", "a * b"), "--discrepancy", "no", "--out", tmp_path]
    quick = ["--holdout", "last", "--compare", "none", "--jobs", 1]
    done = halfwidth("fit", tmp_path / "runs.csv", *flags, *quick)
    assert '"a", "b" cannot be told apart: other values' in done.out.partition("equation fit?")[2]
    assert done.out.count("not determined") == 2
