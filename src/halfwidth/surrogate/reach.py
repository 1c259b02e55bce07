"""How far, and in which direction, a row lies outside the training rows."""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, floats, spread
from halfwidth.core.splits import count_groups
from halfwidth.core.state import Record
from halfwidth.domain.neighbours import nearest_rows
from halfwidth.surrogate.sample import Sample
from halfwidth.surrogate.smoother import bent, knees

_MOST_POINTS = 2000
_ORDINARY = 0.97
_LEAST_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class Reach(Record):
    """Columns are bent at their `knees`, and a unit of each counts for its `weights`.

    `points` are training rows in that measure. Nearly all have another group within `ordinary`.
    """

    knees: Array
    low: Array
    high: Array
    weights: Array
    points: Array
    ordinary: float

    @classmethod
    def learn(cls, sample: Sample, importance: Array, rng: np.random.Generator) -> "Reach":
        bends = knees(sample.X)
        X = bent(sample.X, bends)
        low, high = X.min(axis=0), X.max(axis=0)
        share = importance / importance.max() if importance.any() else np.ones(len(importance))
        weights = (high > low) * np.maximum(np.sqrt(share), _LEAST_WEIGHT) / spread(X)
        few = sample.at_most(_MOST_POINTS, rng).without_copies()
        points = (bent(few.X, bends) - low) * weights
        groups = few.groups if count_groups(few.groups) > 1 else np.arange(len(few))
        ordinary = np.quantile(nearest_rows(points, points, groups)[0], _ORDINARY)
        return cls(bends, low, high, weights, points, float(ordinary))

    def steps(self, X: Array) -> Array:
        """Shape (n, 2d + 1): below each column's range, above each, and away from all the rows.

        The unit is the standard deviation of the column that matters most.
        """
        values = bent(X, self.knees)
        below, above = ((gap * self.weights) for gap in (self.low - values, values - self.high))
        nearest = nearest_rows((values - self.low) * self.weights, self.points)[0]
        return floats(np.column_stack([below, above, nearest - self.ordinary]).clip(0, 1e12))
