from copy import copy

import lightgbm
import numpy as np
import pytest
from sklearn.tree import ExtraTreeRegressor
from support import plant

from halfwidth.estimators.only_tested import only_tested
from halfwidth.trees import growing
from halfwidth.trees.boosting import BoostedTrees
from halfwidth.trees.forest import standardized
from halfwidth.trees.walk import Walk

X, y = (np.asarray(part) for part in plant(200))
NEW = plant(500, seed=1)[0].to_numpy()


@pytest.mark.parametrize(
    ("grow", "owner", "name"),
    [
        (lambda *data: growing.grow_extra_trees(*data)[0], ExtraTreeRegressor, "fit"),
        (growing.grow_boosted_trees, lightgbm.Booster, "model_to_string"),
    ],
)
def test_node_arrays_predict_what_the_library_that_grew_them_does(grow, owner, name, monkeypatch):
    grown, original = [], getattr(owner, name)

    def recorded(*arguments, **keywords):
        found = original(*arguments, **keywords)
        grown.append(arguments[0] if isinstance(found, str) else copy(found))
        return found

    monkeypatch.setattr(owner, name, recorded)
    monkeypatch.setattr(growing, "_ROWS_GROWN_TOGETHER", 0)
    forest = grow(X, y, 0)
    inputs = standardized(NEW, X.mean(axis=0), X.std(axis=0))
    expected = np.mean([model.predict(inputs) for model in grown], axis=0)
    np.testing.assert_allclose(forest.predict(NEW), y.mean() + y.std() * expected, rtol=1e-10)


@pytest.mark.parametrize("unused", [0, 70], ids=["narrow", "so wide that columns are left out"])
def test_boosted_trees_predict_the_same_before_they_are_a_forest(unused):
    table = np.hstack([np.random.default_rng(0).normal(size=(200, unused)), X])
    trees = growing.boost(table[:80], y[:80], 0, rounds=50)
    np.testing.assert_allclose(trees.predict(table), trees.forest().predict(table), rtol=1e-10)


@pytest.mark.parametrize("leaf", [1, 4])
def test_trees_that_grow_together_are_like_those_that_grow_alone(leaf, monkeypatch):
    together, shares = growing.grow_extra_trees(X[:30], y[:30], 0, count=400, leaf=leaf)
    monkeypatch.setattr(growing, "_ROWS_GROWN_TOGETHER", 0)
    alone, expected = growing.grow_extra_trees(X[:30], y[:30], 1, count=400, leaf=leaf)
    (mean, variance), (plain_mean, plain_variance) = together.moments(NEW), alone.moments(NEW)
    assert len(together.roots) == 400
    assert len(together.feature) == pytest.approx(len(alone.feature), rel=0.03)
    assert np.abs((mean - plain_mean) / np.sqrt((variance + plain_variance) / 400)).max() < 5
    assert variance.mean() == pytest.approx(plain_variance.mean(), rel=0.1)
    np.testing.assert_allclose(shares, expected, atol=0.04)


@pytest.mark.parametrize("count", [1, 7])
@pytest.mark.parametrize("target", [y[:1], y[:20], np.ones(20), np.eye(20)[3]])
def test_each_of_the_trees_that_grow_together_fits_every_row(target, count):
    forest = growing.grow_extra_trees(X[: len(target)], target, 0, count=count)[0]
    mean, variance = forest.moments(X[: len(target)])
    assert len(forest.roots) == count
    np.testing.assert_allclose(mean, target, atol=1e-5)
    np.testing.assert_allclose(variance, 0, atol=1e-12)


@pytest.mark.parametrize("rows", [12, 400])
def test_many_rows_at_once_get_what_each_gets_among_few(rows):
    """Many rows are looked up in tables, and few walk down the trees. Some lie on a threshold."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 9, (rows, 4)).astype(float)
    forest = growing.grow_boosted_trees(X, np.sin(X).sum(axis=1), 0, rounds=50)
    new = rng.integers(-2, 20, (6000, 4)) / 2
    among_few = [forest.predict(part) for part in np.split(new, 600)]
    np.testing.assert_allclose(forest.predict(new), np.concatenate(among_few), atol=1e-12)


def test_deep_trees_give_many_rows_what_they_give_few():
    forest = growing.grow_extra_trees(X, y, 0, count=5)[0]
    new = np.vstack([X, NEW])
    assert 10 * 5 < len(forest.feature) < len(new) * 5
    among_few = np.hstack([forest.moments(part) for part in np.split(new, 70)])
    np.testing.assert_array_equal(forest.moments(new), among_few)


def test_a_walk_compares_values_with_thresholds_as_doubles_do():
    """Single precision holds some thresholds exactly, and others lie between two of its values."""
    thresholds = np.array([-1e300, -2.5, -0.1, -1e-50, -0.0, 0.0, 1e-50, 0.1, 2.5, 1e300])
    near = np.float32([-2.5, -0.1, -0.0, 0.0, 0.1, 2.5, 1e30, -1e30])
    values = np.concatenate([near, np.nextafter(near, 9), np.nextafter(near, -9)]).astype(float)
    roots = 3 * np.arange(len(thresholds))
    nodes = np.column_stack([thresholds, 0 * roots, 0 * roots + 1]).ravel()
    children = roots.repeat(3)[:, None] + [1, 2]
    walk = Walk.of(roots, np.tile([0, -1, -1], len(roots)), nodes, children)
    np.testing.assert_array_equal(walk.values(values[:, None]), values[:, None] > thresholds)


def test_a_forest_is_level_wherever_it_reports_no_split():
    forest = growing.grow_extra_trees(X, y, 0, count=3, leaf=10)[0]
    moved = NEW + np.array([0.05 * X[:, 0].std(), 0, 0])
    is_split = forest.splits_between(0, NEW[:, 0], moved[:, 0])
    differs = forest.predict(NEW) != forest.predict(moved)
    assert differs.any()
    assert is_split[differs].all()
    assert not is_split.all()


def test_trees_that_are_only_tested_predict_as_those_that_are_kept():
    X = np.random.default_rng(0).uniform(size=(80, 3))
    y = np.sin(4 * X[:, 0]) + X[:, 1]
    with only_tested():
        tested = BoostedTrees(0).fit(X[:50], y[:50])
    kept = BoostedTrees(0).fit(X[:50], y[:50])
    assert type(tested._forest) is not type(kept._forest)
    np.testing.assert_allclose(tested.predict(X), kept.predict(X), rtol=1e-12)
