import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor
from support import covered, sine

import halfwidth as hw

TOO_SURE = hw.GaussianProcess(hw.kernels.RBF(0.3, 1), noise=0.03, optimize=False).fit(*sine(200))


def test_the_factor_is_the_root_mean_square_z_score_and_mends_coverage():
    X, y = sine(500, seed=1)
    mean, std = TOO_SURE.predict(X, return_std=True)
    model = hw.Recalibrated(TOO_SURE).calibrate(X, y)
    assert model.scale_ == pytest.approx(np.sqrt(np.mean(((y - mean) / std) ** 2)))
    np.testing.assert_allclose(model.predict_dist(X).std, model.scale_ * std)
    new, measured = sine(3000, seed=2)
    assert covered(measured, model.predict_interval(new)) == pytest.approx(0.9, abs=0.03)


def test_copies_within_a_group_do_not_count_twice():
    X, y = sine(30, seed=1)
    rows = np.append(np.arange(30), [0] * 20)
    grouped = hw.Recalibrated(TOO_SURE).calibrate(X[rows], y[rows], rows)
    assert grouped.scale_ == pytest.approx(hw.Recalibrated(TOO_SURE).calibrate(X, y).scale_)


def test_a_stretched_spread_is_no_longer_the_models_part():
    spread = hw.Ensemble(hw.GaussianProcess(), 3, bootstrap=True, add_noise=False)
    p = hw.Recalibrated(spread, random_state=0).fit(*sine(60)).predict_dist([[0.5]])
    assert (p.noise_var, p.model_var) == (None, None)


@pytest.mark.filterwarnings("ignore::halfwidth.HalfwidthWarning")
def test_a_spread_of_zero_cannot_be_rescaled():
    with pytest.raises(hw.HalfwidthError, match="no factor can mend"):
        hw.Recalibrated(hw.Ensemble(DecisionTreeRegressor(), 2, add_noise=False)).fit(*sine(40))
