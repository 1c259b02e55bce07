"""Each method's error and cost, on an RBF GP of 1,000 rows and 8 inputs.

The judge is "moments", which is exact, once it has agreed with a million plain random draws.
"""

import json
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from _common import few, peak_gigabytes, show, sized, timed
from _processes import python, sources

import halfwidth as hw

warnings.simplefilter("ignore", hw.HalfwidthWarning)
METHODS = ("taylor1", "taylor2", "taylor2_classic", "unscented", "moments", "monte_carlo", "auto")
rng = np.random.default_rng(0)
_TIMED = """
import json, sys, time, numpy as np, halfwidth as hw
case = np.load(sys.argv[1])
model = hw.BayesianGP().fit(case["X"], case["y"])
start = time.perf_counter()
p = hw.propagate(model, case["new"], float(case["size"]))
print(json.dumps([time.perf_counter() - start, p.mean.tolist(), p.std.tolist()]))
"""


def fitted(rows):
    X = rng.normal(size=(rows, 8))
    y = np.sin(X[:, :4]).sum(axis=1) + 0.3 * (X[:, 4:6] * X[:, 6:]).sum(axis=1)
    return hw.GaussianProcess("rbf").fit(X, y + 0.1 * rng.normal(size=rows))


model, NEW = fitted(sized(1000, 40)), rng.normal(size=(sized(100_000, 20), 8))


def accuracy():
    draws = model.predict_dist(NEW[0] + 0.3 * rng.normal(size=(sized(1_000_000, 100), 8)))
    exact = hw.propagate(model, NEW[:1], 0.3, method="moments")
    variance = draws.mean.var() + np.mean(draws.std**2)
    gaps = {
        "mean, in std": (exact.mean[0] - draws.mean.mean()) / exact.std[0],
        "variance": exact.std[0] ** 2 / variance - 1,
    }
    show("moments against a million draws", [gaps])
    table = {method: {"method": method} for method in METHODS}
    for size in (0.03, 0.1, 0.3, 1.0):
        exact = hw.propagate(model, NEW[:100], size, method="moments")
        for method in METHODS:
            p = hw.propagate(model, NEW[:100], size, method=method)
            gap = np.hypot(p.mean - exact.mean, p.std - exact.std) / exact.std
            table[method][f"x_std {size}"] = f"{gap.mean():.2%}"
    show("Mean distance of (mean, std) from the exact pair, over the std", list(table.values()))


def cost():
    table = []
    for method in METHODS:
        rows, repeats = (NEW[:4000], 15) if "taylor" in method else (NEW[:500], 3)
        plain = partial(model.predict, rows, return_std=True)
        own = partial(hw.propagate, model, rows, 0.1, method=method)
        # In turns, so that a machine whose speed wanders slows both alike.
        ratios = [timed(own)[0] / timed(plain, 3)[0] for _ in few(range(repeats))]
        table.append({"method": method, "cost": np.median(ratios)})
    show("Time over a plain prediction with its std, x_std 0.1", table)


def memory():
    """Sigma points and draws use a GP of 30 rows, for time. Their chunks do not grow with it."""
    small = fitted(30)
    for method in METHODS:
        subject = model if method in ("taylor1", "taylor2", "moments") else small
        hw.propagate(subject, NEW, 0.1, method=method).interval()
        show("100,000 rows", [{"method": method, "peak GB so far": peak_gigabytes()}])


def bayesian():
    """Beside the release, whose "auto" expands every component and then draws for all of them."""
    table = []
    for rows, inputs, size in few([(60, 3, 0.1), (30, 1, 0.03)]):
        X, new = rng.uniform(size=(rows, inputs)), rng.uniform(size=(sized(3000, 2), inputs))
        y = np.sin(6 * X[:, 0]) + X[:, -1] ** 2 + 0.1 * rng.normal(size=rows)
        with tempfile.TemporaryDirectory() as folder:
            np.savez(path := Path(folder) / "case.npz", X=X, y=y, new=new, size=size)
            old, now = (json.loads(python(s, "-c", _TIMED, path)) for s in sources(folder))
        gap = np.hypot(*np.subtract(old[1:], now[1:])) / old[2]
        case = {"rows": rows, "inputs": inputs, "x_std": size, "release, s": old[0]}
        table.append(case | {"times faster": old[0] / now[0], "mean distance": gap.mean()})
    show("A BayesianGP at 3,000 rows", table)


for part in (memory, accuracy, cost, bayesian):
    if part.__name__ in sys.argv or len(sys.argv) == 1:
        part()
