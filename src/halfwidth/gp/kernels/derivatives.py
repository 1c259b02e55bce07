"""A kernel matrix k(A, B) with its derivatives by the rows of A.

Gradients and Hessians come already summed over B with weights W, which is all that a posterior
needs, so nothing of size rows × rows × inputs is formed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, floats


class Derivatives:
    """`inputs` are positions of columns, and give the order of the derivatives."""

    K: Array

    def slope(self, j: int) -> Array:
        """∂k/∂a_j, shaped like K. The caller may overwrite it."""
        raise NotImplementedError

    def gradient(self, W: Array, inputs: Sequence[int]) -> Array:
        """Σ_b W·∂k/∂a, shape (rows, inputs). W may be one row, shared by all."""
        return np.column_stack([(W * self.slope(j)).sum(axis=1) for j in inputs])

    def hessian(self, W: Array, inputs: Sequence[int]) -> Array:
        return np.zeros((len(self.K), len(inputs), len(inputs)))


@dataclass
class SumDerivatives(Derivatives):
    left: Derivatives
    right: Derivatives

    def __post_init__(self) -> None:
        self.K = self.left.K + self.right.K

    def slope(self, j: int) -> Array:
        return self.left.slope(j) + self.right.slope(j)

    def gradient(self, W: Array, inputs: Sequence[int]) -> Array:
        return self.left.gradient(W, inputs) + self.right.gradient(W, inputs)

    def hessian(self, W: Array, inputs: Sequence[int]) -> Array:
        return self.left.hessian(W, inputs) + self.right.hessian(W, inputs)


@dataclass
class ProductDerivatives(Derivatives):
    left: Derivatives
    right: Derivatives

    def __post_init__(self) -> None:
        self.K = self.left.K * self.right.K

    def slope(self, j: int) -> Array:
        return self.left.slope(j) * self.right.K + self.left.K * self.right.slope(j)

    def gradient(self, W: Array, inputs: Sequence[int]) -> Array:
        left, right = self.left, self.right
        return left.gradient(W * right.K, inputs) + right.gradient(W * left.K, inputs)

    def hessian(self, W: Array, inputs: Sequence[int]) -> Array:
        left, right = self.left, self.right
        cross = np.stack([right.gradient(W * left.slope(j), inputs) for j in inputs], axis=1)
        own = left.hessian(W * right.K, inputs) + right.hessian(W * left.K, inputs)
        return floats(own + cross + cross.mT)
