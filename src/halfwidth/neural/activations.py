"""The hidden layers' functions, written once for NumPy and JAX, and their slopes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from halfwidth.core.arrays import Array


@dataclass(frozen=True)
class Activation:
    """`value` takes the array library, NumPy or JAX's, and an array of that library."""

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
