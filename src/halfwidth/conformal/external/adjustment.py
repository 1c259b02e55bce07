"""What is done to a tool's predictions before their errors are ranked: a centre and a scale.

Each is the simplest that the errors allow, by the Bayesian information criterion (Schwarz, 1978).
The constants that are called judgements are checked by benchmarks/calibrate.py.
"""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from halfwidth.conformal.external.records import HORIZON, Records
from halfwidth.conformal.scores import Band, scale_floor
from halfwidth.core.arrays import Array, Index, floats, spread
from halfwidth.data import serial, splits, times

Basis: TypeAlias = Literal["constant", "std", "prediction"]
"""What the widths follow."""

# A judgement: with fewer groups, a correction adds more error than it is likely to remove.
_FEWEST_GROUPS = 6
# Huber's (1964) weights, which clip errors at this many standard deviations. The usual 1.345 would
# move the centre of skewed errors away from their mean.
_CLIP, _STEPS = 3.0, 4
_MAD_TO_STD = 1.4826
# The degrees of freedom of the Student's t by which scales are compared (Lange et al., 1989).
_DF = 4
# A judgement: a correction needs this squared t-statistic at least, which is two standard errors.
_LEAST_EVIDENCE = 4.0
# A judgement: a claimed spread is expected to mean something, so it needs only this log likelihood.
_EVIDENCE_FOR_STD = 2.5
# The floors that are tried under a scale, as (quantile of the scale, factor).
_FLOORS = ((0.02, 0.25), (0.1, 1.0), (0.35, 1.0), (0.7, 1.0), (0.9, 1.5))
# Judgements. Errors wander if they are worth less than this share of as many independent ones. The
# offset then comes from one of these last shares of the rows, if that lowers later errors so much.
_WANDERING, _WINDOWS, _LEAST_GAIN = 0.5, (0.3, 0.1, 0.03), 0.05
_FEWEST_IN_A_WINDOW = 3
# A budget of time: more rows would not change three numbers.
_MOST_ROWS = 3000


@dataclass(frozen=True)
class Adjustment:
    """The centre is offset + slope × prediction. The scale is √(basis² + floor²), or constant.

    If the offset was taken from the latest rows only, `recent` is their share.
    """

    offset: float = 0.0
    slope: float = 1.0
    basis: Basis = "constant"
    floor: float = 1.0
    recent: float | None = None

    @classmethod
    def learn(cls, records: Records) -> "Adjustment":
        rows = records.take(splits.subsample(len(records), _MOST_ROWS, np.random.default_rng(0)))
        if rows.group_count < _FEWEST_GROUPS:
            return cls()
        rough = _line(rows, np.ones(len(rows)), rows.group_count, is_forced=True)
        count = independent_count(rows, rows.y - rough.centre(rows.prediction))
        scaled = _with_scale(rough, rows, count)
        found = _line(rows, scaled.band(rows.prediction, rows.std).scale, count)
        if wanders(rows, count):
            found = _following(found, rows)
        return _with_scale(found, rows, count)

    def centre(self, prediction: Array) -> Array:
        return self.offset + self.slope * prediction

    def band(self, prediction: Array, std: Array | None) -> Band:
        centre = self.centre(prediction)
        if self.basis == "constant":
            return Band(centre, centre, np.ones(len(centre)))
        size = std if self.basis == "std" else centre
        assert size is not None
        return Band(centre, centre, floats(np.hypot(size, self.floor)))


def independent_count(rows: Records, errors: Array) -> float:
    """How many independent errors these are worth: one for each group, or fewer if they wander."""
    if rows.time is None:
        return rows.group_count
    in_time = errors[times.in_order(rows.time, errors)]
    return min(rows.group_count, serial.effective_count(in_time))


def wanders(rows: Records, count: float) -> bool:
    """Whether errors that are worth `count` independent ones stay alike from group to group."""
    return count < _WANDERING * rows.group_count


