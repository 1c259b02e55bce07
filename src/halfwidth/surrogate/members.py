"""The models in the stack: a Gaussian process, extra trees, boosted trees and a linear trend."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, Index, Mask, chunks, draw_seed, floats, spread
from halfwidth.core.encoding import Encoding
from halfwidth.core.state import Record
from halfwidth.core.tables import Column, gaps
from halfwidth.surrogate.smoother import Smoother
from halfwidth.trees.forest import Forest
from halfwidth.trees.growing import grow_boosted_trees, grow_extra_trees

NAMES = ("gp", "extra_trees", "boosted_trees", "linear")
_DONORS = 24


@dataclass(frozen=True)
class Opinions:
    """Each member's mean, shape (n, members), and the variances of the GP.

    `model_var` also holds what the row's gaps leave open.
    """

    means: Array
    noise_var: Array
    model_var: Array


@dataclass(frozen=True, eq=False)
class Members(Record):
    """`donors` holds, for each column, some training values to try in place of a gap."""

    encoding: Encoding
    gp: Smoother
    forests: list[Forest]
    centre: Array
    slopes: Array
    offset: float
    donors: list[Column]

    @classmethod
    def fit(
        cls,
        encoding: Encoding,
        table: Sequence[Column],
        y: Array,
        groups: Index,
        rng: np.random.Generator,
    ) -> "Members":
        X = encoding.encode(table)
        gp = Smoother.fit(X, y, groups, rng)
        forests = [grow(X, y, draw_seed(rng)) for grow in (grow_extra_trees, grow_boosted_trees)]
        order = rng.permutation(len(y))
        donors = [_donors(column[order]) for column in table]
        return cls(encoding, gp, forests, X.mean(axis=0), _ridge(X, y), float(y.mean()), donors)

    def opinions(self, table: Sequence[Column]) -> Opinions:
        """A gap or an unknown category is filled by each donor in turn, and the results pooled."""
        result = self._complete(table)
        unknown = [self._unknown(j, column) for j, column in enumerate(table)]
        open_rows = np.flatnonzero(np.any(unknown, axis=0))
        for part in chunks(len(open_rows), _DONORS * len(table)):
            rows = open_rows[part]
            filled = [
                np.where(hole[rows, None], donors, column[rows, None]).ravel()
                for hole, donors, column in zip(unknown, self.donors, table, strict=True)
            ]
            tried = self._complete(filled)
            means = tried.means.reshape(len(rows), _DONORS, -1)
            within = tried.model_var.reshape(len(rows), _DONORS).mean(axis=1)
            result.means[rows] = means.mean(axis=1)
            result.model_var[rows] = within + means.var(axis=1, ddof=1).max(axis=1)
        return result

    def _unknown(self, j: int, column: Column) -> Mask:
        names = self.encoding.categories[j]
        return gaps(column) if names is None else np.array([v not in names for v in column])

    def _complete(self, table: Sequence[Column]) -> Opinions:
        X = self.encoding.encode(table)
        smooth, noise_var, model_var = self.gp.predict(X)
        trend = self.offset + ((X - self.centre) * self.slopes).sum(axis=1)
        means = np.column_stack([smooth, *(forest.predict(X) for forest in self.forests), trend])
        return Opinions(means, noise_var, model_var)


def _donors(shuffled: Column) -> Column:
    known = shuffled[~gaps(shuffled)]
    return np.resize(known if len(known) else shuffled, _DONORS)


def _ridge(X: Array, y: Array) -> Array:
    from sklearn.linear_model import Ridge

    scale = spread(X)
    return floats(Ridge(1.0, solver="svd").fit((X - X.mean(axis=0)) / scale, y).coef_ / scale)
