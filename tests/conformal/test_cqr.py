import numpy as np
import pytest
from mapie.regression import ConformalizedQuantileRegressor
from scipy import stats
from sklearn.linear_model import LinearRegression, QuantileRegressor
from support import sine

import halfwidth as hw

GRID = np.linspace(0, 1, 300)


def noise(x):
    return 0.05 + 0.25 * x


def thirds(model):
    ends = stats.norm.cdf(
        model.predict_interval(GRID[:, None]).T, np.sin(2 * np.pi * GRID), noise(GRID)
    )
    return (ends[1] - ends[0]).reshape(3, -1).mean(axis=1)


@pytest.mark.parametrize(
    "model",
    [
        hw.ConformalQuantile(hw.LeastSquares(5)),
        hw.SplitConformal(hw.LeastSquares(5), "normalized", difficulty=LinearRegression()),
        hw.SplitConformal(hw.LeastSquares(5), by=0, bins=3),
    ],
    ids=["quantile", "normalized", "mondrian"],
)
def test_widths_follow_growing_noise(model):
    model.set_params(calibration_size=0.5, random_state=0)
    found = np.mean([thirds(model.fit(*sine(400, seed, noise))) for seed in range(20)], axis=0)
    np.testing.assert_allclose(found, 0.9, atol=0.04)


def test_agrees_with_mapie_on_the_same_quantile_models():
    (X, y), held, new = sine(100, 0, noise), sine(199, 1, noise), GRID[:, None]
    models = [QuantileRegressor(quantile=q, alpha=0).fit(X, y) for q in (0.05, 0.95, 0.5)]
    theirs = ConformalizedQuantileRegressor(models, 0.9, prefit=True).conformalize(*held)
    ours = hw.ConformalQuantile(models, symmetric=False).calibrate(*held)
    np.testing.assert_allclose(ours.predict_interval(new), theirs.predict_interval(new)[1][:, :, 0])


def test_quantile_models_that_cross_give_ordered_bounds():
    x = np.array([[0.0], [1.0]])
    models = [LinearRegression().fit(x, ends) for ends in ([-9, 9], [9, -9])]
    model = hw.ConformalQuantile(models).calibrate(*sine(100))
    assert (np.diff(model.predict_interval(np.linspace(-2, 3, 101)[:, None])) >= 0).all()


def test_another_level_is_refused():
    model = hw.ConformalQuantile(LinearRegression(), 0.8, random_state=0).fit(*sine(100))
    with pytest.raises(hw.HalfwidthError, match="80%"):
        model.predict_interval([[0.5]], 0.9)
