"""The published splits of the standard benchmark."""

import numpy as np
from _common import data_path, uci


def uci_split(name, number):
    """Training inputs and targets, then test inputs and targets."""
    X, y = uci(name)
    test = np.loadtxt(data_path("uci") / name / f"index_test_{number}.txt", dtype=int)
    train = np.setdiff1d(np.arange(len(y)), test)
    return X[train], y[train], X[test], y[test]
