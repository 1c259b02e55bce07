"""Conformity scores for a tool's predictions, each from an adjustment that has not seen its row."""

from dataclasses import dataclass, replace

import numpy as np

from halfwidth.conformal.calibration import Calibration
from halfwidth.conformal.distribution import ConformalPrediction, Predictive
from halfwidth.conformal.external.adjustment import Adjustment, independent_count, wanders
from halfwidth.conformal.external.records import HORIZON, Records
from halfwidth.conformal.scores import Band, Scores
from halfwidth.core.arrays import Array, floats
from halfwidth.data import time_splits
from halfwidth.distributions.prediction import Prediction

_FOLDS = 10  # as for CrossConformal
# A judgement: a record whose errors wander counts as this many periods at least, which are just
# enough for a 95% bound.
_FEWEST_PERIODS = 20
# Judgements. Each end gets its own bound if there are so many groups, and if the outer twentieths
# of the scores are lopsided by this over √groups, which is some three standard errors.
_FEWEST_FOR_TWO_ENDS, _LOPSIDED = 60, 2.0


@dataclass(frozen=True, eq=False)
class Scored:
    """Scales are in multiples of `unit`, which makes those of different adjustments comparable.

    `periods` is how many the record counts as, if its errors wander in time.
    """

    adjustment: Adjustment
    unit: float
    calibration: Calibration
    periods: int | None

    @classmethod
    def of(cls, records: Records) -> "Scored":
        adjustment, groups, periods = Adjustment.learn(records), records.groups, None
        count = independent_count(records, records.y - adjustment.centre(records.prediction))
        splits = []
        if records.time is not None and wanders(records, count):
            splits = records.forward(HORIZON, HORIZON, HORIZON / 4)
        if splits:
            assert records.time is not None
            held = np.unique(np.concatenate([own for _, own in splits]))
            groups = groups.copy()
            groups[held] = time_splits.groups_in_blocks(
                records.time[held], groups[held], max(count, _FEWEST_PERIODS)
            )
            periods = len(np.unique(groups[held]))
        elif records.group_count > 1:
            splits = records.folds(_FOLDS)
        else:
            splits = [(np.arange(len(records)),) * 2]
        errors = []
        for fitting, held in splits:
            band = Adjustment.learn(records.take(fitting)).band(records.prediction, records.std)
            errors.append(((records.y - band.high) / band.scale * _unit(band))[held])
        above, owners = np.concatenate(errors), np.concatenate([groups[held] for _, held in splits])
        if periods is not None:  # Errors that have wandered one way may next wander the other.
            above, owners = np.append(above, -above), np.tile(owners, 2)
        scores = Scores(-above, above, owners)
        is_symmetric = periods is not None or not _is_lopsided(above, records.group_count)
        unit = _unit(adjustment.band(records.prediction, records.std))
        return cls(adjustment, unit, Calibration.of(scores, None, is_symmetric), periods)

    def predict(self, prediction: Array, std: Array | None) -> Prediction:
        band = self.adjustment.band(prediction, std)
        band, classes = replace(band, scale=band.scale / self.unit), np.zeros(len(prediction), int)
        return ConformalPrediction(Predictive.of(self.calibration, band, classes, [None]))


def _unit(band: Band) -> float:
    """The geometric mean of the scales, which does not depend on what was measured."""
    return float(np.exp(np.log(band.scale).mean()))


def _is_lopsided(scores: Array, groups: int) -> bool:
    low, high = floats(np.quantile(scores, [0.05, 0.95]))
    return bool(
        groups >= _FEWEST_FOR_TWO_ENDS and abs(high + low) > _LOPSIDED * (high - low) / groups**0.5
    )
