"""The results that a model has been given since it was fitted, in the order of time."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.core.censoring import beyond
from halfwidth.core.fingerprints import Fingerprints, fingerprints
from halfwidth.core.frames import Column
from halfwidth.updating.correction import Correction
from halfwidth.updating.schedule import Schedule

# Judgements that bound the size of a model file and the time of an update.
MOST_ROWS, _MOST_CELLS, _FEWEST_KEPT = 20_000, 2_000_000, 2000
# Judgements: the rows around a censored one that complete it, and the rounds that this takes.
_NEIGHBOURS, _ROUNDS = 101, 15
_BY_ROW = ("time", "keys", "errors", "halves", "sides", "scores", "residuals")


@dataclass(frozen=True, eq=False)
class Results:
    """Every figure is about the model as it was fitted, without any correction.

    Attributes:
        keys: A number for each row, by which it is recognised if it is given again.
        errors, halves: From the centre of the interval, and its half-width, as in `scales.py`.
        sides: −1 or 1 where the error is only known to lie below or above that, and else 0.
        scores, residuals: The same error as a normal score, and in the units of y.
        inputs: The columns of X.
        batches: How many new rows each update brought.
        earlier: The keys of the rows that are too old to be kept.
    """

    time: Array
    keys: Fingerprints
    errors: Array
    halves: Array
    sides: Array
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
    errors: Array,
    halves: Array,
    sides: Array,
    time: Array,
    batches: Index,
    schedule: Schedule,
    level: float,
) -> Correction:
    """Rows on a lump, or with an interval that is infinite or has no width, teach nothing."""
    rows = np.flatnonzero(np.isfinite(errors) & np.isfinite(halves) & (halves > 0))[-MOST_ROWS:]
    if not len(rows):
        return Correction()
    stds = halves[rows] / special.ndtri((1 + level) / 2)
    whole = _completed(errors[rows], stds, sides[rows])
    return Correction.learn(whole, halves[rows], schedule.lags(time[rows], batches), level)


def _completed(errors: Array, stds: Array, sides: Array) -> Array:
    """Each censored error is drawn from a normal with the bias and the size of its neighbours'.

    Those are worked out again from the completed errors, which is stochastic EM. One row's worth
    of the model's own claim keeps them from running away where nearly all are censored.
    """
    out, whole = np.flatnonzero(sides), errors.copy()
    uniform = np.arange(1, len(out) + 1) * (5**0.5 - 1) / 2 % 1

    def nearby(values: Array, prior: float) -> Array:
        sums = pd.Series(values).rolling(_NEIGHBOURS, 1, center=True)
        return floats((sums.sum() + prior) / (sums.count() + 1))

    for _ in range(_ROUNDS if len(out) else 0):
        bias = nearby(whole, 0)
        sizes = stds * nearby(((whole - bias) / stds).clip(-6, 6) ** 2, 1) ** 0.5
        whole[out] = beyond(bias[out], sizes[out], errors[out], sides[out], uniform)
    return whole
