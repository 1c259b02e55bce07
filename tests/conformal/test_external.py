"""Error bars for the predictions of another tool."""

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw
from halfwidth.conformal.external.records import Records
from halfwidth.conformal.external.scoring import Scored
from halfwidth.core.errors import InputError


def tool(rows, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(10, 50, rows), rng.normal(size=rows), rng.lognormal(0, 0.8, rows)


def codes(calibration):
    return {finding.code for finding in calibration.findings}


def covered(prediction, y):
    low, high = prediction.interval(0.9).T
    return (low <= y) & (y <= high)


def test_with_nothing_to_correct_it_is_split_conformal_prediction():
    guess, errors = np.arange(19.0) % 3, np.arange(101, 120) * (-1.0) ** np.arange(19)
    found = hw.calibrate(guess + errors, guess)
    assert (found.offset, found.slope, found.widths) == (0, 1, "constant")
    assert found.apply([1.0]).interval(0.9).tolist() == [[1 - 118, 1 + 118]]
    assert {"assumptions", "no_bias"} <= codes(found)


@pytest.mark.parametrize(("offset", "slope"), [(3, 1), (5, 0.7), (0, -1000)])
def test_a_bias_is_corrected_despite_a_typing_error(offset, slope):
    guess, noise, _ = tool(80)
    y = offset + slope * guess + noise
    y[7] *= 100
    found = hw.calibrate(y, guess)
    assert found.apply([30.0]).mean == pytest.approx(offset + 30 * slope, abs=0.4)
    assert (found.slope == 1) == (slope == 1)
    assert np.ptp(found.apply([30.0]).interval(0.9)) < 4.5


def test_few_rows_cover_though_the_correction_is_chosen_on_them():
    shares = []
    for seed in range(60):
        guess, noise, size = tool(219, seed)
        y = 0.95 * guess + 2 + size * noise
        scored = Scored.of(Records(y[:19], guess[:19], size[:19], np.arange(19), None))
        shares.append(covered(scored.predict(guess[19:], size[19:]), y[19:]).mean())
    assert 0.875 < np.mean(shares) < 0.93


def test_a_good_spread_is_followed_on_any_scale():
    guess, noise, size = tool(2300)
    y = guess + size * noise
    found = hw.calibrate(y[:300], guess[:300], size[:300] * 1e-9)
    assert found.widths == "std"
    assert found.claimed.coverage < 0.01
    hits = covered(found.apply(guess[300:], size[300:] * 1e-9), y[300:])
    assert hits[size[300:] > 2].mean() > 0.83
    assert hits[size[300:] < 0.5].mean() < 0.97
    assert np.ptp(found.apply([30.0], [0.0]).interval(0.9)) > 0
    with pytest.raises(InputError, match="give std"):
        found.apply([30.0])


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_useless_spread_is_left_out_also_where_it_is_zero(share):
    guess, noise, size = tool(80)
    found = hw.calibrate(guess + noise, guess, size * (np.arange(80) < 80 * share))
    assert "std_unused" in codes(found)
    assert 2.5 < np.ptp(found.apply([30.0], [0.0]).interval(0.9)) < 4.2


def test_skewed_relative_errors_keep_the_lower_bound_positive():
    guess, noise, _ = tool(300)
    found = hw.calibrate(guess**2 * np.exp(0.7 * noise), guess**2)
    assert found.widths == "prediction"
    assert (found.apply([200.0, 2000.0]).interval(0.9) > 0).all()


def test_a_group_counts_once():
    guess, noise, _ = tool(80)
    groups = np.arange(80) // 10
    found = hw.calibrate(guess + noise[groups], guess, groups=groups)
    assert "too_few_rows" in codes(found)
    assert found.check is None
    with pytest.warns(hw.HalfwidthWarning, match="needs 9 calibration groups"):
        assert np.isinf(found.apply([30.0]).interval(0.9)).all()


def test_a_drift_is_followed_whatever_the_order_of_the_rows():
    guess, noise, _ = tool(240)
    y, time = guess + 0.04 * np.arange(240) + noise, pd.date_range("2024-01-01", periods=240)
    known = np.random.default_rng(0).permutation(200)
    found = hw.calibrate(y[known], guess[known], time=time[known])
    assert "wandering_errors" in codes(found)
    assert found.check.rows == 100
    later = found.apply(guess[200:])
    assert covered(later, y[200:]).mean() > 0.85
    assert np.ptp(later.interval(0.9), axis=1).mean() < 8


def test_the_check_finds_a_region_that_is_covered_badly():
    guess, noise, _ = tool(600)
    rig = np.where(np.arange(600) % 6, "old", "new")
    found = hw.calibrate(guess + noise * np.where(rig == "new", 6, 1), guess, X=pd.Series(rig))
    assert "region_undercoverage" in codes(found)


def test_it_warns_of_rows_that_the_tool_has_seen_and_of_new_ones_far_out():
    guess, noise, _ = tool(30)
    with pytest.warns(hw.HalfwidthWarning, match="probably seen"):
        hw.calibrate(guess, guess)
    with pytest.warns(hw.HalfwidthWarning, match="the prediction is 500"):
        hw.calibrate(guess + noise, guess).apply([30.0, 500.0])


def test_a_prediction_brings_its_own_spread_and_a_missing_result_is_left_out():
    guess, noise, size = tool(100)
    y = np.where(np.arange(100) < 3, np.nan, guess + size * noise)
    found = hw.calibrate(y, hw.Prediction.normal(guess, size))
    assert (found.rows, found.widths) == (97, "std")
    assert np.diff(found.apply(hw.Prediction.normal([30, 30], [0.5, 2])).std) > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3], [1, 2]), "prediction has 2 values"),
        (([1, 2, 3], [1, np.nan, 3]), "prediction, row 1 is missing"),
        (([1, 2, 3], [1, 2, 4], [1, 1, -1]), "std, row 2"),
        (([1, np.nan], [1, 2]), "y has 1"),
        (([1, 2, 3], [1, 2, 4], None, None, [5, 5, 5]), "same in every row"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        hw.calibrate(*arguments)
