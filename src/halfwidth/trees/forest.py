"""A sum of regression trees as plain arrays, which outlive the library that grew them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import CACHE_CELLS, Array, Index, chunks, floats
from halfwidth.core.errors import InputError


@dataclass(frozen=True)
class Tree:
    """Node 0 is the root. A row goes left if its `feature` is at most `value`.

    A leaf has the feature −1, and its `value` is its prediction.
    """

    feature: Index
    value: Array
    left: Index
    right: Index


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees end to end, with each child given as a step forward from its parent.

    Splits are on (X − `centre`) / `scale` in single precision. The prediction is `offset` plus the
    sum of the leaves reached.
    """

    roots: Index
    feature: Index
    value: Array
    child_offsets: Index
    centre: Array
    scale: Array
    offset: float

    def __post_init__(self) -> None:
        if (self.child_offsets[self.feature >= 0] < 1).any():
            raise InputError("A tree leads back on itself.")

    @classmethod
    def join(
        cls, trees: Sequence[Tree], centre: Array, scale: Array, offset: float, leaf_factor: float
    ) -> "Forest":
        feature = np.concatenate([tree.feature for tree in trees])
        value = np.concatenate([tree.value for tree in trees])
        gaps = [np.column_stack([t.left, t.right]) - np.arange(len(t.left))[:, None] for t in trees]
        child_offsets = np.concatenate(gaps) * (feature >= 0)[:, None]
        return cls(
            roots=np.cumsum([0, *(len(tree.feature) for tree in trees[:-1])]),
            feature=feature.astype(np.int32),
            value=np.where(feature < 0, value * leaf_factor, value),
            child_offsets=child_offsets.astype(np.int32),
            centre=centre,
            scale=scale,
            offset=offset,
        )

    def predict(self, X: Array) -> Array:
        return self.moments(X)[0]

    def moments(self, X: Array) -> tuple[Array, Array]:
        """The prediction and, for a forest that averages its trees, the variance among them."""
        inputs, count = standardized(X, self.centre, self.scale), len(self.roots)
        mean, variance = np.empty((2, len(X)))
        # The size of a chunk is a judgement, meant to fit a processor's cache.
        for rows in chunks(len(X), count, CACHE_CELLS):
            leaves = self._leaves(inputs[rows])
            mean[rows], variance[rows] = leaves.sum(axis=1), leaves.var(axis=1)
        return self.offset + mean, count**2 * variance

    def _leaves(self, X: Array) -> Array:
        nodes = np.tile(self.roots, len(X))
        row_start = np.repeat(np.arange(len(X)) * X.shape[1], len(self.roots))
        cells, child_offsets = X.ravel(), self.child_offsets.ravel()
        walking = np.flatnonzero(self.feature[nodes] >= 0)
        while len(walking):
            at = nodes[walking]
            goes_right = cells[row_start[walking] + self.feature[at]] > self.value[at]
            at += child_offsets[2 * at + goes_right]
            nodes[walking] = at
            walking = walking[self.feature[at] >= 0]
        return floats(self.value[nodes].reshape(len(X), -1))


def standardized(values: Array, centre: Array | float, scale: Array | float) -> Array:
    """Z-scores, rounded and within single precision, so that a change of units breaks no tie."""
    return np.round((values - centre) / scale, 9).clip(-1e30, 1e30).astype(np.float32).astype(float)
