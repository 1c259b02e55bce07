"""Pairs of a related source and a real one: from measured tables, and from made-up simulators."""

import numpy as np
import pandas as pd
from _common import data_path

PAIRS = (
    "cofs cheap exact",
    "arylation 90 120",
    "arylation 120 105",
    "flow 1 2",
    "flow 3 4",
    "flow 2 1",
)
# Only these, and the six above with seeds from 10, may be used to choose a design.
FURTHER_PAIRS = (
    "cofs exact cheap",
    "arylation 105 90",
    "flow 4 3",
    "flow 1 3",
    "flow 2 4",
    "flow 4 1",
    "flow 3 2",
    "barrel 6 12",
    "barrel 10 8",
    "suzuki MeOH DMF",
    "suzuki THF MeCN",
)
# The file, the column that parts the sources, the target, and the columns that are no inputs.
_TABLES = {
    "arylation": ("lab/arylation.csv", "temperature", "yield", ["cost"]),
    "flow": ("related/flow_suzuki_cases.csv", "case", "yld", ["ton"]),
    "barrel": ("lab/crossed_barrel.csv", "n", "toughness", []),
    "suzuki": (
        "lab/suzuki_screen.csv",
        "solvent",
        "objective_conversion",
        ["objective_selectivity"],
    ),
}


def pair(name):
    """The inputs and results of the other source, and then those of the real one."""
    table, *labels = name.split()
    if table == "cofs":
        rows = pd.read_csv(data_path("related/cofs.csv"))
        return [(rows.iloc[:, :-2], rows[label].to_numpy()) for label in labels]
    path, by, target, unused = _TABLES[table]
    rows = pd.read_csv(data_path(path))
    parts = (rows[rows[by].astype(str) == label].reset_index(drop=True) for label in labels)
    return [(own.drop(columns=[by, target, *unused]), own[target].to_numpy()) for own in parts]


def small_table(name, seed, *, shuffled=False, others=100, reals=10):
    """Random rows of the other source and of the real one, and up to 400 further real rows."""
    (X_other, y_other), (X, y) = pair(name)
    rng = np.random.default_rng(seed)
    taken = rng.permutation(len(y_other))[:others]
    train, test = np.split(rng.permutation(len(y))[: reals + 400], [reals])
    results = y_other[rng.permutation(taken) if shuffled else taken]
    return (X_other.iloc[taken], results), (X.iloc[train], y[train]), (X.iloc[test], y[test])


def _conversion(x):
    rate = np.exp(3 * x[:, 0] - 2) * (0.3 + x[:, 1])
    return 100 * (1 - np.exp(-rate * (0.2 + 2 * x[:, 2]))) * np.exp(-1.5 * x[:, 0] ** 3 * x[:, 2])


def _ripples(x):
    return np.sin(7 * x[:, 0]) * (1 + x[:, 1]) + np.cos(5 * x[:, 1])


def _deflection(x):
    return (1 + x[:, 0]) ** 3 * (1 + 2 * x[:, 1]) / ((1 + x[:, 2]) * (1 + x[:, 3]) ** 2)


def _peaks(x):
    first, second = (((x[:, :3] - centre) ** 2).sum(axis=1) for centre in (0.3, 0.75))
    return np.exp(-8 * first) + 0.7 * np.exp(-12 * second) + 0.2 * x[:, 3] * x[:, 4]


def _saturation(x):
    return np.tanh(6 * (x[:, 0] - x[:, 1])) + 2 * (x[:, 2] - 0.5) ** 2 + 0.5 * np.sin(6 * x[:, 3])


# Each truth, and its number of inputs.
TRUTHS = {
    "conversion": (_conversion, 3),
    "ripples": (_ripples, 2),
    "deflection": (_deflection, 4),
    "peaks": (_peaks, 5),
    "saturation": (_saturation, 6),
}
# What a simulator makes of the truth f, whose standard deviation is `size`.
BIASES = {
    "offset and scale": lambda f, x, size: 0.8 * f(x) + 0.7 * size,
    "a missing trend": lambda f, x, size: 1.1 * f(x) + size * (0.6 * x[:, 0] - 0.4 * x[:, 1] ** 2),
    "shifted inputs": lambda f, x, size: f(0.96 * x + 0.03) - 0.5 * size,
    "other units": lambda f, x, size: (
        1000 * (f(x) + 0.15 * size * np.sin(3 * x[:, 0] + 2 * x[:, 1]))
    ),
}
NOISE = 0.05
"""That of a real run, as a share of the truth's standard deviation."""


def simulated(truth, bias, seed, *, others=200, reals=12):
    """As `small_table`, for a simulator without noise."""
    (f, inputs), rng = TRUTHS[truth], np.random.default_rng(seed)
    x_other, x, new = (rng.random((count, inputs)) for count in (others, reals, 400))
    size = f(new).std()
    results = [BIASES[bias](f, x_other, size)]
    results += [f(own) + NOISE * size * rng.normal(size=len(own)) for own in (x, new)]
    tables = (pd.DataFrame(own).add_prefix("x") for own in (x_other, x, new))
    return tuple(zip(tables, results, strict=True))


def together(other, real):
    """One table, with the column "origin", and its results."""
    parts = [other[0].assign(origin="other"), real[0].assign(origin="real")]
    return pd.concat(parts, ignore_index=True), np.append(other[1], real[1])
