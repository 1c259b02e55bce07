"""Coverage as time passes."""

import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from halfwidth.auditing.adapting import REPLAYED, in_time_order
from halfwidth.auditing.audit import Audit
from halfwidth.core import names
from halfwidth.core.arguments import check_count
from halfwidth.core.errors import UnavailableError
from halfwidth.report.drawing import BLUE, GREY, ORANGE, as_percent, axes, plain

_MOST_POINTS = 600
_MOST_NAMED = 4
_COLOURS = (BLUE, ORANGE, "#2f7d5b", "#7c4dab")


def coverage_over_time(
    audit: Audit, ax: Axes | None = None, *, method: str | None = None, window: int | None = None
) -> Axes:
    """The share covered among the latest `window` rows of the hold-out "last".

    `method` and those that were replayed are named, and so are the others if they are few. The
    band holds 95% of such shares if misses are independent and as frequent as claimed.
    """
    holdout = next(filter(in_time_order, audit.holdouts), None)
    if holdout is None:
        raise UnavailableError('Coverage over time needs an audit with the hold-out "last".')
    trials, rows = [t for t in audit.trials if t.holdout == holdout.name], len(holdout.test)
    if method is not None:
        method = names.resolve(method, [trial.method for trial in trials], "method", "method")
    window = max(rows // 10, min(20, rows // 2), 1) if window is None else window
    window = min(check_count(window, "window", 1), rows)
    ends = np.unique(np.linspace(window, rows, _MOST_POINTS).round().astype(int))
    replayed = {f.method for f in audit.findings if f.code == REPLAYED.code}
    trials.sort(key=lambda trial: (trial.method != method, trial.method not in replayed))
    ax, unnamed = axes(ax), "other methods"
    low, high = stats.binom.interval(0.95, window, audit.level)
    ax.axhspan(low / window, high / window, color=GREY, alpha=0.12, linewidth=0)
    ax.axhline(audit.level, color=GREY, linestyle="--", linewidth=1)
    for k, trial in enumerate(trials):
        if trial.interval is None:
            continue
        inside = (trial.interval[:, 0] <= trial.y) & (trial.y <= trial.interval[:, 1])
        hits = np.append(0, np.cumsum(inside))
        at, share = holdout.test[ends - 1] + 1, (hits[ends] - hits[ends - window]) / window
        if k < _MOST_NAMED and (len(trials) <= _MOST_NAMED or trial.method in {method, *replayed}):
            label = plain(trial.method) + " (replayed)" * (trial.method in replayed)
            ax.plot(at, share, color=_COLOURS[k], linewidth=1.6, label=label, zorder=9 - k)
        else:
            ax.plot(at, share, color=GREY, linewidth=0.8, alpha=0.6, label=unnamed)
            unnamed = "_"
    ax.set_ylim(max(ax.get_ylim()[0], -0.01), 1.01)
    ax.set_xlabel("Row")
    ax.set_ylabel(f"Coverage of the latest {window:,} rows")
    as_percent(ax, "y")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    return ax
