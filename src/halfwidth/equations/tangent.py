"""The doubt about an equation's constants, as a term of a Gaussian process."""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.gp.terms.base import Term
from halfwidth.gp.terms.points import Points
from halfwidth.numerics import linalg

# The key in `Points.columns`, which no encoded column has.
_KEY = -1


@dataclass(frozen=True, eq=False)
class Tangent(Term):
    """The changes in the equation that small changes in its constants can make.

    The last `count` columns of a row are the equation's slopes, in any basis. Their weights have
    the prior standard deviation `size`. If that is large they are in effect free, as in universal
    kriging, and the marginal likelihood is the restricted one.
    """

    count: int
    size: float

    def read_columns(self, X: Array) -> dict[int, Array]:
        return {_KEY: X[:, X.shape[1] - self.count :]}

    def features(self, points: Points) -> Array:
        return self.size * points.columns[_KEY]

    def covariance(self, theta: Array, left: Array, right: Array) -> Array:
        return linalg.inner_products(left, right) if self.count else np.zeros((1, 1))

    def variance(self, theta: Array, x: Array) -> Array:
        return floats(np.einsum("ij,ij->i", x, x))
