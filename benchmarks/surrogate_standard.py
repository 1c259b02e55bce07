"""The standard benchmark: test NLL on the published random splits.

The first argument is how many splits of each set to run (default: all), and any others name the
sets. NGBoost runs at its defaults here, which are weaker than the tuned published figures.
"""

import sys
from functools import partial

from _common import data_path, show, sized
from _resume import resumable
from _rivals import scored
from _splits import uci_split

# The lower NLL of deep ensembles and NGBoost, then the lowest of any method, as published.
PUBLISHED = {
    "concrete": (3.04, 2.83),
    "energy": (0.60, 0.53),
    "wine": (0.91, 0.89),
    "yacht": (0.20, 0.10),
    "kin8nm": (-1.20, -1.24),
    "naval": (-5.63, -5.87),
    "power": (2.79, 2.60),
    "protein": (2.81, 2.59),
}
METHODS = ("surrogate", "baseline", "gp", "ngboost", "mapie")
MOST_EXACT_ROWS = 2000


def trial(name, number, method):
    return scored(method, *uci_split(name, number), data=name)


most = int(sys.argv[1]) if sys.argv[1:] else 20
for name in sys.argv[2:] or sized(PUBLISHED, ["yacht"]):
    count = len(list((data_path("uci") / name).glob("index_test_*.txt")))
    small = len(uci_split(name, 0)[1]) <= MOST_EXACT_ROWS
    jobs = {
        f"{name} {number} {method}": partial(trial, name, number, method)
        for number in range(min(most, count))
        for method in METHODS
        if small or method != "gp"
    }
    table = resumable("standard", jobs).groupby("method", sort=False)
    figures = table.agg(
        splits=("nll", "size"),
        coverage=("coverage", "mean"),
        score=("score", "mean"),
        nll=("nll", "mean"),
        nll_error=("nll", "sem"),
    )
    show(f"{name}: published NLL {PUBLISHED[name]}", figures.reset_index())
