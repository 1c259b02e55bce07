import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import optimize, stats
from support import coverage_tolerance, covered, plant

import halfwidth as hw
from halfwidth.surrogate import stacking
from halfwidth.surrogate.growth import WidthGrowth


def with_supplier(rows, seed):
    X, y = plant(rows, seed)
    supplier = np.random.default_rng(seed).choice(["north", "south"], rows)
    return X.assign(supplier=supplier), y + 3 * (supplier == "north")


@pytest.fixture(scope="module")
def model():
    X, y = with_supplier(200, 0)
    X.loc[::25, "speed"] = np.nan
    return hw.Surrogate(random_state=0).fit(X, y)


def test_it_covers_and_is_nearly_as_sharp_as_the_truth(model):
    X, y = with_supplier(2000, 1)
    result = hw.check(y, model.predict_dist(X))
    assert result.coverage == pytest.approx(0.9, abs=coverage_tolerance(200, 2000))
    assert result.width < 1.35 * 2 * 1.645 * 0.2


@pytest.mark.parametrize(
    ("column", "value"), [("dose", np.nan), ("supplier", None), ("supplier", "west")]
)
def test_what_is_unknown_widens_the_interval_enough(model, column, value):
    X, y = with_supplier(300, 1)
    assert covered(
        y, model.predict_interval(X.assign(**{column: value}))
    ) > 0.9 - coverage_tolerance(200, 300)
    assert not model.domain_.contains(X.assign(**{column: value})).any()


def test_a_wrong_unit_gets_no_confident_answer(model):
    X = with_supplier(5, 1)[0]
    assert (
        model.predict_dist(X.assign(heat=X["heat"] * 1000)).std > 10 * model.predict_dist(X).std
    ).all()


def test_bounds_hold_for_the_whole_distribution():
    X, y = plant(150)
    share = (10 * (y - y.mean()) + 80).clip(0, 100)
    model = hw.Surrogate((0, 100), quick=True, random_state=0).fit(X, share)
    p = model.predict_dist(plant(50, 1)[0].mul(np.geomspace(0.3, 3, 50), axis=0))
    for values in (p.mean, p.interval(0.9999), p.sample(200, random_state=0)):
        assert 0 <= values.min() <= values.max() <= 100
    assert p.sf(100).max() == p.cdf(-1e-9).max() == 0
    with pytest.raises(ValueError, match="bounds"):
        hw.Surrogate((0, 50)).fit(X, share)


def test_a_positive_skewed_target_gets_no_negative_bound_unasked():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(1200, 2))
    y = np.exp(4 * X[:, 0] + 0.4 * rng.normal(size=1200))
    model = hw.Surrogate(quick=True, random_state=0).fit(X[:200], y[:200])
    assert model.predict_interval(4 * X - 2, 0.999).min() >= 0
    for rows in (X[200:, 0] < 0.3, X[200:, 0] > 0.7):
        found = covered(y[200:][rows], model.predict_interval(X[200:][rows]))
        assert found == pytest.approx(0.9, abs=coverage_tolerance(200, rows.sum()))


def test_intervals_probabilities_and_variances_come_from_one_distribution(model):
    X = with_supplier(40, 1)[0]
    p = model.predict_dist(X.assign(heat=np.linspace(200, 700, 40)))
    np.testing.assert_allclose(p.sf(p.interval(0.8)[:, 1]), 0.1, atol=1e-6)
    np.testing.assert_allclose(p.noise_var + p.model_var, p.std**2)
    np.testing.assert_allclose(p.sample(40_000, random_state=0).std(axis=0), p.std, rtol=0.1)


def test_the_width_grows_without_a_jump_on_leaving_the_data(model):
    X = with_supplier(1, 1)[0].loc[[0] * 400].assign(heat=np.linspace(450, 650, 400))
    widths = np.diff(model.predict_interval(X)).ravel()
    assert widths[-1] > 3 * widths[0]
    assert (widths[1:] / widths[:-1]).max() < 1.5


def test_the_width_grows_less_where_the_rehearsal_found_extrapolation_easy():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(300, 2))
    y = 3 * X[:, 0] + np.sin(14 * X[:, 1]) + 0.05 * rng.normal(size=300)
    model = hw.Surrogate(random_state=0).fit(X, y)
    easy, hard = np.diff(model.predict_interval([[1.15, 0.5], [0.5, 1.15]])).ravel()
    assert easy < 0.7 * hard
    table = model.rehearsal_
    assert table["distance"].is_monotonic_increasing
    assert table["coverage"][1:].mean() > table["plain_coverage"][1:].mean()
    drawn = [
        list(line.get_ydata()) for line in hw.plots.rehearsal(model, Figure().subplots()).lines
    ]
    assert list(table["coverage"]) in drawn


def test_a_new_value_of_a_constant_column_gets_the_spread_of_all_the_targets():
    X, y = plant(100)
    model = hw.Surrogate(quick=True, random_state=0).fit(X.assign(pressure=1.0), y)
    assert (model.predict_dist(X.assign(pressure=1.2)).std > y.std()).all()
    assert np.median(model.predict_dist(X.assign(pressure=1.0)).std) < 0.4 * y.std()


def test_few_rows_get_a_warning():
    with pytest.warns(hw.HalfwidthWarning, match="Only 12 rows"):
        hw.Surrogate(random_state=0).fit(*plant(12))


def test_the_weights_solve_the_constrained_least_squares_problem():
    rng = np.random.default_rng(0)
    y = rng.normal(size=50_000)
    means = y[:, None] + rng.normal(size=(len(y), 3)) @ [[1, 0.5, 3], [0, 1, 0], [0, 0, 0.2]]
    best = optimize.minimize(
        lambda w: np.mean((means @ w - y) ** 2),
        np.ones(3) / 3,
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    )
    np.testing.assert_allclose(
        stacking.stack_weights(means, y, np.arange(len(y))), best.x, atol=0.005
    )


@pytest.mark.parametrize("seed", range(20))
def test_the_shapes_tail_does_not_end_where_the_held_out_errors_did(seed):
    z = stats.t(4).rvs(400, random_state=seed)
    shape = stacking.error_shape(z, np.arange(len(z)))
    assert shape.logpdf(np.array(12.0)) > stats.t(4).logpdf(12) - 12


def test_the_shape_learns_heavy_tails():
    z = stats.t(3).rvs(30_000, random_state=0)
    q = np.array([0.005, 0.25, 0.95, 0.975])
    shape = stacking.error_shape(z, np.arange(len(z)))
    np.testing.assert_allclose(shape.quantile(q), stats.t(3).ppf(q), rtol=0.05)


def test_a_wild_extrapolation_gives_way_to_the_fallback_and_a_tame_one_does_not():
    growth = WidthGrowth(np.zeros(1), target_mean=0.0, target_std=1.0)
    distances, halves = np.array([[1.0], [1.0], [0.0]]), np.array([50, 0.5, 50])
    mean, half = growth.widen(distances, np.full(3, 20.0), halves, np.ones(3))
    np.testing.assert_allclose(mean, [1, 20, 20], rtol=0.01)
    np.testing.assert_allclose(half, [2.5 + 1.645, 0.5, 50], rtol=0.01)
