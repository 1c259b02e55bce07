import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mapie.regression import CrossConformalRegressor, JackknifeAfterBootstrapRegressor
from mapie.subsample import Subsample
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneGroupOut, LeaveOneOut, ShuffleSplit
from support import plant

import halfwidth as hw
from halfwidth.conformal import threshold
from halfwidth.conformal.plus import plus_quantile
from halfwidth.conformal.quantile import needed_weight

X, y = plant(150)


def test_the_jackknife_plus_of_a_mean():
    model = hw.CrossConformal(DummyRegressor(), "loo").fit(np.zeros((5, 1)), [0, 1, 2, 3, 14])
    np.testing.assert_allclose(model.predict_interval([[0]], 0.8), [[-11, 14]])
    with pytest.warns(hw.HalfwidthWarning, match="needs 9"):
        assert model.predict_interval([[0]], 0.9).tolist() == [[-np.inf, np.inf]]


@pytest.mark.parametrize("level", [0.8, 0.9])
def test_agrees_with_mapie(level):
    cv, new = KFold(5, shuffle=True, random_state=0), plant(40, seed=1)[0]
    theirs = CrossConformalRegressor(LinearRegression(), level, cv=cv).fit_conformalize(X, y)
    ours = hw.CrossConformal(LinearRegression(), cv).fit(X, y).predict_interval(new, level)
    np.testing.assert_allclose(ours, theirs.predict_interval(new)[1][:, :, 0], rtol=1e-12)


@given(
    st.integers(0, 10**6),
    st.sampled_from([0, 1, 9]),
    st.sampled_from([3, 40, 300]),
    st.integers(1, 16),
    st.booleans(),
)
def test_the_selection_equals_sorting_every_candidate_ties_included(seed, digits, size, step, even):
    rng, level = np.random.default_rng(seed), step / 20
    folds = rng.permutation(np.repeat(np.arange(4), rng.integers(2, size + 1, 4)))
    scores = rng.normal(size=len(folds)).round(digits)
    weights = np.ones(len(folds)) if even else rng.choice([1, 0.5, 2], len(folds))
    centre, scale = rng.normal(size=(5, 4)).round(digits), rng.choice([0.5, 1, 3], (5, 4))
    found = plus_quantile(scores, weights, folds, centre, scale, needed_weight(weights, level))
    for row in range(5):
        every = centre[row, folds] + scale[row, folds] * scores
        assert found[row] == pytest.approx(threshold(every, level, weights), abs=1e-12)


@pytest.mark.parametrize("method", ["plus", "minmax"])
def test_the_jackknife_agrees_with_mapie(method):
    new = plant(40, seed=1)[0]
    theirs = CrossConformalRegressor(LinearRegression(), 0.9, method=method, cv=LeaveOneOut())
    expected = theirs.fit_conformalize(X[:50], y[:50]).predict_interval(new)[1][:, :, 0]
    ours = hw.CrossConformal(LinearRegression(), "loo", method=method).fit(X[:50], y[:50])
    np.testing.assert_allclose(ours.predict_interval(new), expected, rtol=1e-10)


def test_the_jackknife_after_bootstrap_agrees_with_mapie_on_the_same_resamples():
    new, drawn = plant(40, seed=1)[0], Subsample(n_resamplings=30, random_state=0)
    theirs = JackknifeAfterBootstrapRegressor(LinearRegression(), 0.9, resampling=drawn)
    expected = theirs.fit_conformalize(X, y).predict_interval(new)[1][:, :, 0]
    ours = hw.CrossConformal(LinearRegression(), list(drawn.split(X))).fit(X, y)
    np.testing.assert_allclose(ours.predict_interval(new), expected, rtol=1e-10)


FIXED_GP = hw.GaussianProcess(hw.kernels.RBF([100, 1e-3, 1], 2.0), noise=0.3, optimize=False)


@pytest.mark.parametrize(
    ("model", "conformity"),
    [
        (LinearRegression(), "absolute"),
        (Ridge(3.0), "relative"),
        (hw.LeastSquares(2), "absolute"),
        (hw.LeastSquares(), "normalized"),
        (FIXED_GP, "absolute"),
        (FIXED_GP, "normalized"),
    ],
)
@pytest.mark.parametrize("grouped", [False, True])
def test_the_closed_form_equals_refitting(model, conformity, grouped):
    groups = np.random.default_rng(0).integers(0, 25, 60) if grouped else np.arange(60)
    every = list(LeaveOneGroupOut().split(groups, groups=groups))
    fast, slow = (
        hw.CrossConformal(model, cv, conformity=conformity).fit(X[:60], y[:60], groups)
        for cv in ("loo", every)
    )
    assert (len(fast.estimators_), len(slow.estimators_)) == (1, len(every))
    np.testing.assert_allclose(fast.predict(X[60:]), slow.predict(X[60:]), rtol=1e-8)
    for side in ("both", "lower"):
        found, expected = (m.predict_interval(X[60:], 0.8, side=side) for m in (fast, slow))
        np.testing.assert_allclose(found, expected, rtol=1e-7)


def test_a_gp_that_tunes_its_settings_is_refitted():
    assert len(hw.CrossConformal(hw.GaussianProcess(), "loo").fit(X[:8], y[:8]).estimators_) == 8


def test_ten_thousand_rows_by_ten_thousand_form_no_such_matrix():
    inputs, target = plant(10_000)
    model = hw.CrossConformal(LinearRegression()).fit(inputs, target)
    tracemalloc.start()
    model.predict_interval(inputs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize(
    ("cv", "message"), [(KFold(4), "parts a group"), (ShuffleSplit(), "exactly once"), (1, "cv")]
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_splits_that_void_the_guarantee_are_refused(cv, message):
    with pytest.raises(hw.HalfwidthError, match=message):
        hw.CrossConformal(LinearRegression(), cv).fit(X, y, np.arange(150) % 10)


@pytest.mark.parametrize("wrapper", [hw.CrossConformal, hw.Ensemble])
def test_what_must_refit_refuses_a_frozen_model(wrapper):
    with pytest.raises(hw.HalfwidthError, match="frozen"):
        wrapper(FrozenEstimator(LinearRegression().fit(X, y))).fit(X, y)
