"""The CV+ quantile, without the matrix of all training rows against all new rows.

For a new row, each training row of fold k offers the candidate centre[k] + scale[k]·score. Within
a fold the candidates are in the order of the scores, so counting those below a value is a search.
A few searches come close to the wanted candidate from below, and a merge of the folds walks to it.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from halfwidth.conformal.quantile import running_weight
from halfwidth.core.arrays import Array, Index, chunks, floats

# Searching costs about as much as this many candidates in each fold, so smaller folds are sorted.
_SMALL_FOLD = 8
_LONGEST_WALK = 6
_CACHE_CELLS = 1 << 16


def plus_quantile(
    scores: Array, weights: Array, folds: Index, centre: Array, scale: Array, needed: float
) -> Array:
    """For each new row, the smallest candidate with `needed` weight at or below it.

    `centre` and `scale` are (rows, folds). `folds` gives each score's column, and misses none.
    """
    rows, count = centre.shape
    if len(scores) <= _SMALL_FOLD * count:
        parts = [
            order_statistic(centre[r, folds] + scale[r, folds] * scores, weights, needed)
            for r in chunks(rows, len(scores), _CACHE_CELLS)
        ]
        return np.concatenate(parts)
    ladders = _Ladders.of(scores, weights, folds)
    found = np.empty(rows)
    for part in chunks(rows, count, max(_CACHE_CELLS, 1000 * count)):
        at, by = centre[part].T.copy(), scale[part].T.copy()
        found[part] = _walk(ladders, _approach(ladders, at, by, needed), at, by, needed)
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
class _Ladders:
    """Each fold's distinct scores in order and then infinity, end to end from `starts`.

    `below` is the weight of the fold's scores before each. `pooled` and `ranks` are all the scores
    in one order, and the weight up to each.
    """

    values: Array
    below: Array
    starts: Index
    pooled: Array
    ranks: Array

    @classmethod
    def of(cls, scores: Array, weights: Array, folds: Index) -> "_Ladders":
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
        places = np.empty(limits.shape, dtype=np.intp)
        for k, (start, end) in enumerate(pairwise(self.starts.tolist())):
            places[k] = self.values[start : end - 1].searchsorted(limits[k], "right")
        places += self.starts[:-1, None]
        return places


def _approach(ladders: _Ladders, centre: Array, scale: Array, needed: float) -> Index:
    """Places on the ladders, shape (folds, rows), with a little less than `needed` weight below.

    The first guesses take the folds to agree, which is nearly true of most models. Later ones
    interpolate in a bracket and halve it in turn, which ends whatever the folds and ties.
    """
    (count, total), starts = centre.shape, ladders.starts[:, None]
    found, rows = np.repeat(starts[:-1], total, axis=1), np.arange(total)
    slack = _LONGEST_WALK * ladders.ranks[-1] / len(ladders.ranks)
    target = max(needed - slack / 2, needed / 2)
    # For the low and the high end of each bracket: its value, the weight and the places below it.
    low, high = np.zeros((2, 3, total))
    low[0], low[2] = (centre + scale * ladders.values[starts[:-1]]).min(axis=0), starts[:-1].sum()
    high[0] = (centre + scale * ladders.values[starts[1:] - 2]).max(axis=0)
    high[1], high[2] = ladders.ranks[-1], (starts[1:] - 1).sum()
    aim = np.full(total, target)
    for step in range(200):
        guess = (low[0] + high[0]) / 2
        if step < 4:
            score = np.interp(aim, ladders.ranks, ladders.pooled)
            hoped = centre.mean(axis=0) + scale.mean(axis=0) * score
            guess = np.where((low[0] < hoped) & (hoped < high[0]), hoped, guess)
        elif step % 3:
            guess = low[0] + (high[0] - low[0]) * (target - low[1]) / (high[1] - low[1])
        places = ladders.search((guess - centre) / scale)
        tried = np.array([guess, ladders.below[places].sum(axis=0), places.sum(axis=0)])
        short = tried[1] < needed
        found[:, rows[short]] = places[:, short]
        low, high = np.where(short, tried, low), np.where(short, high, tried)
        far = np.flatnonzero((needed - low[1] > slack) & (high[2] - low[2] > count + 1))
        if not len(far):
            break
        rows, aim = rows[far], (aim + target - tried[1])[far]
        centre, scale, low, high = (part.take(far, axis=1) for part in (centre, scale, low, high))
    return found


def _walk(ladders: _Ladders, places: Index, centre: Array, scale: Array, needed: float) -> Array:
    """Take each row's least remaining candidate until the weight suffices."""
    total = places.shape[1]
    ahead = (centre + scale * ladders.values[places]).T.copy()
    lacking = needed - ladders.below[places].sum(axis=0)
    left = (ladders.starts[1:] - 1).sum() - places.sum(axis=0)
    found, rows = np.empty(total), np.arange(total)
    centre, scale, places = centre.ravel(), scale.ravel(), places.ravel()
    while len(rows):
        fold = ahead.take(rows, axis=0).argmin(axis=1)
        at = fold * total + rows
        found[rows], place = ahead[rows, fold], places[at] + 1
        places[at], ahead[rows, fold] = place, centre[at] + scale[at] * ladders.values[place]
        lacking, left = lacking - (ladders.below[place] - ladders.below[place - 1]), left - 1
        going = np.flatnonzero((lacking > 0) & (left > 0))
        rows, lacking, left = rows[going], lacking[going], left[going]
    return found
