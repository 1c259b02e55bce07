import numpy as np
import pytest
from support import sine

import halfwidth as hw


def step(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=rows)
    return x[:, None], 1.5 * (x > 0.5) + 0.1 * rng.normal(size=rows)


def wide(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(rows, 15))
    return X, np.sin(2 * np.pi * X[:, 0]) + 0.3 * rng.normal(size=rows)


def codes(X, y):
    return {finding.code for finding in hw.GaussianProcess("rbf").fit(X, y).diagnose()}


@pytest.mark.parametrize(
    ("code", "make"),
    [
        ("varying_noise", lambda seed: sine(100, seed, lambda x: 0.02 + 0.3 * x)),
        ("shrinking_length_scale", lambda seed: step(160, seed)),
        ("few_points", lambda seed: sine(8, seed)),
        ("too_many_inputs", lambda seed: wide(40, seed)),
    ],
)
def test_a_failure_is_noticed(code, make):
    assert sum(code in codes(*make(seed)) for seed in range(5)) >= 4


def test_a_noise_below_the_replicates_is_noticed():
    X, y = sine(20)
    X, y = np.tile(X, (2, 1)), np.append(y, y + 0.14 * np.random.default_rng(1).normal(size=20))
    for noise, expected in ((0.02, True), (None, False)):
        found = hw.GaussianProcess(noise=noise).fit(X, y).diagnose()
        assert any(f.code == "noise_below_replicates" for f in found) is expected


def branin(a, b):
    a, b = 15 * a - 5, 15 * b
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


@pytest.mark.parametrize("kernel", ["rbf", "matern52"])
def test_a_smooth_kernel_on_a_coarse_grid_is_noticed_unless_noise_leaves_it_no_say(kernel):
    X = np.reshape(np.meshgrid(*[np.linspace(0, 1, 5)] * 2), (2, -1)).T
    noisy = np.random.default_rng(0).normal(X[:, 0], 0.2)
    for y, expected in ((branin(*X.T), True), (noisy, False)):
        found = hw.GaussianProcess(kernel).fit(X, y).diagnose()
        assert any(f.code == "few_levels" for f in found) is expected


def test_healthy_data_are_mostly_left_in_peace():
    assert sum(bool(codes(*sine(60, seed))) for seed in range(15)) <= 2


@pytest.mark.parametrize("size", [1, 3])
def test_leave_one_out_equals_refits_at_the_same_settings(size):
    (X, y), groups = sine(18), np.arange(18) // size
    model = hw.GaussianProcess().fit(X, y)
    closed = model.leave_one_out(groups)
    for group in np.unique(groups):
        out = groups == group
        refit = hw.GaussianProcess(model.kernel_, noise=model.noise_, optimize=False)
        expected = refit.fit(X[~out], y[~out]).predict(X[out], return_std=True)
        np.testing.assert_allclose([closed.mean[out], closed.std[out]], expected, rtol=1e-7)


def test_a_ripple_that_could_be_noise_gives_rival_optima():
    def rippled(seed):
        rng = np.random.default_rng(seed)
        x = rng.uniform(size=24)
        return x[:, None], 2 * x + 0.4 * np.sin(30 * x) + 0.15 * rng.normal(size=24)

    fits = (hw.GaussianProcess("rbf").fit(*rippled(seed)) for seed in range(20, 27))
    rivals = [f.numbers for gp in fits for f in gp.diagnose() if f.code == "rival_optima"]
    pairs = [sorted([numbers["noise"], numbers["rival_noise"]]) for numbers in rivals]
    # One reading follows the ripple. The other takes its 0.28 for noise too, or sees no noise.
    assert sum(low < 0.22 < high for low, high in pairs) >= 3
    assert all(low < 0.22 < high or low < 0.01 for low, high in pairs)
