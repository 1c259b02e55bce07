"""The kernel of Bayesian linear regression."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from halfwidth.core import vectors
from halfwidth.core.arrays import Array, floats, spread
from halfwidth.core.jets import Jet
from halfwidth.gp.kernels.base import Block, Blocks, Reference
from halfwidth.gp.kernels.derivatives import Derivatives
from halfwidth.gp.kernels.leaf import Default, LengthScaled
from halfwidth.numerics.linalg import matmul, row_norms


@dataclass(eq=False, repr=False)
class Linear(LengthScaled):
    """amplitude²·(1 + Σ (x − origin)·(x' − origin) / length_scale²): a plane.

    Its height at `origin` has the standard deviation `amplitude`, and its slopes amplitude /
    `length_scale`. `origin` is never fitted; if None it is the inputs' mean, or 0 in a model with
    `normalize=False`. The other settings are as for `RBF`.

    Examples:
        >>> model = hw.GaussianProcess(hw.kernels.Linear()).fit(X, y)
        >>> model.predict(new).round().tolist()
        [2.0]

    References:
        Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, chapter 4.
    """

    origin: Any = field(default=None, kw_only=True)

    def _defaults(self, data: Reference) -> dict[str, Default]:
        return {"length_scale": Default(spread(self._active_columns(data.X)), 1e4)}

    def _resolved(self, data: Reference) -> Self:
        kernel = super()._resolved(data)
        centre = kernel._active_columns(data.X).mean(axis=0) * data.centred
        given = centre if self.origin is None else self.origin
        kernel.origin = vectors.finite(given, "Linear's origin", len(centre))
        return kernel

    def _scaled(self, X: Array) -> Array:
        return floats((self._active_columns(X) - self.origin) / self.length_scale)

    def _blocks(self, A: Array, B: Array) -> Blocks:
        a, b, variance = self._scaled(A), self._scaled(B), self.amplitude**2

        def block(rows: slice, columns: slice) -> Block:
            K = variance * (1 + matmul(a[rows], b[columns].T))
            return K, lambda W: self._gradient(
                length_scale=-2 * variance * (a[rows] * matmul(W, b[columns])).sum(axis=0),
                amplitude=2 * (W * K).sum(),
            )

        return block

    def _diagonal(self, A: Array) -> Block:
        a, variance = self._scaled(A), self.amplitude**2
        k = variance * (1 + row_norms(a))
        return k, lambda w: self._gradient(
            length_scale=-2 * variance * (w[:, None] * a**2).sum(axis=0),
            amplitude=2 * (w * k).sum(),
        )

    def _slopes(self, X: Array) -> Array:
        """∂k(·, x)/∂a for each row x, by every input."""
        slopes = np.zeros_like(X)
        slopes[:, self._positions(X)] = self.amplitude**2 * self._scaled(X) / self.length_scale
        return slopes

    def _diagonal_jet(self, A: Array, inputs: Sequence[int]) -> Jet:
        curvature = np.zeros(A.shape[1])
        curvature[self._positions(A)] = 2 * (self.amplitude / self.length_scale) ** 2
        hessian = np.tile(np.diag(curvature[list(inputs)]), (len(A), 1, 1))
        return Jet(self._diagonal(A)[0], 2 * self._slopes(A)[:, inputs], hessian)

    def _derivatives(self, A: Array, B: Array) -> Derivatives:
        return _LinearDerivatives(self._matrix(A, B), self._slopes(B))


@dataclass
class _LinearDerivatives(Derivatives):
    K: Array
    slopes: Array

    def slope(self, j: int) -> Array:
        return np.tile(self.slopes[:, j], (len(self.K), 1))
