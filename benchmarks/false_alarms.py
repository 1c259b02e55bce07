"""How often honest error bars get any finding from `check`."""

import numpy as np
from _common import few, show

import halfwidth as hw

rng, rows = np.random.default_rng(0), []
for count, largest in [(20, 1), (200, 1), (2000, 1), (80, 12)]:
    alarms = []
    for _ in few(range(1000)):
        groups = np.repeat(np.arange(count), rng.integers(1, largest + 1, count))
        std, X = rng.uniform(0.5, 2, count)[groups], rng.normal(size=(count, 8))[groups]
        y = std * rng.normal(size=count)[groups]
        alarms.append(bool(hw.check(y, mean=0, std=std, X=X, groups=groups).findings))
    rows.append({"groups": count, "largest group": largest, "any finding": np.mean(alarms)})
show("False alarms in 1,000 checks with 8 inputs", rows)
