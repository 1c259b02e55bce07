"""Widths that follow the difficulty: a toy with growing noise, and latent distance on real data."""

import sys
import warnings

import numpy as np
import pandas as pd
from _common import STANDARD_SETS, exact_coverage, few, show, sized, uci
from sklearn.cluster import KMeans
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

import halfwidth as hw

warnings.simplefilter("ignore")
THIRDS = {"first": (0, 1 / 3), "second": (1 / 3, 2 / 3), "last": (2 / 3, 1), "beyond": (1, 1.5)}
WINDOWS = {f"{start} to {start + 0.5}": (start, start + 0.5) for start in (0, 0.25, 0.5, 0.75, 1)}


def coverage(model, regions):
    found = {}
    for name, (low, high) in regions.items():
        x = low + (high - low) * (np.arange(200) + 0.5) / 200
        interval = model.predict_interval(x[:, None])
        found[name] = 100 * exact_coverage(interval, np.sin(2 * np.pi * x), 0.05 + 0.25 * x).mean()
    return found


def toy(repeats=20):
    thirds, windows = [], []
    small = {"activation": "tanh", "solver": "lbfgs", "max_iter": 300}
    network = MLPRegressor(hidden_layer_sizes=(16,), alpha=1e-3, **small)
    second = MLPRegressor(hidden_layer_sizes=(4,), alpha=0.1, **small)
    for seed in few(range(repeats)):
        rng, split = np.random.default_rng(seed), {"calibration_size": 0.5, "random_state": seed}
        x = rng.uniform(size=sized(400, 100))
        y = np.sin(2 * np.pi * x) + (0.05 + 0.25 * x) * rng.normal(size=sized(400, 100))
        models = {
            "split": hw.SplitConformal(network, **split),
            "normalized": hw.SplitConformal(network, "normalized", difficulty=second, **split),
            "own spread": hw.SplitConformal(hw.HeteroscedasticGP(), "normalized", **split),
            "quantile, network": hw.ConformalQuantile(network, **split),
            "quantile, default": hw.ConformalQuantile(**split),
            "by thirds of x": hw.SplitConformal(network, by=0, bins=3, **split),
        }
        for name, model in models.items():
            thirds.append({"method": name} | coverage(model.fit(x[:, None], y), THIRDS))
        windows.append(coverage(models["split"], WINDOWS))
    means = pd.DataFrame(thirds).groupby("method", sort=False).mean().reset_index()
    show(f"Coverage (%) of 90% intervals, mean of {repeats} data sets", means)
    show("Split conformal in a sliding window", [pd.DataFrame(windows).mean()])


def distance_trial(name, seed):
    """One of five clusters is never seen. Of the rest, 60% train, 20% calibrate, 20% test."""
    X, y = uci(name)
    distinct = np.unique(X, axis=0, return_index=True)[1]
    rows = np.random.default_rng(0).permutation(distinct)[:3000]
    X, y = X[rows], y[rows]
    away = KMeans(5, random_state=0).fit_predict(StandardScaler().fit_transform(X)) == seed
    rest = np.random.default_rng(seed).permutation(np.flatnonzero(~away))
    train, held, test = np.split(rest, [int(0.6 * len(rest)), int(0.8 * len(rest))])
    network = hw.NeuralLinear(max_steps=sized(None, 100), random_state=seed).fit(X[train], y[train])
    wrappers = {
        "one width": hw.SplitConformal(network),
        "distance": hw.SplitConformal(network, "distance"),
        "distance, no offset": hw.SplitConformal(network, "distance", distance_offset=0),
    }
    for where, tested in (("like", test), ("unseen", np.flatnonzero(away))):
        checks = {
            method: hw.check(y[tested], w.calibrate(X[held], y[held]).predict_interval(X[tested]))
            for method, w in wrappers.items()
        }
        for method, check in checks.items():
            yield {
                "rows": where,
                "method": method,
                "data": name,
                "coverage": 100 * check.coverage,
                "width": np.log(check.width / checks["one width"].width),
                "score": np.log(check.interval_score / checks["one width"].interval_score),
            }


def distance():
    trials = pd.DataFrame(
        row for name in few(STANDARD_SETS) for k in few(range(5)) for row in distance_trial(name, k)
    )
    figures = {name: (name, "mean") for name in ("coverage", "width", "score")}
    figures["worst coverage"] = ("coverage", "min")
    for by in (["rows", "method", "data"], ["rows", "method"]):
        table = trials.groupby(by).agg(**figures)
        table[["width", "score"]] = np.exp(table[["width", "score"]])
        show("90% intervals; width and score are over those of one width", table.reset_index())


if __name__ == "__main__":
    for part in (toy, distance):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
