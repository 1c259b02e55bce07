import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from sklearn.isotonic import IsotonicRegression

import halfwidth as hw
from halfwidth.recalibration.isotonic import isotonic_shape


def skewed(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(rows, 1))
    return X, 2 * X[:, 0] + rng.gamma(2, size=rows)


LINE = hw.LeastSquares().fit(*skewed(300, 0))


def test_it_mends_skew_that_a_factor_cannot():
    (X, y), shares = skewed(20_000, 2), np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
    miss, nll = {}, {}
    for method in ("scale", "isotonic"):
        p = hw.Recalibrated(LINE, method).calibrate(*skewed(3000, 1)).predict_dist(X)
        miss[method] = np.abs((p.cdf(y)[:, None] <= shares).mean(axis=0) - shares).max()
        nll[method] = -p.logpdf(y).mean()
    assert miss["isotonic"] < 0.025 < 0.06 < miss["scale"]
    assert nll["isotonic"] == pytest.approx(stats.gamma(2).entropy(), abs=0.03)


def test_it_follows_the_papers_isotonic_regression():
    (X, y), (new, measured) = skewed(3000, 1), skewed(200, 2)
    claimed = LINE.predict_dist(X).cdf(y)
    paper = IsotonicRegression(out_of_bounds="clip").fit(claimed, stats.rankdata(claimed) / len(y))
    ours = hw.Recalibrated(LINE, "isotonic").calibrate(X, y).predict_dist(new).cdf(measured)
    np.testing.assert_allclose(ours, paper.predict(LINE.predict_dist(new).cdf(measured)), atol=0.02)


def test_the_tails_run_on_beyond_every_calibration_row():
    p = hw.Recalibrated(LINE, "isotonic").calibrate(*skewed(100, 1)).predict_dist([[0.5]])
    grid = np.linspace(-15, 40, 20_001)
    assert np.isfinite(p.logpdf(grid)).all()
    assert integrate.trapezoid(np.exp(p.logpdf(grid)), grid) == pytest.approx(1, abs=2e-3)
    assert 0 < p.sf(25)[0] < 1e-4
    assert (np.diff(p.quantile([1e-9, 1e-6, 0.5, 1 - 1e-6, 1 - 1e-9])) > 0).all()


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=40))
def test_ties_and_few_rows_still_give_a_distribution(z):
    shape = isotonic_shape(np.array(z, float), np.arange(len(z)))
    shares = np.linspace(0.01, 0.99, 9)
    np.testing.assert_allclose(shape.cdf(shape.quantile(shares)), shares, atol=1e-9)
    assert np.isfinite(shape.logpdf(np.array([-9.0, 0, 9]))).all()


def test_a_large_group_counts_once():
    z = np.random.default_rng(0).normal(size=200)
    groups = np.append(np.arange(200), np.full(1000, 200))
    shape = isotonic_shape(np.append(z, np.full(1000, 5.0)), groups)
    assert abs(shape.quantile(np.array(0.5))) < 0.2
