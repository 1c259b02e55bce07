"""Flaws that a search of the default model would find. Arguments name the parts to run."""

import sys
import warnings

import numpy as np
import pandas as pd
from _common import data_path, show
from _rivals import surrogate
from scipy import stats
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, KFold

import halfwidth as hw

SMOOTH = {
    "sine and square": lambda a, b, c: 2 * np.sin(3 * a) + 3 * b**2 + c,
    "product": lambda a, b, c: 4 * a * b + np.exp(c),
    "saturation": lambda a, b, c: 3 * (1 + b) * a / (0.3 + a) - c,
}
SEEDS = range(3)


def smooth_table(truth, seed):
    """150 rows with a noise of 5% of the truth's spread, and new inputs."""
    rng = np.random.default_rng(seed)
    X, new = rng.uniform(size=(150, 3)), rng.uniform(0.05, 0.95, size=(300, 3))
    return X, rng.normal(truth(*X.T), 0.05 * truth(*X.T).std()), new


def gp(X, y, new):
    return hw.GaussianProcess(random_state=0).fit(X, y).predict_dist(new)


def rms(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def slopes():
    """The error of central differences over 0.2% of each input's range, over a plain GP's."""
    for name, truth in SMOOTH.items():
        ratios = []
        for X, y, new in (smooth_table(truth, seed) for seed in SEEDS):
            moved = np.vstack([new + step for step in (*0.001 * np.eye(3), *-0.001 * np.eye(3))])
            errors = (model(X, y, moved).mean - truth(*moved.T) for model in (surrogate, gp))
            ours, plain = (rms(np.subtract(*np.split(error, 2))) for error in errors)
            ratios.append(ours / plain)
        yield {"truth": name, "error over a GP's": stats.gmean(ratios)}


def slips():
    """One target and one input typed ten times too large, against the fit on the clean table."""
    for name, truth in SMOOTH.items():
        ratios = []
        for X, y, new in (smooth_table(truth, seed) for seed in SEEDS):
            typed_X, typed_y = X.copy(), y.copy()
            typed_y[np.argsort(y)[75]] *= 10
            typed_X[np.argsort(X[:, 0])[75], 0] *= 10
            clean, slipped = (
                np.array([rms(p.mean - truth(*new.T)), np.diff(p.interval()).mean()])
                for p in (surrogate(X, y, new), surrogate(typed_X, typed_y, new))
            )
            ratios.append(slipped / clean)
        yield {"truth": name} | dict(zip(("error", "width"), stats.gmean(ratios), strict=True))


def ageing():
    """The share of concrete mixes whose predicted strength falls between two ages of testing."""
    table = hw.read_table(data_path("Concrete_Data.xls")).to_numpy()
    mixes, groups = np.unique(table[:, :7], axis=0, return_inverse=True)
    model = hw.Surrogate(random_state=0).fit(table[:, :8], table[:, 8], groups)
    ages = (3, 7, 14, 28, 56, 90, 180, 365)
    strength = [model.predict(np.column_stack([mixes, np.full(len(mixes), age)])) for age in ages]
    yield {"mixes that weaken": (np.diff(strength, axis=0) < 0).any(axis=0).mean()}


def spectra():
    """Fat from 100 channels of a near-infrared spectrum, in four folds of the distinct rows."""
    table = pd.read_csv(data_path("lab") / "tecator.csv").drop_duplicates()
    X, y = table.iloc[:, :100].to_numpy(), table["fat"].to_numpy()
    folds = list(KFold(4, shuffle=True, random_state=0).split(X))
    pls = GridSearchCV(
        PLSRegression(scale=False),
        {"n_components": range(1, 21)},
        scoring="neg_mean_squared_error",
        cv=KFold(10, shuffle=True, random_state=0),
    )
    for name, model in {"Surrogate": hw.Surrogate(random_state=0), "PLS": pls}.items():
        errors = [model.fit(X[seen], y[seen]).predict(X[new]) - y[new] for seen, new in folds]
        yield {"method": name, "rmse": rms(np.concatenate(errors))}


warnings.simplefilter("ignore", hw.HalfwidthWarning)
for part in (slopes, slips, ageing, spectra):
    if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
        show(part.__doc__, list(part()))
