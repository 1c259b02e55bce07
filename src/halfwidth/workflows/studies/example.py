"""A small study to try the app on. Its laboratory is simulated, so it needs no file of data."""

import numpy as np
import pandas as pd
from scipy.stats import qmc

RUNS = 48
SETTINGS = """\
# An example with simulated data: glued joints, which should be strong, quick to set and cheap.
target = ["Strength (MPa)", "Setting time (min)"]
define = { cost = "2 + 0.09*Hardener - 0.02*Filler + 0.004*Oven" }
minimize = ["cost"]
spec = { "Strength (MPa)" = "22..", "Setting time (min)" = "..30" }

[study]

[fit]
out = "."
"""


def example_sheet() -> bytes:
    """The strength of one run lacks its decimal point, for the app to find."""
    rng = np.random.default_rng(0)
    oven, hardener, filler = 2 * qmc.LatinHypercube(3, seed=rng).random(RUNS).T - 1
    surface = rng.permutation(np.resize(["bare", "sanded", "primed"], RUNS))
    strength = 23 + 2 * oven - 2.5 * oven**2 + 2 * hardener - 2 * hardener**2
    strength += 1.5 * (surface != "bare") + (surface == "primed")
    strength -= 1.5 * oven * hardener + 2 * filler + filler**2
    minutes = 28 * np.exp(-0.5 * oven - 0.3 * hardener + 0.1 * filler)
    runs = pd.DataFrame(
        {
            "Run": np.arange(1, RUNS + 1),
            "Oven (°C)": np.round(120 + 40 * oven).astype(int),
            "Hardener (%)": np.round(20 + 10 * hardener, 1),
            "Filler (%)": np.round(20 + 20 * filler, 1),
            "Surface": surface,
            "Strength (MPa)": np.round(rng.normal(strength, 0.6), 1),
            "Setting time (min)": np.round(minutes * rng.lognormal(0, 0.04, RUNS), 1),
            "Notes": "",
        }
    )
    runs.loc[16, "Strength (MPa)"] = round(10 * runs["Strength (MPa)"][16])
    runs.loc[[5, 30], "Notes"] = "new tin of resin", "clamp slipped once"
    return str(runs.to_csv(index=False, lineterminator="\n")).encode("utf-8-sig")
