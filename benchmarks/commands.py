"""Whole commands beside the release's, in turns. Arguments: concrete, predict, wide or widest."""

import json
import tempfile
from pathlib import Path

import numpy as np
from _common import concrete, few, parts, show, sized
from _processes import cost, made_up, sources, written

LIGHT = sized([], ["--method", "climatology", "--compare", "none", "--jobs", "1"])


def scores(out):
    found = json.loads((out / "report.json").read_text())
    return [
        round(r["interval_score"], 3) for r in found["results"] if r["method"] == found["method"]
    ]


def compare(title, command, repeats=1):
    """`command` takes the folder of one side's model, and gives the arguments."""
    turns = [
        [cost(source, *command(out)) for source, out in sides.items()] for _ in few(range(repeats))
    ]
    old, new = turns[0][0], turns[0][-1]
    row = {"release, s": old.seconds, "now, s": new.seconds}
    row["times faster"] = np.median([turn[0].seconds / turn[-1].seconds for turn in turns])
    show(title, [row | {"release, GB": old.gigabytes, "now, GB": new.gigabytes}])


def compare_fits(title, data, flags, repeats=1):
    compare(title, lambda out: ["fit", data, *flags.split(), *LIGHT, "--out", out], repeats)
    print("Interval scores, release and now:", *map(scores, sides.values()))


with tempfile.TemporaryDirectory() as name:
    folder, chosen = Path(name), few(parts("concrete", "predict", "wide", "widest"), 2)
    sides = dict(zip(sources(folder), [folder / "release", folder / "now"], strict=True))
    X, y, _ = concrete()
    if {"concrete", "predict"} & set(chosen):
        flags = "--target strength --group-except age --holdout random --holdout low:water/cement"
        data = written(X.assign(strength=y), folder / "concrete.csv")
        compare_fits("fit on concrete", data, flags, 3 if "concrete" in chosen else 1)
    if "predict" in chosen:
        rng = np.random.default_rng(0)
        for rows, repeats in few([(5, 7), (1_000_000, 1)]):
            new = X.sample(rows, replace=True, random_state=0) * rng.normal(1, 0.02, (rows, 8))
            path = written(new.round(2), folder / "new.csv")
            title = f"predict, {rows:,} rows of concrete"
            compare(title, lambda out, path=path: ["predict", out / "model.hw", path], repeats)
    if "wide" in chosen:
        data = written(made_up(2000, 200), folder / "wide.csv")
        compare_fits("fit, 2,000 rows of 200 inputs", data, "--target y --holdout random")
    if "widest" in chosen:
        source, flags = list(sides)[-1], ["--target", "y", "--holdout", "random", "--out", folder]
        narrow, wide = (
            cost(source, "fit", written(made_up(500, inputs), folder / "data.csv"), *flags).seconds
            for inputs in (50, 500)
        )
        show("fit, 500 rows", [{"50 inputs, s": narrow, "500, s": wide, "ratio": wide / narrow}])
