"""Small data sets with a known truth, and a way to run the command line in this process."""

import contextlib
import io
import re
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd
from scipy import signal, stats

from halfwidth.options.commands import COMMANDS
from halfwidth.program import main

_ARGUMENTS = "|".join({flag.name for own in COMMANDS.values() for flag in own.flags})
# An argument in Python's wording: keep="Lot", time_as_input=True, or "give x_std".
_AS_IN_PYTHON = re.compile(
    rf"""(?<![\w'"-])(?:{_ARGUMENTS})s?=(?:["\[{{(]|True)"""
    rf"|\b(?:[Gg]ive|with|out|Error:) (?=\w+_)(?:{_ARGUMENTS})\b"
)


def plant(rows=80, seed=0, noise=0.2):
    """Three inputs in very different units, and a smooth response."""
    rng = np.random.default_rng(seed)
    u = rng.uniform(size=(rows, 3))
    X = pd.DataFrame({"heat": 300 + 200 * u[:, 0], "dose": 1e-3 * u[:, 1], "speed": u[:, 2] - 0.5})
    y = 10 + 2 * np.sin(3 * u[:, 0]) + 3 * u[:, 1] ** 2 + u[:, 2] + noise * rng.normal(size=rows)
    return X, y


def sine(rows, seed=0, noise=0.1):
    """sin 2πx on [0, 1]. `noise` is a number or a function of x."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=rows)
    size = noise(x) if callable(noise) else noise
    return x[:, None], np.sin(2 * np.pi * x) + size * rng.normal(size=rows)


def batches(count, seed=0):
    """Groups of 1 to 8 rows that share their inputs and most of their error."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(count), rng.integers(1, 9, count))
    X = rng.uniform(size=(count, 2))[groups]
    y = 3 * X[:, 0] + rng.normal(size=count)[groups] + 0.1 * rng.normal(size=len(groups))
    return X, y, groups


def wandering(rng, shape, correlation):
    """Standard normal series along the first axis, with this lag-one correlation."""
    steps = rng.normal(size=shape)
    steps[1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], steps, axis=0)


def process(rows, correlation, seed=0, noise=0.4):
    """Rows in time whose inputs and noise wander alike: X, y and the truth."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(wandering(rng, (rows, 2), correlation), columns=["load", "air"])
    truth = (10 + np.sin(X["load"]) + 0.5 * X["air"]).to_numpy()
    return X, truth + noise * wandering(rng, rows, correlation), truth


def codes(result):
    return [finding.code for finding in result.findings]


def covered(y, interval):
    return np.mean((interval[:, 0] <= y) & (y <= interval[:, 1]))


def exact_coverage(interval, truth, noise):
    """The chance of holding a new measurement, averaged over rows whose truth is known."""
    return np.diff(stats.norm.cdf(interval, truth[:, None], np.reshape(noise, (-1, 1)))).mean()


def coverage_tolerance(*counts, level=0.9):
    """Three standard errors of a coverage, from the numbers of groups that calibrate and test."""
    return 3 * np.sqrt(level * (1 - level) * sum(1 / count for count in counts))


def leave_pictures_blank(patch):
    from halfwidth.report import drawing

    class Blank(drawing.Figure):
        def savefig(self, *arguments, **options):
            pass

    patch.setattr(drawing, "Figure", Blank)
    patch.setattr(drawing, "_leave_margins", lambda *arguments: None)


def halfwidth(*arguments):
    out, err, code = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", ["halfwidth", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code
    out.flush()
    said = SimpleNamespace(code=code, out=out.buffer.getvalue().decode(), err=err.getvalue())
    for_people = said.err if "--json" in arguments else said.err + said.out
    leak = _AS_IN_PYTHON.search(for_people)
    assert leak is None, f"An f-string or str() lost the argument {leak[0]} in:\n{for_people}"
    return said


def slopes_of(function, point, step=1e-5):
    """Central differences by each entry of the last axis of `point`."""
    steps = step * np.eye(point.shape[-1])
    return np.stack([(function(point + h) - function(point - h)) / (2 * step) for h in steps], -1)


def assert_gradient(objective, point, tolerance=1e-4):
    expected = slopes_of(lambda at: objective(at)[0], point)
    np.testing.assert_allclose(objective(point)[1], expected, rtol=tolerance, atol=tolerance)


def square_wave(rows, seed=0):
    """Readings with an error of 0.3, targets with a noise of 0.05, and the true inputs."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-10, 10, rows)
    y = np.sin(np.pi / 1.6 * np.cos(5 + x / 2)) + 0.05 * rng.normal(size=rows)
    return (x + 0.3 * rng.normal(size=rows))[:, None], y, x
