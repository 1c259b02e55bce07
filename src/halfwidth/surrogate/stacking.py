"""Weighing the members, and learning the shape of their errors."""

import numpy as np
from scipy import optimize, special

from halfwidth.conformal.quantile import needed_weight, threshold
from halfwidth.core.arrays import Array, Index, floats, spread
from halfwidth.core.shapes import Calibrated
from halfwidth.core.splits import count_groups, group_weights

_LEVELS = np.array([0.5, 0.8, 0.9, 0.95, 0.99, 0.999])
# How many groups must lie beyond a quantile for it to count as much as the Student-t curve.
_TAIL_GROUPS = 2.0
_RIDGE_GROUPS = 10.0


def stack_weights(means: Array, y: Array, groups: Index) -> Array:
    """Non-negative weights that add up to one, with the least squared error.

    With errors E, minimising |Ew|² + (Σw − 1)² over w ≥ 0 gives a multiple of the answer. Members
    err alike, so those weights are ill determined; a ridge pulls them towards 1 / squared error.
    """
    mass = group_weights(groups)
    errors = (means - y[:, None]) * np.sqrt(mass / mass.sum())[:, None] / spread(y)
    ridge = np.diag(np.sqrt((errors**2).sum(axis=0) * _RIDGE_GROUPS / mass.sum()) + 1e-9)
    system = np.vstack([errors, ridge, np.ones(means.shape[1])])
    weights = optimize.nnls(system, np.append(np.zeros(len(system) - 1), 1))[0]
    return floats(weights / weights.sum())


def combine(means: Array, weights: Array) -> tuple[Array, Array]:
    """The mean, and the members' weighted disagreement as a variance."""
    mean = (means * weights).sum(axis=1)
    return mean, ((means - mean[:, None]) ** 2 * weights).sum(axis=1)


def error_shape(z: Array, groups: Index) -> Calibrated:
    """A symmetric distribution for held-out z-scores.

    Where enough groups lie beyond a quantile, it is the conformal threshold of |z|. Further out it
    passes to a Student-t with a degree of freedom for each group, which is wide if they are few.
    """
    count, mass = count_groups(groups), group_weights(groups)
    size = max(float(np.sqrt(np.average(z**2, weights=mass))), 1e-6)
    values = size * special.stdtrit(count, (1 + _LEVELS) / 2)
    for k, level in enumerate(_LEVELS):
        if needed_weight(mass, level) is not None:
            trust = count * (1 - level) / (count * (1 - level) + _TAIL_GROUPS)
            values[k] += trust * (threshold(np.abs(z), level, groups=groups) - values[k])
    scores = np.append(0, special.ndtri((1 + _LEVELS) / 2))
    slopes = np.diff(np.maximum.accumulate(np.append(0, values))) / np.diff(scores)
    # A flat piece would be a spike in the density.
    values = np.append(
        0, np.cumsum(np.maximum(slopes, values[2] / scores[3] / 4) * np.diff(scores))
    )
    return Calibrated(np.append(-scores[:0:-1], scores), np.append(-values[:0:-1], values))
