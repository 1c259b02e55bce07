import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import plant, sine

import halfwidth as hw
from halfwidth.kernels import Linear, Matern

ANY = ["auto", "taylor1", "taylor2", "taylor2_classic", "unscented", "monte_carlo"]
EACH = pytest.mark.parametrize("method", ANY)
X, y = plant(60)
NEW = plant(6, seed=1)[0]
GP = hw.GaussianProcess("rbf").fit(X, y)
ERRORS = np.array([15, 1e-4, 0.1])
COV = np.outer(ERRORS, ERRORS) * [[1, 0.6, 0], [0.6, 1, -0.3], [0, -0.3, 1]]


def by_draws(model, row, cov, draws=200_000):
    z = stats.qmc.MultivariateNormalQMC(row, cov, seed=0).random(1 << draws.bit_length() - 1)
    return model.predict_dist(z)


@EACH
def test_correlated_and_singular_errors_on_a_line(method):
    both = hw.propagate(lambda x: x @ [1, 2], [[5, 7]], x_cov=[[4, 1.2], [1.2, 1]], method=method)
    one = hw.propagate(lambda x: x @ [3, 5], [[5, 7]], x_cov=np.diag([4, 0]), method=method)
    np.testing.assert_allclose([both.mean, both.std**2, one.input_var], [[19], [12.8], [36]])
    np.testing.assert_allclose(one.input_shares, [[1, 0]])
    np.testing.assert_allclose(both.input_shares, [[0.5, 0.5]])
    np.testing.assert_allclose(one.interval(0.9), [stats.norm(50, 6).interval(0.9)], rtol=2e-3)


@given(st.integers(0, 10**6), st.sampled_from(ANY), st.integers(1, 6))
def test_every_method_is_exact_on_any_plane(seed, method, d):
    rng = np.random.default_rng(seed)
    slopes, rows, roots = rng.normal(size=d), rng.normal(size=(3, d)), rng.normal(size=(3, d, 2))
    p = hw.propagate(lambda x: x @ slopes, rows, x_cov=roots @ roots.mT, method=method, n_draws=64)
    np.testing.assert_allclose(p.mean, rows @ slopes, atol=1e-7)
    np.testing.assert_allclose(p.std**2, ((slopes @ roots) ** 2).sum(axis=1), rtol=1e-6)


@pytest.mark.parametrize("method", ["auto", "taylor2", "unscented", "monte_carlo"])
def test_a_square_has_mean_one_and_variance_two(method):
    p = hw.propagate(lambda x: x[:, 0] ** 2, [[0.0]], 1, method=method)
    np.testing.assert_allclose([p.mean, p.std**2], [[1], [2]], rtol=0.01)


@pytest.mark.parametrize("method", ["taylor1", "taylor2_classic"])
def test_the_first_order_misses_a_square_and_says_so(method):
    with pytest.warns(hw.HalfwidthWarning, match="slope"):
        p = hw.propagate(lambda x: x[:, 0] ** 2, [[0.0]], 1, method=method)
    np.testing.assert_allclose([p.mean, p.std], 0, atol=1e-9)


def test_sigma_points_stay_sound_in_many_dimensions():
    p = hw.propagate(lambda x: (x**2).sum(axis=1), np.zeros((1, 60)), 1, method="unscented")
    np.testing.assert_allclose([p.mean, p.std**2], [[60], [120]])


def test_draws_keep_a_skew_and_two_peaks():
    skewed = hw.propagate(lambda x: np.exp(x[:, 0]), [[0.0]], 1)
    np.testing.assert_allclose(skewed.interval(0.95), [[0.141, 7.099]], rtol=0.02)
    split = hw.propagate(lambda x: np.sign(x[:, 0]) + x[:, 0] / 10, [[0.3]], 1)
    np.testing.assert_allclose(split.cdf([-0.9, 0.9]), stats.norm.cdf(-0.3), atol=0.02)


@pytest.mark.parametrize("model", [GP, hw.SparseGP("rbf", n_inducing=20).fit(X, y)], ids=repr)
def test_exact_moments_match_many_draws(model):
    rows, covs = NEW.to_numpy()[:2], np.array([COV, 9 * COV])
    p = hw.propagate(model, rows, x_cov=covs, method="moments")
    for k in range(2):
        drawn = by_draws(model, rows[k], covs[k])
        expected = [drawn.mean.mean(), drawn.mean.var(), drawn.model_var.mean()]
        np.testing.assert_allclose([p.mean[k], p.input_var[k], p.model_var[k]], expected, rtol=5e-3)


@pytest.mark.parametrize("method", ["auto", "taylor2", "unscented", "monte_carlo"])
@pytest.mark.filterwarnings("ignore::halfwidth.HalfwidthWarning")
def test_approximations_come_close_to_the_exact_moments(method):
    p, exact = (hw.propagate(GP, NEW, x_cov=COV, method=m) for m in (method, "moments"))
    np.testing.assert_allclose(p.mean, exact.mean, atol=0.005)
    np.testing.assert_allclose(p.std, exact.std, rtol=0.03)
    np.testing.assert_allclose(p.noise_var + p.model_var + p.input_var, p.std**2)
    np.testing.assert_allclose(p.latent().std ** 2, p.model_var + p.input_var)
    np.testing.assert_allclose(p.input_shares, exact.input_shares, atol=0.03)


@pytest.mark.parametrize("method", ["taylor1", "taylor2", "taylor2_classic"])
def test_closed_forms_match_differences_through_a_pipeline(method):
    pipeline = make_pipeline(StandardScaler(), hw.GaussianProcess("rbf")).fit(X, y)
    closed, differenced = (hw.propagate(m, NEW, x_cov=COV, method=method) for m in (GP, pipeline))
    np.testing.assert_allclose(
        [closed.mean, closed.std], [differenced.mean, differenced.std], rtol=1e-3
    )
    assert np.array_equal(closed.mean, GP.predict(NEW)) == (method != "taylor2")


