"""The models in the stack: a Gaussian process, two kinds of trees, a linear trend, and networks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, Mask, chunks, draw_seed, floats, spread
from halfwidth.core.encoding import Encoding
from halfwidth.core.frames import Column, gaps
from halfwidth.core.splits import count_groups
from halfwidth.core.state import Record
from halfwidth.neural.deep import DeepEnsemble
from halfwidth.surrogate.plan import Plan
from halfwidth.surrogate.sample import Sample
from halfwidth.surrogate.smoother import Smoother
from halfwidth.trees.forest import Forest
from halfwidth.trees.growing import grow_boosted_trees, grow_extra_trees

NAMES = ("gp", "extra_trees", "boosted_trees", "linear", "networks")
_DONORS = 24
_MOST_CELLS = 4_000_000
_MOST_STEPS = 30_000


@dataclass(frozen=True)
class Opinions:
    """What the members say about n rows.

    Attributes:
        means: Shape (n, members).
        doubts: Variances, shape (n, k): the GP's noise and its model's part, the scatter of the
            extra trees and, if there are networks, their own.
        gap_var: What the row's empty cells leave open.
    """

    means: Array
    doubts: Array
    gap_var: Array

    @property
    def flat(self) -> Array:
        """The extra trees' mean, which stays level beyond the data."""
        return self.means[:, NAMES.index("extra_trees")]


@dataclass(frozen=True, eq=False)
class Members(Record):
    """`donors` holds, for each column, some training values to try in place of a gap."""

    encoding: Encoding
    gp: Smoother
    extra_trees: Forest
    boosted_trees: Forest
    centre: Array
    slopes: Array
    offset: float
    networks: DeepEnsemble | None
    importance: Array
    donors: list[Column]

    @classmethod
    def fit(cls, sample: Sample, kernel: str, plan: Plan, seed: int) -> "Members":
        rng = np.random.default_rng(seed)
        rows = sample.at_most(max(_MOST_CELLS // len(sample.table), 20_000), rng)
        X, y, order = rows.X, rows.y, rng.permutation(len(rows))
        extra, importance = grow_extra_trees(X, y, draw_seed(rng), count=plan.trees)
        return cls(
            encoding=rows.encoding,
            gp=Smoother.fit(rows, importance, kernel, plan, rng),
            extra_trees=extra,
            boosted_trees=grow_boosted_trees(X, y, draw_seed(rng), rounds=plan.rounds),
            centre=X.mean(axis=0),
            slopes=_ridge(X, y),
            offset=float(y.mean()),
            networks=_networks(rows, draw_seed(rng)) if plan.networks else None,
            importance=importance,
            donors=[_donors(column[order]) for column in rows.table],
        )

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
            result.means[rows] = means.mean(axis=1)
            result.doubts[rows] = tried.doubts.reshape(len(rows), _DONORS, -1).mean(axis=1)
            result.gap_var[rows] = means.var(axis=1, ddof=1).max(axis=1)
        return result

    def _unknown(self, j: int, column: Column) -> Mask:
        names = self.encoding.categories[j]
        return gaps(column) if names is None else np.array([v not in names for v in column])

    def _complete(self, table: Sequence[Column]) -> Opinions:
        X = self.encoding.encode(table)
        (smooth, *doubts), (extra, scatter) = self.gp.predict(X), self.extra_trees.moments(X)
        trend = self.offset + ((X - self.centre) * self.slopes).sum(axis=1)
        means, doubts = [smooth, extra, self.boosted_trees.predict(X), trend], [*doubts, scatter]
        if self.networks is not None:
            mean, std = self.networks.predict(X, return_std=True)
            means, doubts = [*means, mean], [*doubts, std**2]
        return Opinions(np.column_stack(means), np.column_stack(doubts), np.zeros(len(X)))


def _donors(shuffled: Column) -> Column:
    known = shuffled[~gaps(shuffled)]
    return np.resize(known if len(known) else shuffled, _DONORS)


def _ridge(X: Array, y: Array) -> Array:
    from sklearn.linear_model import Ridge

    scale = spread(X)
    return floats(Ridge(1.0, solver="svd").fit((X - X.mean(axis=0)) / scale, y).coef_ / scale)


def _networks(rows: Sample, seed: int) -> DeepEnsemble:
    steps = min(int(150 * np.sqrt(len(rows))), _MOST_STEPS)
    model = DeepEnsemble(4, max_steps=steps, validation_size=0.1, random_state=seed)
    # A tenth of a few groups would be too little to stop on. The stack's folds keep them apart.
    groups = rows.groups if count_groups(rows.groups) >= 50 else np.arange(len(rows))
    return model.fit(rows.X, rows.y, groups=groups)
