"""Models trained on noisy inputs (the square wave), and error added at prediction (satellite).

The satellite's plots go to docs/img.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from _common import QUICK, data_path, few, show, sized
from matplotlib import pyplot
from scipy import io

import halfwidth as hw

warnings.simplefilter("ignore", hw.HalfwidthWarning)


def wave(x):
    return np.sin(np.pi / 1.6 * np.cos(5 + x / 2))


def readings(rows, rng):
    x = rng.uniform(-10, 10, rows)
    return (x + 0.3 * rng.normal(size=rows))[:, None], wave(x) + 0.05 * rng.normal(size=rows)


def inside(y, prediction):
    lower, upper = prediction.interval(0.95).T
    return (lower <= y) & (y <= upper)


def square_wave():
    models = {
        "plain GP": hw.GaussianProcess("rbf"),
        "plain GP, error added": hw.GaussianProcess("rbf"),
    }
    for kind in (hw.NoisyInputGP, hw.VariationalGP, hw.BayesianGP):
        models[f"{kind.__name__}, known"] = kind("rbf", x_std=0.3)
        models[f"{kind.__name__}, learned"] = kind("rbf", x_std="learn")
    for name, model in few(models.items(), 3):
        found = []
        for rng in map(np.random.default_rng, few(range(20))):
            model.fit(*readings(150, rng))
            X, y = readings(sized(600, 30), rng)
            x_std = getattr(model, "x_std_", [0.3 * ("added" in name)])
            p = hw.propagate(
                model, X, x_std, method="taylor1" if "added" in name else "auto", n_draws=64
            )
            by_slope = np.argsort(np.abs(wave(X[:, 0] + 1e-4) - wave(X[:, 0])))
            thirds = inside(y, p)[by_slope].reshape(3, -1).mean(axis=1)
            found.append([*thirds, -p.logpdf(y).mean(), x_std[0]])
        row = dict(
            zip(("flat", "middle", "steep", "nll", "x_std"), np.mean(found, axis=0), strict=True)
        )
        worst = np.abs(np.array(found)[:, -1] / 0.3 - 1).max()
        show(f"Square wave, 20 data sets: {name}", [row | {"x_std, worst miss": worst}])


def satellite():
    data, rng = io.loadmat(data_path("cloroSeaBAM.mat"))["AllData"], np.random.default_rng(0)
    train, test = np.split(rng.permutation(data)[: sized(None, 70)], [sized(600, 50)])
    x_std, y = 0.2 * data[:, :5].std(axis=0), test[:, 5]
    model = hw.GaussianProcess("rbf").fit(train[:, :5], train[:, 5])
    X = test[:, :5] + x_std * rng.normal(size=(len(y), 5))
    claims = {"ignored": model.predict_dist(X)}
    claims |= {
        m: hw.propagate(model, X, x_std, method=m)
        for m in ("taylor1", "taylor2", "moments", "auto")
    }
    rows = [
        {"input error": name, "coverage": inside(y, p).mean(), "nll": -p.logpdf(y).mean()}
        for name, p in claims.items()
    ]
    show("Satellite", rows)
    p = claims["taylor1"]
    parts = {"noise and model": p.noise_var + p.model_var, "inputs": p.input_var, "total": p.std**2}
    figure, panels = pyplot.subplots(
        1, 3, figsize=(9, 3), sharex=True, sharey=True, layout="constrained"
    )
    for ax, (name, variance) in zip(panels, parts.items(), strict=True):
        ax.scatter(np.sqrt(variance), np.abs(y - p.mean), s=6, alpha=0.6)
        ax.axline((0, 0), slope=1.96, color="grey", linestyle="--", label="1.96 σ")
        ax.set_xlabel(f"σ: {name}")
    panels[0].set_ylabel("Absolute error")
    panels[0].legend(frameon=False)
    if not QUICK:
        figure.savefig(Path(__file__).parent.parent / "docs/img/satellite.png", dpi=90)


for part in (satellite, square_wave):
    if part.__name__ in sys.argv or len(sys.argv) == 1:
        part()
