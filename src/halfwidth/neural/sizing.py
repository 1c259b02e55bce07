"""Sizing error bars on validation rows. Errors and variances are in standardised units."""

import numpy as np

from halfwidth.core.arrays import Array, Index
from halfwidth.core.splits import count_groups, group_weights

_TINY = 1e-20


def scale_free_nll(error: Array, variance: Array, weights: Array | None = None) -> float:
    """The mean normal NLL, less a constant, once the variances have their best common factor.

    A network's variance shrinks to its training errors while its mean still improves. That factor
    is set afterwards, so it is no reason to stop.
    """
    factor = np.average(error**2 / variance, weights=weights) + _TINY
    return float(np.log(factor) + np.average(np.log(variance), weights=weights)) / 2


def variance_factor(error: Array, variance: Array, groups: Index) -> float:
    """What to multiply variances by: the mean squared z-score, with every group weighing alike."""
    squares = np.average(error**2 / variance, weights=group_weights(groups))
    return (float(squares) + _TINY) * allowance(groups)


def allowance(groups: Index) -> float:
    """A factor learned from K groups is itself uncertain. This is the variance of Student's t."""
    count = max(count_groups(groups), 3)
    return count / (count - 2)
