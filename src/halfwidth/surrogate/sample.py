"""Training rows as the stack sees them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from halfwidth.core import splits
from halfwidth.core.arrays import Array, Index
from halfwidth.core.encoding import Encoding
from halfwidth.core.frames import Column


@dataclass(frozen=True, eq=False)
class Sample:
    """`y` is on the warped scale. `groups` are the user's, and say how much each row weighs."""

    encoding: Encoding
    table: list[Column]
    y: Array
    groups: Index

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def X(self) -> Array:
        return self.encoding.encode(self.table)

    def take(self, rows: Index) -> "Sample":
        table = [column[rows] for column in self.table]
        return replace(self, table=table, y=self.y[rows], groups=self.groups[rows])

    def at_most(self, rows: int, rng: np.random.Generator) -> "Sample":
        return self if len(self) <= rows else self.take(splits.subsample(len(self), rows, rng))

    def without_copies(self) -> "Sample":
        """An exact copy of a row is no replicate, and would tell a GP that there is no noise."""
        copies = splits.identical_rows([*self.table, self.y])
        return self.take(np.sort(np.unique(copies, return_index=True)[1]))

    def inseparable(self) -> Index:
        """Groups, joined wherever one holds a copy of another's row.

        A held-out copy would teach the error bars to collapse on the training rows. But where
        settings repeat with other results too, equal rows are chance, and stay apart.
        """
        copies = splits.identical_rows([*self.table, self.y])
        distinct, count = copies.max() + 1, self.groups.max() + 1
        if distinct == len(self) or splits.identical_rows(self.table).max() + 1 < 0.8 * distinct:
            return self.groups
        links = (np.ones(len(self)), (self.groups, count + copies))
        graph = sparse.coo_array(links, shape=(count + distinct,) * 2)
        joined = csgraph.connected_components(graph, directed=False)[1][self.groups]
        return np.asarray(joined, dtype=np.intp) if np.ptp(joined) else self.groups
