"""Write a simulated plant's hourly log to a folder: python plant_data.py FOLDER.

It makes six weeks to fit on, and the two weeks that follow. The inputs and the noise both wander.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

WEEK = 168
folder, rng = Path(sys.argv[1]), np.random.default_rng(0)
folder.mkdir(exist_ok=True)
load, air, noise = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(3, 8 * WEEK)))
log = pd.DataFrame(
    {
        "date": pd.date_range("2025-03-03", periods=8 * WEEK, freq="h"),
        "load": 80 + 8 * load,
        "air": 15 + 4 * air,
        "nox": 60 + 6 * np.tanh(load) - 3 * air + 2 * noise,
    }
).round({"load": 1, "air": 1, "nox": 2})
log[: 6 * WEEK].to_csv(folder / "history.csv", index=False)
log[6 * WEEK : 7 * WEEK].to_csv(folder / "week7.csv", index=False)
log[7 * WEEK :].to_csv(folder / "week8.csv", index=False)
