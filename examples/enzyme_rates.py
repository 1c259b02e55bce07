"""Writes rates.csv in the current folder: made-up rates of two enzymes, for `fit --equation`.

They follow Michaelis and Menten's law, with tops of 210 and 160 and half of that at a conc of 0.06.
"""

import numpy as np
import pandas as pd

conc = np.tile([0.02, 0.04, 0.06, 0.1, 0.2, 0.4, 0.7, 1.1], 2)
table = pd.DataFrame({"conc": conc, "enzyme": np.repeat(["wild", "mutant"], 8)})
rate = np.repeat([210, 160], 8) * conc / (0.06 + conc)
table.assign(rate=np.random.default_rng(0).normal(rate, 5).round()).to_csv("rates.csv", index=False)
print("Wrote rates.csv.")
