"""Conformity scores: how far a measurement lies outside a band, in units of the band's scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from halfwidth.core.arguments import Side, check_side
from halfwidth.core.arrays import Array, Data, Index, Mask, spread
from halfwidth.core.splits import group_weights


@dataclass(frozen=True, eq=False)
class Band:
    """What a model says before calibration. For a point prediction, `low` is `high`.

    An interval is [low − scale·threshold, high + scale·threshold].
    """

    low: Array
    high: Array
    scale: Array

    def edge(self, sign: int) -> Array:
        """The upper edge of sign·y."""
        return self.high if sign > 0 else -self.low


class Predictor(Protocol):
    def mean(self, table: Data) -> Array: ...
    def band(self, table: Data) -> Band: ...


@dataclass(frozen=True, eq=False)
class Tail:
    """The upper bound of sign·y takes the `level` threshold of these scores."""

    sign: int
    scores: Array
    level: float


@dataclass(frozen=True, eq=False)
class Scores:
    """How far each calibration row lay below and above its band. Inside, both are negative."""

    below: Array
    above: Array
    groups: Index

    @classmethod
    def of(cls, band: Band, y: Array, groups: Index) -> "Scores":
        return cls((band.low - y) / band.scale, (y - band.high) / band.scale, groups)

    def take(self, rows: Index | Mask) -> "Scores":
        return Scores(self.below[rows], self.above[rows], self.groups[rows])

    @property
    def weights(self) -> Array:
        return group_weights(self.groups)

    def tails(self, level: float, side: Side, symmetric: bool) -> list[Tail]:
        if check_side(side) == "lower":
            return [Tail(-1, self.below, level)]
        if side == "upper":
            return [Tail(1, self.above, level)]
        if symmetric:
            outside = np.maximum(self.below, self.above)
            return [Tail(-1, outside, level), Tail(1, outside, level)]
        return [Tail(-1, self.below, (1 + level) / 2), Tail(1, self.above, (1 + level) / 2)]


def intervals(tails: Sequence[Tail], reach: Callable[[Tail], Array], rows: int) -> Array:
    """Shape (n, 2), from each tail's upper bound of sign·y. An end without a tail is infinite."""
    bounds = np.tile([-np.inf, np.inf], (rows, 1))
    for tail in tails:
        bounds[:, int(tail.sign > 0)] = tail.sign * reach(tail)
    # Ends that cross leave an empty set, which any one point contains.
    crossed = bounds[:, 0] > bounds[:, 1]
    bounds[crossed] = bounds[crossed].mean(axis=1, keepdims=True)
    return bounds


def scale_floor(y: Array) -> float:
    """The least spread to divide by, so that a spread of 0 gives a finite score."""
    return 1e-8 * float(spread(y))
