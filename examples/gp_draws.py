"""Functions drawn from a Gaussian process, before and after it has seen eight measurements."""

import matplotlib.pyplot as plt
import numpy as np

import halfwidth as hw

rng = np.random.default_rng(2)
X = rng.uniform(0, 1, (8, 1))
y = np.sin(2 * np.pi * X[:, 0]) + 0.1 * rng.normal(size=8)
grid = np.linspace(-0.2, 1.4, 300)[:, None]

model = hw.GaussianProcess(hw.kernels.RBF(length_scale=0.2, amplitude=1), noise=0.1, optimize=False)
figure, (before, after) = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
before.plot(grid, model.sample_prior(grid, 6, random_state=0).T, linewidth=1)
before.set(title="Prior", xlabel="x", ylabel="y")

prediction = model.fit(X, y).predict_dist(grid)
for band, label in (
    (prediction, "95% for a measurement"),
    (prediction.latent(), "95% for the function"),
):
    alpha = 0.12 if band is prediction else 0.3
    after.fill_between(
        grid[:, 0], *band.interval(0.95).T, color="grey", alpha=alpha, lw=0, label=label
    )
after.plot(grid, model.sample_functions(grid, 6, random_state=0).T, linewidth=1)
after.scatter(X, y, color="black", zorder=3)
after.set(title="Posterior", xlabel="x")
after.legend(loc="lower left")
figure.savefig("gp_draws.png", dpi=110)
