"""What a model saw when it rehearsed extrapolation."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from halfwidth.core.arguments import check_choice
from halfwidth.core.arrays import Estimator
from halfwidth.core.errors import UnavailableError
from halfwidth.report.drawing import BLUE, GREY, ORANGE, as_percent, axes


def rehearsal(
    model: Estimator, ax: Axes | None = None, *, show: Literal["coverage", "width"] = "coverage"
) -> Axes:
    """The coverage or the width of a `Surrogate`'s 90% intervals, by distance outside the data.

    Each point is a row of `model.rehearsal_`. They are evenly spaced, since one far edge would
    crowd out the rest.
    """
    check_choice(show, "show", ("coverage", "width"))
    if not hasattr(type(model), "rehearsal_"):
        raise UnavailableError(f"{type(model).__name__} does not rehearse. Surrogate does.")
    table, ax = model.rehearsal_, axes(ax)
    at = np.arange(len(table))
    ax.plot(at, table[f"plain_{show}"], "o-", color=ORANGE, label="not widened")
    ax.plot(at, table[show], "o-", color=BLUE, label="widened")
    ax.set_xticks(at, ["inside", *(f"{distance:.2g}" for distance in table["distance"][1:])])
    ax.set_xlabel("Distance outside the data (standard deviations)")
    ax.set_ylabel(f"{show.capitalize()} of 90% intervals")
    if show == "coverage":
        ax.axhline(0.9, color=GREY, linestyle="--", linewidth=1)
        ax.set_ylim(max(min(ax.get_ylim()[0], 0.5), -0.02), 1.02)
        as_percent(ax, "y")
    else:
        ax.set_ylim(bottom=0)
    ax.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    return ax
