"""What the sampled models share: the priors on a kernel's settings, and their diagnostics."""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.core.errors import warn
from halfwidth.gp.problem import Problem
from halfwidth.numerics.nuts import Chains
from halfwidth.numerics.optimize import Objective, Optimum, maximize

# The standard deviation of each log setting around its start, which scales with the data.
_WIDTHS = {"length_scale": 1.2, "amplitude": 1.0, "noise": 1.2}
_NOISE_CENTRE = np.log(0.2)
FEWEST_EFFECTIVE = 40
COMPONENTS = 64


@dataclass(frozen=True)
class Diagnostics:
    """Whether an average over settings can be trusted.

    Attributes:
        method: "importance" or "nuts".
        effective_draws: How many independent draws the sample is worth, for the worst setting.
        r_hat: The largest split R̂ of a setting, near 1 if the chains agree. None without chains.
        divergences: How many NUTS steps broke down.
        converged: At least 40 effective draws, an R̂ of at most 1.1, and under 5% divergences.
    """

    method: str
    effective_draws: float
    r_hat: float | None
    divergences: int
    converged: bool

    @classmethod
    def of_chains(cls, chains: Chains, settings: int) -> "Diagnostics":
        """From the first `settings` dimensions, or from all if there are none."""
        effective = float(chains.effective[: settings or None].min())
        r_hat = float(chains.r_hat[: settings or None].max())
        sound = chains.divergences < 0.05 * chains.draws[..., 0].size
        converged = effective >= FEWEST_EFFECTIVE and r_hat <= 1.1 and sound
        return cls("nuts", effective, r_hat, chains.divergences, converged)

    def warn_if_poor(self) -> None:
        if not self.converged:
            warn(
                f"The sample of settings is poor ({self.effective_draws:.0f} effective draws); see "
                "diagnostics_. Raise n_draws before relying on the error bars."
            )


@dataclass(frozen=True)
class Prior:
    """Independent normals on θ. Beyond a setting's bounds the likelihood stays as at the bound."""

    centre: Array
    width: Array
    bounds: Array

    @classmethod
    def of(cls, problem: Problem) -> "Prior":
        centre = problem.start
        centre[problem.named("noise")] = _NOISE_CENTRE
        return cls(centre, floats([_WIDTHS.get(f.name, 1.0) for f in problem.free]), problem.bounds)

    @classmethod
    def for_few_rows(cls, problem: Problem) -> "Prior":
        """A few rows show only part of what a function does, and miss some of its noise."""
        prior = cls.of(problem)
        unstated = [j for j in problem.named("amplitude") if prior.centre[j] == 0]
        prior.centre[unstated], prior.centre[problem.named("noise")] = np.log(3.5), np.log(0.35)
        return cls(prior.centre, np.ones(len(prior.centre)), prior.bounds)

    def inside(self, theta: Array) -> Array:
        return theta.clip(*self.bounds.T)

    def log_density(self, theta: Array) -> float:
        return -0.5 * float((((theta - self.centre) / self.width) ** 2).sum())

    def gradient(self, theta: Array, by_likelihood: Array) -> Array:
        """Of the log posterior, given that of the log likelihood at `inside(theta)`."""
        pull = (self.centre - theta) / self.width**2
        return floats(by_likelihood * (theta == self.inside(theta)) + pull)

    def posterior(self, likelihood: Objective) -> Objective:
        def evaluate(theta: Array) -> tuple[float, Array]:
            value, gradient = likelihood(self.inside(theta))
            return value + self.log_density(theta), self.gradient(theta, gradient)

        return evaluate

    def climb(self, likelihood: Objective, start: Array) -> Optimum:
        """A mode of the posterior."""
        return maximize(self.posterior(likelihood), start, self.bounds, size=5)


def spaced(chains: Chains, count: int, settings: int) -> Array:
    """`count` evenly spaced draws, with the one whose settings are most typical first."""
    pooled = chains.draws.reshape(-1, chains.draws.shape[-1])
    kept = pooled[np.unique(np.linspace(0, len(pooled) - 1, count).astype(int))]
    return floats(kept[typical_first(kept[:, :settings])])


def typical_first(thetas: Array) -> Index:
    return np.argsort(np.abs(thetas - np.median(thetas, axis=0)).sum(axis=1), kind="stable")
