import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mapie.regression import CrossConformalRegressor
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, ShuffleSplit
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
    st.integers(0, 10**6), st.sampled_from([0, 1, 9]), st.sampled_from([3, 40]), st.integers(1, 16)
)
def test_the_selection_equals_sorting_every_candidate_ties_included(seed, digits, size, step):
    rng, level = np.random.default_rng(seed), step / 20
    scores = [rng.normal(size=rng.integers(2, size + 1)).round(digits) for _ in range(4)]
    weights = [rng.choice([1, 0.5, 2], len(fold)) for fold in scores]
    centre, scale = rng.normal(size=(4, 5)).round(digits), rng.choice([0.5, 1, 3], (4, 5))
    mass = np.concatenate(weights)
    found = plus_quantile(scores, weights, centre, scale, needed_weight(mass, level))
    for row in range(5):
        every = np.concatenate([centre[k, row] + scale[k, row] * scores[k] for k in range(4)])
        assert found[row] == pytest.approx(threshold(every, level, mass), abs=1e-12)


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
