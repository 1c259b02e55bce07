"""The bound of Titsias and Lawrence (2010), with each reading as the prior of its true input.

It is the sparse bound averaged over a normal posterior for each input, less that posterior's
divergence from the prior. The average is taken at sigma points, so any smooth kernel will do: a
point of weight w is a row of the sparse bound with the noise variance divided by w.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.core.shapes import LOG_ROOT_2PI
from halfwidth.gp.noisy.slopes import LOG_ERRORS, Noisy, SlopeFit
from halfwidth.gp.sparse_bound import SparseFit
from halfwidth.numerics.optimize import maximize


@dataclass(frozen=True)
class Beliefs:
    """Each true input's shift from its reading and its standard deviation, in units of `std`."""

    theta: Array
    log_errors: Array
    shift: Array
    log_width: Array


@dataclass(frozen=True)
class Bound:
    """`step` scales each shift so that the bound bends about equally along all of them."""

    noisy: Noisy
    Z: Array
    step: Array

    @cached_property
    def _rule(self) -> tuple[Array, Array]:
        """Points and positive weights; Gauss–Hermite's three for one input."""
        r = len(self.noisy.inputs)
        reach = max(r, 3)
        points = np.sqrt(reach) * np.vstack([np.zeros(r), np.eye(r), -np.eye(r)])
        weights = np.append(1 - r / reach, np.full(2 * r, 0.5 / reach))
        return points[weights > 0], weights[weights > 0]

    @cached_property
    def _stiffness(self) -> float:
        return float(np.sqrt(len(self.step)) / 2)

    def pack(self, at: Beliefs) -> Array:
        shared = self._stiffness * np.append(at.theta, at.log_errors)
        return np.concatenate([shared, (at.shift / self.step).ravel(), at.log_width.ravel()])

    def unpack(self, point: Array) -> Beliefs:
        ends = np.cumsum([len(self.noisy.problem.free), self.noisy.unknowns, self.step.size])
        theta, log_errors, shift, log_width = np.split(point, ends)
        shift, log_width = shift.reshape(self.step.shape), log_width.reshape(self.step.shape)
        return Beliefs(
            theta / self._stiffness, log_errors / self._stiffness, shift * self.step, log_width
        )

    def sparse_fit(self, at: Beliefs) -> SparseFit:
        problem, (points, weights) = self.noisy.problem, self._rule
        kernel, noise = problem.settings(at.theta)
        X = self.noisy.moved(self.noisy.std * (at.shift + points[:, None] * np.exp(at.log_width)))
        noise_var = (problem.known_var + noise**2) / weights[:, None]
        y = np.tile(problem.y, len(weights))
        return SparseFit(kernel, self.Z, np.concatenate(X), y, noise_var.ravel())

    def __call__(self, point: Array) -> tuple[float, Array]:
        noisy, at, (points, weights) = self.noisy, self.unpack(point), self._rule
        problem, width, spare = noisy.problem, np.exp(at.log_width), len(weights) - 1
        fit, noise = self.sparse_fit(at).gradient(noisy.inputs), problem.settings(at.theta)[1]
        # The sparse bound normalises every sigma point, where one row should count once.
        noise_var = problem.known_var + noise**2
        extra = spare * (np.log(noise_var) / 2 + LOG_ROOT_2PI) - np.log(weights).sum() / 2
        by_noise = 1 / weights @ fit.noise.reshape(len(weights), -1) + spare / (2 * noise_var)
        by_inputs = fit.inputs.reshape(len(weights), *width.shape) * noisy.std

        log_prior = at.log_errors if noisy.learned else np.zeros(1)
        prior_var, sizes = np.exp(2 * log_prior), np.exp(2 * at.log_errors)
        squares = (at.shift**2 + width**2) / prior_var
        divergence = ((squares - 1) / 2 + log_prior - at.log_width).sum()
        by_errors = (squares - 1).sum(axis=0)[: noisy.unknowns] - sizes
        gradient = [
            np.append(problem.gradient(fit.kernel, by_noise, noise), by_errors) / self._stiffness,
            (by_inputs.sum(axis=0) - at.shift / prior_var) * self.step,
            (by_inputs * points[:, None]).sum(axis=0) * width + 1 - width**2 / prior_var,
        ]
        value = problem.unit_free(fit.value + extra.sum()) - divergence - sizes.sum() / 2
        return float(value), np.concatenate([part.ravel() for part in gradient])


def tighten(start: SlopeFit, Z: Array) -> tuple[Beliefs, SparseFit]:
    noisy, (shift, left) = start.noisy, start.true_inputs()
    size = np.exp(start.log_errors) if noisy.learned else 1.0
    width = floats(size * np.sqrt(left))
    bound, ones = Bound(noisy, Z, width), np.ones_like(width)
    at = Beliefs(start.theta, start.log_errors, size * shift, np.log(width))
    if len(width) > 1:
        ends = zip(noisy.problem.bounds.T, LOG_ERRORS, (-30, 30), (-14, 3), strict=True)
        limits = [
            bound.pack(Beliefs(t, np.full(noisy.unknowns, e), s * ones, w * ones))
            for t, e, s, w in ends
        ]
        best = maximize(
            bound,
            bound.pack(at),
            np.column_stack(limits),
            size=3,
            tolerance=2e-5 * len(width),
            steps=300,
        )
        at = bound.unpack(best.at)
    return at, bound.sparse_fit(at)
