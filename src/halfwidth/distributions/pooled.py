"""Predictions for different rows, as one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.distributions.families import Distribution
from halfwidth.distributions.prediction import Prediction


def pooled_prediction(parts: Sequence[Prediction], places: Sequence[Index]) -> Prediction:
    """The rows of each part stand at its `places`, which together number all the rows."""
    order = np.argsort(np.concatenate(places))
    variances = (
        None if any(own is None for own in each) else np.concatenate(each)[order]
        for each in zip(*(part._parts() for part in parts), strict=True)
    )
    return Prediction(
        Pooled(tuple(part._distribution for part in parts), tuple(places)), *variances
    )


def among(places: Sequence[Index], rows: Index) -> Iterator[tuple[int, Index, Index]]:
    """Each part that has some `rows`: its number, and their positions in it and in `rows`."""
    for k, at in enumerate(places):
        own = pd.Index(at).get_indexer(pd.Index(rows))
        if len(taken := np.flatnonzero(own >= 0)):
            yield k, own[taken], taken


@dataclass(frozen=True, eq=False)
class Pooled:
    """A `Distribution` whose rows come from `parts`, and stand at their `places`."""

    parts: tuple[Distribution, ...]
    places: tuple[Index, ...]

    def _spread(self, values: Array | float) -> Array:
        count = sum(map(len, self.places))
        return floats(np.broadcast_to(values, np.broadcast_shapes(np.shape(values), (count,))))

    def _each(self, method: str, argument: Array) -> Array:
        values = self._spread(argument)
        found = np.empty(values.shape)
        for part, at in zip(self.parts, self.places, strict=True):
            found[..., at] = getattr(part, method)(values[..., at])
        return found

    def moments(self) -> tuple[Array, Array]:
        order = np.argsort(np.concatenate(self.places))
        mean, variance = np.hstack([part.moments() for part in self.parts])[:, order]
        return mean, variance

    def cdf(self, z: Array) -> Array:
        return self._each("cdf", z)

    def sf(self, z: Array) -> Array:
        return self._each("sf", z)

    def quantile(self, p: Array) -> Array:
        return self._each("quantile", p)

    def logpdf(self, z: Array) -> Array:
        return self._each("logpdf", z)

    def crps(self, z: Array) -> Array:
        return self._each("crps", z)

    def stretched(self, factor: Array | float) -> "Pooled":
        pairs = zip(self.parts, self.places, strict=True)
        parts = tuple(part.stretched(self._spread(factor)[at]) for part, at in pairs)
        return Pooled(parts, self.places)

    def take(self, rows: Index) -> Distribution:
        parts, places = [], []
        for k, own, taken in among(self.places, rows):
            parts.append(self.parts[k].take(own))
            places.append(taken)
        return parts[0] if len(parts) == 1 else Pooled(tuple(parts), tuple(places))
