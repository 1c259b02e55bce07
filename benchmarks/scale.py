"""The commands on large tables: time, and the memory of all their processes together."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from _common import show


def write(path, rows, inputs):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(rows, inputs)).round(5)
    y = np.sin(3 * X[:, 0] * X[:, 1]) + X[:, 2] ** 2 + 0.5 * X[:, 3] + 0.1 * rng.normal(size=rows)
    pd.DataFrame(X).add_prefix("x").assign(y=y.round(5)).to_csv(path, index=False)
    return path


def held(process):
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def run(label, *arguments):
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "halfwidth", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, sum(map(held, [process, *process.children(recursive=True)])))
        time.sleep(0.2)
    assert process.returncode == 0
    show(label, [{"seconds": time.perf_counter() - start, "peak GB": peak / 1e9}])


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    for rows, inputs in ((2000, 200), (100_000, 8), (1_000_000, 8)):
        data = write(folder / "data.csv", rows, inputs)
        flags = ("--target", "y", "--holdout", "random", "--out", folder)
        run(f"fit, {rows:,} rows of {inputs} inputs", "fit", data, *flags)
    run("predict, 1,000,000 rows", "predict", folder / "model.hw", data)
