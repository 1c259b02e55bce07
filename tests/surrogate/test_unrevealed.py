"""Intervals at the combinations that a design did not try."""

import itertools

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw
from halfwidth.data.aliasing import find_aliasing
from halfwidth.data.inputs import Described
from halfwidth.surrogate.unrevealed import UnrevealedInteractions

pytestmark = pytest.mark.filterwarnings("ignore:Only .* to learn from")

CORNERS = pd.DataFrame(itertools.product([-1.0, 1.0], repeat=4), columns=list("abcd"))
IS_TRIED = CORNERS["d"] == CORNERS["a"] * CORNERS["b"]


def fitted(X, truth):
    y = np.random.default_rng(0).normal(truth(X), 0.05)
    return hw.Surrogate(quick=True, random_state=0).fit(X, y)


def holds(model, X, truth):
    low, high = model.predict_interval(X).T
    return np.mean((low < truth(X)) & (truth(X) < high))


def by_d(X):
    return X["a"] + X["c"] + 2 * X["d"]


def by_ab(X):
    return X["a"] + X["c"] + 2 * X["a"] * X["b"]


@pytest.fixture(scope="module")
def half():
    return fitted(pd.concat([CORNERS[IS_TRIED]] * 2), by_d)


def test_the_other_corners_allow_for_either_reading_and_the_tried_ones_stay_sharp(half):
    assert holds(half, CORNERS, by_d) == holds(half, CORNERS, by_ab) == 1
    assert half.predict_dist(CORNERS[IS_TRIED]).std.max() < 0.3
    assert {"aliased_effects", "unrevealed_interactions"} <= {f.code for f in half.findings_}


def test_drawn_functions_follow_the_prediction_also_from_a_file(half, tmp_path):
    hw.save(half, tmp_path / "model.hw")
    draws = hw.load(tmp_path / "model.hw").sample_functions(CORNERS, 2000, 0)
    assert draws.std(axis=0) == pytest.approx(half.predict_dist(CORNERS).latent().std, rel=0.2)


@pytest.mark.parametrize("start", [0.0, -1.0], ids=["from the centre", "from a corner"])
def test_one_factor_at_a_time_allows_for_an_interaction(start):
    runs = [np.where(changed, end, start) for changed in np.eye(4) for end in (-1, 1)]

    def truth(X):
        return X.sum(axis=1) + 2 * (X["a"] - start) * (X["b"] - start) / (1 - start)

    assert holds(fitted(pd.DataFrame(runs, columns=list("abcd")), truth), CORNERS, truth) >= 0.85


def test_a_full_factorial_has_no_such_allowance():
    assert [f.code for f in fitted(CORNERS, by_ab).findings_] == ["two_levels"]


def test_the_variance_is_that_of_a_regression_with_flat_main_effects_and_no_noise():
    every = Described.learn(CORNERS.assign(c=np.where(CORNERS["c"] > 0, "on", "off")))
    runs = every.take(np.flatnonzero(IS_TRIED))
    found = UnrevealedInteractions.learn(
        runs, np.random.default_rng(0).normal(size=8), find_aliasing(runs)
    )
    mains, products = found.coding.effects(every.matrix)
    prior = 1e7 * mains @ mains.T + products * found.sizes**2 @ products.T
    cross = prior[IS_TRIED]
    expected = prior - cross.T @ np.linalg.solve(cross[:, IS_TRIED], cross)
    np.testing.assert_allclose(found.variance(every.matrix), expected.diagonal(), atol=1e-4)


def test_runs_that_nobody_designed_do_not_make_noise_pass_for_enormous_interactions():
    """Two of these runs nearly coincide, and the main effects alone can fit them all."""
    runs = pd.DataFrame(
        {
            "ligand": list("cbedbdbdca"),
            "time": [600, 190, 110, 199.8, 600, 60, 600, 199.6, 600, 600],
            "heat": [65, 110, 110, 110, 65, 110, 30, 110, 30, 30],
            "dose": [1.11, 2.51, 2.48, 2.5, 1.13, 0.51, 2.51, 2.5, 0.5, 0.5],
        }
    )
    y = np.array([6, 50, 40, 84, 8, 10, 1, 82, 1, 1])
    model = hw.Surrogate(quick=True, random_state=0).fit(runs, y)
    assert "hidden_interactions" in [finding.code for finding in model.findings_]
    assert model.predict_dist(runs.assign(time=60, heat=30)).std.max() < 5 * np.ptp(y)
