"""The stack's Gaussian process, made for real tables: skewed inputs, copies, and groups."""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, Index, draw_seed, floats, spread
from halfwidth.core.splits import count_groups, subsample
from halfwidth.core.state import Record
from halfwidth.gp.exact import GaussianProcess
from halfwidth.gp.kernels.offset import GroupOffset
from halfwidth.gp.kernels.stationary import Matern

_MOST_ROWS = 1200
_NEW_GROUP = -1.0


@dataclass(frozen=True, eq=False)
class Smoother(Record):
    """`knees` holds, for each input, where its scale turns logarithmic, or 0 to leave it alone."""

    gp: GaussianProcess
    knees: Array

    @classmethod
    def fit(cls, X: Array, y: Array, groups: Index, rng: np.random.Generator) -> "Smoother":
        # An exact copy of a row is no replicate, and would tell the GP that there is no noise.
        distinct = np.sort(np.unique(np.column_stack([X, y]), axis=0, return_index=True)[1])
        rows = distinct[subsample(len(distinct), _MOST_ROWS, rng)]
        knees = floats([_knee(column) for column in X.T])
        kernel = Matern(nu=1.5, columns=list(range(X.shape[1])))
        gp = GaussianProcess(kernel, random_state=draw_seed(rng))
        if count_groups(groups[rows]) < 0.9 * len(rows):
            # Without this term, what a group shares looks like a function with short length scales.
            gp.kernel = kernel + GroupOffset(0.2 * float(spread(y)), columns=X.shape[1])
        inputs = np.column_stack([_warp(X[rows], knees), groups[rows]])
        return cls(gp.fit(inputs, y[rows], groups=groups[rows]), knees)

    def predict(self, X: Array) -> tuple[Array, Array, Array]:
        """The mean, the noise variance and the model's variance, for rows of new groups.

        A new group's offset cannot be learned from more rows, so it counts as noise.
        """
        p = self.gp.predict_dist(
            np.column_stack([_warp(X, self.knees), np.full(len(X), _NEW_GROUP)])
        )
        assert p.noise_var is not None
        assert p.model_var is not None
        offset = getattr(self.gp.kernel_, "right", None)
        shared = 0.0 if offset is None else offset.amplitude**2
        return p.mean, p.noise_var + shared, np.maximum(p.model_var - shared, 0)


def _knee(column: Array) -> float:
    """A positive input with a long upper tail, such as a time or a dose, acts on a log scale."""
    if column.min() <= 0 or column.max() < 10 * column.min():
        return 0.0
    return float(column.min()) if abs(_skew(np.log(column))) < _skew(column) - 0.5 else 0.0


def _skew(values: Array) -> float:
    return float(np.mean(((values - values.mean()) / spread(values)) ** 3))


def _warp(X: Array, knees: Array) -> Array:
    """asinh is the logarithm above the knee, and stays finite for new values at or below 0."""
    return np.where(knees > 0, np.arcsinh(X / np.where(knees > 0, knees, 1)), X)
