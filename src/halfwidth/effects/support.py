"""How far one input of a row can be moved before the row is unlike any in the data."""

import numpy as np

from halfwidth.core.arrays import Array, Index, Mask
from halfwidth.effects.dependence import FEW_LEVELS, Dependence

# Judgements. A value's neighbours are this share of the rows and at least so many. Every row may
# move by this share of the range, which is what gives a slope where the data have a gap.
_NEIGHBOURS, _FEWEST_NEIGHBOURS, _LEAST_MOVE = 0.12, 6, 0.02


def seen_with(dependence: Dependence, j: int, grid: Array, rows: Index) -> Mask:
    """Shape (rows, grid): whether the data hold that value of j beside the row's other values."""
    values, ranks = dependence.values, dependence.ranks
    seen = np.ones((len(rows), len(grid)), dtype=bool)
    for g, value in enumerate(grid if dependence.partners[j] else ()):
        near = _rows_near(dependence, j, value)
        for k in dependence.partners[j]:
            own, there = ranks[rows, k, None], ranks[near, k]
            if dependence.is_text[k]:
                seen[:, g] &= (own == there).any(axis=1)
            elif dependence.levels[k] <= FEW_LEVELS:
                seen[:, g] &= (own[:, 0] >= there.min()) & (own[:, 0] <= there.max())
            else:
                seen[:, g] &= np.abs(own - there).min(axis=1) <= max(0.05, 1.5 / len(near))
    return np.asarray(seen | (values[rows, j, None] == grid))


def _rows_near(dependence: Dependence, j: int, value: float) -> Index:
    same = np.flatnonzero(dependence.values[:, j] == value)
    if dependence.is_text[j] or dependence.levels[j] <= FEW_LEVELS:
        return same
    distances = np.abs(dependence.ranks[:, j] - dependence.ranks[same[0], j])
    count = max(int(_NEIGHBOURS * len(distances)), _FEWEST_NEIGHBOURS, len(same))
    return np.argsort(distances, kind="stable")[:count]


def reach(dependence: Dependence, j: int, grid: Array, rows: Index) -> tuple[Array, Array]:
    """The least and the greatest value of the number j for each row, both of shape (rows, 1)."""
    values = dependence.values
    own, least = values[rows, j, None], _LEAST_MOVE * float(np.ptp(grid))
    unseen = ~seen_with(dependence, j, grid, rows)
    low = np.where(unseen & (grid < own), np.append(grid[1:], np.inf), grid[0]).max(axis=1)
    high = np.where(unseen & (grid > own), np.append(-np.inf, grid[:-1]), grid[-1]).min(axis=1)
    if (found := dependence.regression(j)) is not None:
        ends = own - found[0][rows, None] + np.quantile(found[0], [0.01, 0.99])
        low, high = np.maximum(low, ends[:, 0]), np.minimum(high, ends[:, 1])
        least = min(least, float(found[0].std()))
    low, high = np.minimum(low[:, None], own - least), np.maximum(high[:, None], own + least)
    # Each input that moves, j included, stays within its range.
    step = dependence.direction(j)
    moving = values[:, step != 0]
    room = [(end - moving[rows]) / step[step != 0] for end in (moving.min(0), moving.max(0))]
    down, up = np.minimum(*room).max(axis=1)[:, None], np.maximum(*room).min(axis=1)[:, None]
    slack = 1e-12 * np.abs(grid).max()
    return np.maximum(low, own + down - slack), np.minimum(high, own + up + slack)
