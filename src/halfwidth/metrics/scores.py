"""Scores of error bars, each a function on arrays."""

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, floats


def interval_score(y: Array, lower: Array, upper: Array, level: float) -> Array:
    """The width, plus 2 / (1 − level) times the distance of a miss. Lower is better.

    It is proper for central intervals (Gneiting and Raftery, 2007): honest bounds score best.
    """
    return floats(upper - lower + 2 / (1 - level) * np.abs(y - np.clip(y, lower, upper)))


def miscalibration_area(first_level: Array) -> float:
    """The exact area between the reliability curve and the diagonal: 0 at best, 0.5 at worst.

    `first_level` holds, for each row, the lowest level whose central interval contains it.
    """
    edges = np.concatenate([[0], np.sort(first_level), [1]])
    observed = np.linspace(0, 1, len(first_level) + 1)
    start, end = edges[:-1] - observed, edges[1:] - observed
    return float((end * np.abs(end) - start * np.abs(start)).sum() / 2)


def rank_correlation(a: Array, b: Array) -> float | None:
    """Spearman's, or None if either is constant."""
    if len(a) < 3 or is_constant(a) or is_constant(b):
        return None
    return float(np.corrcoef(pd.Series(a).rank(), pd.Series(b).rank())[0, 1])


def is_constant(values: Array) -> bool:
    """Up to rounding: upper − lower differs in its last digits when the width is one number."""
    return bool(np.isclose(values, values[0], rtol=1e-11, atol=0).all())
