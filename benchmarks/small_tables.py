"""Intervals from 15 or 40 runs of a real campaign. Arguments name the tables; the default is all.

Score and RMSE are geometric means of the ratio to climatology's. `top` is the coverage on the ten
test rows that are predicted best, which is where a search would go.
"""

import sys
import time
from functools import partial
from itertools import product

import numpy as np
from _campaigns import DESIGN, TABLES, campaign
from _common import show
from _resume import resumable
from _rivals import botorch, surrogate
from scipy import stats

import halfwidth as hw

METHODS = {work.__name__: work for work in (surrogate, botorch)}


def case(method, name, rows, seed):
    X, y, sign = campaign(name)
    train, test = np.split(np.random.default_rng(seed).permutation(len(y))[: rows + 400], [rows])
    seen, new = (X.iloc[train], y[train]), X.iloc[test]
    METHODS[method](X.iloc[train[:5]], y[train[:5]], new)  # Imports are no part of the time.
    start = time.process_time()
    prediction = METHODS[method](*seen, new)
    seconds = time.process_time() - start
    result = hw.check(y[test], prediction)
    baseline = hw.check(y[test], hw.Climatology().fit(*seen).predict_dist(new))
    best = np.argsort(-sign * prediction.mean, kind="stable")[:10]
    return {
        "method": method,
        "half": "design" if name in DESIGN else "other",
        "rows": rows,
        "coverage": result.coverage,
        "score": result.interval_score / baseline.interval_score,
        "rmse": result.rmse / baseline.rmse,
        "top": hw.check(y[test][best], prediction[best]).coverage,
        "seconds": seconds,
    }


def summary(cases, by):
    grouped = cases.groupby(by, sort=False)
    return grouped.agg(
        coverage=("coverage", "mean"),
        at_80=("coverage", lambda own: (own >= 0.8).mean()),
        score=("score", stats.gmean),
        rmse=("rmse", stats.gmean),
        top=("top", "mean"),
        seconds=("seconds", "mean"),
        median_seconds=("seconds", "median"),
    ).reset_index()


if __name__ == "__main__":
    keys = product(METHODS, sys.argv[1:] or TABLES, (15, 40), range(3))
    cases = resumable("small-tables", {str(key): partial(case, *key) for key in keys})
    for by in (["method"], ["half", "method"], ["rows", "method"]):
        show(f"By {' and '.join(by)}", summary(cases, by))
