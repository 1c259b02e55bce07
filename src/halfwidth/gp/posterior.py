"""The posterior of a Gaussian process: mean = offset + k·α, variance = k** − |whiten(k)|²."""

from dataclasses import dataclass, field

import numpy as np

from halfwidth.core.arrays import Array, chunks
from halfwidth.core.state import Record
from halfwidth.gp import likelihood
from halfwidth.gp.kernels.base import ALL, Kernel
from halfwidth.numerics import linalg

_CACHE_CELLS = 1 << 15


class Posterior:
    """`X` holds the points that k is taken against."""

    kernel: Kernel
    X: Array
    alpha: Array
    offset: float

    def _whiten(self, cross: Array) -> Array:
        """Rows whose products are the covariance that the data explain. May overwrite `cross`."""
        raise NotImplementedError

    def _cross(self, X: Array) -> Array:
        cross, blocks = np.empty((len(X), len(self.X))), self.kernel._blocks(X, self.X)
        for rows in chunks(len(X), len(self.X), max(_CACHE_CELLS, 32 * len(self.X))):
            cross[rows] = blocks(rows, ALL)[0]
        return cross

    def mean(self, X: Array) -> Array:
        parts = [linalg.matvec(self._cross(X[r]), self.alpha) for r in chunks(len(X), len(self.X))]
        return self.offset + np.concatenate(parts)

    def moments(self, X: Array) -> tuple[Array, Array]:
        mean, variance = np.empty(len(X)), self.kernel._diagonal(X)[0].copy()
        for rows in chunks(len(X), len(self.X)):
            cross = self._cross(X[rows])
            mean[rows] = self.offset + linalg.matvec(cross, self.alpha)
            variance[rows] -= linalg.row_norms(self._whiten(cross))
        return mean, np.maximum(variance, 0)

    def covariance(self, X: Array) -> Array:
        explained = self._whiten(self._cross(X))
        covariance = self.kernel._matrix(X, X) - linalg.matmul(explained, explained.T)
        np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), 0))
        return (covariance + covariance.T) / 2


@dataclass(eq=False)
class ExactPosterior(Posterior, Record):
    """`y` is measured from `offset`. The n × n factor is not saved, but worked out again."""

    kernel: Kernel
    X: Array
    y: Array
    noise_var: Array
    offset: float
    factored: likelihood.Factored = field(init=False)

    def __post_init__(self) -> None:
        self.factored = likelihood.factorize(self.kernel, self.X, self.y, self.noise_var)
        self.alpha = self.factored.alpha

    def _whiten(self, cross: Array) -> Array:
        return linalg.whiten(self.factored.factor, cross)
