import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.ensemble import HistGradientBoostingRegressor
from support import covered

import halfwidth as hw

RNG = np.random.default_rng(0)
X, NOISE = RNG.uniform(size=(4400, 1)), RNG.normal(size=4400)
TIME = np.linspace(0, 1, 4000)
DRIFTS = {
    "none": NOISE[400:],
    "ramp": NOISE[400:] + 30 * TIME,
    "jump": NOISE[400:] + 50 * (TIME > 0.5),
    "growing-noise": NOISE[400:] * (1 + 20 * TIME),
    "bursts": NOISE[400:] * np.where(np.arange(4000) % 200 < 40, 10, 1),
}


def started():
    return hw.OnlineConformal(hw.LeastSquares(), calibration_size=0.5).fit(X[:400], NOISE[:400])


@pytest.mark.parametrize("delay", [0, 24])
@pytest.mark.parametrize("drift", DRIFTS)
def test_the_long_run_coverage_holds_with_finite_intervals(drift, delay):
    interval = started().replay(X[400:], DRIFTS[drift], delay=delay).interval
    assert np.isfinite(interval).all()
    assert covered(DRIFTS[drift], interval) == pytest.approx(0.9, abs=0.01)


def test_a_bias_is_corrected_and_not_merely_covered():
    model = started()
    interval = model.replay(X[400:], DRIFTS["jump"]).interval
    assert model.bias_ == pytest.approx(50, abs=1)
    assert np.diff(interval[-1000:]).mean() < 1.25 * 2 * 1.645


@pytest.mark.parametrize("delay", [0, 5])
def test_updating_by_hand_across_a_save_equals_a_replay(delay, tmp_path):
    model, new, y, issued = started(), X[400:460], DRIFTS["ramp"][:60], []
    for now in range(60):
        issued.append(model.predict_interval(new[[now]])[0])
        if (due := now - delay) >= 0:
            model.update(new[[due]], y[[due]], issued[due])
        if now == 30:
            hw.save(model, tmp_path / "sensor.hw")
            model = hw.load(tmp_path / "sensor.hw")
    np.testing.assert_allclose(issued, started().replay(new, y, delay=delay).interval)


def test_no_interval_depends_on_a_measurement_that_has_not_arrived():
    y, altered = DRIFTS["none"][:50], DRIFTS["none"][:50] + 9 * (np.arange(50) >= 20)
    first, second = (started().replay(X[:50], own, delay=3).interval for own in (y, altered))
    assert (first != second).any(axis=1).argmax() == 24


def test_the_audit_replays_the_last_rows_and_plots_them():
    y = NOISE[:1500] + 0.05 * np.maximum(np.arange(1500) - 1200, 0)
    methods = {"online": started(), "split": hw.SplitConformal(hw.LeastSquares())}
    result = hw.audit(methods, X[:1500], y, holdouts=["last"])
    coverage = result.table.set_index("method")["coverage"]
    assert coverage["online"] > 0.8 > 0.3 > coverage["split"]
    ax = hw.plots.coverage_over_time(result, Figure().subplots())
    assert "online (replayed)" in ax.get_legend_handles_labels()[1]


def test_a_gas_turbine(data_dir):
    old, new = (pd.read_csv(data_dir / f"gt_{year}.csv", index_col=0) for year in (2011, 2012))
    inputs, cut = old.columns.drop(["CO", "NOX"]), len(old) * 3 // 4
    trees = HistGradientBoostingRegressor(random_state=0).fit(old[inputs][:cut], old["NOX"][:cut])
    model = hw.OnlineConformal(trees).calibrate(old[inputs][cut:], old["NOX"][cut:])
    result = hw.check(new["NOX"], model.replay(new[inputs], new["NOX"]).interval)
    assert 0.89 <= result.coverage <= 0.91
    assert result.interval_score <= 18
