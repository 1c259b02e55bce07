"""The joint posterior of a kernel's settings, the inputs' errors, and the true inputs."""

from dataclasses import dataclass, replace

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.gp import likelihood
from halfwidth.gp.noisy.slopes import LOG_ERRORS, Noisy, SlopeFit
from halfwidth.gp.problem import Problem
from halfwidth.gp.sampling import Prior


@dataclass(frozen=True)
class Density:
    """A point holds θ, the log errors if they are learned, and u for each true input.

    An input lies u·std·exp(`loose`·log error) from its reading. Where the function is flat, `loose`
    is 1 and the input scales with the error; where the target pins the input down, it is 0. Either
    way u and the error are nearly independent (Papaspiliopoulos, Roberts and Sköld, 2007).
    """

    noisy: Noisy
    prior: Prior
    loose: Array

    @classmethod
    def around(cls, start: SlopeFit) -> tuple["Density", Array, Array]:
        """The density, a starting point, and a guess of each standard deviation."""
        noisy, (shift, left) = start.noisy, start.true_inputs()
        # The sampler cannot start at an error of nearly 0, where a fit may well end.
        log_errors = np.maximum(start.log_errors, -1.5)
        size = np.exp((1 - left) * log_errors) if noisy.learned else 1.0
        shared = np.append(start.theta, log_errors)
        scale = np.append(
            np.full(len(shared), min(2.5 / np.sqrt(len(left)), 0.7)), size * left**0.5
        )
        return cls(noisy, Prior.of(noisy.problem), left), np.append(shared, size * shift), scale

    @property
    def settings(self) -> int:
        return len(self.prior.centre) + self.noisy.unknowns

    def _split(self, point: Array) -> tuple[Array, Array, Array]:
        theta, log_errors, u = np.split(point, [len(self.prior.centre), self.settings])
        log_errors = log_errors if self.noisy.learned else np.zeros(1)
        return theta, log_errors, u.reshape(self.loose.shape)

    def _stretch(self, log_errors: Array) -> Array:
        return floats(
            self.noisy.std * np.exp(self.loose * np.minimum(log_errors, LOG_ERRORS[1] + 9))
        )

    def problem(self, point: Array) -> Problem:
        """The problem at this point's true inputs."""
        _, log_errors, u = self._split(point)
        return replace(self.noisy.problem, X=self.noisy.moved(u * self._stretch(log_errors)))

    def errors(self, point: Array) -> Array:
        return self.noisy.by_column(self.noisy.errors(self._split(point)[1]))

    def __call__(self, point: Array) -> tuple[float, Array]:
        (theta, log_errors, u), problem = self._split(point), self.problem(point)
        kernel, noise = problem.settings(self.prior.inside(theta))
        noise_var = problem.known_var + noise**2
        at = likelihood.with_gradient(
            kernel, problem.X, problem.y, noise_var, inputs=self.noisy.inputs
        )
        tight, sizes = 1 - self.loose, np.exp(2 * log_errors)
        precision, by_u = np.exp(-2 * tight * log_errors), at.inputs * self._stretch(log_errors)
        priors = (log_errors - sizes / 2).sum() - (precision * u**2 / 2 + tight * log_errors).sum()
        by_errors = (self.loose * by_u * u + tight * (precision * u**2 - 1)).sum(axis=0) + 1 - sizes
        gradient = [
            self.prior.gradient(theta, problem.gradient(at.kernel, at.noise, noise)),
            by_errors[: self.noisy.unknowns],
            (by_u - precision * u).ravel(),
        ]
        value = problem.unit_free(at.value) + self.prior.log_density(theta) + priors
        return float(value), np.concatenate(gradient)
