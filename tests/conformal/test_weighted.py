import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from support import covered

import halfwidth as hw


def rows(count, centre, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal([centre, 0], size=(count, 2))
    return X, X[:, 1] + np.exp(X[:, 0] / 2) * rng.normal(size=count)


X, y = rows(2000, 0, 0)
NEW, MEASURED = rows(2000, 1, 1)
MODEL = LinearRegression().fit(*rows(500, 0, 2))


@pytest.mark.filterwarnings("ignore:For .* too few calibration rows")
def test_an_estimated_ratio_is_near_the_true_one_and_restores_coverage():
    model = hw.WeightedConformal(MODEL, random_state=0).calibrate(X, y, X_target=NEW)
    assert np.polyfit(X[:, 0], np.log(model.weights_), 1)[0] == pytest.approx(1, abs=0.15)
    assert covered(MEASURED, model.predict_interval(NEW)) == pytest.approx(0.9, abs=0.03)
    assert covered(MEASURED, hw.SplitConformal(MODEL).calibrate(X, y).predict_interval(NEW)) < 0.82


def test_a_known_ratio_gives_the_weighted_threshold_and_kishs_size():
    model = hw.WeightedConformal(MODEL, lambda X: np.exp(X[:, 0])).calibrate(X, y)
    weights, errors = np.exp(X[:, 0]), np.abs(y - MODEL.predict(X))
    assert model.effective_size_ == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    for row, (lower, upper) in zip(NEW[:5], model.predict_interval(NEW[:5]), strict=True):
        half = hw.conformal.threshold(errors, 0.9, weights, test_weight=np.exp(row[0]))
        assert upper - lower == pytest.approx(2 * half)


def test_a_target_beyond_the_data_is_said_to_be_past_help():
    far = rows(300, 8, 1)[0]
    with pytest.warns(hw.HalfwidthWarning):
        model = hw.WeightedConformal(MODEL, random_state=0).calibrate(X, y, X_target=far)
    assert any(finding.severity == "warning" for finding in model.findings_)
    with pytest.warns(hw.HalfwidthWarning, match="infinite"):
        assert np.isinf(model.predict_interval(far)).all()


def test_without_a_target_it_says_that_nothing_is_weighted():
    with pytest.warns(hw.HalfwidthWarning, match="not weighted"):
        found = hw.WeightedConformal(MODEL).calibrate(X, y).predict_interval(NEW)
    np.testing.assert_allclose(
        found, hw.SplitConformal(MODEL).calibrate(X, y).predict_interval(NEW)
    )
