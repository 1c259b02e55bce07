"""The guarantee over overlapping groups."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from sklearn.linear_model import LinearRegression
from support import exact_coverage

import halfwidth as hw
from halfwidth.conformal.quantile_regression import thresholds


def draw(rng, rows):
    X = pd.DataFrame(rng.uniform(size=(rows, 2)), columns=["a", "b"])
    X["night"] = rng.random(rows) < 0.3
    noise = (0.1 + X["a"] * X["b"] + X["night"]).to_numpy()
    return X, X["a"] + noise * rng.normal(size=rows), noise


def overlapping(X):
    return np.column_stack([X["a"] > 0.5, X["a"] + X["b"] > 1.2, X["night"]])


@pytest.fixture(scope="module")
def line():
    return LinearRegression().fit(*draw(np.random.default_rng(0), 2000)[:2])


@pytest.mark.parametrize("seed", range(40))
def test_the_thresholds_are_those_of_one_linear_program_for_each_row(seed):
    rng, count = np.random.default_rng(seed), (12, 40, 300)[seed % 3]

    def features(rows):
        groups = rng.random((rows, 1 + seed % 5)) < 0.4
        return np.column_stack([np.ones(rows), groups, rng.normal(size=(rows, seed % 4))])

    old, new, scores = features(count), features(10), np.abs(rng.normal(size=count))
    scores = scores.round(1) if seed % 2 else scores
    weights = np.ones(count) if seed % 7 else 1 / rng.integers(1, 4, count)
    for row, found in zip(new, thresholds(old, scores, weights, 0.8, new), strict=True):
        bounds = np.outer(weights, [-0.2, 0.8])
        dual = optimize.linprog(-scores, A_eq=old.T, b_eq=-0.79999 * row, bounds=bounds)
        expected = np.inf if dual.status == 2 else -dual.eqlin.marginals @ row
        assert found == pytest.approx(expected, abs=1e-5)


def test_it_covers_in_each_overlapping_group_where_split_conformal_does_not(line):
    rng, found = np.random.default_rng(1), []
    for _ in range(60):
        held, (X, _, noise) = draw(rng, 300)[:2], draw(rng, 600)
        members = np.hstack([overlapping(X), ~overlapping(X)]).T
        for model in (hw.ConditionalConformal(line, overlapping), hw.SplitConformal(line)):
            interval, truth = model.calibrate(*held).predict_interval(X), X["a"].to_numpy()
            found.append([exact_coverage(interval[m], truth[m], noise[m]) for m in members])
    conditional, split = np.mean(np.reshape(found, (60, 2, 6)), axis=0)
    assert 0.89 < conditional.min() <= conditional.max() < 0.93
    assert split.min() < 0.78


@pytest.mark.parametrize("side", ["both", "lower"])
@pytest.mark.parametrize("symmetric", [True, False])
def test_with_groups_that_do_not_overlap_it_is_mondrian(line, side, symmetric):
    X, y, _ = draw(np.random.default_rng(2), 399)
    X["site"], groups = (
        np.resize(["x", "y", "z"], 399),
        np.arange(399) // 6 * 3 + np.arange(399) % 3,
    )
    ours = hw.ConditionalConformal(line, "site", symmetric=symmetric).calibrate(X, y, groups)
    mondrian = hw.SplitConformal(line, by="site", symmetric=symmetric).calibrate(X, y, groups)
    expected = mondrian.predict_interval(X[:9], 0.8, side=side)
    np.testing.assert_allclose(ours.predict_interval(X[:9], 0.8, side=side), expected, atol=1e-6)


def test_a_new_category_or_a_tiny_group_has_no_bound_and_says_so(line):
    X, y, _ = draw(np.random.default_rng(3), 200)
    X["site"] = ["rare"] * 5 + ["usual"] * 195
    model = hw.ConditionalConformal(line, ["site", "a"], bins=2).calibrate(X, y)
    with pytest.warns(hw.HalfwidthWarning, match="At 3 of 4 rows"):
        interval = model.predict_interval(X[:4].assign(site=["usual", "rare", "new", None]))
    assert np.isfinite(interval).all(axis=1).tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("heat", 'lacks the columns "heat"'),
        (lambda X: np.ones((3, 1)), "3 rows"),
        (lambda X: np.eye(len(X)), "the most is 200"),
    ],
)
def test_bad_features_are_named(line, features, message):
    with pytest.raises(hw.HalfwidthError, match=message):
        hw.ConditionalConformal(line, features).calibrate(*draw(np.random.default_rng(0), 300)[:2])
