import numpy as np
import pytest
from crepes import ConformalPredictiveSystem, ConformalRegressor
from mapie.regression import SplitConformalRegressor
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import batches, covered, plant, sine

import halfwidth as hw

X, y = plant(200)
MODEL = LinearRegression().fit(*plant(50, seed=1))


class OwnSpread(DummyRegressor):
    def predict(self, X, return_std=False):
        return (np.zeros(len(X)), np.asarray(X)[:, 0]) if return_std else np.zeros(len(X))


@pytest.mark.parametrize("level", [0.8, 0.9, 0.95])
def test_agrees_with_mapie(level):
    theirs = SplitConformalRegressor(MODEL, level).conformalize(X, y).predict_interval(X)[1]
    ours = hw.SplitConformal(MODEL).calibrate(X, y).predict_interval(X, level)
    np.testing.assert_allclose(ours, theirs[:, :, 0], rtol=1e-12)


def test_a_frozen_model_is_calibrated_on_all_rows_even_after_cloning():
    before = MODEL.coef_.copy()
    frozen = clone(hw.SplitConformal(FrozenEstimator(MODEL))).fit(X, y)
    direct = hw.SplitConformal(MODEL).calibrate(X.iloc[:, ::-1], y)
    np.testing.assert_array_equal(frozen.predict_interval(X), direct.predict_interval(X))
    np.testing.assert_array_equal(MODEL.coef_, before)


def test_calibrating_an_unfitted_model_is_refused():
    with pytest.raises(hw.HalfwidthError, match="fitted estimator"):
        hw.SplitConformal(LinearRegression()).calibrate(X, y)


def test_normalized_widths_follow_the_spread_and_survive_a_spread_of_zero():
    spread = np.arange(10.0)[:, None]
    model = OwnSpread().fit(spread, np.zeros(10))
    wrapper = hw.SplitConformal(model, "normalized").calibrate(
        spread, 2 * spread[:, 0] + np.eye(10)[0]
    )
    np.testing.assert_allclose(wrapper.predict_interval([[1], [5]], 0.8), [[-2, 2], [-10, 10]])
    assert np.isfinite(wrapper.predict_interval([[0], [1]], 0.9)).all()


def test_a_one_sided_bound_uses_the_signed_errors():
    zero = DummyRegressor(strategy="constant", constant=0).fit([[0]], [0])
    wrapper = hw.SplitConformal(zero).calibrate(np.zeros((9, 1)), np.arange(9) - 2)
    assert wrapper.predict_interval([[0]], side="upper").tolist() == [[-np.inf, 6]]
    assert wrapper.predict_interval([[0]], side="lower").tolist() == [[-2, np.inf]]


@pytest.mark.parametrize("wrapper", [hw.SplitConformal, hw.CrossConformal])
def test_a_frame_with_text_reaches_a_pipeline_as_a_frame(wrapper):
    frame = X.assign(site=np.where(X["speed"] > 0, "north", "south"))
    encoder = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    model = wrapper(make_pipeline(encoder, LinearRegression()), random_state=0).fit(frame, y)
    assert 0.8 < covered(y, model.predict_interval(frame)) < 1


@pytest.mark.parametrize("wrapper", [hw.SplitConformal, hw.CrossConformal])
def test_groups_keep_the_coverage_of_new_groups_where_rows_do_not(wrapper):
    inputs, target, groups = batches(600)
    new, measured, _ = batches(1500, seed=1)
    model = wrapper(KNeighborsRegressor(1), random_state=0)
    assert 0.86 < covered(measured, model.fit(inputs, target, groups).predict_interval(new)) < 0.97
    assert covered(measured, model.fit(inputs, target).predict_interval(new)) < 0.5


def test_normalized_and_mondrian_intervals_agree_with_crepes():
    def size(frame):
        return 1 + frame["speed"].to_numpy()

    def side(frame):
        return (frame["heat"] > 400).to_numpy().astype(int)

    new = plant(30, seed=2)[0]
    theirs = ConformalRegressor().fit(y - MODEL.predict(X), sigmas=size(X), bins=side(X))
    ours = hw.SplitConformal(MODEL, "normalized", difficulty=size, by=side).calibrate(X, y)
    # One class has 89 rows. In floating point (1 − 0.9)·90 is under 9, so at exactly 0.9 crepes
    # takes the 82nd score where the 81st is enough.
    assert 89 in np.bincount(side(X))
    expected = theirs.predict_int(MODEL.predict(new), size(new), side(new), confidence=0.9 - 1e-9)
    np.testing.assert_allclose(ours.predict_interval(new), expected, rtol=1e-12)


def test_the_predictive_distribution_agrees_with_crepes_to_one_rank():
    new, measured = plant(100, seed=2)
    theirs = ConformalPredictiveSystem().fit(y - MODEL.predict(X))
    expected = theirs.predict_p(MODEL.predict(new), measured, seed=0)
    ours = hw.SplitConformal(MODEL).calibrate(X, y).predict_dist(new)
    np.testing.assert_allclose(ours.cdf(measured), expected, atol=1.001 / (len(y) + 1))


def test_a_class_that_calibration_never_saw_gets_infinite_bounds():
    model = hw.SplitConformal(MODEL, by="site").calibrate(X.assign(site="north"), y)
    with pytest.warns(hw.HalfwidthWarning, match="south"):
        found = model.predict_interval(X[:2].assign(site=["north", "south"]))
    assert np.isfinite(found).tolist() == [[True, True], [False, False]]


def test_the_distance_score_is_the_published_one_on_a_users_embedding():
    def embed(frame):
        return frame[["speed"]].to_numpy()

    def distance(frame):
        return np.sort(np.abs(embed(frame) - embed(training).T))[:, :10].mean(axis=1)

    training, new = plant(50, seed=1)[0], plant(20, seed=2)[0].assign(speed=np.linspace(-1, 1, 20))
    model = hw.SplitConformal(MODEL, "distance", embed=embed, distance_offset=0)
    found = model.calibrate(X, y, X_train=training).predict_interval(new)
    factor = np.sort(np.abs(y - MODEL.predict(X)) / distance(X))[180]
    np.testing.assert_allclose(np.diff(found)[:, 0], 2 * factor * distance(new), rtol=1e-6)


def test_a_networks_latent_distance_widens_the_interval_beyond_the_data():
    network = hw.NeuralLinear(hidden=(8,), max_steps=300)
    model = hw.SplitConformal(network, "distance", random_state=0).fit(*sine(200))
    inside, beyond = np.diff(model.predict_interval([[0.5], [2.0]]))[:, 0]
    assert beyond > 2 * inside
