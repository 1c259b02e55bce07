"""What to train, and for how long."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from halfwidth.neural.activations import ACTIVATIONS

# Steps in one call of the compiled code.
BLOCK = 50
# Adam's β₁, β₂ and ε, and the longest memory of the weights' running average.
FIRST_MEMORY, SECOND_MEMORY, _FLOOR, _LONGEST_MEMORY = 0.9, 0.99, 1e-8, 0.99


@dataclass(frozen=True)
class Design:
    """All that compiled code depends on. `sizes` runs from the inputs to the outputs."""

    sizes: tuple[int, ...]
    activation: str
    read: Callable[[Any, Any], tuple[Any, Any]]
    loss: str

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
        """One member's outputs, by the array library `xp`."""
        for depth, (weights, bias) in enumerate(layers):
            X = (ACTIVATIONS[self.activation].value(xp, X) if depth else X) @ weights + bias
        return X


@dataclass(frozen=True)
class Schedule:
    max_steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float

    def rates(self) -> Any:
        """A block of warming up, then half a cosine down to zero, and zeros to fill the block."""
        step = np.arange(-(-self.max_steps // BLOCK) * BLOCK)
        shape = np.minimum((step + 1) / BLOCK, (1 + np.cos(np.pi * step / self.max_steps)) / 2)
        return self.learning_rate * shape * (step < self.max_steps)

    def paces(self) -> Any:
        """Shape (blocks, steps, 4): Adam's rate and ε with its bias corrections folded in, the
        factor of the weight decay, and the running average's memory."""
        rates = self.rates()
        count = np.arange(1, len(rates) + 1)
        first, second = 1 - FIRST_MEMORY**count, np.sqrt(1 - SECOND_MEMORY**count)
        memory = np.minimum(count / (count + 9), _LONGEST_MEMORY)
        paces = [rates * second / first, _FLOOR * second, 1 - rates * self.weight_decay, memory]
        return np.column_stack(paces).astype(np.float32).reshape(-1, BLOCK, 4)
