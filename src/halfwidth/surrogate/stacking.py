"""Stacked regression (Breiman, 1996), and the shape of its held-out errors."""

import numpy as np
from scipy import optimize, special, stats

from halfwidth.conformal.quantile import needed_weight, threshold
from halfwidth.core.arrays import Array, Index, floats, spread
from halfwidth.core.shapes import Calibrated
from halfwidth.core.splits import count_groups, group_weights

# The central levels at which the shape has knots: the usual ones, and then far into the tail.
_LEVELS = np.array([0.5, 0.8, 0.9, 0.95, 0.99, 0.999, 1 - 1e-4, 1 - 1e-6, 1 - 1e-9])
# The rest are judgements, checked by benchmarks/surrogate_standard.py.
_DEGREES = (4.0, 6.0, 10.0, 20.0)
# How many groups must lie beyond a quantile for it to count as much as the Student-t curve.
_TAIL_GROUPS = 5.0
# The ridge on the weights counts as much as this many groups.
_RIDGE_GROUPS = 10.0


def stack_weights(means: Array, y: Array, groups: Index) -> Array:
    """Non-negative weights that add up to one, with the least squared error.

    With errors E, minimising |Ew|² + (Σw − 1)² over w ≥ 0 gives a multiple of the answer. Members
    err alike, so those weights are ill determined; a ridge pulls them towards 1 / squared error.
    """
    weight = group_weights(groups)
    errors = (means - y[:, None]) * np.sqrt(weight / weight.sum())[:, None] / spread(y)
    ridge = np.diag(np.sqrt((errors**2).sum(axis=0) * _RIDGE_GROUPS / weight.sum()) + 1e-9)
    system = np.vstack([errors, ridge, np.ones(means.shape[1])])
    weights = optimize.nnls(system, np.append(np.zeros(len(system) - 1), 1))[0]
    return floats(weights / weights.sum())


def combine(means: Array, weights: Array) -> tuple[Array, Array]:
    """The mean, and the members' weighted disagreement as a variance."""
    mean = (means * weights).sum(axis=1)
    return mean, ((means - mean[:, None]) ** 2 * weights).sum(axis=1)


def error_shape(z: Array, groups: Index) -> Calibrated:
    """A symmetric distribution for held-out z-scores: a Student-t, recalibrated to them.

    Where enough groups lie beyond a quantile, it is the conformal threshold of |z|. Further out it
    keeps the curve's shape, since a few rows cannot show that a tail ends.
    """
    count, weight = count_groups(groups), group_weights(groups)
    degrees, size = _fit_student_t(z, weight)
    # The scale is itself estimated, which widens the tails further when the groups are few.
    normal, student = special.ndtri((1 + _LEVELS) / 2), special.stdtrit(count, (1 + _LEVELS) / 2)
    values = size * special.stdtrit(degrees, (1 + _LEVELS) / 2)
    values *= np.minimum(student / normal, student[4] / normal[4])
    for k, level in enumerate(_LEVELS):
        if needed_weight(weight, level) is not None:
            trust = count * (1 - level) / (count * (1 - level) + _TAIL_GROUPS)
            values[k:] *= 1 + trust * (threshold(np.abs(z), level, groups=groups) / values[k] - 1)
    scores = np.append(0, normal)
    # A slope that fell on the way out would put a spike in the density, or cut its tail short.
    slopes = np.diff(np.append(0, values)) / np.diff(scores)
    slopes = np.maximum(slopes, 0.7 * np.maximum.accumulate(slopes))
    values = np.append(0, np.cumsum(np.maximum(slopes, slopes[:3].mean() / 4) * np.diff(scores)))
    return Calibrated(np.append(-scores[:0:-1], scores), np.append(-values[:0:-1], values))


def _fit_student_t(z: Array, weight: Array) -> tuple[float, float]:
    """The likeliest degrees of freedom and scale. Each scale is found by reweighting."""
    degrees, squares = floats(_DEGREES)[:, None], z**2 + 1e-12
    variance = np.full(degrees.shape, np.average(squares, weights=weight))
    for _ in range(30):
        reweighted = (degrees + 1) * squares / (degrees + squares / variance)
        variance = (reweighted @ weight / weight.sum())[:, None]
    best = int((stats.t.logpdf(z, degrees, scale=np.sqrt(variance)) @ weight).argmax())
    return _DEGREES[best], float(np.sqrt(variance[best, 0]))
