"""Inner splits that imitate extrapolation: the ends of the leading columns, and whole clusters."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy import stats
from sklearn.exceptions import ConvergenceWarning

from halfwidth.core.arrays import Array, Index, Mask, draw_seed, spread
from halfwidth.core.splits import Split
from halfwidth.surrogate.sample import Sample
from halfwidth.trees.forest import standardized

_SHARE, _LARGEST_SHARE = 0.2, 0.4
_FEWEST_ROWS = 8
_CLUSTERS = 6


def edge_splits(
    sample: Sample, importance: Array, columns: int, rng: np.random.Generator
) -> list[tuple[int, Split]]:
    """Each with its direction, as a column of `Reach.steps`."""
    if len(sample) < _FEWEST_ROWS:
        return []
    X, width = sample.X, sample.X.shape[1]
    held = [
        (j + side * width, _end(sign * X[:, j]))
        for j in _leading(sample, importance)[:columns]
        for side, sign in enumerate((-1, 1))
    ]
    held += [(2 * width, rows) for rows in _clusters(X, importance, rng)][: columns // 2]
    usable = ((way, rows) for way, rows in held if 0 < rows.mean() <= _LARGEST_SHARE)
    found = ((way, _apart(rows, sample.groups, rng)) for way, rows in usable)
    return [(way, split) for way, split in found if len(split[0]) > 2]


def _leading(sample: Sample, importance: Array) -> list[int]:
    """Columns of three values or more, by their rank correlation and their use to the trees."""
    ranks = stats.rankdata(np.column_stack([sample.X, sample.y]), axis=0)
    ranks = (ranks - ranks.mean(axis=0)) / spread(ranks)
    merit = np.abs(ranks[:, -1] @ ranks[:, :-1]) / len(sample) + importance
    order = np.argsort(-merit.round(9), kind="stable")
    return [int(j) for j in order if len(np.unique(sample.X[:, j])) > 2]


def _end(values: Array) -> Mask:
    """The top fifth. Where many rows tie at its border, only those above them."""
    border = np.quantile(values, 1 - _SHARE, method="higher")
    rows = values >= border
    return np.asarray(rows if rows.mean() <= _LARGEST_SHARE else values > border)


def _clusters(X: Array, importance: Array, rng: np.random.Generator) -> Iterator[Mask]:
    """The outermost first."""
    from sklearn.cluster import KMeans

    points = standardized(X, X.mean(axis=0), spread(X)) * np.sqrt(importance)
    with warnings.catch_warnings():
        # Too few distinct rows give fewer clusters, which does no harm.
        warnings.simplefilter("ignore", ConvergenceWarning)
        found = KMeans(_CLUSTERS, n_init=1, random_state=draw_seed(rng)).fit(points)
    for k in np.argsort(-np.linalg.norm(found.cluster_centers_, axis=1)):
        if (rows := found.labels_ == k).mean() >= 0.05:
            yield rows


def _apart(edge: Mask, groups: Index, rng: np.random.Generator) -> Split:
    """No group on both sides. Where groups straddle the edge, some give up their inner rows to be
    tested, and the others their outer rows to fit."""
    inner = np.bincount(groups[~edge], minlength=groups.max() + 1)
    touching = rng.permutation(np.unique(groups[edge]))
    affordable = (np.cumsum(inner[touching]) <= _SHARE * inner.sum()) | (inner[touching] == 0)
    affordable[0] = True
    tested = np.isin(groups, touching[affordable])
    return np.flatnonzero(~edge & ~tested), np.flatnonzero(edge & tested)
