"""Coverage and sharpness, each within a tolerance that comes from its sampling error."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold
from support import coverage_tolerance, exact_coverage

import halfwidth as hw
from halfwidth.metrics.scores import interval_score

SEED = 0


def standard_error(values):
    return np.std(values, ddof=1) / np.sqrt(len(values))


def ridges(X):
    """A truth, and a noise that triples along the last input."""
    return np.sin(4 * X[:, 0]) + X[:, 1] ** 2, 0.05 + 0.1 * X[:, 2]


def test_with_thousands_of_rows_it_covers_in_each_region_and_is_nearly_as_sharp_as_the_truth():
    rng, rows = np.random.default_rng(SEED), 2400
    X, new = rng.uniform(size=(2, rows, 3))
    model = hw.Surrogate(random_state=SEED).fit(X, rng.normal(*ridges(X)))
    assert "networks" in model.weights_
    interval, (truth, noise) = model.predict_interval(new), ridges(new)
    for region in (np.full(rows, True), new[:, 2] < 1 / 3, new[:, 2] > 2 / 3):
        found = exact_coverage(interval[region], truth[region], noise[region])
        assert found == pytest.approx(0.9, abs=coverage_tolerance(region.sum()))
    # Such a tolerance in the coverage is one of 6% in the width. The mean's error gets 4% more.
    assert np.diff(interval).mean() < 1.1 * 2 * stats.norm.ppf(0.95) * noise.mean()
    beyond = new[:200] + np.array([2, 0, 0])
    assert not model.domain_.contains(beyond).any()
    assert exact_coverage(model.predict_interval(beyond), *ridges(beyond)) > 0.9


def test_new_groups_are_covered_though_the_rows_of_a_group_are_nearly_copies():
    tables, count, found, widths = 4, 60, [], []
    for seed in range(SEED, SEED + tables):
        rng, groups = np.random.default_rng(seed), np.repeat(np.arange(count), 5)
        X, new = rng.uniform(size=(count, 2))[groups], rng.uniform(size=(500, 2))
        y = 3 * X[:, 0] + rng.normal(size=count)[groups] + 0.1 * rng.normal(size=len(groups))
        model = hw.Surrogate(quick=True, random_state=seed).fit(X, y, groups)
        found.append(exact_coverage(model.predict_interval(new), 3 * new[:, 0], np.hypot(1, 0.1)))
        widths.append(model.rehearsal_["width"][0])
    assert np.mean(found) == pytest.approx(0.9, abs=coverage_tolerance(tables * count))
    # If a fold parted a group, the held-out errors would be smaller than the groups' own scatter.
    least = 1 - 3 / np.sqrt(2 * tables * count)
    assert np.mean(widths) > least * 2 * stats.norm.ppf(0.95)


def test_rows_beyond_the_data_are_covered_where_the_edges_show_that_trees_level_off():
    """The truth is a staircase. New rows go out by a fifth of the range, as the edges did."""
    found = []
    for seed in range(SEED, SEED + 16):
        rng = np.random.default_rng(seed)
        x, new, phase = rng.uniform(size=200), np.linspace(1, 1.2, 20), rng.uniform()
        y = np.floor(10 * x + phase) + 0.05 * rng.normal(size=len(x))
        model = hw.Surrogate(quick=True, random_state=seed).fit(x[:, None], y)
        interval = model.predict_interval(new[:, None])
        found.append(exact_coverage(interval, np.floor(10 * new + phase), 0.05))
    assert np.mean(found) > 0.9 - 3 * standard_error(found)


@pytest.mark.parametrize("holdout", ["new mixes", "the driest mixes"])
def test_on_concrete_it_covers_and_beats_boosted_trees_by_more_than_chance(data_dir, holdout):
    """The tests of one mix err together, so each mix counts once in every standard error."""
    table = hw.read_table(data_dir / "Concrete_Data.xls")
    X, y = table.iloc[:, :8], table.iloc[:, 8].to_numpy()
    mix, ratio = X.groupby(list(X.columns[:7])).ngroup(), X.iloc[:, 3] / X.iloc[:, 0]
    dry = ratio <= ratio.groupby(mix).first().quantile(0.2)
    splits = [(np.flatnonzero(~dry), np.flatnonzero(dry))]
    if holdout == "new mixes":
        splits = GroupKFold(3, shuffle=True, random_state=SEED).split(X, y, mix)
    trees = hw.SplitConformal(HistGradientBoostingRegressor(), random_state=SEED)
    results = []
    for train, test in splits:
        ours, theirs = (
            model.fit(X.iloc[train], y[train], mix[train]).predict_interval(X.iloc[test]).T
            for model in (hw.Surrogate(random_state=SEED), trees)
        )
        gain = interval_score(y[test], *theirs, 0.9) - interval_score(y[test], *ours, 0.9)
        covered = (ours[0] <= y[test]) & (y[test] <= ours[1])
        results.append(pd.DataFrame({"covered": covered, "gain": gain}, index=mix[test]))
    mixes = pd.concat(results).groupby(level=0).mean()
    tolerance = coverage_tolerance(mix[train].nunique(), len(mixes))
    assert mixes["covered"].mean() == pytest.approx(0.9, abs=tolerance)
    assert mixes["gain"].mean() > 3 * standard_error(mixes["gain"])
