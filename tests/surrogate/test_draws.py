"""Joint draws, and the split of the variance, against known truths."""

import numpy as np
import pytest
from scipy import stats
from support import plant, sine

import halfwidth as hw


def skewed():
    X, y = plant(40)
    return X, np.exp(y - 10)


def lumpy():
    X, y = plant(70)
    return X, np.where(X["heat"] < 380, 0, y)


@pytest.fixture(scope="module", params=[lambda: plant(25), lambda: plant(250), skewed, lumpy])
def model(request):
    return hw.Surrogate(quick=True, random_state=0).fit(*request.param())


@pytest.mark.parametrize("noise", [False, True])
def test_each_column_of_the_draws_follows_that_rows_prediction(model, noise):
    new = plant(6, 1)[0].assign(heat=[320, 375, 400, 480, 560, np.nan])
    draws, p = model.sample_functions(new, 4000, 0, noise=noise), model.predict_dist(new)
    p = p if noise else p.latent()
    for level in (0.05, 0.3, 0.5, 0.9):
        value = p.quantile(level)
        # With a lump, the cdf at a quantile is above the level.
        np.testing.assert_allclose((draws <= value).mean(axis=0), p.cdf(value), atol=0.03)


def test_a_function_has_one_value_at_one_place_and_measurements_differ(model):
    new = plant(1, 1)[0].assign(heat=450.0).loc[[0, 0]]
    first, second = model.sample_functions(new, 200, 0).T
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(first, model.sample_functions(new, 200, 0)[:, 0])
    assert np.std(np.subtract(*model.sample_functions(new, 200, 0, noise=True).T)) > 0


def test_what_cannot_be_drawn_is_refused(model):
    with pytest.raises(ValueError, match="size"):
        model.sample_functions(plant(3)[0], 0)
    with pytest.raises(ValueError, match="at most"):
        model.sample_functions(plant(20_000)[0])


def random_truth(rng):
    """A smooth function of two inputs, from 40 random waves."""
    waves, phases = rng.normal(0, 2.5, (2, 40)), rng.uniform(0, 2 * np.pi, 40)
    return lambda X: np.cos(X @ waves + phases).sum(axis=1) / np.sqrt(20)


@pytest.fixture(scope="module")
def simulated():
    """For 24 truths: the errors, the prediction, and draws around it, at 200 new rows."""
    found = []
    for seed in range(24):
        rng = np.random.default_rng(seed)
        truth, X, new = random_truth(rng), rng.uniform(size=(40, 2)), rng.uniform(size=(200, 2))
        new[100:] = (new[:100] + rng.normal(0, 0.03, (100, 2))).clip(0, 1)
        model = hw.Surrogate(quick=True, random_state=seed).fit(X, rng.normal(truth(X), 0.15))
        p = model.predict_dist(new)
        found.append((truth(new) - p.mean, p, model.sample_functions(new, 300, seed) - p.mean))
    return found


def test_noise_var_is_the_noise_and_model_var_the_squared_error_of_the_mean(simulated):
    noise = np.mean([p.noise_var.mean() for _, p, _ in simulated]) ** 0.5
    assert noise == pytest.approx(0.15, rel=0.2)
    ratio = np.mean([errors**2 / p.model_var for errors, p, _ in simulated]) ** 0.5
    assert 0.65 < ratio < 1.15


@pytest.mark.parametrize(
    "contrast",
    [
        lambda values: values[..., :100] - values[..., 100:],
        lambda values: values[..., :50] - values[..., 50:100],
        lambda values: values.mean(axis=-1, keepdims=True),
    ],
    ids=["near rows", "far rows", "the mean of all"],
)
def test_the_draws_give_the_size_of_the_error_in_a_contrast(simulated, contrast):
    """Independent draws would be about four times too wide for the first, and too narrow for the
    last by as much.
    """
    z = [contrast(errors) / contrast(draws).std(axis=0) for errors, _, draws in simulated]
    assert 0.5 < np.sqrt(np.mean(np.square(z))) < 1.3


def test_more_rows_shrink_model_var_and_leave_noise_var():
    new = sine(100, 9)[0]
    few, many = (
        hw.Surrogate(quick=True, random_state=0).fit(*sine(rows)).predict_dist(new)
        for rows in (50, 800)
    )
    assert many.model_var.mean() < few.model_var.mean() / 4
    assert many.noise_var.mean() ** 0.5 == pytest.approx(0.1, rel=0.1)


def test_a_large_table_has_joint_draws_too():
    model = hw.Surrogate(quick=True, random_state=0).fit(*sine(2000))
    new = [[0.3], [0.301], [0.8]]
    draws, latent = model.sample_functions(new, 2000, 0), model.predict_dist(new).latent()
    assert stats.kstest([latent.cdf(draw)[2] for draw in draws[:500]], "uniform").pvalue > 0.001
    near, far = np.corrcoef(draws.T)[0, 1:]
    assert near > 0.98
    assert abs(far) < 0.2
