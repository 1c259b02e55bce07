"""Every model, listed once. Being here gives it the whole contract suite."""

from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

import halfwidth as hw

TINY = {"hidden": (8,), "max_steps": 100, "batch_size": 16, "learning_rate": 0.05}

MODELS = {
    "climatology": hw.Climatology(),
    "gp": hw.GaussianProcess(),
    "sparse-gp": hw.SparseGP(n_inducing=25),
    "fitc-gp": hw.SparseGP(n_inducing=25, method="fitc"),
    "bayesian-gp": hw.BayesianGP(method="importance", n_draws=10),
    "heteroscedastic-gp": hw.HeteroscedasticGP(),
    "alternating-gp": hw.HeteroscedasticGP(method="alternating"),
    "noisy-input-gp": hw.NoisyInputGP(),
    "variational-gp": hw.VariationalGP(n_inducing=25),
    "surrogate": hw.Surrogate(quick=True, cv=2),
    "ensemble": hw.Ensemble(LinearRegression(), 4, bootstrap=True),
    "recalibrated": hw.Recalibrated(hw.GaussianProcess()),
    "isotonic": hw.Recalibrated(hw.Ensemble(LinearRegression(), 2, bootstrap=True), "isotonic"),
    "least-squares": hw.LeastSquares(),
    "equation": hw.Equation("a + b * x0"),
    "deep-ensemble": hw.DeepEnsemble(2, **TINY),
    "neural-linear": hw.NeuralLinear(**TINY),
    "shallow-ensemble": hw.ShallowEnsemble(8, **TINY),
    "llpr": hw.LLPR(**TINY),
    "split-conformal": hw.SplitConformal(LinearRegression()),
    "normalized-conformal": hw.SplitConformal(hw.GaussianProcess(), "normalized"),
    "mondrian-conformal": hw.SplitConformal(
        LinearRegression(), "distance", embed=StandardScaler(), bins=2, calibration_size=0.6
    ),
    "conditional-conformal": hw.ConditionalConformal(LinearRegression(), calibration_size=0.6),
    "cross-conformal": hw.CrossConformal(LinearRegression(), 4),
    "jackknife-conformal": hw.CrossConformal(LinearRegression(), "loo"),
    "bootstrap-conformal": hw.CrossConformal(LinearRegression(), "bootstrap", n_resamples=8),
    "conformal-quantile": hw.ConformalQuantile(LinearRegression()),
    "weighted-conformal": hw.WeightedConformal(LinearRegression()),
    "online-conformal": hw.OnlineConformal(LinearRegression()),
}

# How far, in standard deviations of y, a change of units may move a bound. The default is 1e-3.
UNIT_TOLERANCE = {}
