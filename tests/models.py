"""Every model, listed once. Being here gives it the whole contract suite."""

from sklearn.linear_model import LinearRegression

import halfwidth as hw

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
    "surrogate": hw.Surrogate(cv=2),
    "ensemble": hw.Ensemble(LinearRegression(), 4, bootstrap=True),
    "recalibrated": hw.Recalibrated(hw.GaussianProcess()),
    "split-conformal": hw.SplitConformal(LinearRegression()),
    "normalized-conformal": hw.SplitConformal(hw.GaussianProcess(), "normalized"),
    "cross-conformal": hw.CrossConformal(LinearRegression(), 4),
}

# How far, in standard deviations of y, a change of units may move a bound. The default is 1e-3.
UNIT_TOLERANCE = {}
