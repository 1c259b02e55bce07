"""The CV+ quantile, without the matrix of all training rows against all new rows.

For a new row, each training row of fold k offers the candidate centre[k] + scale[k]·score. Within
a fold the candidates are in the order of the scores, so counting those below a value is a search.
"""

from collections.abc import Sequence

import numpy as np

from halfwidth.conformal.quantile import running_weight
from halfwidth.core.arrays import Array, chunks, floats

# A bisection takes about this many searches in each fold, so smaller folds are simply sorted.
_SMALL_FOLD = 8


def plus_quantile(
    scores: Sequence[Array], weights: Sequence[Array], centre: Array, scale: Array, needed: float
) -> Array:
    """For each new row, the smallest candidate with `needed` weight at or below it.

    `scores` and `weights` hold an array for each fold. `centre` and `scale` are (folds, rows).
    """
    sizes = [len(fold) for fold in scores]
    if np.mean(sizes) > _SMALL_FOLD:
        return _by_bisection(scores, weights, centre, scale, needed)
    fold = np.repeat(np.arange(len(sizes)), sizes)
    every, mass = np.concatenate(scores), np.concatenate(weights)
    parts = []
    for rows in chunks(centre.shape[1], len(fold)):
        candidates = centre[fold, rows].T + scale[fold, rows].T * every
        parts.append(_select(candidates, np.broadcast_to(mass, candidates.shape), floats(needed)))
    return np.concatenate(parts)


def _select(candidates: Array, weights: Array, needed: Array) -> Array:
    order = np.argsort(candidates, axis=1)
    running = running_weight(np.take_along_axis(weights, order, axis=1))
    rows = np.arange(len(order))
    reached = running >= np.minimum(needed, running[:, -1])[:, None]
    return floats(candidates[rows, order[rows, reached.argmax(axis=1)]])


def _by_bisection(
    scores: Sequence[Array], weights: Sequence[Array], centre: Array, scale: Array, needed: float
) -> Array:
    """Narrow a bracket until each fold has at most one distinct candidate in it; sort those."""
    values, below = [], []
    for fold, mass in zip(scores, weights, strict=True):
        distinct, which = np.unique(fold, return_inverse=True)
        values.append(distinct)
        below.append(np.append(0, running_weight(floats(np.bincount(which, mass)))))
    low = (centre + scale * np.array([[v[0]] for v in values])).min(axis=0)
    high = (centre + scale * np.array([[v[-1]] for v in values])).max(axis=0)
    # The bracket holds values[k][first[k]:last[k]].
    first = np.zeros(centre.shape, dtype=np.intp)
    last = first + np.array([[len(v)] for v in values])
    open_rows = np.arange(centre.shape[1])
    # Candidates that outlast this many halvings differ only by rounding.
    for _ in range(80):
        open_rows = open_rows[(last[:, open_rows] - first[:, open_rows]).max(axis=0) > 1]
        if not len(open_rows):
            break
        middle = (low[open_rows] + high[open_rows]) / 2
        limits = (middle - centre[:, open_rows]) / scale[:, open_rows]
        counts = np.array([v.searchsorted(t, "right") for v, t in zip(values, limits, strict=True)])
        enough = sum(w[c] for w, c in zip(below, counts, strict=True)) >= needed
        down, up = open_rows[enough], open_rows[~enough]
        high[down], last[:, down] = middle[enough], counts[:, enough]
        low[up], first[:, up] = middle[~enough], counts[:, ~enough]
    top = np.array([v[np.maximum(j - 1, 0)] for v, j in zip(values, last, strict=True)])
    before, after = (
        np.array([w[j] for w, j in zip(below, at, strict=True)]) for at in (first, last)
    )
    candidates = np.where(last > first, centre + scale * top, np.inf)
    return _select(candidates.T, (after - before).T, needed - before.sum(axis=0))
