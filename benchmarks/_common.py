"""Data and timing for the benchmarks."""

import os
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

QUICK = bool(os.environ.get("HALFWIDTH_QUICK"))
"""In its quick form a script does a sliver of its work, to show that it still runs. It then leaves
out the peers that only the bench extra installs, and its figures mean nothing."""
STANDARD_SETS = ("concrete", "energy", "kin8nm", "naval", "power", "protein", "wine", "yacht")


def data_path(name):
    if not os.environ.get("HALFWIDTH_DATA"):
        sys.exit("Set HALFWIDTH_DATA to the folder of data sets; docs/benchmarks.md lists them.")
    return Path(os.environ["HALFWIDTH_DATA"]) / name


def uci(name):
    folder = data_path("uci") / name
    data = np.loadtxt(folder / "data.txt", max_rows=sized(None, 1100))
    inputs = np.loadtxt(folder / "index_features.txt", dtype=int)
    return data[:, inputs], data[:, int(np.loadtxt(folder / "index_target.txt"))]


def _table(name):
    if name in STANDARD_SETS:
        return uci(name)
    rows = pd.read_csv(data_path(f"{name}.csv"), index_col=0)
    return rows.drop(columns=["CO", "NOX"]).to_numpy(), rows["NOX"].to_numpy()


def subsample(name, rows, seed):
    """`rows` is their number, or a slice. Columns that are constant in them are left out.

    So are exact copies of a row. We count them once and scikit-learn does not, so with them the
    two likelihoods would be of different data.
    """
    X, y = _table(name)
    at = (
        rows
        if isinstance(rows, slice)
        else np.random.default_rng([seed, rows]).permutation(len(y))[:rows]
    )
    X, y = X[at], y[at]
    at = ~pd.DataFrame(np.column_stack([X, y])).duplicated().to_numpy()
    X, y = X[at][:, np.ptp(X[at], axis=0) > 0], y[at]
    return (X - X.mean(axis=0)) / X.std(axis=0), (y - y.mean()) / y.std()


def timed(work, repeats=1, clock=time.perf_counter):
    """The median time in seconds, and the last result."""
    times = []
    for _ in few(range(repeats)):
        start = clock()
        result = work()
        times.append(clock() - start)
    return float(np.median(times)), result


def cpu_timed(work, repeats=1):
    """As `timed`, in processor time with one BLAS thread, which other work hardly disturbs."""
    with threadpool_limits(1):
        return timed(work, repeats, time.process_time)


def peak_gigabytes():
    """The most that this process has held so far. Linux counts it in KiB."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def exact_coverage(interval, truth, noise):
    """Each row's chance of holding a new measurement, when the truth and its noise are known."""
    return stats.norm.cdf(interval[:, 1], truth, noise) - stats.norm.cdf(
        interval[:, 0], truth, noise
    )


def show(title, rows):
    table = pd.DataFrame(rows).to_string(index=False, float_format="%.4g")
    print(f"\n{title}\n{table}", flush=True)


def sized(full, quick):
    return quick if QUICK else full


def few(cases, count=1):
    """All the cases, or in the quick form just the first."""
    return list(cases)[: sized(None, count)]


def parts(*known):
    """The parts of a script that its arguments name, or all of them."""
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"There is no part {', '.join(unknown)}. There are {', '.join(known)}.")
    return sys.argv[1:] or known


def concrete():
    """The inputs, the strength, and each row's mix."""
    table = pd.read_excel(data_path("Concrete_Data.xls"), engine="calamine")
    X = table.iloc[:, :-1].set_axis(
        ["cement", "slag", "ash", "water", "plasticizer", "coarse", "fine", "age"], axis=1
    )
    return X, table.iloc[:, -1].rename("strength"), X.groupby(list(X)[:7]).ngroup().to_numpy()
