import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import sine, square_wave

import halfwidth as hw

X, y, _ = square_wave(150)
TEST = np.arange(150) < 40


def interval(model, target=y, **errors):
    result = hw.audit({"m": model}, X, target, holdouts={"h": TEST}, **errors)
    return result.trial("m", "h").interval


@pytest.mark.filterwarnings("ignore::halfwidth.HalfwidthWarning")
@pytest.mark.parametrize("x_std", [0.3, None])
def test_held_out_inputs_are_noisy_for_a_noisy_input_model(x_std):
    model = hw.NoisyInputGP().fit(X[~TEST], y[~TEST], x_std=x_std)
    expected = hw.propagate(model, X[TEST], model.x_std_).interval()
    np.testing.assert_allclose(interval(hw.NoisyInputGP(), x_std=x_std), expected)


def test_a_plain_model_does_not_get_the_input_error_twice():
    plain = hw.GaussianProcess()
    np.testing.assert_array_equal(interval(plain, x_std=0.3), interval(plain))


def test_each_held_out_row_gets_its_own_known_error():
    y_std, gappy = np.linspace(0.01, 0.5, 150), np.where(np.arange(150) == 149, np.nan, y)
    model = hw.GaussianProcess().fit(X[40:149], y[40:149], y_std[40:149])
    p = model.predict_dist(X[TEST])
    std = np.sqrt(p.model_var + model.noise_**2 + y_std[TEST] ** 2)
    expected = hw.Prediction.normal(p.mean, std).interval()
    np.testing.assert_allclose(interval(hw.GaussianProcess(), gappy, y_std=y_std), expected)


def test_input_errors_do_not_pass_a_transformer_silently():
    piped = make_pipeline(StandardScaler(), hw.NoisyInputGP())
    result = hw.audit({"m": piped}, X, y, holdouts={"h": TEST}, x_std=0.3)
    assert "x_std_withheld" in {finding.code for finding in result.findings}
    np.testing.assert_allclose(result.trial("m", "h").interval, interval(piped))


def test_diagnoses_come_with_their_method_and_cure():
    rows = sine(150, noise=lambda x: 0.02 + 0.3 * x)
    result = hw.audit({"gp": hw.GaussianProcess()}, *rows, holdouts=["random"])
    (found,) = (f for f in result.findings if f.code == "varying_noise")
    assert (found.method, found.holdout) == ("gp", None)
    assert "HeteroscedasticGP" in found.cure
