"""Training time beside scikit-learn's networks and pycse's models.

Each side runs in a process of its own. "fresh" is its first fit, with the imports and compilation
that it needs beyond scikit-learn; "again" is its second. Arguments: which comparisons to run.
"""

import json
import subprocess
import sys
import warnings
from functools import partial

import numpy as np
from _common import show, timed
from _sine import draw, fit_ours, fit_pycse, truth
from _splits import uci_split
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import halfwidth as hw

TABLES, MODELS = (
    ["concrete", "energy", "power", "kin8nm"],
    ["NeuralLinear", "ShallowEnsemble", "LLPR"],
)
BUDGETS = [250, 500, 1000, 2000, 4000, 8000, None]


def five_of_theirs(X, y):
    """Our architecture's size, on scaled data, trained until scikit-learn calls it converged."""
    target = (y - y.mean()) / y.std()
    networks = [
        MLPRegressor(hidden_layer_sizes=(64, 64), max_iter=2000, random_state=seed)
        for seed in range(5)
    ]
    fits = [make_pipeline(StandardScaler(), network).fit(X, target) for network in networks]
    return lambda new: y.mean() + y.std() * np.mean([fit.predict(new) for fit in fits], axis=0)


def five_of_ours(X, y, steps):
    return hw.DeepEnsemble(max_steps=steps, random_state=0).fit(X, y).predict


def rmse(predicted, y):
    return float(np.sqrt(np.mean((predicted - y) ** 2)))


def equal_budget(name):
    """The fewest steps that match their error, on a tenth of the training rows held out."""
    X, y, *_ = uci_split(name, 0)
    held = np.random.default_rng(0).permutation(len(y)) < len(y) // 10
    theirs = rmse(five_of_theirs(X[~held], y[~held])(X[held]), y[held])
    errors = (rmse(five_of_ours(X[~held], y[~held], steps)(X[held]), y[held]) for steps in BUDGETS)
    return next((s for s, error in zip(BUDGETS, errors, strict=True) if error <= theirs), None)


def one_side(name, side, steps):
    if name in TABLES:
        X, y, new, measured = uci_split(name, 0)
        fit = five_of_theirs if side == "peer" else partial(five_of_ours, steps=steps)
    else:
        (X, y), new = draw(160, 0), np.linspace(0, 1, 201)[:, None]
        fit = partial(fit_pycse if side == "peer" else fit_ours, name, seed=0)
        measured = truth(new)
    fresh, _ = timed(lambda: fit(X, y))
    again, predict = timed(lambda: fit(X, y), 1 if fresh > 4 else 3)
    centre = predict(new).reshape(len(new), -1).mean(axis=1)
    return {"fresh": fresh, "again": again, "rmse": rmse(centre, measured)}


def apart(*arguments):
    command = [sys.executable, __file__, "--side", json.dumps(arguments)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def compare(name):
    budgets = dict.fromkeys([None, equal_budget(name)] if name in TABLES else [None])
    peer = apart(name, "peer", None)
    rows = [{"side": "peer", **peer}]
    for steps in budgets:
        ours = apart(name, "ours", steps)
        ratios = {f"ratio {when}": peer[when] / ours[when] for when in ("fresh", "again")}
        rows.append({"side": f"ours, max_steps={steps}", **ours, **ratios})
    show(f"{name}: seconds, and test error", rows)


warnings.simplefilter("ignore")
if sys.argv[1:2] == ["--side"]:
    print(json.dumps(one_side(*json.loads(sys.argv[2]))))
else:
    for name in sys.argv[1:] or [*TABLES, *MODELS]:
        compare(name)
