"""Runs that fill the space evenly, beside those that are there already.

They minimise the maximum mean discrepancy from the uniform distribution, by kernel herding (Chen,
Welling and Smola, 2010) and then by exchanges. The kernel has a term for each input alone, which
stratifies it as a Latin hypercube does, and one for all together, which keeps the runs apart.
"""

import numpy as np

from halfwidth.core.arrays import Array, Index, Mask, floats

# Budgets of time.
_EXCHANGES, _MOST_COMPARED = 3, 512


def fill(points: Array, taken: Array, is_text: Mask, count: int, apart: float) -> Index:
    """The positions of up to `count` of the `points`, which are spread evenly over the space."""
    compared = points[:: len(points) // _MOST_COMPARED + 1]
    # Text is left out of this mean, so that categories are balanced however rare some of them are.
    typical = np.mean([_kernel(points, point, is_text, 0) for point in compared], axis=0)
    # An unbalanced category costs more than the numbers could ever gain.
    weight = 4.0 * len(is_text)

    def excess(point: Array) -> Array:
        return floats(_kernel(points, point, is_text, weight) - typical)

    def is_close(row: int) -> Mask:
        return np.asarray(np.abs(points - points[row]).max(axis=1) <= apart)

    crowding, barred = (
        sum(map(excess, taken[-_MOST_COMPARED:]), -typical),
        np.zeros(len(points), int),
    )
    chosen = list[int]()
    for step in range((1 + _EXCHANGES) * count):
        if step >= count or barred.all():
            oldest = chosen.pop(0)
            crowding, barred = crowding - excess(points[oldest]), barred - is_close(oldest)
        chosen.append(int(np.where(barred, np.inf, crowding).argmin()))
        crowding, barred = crowding + excess(points[chosen[-1]]), barred + is_close(chosen[-1])
    return np.array(chosen, dtype=np.intp)


def _kernel(points: Array, point: Array, is_text: Mask, text_weight: float) -> Array:
    gaps = np.abs(points - point).clip(0, 1)
    together = len(point) * np.exp(-3 * np.sqrt((gaps**2).mean(axis=1)))
    return floats((1 - gaps) @ np.where(is_text, text_weight, 1) + together)
