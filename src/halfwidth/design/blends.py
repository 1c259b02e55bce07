"""The convex hull of the training rows, in the columns of a relation whose weights are estimates.

Masses fill a cubic metre by densities that the data show only roughly, and a search would exploit
the error. A blend of the training rows keeps every linear sum within their range, whatever its
weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import optimize

from halfwidth.core.arrays import Array, Mask, floats
from halfwidth.core.frames import Column
from halfwidth.domain.relations import Relation

# The distance from the hull that is only the solver's error, in standard deviations.
_TOLERANCE = 1e-7
_MOST_RECENT = 48  # This changes only the speed.


@dataclass(frozen=True, eq=False)
class Blends:
    """Each column of `rows` is a training row: its `columns` standardised, and then a 1."""

    columns: list[int]
    centre: Array
    scale: Array
    rows: Array
    _planes: list[Array] = field(default_factory=list)
    _recent: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, relations: Sequence[Relation], table: Sequence[Column]) -> "Blends | None":
        """None if every relation is exact or has whole weights, which leave nothing to estimate."""
        rough = (r for r in relations if not r.is_exact and (r.weights % 1).any())
        if not (columns := sorted({j for relation in rough for j in relation.columns})):
            return None
        X = floats(np.column_stack([table[j] for j in columns]))
        if len(X := np.unique(X[~np.isnan(X).any(axis=1)], axis=0)) <= len(columns):
            return None
        centre, scale = X.mean(axis=0), np.where(X.std(axis=0) > 0, X.std(axis=0), 1)
        return cls(columns, centre, scale, np.vstack([((X - centre) / scale).T, np.ones(len(X))]))

    def contains(self, points: Array) -> Mask:
        """A point that is outside leaves a separating plane, which rules out others cheaply."""
        standard = (points[:, self.columns] - self.centre) / self.scale
        wanted = np.column_stack([standard, np.ones(len(points))])
        planes = floats(self._planes).reshape(-1, wanted.shape[1])
        inside = np.asarray((wanted @ planes.T <= _TOLERANCE).all(axis=1))
        for i in range(len(points)):
            if inside[i] and (plane := self._separating_plane(wanted[i])) is not None:
                self._planes.append(plane)
                inside[i:] &= wanted[i:] @ plane <= _TOLERANCE
                inside[i] = False
        return inside

    def _separating_plane(self, point: Array) -> Array | None:
        """Non-negative least squares by column generation, from the rows that were used lately."""
        tried = self._recent or [0]
        while True:
            shares, distance = optimize.nnls(rows := self.rows[:, tried], point)
            if distance <= _TOLERANCE:
                used = [tried[k] for k in np.flatnonzero(shares)]
                self._recent[:] = list(dict.fromkeys([*used, *tried]))[:_MOST_RECENT]
                return None
            plane = floats(point - rows @ shares) / distance
            beyond = plane @ self.rows
            beyond[tried] = 0
            if beyond.max() <= _TOLERANCE:
                return plane
            tried = [*np.argsort(-beyond)[:8].tolist(), *tried]
