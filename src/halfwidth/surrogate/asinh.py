"""A log-like scale for positive inputs with a long upper tail, such as a time or a dose.

asinh(x / s) is a logarithm above s, and stays finite for a new value at or below zero.
"""

import numpy as np

from halfwidth.core.arrays import Array, floats, skewness

# Judgements: a logarithm changes little within one decade, and must clearly lessen the skewness.
_LEAST_RATIO, _LEAST_GAIN = 10, 0.5


def choose_scales(X: Array) -> Array:
    """For each column its s, which is its least value, or 0 to leave the column as it is."""
    return floats([column.min() if _is_long_tailed(column) else 0 for column in X.T])


def offer_scales(X: Array) -> Array:
    """An s for each column that comes near zero from above, whatever its tail, and else 0."""
    low, high = X.min(axis=0), X.max(axis=0)
    curved = ((low < X) & (high > X)).any(axis=0)
    is_wide = curved & (low >= 0) & (high >= 4 * low)
    return np.where(is_wide, np.maximum(low, high / 20), 0)


def _is_long_tailed(column: Array) -> bool:
    if column.min() <= 0 or column.max() < _LEAST_RATIO * column.min():
        return False
    return abs(skewness(np.log(column))) < skewness(column) - _LEAST_GAIN


def transform(X: Array, scales: Array) -> Array:
    return np.where(scales > 0, np.arcsinh(X / np.where(scales > 0, scales, 1)), X)
