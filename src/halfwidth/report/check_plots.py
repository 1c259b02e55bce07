"""Plots of one check."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from halfwidth.core import names
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Data
from halfwidth.core.errors import UnavailableError
from halfwidth.core.findings import percent
from halfwidth.metrics.check import Check
from halfwidth.metrics.claims import Claims
from halfwidth.metrics.joint import JointCheck
from halfwidth.report.drawing import BLUE, GREY, ORANGE, as_percent, axes, coverage_rows

_MOST_BARS = 300  # chosen by eye: more bars merge into a block


def _needed(table: pd.DataFrame | None, lack: str) -> pd.DataFrame:
    if table is None:
        raise UnavailableError(f"This plot needs a check that was given {lack}.")
    return table


def _against_diagonal(ax: Axes | None, table: pd.DataFrame, x: str, y: str) -> Axes:
    ax = axes(ax)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    low, high = table["range_low"], table["range_high"]
    if len(table) > 1:
        ax.fill_between(table[x], low, high, color=BLUE, alpha=0.15, linewidth=0)
    else:
        ax.vlines(table[x], low, high, color=BLUE)
    ax.plot(table[x], table[y], color=BLUE, marker="o", markersize=3, clip_on=False)
    ax.set(xlim=(0, 1), ylim=(0, 1))
    as_percent(ax, "xy")
    return ax


def reliability(check: Check | JointCheck, ax: Axes | None = None) -> Axes:
    """Coverage and its range against the level. Overconfident models lie below the diagonal.

    Returns:
        The axes.

    Examples:
        >>> result = hw.check(y, mean=3 * X[:, 0] + X[:, 1], std=0.1 + X[:, 0] / 20, X=X)
        >>> ax = hw.plots.reliability(result)
    """
    ax = _against_diagonal(ax, check.reliability, "level", "coverage")
    ax.set(xlabel="Coverage claimed", ylabel="Coverage found")
    return ax


def quantile_calibration(check: Check, ax: Axes | None = None) -> Axes:
    """The share of measurements below each predicted quantile. It shows bias and skew.

    Returns:
        The axes.

    Examples:
        >>> result = hw.check(y, mean=3 * X[:, 0] + X[:, 1], std=0.1 + X[:, 0] / 20, X=X)
        >>> ax = hw.plots.quantile_calibration(result)
    """
    table = _needed(check.quantile_calibration, "a distribution")
    ax = _against_diagonal(ax, table, "quantile", "below")
    ax.set(xlabel="Predicted quantile", ylabel="Measurements below it")
    return ax


def error_against_std(check: Check, ax: Axes | None = None) -> Axes:
    """The RMSE against the predicted σ, in bins. Overconfident models lie above the diagonal.

    Returns:
        The axes.

    Examples:
        >>> result = hw.check(y, mean=3 * X[:, 0] + X[:, 1], std=0.1 + X[:, 0] / 20, X=X)
        >>> ax = hw.plots.error_against_std(result)
    """
    table, ax = _needed(check.by_std, "a distribution"), axes(ax)
    sizes = table[["std", "rmse"]].to_numpy()
    top = 1.1 * sizes[np.isfinite(sizes)].max() or 1.0
    ax.plot([0, top], [0, top], color=GREY, linestyle="--", linewidth=1)
    ax.plot(table["std"], table["rmse"], color=BLUE, marker="o")
    ax.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted σ", ylabel="Root mean square error")
    return ax


def coverage_by_region(
    check: Check, ax: Axes | None = None, *, columns: Sequence[str] | None = None
) -> Axes:
    """Coverage and its sampling range in each region of each input, or of `columns` only.

    Returns:
        The axes.

    Examples:
        >>> result = hw.check(y, mean=3 * X[:, 0] + X[:, 1], std=0.1 + X[:, 0] / 20, X=X)
        >>> ax = hw.plots.coverage_by_region(result)
    """
    table, ax = _needed(check.by_region, "X"), axes(ax)
    every = list(dict.fromkeys(table["column"]))
    stems = dict(zip(every, names.short(every), strict=True))
    if columns is not None:
        table = table[table["column"].isin([names.resolve(c, every, "columns") for c in columns])]
    labels = [f"{stems[row.column][:24]}: {row.region}" for row in table.itertuples()]
    coverage_rows(ax, table, labels, check.level)
    for edge in np.flatnonzero(table["column"].to_numpy()[1:] != table["column"].to_numpy()[:-1]):
        ax.axhline(edge + 0.5, color=GREY, linewidth=0.3)
    return ax


def predicted_against_measured(
    y: Data, prediction: Data, ax: Axes | None = None, *, mean: Data = None, level: float = 0.9
) -> Axes:
    """Each prediction with its interval; misses are orange. At most 300 rows, evenly spaced.

    `prediction` is a `Prediction`, or intervals of shape (n, 2) with their `mean` if there is one.

    Returns:
        The axes.

    Examples:
        >>> p = hw.LeastSquares().fit(X[:30], y[:30]).predict_dist(X[30:])
        >>> ax = hw.plots.predicted_against_measured(y[30:], p)
    """
    claims, ax = Claims.gather(y, prediction, check_level(level), mean=mean), axes(ax)
    shown = np.zeros(len(claims.y), dtype=bool)
    shown[np.linspace(0, len(shown) - 1, _MOST_BARS).astype(int)] = True
    values = np.concatenate([claims.y[shown], claims.lower[shown], claims.upper[shown]])
    ends = values[np.isfinite(values)].min(), values[np.isfinite(values)].max()
    ax.plot([claims.y.min(), claims.y.max()], [claims.y.min(), claims.y.max()], "--", c=GREY, lw=1)
    for rows, colour, alpha in ((claims.inside, BLUE, 0.3), (~claims.inside, ORANGE, 0.7)):
        rows = rows & shown
        low, high = claims.lower[rows].clip(*ends), claims.upper[rows].clip(*ends)
        ax.vlines(claims.y[rows], low, high, color=colour, alpha=alpha, linewidth=0.8)
        if claims.mean is not None:
            ax.scatter(claims.y[rows], claims.mean[rows], s=7, color=colour, linewidths=0, zorder=3)
    ax.set(xlabel="Measured", ylabel=f"Predicted, with {percent(level)} interval")
    return ax