def test_the_classic_formula_halves_the_variances_curvature():
    model = hw.GaussianProcess(Linear()).fit(*sine(8))
    classic, drawn = (
        hw.propagate(model, [[2.0]], 3, method=m) for m in ("taylor2_classic", "monte_carlo")
    )
    np.testing.assert_allclose(classic.model_var, drawn.model_var)


@EACH
@pytest.mark.filterwarnings("ignore::halfwidth.HalfwidthWarning")
def test_no_variance_is_negative_however_large_the_error(method):
    p = hw.propagate(
        hw.GaussianProcess("rbf").fit(*sine(6)), np.linspace(-1, 2, 40)[:, None], 2, method=method
    )
    assert min(p.noise_var.min(), p.model_var.min(), p.input_var.min()) >= 0


def test_auto_draws_where_the_expansion_fails_and_says_so():
    model, rows = hw.GaussianProcess("rbf").fit(*sine(80, noise=0.02)), [[0.25], [0.5]]
    with pytest.warns(hw.HalfwidthWarning, match="At 1 of 2 rows"):
        p = hw.propagate(model, rows, [[0.1], [0.005]])
    drawn, expanded = (
        hw.propagate(model, rows, [[0.1], [0.005]], method=m) for m in ("monte_carlo", "taylor2")
    )
    np.testing.assert_allclose(p.interval(), [drawn.interval()[0], expanded.interval()[1]])


def test_trees_and_rough_kernels_get_draws_and_never_a_slope():
    A, target = sine(400, noise=0.01)
    trees = ExtraTreesRegressor(3, random_state=0).fit(A, target)
    for model in (trees, hw.GaussianProcess(Matern(nu=0.5)).fit(A, target)):
        assert hw.propagate(model, [[0.5]], 0.02).std == pytest.approx([0.125], rel=0.15)
    assert hw.propagate(trees, [[0.5]], 0.02).noise_var is None
    with pytest.warns(hw.HalfwidthWarning, match="trees"):
        hw.propagate(trees, A[:20], 0.02, method="taylor1")


@EACH
def test_every_way_of_stating_the_error_agrees(method):
    model = LinearRegression().fit(X, y)
    expected = hw.propagate(model, NEW, [5, 0, 0.1], method=method)
    ways = [
        (NEW, {"x_std": {"speed": 0.1, "HEAT": np.full(6, 5)}}),
        (NEW.iloc[:, ::-1].assign(remark="x"), {"x_std": pd.Series({"speed": 0.1, "heat": 5})}),
        (pl.from_pandas(NEW), {"x_std": np.tile([5, 0, 0.1], (6, 1))}),
        (NEW, {"x_cov": pd.DataFrame({"speed": [0.01, 0], "heat": [0, 25]}, ["speed", "heat"])}),
    ]
    for table, errors in ways:
        p = hw.propagate(model, table, method=method, **errors)
        np.testing.assert_allclose(p.interval(), expected.interval())
        pd.testing.assert_frame_equal(p.input_shares, expected.input_shares)
    assert list(expected[2:4].input_shares) == ["heat", "dose", "speed"]


def test_whole_numbers_and_dates_are_moved_by_fractions():
    assert hw.propagate(
        LinearRegression().fit([[0], [1]], [0, 1]), np.array([[3]]), 0.2
    ).std == pytest.approx(0.2)
    days = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=20)})
    model = hw.GaussianProcess(Linear()).fit(days, np.arange(20.0))
    p = hw.propagate(model, days[:1], 86_400 / 2, method="monte_carlo")
    assert p.input_var == pytest.approx(0.25, rel=1e-3)


def test_a_calibrated_shape_survives_and_text_passes_through():
    table = X.assign(line=["a", "b"] * 30)
    model, new = hw.Surrogate(cv=2, random_state=0).fit(table, y), NEW.assign(line="a")
    plain, p = model.predict_dist(new), hw.propagate(model, new, {"heat": 1e-9})
    np.testing.assert_allclose(p.interval(0.99), plain.interval(0.99), rtol=1e-6)
    np.testing.assert_allclose(p.crps(12), plain.crps(12), rtol=1e-3)
    with pytest.raises(hw.HalfwidthError, match='"line" holds text'):
        hw.propagate(model, new, 0.1)


def test_many_rows_pass_in_chunks():
    rows = np.zeros((20_000, 3))
    tracemalloc.start()
    p = hw.propagate(lambda x: x.sum(axis=1), rows, 1, n_draws=512)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 512 * 8
    np.testing.assert_allclose(p.input_var, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either x_std or x_cov"),
        ({"x_std": [1, 2]}, "3 columns"),
        ({"x_std": {"time": 1}}, 'no column "time"'),
        ({"x_std": [1, np.nan, 1]}, '"dose", row 0'),
        ({"x_cov": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}, "no covariance"),
        ({"x_cov": np.diag([1, -1, 1])}, "no covariance"),
        ({"x_std": 1, "method": "taylor"}, "taylor1"),
        ({"x_std": ERRORS, "X": NEW.iloc[:, ::-1]}, "by name"),
        ({"x_std": 1, "method": "moments", "model_or_function": np.sum}, "must map"),
        (
            {"x_std": 1, "method": "moments", "model_or_function": hw.GaussianProcess().fit(X, y)},
            "RBF",
        ),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(hw.HalfwidthError, match=message):
        hw.propagate(**{"model_or_function": GP, "X": NEW} | arguments)
