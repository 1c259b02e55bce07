"""Time and memory as a job grows tenfold, and how soon Ctrl-C ends it.

Arguments: any of decide (optimize, suggest and update) and fit.
"""

import signal
import tempfile
import time
from pathlib import Path

from _common import few, parts, show, sized
from _processes import ROOT, cost, made_up, started, written

import halfwidth as hw

SOURCE = ROOT / "src"


def table(rows, seed, *, results=True):
    found = made_up(sized(rows, 40), 8, seed)
    return written(found if results else found.drop(columns="y"), folder / f"{rows}-{seed}.csv")


def stopped_after(seconds, arguments):
    """The time from Ctrl-C to the end."""
    # A process that a shell started in the background would ignore the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = started(SOURCE, *arguments)
    signal.signal(signal.SIGINT, before)
    time.sleep(seconds)
    process.send_signal(signal.SIGINT)
    start = time.perf_counter()
    process.wait()
    return time.perf_counter() - start


def decisions(model):
    """Each job's name, its usual size, and its arguments for a size."""
    optimize = ["optimize", model, "--minimize", "x0", "--spec", "y=1.."]
    suggest = ["suggest", "--maximize", "y"]
    yield "update, rows", 2000, lambda n: ["update", model, table(n, 1), "--out", folder / "new.hw"]
    yield "optimize, recipes", 5, lambda n: [*optimize, "--recipes", n]
    yield "optimize, candidates", 20_000, lambda n: [*optimize, "--candidates", listed(n)]
    yield "suggest, runs", 5, lambda n: [*suggest, table(40, 3), "--runs", n]
    yield "suggest, results", 40, lambda n: [*suggest, table(n, 3)]
    yield (
        "suggest, candidates",
        50_000,
        lambda n: [*suggest, table(40, 3), "--candidates", listed(n)],
    )


def listed(rows):
    return table(rows, 2, results=False)


with tempfile.TemporaryDirectory() as name:
    folder, chosen, rows = Path(name), few(parts("decide", "fit")), []
    if "decide" in chosen:
        data = made_up(sized(500, 20), 8)
        hw.save(hw.Surrogate(random_state=0).fit(data.iloc[:, :-1], data["y"]), folder / "model.hw")
        for job, size, arguments in few(decisions(folder / "model.hw")):
            larger = arguments(10 * size)
            usual, large = cost(SOURCE, *arguments(size)), cost(SOURCE, *larger)
            row = {"job": job, "size": size, "s": usual.seconds, "tenfold, s": large.seconds}
            row |= {"GB": usual.gigabytes, "tenfold, GB": large.gigabytes, "cores": large.cores}
            rows.append(row | {"Ctrl-C, s": stopped_after(0.6 * large.seconds, larger)})
        show("Whole commands", rows)
    for size in (100_000, 1_000_000) * ("fit" in chosen):
        flags = "--target", "y", "--holdout", "random", "--out", folder
        show(f"fit, {size:,} rows of 8 inputs", [cost(SOURCE, "fit", table(size, 0), *flags)])
