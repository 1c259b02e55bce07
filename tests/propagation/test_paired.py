"""Sharing the draws among a mixture's components, beside asking all of them at every draw."""

import numpy as np
import pytest

import halfwidth as hw

rng = np.random.default_rng(0)
X, NEW = rng.uniform(size=(25, 3)), rng.uniform(-0.1, 1.1, (5, 3))
COVARIANCE = 0.004 * np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 0]])


@pytest.fixture(scope="module")
def model():
    return hw.BayesianGP().fit(X, np.sin(6 * X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=25))


@pytest.mark.parametrize("errors", [{"x_std": 0.1}, {"x_std": [0, 0.2, 0]}, {"x_cov": COVARIANCE}])
def test_it_agrees_with_the_full_monte_carlo(model, errors):
    found, full = (hw.propagate(model, NEW, **errors, method=m) for m in ("auto", "monte_carlo"))
    assert np.abs((found.mean - full.mean) / full.std).max() < 0.02
    np.testing.assert_allclose(found.std, full.std, rtol=0.03)
    assert np.abs((found.input_var - full.input_var) / full.std**2).max() < 0.05
    assert np.abs((found.interval() - full.interval()) / full.std[:, None]).max() < 0.1
    np.testing.assert_allclose(found.input_shares, full.input_shares, atol=0.08)


def test_a_vanishing_error_leaves_the_prediction_and_no_row_depends_on_another(model):
    found, plain = hw.propagate(model, NEW, 1e-9), model.predict_dist(NEW)
    np.testing.assert_allclose([found.mean, found.std], [plain.mean, plain.std], rtol=1e-6)
    assert np.abs((found.interval() - plain.interval()) / plain.std[:, None]).max() < 0.03
    alone, together = hw.propagate(model, NEW[3:4], 0.1), hw.propagate(model, NEW, 0.1)
    np.testing.assert_allclose(alone.interval()[0], together.interval()[3])
