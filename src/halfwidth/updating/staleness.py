"""When a refit is due: the watch has raised its alarm, and the change still matters."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from halfwidth.core.arrays import root_mean_square
from halfwidth.core.findings import Finding, counted, percent
from halfwidth.core.times import time_text
from halfwidth.metrics.watching.changes import Record
from halfwidth.metrics.watching.watch import watch_record
from halfwidth.updating.results import Results

FALSE_ALARM = 0.05
# Judgements. Errors of this size, as a bias of 0.75 standard deviations gives, bring 90% intervals
# down to 81%. So many rows of the second size call for a refit even without an alarm.
_MATTERS, _GROSS, _FEWEST_GROSS = 1.25, 2.5, 30
# The latest rows are those of the last update, and at least so many. A slip counts up to this size.
_FEWEST_LATEST, _LARGEST_SCORE = 100, 3.5


def judged(
    results: Results, labels: Sequence[str], clock: str, level: float, false_alarm: float
) -> tuple[bool, list[Finding]]:
    """Whether the model as it was fitted is stale, and what the watch has to say."""

    def name(k: int) -> str:
        if clock == "arrival":
            return f"result {results.time[k] + 1:,.0f}"
        return "time " * (clock != "dates") + time_text(results.time[k], dated=clock == "dates")

    inputs = dict(zip(labels, results.inputs, strict=True))
    record = Record(results.scores, results.residuals, inputs)
    found = watch_record(record, false_alarm, name, latest=True)
    usual = float(np.average(results.batches, weights=results.batches))
    first = max(found.start or 0, len(results) - max(round(usual), _FEWEST_LATEST))
    latest = slice(first, None)
    size = root_mean_square(results.scores[latest].clip(-_LARGEST_SCORE, _LARGEST_SCORE))
    is_raised = found.evidence[latest].max() >= 1 / false_alarm
    is_gross = size > _GROSS and len(results) - first >= _FEWEST_GROSS
    if not (is_gross or (is_raised and size > _MATTERS)):
        return False, [*found.findings] if is_raised else []
    errors = results.scores[latest]
    coverage = float(np.mean(np.abs(errors) <= special.ndtri((1 + level) / 2)))
    message = (
        f"A refit is due: without the correction, the {percent(level)} intervals would have "
        f"covered {coverage:.0%} of the latest {counted(len(errors), 'result')}."
    )
    cure = "Fit again with the new rows. Until then, the correction is the best that there is."
    return True, [
        Finding("stale", message, numbers={"coverage": coverage}, cure=cure),
        *found.findings,
    ]
