"""A sample of a kernel's settings from their posterior, for exact inputs."""

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.gp.problem import Problem
from halfwidth.gp.sampling import (
    COMPONENTS,
    FEWEST_EFFECTIVE,
    Diagnostics,
    Prior,
    spaced,
    typical_first,
)
from halfwidth.gp.search import search
from halfwidth.numerics import importance, nuts
from halfwidth.numerics.importance import Weighted


def average(
    problem: Problem, method: str, draws: int, rng: np.random.Generator
) -> tuple[Weighted, Diagnostics]:
    """Up to 64 weighted settings, led by the most typical."""
    prior = Prior.for_few_rows(problem)
    guesses = _guesses(problem, prior, rng)
    if method != "nuts":

        def log_density(theta: Array) -> float:
            value = problem.factorize(prior.inside(theta)).log_likelihood
            return problem.unit_free(value) + prior.log_density(theta)

        found = importance.sample(log_density, guesses, rng, wanted=draws)
        good = found.effective >= min(FEWEST_EFFECTIVE, draws)
        if good or method == "importance":
            kept = importance.thin(found, COMPONENTS)
            order = typical_first(kept.points)
            report = Diagnostics(
                "importance", found.effective, None, 0, found.effective >= FEWEST_EFFECTIVE
            )
            return Weighted(prior.inside(kept.points[order]), kept.weights[order]), report
    mode, covariance = guesses[0]
    density, scale = prior.posterior(problem.objective()), np.sqrt(covariance.diagonal())
    chains = nuts.sample(density, mode, scale, rng, draws=draws)
    points = prior.inside(spaced(chains, COMPONENTS, len(mode)))
    return Weighted(points, np.full(len(points), 1 / len(points))), Diagnostics.of_chains(
        chains, len(mode)
    )


def _guesses(problem: Problem, prior: Prior, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """A normal at each distinct mode, best first, and the prior itself for what they miss."""
    objective, units = problem.objective(), np.outer(prior.width, prior.width)
    starts = [optimum.at for optimum in search(problem, 0, rng)]
    modes = sorted((prior.climb(objective, at) for at in starts), key=lambda m: -round(m.value, 2))
    guesses: list[tuple[Array, Array]] = []
    for mode in modes:
        if all(np.abs(mode.at - mean).max() > 0.3 for mean, _ in guesses):
            bend = importance.curvature(prior.posterior(objective), mode.at)
            values, axes = np.linalg.eigh(bend * units)
            guesses.append((mode.at, axes / np.maximum(values, 1) @ axes.T * units))
    return [*guesses, (prior.centre, np.diag(prior.width**2))]
