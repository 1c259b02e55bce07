"""The lowest 30% of the results are below a limit. How well are the true values predicted?"""

from functools import partial

import numpy as np
from _common import exact_coverage, show
from _resume import resumable

import halfwidth as hw

# Each is the truth on the scale of the noise, and the way from there to the measurement.
TRUTHS = {
    "plane": (lambda x: 3 + x[:, 0] + 2 * x[:, 1] - x[:, 2], None),
    "curves": (lambda x: 3 + np.sin(4 * x[:, 0]) + 2 * x[:, 1] ** 2 + 0.5 * x[:, 2], None),
    "peak": (lambda x: 1 + 3 * np.exp(-3 * ((x - 0.6) ** 2).sum(axis=1)), None),
    "concentration": (lambda x: 2 * x[:, 0] + np.sin(3 * x[:, 1]) - x[:, 2], np.exp),
}
MODELS = {
    "Surrogate": lambda: hw.Surrogate(random_state=0),
    "GaussianProcess": hw.GaussianProcess,
    "LeastSquares": hw.LeastSquares,
}


def case(method, truth, rows, seed):
    rng, (function, curve) = np.random.default_rng([16, rows, seed]), TRUTHS[truth]
    X, new, noise = rng.uniform(size=(rows, 3)), rng.uniform(size=(1000, 3)), 0.25
    y, mean = function(X) + noise * rng.normal(size=rows), function(new)
    y, centre = (y, mean) if curve is None else (curve(y), curve(mean + noise**2 / 2))
    below = y < (limit := np.quantile(y, 0.3))
    fits = {
        "censored": MODELS[method]().fit(X, np.maximum(y, limit), censored=-1.0 * below),
        "dropped": MODELS[method]().fit(X[~below], y[~below]),
        "half": MODELS[method]().fit(X, np.where(below, limit / 2, y)),
    }
    found = {"method": method, "truth": truth, "rows": rows}
    for name, model in fits.items():
        interval = model.predict_interval(new)
        chances = exact_coverage(np.log(interval.clip(1e-9)) if curve else interval, mean, noise)
        found[f"coverage, {name}"] = chances.mean()
        found[f"error, {name}"] = np.sqrt(np.mean((model.predict(new) - centre) ** 2))
        if name == "censored":
            found["coverage below"] = chances[centre < limit].mean()
    return found


# Each model gets the truths that its assumptions allow.
SUITED = {"Surrogate": list(TRUTHS), "GaussianProcess": list(TRUTHS)[:3], "LeastSquares": ["plane"]}
if __name__ == "__main__":
    cases = [(m, t, rows) for m in MODELS for t in SUITED[m] for rows in (40, 150)]
    jobs = {f"{c} {seed}": partial(case, *c, seed) for c in cases for seed in range(20)}
    table = resumable("censored", jobs).groupby(["method", "truth", "rows"], sort=False).mean()
    show("Means over 20 tables", table.reset_index())
