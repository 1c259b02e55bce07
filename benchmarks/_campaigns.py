"""Ten tables from real campaigns of experiments, each with one row for each distinct setting."""

import pandas as pd
from _common import data_path

# Each table's inputs are its first columns. After their number come the target's position, and +1
# or -1 for whether more of it is better.
TABLES = {
    "arylation": (5, 5, 1),
    "oxygen_catalyst": (6, 6, -1),
    "p3ht": (5, 5, 1),
    "suzuki_screen": (4, 4, 1),
    "perovskite": (3, 3, -1),
    "crossed_barrel": (4, 4, 1),
    "photobleaching": (4, 4, -1),
    "silver_particles": (5, 5, -1),
    "lipid_particles": (5, 6, 1),
    "fullerenes": (3, 3, 1),
}
# Only these may be used to choose a design. The others are for judging it.
DESIGN = tuple(TABLES)[:5]


def campaign(name):
    """The settings in order of first appearance, the mean of each one's repeats, and the sign."""
    inputs, target, sign = TABLES[name]
    table = pd.read_csv(data_path("lab") / f"{name}.csv")
    means = table.groupby(list(table.columns[:inputs]), sort=False)[table.columns[target]].mean()
    return means.index.to_frame(index=False), means.to_numpy(), sign
