"""Every model, listed once. Being here gives it the whole contract suite."""

from sklearn.linear_model import LinearRegression

import halfwidth as hw

MODELS = {
    "climatology": hw.Climatology(),
    "gp": hw.GaussianProcess(),
    "surrogate": hw.Surrogate(cv=2),
    "ensemble": hw.Ensemble(LinearRegression(), 4, bootstrap=True),
    "recalibrated": hw.Recalibrated(hw.GaussianProcess()),
    "split-conformal": hw.SplitConformal(LinearRegression()),
    "normalized-conformal": hw.SplitConformal(hw.GaussianProcess(), "normalized"),
    "cross-conformal": hw.CrossConformal(LinearRegression(), 4),
}

# How far, in standard deviations of y, a change of units may move a bound. The default is 1e-3.
UNIT_TOLERANCE = {}
