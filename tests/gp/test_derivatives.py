import numpy as np
import pytest
from support import slopes_of

import halfwidth as hw
from halfwidth.kernels import RBF, Linear, Matern, Periodic, RationalQuadratic

rng = np.random.default_rng(0)
X, NEW = rng.uniform(size=(40, 3)), rng.uniform(size=(6, 3))
y = np.sin(4 * X[:, 0]) * X[:, 1] + X[:, 2] + (0.02 + 0.3 * X[:, 0]) * rng.normal(size=40)
KERNELS = [
    RBF(),
    Matern(nu=1.5),
    Matern(0.8, columns=[2, 0]),
    RationalQuadratic(),
    Periodic(period=0.8, columns=[0, 2]) * RBF() + Linear(),
    Linear(columns=1) * Linear() * Matern(),
]
MODELS = [
    *(hw.GaussianProcess(kernel, optimize=False) for kernel in KERNELS),
    hw.SparseGP(n_inducing=15, optimize=False),
    hw.HeteroscedasticGP(method="alternating"),
    hw.BayesianGP(n_draws=50),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_closed_forms_match_finite_differences(model):
    model, inputs = model.fit(X, y), [2, 0]
    np.testing.assert_allclose(
        model.predict_gradient(NEW), slopes_of(model.predict, NEW), atol=1e-6
    )
    for k, name in enumerate(["mean", "noise_var", "model_var"]):

        def value(rows, name=name):
            return getattr(model.predict_dist(rows), name)

        jet = model._jets(NEW, inputs)[k]
        curvatures = slopes_of(lambda rows, k=k: model._jets(rows, inputs)[k].gradient, NEW)
        np.testing.assert_allclose(jet.value, value(NEW), atol=1e-9)
        np.testing.assert_allclose(jet.gradient, slopes_of(value, NEW)[:, inputs], atol=1e-6)
        np.testing.assert_allclose(jet.hessian, curvatures[..., inputs], atol=1e-5)


def test_a_kernel_with_corners_has_no_gradient():
    with pytest.raises(hw.HalfwidthError, match="no slope"):
        hw.GaussianProcess(Matern(nu=0.5)).fit(X, y).predict_gradient(NEW)
