"""A simulated laboratory that fills in a sheet's empty yields: python reaction_lab.py runs.csv.

The product is B in A to B to C. Runs that are both hot and long fail.
"""

import sys

import numpy as np
import pandas as pd

runs = pd.read_csv(sys.argv[1], dtype={"yield": object})
heat, time = (runs["temp"] - 40) / 80, runs["hours"] / 3
forming = runs["solvent"].map({"water": 0.4, "ethanol": 1.3, "DMF": 0.9}) * np.exp(5 * heat - 2.5)
decaying = 0.3 * np.exp(1.2 * heat)
share = forming / (forming - decaying) * (np.exp(-decaying * time) - np.exp(-forming * time))

noise = np.random.default_rng(int(runs["temp"].sum())).normal(0, 1.5, len(runs))
measured = (100 * share + noise).round(1).astype(object).mask(heat + time / 2.6 > 1.55, "failed")
runs["yield"] = runs["yield"].where(runs["yield"].notna(), measured)
runs.to_csv(sys.argv[1], index=False)
