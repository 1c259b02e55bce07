import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as peer
from support import plant, sine

import halfwidth as hw
from halfwidth.kernels import RBF, Matern

X, y = plant(150)
NEW = plant(30, seed=1)[0]
LENGTHS = [60.0, 8e-4, 2.0]


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5, np.inf])
@pytest.mark.parametrize("normalize", [False, True])
def test_agrees_with_scikit_learn_at_fixed_settings(nu, normalize):
    kernel = RBF(LENGTHS, 3.0) if nu == np.inf else Matern(LENGTHS, 3.0, nu)
    ours = hw.GaussianProcess(kernel, noise=0.2, optimize=False, normalize=normalize).fit(X, y)
    offset = y.mean() * normalize
    theirs = GaussianProcessRegressor(9 * peer.Matern(LENGTHS, nu=nu), alpha=0.04, optimizer=None)
    mean, covariance = theirs.fit(X, y - offset).predict(NEW, return_cov=True)
    np.testing.assert_allclose(ours.predict(NEW), mean + offset, rtol=1e-9)
    np.testing.assert_allclose(ours.predict_cov(NEW), covariance, atol=1e-9)
    assert ours.log_marginal_likelihood_ == pytest.approx(theirs.log_marginal_likelihood_value_)


def test_the_fit_is_as_good_as_scikit_learns_and_reports_the_users_units():
    ours = hw.GaussianProcess("rbf").fit(X, y)
    start = peer.ConstantKernel() * peer.RBF(np.ones(3)) + peer.WhiteKernel(0.1)
    theirs = GaussianProcessRegressor(start).fit((X - X.mean()) / X.std(), y - y.mean())
    assert ours.log_marginal_likelihood_ > theirs.log_marginal_likelihood_value_ - 0.01
    assert ours.noise_ == pytest.approx(0.2, rel=0.2)
    again = hw.GaussianProcess(ours.kernel_, noise=ours.noise_, optimize=False).fit(X, y)
    assert again.log_marginal_likelihood_ == pytest.approx(ours.log_marginal_likelihood_)


@pytest.mark.parametrize(("rows", "cycles"), [(50, 4), (200, 10), (900, 60)])
def test_a_quick_function_is_not_taken_for_noise(rows, cycles):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(rows, 2))
    target = np.sin(2 * np.pi * cycles * x[:, 0]) + 0.1 * rng.normal(size=rows)
    assert hw.GaussianProcess().fit(x * [1e-4, 1e5], target).noise_ < 0.2


def test_the_variance_returns_to_the_prior_ignores_y_and_keeps_its_noise():
    def at(rows, sign=1):
        inputs, target = sine(rows)
        model = hw.GaussianProcess(RBF(0.2, 1.5), noise=0.1, optimize=False)
        return model.fit(inputs, sign * target).predict_dist([[0.5], [50.0]])

    assert at(20).model_var[1] == pytest.approx(1.5**2)
    np.testing.assert_allclose(at(20).std, at(20, -7).std)
    assert at(200).model_var[0] < at(20).model_var[0] / 3
    np.testing.assert_allclose(at(200).noise_var, 0.01)


def test_jitter_is_relative_reported_and_only_added_when_needed():
    def jitter(noise, size):
        model = hw.GaussianProcess(RBF(0.3, size), noise=noise, optimize=False)
        return model.fit([[0.0], [0.0], [1.0]], [size, size, 0]).jitter_

    assert jitter(0.1, 1) == 0
    assert 0 < jitter(0, 1) < 1e-10
    assert jitter(0, 1e-9) == pytest.approx(1e-18 * jitter(0, 1), rel=1e-6, abs=0)


@pytest.mark.parametrize("noise", [False, True])
def test_std_covariance_and_draws_agree(noise):
    model = hw.GaussianProcess().fit(X[:25], y[:25])
    p = model.predict_dist(NEW[:5])
    covariance = model.predict_cov(NEW[:5], noise=noise)
    np.testing.assert_allclose(np.diag(covariance), (p if noise else p.latent()).std ** 2)
    draws = model.sample_functions(NEW[:5], 40_000, 0, noise=noise)
    np.testing.assert_allclose(np.cov(draws.T), covariance, atol=0.03 * covariance.max())
    np.testing.assert_allclose(draws.mean(axis=0), p.mean, atol=0.01)


def test_prior_draws_have_the_kernels_covariance_before_any_fit():
    x = np.linspace(0, 1, 6)[:, None]
    draws = hw.GaussianProcess(RBF(0.3, 2)).sample_prior(x, 40_000, 0)
    np.testing.assert_allclose(np.cov(draws.T), 4 * peer.RBF(0.3)(x), atol=0.12)


def test_many_rows_are_predicted_in_chunks_that_agree():
    model, many = hw.GaussianProcess().fit(X, y), plant(20_000, seed=2)[0]
    np.testing.assert_allclose(model.predict_interval(many)[-3:], model.predict_interval(many[-3:]))


def test_known_errors_weigh_the_rows_and_a_new_row_still_has_noise():
    y_std = np.where(np.arange(len(y)) % 2, 0.1, 0.5)
    model = hw.GaussianProcess(RBF(LENGTHS, 3), noise=0, optimize=False).fit(X, y, y_std)
    theirs = GaussianProcessRegressor(9 * peer.RBF(LENGTHS), alpha=y_std**2, optimizer=None)
    np.testing.assert_allclose(
        model.predict(NEW), theirs.fit(X, y - y.mean()).predict(NEW) + y.mean()
    )
    np.testing.assert_allclose(model.predict_dist(NEW).noise_var, 0.13)


def test_too_many_rows_are_refused_before_any_work():
    with pytest.raises(hw.HalfwidthError, match="50,000 rows"):
        hw.GaussianProcess().fit(*sine(50_000))
