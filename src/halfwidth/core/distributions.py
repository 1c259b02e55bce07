"""Batches of n one-dimensional distributions: the formulas behind `Prediction`.

Arguments arrive checked, and broadcast against the n rows on their last axis.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.core.shapes import Normal, Shape, normal_mean_distance


class Distribution(Shape, Protocol):
    def moments(self) -> tuple[Array, Array]: ...

    def stretched(self, factor: Array | float) -> "Distribution":
        """The same, with each row's distances from its mean multiplied by `factor`."""

    def take(self, rows: Index) -> "Distribution": ...


@dataclass(frozen=True, eq=False)
class LocationScale:
    """loc + scale·Z. A scale of zero puts all the probability on `loc`."""

    loc: Array
    scale: Array
    shape: Shape

    def _divisor(self) -> Array:
        return np.where(self.scale > 0, self.scale, 1.0)

    def _z(self, y: Array) -> Array:
        return (y - self.loc) / self._divisor()

    def moments(self) -> tuple[Array, Array]:
        mean, variance = self.shape.moments()
        return self.loc + self.scale * mean, self.scale**2 * np.where(self.scale > 0, variance, 0)

    def cdf(self, z: Array) -> Array:
        return np.where(self.scale > 0, self.shape.cdf(self._z(z)), z >= self.loc)

    def sf(self, z: Array) -> Array:
        return np.where(self.scale > 0, self.shape.sf(self._z(z)), z < self.loc)

    def quantile(self, p: Array) -> Array:
        return floats(self.loc + self.scale * np.where(self.scale > 0, self.shape.quantile(p), 0))

    def logpdf(self, z: Array) -> Array:
        smooth = self.shape.logpdf(self._z(z)) - np.log(self._divisor())
        return np.where(self.scale > 0, smooth, np.where(z == self.loc, np.inf, -np.inf))

    def crps(self, z: Array) -> Array:
        smooth = self._divisor() * self.shape.crps(self._z(z))
        return np.where(self.scale > 0, smooth, np.abs(z - self.loc))

    def stretched(self, factor: Array | float) -> "LocationScale":
        shift = self.scale * (1 - factor) * self.shape.moments()[0]
        return LocationScale(self.loc + shift, self.scale * factor, self.shape)

    def take(self, rows: Index) -> "LocationScale":
        return LocationScale(self.loc[rows], self.scale[rows], self.shape)


@dataclass(frozen=True, eq=False)
class Mixture:
    """Mixtures of normals. `means` and `stds` are (n, members); `weights` add up to one."""

    means: Array
    stds: Array
    weights: Array

    def _members(self) -> LocationScale:
        return LocationScale(self.means, self.stds, Normal())

    def moments(self) -> tuple[Array, Array]:
        mean = self.means @ self.weights
        return mean, (self.stds**2 + (self.means - mean[:, None]) ** 2) @ self.weights

    def cdf(self, z: Array) -> Array:
        return np.minimum(self._members().cdf(z[..., None]) @ self.weights, 1)

    def sf(self, z: Array) -> Array:
        return np.minimum(self._members().sf(z[..., None]) @ self.weights, 1)

    def quantile(self, p: Array) -> Array:
        """By bisection, between the lowest and the highest of the members' own quantiles."""
        own = self._members().quantile(p[..., None])
        low, high = own.min(axis=-1), own.max(axis=-1)
        for _ in range(56):
            middle = low / 2 + high / 2
            reached = self.cdf(middle) >= p
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        return floats(np.where(p == 0, own.min(axis=-1), np.where(p == 1, own.max(axis=-1), high)))

    def logpdf(self, z: Array) -> Array:
        terms = self._members().logpdf(z[..., None]) + np.log(self.weights)
        return floats(special.logsumexp(terms, axis=-1))

    def crps(self, z: Array) -> Array:
        """E|Y − z| − E|Y − Y'| / 2, each a sum over members of the distance of a normal from 0."""
        score = _mean_distance(z[..., None] - self.means, self.stds) @ self.weights
        for k, weight in enumerate(self.weights):
            gaps = _mean_distance(
                self.means - self.means[:, [k]], np.hypot(self.stds, self.stds[:, [k]])
            )
            score -= weight / 2 * (gaps @ self.weights)
        return score

    def stretched(self, factor: Array | float) -> "Mixture":
        mean, by = (self.means @ self.weights)[:, None], floats(factor)[..., None]
        return Mixture(mean + by * (self.means - mean), by * self.stds, self.weights)

    def take(self, rows: Index) -> "Mixture":
        return Mixture(self.means[rows], self.stds[rows], self.weights)


def _mean_distance(mean: Array, std: Array) -> Array:
    divisor = np.where(std > 0, std, 1.0)
    return np.where(std > 0, std * normal_mean_distance(mean / divisor), np.abs(mean))
