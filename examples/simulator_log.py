"""Writes two made-up tables for `halfwidth calibrate`, in the current folder.

compared.csv has a simulator's predictions beside later measurements, and planned.csv has new ones.
The simulator exaggerates, and the spread that it claims is a third of the truth.
"""

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
simulated, claimed = rng.uniform(10, 50, 84).round(1), rng.lognormal(-1, 0.8, 84).round(2)
table = pd.DataFrame({"simulated": simulated, "claimed": claimed})
measured = rng.normal(0.8 * simulated + 3, 3 * claimed).round(1)
table.assign(measured=measured)[:80].to_csv("compared.csv", index=False)
table[80:].to_csv("planned.csv", index=False)
print("Wrote compared.csv and planned.csv.")
