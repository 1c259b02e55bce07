"""The best run so far, and the advice to stop."""

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw

LINE, MOST = hw.Space(vary={"a": (0, 1)}), hw.Goal(maximize="y")


def runs(a, noise=0.02):
    X = pd.DataFrame({"a": a}, index=[f"run {i}" for i in range(len(a))])
    errors = noise * np.random.default_rng(0).normal(size=len(a))
    return X, (1 - 4 * (X["a"] - 0.6) ** 2 + errors).rename("y")


def test_the_best_run_is_the_models_and_not_the_luckiest():
    X, y = runs(np.linspace(0, 1, 41), noise=0.1)
    y.iloc[14] = y.max() + 0.02
    found = hw.progress(X, y, MOST, LINE, random_state=0)
    (best,) = found.best.itertuples()
    assert best.a == pytest.approx(0.6, abs=0.08)
    assert best.a == X.loc[best.Index, "a"]
    assert best.y_lower < 1 < best.y_upper
    assert found.history["best"].is_monotonic_increasing
    assert found.history["best"].iloc[-1] == pytest.approx(best.y_mean)


def test_it_advises_stopping_once_the_peak_is_known_and_not_before():
    done = hw.progress(*runs(np.linspace(0, 1, 21)), MOST, LINE, random_state=0)
    assert done.should_stop
    assert "consider stopping" in str(done)
    half = hw.progress(*runs(np.linspace(0, 0.4, 21)), MOST, LINE, random_state=0)
    assert not half.should_stop
    assert half.chance > 0.7
    few = hw.progress(*runs(np.linspace(0, 1, 11)), MOST, LINE, margin=0.5, random_state=0)
    assert (few.margins, few.should_stop) == ({"y": 0.5}, False)
    assert "too few results" in str(few)


def test_the_best_run_meets_the_specs_and_lies_in_todays_space():
    X, y = runs(np.linspace(0, 1, 21))
    goal = hw.Goal(minimize="a", specs={"y": (0.7, None)})
    found = hw.progress(X, y, goal, LINE, random_state=0)
    assert found.best["a"].tolist() == [pytest.approx(0.35)]
    assert found.history["passed"].tolist() == (y >= 0.7).tolist()
    narrow = hw.progress(X, y, MOST, hw.Space(vary={"a": (0, 0.3)}), random_state=0)
    assert narrow.best["a"].tolist() == [pytest.approx(0.3)]
    elsewhere = hw.progress(X, y, MOST, hw.Space(vary={"a": (2, 3)}), random_state=0)
    assert elsewhere.best.empty
    assert not elsewhere.should_stop


def test_with_two_goals_the_best_runs_are_the_trade_off():
    found = hw.progress(*runs(np.linspace(0, 1, 11)), hw.Goal("y", "a"), LINE, random_state=0)
    np.testing.assert_allclose(np.sort(found.best["a"]), np.linspace(0, 0.6, 7))


def test_the_plot_shows_every_result_and_the_best_so_far():
    X, y = runs(np.linspace(0, 1, 12))
    y.iloc[3] = np.nan
    found = hw.progress(X, y, MOST, LINE, random_state=0)
    ax = hw.plots.campaign(found)
    drawn = np.column_stack([np.delete(np.arange(1, 13), 3), y.dropna()])
    np.testing.assert_array_equal(ax.collections[-1].get_offsets(), drawn)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), found.history["best"])


def test_too_few_results_and_a_bad_margin_are_refused():
    with pytest.raises(hw.HalfwidthError, match="at least 4 settings"):
        hw.progress(*runs([0.1, 0.5]), MOST, LINE)
    with pytest.raises(hw.HalfwidthError, match="positive number"):
        hw.progress(*runs(np.linspace(0, 1, 6)), MOST, LINE, margin=-1)
