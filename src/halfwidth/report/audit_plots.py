"""Plots of an audit."""

import numpy as np
from matplotlib.axes import Axes

from halfwidth.auditing.audit import Audit
from halfwidth.core import names
from halfwidth.core.errors import UnavailableError
from halfwidth.report.drawing import BLUE, GREY, axes, coverage_rows, label_rows


def comparison(audit: Audit, ax: Axes | None = None, *, holdout: str | None = None) -> Axes:
    """Each method's coverage and its sampling range, on one hold-out or on all."""
    table, ax = audit.table, axes(ax)
    labels = table["method"] + ", " + table["holdout"]
    if holdout is not None:
        known = [h.name for h in audit.holdouts]
        table = table[table["holdout"] == names.resolve(holdout, known, "holdout", "hold-out")]
        labels = table["method"]
    failed = np.where(table["error"].notna(), " (failed)", "")
    coverage_rows(ax, table, list(labels + failed), audit.level)
    return ax


def claimed_noise(audit: Audit) -> dict[str, float]:
    """The noise that each method claims, if it does, on the first hold-out."""
    first = (trial for trial in audit.trials if trial.holdout == audit.holdouts[0].name)
    return {trial.method: trial.noise_std for trial in first if trial.noise_std is not None}


def noise_against_replicates(audit: Audit, ax: Axes | None = None) -> Axes:
    """Each method's noise beside the scatter of repeated measurements, pooled and one by one."""
    noise, replicates = claimed_noise(audit), audit.replicates
    if replicates.std is None:
        raise UnavailableError("No setting of the inputs was measured more than once.")
    ax = axes(ax)
    ax.scatter(
        replicates.scatter[:300], np.zeros(len(replicates.scatter[:300])), c=GREY, marker="|"
    )
    ax.axvspan(*replicates.std_range(), color=GREY, alpha=0.15, linewidth=0)
    ax.scatter([replicates.std], [1], c=GREY)
    ax.scatter(list(noise.values()), np.arange(len(noise)) + 2, c=BLUE)
    label_rows(ax, ["each repeated setting", "replicates, pooled", *noise])
    ax.set_xlim(left=0)
    ax.set_xlabel("Standard deviation of one measurement")
    return ax
