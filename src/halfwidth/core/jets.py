"""Second-order jets: values with their gradients and Hessians, for forward differentiation."""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array


@dataclass(frozen=True)
class Jet:
    """`value` is (n,), `gradient` (n, r) and `hessian` (n, r, r)."""

    value: Array
    gradient: Array
    hessian: Array

    @classmethod
    def constant(cls, value: Array, inputs: int) -> "Jet":
        return cls(value, np.zeros((len(value), inputs)), np.zeros((len(value), inputs, inputs)))

    def __add__(self, other: "Jet") -> "Jet":
        return Jet(
            self.value + other.value, self.gradient + other.gradient, self.hessian + other.hessian
        )

    def __sub__(self, other: "Jet") -> "Jet":
        return self + other.times(-1)

    def __mul__(self, other: "Jet") -> "Jet":
        u, v = self.value[:, None], other.value[:, None]
        cross = _outer(self.gradient, other.gradient)
        hessian = u[..., None] * other.hessian + v[..., None] * self.hessian + cross + cross.mT
        return Jet(self.value * other.value, u * other.gradient + v * self.gradient, hessian)

    def times(self, factor: float) -> "Jet":
        return Jet(factor * self.value, factor * self.gradient, factor * self.hessian)

    def exp(self) -> "Jet":
        value = np.exp(self.value)
        hessian = value[:, None, None] * (self.hessian + _outer(self.gradient, self.gradient))
        return Jet(value, value[:, None] * self.gradient, hessian)


def _outer(a: Array, b: Array) -> Array:
    return a[:, :, None] * b[:, None, :]
