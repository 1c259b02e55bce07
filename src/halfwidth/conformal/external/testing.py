"""The test of a calibration: all of it is done again without some rows, which it then predicts."""

import warnings

import numpy as np

from halfwidth.conformal.external.records import Records
from halfwidth.conformal.external.scoring import Scored
from halfwidth.conformal.quantile import fewest_rows
from halfwidth.core.arrays import Data
from halfwidth.core.errors import HalfwidthWarning
from halfwidth.data.splits import Split, count_groups
from halfwidth.metrics.check import Check, check

_FOLDS = 5  # a budget of time
# Judgements: the later half of a record is tested, a tenth at a time.
_FIRST_TESTED, _STRETCH = 0.5, 0.1


def held_out_check(records: Records, level: float, X: Data) -> Check | None:
    """None if no rows can be spared. X has a row for each record, and gives the regions."""
    y, mean = np.full(len(records), np.nan), records.prediction.copy()
    intervals = np.column_stack([mean, mean])
    for fitting, held in _splits(records, level):
        later = records.take(held)
        found = Scored.of(records.take(fitting)).predict(later.prediction, later.std)
        with warnings.catch_warnings(action="ignore", category=HalfwidthWarning):
            ends = found.interval(level)
        if np.isfinite(ends).all():
            y[held], mean[held], intervals[held] = later.y, found.mean, ends
    if not (tested := ~np.isnan(y)).any():
        return None
    rows = records.take(np.flatnonzero(tested))
    return check(
        rows.y,
        intervals[tested],
        level,
        X=X[tested],
        groups=rows.groups,
        mean=mean[tested],
        time=rows.time,
    )


def _splits(records: Records, level: float) -> list[Split]:
    fewest, count = fewest_rows(level), records.group_count
    if count <= fewest:
        return []
    if records.time is None:
        # No fold may take so many groups that the others are too few for the level.
        return records.folds(max(_FOLDS, -(-count // (count - fewest))))
    stretches = records.forward(_FIRST_TESTED, _STRETCH, _STRETCH)
    return [split for split in stretches if count_groups(records.groups[split[0]]) >= fewest]
