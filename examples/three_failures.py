"""Three ways in which a plain Gaussian process fails, each with its diagnosis and its cure."""

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import halfwidth as hw


def sine(x):
    return np.sin(2 * np.pi * x)


# The truth, its noise, the number of points, and the cure.
CASES = {
    "Noise that grows": (sine, lambda x: 0.02 + 0.3 * x, 60, hw.HeteroscedasticGP("rbf")),
    "A step": (
        lambda x: 1.5 * (x > 0.5),
        lambda x: 0.1,
        40,
        hw.GaussianProcess(hw.kernels.Matern(nu=0.5)),
    ),
    "Five points": (sine, lambda x: 0.1, 5, hw.BayesianGP("rbf")),
}
grid = np.linspace(0, 1.5, 301)
REGIONS = {
    "inside": grid <= 1,
    "near 0.5": abs(grid - 0.5) <= 0.1,
    "last third": (grid > 2 / 3) & (grid <= 1),
    "beyond": grid > 1,
}

figure, panels = plt.subplots(
    3, 2, figsize=(10, 8), sharex=True, sharey="row", layout="constrained"
)
for pair, (title, (truth, noise, points, cure)) in zip(panels, CASES.items(), strict=True):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=points)
    y = truth(x) + noise(x) * rng.normal(size=points)
    plain = hw.GaussianProcess("rbf").fit(x[:, None], y)
    print(title, *(f"\n  {finding}" for finding in plain.diagnose()))
    models = {"plain GP": plain, " ".join(repr(cure).split()): cure.fit(x[:, None], y)}
    for ax, (name, model) in zip(pair, models.items(), strict=True):
        band = model.predict_interval(grid[:, None], 0.95).T
        covered = np.diff(stats.norm.cdf(band, truth(grid), noise(grid)), axis=0)[0]
        shares = ", ".join(f"{where} {covered[rows].mean():.0%}" for where, rows in REGIONS.items())
        ax.fill_between(grid, *band, alpha=0.25, linewidth=0)
        ax.plot(grid, model.predict(grid[:, None]))
        ax.plot(grid, truth(grid), "k--", linewidth=1)
        ax.scatter(x, y, color="black", s=8)
        ax.axvline(1, color="grey", linewidth=0.8)
        ax.set_title(f"{title}: {name}\n95% band covers: {shares}", fontsize=9)
figure.savefig("three_failures.png", dpi=90)
