"""The part of the real function that another source explains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, floats
from halfwidth.distributions.warps import Warp
from halfwidth.gp.terms.base import Term
from halfwidth.gp.terms.points import Points
from halfwidth.gp.terms.prior import Hyperparameter
from halfwidth.surrogate.process.sources.emulator import Emulator

# Judgements, chosen on the design half of benchmarks/sources.py: the mean and the standard
# deviation of the slope between standardised results in unknown units; the median size of the bend
# and the standard deviation of its logarithm; the bend's length scale, in spreads of the source;
# and the standard deviation of the log odds of the repeatable share.
SLOPE, BEND, _BEND_LENGTH, _REPEATABLE_STD = (0.75, 0.3), (0.3, 0.8), 1.0, 1.5
# The share of the emulator's prior variance that rounding can take from its posterior covariance.
_ROUNDING = 1e-9
# A budget of precision: the most by which that covariance is stretched, and the shortest step over
# which the link's slope is taken, in spreads of the source.
_MOST_STRETCH, _SHORTEST_STEP = 3.0, 1e-4


@dataclass(frozen=True)
class Link:
    """From a source's results to the real results' warped scale, in spreads of the source there.

    It is (`warp`(`shift` + `factor`·y) − `centre`) / `spread`.
    """

    warp: Warp
    shift: float
    factor: float
    centre: float = 0.0
    spread: float = 1.0

    def __call__(self, y: Array) -> Array:
        return floats((self.warp.forward(self.shift + self.factor * y) - self.centre) / self.spread)


class AtRows(NamedTuple):
    """What the source says at some rows.

    Attributes:
        mean, residual: The emulator's mean, and the source's results there less that mean.
        linked_mean, linked_residual: The same through the link, whose local slope is `rate`.
        repeats, key: The count and the key from `Settings.at`.
        stretch: The factor from the error of the emulator's first draw to that of them all.
        variance: That of the latter error.
        rounding: A variance that keeps its covariance positive.
        errors: The emulator's `error_features`.
    """

    mean: Array
    residual: Array
    linked_mean: Array
    linked_residual: Array
    rate: Array
    repeats: Array
    key: Array
    stretch: Array
    variance: Array
    rounding: Array
    errors: Array

    @classmethod
    def of(cls, x: Array) -> "AtRows":
        count = len(cls._fields) - 1
        return cls._make([*x[:, :count].T, x[:, count:]])


@dataclass(frozen=True, eq=False)
class RelatedSource(Term):
    """`gain`·slope·u(x) + a smooth bend in u, where u is the source's function through the `link`.

    This is the autoregressive model of Kennedy and O'Hagan (2000), in the recursive form of Le
    Gratiet and Garnier (2014): u is the source's posterior, with its covariance, and the other
    terms are the discrepancy. So a source cannot spoil the hyperparameters of the real rows.

    What the emulator leaves unexplained may be noise, or may repeat at the same setting, as a
    simulator's does. A repeatable share q of it is part of u, and the real rows can show q. With r
    results at a setting, the weight w = q·r / (q·r + 1 − q) of their residual is then known.

    The hyperparameters are the slope, the logarithm of the bend's size, and the log odds of q.
    """

    emulator: Emulator
    link: Link
    gain: float

    has_offsets = True

    def hyperparameters(self, points: Points) -> Sequence[Hyperparameter]:
        return [
            Hyperparameter("source_slope", SLOPE[0] / self.gain, SLOPE[1] / self.gain),
            Hyperparameter.log_normal("source_bend", *BEND),
            Hyperparameter("repeatable", self.emulator.settings.repeatable, _REPEATABLE_STD),
        ]

    def read_columns(self, X: Array) -> dict[int, Array]:
        """What is slow to work out, followed by the rows. No encoded column has a negative key."""
        emulator = self.emulator
        (mean, std), (key, results, count) = emulator.moments(X), emulator.settings.at(X)
        step = np.sqrt(std**2 + emulator.noise_var / 2).clip(_SHORTEST_STEP * emulator.spread)
        below, above, linked = self.link(
            emulator.warp.backward(floats([mean - step, mean + step, results]))
        )
        linked_mean, rate, is_seen = (below + above) / 2, (above - below) / (2 * step), count > 0
        residual, linked_residual = is_seen * (results - mean), is_seen * (linked - linked_mean)
        known = [mean, residual, linked_mean, linked_residual, rate, count, key, std]
        return {-emulator.code: np.column_stack([*known, X])}

    def features(self, points: Points) -> Array:
        """In the order of `AtRows`."""
        own, at = points.columns[-self.emulator.code], AtRows._fields.index("stretch")
        std, (errors, variance, prior) = own[:, at], self.emulator.error_features(own[:, at + 1 :])
        stretch = np.minimum(std / np.sqrt(variance + _ROUNDING * prior), _MOST_STRETCH)
        rounding = stretch**2 * _ROUNDING * prior
        return np.column_stack([own[:, :at], stretch, stretch**2 * variance, rounding, errors])

    def slope(self, theta: Array) -> Array:
        return floats(self.gain * theta[..., :1])

    def known_share(self, theta: Array, count: Array) -> Array:
        """w, for so many results at each setting."""
        odds = np.exp(theta[..., 2:]) * count
        return floats(odds / (1 + odds))

    def repeatable_var(self, theta: Array) -> Array:
        return floats(self.emulator.noise_var * special.expit(theta[..., 2:]))

    def mean(self, theta: Array, x: Array) -> Array:
        rows = AtRows.of(x)
        u = rows.linked_mean + self.known_share(theta, rows.repeats) * rows.linked_residual
        return self.slope(theta) * u

    def mean_slopes(self, theta: Array, x: Array) -> Array:
        rows = AtRows.of(x)
        known, residual = self.known_share(theta, rows.repeats), rows.linked_residual
        by_slope = self.gain * (rows.linked_mean + known * residual)
        by_share = self.slope(theta) * known * (1 - known) * residual
        return floats([by_slope, np.zeros(len(x)), by_share])

    def error_parts(self, theta: Array, a: AtRows, b: AtRows) -> tuple[Array, Array, Array]:
        """The covariance of the error in the source's function, on its own warped scale: from the
        emulator, from the repeatable scatter, and for rounding.
        """
        left, right = (1 - self.known_share(theta, rows.repeats) for rows in (a, b))
        among = self.emulator.error_covariance(a.errors, b.errors)
        smooth = (left * a.stretch)[..., None] * among * (right * b.stretch)[..., None, :]
        is_same = a.key[:, None] == b.key
        scatter = (self.repeatable_var(theta) * left)[..., None] * is_same
        return smooth, scatter, a.rounding[:, None] * is_same

    def with_real(self, theta: Array, own: AtRows, real: AtRows) -> Array:
        """The covariance of the source's function at some rows with the real one at others."""
        return floats(self.slope(theta) * real.rate * sum(self.error_parts(theta, own, real)))

    def covariance(self, theta: Array, left: Array, right: Array) -> Array:
        a, b = AtRows.of(left), AtRows.of(right)
        errors = sum(self.error_parts(theta, a, b)) * np.outer(a.rate, b.rate)
        return floats(self.slope(theta)[..., None] ** 2 * errors + _bend(theta, a, b))

    def variance(self, theta: Array, x: Array) -> Array:
        rows = AtRows.of(x)
        unknown = 1 - self.known_share(theta, rows.repeats)
        errors = unknown**2 * rows.variance + self.repeatable_var(theta) * unknown + rows.rounding
        return floats((self.slope(theta) * rows.rate) ** 2 * errors + np.exp(2 * theta[..., 1:2]))

    def slopes(self, theta: Array, x: Array) -> Sequence[Array]:
        rows, slope = AtRows.of(x), self.slope(theta)
        rates, known = np.outer(rows.rate, rows.rate), self.known_share(theta, rows.repeats)
        smooth, scatter, rounding = self.error_parts(theta, rows, rows)
        by_share = (special.expit(-theta[2]) - known) * scatter - (known[:, None] + known) * smooth
        return [
            2 * slope * self.gain * rates * (smooth + scatter + rounding),
            2 * _bend(theta, rows, rows),
            slope**2 * rates * by_share,
        ]


def _bend(theta: Array, a: AtRows, b: AtRows) -> Array:
    distances = (a.linked_mean[:, None] - b.linked_mean) / _BEND_LENGTH
    return floats(np.exp(2 * theta[..., 1:2, None]) * np.exp(-np.minimum(distances**2 / 2, 100)))
