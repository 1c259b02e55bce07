"""The parts of a network: activations, output heads, and the layout of its weights.

Functions take the array library first, as `xp`, so that JAX trains with the very formulas that
NumPy predicts with. Outputs have the shape (..., rows, outputs), in standardised units.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from halfwidth.core.arrays import Array

# A judgement: far below any noise that single precision can learn, yet it keeps logarithms finite.
_LEAST_VARIANCE = 1e-8


class Activation(NamedTuple):
    value: Callable[[Any, Any], Any]
    slope: Callable[[Array], Array]


def _sigmoid(xp: Any, z: Any) -> Any:
    return 0.5 + 0.5 * xp.tanh(0.5 * z)


ACTIVATIONS = {
    "silu": Activation(
        lambda xp, z: z * _sigmoid(xp, z),
        lambda z: _sigmoid(np, z) * (1 + z * _sigmoid(np, -z)),
    ),
    "tanh": Activation(lambda xp, z: xp.tanh(z), lambda z: 1 - np.tanh(z) ** 2),
    "relu": Activation(lambda xp, z: xp.where(z > 0, z, 0), lambda z: (z > 0).astype(float)),
}


class Head(NamedTuple):
    """How many outputs a network has, how to read a mean and a variance from them, and its loss."""

    outputs: int
    read: Callable[[Any, Any], tuple[Any, Any]]
    loss: str


def mean_only(xp: Any, outputs: Any) -> tuple[Any, Any]:
    return outputs[..., 0], xp.ones_like(outputs[..., 0])


def mean_and_variance(xp: Any, outputs: Any) -> tuple[Any, Any]:
    """The std is a softplus, so that beyond the data it grows linearly and not exponentially."""
    return outputs[..., 0], xp.logaddexp(outputs[..., 1], 0) ** 2 + _LEAST_VARIANCE


def committee(xp: Any, outputs: Any) -> tuple[Any, Any]:
    """Each output is a prediction of its own, as in a shallow ensemble."""
    return outputs.mean(axis=-1), outputs.var(axis=-1, ddof=1) + _LEAST_VARIANCE


@dataclass(frozen=True)
class Architecture:
    """All that the compiled code depends on. `sizes` are the widths, from inputs to outputs."""

    sizes: tuple[int, ...]
    activation: str
    head: Head

    def layers(self, vector: Any) -> list[tuple[Any, Any]]:
        """Each layer's weights and biases, cut from the last axis of `vector`."""
        layers, at = [], 0
        for before, after in pairwise(self.sizes):
            end = at + before * after
            weights = vector[..., at:end].reshape(*vector.shape[:-1], before, after)
            layers.append((weights, vector[..., end : end + after]))
            at = end + after
        return layers

    def forward(self, xp: Any, layers: Any, X: Any) -> Any:
        """One member's outputs."""
        for depth, (weights, bias) in enumerate(layers):
            X = (ACTIVATIONS[self.activation].value(xp, X) if depth else X) @ weights + bias
        return X
