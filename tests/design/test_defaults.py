"""What a search takes from the training data: ranges, categories and relations."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from kept_models import SAVED
from scipy import optimize

import halfwidth as hw
from halfwidth.design.blends import Blends

PARTS = ["oil", "wax", "resin"]
MOST = hw.Goal(maximize="gloss", specs={"gloss": (4, None)})


@cache
def paint():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(100 * rng.dirichlet([3, 3, 3], 50), columns=PARTS)
    X = X.assign(
        solvent=rng.choice(["water", "spirit"], 50), baked=rng.integers(2, size=50), coats=2
    )
    y = X["resin"] / 10 + X["wax"] / 30 + 3 * (X["solvent"] == "spirit") + 2 * X["baked"]
    y = (y + 0.2 * rng.normal(size=50)).rename("gloss")
    return X, hw.Surrogate(quick=True, random_state=0).fit(X, y)


def test_a_saved_model_is_searched_without_its_data_and_keeps_to_their_mixture(tmp_path):
    X, model = paint()
    hw.save(model, tmp_path / "model.hw")
    found = hw.optimize(hw.load(tmp_path / "model.hw"), MOST)
    pd.testing.assert_frame_equal(found, hw.optimize(model, MOST))
    np.testing.assert_allclose(found[PARTS].sum(axis=1), 100, rtol=1e-12)
    assert ((found[PARTS] >= X[PARTS].min()) & (found[PARTS] <= X[PARTS].max())).all(axis=None)
    assert found.loc[0, ["solvent", "baked", "coats"]].tolist() == ["spirit", 1, 2]
    assert found["in_domain"].all()
    assert "oil + wax + resin = 100" in found.attrs["notes"][0]
    assert not any("too high" in note for note in found.attrs["notes"])


def test_the_users_own_rule_overrides_a_relation_and_the_recipes_are_flagged():
    with pytest.warns(hw.HalfwidthWarning, match=r"cannot keep to the data.*resin = 100"):
        found = hw.optimize(paint()[1], MOST, hw.Space(rules="oil + wax + resin = 90"))
    np.testing.assert_allclose(found[PARTS].sum(axis=1), 90)
    assert not found["in_domain"].any()


def test_a_candidate_that_breaks_a_relation_is_left_out():
    X, model = paint()
    overfull = X[:1].assign(resin=70.0, solvent="spirit", baked=1).set_axis(["overfull"])
    found = hw.optimize(model, MOST, pd.concat([overfull, X]))
    assert "overfull" not in found.index
    assert "Left out 1 candidate for breaking one." in found.attrs["notes"]


def test_with_unknown_densities_every_recipe_has_a_volume_that_the_data_had():
    rng, densities = np.random.default_rng(0), np.array([3150, 1000, 2650, 2300])
    volumes = rng.dirichlet([6, 8, 25, 5], 60) * rng.normal(1, 0.01, (60, 1))
    X = pd.DataFrame(volumes * densities, columns=["cement", "water", "sand", "ash"])
    model = hw.LeastSquares().fit(X, volumes.sum(axis=1) + 0.001 * rng.normal(size=60))
    for goal in (hw.Goal(maximize="y"), hw.Goal(minimize="y"), hw.Goal(minimize="cement")):
        filled = (hw.optimize(model, goal, hw.Space(X))[X.columns] / densities).sum(axis=1)
        assert filled.between(volumes.sum(axis=1).min(), volumes.sum(axis=1).max()).all()


def test_blends_are_the_points_that_a_linear_program_can_mix_from_the_rows():
    rng = np.random.default_rng(0)
    rows, points = rng.normal(size=(120, 4)), rng.normal(size=(150, 4))
    lifted = np.vstack([rows.T, np.ones(120)])
    blends = Blends([0, 1, 2, 3], np.zeros(4), np.ones(4), lifted)
    expected = [optimize.linprog(np.zeros(120), A_eq=lifted, b_eq=[*p, 1]).success for p in points]
    assert 30 < sum(expected) < 120
    assert blends.contains(points).tolist() == expected
    assert blends.contains(blends.projected(3 * points)).all()


def test_a_tiny_factorial_table_with_dates_and_gaps_gives_its_best_corner():
    X = pd.DataFrame(
        product([20.0, 60.0], [1.0, 3.0], ["a", "b"]), columns=["heat", "hours", "kind"]
    )
    y = X["heat"] / 10 - X["hours"] + 0.05 * np.random.default_rng(0).normal(size=8)
    X = X.assign(day=pd.to_datetime("2024-05-01") + pd.to_timedelta([3, 0, 6, 1, 7, 4, 2, 5], "D"))
    X = X.assign(damp=[0.3, np.nan, 0.5, 0.4, 0.2, 0.6, np.nan, 0.1])
    model = hw.Surrogate(quick=True, random_state=0).fit(X, y)
    best = hw.optimize(model, hw.Goal("y"), hw.Space(X)).iloc[0]
    assert best["heat"] > 55
    assert best["hours"] < 1.3
    assert best["day"] == pd.Timestamp("2024-05-08")


def test_a_file_of_the_first_release_can_be_searched():
    found = hw.optimize(hw.load(SAVED / "v1/surrogate.hw"), hw.Goal("y"))
    assert found["y_mean"][0] > 14.5
    assert found["in_domain"].all()


def test_a_model_that_remembers_no_data_asks_for_them():
    model = hw.LeastSquares().fit(paint()[0][["oil", "wax"]], np.arange(50))
    with pytest.raises(hw.HalfwidthError, match=r"Give the data as Space\(X\)"):
        hw.optimize(model, hw.Goal("y"))
