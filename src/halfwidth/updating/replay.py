"""What a model would have said of past rows, had it been updated as their results came in."""

import numpy as np

from halfwidth.core.arrays import Array, concatenated
from halfwidth.core.dispatch import Answer
from halfwidth.updating import scales
from halfwidth.updating.correction import Correction
from halfwidth.updating.model import corrected_answer
from halfwidth.updating.results import correction_from
from halfwidth.updating.schedule import Schedule

# A budget of time. With more updates than this, some are passed over, which errs on the safe side.
_MOST_UPDATES = 400


def replayed(
    plain: Answer,
    y: Array,
    time: Array,
    schedule: Schedule,
    level: float,
    sides: Array | None = None,
) -> Answer:
    """Rows are in the order of `time`, and y may have gaps. No row's own result reaches it."""
    errors, halves = scales.errors_and_halves(plain, y, level)
    every, sides = schedule.every or 0, np.zeros(len(y)) if sides is None else sides
    if len(np.unique(time // every if every else time)) > _MOST_UPDATES:
        every = float(np.ptp(time)) / _MOST_UPDATES
    # The time of the latest update before each row.
    updated = time[0] + (time - time[0]) // every * every if every else time
    known = np.searchsorted(time, updated - schedule.delay)
    counts, places = np.unique(known, return_inverse=True)
    actual, each = Schedule(schedule.delay, every), []
    for k in counts:
        found = correction_from(errors[:k], halves[:k], sides[:k], time[:k], counts, actual, level)
        each.append(Correction(**{name: np.array([v]) for name, v in vars(found).items()}))
    by_row = Correction(**{name: v[places] for name, v in vars(concatenated(each)).items()})
    return corrected_answer(plain, by_row, level)
