"""The stack inside the data: its mean, and how large its errors are there.

Several signs of difficulty are on offer: none (a constant), the size of held-out errors nearby,
the GP's own variance, the scatter of the trees, the networks' variance, and the members'
disagreement. The variance is the non-negative mix of them that makes held-out errors likeliest.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from halfwidth.core import splits
from halfwidth.core.arrays import Array, Index, draw_seed, floats, spread
from halfwidth.core.shapes import Calibrated
from halfwidth.core.state import Record
from halfwidth.surrogate import stacking
from halfwidth.surrogate.members import Opinions
from halfwidth.surrogate.sample import Sample
from halfwidth.trees.forest import Forest
from halfwidth.trees.growing import grow_extra_trees

# The shares of the variance that are expected beforehand, in the order of `_signs`.
_PRIOR_SHARES = np.array([0.25, 0.25, 0.15, 0.15, 0.05, 0.2])
_PRIOR_LOG_STD = 0.5
_DEGREES = 5.0


@dataclass(frozen=True)
class Inside:
    """`noise_var` is the part of `variance` that more rows would not remove."""

    mean: Array
    variance: Array
    noise_var: Array


@dataclass(frozen=True, eq=False)
class ErrorModel(Record):
    """`local` gives the size of errors from the inputs and the mean, and is `usual` on average.

    `shape` has a variance of 1.
    """

    weights: Array
    local: Forest
    usual: float
    mix: Array
    shape: Calibrated

    @classmethod
    def learn(
        cls, held: Sample, said: Opinions, rng: np.random.Generator
    ) -> tuple["ErrorModel", Inside]:
        """From what members `said` of rows that they had not seen. Also its view of those rows."""
        y, groups, count = held.y, held.groups, len(held)
        parts = splits.folds(groups if np.ptp(groups) else np.arange(count), 5, rng)
        weights = np.empty(said.means.shape)
        for others, own in parts:
            # From the other folds only, so that no row chooses its own weights, or its own size.
            weights[own] = stacking.stack_weights(said.means[others], y[others], groups[others])
        mean, disagreement = stacking.combine(said.means, weights)
        error, inputs, sizes = y - mean, np.column_stack([held.X, mean]), np.empty(count)
        for others, own in parts:
            sizes[own] = _sizes(inputs[others], error[others], rng).predict(inputs[own])
        signs = _signs(said, sizes, disagreement)
        mix = _mix(signs, said.gap_var, error, groups, 1e-6 * float(spread(y)))
        shape = stacking.error_shape(error / np.sqrt(signs @ mix + said.gap_var), groups)
        factor = shape.moments()[1]
        model = cls(
            weights=stacking.stack_weights(said.means, y, groups),
            local=_sizes(inputs, error, rng),
            usual=float(np.sqrt(np.mean(sizes**2))),
            mix=mix * factor,
            shape=Calibrated(shape.scores, shape.values / np.sqrt(factor)),
        )
        return model, model._inside(said, mean, sizes, disagreement)

    def inside(self, said: Opinions, X: Array) -> Inside:
        mean, disagreement = stacking.combine(said.means, self.weights)
        sizes = self.local.predict(np.column_stack([X, mean]))
        return self._inside(said, mean, sizes, disagreement)

    def _inside(self, said: Opinions, mean: Array, sizes: Array, disagreement: Array) -> Inside:
        """Held-out errors give the whole. The GP, with its noise made local, gives the parts."""
        variance = _signs(said, sizes, disagreement) @ self.mix
        noise = said.doubts[:, 0] * ((sizes / self.usual) ** 2 if self.usual else 1)
        whole = noise + said.doubts[:, 1] + disagreement
        share = np.divide(noise, whole, out=np.ones_like(whole), where=whole > 0)
        return Inside(mean, variance + said.gap_var, share * variance)


def _sizes(X: Array, error: Array, rng: np.random.Generator) -> Forest:
    leaf = max(8, int(np.sqrt(len(error)) / 2))
    return grow_extra_trees(X, np.abs(error), draw_seed(rng), count=40, leaf=leaf)[0]


def _signs(said: Opinions, sizes: Array, disagreement: Array) -> Array:
    own = said.doubts[:, 1:]
    return np.column_stack([np.ones(len(sizes)), sizes**2, own[:, 0], disagreement, own[:, 1:]])


def _mix(signs: Array, fixed: Array, error: Array, groups: Index, least: float) -> Array:
    """By Student's likelihood, which an outlier cannot steer, under a log-normal prior."""
    mass = splits.group_weights(groups)
    size = max(float(np.average(error**2, weights=mass)), least**2)
    # A sign that was next to nothing on all these rows must not be blown up to explain them.
    units = np.append(1, np.maximum(signs[:, 1:].mean(axis=0), 0.02 * size))
    signs, squares, prior = signs / units, error**2 / size, np.log(_PRIOR_SHARES[: len(units)])

    def loss(theta: Array) -> tuple[float, Array]:
        terms = signs * np.exp(theta)
        variance = terms.sum(axis=1) + fixed / size
        ratio, stray = squares / variance / _DEGREES, (theta - prior) / _PRIOR_LOG_STD
        value = mass @ (np.log(variance) + (_DEGREES + 1) * np.log1p(ratio)) + stray @ stray
        slope = mass * (1 - (_DEGREES + 1) * ratio / (1 + ratio)) / variance
        return float(value) / 2, slope @ terms / 2 + stray / _PRIOR_LOG_STD

    bounds = [(-12, 5)] * len(prior)
    found = optimize.minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12)
    return floats(np.exp(found.x) * size / units)
