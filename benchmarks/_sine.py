"""The sine toy, and pycse's models behind one call."""

import contextlib
import io
import warnings

import numpy as np
from scipy import stats
from sklearn.linear_model import BayesianRidge
from sklearn.neural_network import MLPRegressor

NOISE, LEVEL = 0.1, 0.95


def truth(X):
    return np.sin(2 * np.pi * X[:, 0])


def draw(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(rows, 1))
    return X, truth(X) + NOISE * rng.normal(size=rows)


def fit_pycse(name, X, y, seed):
    """Fit on the first 120 rows, with the rest for validation, and return X -> intervals.

    The settings are those of pycse's own examples. It gets scaled inputs and targets. Importing it
    switches JAX to double precision for the whole process, so our fits run before it or apart.
    """
    centre, scale, offset, size = X.mean(), X.std(), y.mean(), y.std()
    Z, t = (X - centre) / scale, (y - offset) / size
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if name == "LeastSquares":
            from pycse.sklearn.lr_uq import LinearRegressionUQ

            model = LinearRegressionUQ().fit(Z[:120] ** np.arange(4), t[:120])
        elif name == "NeuralLinear":
            from pycse.sklearn.nnbr import NeuralNetworkBLR

            network = MLPRegressor(
                hidden_layer_sizes=(20, 200), solver="lbfgs", max_iter=1000, random_state=seed
            )
            model = NeuralNetworkBLR(network, BayesianRidge(tol=1e-6, fit_intercept=False))
            model.fit(Z[:120], t[:120], val_X=Z[120:], val_y=t[120:])
        elif name == "ShallowEnsemble":
            from pycse.sklearn.dpose import DPOSE

            model = DPOSE(layers=(1, 15, 32), seed=seed)
            model.fit(Z[:120], t[:120], val_X=Z[120:], val_y=t[120:])
        else:
            from pycse.sklearn.llpr_regressor import LLPRRegressor

            model = LLPRRegressor(val_size=0.25, random_state=seed).fit(Z, t)

    def intervals(new):
        inputs = (new - centre) / scale
        terms = inputs ** np.arange(4) if name == "LeastSquares" else inputs
        mean, std = (np.ravel(part) for part in model.predict(terms, return_std=True))
        reach = stats.norm.ppf((1 + LEVEL) / 2) * std
        return offset + size * np.column_stack([mean - reach, mean + reach])

    return intervals


def fit_ours(name, X, y, seed):
    """The same rows, unscaled, at the defaults."""
    import halfwidth as hw

    if name == "LeastSquares":
        model = hw.LeastSquares(3).fit(X[:120], y[:120])
    else:
        model = getattr(hw, name)(random_state=seed).fit(X[:120], y[:120], X[120:], y[120:])
    return lambda new: model.predict_interval(new, LEVEL)
