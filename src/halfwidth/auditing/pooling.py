"""The answers of several fits, each for its own rows, as one answer."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from halfwidth.core.arguments import Side
from halfwidth.core.arrays import Array, Index
from halfwidth.distributions.pooled import among, pooled_prediction
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators.dispatch import Answer


def pooled(answers: Sequence[Answer], tested: Sequence[Index]) -> Answer:
    """The rows that each has `tested` come in rising order, as they stand in the table."""
    if len(answers) == 1:
        return answers[0]
    order = np.argsort(np.concatenate(tested))
    mean, interval = (
        np.concatenate(parts)[order]
        for parts in ([own.mean for own in answers], [own.interval for own in answers])
    )
    given = [own.prediction for own in answers if own.prediction is not None]
    if len(given) < len(answers):
        return Answer(mean, interval)
    places = tuple(np.searchsorted(np.concatenate(tested)[order], rows) for rows in tested)
    whole = pooled_prediction(given, places)
    folds = tuple(replace(own, _measurable=None) for own in given)
    return Answer(mean, interval, _PooledPrediction(**vars(whole), folds=folds, places=places))


@dataclass(frozen=True, eq=False, repr=False)
class _PooledPrediction(Prediction):
    """Its intervals are those of its `folds`, whose rows stand at their `places`.

    A conformal interval is not a pair of its distribution's quantiles, and may be infinite.
    """

    _: KW_ONLY
    folds: tuple[Prediction, ...]
    places: tuple[Index, ...]

    def interval(self, level: float | None = 0.9, *, side: Side = "both") -> Array:
        found = np.empty((len(self), 2))
        for fold, at in zip(self.folds, self.places, strict=True):
            found[at] = fold.interval(level, side=side)
        return found

    def __getitem__(self, rows: Any) -> Prediction:
        chosen = list(among(self.places, np.atleast_1d(np.arange(len(self))[rows])))
        return _PooledPrediction(
            **vars(super().__getitem__(rows)),
            folds=tuple(self.folds[k][own] for k, own, _ in chosen),
            places=tuple(taken for _, _, taken in chosen),
        )
