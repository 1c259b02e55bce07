"""McHutchon and Rasmussen (2011): an input's error is extra noise, in proportion to the slope.

The slopes come from the fit and the fit from the slopes, so the two alternate.
"""

from dataclasses import dataclass, replace

import numpy as np

from halfwidth.core.arrays import Array, floats, spread
from halfwidth.gp import likelihood
from halfwidth.gp.posterior import ExactPosterior
from halfwidth.gp.problem import Problem
from halfwidth.gp.search import search
from halfwidth.numerics.optimize import Objective, maximize

_ROUNDS = 8
LOG_ERRORS = (-7.0, 2.0)


@dataclass(frozen=True)
class Noisy:
    """A problem whose columns at `inputs` are in error. `std` is (n, r).

    If `learned`, `std` is only the scale of a half-normal prior on each column's error.
    """

    problem: Problem
    inputs: list[int]
    std: Array
    learned: bool

    @property
    def unknowns(self) -> int:
        return len(self.inputs) * self.learned

    def errors(self, log_errors: Array) -> Array:
        return floats(self.std * np.exp(log_errors)) if self.learned else self.std

    def moved(self, shifts: Array) -> Array:
        """The inputs plus `shifts`, of shape (..., n, r)."""
        X = np.tile(self.problem.X, (*shifts.shape[:-2], 1, 1))
        X[..., self.inputs] += shifts
        return X

    def by_column(self, std: Array) -> Array:
        """The root mean square error of every column, exact ones included."""
        result = np.zeros(self.problem.X.shape[1])
        result[self.inputs] = np.sqrt(np.mean(std**2, axis=0))
        return result


@dataclass(frozen=True)
class SlopeFit:
    """`slopes` is (n, r), and `log_errors` is empty unless the errors are learned."""

    noisy: Noisy
    theta: Array
    log_errors: Array
    slopes: Array
    posterior: ExactPosterior

    def true_inputs(self) -> tuple[Array, Array]:
        """To first order: each true input's shift from its reading in standard errors, and the
        share of its prior variance that would be left if the function were known."""
        effect = self.slopes * self.noisy.errors(self.log_errors)
        left = 1 - effect**2 / self.posterior.noise_var[:, None]
        return effect * self.posterior.alpha[:, None], left.clip(1e-4, 1)

    def cautious(self, missed: float) -> "SlopeFit":
        """The same, with a noise variance of at least `missed`, and at least half of the scatter.

        Input errors can explain it all. The noise is then next to nothing, every bend of the
        function is a vast misfit, and a search that starts there leaps to calling everything noise.
        """
        problem = self.noisy.problem
        extra = ((self.slopes * self.noisy.errors(self.log_errors)) ** 2).sum(axis=1)
        scatter = problem.settings(self.theta)[1] ** 2 + float(extra.mean())
        theta = problem.louder(self.theta, max(scatter / 2, missed))
        return replace(self, theta=theta, posterior=problem.posterior(theta, extra))


def fit_slopes(problem: Problem, known: Array | None, rng: np.random.Generator) -> SlopeFit:
    """`known` holds the errors, (n, d). If None they are learned."""
    theta = search(problem, 0, rng)[0].at
    posterior = problem.posterior(theta)
    noisy = _pose(problem, known, posterior, problem.settings(theta)[1])
    log_errors = np.full(noisy.unknowns, -0.5)
    if not noisy.inputs:
        return SlopeFit(noisy, theta, log_errors, noisy.std, posterior)
    limits = np.vstack([problem.bounds, np.tile(LOG_ERRORS, (noisy.unknowns, 1))])
    slopes, point = posterior.gradient(problem.X, noisy.inputs), np.append(theta, log_errors)
    squares, rows = slopes**2, len(problem.y)
    for _ in range(_ROUNDS if rows > 1 else 0):
        # From far below, the noise has no gradient to come back by.
        point[len(theta) - 1] = max(point[len(theta) - 1], theta[-1] - 1)
        point = maximize(_objective(noisy, squares), point, limits, size=max(rows / 4, 4)).at
        theta, log_errors = np.split(point.copy(), [len(theta)])
        posterior = problem.posterior(theta, (squares * noisy.errors(log_errors) ** 2).sum(axis=1))
        slopes = posterior.gradient(problem.X, noisy.inputs)
        change = (slopes**2 - squares) / 2
        if ((np.abs(change) * noisy.std**2).sum(axis=1) / posterior.noise_var).mean() < 0.005:
            break
        squares += change
    return SlopeFit(noisy, theta, log_errors, np.sign(slopes) * np.sqrt(squares), posterior)


def _pose(problem: Problem, known: Array | None, plain: ExactPosterior, noise: float) -> Noisy:
    """The prior's scale is the error at which the inputs together would explain all the scatter.

    Along a straight line, input error cannot be told from noise; this prior then prefers noise.
    """
    if known is not None:
        inputs = np.flatnonzero(known.any(axis=0)).tolist()
        return Noisy(problem, inputs, known[:, inputs], learned=False)
    inputs = np.flatnonzero(np.ptp(problem.X, axis=0) > 0).tolist()
    if not inputs:
        return Noisy(problem, [], np.empty((len(problem.y), 0)), learned=False)
    steepness = len(inputs) * np.mean(plain.gradient(problem.X, inputs) ** 2, axis=0)
    scale = (steepness / noise**2 + (0.3 * spread(problem.X[:, inputs])) ** -2) ** -0.5
    return Noisy(problem, inputs, np.tile(scale, (len(problem.y), 1)), learned=True)


def _objective(noisy: Noisy, squares: Array) -> Objective:
    problem = noisy.problem

    def evaluate(point: Array) -> tuple[float, Array]:
        theta, log_errors = np.split(point, [len(problem.free)])
        (kernel, noise), extra = problem.settings(theta), squares * noisy.errors(log_errors) ** 2
        noise_var = problem.known_var + noise**2 + extra.sum(axis=1)
        at = likelihood.with_gradient(kernel, problem.X, problem.y, noise_var)
        sizes = np.exp(2 * log_errors)
        by_errors = 2 * (at.noise @ extra)[: noisy.unknowns] - sizes
        gradient = np.append(problem.gradient(at.kernel, at.noise, noise), by_errors)
        return problem.unit_free(at.value) - sizes.sum() / 2, gradient

    return evaluate
