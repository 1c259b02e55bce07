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
grid = np.linspace(0, 1.5, 151)
REGIONS = {
    "inside": grid <= 1,
    "0.4 to 0.6": abs(grid - 0.5) <= 0.1,
    "last third": (grid > 2 / 3) & (grid <= 1),
    "beyond": grid > 1,
}


def draw(seed, truth, noise, points):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=points)
    return x[:, None], truth(x) + noise(x) * rng.normal(size=points)


def coverage(model, truth, noise):
    band = model.predict_interval(grid[:, None], 0.95).T
    return np.diff(stats.norm.cdf(band, truth(grid), noise(grid)), axis=0)[0]


figure, panels = plt.subplots(3, 2, figsize=(10, 8), sharex=True, layout="constrained")
figure.suptitle(
    "95% bands. Coverage is the mean of 20 data sets; drawn is the plain GP's fifth worst"
)
for pair, (title, (truth, noise, points, cure)) in zip(panels, CASES.items(), strict=True):
    sets = [draw(seed, truth, noise, points) for seed in range(20)]
    plain = hw.GaussianProcess("rbf")
    covered = [np.array([coverage(m.fit(*s), truth, noise) for s in sets]) for m in (plain, cure)]
    X, y = sets[np.argsort(covered[0][:, REGIONS["inside"]].mean(axis=1))[4]]
    print(title, *(f"\n  {finding}" for finding in plain.fit(X, y).diagnose()))
    for ax, model, shares in zip(pair, (plain, cure), covered, strict=True):
        hw.plots.band(model.fit(X, y), X, y, ax, level=0.95, reach=(0, 1.5))
        ax.plot(grid, truth(grid), "k--", linewidth=1)
        said = ", ".join(f"{where} {shares[:, rows].mean():.0%}" for where, rows in REGIONS.items())
        ax.set_title(f"{title}: {model!r}\n{said}", fontsize=9)
        ax.set(xlabel="", ylim=(-2.5, 3))
        ax.get_legend().remove()
figure.savefig("three_failures.png", dpi=90)
