"""Error bars for another tool's predictions, beside split conformal prediction on raw errors."""

import warnings

import numpy as np
import pandas as pd
from _common import data_path, few, parts, show, sized

import halfwidth as hw
from halfwidth.metrics.scores import interval_score

warnings.simplefilter("ignore", hw.HalfwidthWarning)
LEVEL = 0.9


def simulated(case, rows, rng):
    """The measurements, the predictions, any claimed spread, and any groups."""
    guess, noise = rng.uniform(10, 50, rows), rng.normal(size=rows)
    size, groups = np.exp(rng.normal(0, 0.8, rows)), np.arange(rows) // 5
    return {
        "nothing to correct": (guess + noise, guess, None, None),
        "heavy tails": (guess + rng.standard_t(2, rows), guess, None, None),
        "a slight offset": (guess + 0.4 + noise, guess, None, None),
        "an offset": (guess + 3 + noise, guess, None, None),
        "a wrong slope": (0.7 * guess + 5 + noise, guess, None, None),
        "a good spread, too small": (guess + size * noise, guess, size / 5, None),
        "a useless spread": (guess + noise, guess, size * (size > 0.5), None),
        "skewed, relative errors": (guess**2 * np.exp(0.5 * noise), guess**2, None, None),
        "groups of five": (guess + rng.normal(0, 2, rows)[groups] + noise, guess, None, groups),
    }[case]


CASES = (
    "nothing to correct",
    "heavy tails",
    "a slight offset",
    "an offset",
    "a wrong slope",
    "a good spread, too small",
    "a useless spread",
    "skewed, relative errors",
    "groups of five",
)


def compared(y, guess, std, groups, time, known):
    """The first `known` rows calibrate, and the others test."""
    given = (None if own is None else own[:known] for own in (y, guess, std, groups, time))
    calibration = hw.calibrate(*given)
    ours = calibration.apply(guess[known:], None if std is None else std[known:]).interval(LEVEL)
    half = hw.conformal.threshold(
        np.abs(y - guess)[:known], LEVEL, groups=None if groups is None else groups[:known]
    )
    found, later = {}, y[known:]
    for name, (low, high) in (
        ("", ours.T),
        ("plain ", (guess[known:] - half, guess[known:] + half)),
    ):
        found[f"{name}coverage"] = 100 * np.mean((low <= later) & (later <= high))
        found[f"{name}score"] = interval_score(later, low, high, LEVEL).mean()
    return found


def summary(results):
    mean = pd.DataFrame(results).mean()
    ratio = mean["score"] / mean["plain score"]
    return {"coverage": mean["coverage"], "plain": mean["plain coverage"], "score ratio": ratio}


def exchangeable(tables=100):
    found = []
    for case in few(CASES):
        for count in few((15, 100)):
            known = count * (5 if case == "groups of five" else 1)
            each = (simulated(case, known + 1000, np.random.default_rng(s)) for s in range(tables))
            results = [compared(*own, None, known) for own in few(each)]
            found.append({"case": case, "groups": count} | summary(results))
    show("Simulated tools, 90% intervals", found)


def drifting(tables=60, known=200):
    found, rows = [], known + known // 5
    for case in few(("no drift", "short memory", "a random walk", "a trend", "a step")):
        results = []
        for rng in few(map(np.random.default_rng, range(tables))):
            guess, time, steps = rng.uniform(10, 50, rows), np.arange(rows), rng.normal(size=rows)
            drift = {
                "no drift": 0,
                "short memory": pd.Series(steps).ewm(alpha=0.2, adjust=False).mean() * 4,
                "a random walk": 0.3 * steps.cumsum(),
                "a trend": 0.03 * time,
                "a step": 5 * (time > rng.uniform(0.3, 0.9) * known),
            }[case]
            y = guess + np.asarray(drift) + rng.normal(size=rows)
            results.append(compared(y, guess, None, None, time, known))
        found.append({"case": case} | summary(results))
    show(f"{known} rows in time, and the next {rows - known}", found)


def simulators():
    found = []
    for name in ("hydration", "cofs"):
        guess, y = pd.read_csv(data_path("related") / f"{name}.csv").iloc[:, -2:].to_numpy().T
        for known in few((15, 100)):
            orders = (np.random.default_rng(s).permutation(len(y)) for s in range(sized(50, 1)))
            results = [compared(y[own], guess[own], None, None, None, known) for own in orders]
            found.append({"table": name, "rows": known} | summary(results))
    show("Real simulators", found)


if __name__ == "__main__":
    for part in parts("exchangeable", "drifting", "simulators"):
        globals()[part]()
