"""Finding the leaves of many small trees at once, by QuickScorer (Lucchese et al., 2015).

Each leaf of a tree is one bit, from left to right. A test that sends a row right rules out the
leaves on its left, and the row ends in the first leaf that no test rules out. For one input, the
tests that do so depend only on where its value lies among all the thresholds, so their joint result
is read from a table.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from halfwidth.core.arrays import Array, Index, floats

# Budgets: the size of the tables, and how many of them are read for each level of a tree that
# walking down it would take instead.
_MOST_BYTES, _TABLES_FOR_A_LEVEL = 32_000_000, 8
_MOST_LEAVES = 64


@dataclass(frozen=True, eq=False)
class Lookup:
    """For each input that is used, its sorted `thresholds` and a table (thresholds + 1, trees)."""

    inputs: list[int]
    thresholds: list[Array]
    tables: list[Any]
    leaves: Array
    first_leaf: Index

    @classmethod
    def of(cls, roots: Index, feature: Index, value: Array, children: Index) -> "Lookup | None":
        """None if the trees are too large for it, or test too many inputs."""
        sizes = (np.diff(np.append(roots, len(feature))) + 1) // 2
        inputs = np.unique(feature[feature >= 0]).tolist()
        if sizes.max() > _MOST_LEAVES or not 0 < len(inputs) <= _TABLES_FOR_A_LEVEL * np.log2(
            sizes.max()
        ):
            return None
        kind = np.min_scalar_type(2 ** int(sizes.max()) - 1)
        thresholds = [np.unique(value[feature == j]) for j in inputs]
        if sum(map(len, thresholds)) * len(roots) * kind.itemsize > _MOST_BYTES:
            return None
        first, count = _leaf_ranges(roots, feature, children)
        tree, tables = np.searchsorted(roots, np.arange(len(feature)), side="right") - 1, []
        for j, own in zip(inputs, thresholds, strict=True):
            nodes = np.flatnonzero(feature == j)
            left = (
                (np.uint64(1) << count[children[nodes, 0]].astype(np.uint64)) - np.uint64(1)
            ) << first[nodes].astype(np.uint64)
            table = np.full((len(own) + 1, len(roots)), np.iinfo(kind).max, kind)
            np.bitwise_and.at(
                table, (np.searchsorted(own, value[nodes]) + 1, tree[nodes]), ~left.astype(kind)
            )
            tables.append(np.bitwise_and.accumulate(table))
        leaves, is_leaf, first_leaf = np.zeros(sizes.sum()), feature < 0, np.cumsum(sizes) - sizes
        leaves[(first_leaf[tree] + first)[is_leaf]] = value[is_leaf]
        return cls(inputs, thresholds, tables, leaves, first_leaf)

    def places(self, X: Array) -> Index:
        """Each row's place in each table, shape (inputs, n)."""
        return np.array(
            [
                np.searchsorted(own, X[:, j])
                for j, own in zip(self.inputs, self.thresholds, strict=True)
            ]
        )

    def values(self, places: Index) -> Array:
        """Shape (n, trees)."""
        bits = self.tables[0].take(places[0], axis=0)
        for table, own in zip(self.tables[1:], places[1:], strict=True):
            bits &= table.take(own, axis=0)
        below_first = np.bitwise_count(~bits & (bits - 1))
        return floats(self.leaves.take(below_first + self.first_leaf))


def _leaf_ranges(roots: Index, feature: Index, children: Index) -> tuple[Index, Index]:
    """For each node, the first of the leaves below it, and how many there are."""
    levels = [roots[feature[roots] >= 0]]
    while len(levels[-1]):
        below = children[levels[-1]].ravel()
        levels.append(below[feature[below] >= 0])
    first, count = np.zeros(len(feature), np.intp), np.ones(len(feature), np.intp)
    for nodes in levels[::-1]:
        count[nodes] = count[children[nodes]].sum(axis=1)
    for nodes in levels:
        left, right = children[nodes].T
        first[left], first[right] = first[nodes], first[nodes] + count[left]
    return first, count
