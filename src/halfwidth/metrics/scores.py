"""Scores of error bars, each a function on arrays."""

import numpy as np
from scipy import stats

from halfwidth.core.arrays import Array, floats


def interval_score(y: Array, lower: Array, upper: Array, level: float) -> Array:
    """The width, plus 2 / (1 − level) times the distance of a miss. Lower is better.

    It is proper for central intervals (Gneiting and Raftery, 2007): honest bounds score best.
    """
    return floats(upper - lower + 2 / (1 - level) * np.abs(y - np.clip(y, lower, upper)))


def miscalibration_area(covering_level: Array) -> float:
    """The exact area between the reliability curve and the diagonal: 0 at best, 0.5 at worst.

    `covering_level` holds, for each row, the lowest level whose central interval contains it.
    """
    edges = np.concatenate([[0], np.sort(covering_level), [1]])
    observed = np.linspace(0, 1, len(covering_level) + 1)
    start, end = edges[:-1] - observed, edges[1:] - observed
    return float((end * np.abs(end) - start * np.abs(start)).sum() / 2)


def rank_correlation(a: Array, b: Array) -> float | None:
    """Spearman's correlation, or None if either array is constant or has under three values."""
    if len(a) < 3 or is_constant(a) or is_constant(b):
        return None
    return float(stats.spearmanr(a, b).statistic)


def is_constant(values: Array) -> bool:
    """Whether the values agree to 11 digits: a judgement of what upper − lower keeps of its 16."""
    return bool(np.isclose(values, values[0], rtol=1e-11, atol=0).all())
