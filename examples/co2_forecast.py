"""A composed kernel forecasts the last ten years of carbon dioxide at Mauna Loa.

It reads NOAA's co2_mm_mlo.csv from the folder that HALFWIDTH_DATA names.
"""

import os
from pathlib import Path

import matplotlib.pyplot as plt

import halfwidth as hw
from halfwidth.kernels import RBF, Periodic, RationalQuadratic

table = hw.read_table(Path(os.environ["HALFWIDTH_DATA"]) / "co2_mm_mlo.csv")
year, ppm = table[["decimal date"]], table["average"]
past = table["decimal date"] <= table["decimal date"].max() - 10

trend = RBF(length_scale=60, amplitude=60)
seasons = RBF(length_scale=100, amplitude=2.5) * Periodic(period=1, fixed="period")
irregular = RationalQuadratic(length_scale=1, amplitude=0.5)
model = hw.GaussianProcess(trend + seasons + irregular).fit(year[past], ppm[past])
print(model.kernel_)
print(hw.check(ppm[~past], model.predict_dist(year[~past]), 0.95))

shown = table["decimal date"] > 2005
figure, ax = plt.subplots(figsize=(8, 3.4), layout="constrained")
band = model.predict_interval(year[shown], 0.95).T
ax.fill_between(table["decimal date"][shown], *band, alpha=0.3, linewidth=0, label="95% interval")
ax.scatter(year[shown & past], ppm[shown & past], s=5, color="black", label="fitted")
ax.scatter(year[~past], ppm[~past], s=5, color="tab:orange", label="forecast, never seen")
ax.set(xticks=range(2005, 2026, 5), xlabel="Year", ylabel="CO₂, ppm")
ax.legend(frameon=False)
figure.savefig("co2_forecast.png", dpi=100)
