"""The scale on which a model's answer is moved and stretched.

For a skewed or bounded distribution it is the warped scale, so that bounds and skew are kept. A
lump of probability, such as a yield of exactly zero, stays as it is. Only the rest is corrected.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.core.dispatch import Answer
from halfwidth.core.distributions import Distribution, Mixture
from halfwidth.core.lumped import Lumped
from halfwidth.core.prediction import Prediction
from halfwidth.core.warped import Warped
from halfwidth.updating.correction import Correction


@dataclass(frozen=True, eq=False)
class Placed:
    """The `centre` and `half`-width of each central interval, on that scale."""

    centre: Array
    half: Array

    @classmethod
    def of_interval(cls, interval: Array, mean: Array) -> "Placed":
        finite = np.isfinite(interval).all(axis=1)
        low, high = np.where(np.reshape(finite, (-1, 1)), interval, mean[:, None]).T
        return cls((low + high) / 2, np.where(finite, (high - low) / 2, np.inf))

    @classmethod
    def of(cls, distribution: Distribution, level: float) -> "Placed":
        while isinstance(distribution, Lumped | Warped):
            distribution = (
                distribution.rest if isinstance(distribution, Lumped) else distribution.inner
            )
        low, high = (distribution.quantile(floats(0.5 + side * level / 2)) for side in (-1, 1))
        return cls((low + high) / 2, (high - low) / 2)


def errors_and_halves(answer: Answer, y: Array, level: float) -> tuple[Array, Array]:
    """On that scale. A measurement on a lump has NaN for its error."""
    if answer.prediction is None:
        placed = Placed.of_interval(answer.interval, answer.mean)
        return y - placed.centre, placed.half
    part = answer.prediction._distribution
    placed, on_lump = Placed.of(part, level), np.zeros(len(y), dtype=bool)
    while isinstance(part, Lumped):
        on_lump, part = on_lump | (y == part.value), part.rest
    if isinstance(part, Warped):
        # A measurement beyond a bound must still count as a finite error.
        y = replace(part.warp, low=-np.inf, high=np.inf).forward(y)
    return np.where(on_lump, np.nan, y - placed.centre), placed.half


def corrected(prediction: Prediction, correction: Correction, level: float) -> Prediction:
    """Each part of the variance keeps its share."""
    placed = Placed.of(prediction._distribution, level)
    new = _moved(prediction._distribution, placed, correction)
    before, after = prediction._distribution.moments()[1], new.moments()[1]
    ratio = np.divide(
        after, before, out=np.ones(len(before)), where=(before > 0) & (before < np.inf)
    )
    return Prediction(
        new, *(None if part is None else part * ratio for part in prediction._parts())
    )


def corrected_ends(ends: Array, placed: Placed, correction: Correction) -> Array:
    """For a model with intervals only: ends or means, with a row for each of `placed`."""
    centre, ratios = placed.centre[:, None], correction.ratios(placed.half)[:, None]
    return floats(centre + np.reshape(correction.bias, (-1, 1)) + ratios * (ends - centre))


def _moved(distribution: Any, placed: Placed, correction: Correction) -> Any:
    if isinstance(distribution, Lumped):
        return replace(distribution, rest=_moved(distribution.rest, placed, correction))
    if isinstance(distribution, Warped):
        return Warped(_moved(distribution.inner, placed, correction), distribution.warp)
    ratios = correction.ratios(placed.half)
    shift = correction.bias + (1 - ratios) * (placed.centre - distribution.moments()[0])
    stretched = distribution.stretched(ratios)
    if isinstance(stretched, Mixture):
        return replace(stretched, means=stretched.means + shift[:, None])
    return replace(stretched, loc=stretched.loc + shift)
