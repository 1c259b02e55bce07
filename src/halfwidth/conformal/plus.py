"""The CV+ quantile, without the matrix of all training rows against all new rows.

The bound for a new row is a weighted order statistic of candidates, centre[k] + scale[k]·score, one
for each training row of each fold k. Within a fold they are in the order of the scores, so a binary
search counts those below a value. A few searches come close from below, and a k-way merge finishes.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from halfwidth.conformal.quantile import running_weight
from halfwidth.core.arrays import CACHE_CELLS, Array, Index, chunks, floats

# Judgements that affect only the speed, which benchmarks/conformal_speed.py measures. Small folds
# are sorted outright, and the search leaves a few candidates to the merge.
_SMALL_FOLD = 8
_LONGEST_MERGE = 6


def plus_quantile(
    scores: Array, weights: Array, folds: Index, centre: Array, scale: Array, needed: float
) -> Array:
    """For each new row, the smallest candidate with `needed` weight at or below it.

    `centre` and `scale` are (rows, folds). `folds` gives each score's column, and all are used.
    """
    rows, count = centre.shape
    if len(scores) <= _SMALL_FOLD * count:
        parts = [
            order_statistic(centre[r, folds] + scale[r, folds] * scores, weights, needed)
            for r in chunks(rows, len(scores), CACHE_CELLS)
        ]
        return np.concatenate(parts)
    ordered = _SortedFolds.of(scores, weights, folds)
    found = np.empty(rows)
    for part in chunks(rows, count, max(CACHE_CELLS, 1000 * count)):
        at, by = centre[part].T.copy(), scale[part].T.copy()
        found[part] = _merge(ordered, _search(ordered, at, by, needed), at, by, needed)
    return found


def order_statistic(candidates: Array, weights: Array, needed: float) -> Array:
    """Along the last axis, the smallest candidate with `needed` weight at or below it."""
    if (weights == weights[0]).all():
        rank = int(np.clip(np.ceil(needed / weights[0]), 1, len(weights))) - 1
        return floats(np.partition(np.ascontiguousarray(candidates), rank)[..., rank].copy())
    order = np.argsort(candidates)
    rank = (running_weight(weights[order])[..., :-1] < needed).sum(axis=-1, keepdims=True)
    return floats(np.take_along_axis(candidates, np.take_along_axis(order, rank, -1), -1)[..., 0])


@dataclass(frozen=True)
class _SortedFolds:
    """`values` holds each fold's distinct scores in order and then infinity, from its `starts` on.

    `below` is the weight of the fold's scores before each value. `pooled` is the scores of all the
    folds sorted together, and `ranks` is their cumulative weight.
    """

    values: Array
    below: Array
    starts: Index
    pooled: Array
    ranks: Array

    @classmethod
    def of(cls, scores: Array, weights: Array, folds: Index) -> "_SortedFolds":
        values, below, order = [], [], np.argsort(scores)
        # Small integers are sorted in linear time.
        labels = folds[order].astype(np.min_scalar_type(folds.max()))
        by_fold = order[np.argsort(labels, kind="stable")]
        for rows in np.split(by_fold, np.cumsum(np.bincount(folds))[:-1]):
            last = np.append(np.diff(scores[rows]) > 0, True)
            values.append(np.append(scores[rows][last], np.inf))
            below.append(np.append(0, running_weight(weights[rows])[last]))
        starts = np.cumsum([0, *map(len, values)])
        ranks = np.cumsum(weights[order])
        return cls(np.concatenate(values), np.concatenate(below), starts, scores[order], ranks)

    def search(self, limits: Array) -> Index:
        """Where each fold's first score above its limit is. Both are (folds, rows)."""
        positions = np.empty(limits.shape, dtype=np.intp)
        for k, (start, end) in enumerate(pairwise(self.starts.tolist())):
            positions[k] = self.values[start : end - 1].searchsorted(limits[k], "right")
        positions += self.starts[:-1, None]
        return positions


def _search(ordered: _SortedFolds, centre: Array, scale: Array, needed: float) -> Index:
    """Positions in `ordered`, shape (folds, rows), with a little less than `needed` weight below.

    The first four guesses assume that the folds predict alike, as they nearly do for most models.
    Later ones mix interpolation with bisection, which converges whatever the folds and ties. The
    merge is exact from any start below the answer, so these counts of steps affect only the speed.
    """
    (count, total), starts = centre.shape, ordered.starts[:, None]
    found, rows = np.repeat(starts[:-1], total, axis=1), np.arange(total)
    slack = _LONGEST_MERGE * ordered.ranks[-1] / len(ordered.ranks)
    target = max(needed - slack / 2, needed / 2)
    # Each end of a bracket holds its value, the weight below it, and the sum of its positions.
    low, high = np.zeros((2, 3, total))
    low[0], low[2] = (centre + scale * ordered.values[starts[:-1]]).min(axis=0), starts[:-1].sum()
    high[0] = (centre + scale * ordered.values[starts[1:] - 2]).max(axis=0)
    high[1], high[2] = ordered.ranks[-1], (starts[1:] - 1).sum()
    aim = np.full(total, target)
    for step in range(200):
        guess = (low[0] + high[0]) / 2
        if step < 4:
            score = np.interp(aim, ordered.ranks, ordered.pooled)
            from_pooled = centre.mean(axis=0) + scale.mean(axis=0) * score
            guess = np.where((low[0] < from_pooled) & (from_pooled < high[0]), from_pooled, guess)
        elif step % 3:
            guess = low[0] + (high[0] - low[0]) * (target - low[1]) / (high[1] - low[1])
        positions = ordered.search((guess - centre) / scale)
        tried = np.array([guess, ordered.below[positions].sum(axis=0), positions.sum(axis=0)])
        short = tried[1] < needed
        found[:, rows[short]] = positions[:, short]
        low, high = np.where(short, tried, low), np.where(short, high, tried)
        far = np.flatnonzero((needed - low[1] > slack) & (high[2] - low[2] > count + 1))
        if not len(far):
            break
        rows, aim = rows[far], (aim + target - tried[1])[far]
        centre, scale, low, high = (part.take(far, axis=1) for part in (centre, scale, low, high))
    return found


def _merge(
    ordered: _SortedFolds, positions: Index, centre: Array, scale: Array, needed: float
) -> Array:
    """Pass over each row's candidates in ascending order until their weight reaches `needed`."""
    total = positions.shape[1]
    ahead = (centre + scale * ordered.values[positions]).T.copy()
    lacking = needed - ordered.below[positions].sum(axis=0)
    left = (ordered.starts[1:] - 1).sum() - positions.sum(axis=0)
    found, rows = np.empty(total), np.arange(total)
    centre, scale, positions = centre.ravel(), scale.ravel(), positions.ravel()
    while len(rows):
        fold = ahead.take(rows, axis=0).argmin(axis=1)
        at = fold * total + rows
        found[rows], position = ahead[rows, fold], positions[at] + 1
        positions[at], ahead[rows, fold] = (
            position,
            centre[at] + scale[at] * ordered.values[position],
        )
        lacking, left = lacking - (ordered.below[position] - ordered.below[position - 1]), left - 1
        going = np.flatnonzero((lacking > 0) & (left > 0))
        rows, lacking, left = rows[going], lacking[going], left[going]
    return found
