"""The two-factor interactions that a design could not reveal, and the doubt that they leave.

With M for the main effects' columns at the runs and Φ for the interactions', a combination Φ·γ
that lies in the span of M passes for main effects, or for nothing. So (Φ(x) − M(x)·M⁺·Φ)·γ is zero
at every run, and no result says anything about it. Such γ keep their normal prior. The function
that they give is added to the model: it has no mean, and its variance is zero at the runs.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from halfwidth.core.arrays import Array, Index, chunks, floats, root_mean_square
from halfwidth.core.findings import Finding
from halfwidth.data.aliasing import Aliasing
from halfwidth.data.frames import gaps
from halfwidth.data.inputs import Described
from halfwidth.data.levels import levels_of, nearest_level
from halfwidth.data.splits import identical_rows
from halfwidth.surrogate.labels import many_categories

# Judgements, checked by benchmarks/structure.py. An interaction's standard deviation combines these
# shares of its own contrast and of the usual one.
_OF_ITS_CONTRAST, _OF_THE_USUAL = 0.9, 0.5
# If its inputs were never changed together it has no contrast, and gets a share of the largest main
# effect. That is less if they were changed from a corner, where it has swollen their main effects.
_FROM_THE_CENTRE, _FROM_A_CORNER = 1.25, 0.8
# Budgets of time and memory: the encoded columns that take part, and the distinct runs.
_MOST_COLUMNS, _MOST_SETTINGS = 64, 256
# A singular value below this share of the largest is rounding.
_ROUNDING = 1e-7
# A judgement: in a design an interaction passes for about one main effect at most. Where it passes
# for more than this, ever larger singular values are dropped.
_LARGEST_ALIAS, _CUTOFFS = 2.5, (_ROUNDING, 0.01, 0.03, 0.1, 0.2)
# Beyond so many half ranges from the centre, the widening outside the data takes over.
_FARTHEST = 2.0


def allowance_finding() -> Finding:
    message = (
        "At combinations that were not tried, the intervals allow for either reading of aliased "
        "effects, and for interactions that the runs could not reveal."
    )
    cure = "A few runs at such combinations would narrow them."
    return Finding("unrevealed_interactions", message, "note", {}, cure)


@dataclass(frozen=True, eq=False)
class Coding:
    """Some encoded `columns` less their `centres`, times `factors`. A number runs from −1 to 1.

    Attributes:
        inputs: The input of each column.
        squared: The places in `columns` of the numbers that have three values or more.
    """

    columns: Index
    centres: Array
    factors: Array
    inputs: Index
    squared: Index

    @classmethod
    def learn(cls, table: Described) -> "Coding":
        """Inputs that are constant, have gaps, many categories or descriptors take no part."""
        X, sources, many = table.matrix, table.inputs.sources(), many_categories(table.inputs)
        whole = [2 * j for j, c in enumerate(table.columns) if not gaps(c).any() and j not in many]
        is_plain = np.isin(sources, whole) & ~table.inputs.is_described()
        columns = np.flatnonzero(is_plain & (np.ptp(X, axis=0) > 0))
        X, inputs = X[:, columns], sources[columns] // 2
        widths, is_number = np.bincount(inputs)[inputs], table.inputs.is_numeric[inputs]
        centres = np.where(is_number, (X.min(axis=0) + X.max(axis=0)) / 2, 1 / widths)
        # Two categories lie as far apart as the ends of a number do.
        factors = np.where(is_number, 2, 2**0.5) / np.ptp(X, axis=0)
        squared = np.flatnonzero([len(np.unique(own)) > 2 for own in X.T])
        return cls(columns, floats(centres), floats(factors), inputs, squared)

    @property
    def owners(self) -> Index:
        """The input of each column of M, and −1 for the constant."""
        return np.concatenate([[-1], self.inputs, self.inputs[self.squared]])

    @property
    def pairs(self) -> tuple[Index, Index]:
        """The two places in `columns` whose product each column of Φ is."""
        first, second = np.nonzero(self.inputs[:, None] < self.inputs)
        return first, second

    def effects(self, X: Array) -> tuple[Array, Array]:
        """M and Φ at these encoded rows."""
        u = ((X[:, self.columns] - self.centres) * self.factors).clip(-_FARTHEST, _FARTHEST)
        first, second = self.pairs
        mains = np.column_stack([np.ones(len(u)), u, u[:, self.squared] ** 2])
        return mains, u[:, first] * u[:, second]


@dataclass(frozen=True, eq=False)
class UnrevealedInteractions:
    """Each interaction has a normal prior, whose standard deviation is its one of the `sizes`.

    Attributes:
        aliases: M⁺·Φ, the main effects for which each interaction passes.
        revealed: Orthonormal columns: the combinations of γ / `sizes` that the runs do show.
    """

    coding: Coding
    sizes: Array
    aliases: Array
    revealed: Array

    @classmethod
    def learn(
        cls, table: Described, y: Array, aliasing: Aliasing
    ) -> "UnrevealedInteractions | None":
        """For the interactions that the `aliasing` names. Held-out rows can speak for the others.

        It is None if the runs reveal them all, or if the table is too large.
        """
        if not aliasing:
            return None
        table = _at_levels(table)
        coding = Coding.learn(table)
        if len(np.unique(coding.inputs)) < 2 or len(coding.columns) > _MOST_COLUMNS:
            return None
        settings = identical_rows(list(table.matrix[:, coding.columns].T))
        _, first, settings, counts = np.unique(settings, True, True, True)
        if len(first) > _MOST_SETTINGS:
            return None
        mains, products = coding.effects(table.matrix[first])
        inverse = _stable_inverse(mains, products)
        sizes = _prior_sizes(coding, mains, inverse, products, np.bincount(settings, y) / counts)
        named = {*aliasing.hidden, *itertools.chain(*aliasing.pairs)}
        pairs = zip(*(coding.inputs[places].tolist() for places in coding.pairs), strict=True)
        sizes[[pair not in named for pair in pairs]] = 0
        aliases = inverse @ products
        _, values, axes = linalg.svd((products - mains @ aliases) * sizes, full_matrices=False)
        revealed = axes[values > _ROUNDING * sizes.max() * len(first) ** 0.5].T
        if revealed.shape[1] == np.count_nonzero(sizes):
            return None
        return cls(coding, sizes, floats(aliases), floats(revealed))

    def _loadings(self, X: Array) -> Array:
        """The function is these times independent standard normal numbers."""
        mains, products = self.coding.effects(X)
        left = (products - mains @ self.aliases) * self.sizes
        return floats(left - left @ self.revealed @ self.revealed.T)

    def variance(self, X: Array) -> Array:
        found = np.empty(len(X))
        for rows in chunks(len(X), len(self.sizes)):
            found[rows] = (self._loadings(X[rows]) ** 2).sum(axis=1)
        return found

    def draws(self, X: Array, size: int, rng: np.random.Generator) -> Array:
        """Joint draws of the function, shape (size, n)."""
        normals, found = rng.standard_normal((size, len(self.sizes))), np.empty((size, len(X)))
        for rows in chunks(len(X), len(self.sizes)):
            found[:, rows] = normals @ self._loadings(X[rows]).T
        return found


def _at_levels(table: Described) -> Described:
    """A setting that was read back with some scatter reveals no more than its level does."""
    columns = list(table.columns)
    for j, column in enumerate(columns):
        if len(levels := levels_of(column)) and not gaps(column).any():
            columns[j] = levels[nearest_level(column, levels)]
    return Described(table.inputs, columns)


def _stable_inverse(mains: Array, products: Array) -> Array:
    """M⁺, without the combinations of main effects that the runs barely tell apart.

    Runs that nobody designed can have such, and noise would then pass for enormous effects.
    """
    for cutoff in _CUTOFFS:
        inverse = floats(np.linalg.pinv(mains, cutoff))
        if np.abs(inverse @ products).max() <= _LARGEST_ALIAS:
            break
    return inverse


def _prior_sizes(coding: Coding, mains: Array, inverse: Array, products: Array, y: Array) -> Array:
    """For each column of Φ, from the mean result y of each setting.

    An interaction's contrast is the root mean square of what it explains beyond its own two
    inputs. If it is aliased, that is the sum of all its aliases, each of which it may be.
    """
    owners, (first, second) = coding.owners, coding.pairs
    slopes, inputs = inverse @ (y - y.mean()), np.unique(coding.inputs)
    largest = max(np.ptp(mains[:, owners == j] @ slopes[owners == j]) / 2 for j in inputs)
    contrasts = np.full(products.shape[1], np.nan)
    for a, b in itertools.combinations(inputs, 2):
        own = (coding.inputs[first] == a) & (coding.inputs[second] == b)
        additive = linalg.orth(mains[:, np.isin(owners, (-1, a, b))], _ROUNDING)
        left = products[:, own] - additive @ (additive.T @ products[:, own])
        if np.abs(left).max() > _ROUNDING:
            contrasts[own] = np.linalg.norm(y @ linalg.orth(left, _ROUNDING)) / len(y) ** 0.5
    from_centre = np.sqrt(np.mean(products**2, axis=0)).clip(0, 1)
    sizes = largest * _FROM_THE_CENTRE * (_FROM_A_CORNER / _FROM_THE_CENTRE) ** from_centre
    if (is_seen := ~np.isnan(contrasts)).any():
        usual = root_mean_square(contrasts[is_seen])
        sizes[is_seen] = np.hypot(_OF_ITS_CONTRAST * contrasts[is_seen], _OF_THE_USUAL * usual)
    return floats(sizes)
