"""Another tool's predictions beside what was measured, and the ways of holding some out."""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, Index
from halfwidth.data import splits, time_splits
from halfwidth.data.splits import Split

# A judgement: a calibration in time is meant to last for this share of its own record.
HORIZON = 0.2
# A budget of time: the record is cut into so many periods, and a hold-out can start at each.
_PERIODS = 20


@dataclass(frozen=True, eq=False)
class Records:
    """`std` is the spread that the tool claimed, if it did. `groups` are numbered from 0."""

    y: Array
    prediction: Array
    std: Array | None
    groups: Index
    time: Array | None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def group_count(self) -> int:
        return splits.count_groups(self.groups)

    @property
    def weights(self) -> Array:
        return splits.group_weights(self.groups)

    def take(self, rows: Index) -> "Records":
        return Records(
            self.y[rows],
            self.prediction[rows],
            None if self.std is None else self.std[rows],
            self.groups[rows],
            None if self.time is None else self.time[rows],
        )

    def folds(self, count: int) -> list[Split]:
        """Of whole groups. The same records are always dealt in the same way."""
        return splits.folds(self.groups, count, np.random.default_rng(0))

    def forward(self, start: float, length: float, step: float) -> list[Split]:
        """Stretches that are each held out from the rows before them.

        The first begins after the share `start` of the rows. Each holds the share `length`, and
        begins the share `step` after the last. No group is on both sides.
        """
        assert self.time is not None
        period, found = time_splits.periods(self.time, _PERIODS), []
        first, size, stride = (round(share * _PERIODS) for share in (start, length, step))
        for begins in range(first, _PERIODS, stride):
            rows = np.flatnonzero(period < begins + size)
            is_later = period[rows] >= begins
            if is_later.any() and not is_later.all():
                before, held = splits.split_at(
                    is_later, self.groups[rows], np.random.default_rng(begins)
                )
                if len(before):
                    found.append((rows[before], rows[held]))
        return found
