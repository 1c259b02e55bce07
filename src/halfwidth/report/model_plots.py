"""Plots of a fitted model."""

import numpy as np
from matplotlib.axes import Axes

from halfwidth.core import dispatch
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array, Data, Estimator
from halfwidth.core.findings import percent
from halfwidth.propagation.propagate import propagate
from halfwidth.report.drawing import BLUE, GREY, ORANGE, axes, plain
from halfwidth.report.slices import Slice


def band(
    model: Estimator,
    X: Data,
    y: Data = None,
    ax: Axes | None = None,
    *,
    column: str | int | None = None,
    row: int | None = None,
    level: float | None = None,
    x_std: Data = None,
    reach: tuple[float, float] | None = None,
) -> Axes:
    """The mean and the interval for a measurement along one input, a little past the data (grey).

    With several inputs this is a slice along `column`: the others stay as in `row` of X, or in its
    most central row, and only the tenth of the rows nearest to the slice is drawn. With `x_std`,
    as for `propagate`, the band for noisy inputs lies behind that for exact ones. `reach` sets
    the ends of the axis.
    """
    line, ax = Slice.through(X, column, row, reach), axes(ax)
    if x_std is not None:
        noisy = _with_errors(model, line, line.errors(X, x_std), level)
        label = "with input error"
        ax.fill_between(line.grid, *noisy.T, color=ORANGE, alpha=0.25, linewidth=0, label=label)
    exact = dispatch.predict_interval(model, line.table, level)
    label = f"{percent(check_level(level))} interval" if x_std is None else "exact inputs"
    ax.fill_between(line.grid, *exact.T, color=BLUE, alpha=0.25, linewidth=0, label=label)
    ax.plot(line.grid, dispatch.predict_mean(model, line.table), color=BLUE, linewidth=1.5)
    if y is not None:
        ax.scatter(*line.measured(y), color="#1b2330", s=7, alpha=0.6, linewidths=0, zorder=3)
    ax.legend(frameon=False)
    return _along(ax, line)


def added_width(
    model: Estimator,
    X: Data,
    x_std: Data,
    ax: Axes | None = None,
    *,
    column: str | int | None = None,
    row: int | None = None,
    level: float | None = None,
) -> Axes:
    """How much wider the inputs' error makes the interval, along the same line as `band`."""
    line, ax = Slice.through(X, column, row), axes(ax)
    noisy = _with_errors(model, line, line.errors(X, x_std), level)
    added = np.diff(noisy - dispatch.predict_interval(model, line.table, level))[:, 0]
    ax.fill_between(line.grid, added, color=ORANGE, alpha=0.25, linewidth=0)
    ax.plot(line.grid, added, color=ORANGE, linewidth=1.5)
    ax.set_ylabel("Width added by input error")
    return _along(ax, line)


def _with_errors(model: Estimator, line: Slice, x_std: Array, level: float | None) -> Array:
    """One method for the whole line, so that the band has no step where methods would change."""
    return propagate(model, line.table, x_std, method="monte_carlo", n_draws=128).interval(level)


def _along(ax: Axes, line: Slice) -> Axes:
    ends = (line.grid[0], np.nanmin(line.values)), (np.nanmax(line.values), line.grid[-1])
    for start, stop in ends:
        ax.axvspan(start, stop, color=GREY, alpha=0.1, linewidth=0)
    ax.set(xlim=line.grid[[0, -1]], xlabel=plain(line.label))
    return ax
