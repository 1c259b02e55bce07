"""What the plots share: colours, axes, and users' text as plain text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

BLUE, ORANGE, GREY = "#1f66a8", "#d1580a", "#6b7280"


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(text: str, most: int = 44) -> str:
    """Short enough for a label, and with no $ left to start mathematics."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    short = printable if len(printable) <= most else printable[: most - 1] + "…"
    return short.replace("$", r"\$")


def as_percent(ax: Axes, which: str) -> None:
    for name in which:
        getattr(ax, f"{name}axis").set_major_formatter(PercentFormatter(1))


def label_rows(ax: Axes, labels: Sequence[str]) -> None:
    ax.set_yticks(range(len(labels)), [plain(label) for label in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def coverage_rows(ax: Axes, rows: pd.DataFrame, labels: Sequence[str], level: float) -> None:
    """A dot and its sampling range for each row; orange where the range lies below the level."""
    at, short = np.arange(len(rows)), (rows["range_high"] < level).to_numpy()
    colours = np.where(short, ORANGE, BLUE).tolist()
    ax.axvline(level, color=GREY, linestyle="--", linewidth=1)
    ax.hlines(at, rows["range_low"], rows["range_high"], colors=colours, linewidth=1.5)
    ax.scatter(rows["coverage"], at, c=colours, s=22, zorder=3, clip_on=False)
    label_rows(ax, labels)
    ax.set_xlim(max(np.nanmin([0.55, *rows["range_low"]]) - 0.05, 0), 1)
    ax.set_xlabel("Coverage")
    as_percent(ax, "x")
