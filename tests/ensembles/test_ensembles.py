import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeRegressor
from support import batches, covered, sine

import halfwidth as hw

X, y = sine(300)
NEW, MEASURED = sine(2000, seed=1)


def test_climatology_gives_numpys_quantiles_and_no_density():
    p = hw.Climatology().fit(X, y).predict_dist(NEW[:2])
    np.testing.assert_allclose(p.interval(0.9), [np.quantile(y, [0.05, 0.95])] * 2)
    np.testing.assert_allclose(p.mean, y.mean())
    assert hw.check(MEASURED[:2], p).nll is None


def test_members_get_their_own_seeds_even_inside_a_seeded_pipeline():
    inner = make_pipeline(ExtraTreeRegressor(random_state=0))
    model = hw.Ensemble(inner, 5, add_noise=False, random_state=0).fit(X, y)
    members, p = model.predict_members(NEW), model.predict_dist(NEW)
    assert np.unique(members, axis=0).shape == (5, len(NEW))
    np.testing.assert_allclose(p.std, members.std(axis=0, ddof=1))
    assert p.noise_var is None
    assert covered(MEASURED, p.interval(0.9)) < 0.7


@pytest.mark.parametrize("bootstrap", [False, True])
def test_the_noise_comes_from_unseen_rows_though_members_fit_theirs_exactly(bootstrap):
    model = hw.Ensemble(ExtraTreeRegressor(), bootstrap=bootstrap, random_state=0).fit(X, y)
    assert 0.1 < model.noise_ < 0.16
    assert 0.88 < covered(MEASURED, model.predict_interval(NEW)) < 0.98


def test_the_bootstrap_resamples_whole_groups():
    model = hw.Ensemble(KNeighborsRegressor(1), bootstrap=True, random_state=0)
    assert 1 < model.fit(*batches(200)).noise_ < 1.5


def test_members_that_cannot_differ_are_pointed_out():
    with pytest.warns(hw.HalfwidthWarning, match="bootstrap=True"):
        hw.Ensemble(LinearRegression()).fit(X, y)
