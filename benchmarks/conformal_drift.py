"""A soft sensor for a gas turbine's NOX: fitted on 2011, and followed through 2012 hour by hour."""

import numpy as np
import pandas as pd
from _common import data_path, show, sized
from sklearn.ensemble import HistGradientBoostingRegressor

import halfwidth as hw

old, new = (
    pd.read_csv(data_path(f"gt_{year}.csv"), index_col=0, nrows=sized(None, 750))
    for year in (2011, 2012)
)
inputs, cut = old.columns.drop(["CO", "NOX"]), len(old) * 3 // 4
trees = HistGradientBoostingRegressor(random_state=0).fit(old[inputs][:cut], old["NOX"][:cut])
held = old[inputs][cut:], old["NOX"][cut:]


def figures(method, y, interval):
    check = hw.check(y, interval)
    inside = pd.Series((interval[:, 0] <= y) & (y <= interval[:, 1]))
    return {
        "method": method,
        "coverage": 100 * check.coverage,
        "worst 30 days": 100 * inside.rolling(720).mean().min(),
        "width": check.width,
        "score": check.interval_score,
    }


def follow(title, y):
    split = hw.SplitConformal(trees).calibrate(*held)
    rows = [figures("split conformal", y, split.predict_interval(new[inputs]))]
    for delay in (0, 24, 168):
        replay = hw.OnlineConformal(trees).calibrate(*held).replay(new[inputs], y, delay=delay)
        rows.append(figures(f"online, {delay} hours late", y, replay.interval))
    show(title, rows)


measured, year = new["NOX"].to_numpy(), np.linspace(0, 1, len(new))
follow("2012, 90% intervals", measured)
follow(
    "The same with a made-up drift: the reading falls by 30% and jumps by 15 in midsummer",
    measured * (1 - 0.3 * year) + 15 * (year > 0.5),
)
