"""The variance that an input causes alone, and with others, and how sure each figure is."""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.effects.dependence import FEW_LEVELS, Dependence
from halfwidth.effects.sweep import Sweep

# An input that does nothing passes the first test or the second at most 5% of the time in all.
_ALONE, _JOINT = 0.04, 0.01
# A judgement: a polynomial of this degree follows a wave, given this many rows for each power.
_DEGREE, _ROWS_FOR_A_POWER = 5, 6


@dataclass(frozen=True, eq=False)
class Part:
    """A `variance`, with draws from which its `low` and its `high` bound are taken.

    Errors add to a variance on average, so plain draws would never reach down to 0. The low ones
    keep only the error in the size of the pattern that was found.
    """

    variance: float
    low: Array
    high: Array
    is_real: bool

    @classmethod
    def of(cls, variance: float, along: Array, squares: Array, chance: float) -> "Part":
        """From each draw's error `along` the pattern, and its whole mean square."""
        size, is_real = np.sqrt(variance), bool(variance > np.quantile(squares, 1 - chance))
        high = (variance + 2 * size * along + squares).clip(0)
        return cls(variance, (size + along).clip(0) ** 2 * is_real, high, is_real)

    def times(self, factor: float) -> "Part":
        return Part(factor * self.variance, factor * self.low, factor * self.high, self.is_real)


@dataclass(frozen=True, eq=False)
class Effect:
    """One input's `curve` and `remainder` (see `Sweep`), each with draws of its error."""

    sweep: Sweep
    values: Array
    curve: Array
    curve_errors: Array
    remainder: Array
    remainder_errors: Array

    @classmethod
    def of(
        cls, sweep: Sweep, values: Array, errors: Array, rows: int, rng: np.random.Generator
    ) -> "Effect":
        """`errors` are at the sweep's few rows, and `rows` is the number of rows in the data."""
        curve, small = sweep.curve(values), sweep.for_errors()
        curve_errors = small.curve(errors)
        if len(sweep.rows) < rows:
            # A sample of the rows gives another average than all of them would: a wild bootstrap.
            own = values - np.interp(sweep.at, sweep.grid, curve)
            each = sweep.curve(np.eye(len(own))[:, :, None] * own)
            signs = rng.standard_normal((len(errors), len(own)))
            curve_errors += signs @ each * np.sqrt(1 - len(own) / rows)
        return cls(
            sweep, values, curve, curve_errors, sweep.remainder(values), small.remainder(errors)
        )

    def alone(self) -> Part:
        weights, errors = self.sweep.weights, self.curve_errors
        variance = float(weights @ self.curve**2)
        along = errors @ (weights * self.curve) / (np.sqrt(variance) or 1)
        return Part.of(variance, along, errors**2 @ weights, _ALONE)

    def joint(self) -> Part:
        """What it causes through all its interactions."""
        weights = self.sweep.for_errors().cell_weights
        squares = (self.remainder_errors**2 * weights).sum(axis=(1, 2))
        variance = float((self.remainder**2 * self.sweep.cell_weights).sum())
        return Part.of(variance, self._along(self.remainder), squares, _JOINT)

    def with_other(self, dependence: Dependence, k: int) -> tuple[float, Array]:
        """The variance of the remainder that input k explains beyond chance, and its errors."""
        basis = _basis(dependence, k, self.sweep.rows)
        pattern, weights = basis @ (basis.T @ self.remainder), self.sweep.cell_weights
        whole = float((self.remainder**2 * weights).sum())
        left = float(((self.remainder - pattern) ** 2 * weights).sum())
        count, used = basis.shape
        return max(whole - left * count / max(count - used, 1), 0.0), self._along(pattern)

    def _along(self, pattern: Array) -> Array:
        few, weights = pattern[self.sweep.few], self.sweep.for_errors().cell_weights
        size = float(np.sqrt((few**2 * weights).sum()))
        return floats((self.remainder_errors * few * weights).sum(axis=(1, 2)) / (size or 1))


def _basis(dependence: Dependence, k: int, rows: Index) -> Array:
    """Orthonormal functions of input k at these rows."""
    values = dependence.values[rows, k]
    if dependence.is_text[k] or dependence.levels[k] <= FEW_LEVELS:
        terms = floats(values[:, None] == np.unique(values))
    else:
        scaled = 2 * (values - values.min()) / (np.ptp(values) or 1) - 1
        degree = int(np.clip(len(rows) // _ROWS_FOR_A_POWER, 1, _DEGREE))
        terms = np.polynomial.legendre.legvander(scaled, degree)
    axes, sizes, _ = np.linalg.svd(terms, full_matrices=False)
    return floats(axes[:, sizes > 1e-8 * sizes[0]])


def pair(first: Effect, second: Effect, dependence: Dependence, both: tuple[Part, Part]) -> Part:
    """Each input sees the pair from its side. Another input that merely resembles the true
    partner is seen from one side only, which the geometric mean removes.
    """
    sides = (
        first.with_other(dependence, second.sweep.j),
        second.with_other(dependence, first.sweep.j),
    )
    variance, along = (
        float(np.sqrt(sides[0][0] * sides[1][0])),
        min((s[1] for s in sides), key=np.var),
    )
    found = Part.of(variance, along, along**2, _JOINT)
    # What the model may have missed of both inputs' interactions could belong to this pair.
    unseen = min(((part.high - part.low) * (not part.is_real) for part in both), key=np.mean)
    return Part(variance, found.low, np.maximum(found.high, unseen), found.is_real)
