"""Writes three made-up tables for a fit with a simulator, in the current folder.

lab.csv has 12 runs of a reaction, simulator.csv has 150 of a kinetic model, and planned.csv has new
settings. The model reads high, and knows nothing of a loss of product at long times.
"""

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)


def settings(count):
    ranges = {"temp": (40, 120), "hours": (0.5, 8), "catalyst": (0.5, 5)}
    return pd.DataFrame({name: rng.uniform(*ends, count).round(1) for name, ends in ranges.items()})


def kinetics(runs):
    forward = 0.2 * runs["catalyst"] * np.exp((runs["temp"] - 80) / 20)
    decay = 0.04 * np.exp((runs["temp"] - 80) / 14)
    return 100 * (1 - np.exp(-forward * runs["hours"])) * np.exp(-decay * runs["hours"])


lab, simulated = settings(12), settings(150)
measured = kinetics(lab) * (0.9 - 0.015 * lab["hours"]) + rng.normal(0, 1, len(lab))
lab.assign(**{"yield": measured.clip(0).round(1)}).to_csv("lab.csv", index=False)
simulated.assign(**{"yield": kinetics(simulated).round(2)}).to_csv("simulator.csv", index=False)
settings(3).to_csv("planned.csv", index=False)
print("Wrote lab.csv, simulator.csv and planned.csv.")