def _line(rows: Records, scale: Array, count: float, *, is_forced: bool = False) -> Adjustment:
    """No correction, an offset, or an offset and a slope, by robust weighted least squares."""
    errors, weights = rows.y - rows.prediction, rows.weights / (scale / scale.max()) ** 2
    middle, unit = np.average(rows.prediction, weights=weights), float(spread(rows.prediction))
    terms = np.column_stack([np.ones(len(rows)), (rows.prediction - middle) / unit])
    sizes = (2,) if is_forced else (2, 1)
    for size in sizes:
        coefficients, evidence = _huber(terms[:, :size], errors, weights, scale, count)
        if is_forced or evidence > max(np.log(count), _LEAST_EVIDENCE) * (1 + 2 / count) ** 2:
            tilt = float(coefficients[1]) / unit if size == 2 else 0.0
            return Adjustment(float(coefficients[0] - tilt * middle), 1 + tilt)
    return Adjustment()


def _huber(
    terms: Array, errors: Array, weights: Array, scale: Array, count: float
) -> tuple[Array, float]:
    """The coefficients, and the squared t-statistic of the last by the sandwich estimator."""
    left = errors - np.median(errors)
    for _ in range(_STEPS):
        sizes = np.abs(left) / scale
        limit = _CLIP * _MAD_TO_STD * (np.median(sizes) or sizes.mean())
        own = weights * np.divide(limit, sizes, out=np.ones(len(sizes)), where=sizes > limit)
        solver = np.linalg.pinv((terms.T * own) @ terms, rcond=1e-12) @ (terms.T * own)
        coefficients = solver @ errors
        left = errors - terms @ coefficients
    # Dividing by one minus the leverage keeps a lone far row from vouching for itself (HC3).
    unexplained = np.maximum(1 - np.einsum("ij,ji->i", terms, solver), 1e-6)
    variance = np.sum((solver[-1] * left / unexplained) ** 2) * len(errors) / count
    return floats(coefficients), float(coefficients[-1] ** 2 / max(variance, 1e-300))


def _with_scale(found: Adjustment, rows: Records, count: float) -> Adjustment:
    centre = found.centre(rows.prediction)
    bases: list[tuple[Basis, Array, float]] = [
        ("prediction", np.abs(centre), np.log(count) / 2 + 1)
    ]
    if rows.std is not None:
        bases.append(("std", rows.std, _EVIDENCE_FOR_STD))
    rivals, penalties = [replace(found, basis="constant", floor=1.0)], [0.0]
    for basis, size, penalty in bases:
        if np.ptp(size):
            shares, factors = np.transpose(_FLOORS)
            floors = np.quantile(size[size > 0], shares) * factors
            rivals += [replace(found, basis=basis, floor=float(floor)) for floor in floors]
            penalties += [penalty] * len(floors)
    scales = np.array([own.band(rows.prediction, rows.std).scale for own in rivals])
    errors = np.maximum(np.abs(rows.y - centre), scale_floor(rows.y))
    fits = count * _mean_log_likelihood(errors, scales, rows.weights / rows.weights.sum())
    return rivals[int(np.argmax(fits - penalties))]


def _mean_log_likelihood(errors: Array, scales: Array, weights: Array) -> Array:
    """For each row of `scales`, at the factor on them that expectation-maximisation finds."""
    squares = (errors / scales) ** 2
    variance = np.median(squares, axis=1, keepdims=True)
    for _ in range(2 * _STEPS):
        variance = ((_DF + 1) * squares / (_DF + squares / variance) @ weights)[:, None]
    each = (
        np.log(scales) + np.log(variance) / 2 + (_DF + 1) / 2 * np.log1p(squares / variance / _DF)
    )
    return floats(-each @ weights)


def _following(found: Adjustment, rows: Records) -> Adjustment:
    """With the offset of the latest rows, if such an offset has served later rows better."""
    assert rows.time is not None
    time, errors = rows.time, rows.y - found.centre(rows.prediction)
    if not (stretches := rows.forward(2 * HORIZON, HORIZON, HORIZON / 2)):
        return found

    def latest(among: Index, share: float) -> float:
        count = max(round(share * len(rows)), _FEWEST_IN_A_WINDOW)
        return float(np.median(errors[among[np.argsort(time[among], kind="stable")[-count:]]]))

    def loss(share: float) -> float:
        return sum(np.abs(errors[held] - latest(past, share)).sum() for past, held in stretches)

    best = min(_WINDOWS, key=loss)
    if loss(best) > (1 - _LEAST_GAIN) * loss(1.0):
        return found
    return replace(found, offset=found.offset + latest(np.arange(len(rows)), best), recent=best)
