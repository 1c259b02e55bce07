import numpy as np
import pytest
from support import plant

import halfwidth as hw
from halfwidth.gp.kernels.offset import GroupOffset
from halfwidth.gp.problem import Problem
from halfwidth.kernels import RBF, Matern

X, y = plant(170)
KERNELS = [
    RBF(),
    RBF(0.5, columns=[2]),
    RBF([0.5, 1e-5, 0.01]),
    Matern(nu=0.5),
    Matern(nu=1.5, fixed="amplitude"),
    Matern(100.0),
    RBF(columns=0) * Matern(columns=[1, 2]) + GroupOffset(columns=0),
]


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_the_likelihoods_gradient_matches_finite_differences(kernel):
    problem = Problem.pose(kernel, None, X.round({"heat": 0}).to_numpy(), y, y_std=y / 100)
    objective, theta = problem.objective(), problem.start
    steps = 1e-5 * np.eye(len(theta))
    expected = [(objective(theta + h)[0] - objective(theta - h)[0]) / 2e-5 for h in steps]
    np.testing.assert_allclose(objective(theta)[1], expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_the_diagonal_is_the_matrixs(kernel):
    inputs = X.to_numpy()
    resolved = Problem.pose(kernel, None, inputs, y).kernel
    np.testing.assert_allclose(resolved._diagonal(inputs)[0], np.diag(resolved(inputs)), rtol=1e-9)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (RBF(-1), "positive"),
        (RBF([1, 2]), "3 columns"),
        (Matern(nu=2), "nu must be"),
        (RBF(columns="time"), 'no column "time"'),
        (RBF(columns=3), "column 3"),
        (RBF(fixed="period"), "period"),
        (RBF(5, bounds={"length_scale": (1, 2)}), "outside its bounds"),
        ("gaussian", "matern52"),
    ],
)
def test_a_bad_kernel_is_explained(kernel, message):
    with pytest.raises(hw.HalfwidthError, match=message):
        hw.GaussianProcess(kernel).fit(X, y)
