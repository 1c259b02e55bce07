"""How errors grow outside the data, as learned from a rehearsal.

At a distance D the 90% half-width h of the inside becomes √(h² + (rate·ramp(D))²). Errors were
seen to rise quickly at an edge and slowly after it, and the ramp does likewise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.core.state import Record

LEVEL = 0.9
_ONSET, _POWER = 0.05, 0.15
# How much an edge's own rate counts beside that of all edges, since the next edge is a new one.
_OWN = 0.85
# Edges differ, and too narrow costs far more than too wide.
_SAFETY = 1.25
_FLOOR = 0.7
# Between these distances, beyond any rehearsal, the model comes to know nothing.
_FAR = (2.5, 8.0)
_RATES = np.append(0, np.geomspace(1e-4, 4, 120))
# The 90% half-width around a flat guess, in spreads of the target: at the edge, and for each step.
_BLIND = (2.5, 1.645)


@dataclass(frozen=True)
class Edge:
    """A rehearsal in the direction `way`, which is a column of `Reach.steps`, and its rows.

    `half` is the half-width that the inside alone would have given, and `flat` the trees' mean.
    """

    way: int
    distance: Array
    mean: Array
    flat: Array
    error: Array
    half: Array
    mass: Array


def _ramp(distance: Array) -> Array:
    return floats(distance / (distance + _ONSET) * (1 + distance) ** _POWER)


def _rate(edge: Edge, size: float) -> float:
    """The one that gives this edge's rows the best interval score."""
    halves = np.hypot(edge.half, size * _RATES[:, None] * _ramp(edge.distance))
    scores = (halves + np.maximum(np.abs(edge.error) - halves, 0) / (1 - LEVEL)) @ edge.mass
    return size * float(_RATES[scores.argmin()])


@dataclass(frozen=True, eq=False)
class Growth(Record):
    """A rate for each direction. `centre` and `size` are the target's mean and its spread."""

    rates: Array
    centre: float
    size: float

    @classmethod
    def learn(
        cls, edges: Sequence[Edge], ways: int, half: float, centre: float, size: float
    ) -> "Growth":
        """`half` is the usual half-width inside. With no `edges`, errors reach `size` at once."""
        squares = floats([_rate(edge, size) ** 2 for edge in edges])
        pooled = float(squares.mean()) if edges else size**2
        rates, rehearsed = np.full(ways, pooled), np.array([edge.way for edge in edges])
        for way in np.unique(rehearsed):
            rates[way] += _OWN * (squares[rehearsed == way].mean() - pooled)
        # No rehearsal can show that the next step out is as easy as the last.
        return cls(_SAFETY * np.sqrt(rates + _FLOOR**2 * half * size), centre, size)

    def added_half(self, steps: Array) -> Array:
        squares = steps**2
        total = np.maximum(squares.sum(axis=1), 1e-300)
        return floats(np.sqrt(squares @ self.rates**2 / total) * _ramp(steps.max(axis=1)))

    def restrained(
        self, distance: Array, mean: Array, half: Array, flat: Array
    ) -> tuple[Array, Array]:
        """The mean and the half-width, passing to a `flat` guess where that would be narrower.

        A GP on nearly exact data can swing by dozens of spreads just past an edge, and says so. No
        more than the steepest plane through the data is to be feared there.
        """
        kept = 1 / (1 + (half / (self.size * (_BLIND[0] + _BLIND[1] * distance))) ** 4)
        outside = -np.expm1(-distance / _ONSET)
        return mean + outside * (1 - kept) * (flat - mean), half * kept ** (outside / 4)

    def ignorance(self, distance: Array, mean: Array) -> Array:
        """Far out, enough variance to span both the training targets and the extrapolated mean."""
        far = ((distance - _FAR[0]) / (_FAR[1] - _FAR[0])).clip(0, 1)
        return floats((far**2 * (3 - 2 * far)) ** 2 * (self.size**2 + (mean - self.centre) ** 2))
