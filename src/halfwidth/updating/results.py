"""The results that a model has been given since it was fitted, in the order of time."""

from dataclasses import dataclass, replace

import numpy as np

from halfwidth.core.arrays import Array, Index
from halfwidth.core.fingerprints import Fingerprints, fingerprints
from halfwidth.core.frames import Column
from halfwidth.updating.correction import Correction
from halfwidth.updating.schedule import Schedule

# Judgements that bound the size of a model file and the time of an update.
MOST_ROWS, _MOST_CELLS, _FEWEST_KEPT = 20_000, 2_000_000, 2000
_BY_ROW = ("time", "keys", "errors", "halves", "scores", "residuals")


@dataclass(frozen=True, eq=False)
class Results:
    """Every figure is about the model as it was fitted, without any correction.

    Attributes:
        keys: A number for each row, by which it is recognised if it is given again.
        errors, halves: From the centre of the interval, and its half-width, as in `scales.py`.
        scores, residuals: The same error as a normal score, and in the units of y.
        inputs: The columns of X.
        batches: How many new rows each update brought.
        earlier: The keys of the rows that are too old to be kept.
    """

    time: Array
    keys: Fingerprints
    errors: Array
    halves: Array
    scores: Array
    residuals: Array
    inputs: list[Column]
    batches: Index
    earlier: Fingerprints

    def __len__(self) -> int:
        return len(self.time)

    @property
    def all_keys(self) -> Fingerprints:
        return np.concatenate([self.earlier, self.keys])

    def after(self, old: "Results | None") -> "Results":
        """These results among the `old` ones. Keys break ties, so that arrival has no say."""
        both = self
        if old is not None:
            names = (*_BY_ROW, "batches", "earlier")
            arrays = {n: np.concatenate([getattr(old, n), getattr(self, n)]) for n in names}
            inputs = [np.concatenate(pair) for pair in zip(old.inputs, self.inputs, strict=True)]
            both = replace(self, inputs=inputs, **arrays)
        most = np.clip(_MOST_CELLS // len(self.inputs), _FEWEST_KEPT, MOST_ROWS)
        order = np.lexsort((both.keys, both.time))
        dropped, kept = order[:-most], order[-most:]
        return replace(
            both,
            inputs=[column[kept] for column in both.inputs],
            earlier=np.concatenate([both.earlier, both.keys[dropped]]),
            **{name: getattr(both, name)[kept] for name in _BY_ROW},
        )


def keys_of(inputs: list[Column], y: Array, time: Array | None) -> Fingerprints:
    # A fingerprint keeps nine digits, and the seconds since 1970 have ten.
    return fingerprints([*inputs, y, *(() if time is None else np.divmod(time, 1024))])


def correction_from(
    errors: Array, halves: Array, time: Array, batches: Index, schedule: Schedule, level: float
) -> Correction:
    """Rows on a lump, or with an interval that is infinite or has no width, teach nothing."""
    rows = np.flatnonzero(np.isfinite(errors) & np.isfinite(halves) & (halves > 0))[-MOST_ROWS:]
    if not len(rows):
        return Correction()
    return Correction.learn(errors[rows], halves[rows], schedule.lags(time[rows], batches), level)
