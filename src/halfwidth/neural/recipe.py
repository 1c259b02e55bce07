"""What to train, and for how long."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from halfwidth.neural.activations import ACTIVATIONS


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
