"""DeepEnsemble at its defaults on the standard benchmark. Arguments: the sets to run, or none."""

import sys

import numpy as np
from _common import few, show, sized
from _splits import uci_split

import halfwidth as hw

# The NLL of Lakshminarayanan et al. (2017), and how many of the published splits to run.
SETS = {
    "concrete": (3.06, 20),
    "energy": (1.38, 20),
    "kin8nm": (-1.20, 20),
    "naval": (-5.63, 20),
    "power": (2.79, 20),
    "protein": (2.83, 5),
    "wine": (0.94, 20),
    "yacht": (1.18, 20),
}


def measure(name):
    published, count = SETS[name]
    checks = []
    for number in few(range(count), 2):
        X, y, X_test, y_test = uci_split(name, number)
        model = hw.DeepEnsemble(max_steps=sized(None, 50), random_state=number).fit(X, y)
        checks.append(hw.check(y_test, model.predict_dist(X_test)))
    nll = [check.nll for check in checks]
    return {
        "set": name,
        "splits": count,
        "published": published,
        "nll": np.mean(nll),
        "standard error": np.std(nll, ddof=1) / np.sqrt(count),
        "rmse": np.mean([check.rmse for check in checks]),
        "coverage": np.mean([check.coverage for check in checks]),
    }


show("DeepEnsemble, 90% intervals", [measure(name) for name in sys.argv[1:] or few(SETS)])
