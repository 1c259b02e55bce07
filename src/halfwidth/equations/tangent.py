"""Changes in an equation's constants, as terms of a Gaussian process."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.gp.terms.base import Term
from halfwidth.gp.terms.points import Points
from halfwidth.gp.terms.prior import Hyperparameter
from halfwidth.numerics import linalg

# The key in `Points.columns`, which no encoded column has.
_KEY = -1
# The variance without any constant. It changes nothing, but leaves the solvers a matrix to factor.
_NOTHING = 1e-18
# Judgements, chosen on the design laws of benchmarks/equations.py: the median size of a steady and
# of a curved change in the constants, each with the standard deviation of its logarithm.
_STEADY, _CURVED = (0.4, 1.0), (0.15, 1.0)
# A judgement: that change levels off so many ranges from the middle of the data. Otherwise even a
# slight chance of it would sway the mean far outside them.
_REACH = 1.5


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
        return linalg.inner_products(left, right) if self.count else np.full((1, 1), _NOTHING)

    def variance(self, theta: Array, x: Array) -> Array:
        return floats(np.einsum("ij,ij->i", x, x)) if self.count else np.full(len(x), _NOTHING)


@dataclass(frozen=True, eq=False)
class VaryingConstants(Term):
    """What the equation misses if its constants are not constant, but change with the inputs.

    With q a row's tangent and u its coordinates, each scaled to a mean square length of 1, the
    covariance is q·q'·(steady²·u·u' + curved²·(u·u')²). A missing piece of a law goes on growing
    beyond the data, as this term does. A stationary kernel would fall back on the equation there.
    """

    count: int

    def read_columns(self, X: Array) -> dict[int, Array]:
        return {_KEY: X[:, X.shape[1] - self.count :]}

    def hyperparameters(self, points: Points) -> Sequence[Hyperparameter]:
        prior = Hyperparameter.log_normal
        return prior("steady_change", *_STEADY), prior("curved_change", *_CURVED)

    def features(self, points: Points) -> Array:
        u = points.coordinates / (1 + (points.coordinates / _REACH) ** 4) ** 0.25
        u *= (12 / max(u.shape[1], 1)) ** 0.5
        return np.hstack([points.columns[_KEY] / self.count**0.5, u])

    def _parts(self, theta: Array, tangents: Array, products: Array) -> tuple[Array, Array]:
        steady, curved = np.exp(2 * theta[..., 0]), np.exp(2 * theta[..., 1])
        both = tangents * products
        return np.multiply.outer(steady, both), np.multiply.outer(curved, both * products)

    def _between(self, theta: Array, left: Array, right: Array) -> tuple[Array, Array]:
        k = self.count
        return self._parts(theta, left[:, :k] @ right[:, :k].T, left[:, k:] @ right[:, k:].T)

    def covariance(self, theta: Array, left: Array, right: Array) -> Array:
        return floats(np.add(*self._between(theta, left, right)))

    def variance(self, theta: Array, x: Array) -> Array:
        lengths = ((own**2).sum(axis=1) for own in np.hsplit(x, [self.count]))
        return floats(np.add(*self._parts(theta, *lengths)))

    def slopes(self, theta: Array, x: Array) -> Sequence[Array]:
        return [2 * part for part in self._between(theta, x, x)]
