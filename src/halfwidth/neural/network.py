"""Trained networks as plain arrays: their outputs, last hidden layer and slopes, in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import CACHE_CELLS, Array, chunks, floats
from halfwidth.neural.architecture import ACTIVATIONS


@dataclass(frozen=True, eq=False)
class Networks:
    """Members of one shape. `weights` are (members, before, after), `biases` (members, after).

    They see (X − `centre`) / `scale`, and their outputs stand for (y − `offset`) / `target_scale`.
    """

    weights: list[Array]
    biases: list[Array]
    activation: str
    centre: Array
    scale: Array
    offset: float
    target_scale: float

    def features(self, X: Array) -> Array:
        """The last hidden layer, shape (members, n, width)."""
        return self._by_chunks(X, lambda rows: self._hidden(rows)[1])

    def outputs(self, X: Array) -> Array:
        """Shape (members, n, outputs)."""
        weights, biases = self.weights[-1], self.biases[-1][:, None]
        return self._by_chunks(X, lambda rows: self._hidden(rows)[1] @ weights + biases)

    def gradient(self, X: Array, outputs: slice) -> Array:
        """The gradient (n, d), in the user's units, of the mean over these outputs and members."""

        def backwards(rows: Array) -> Array:
            slope, layers = self.weights[-1][..., outputs].mean(-1)[:, None], self._hidden(rows)[0]
            for sums, weights in zip(layers[::-1], self.weights[-2::-1], strict=True):
                slope = (slope * ACTIVATIONS[self.activation].slope(sums)) @ weights.mT
            return floats(slope.mean(axis=0, keepdims=True))

        return floats(self._by_chunks(X, backwards)[0] * self.target_scale / self.scale)

    def _hidden(self, X: Array) -> tuple[list[Array], Array]:
        """Each hidden layer before its activation, and the last one after it."""
        sums, values = [], (X - self.centre) / self.scale
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            sums.append(values @ weights + biases[:, None])
            values = ACTIVATIONS[self.activation].value(np, sums[-1])
        return sums, values

    def _by_chunks(self, X: Array, work: Callable[[Array], Array]) -> Array:
        width = max(biases.size for biases in self.biases)
        return np.concatenate([work(X[rows]) for rows in chunks(len(X), width, CACHE_CELLS)], 1)
