"""Maximising the marginal likelihood, which often has several optima, from screened starts.

A large data set starts from the optimum of a subsample, so that few costly steps are left. All the
numbers here are judgements. benchmarks/gp_fit.py compares the optima with scikit-learn's.
"""

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.core.splits import subsample
from halfwidth.gp.problem import Problem
from halfwidth.numerics.optimize import Optimum, maximize

# Each start is a pair of factors, on the default length scales and on the default noise.
_SMOOTH_STARTS = ((1, 1), (0.4, 1), (2.5, 0.3), (1, 0.3))
_WIGGLY_STARTS = ((0.15, 0.3), (0.04, 0.3), (0.01, 0.3))
# With few rows, local optima are common and cheap to find, so three starts are optimised.
_FEW_ROWS = 60
_SUBSAMPLE_ROWS = 200
# The likelihood is flat along a very long length scale, so more rows could not pull it back.
_LONGEST_CARRIED_OVER = np.log(5.0)


def local_optimum(problem: Problem, start: Array) -> Optimum:
    rows = len(problem.y)
    tolerance = float(np.clip(rows * 2e-6, 1e-5, 2e-3))
    objective, curvature = problem.objective(), max(rows / 4, 4)
    return maximize(objective, start, problem.bounds, curvature=curvature, tolerance=tolerance)


def search(problem: Problem, restarts: int, rng: np.random.Generator) -> list[Optimum]:
    """The optima found on all the rows, best first."""
    rows = len(problem.y)
    # One row says nothing about scatter, and its likelihood would shrink every variance to 0.
    if rows == 1 or not problem.free:
        return [Optimum(problem.start, 0.0)]
    if rows > 2 * _SUBSAMPLE_ROWS:
        smaller = problem.take(subsample(rows, max(rows // 3, _SUBSAMPLE_ROWS), rng))
        theta, lengths = search(smaller, restarts, rng)[0].at, problem.positions("length_scale")
        cap = np.maximum(problem.start[lengths], _LONGEST_CARRIED_OVER)
        theta[lengths] = np.minimum(theta[lengths], cap)
        starts = [theta]
    elif rows > _FEW_ROWS:
        starts = [_screen(problem, _SMOOTH_STARTS)[0].at, *_random_starts(problem, restarts, rng)]
    else:
        screened = _screen(problem, _SMOOTH_STARTS + _WIGGLY_STARTS)[:3]
        starts = [s.at for s in screened] + _random_starts(problem, restarts, rng)
    optima = _best_first([local_optimum(problem, start) for start in starts])
    if rows > _FEW_ROWS and problem.noise_at(optima[0].at) > 0.35 * problem.scale:
        # So much noise may really be a function that varies faster than the starts assumed.
        rival = _screen(problem, _WIGGLY_STARTS)[0]
        # The new start is not yet optimised, so it may lag by a margin that grows with the rows.
        if rival.value > optima[0].value - 5 - 0.02 * rows:
            optima.append(local_optimum(problem, rival.at))
    return _best_first(optima)


def _best_first(optima: list[Optimum]) -> list[Optimum]:
    # Rounding lets the earlier start win a tie, whatever the units of the data.
    return sorted(optima, key=lambda optimum: -round(optimum.value, 3))


def _screen(problem: Problem, factors: tuple[tuple[float, float], ...]) -> list[Optimum]:
    """Rank starts by their likelihood, after rescaling each one's amplitude and noise together."""
    lengths, noise = problem.positions("length_scale"), problem.positions("noise")
    sizes, rows = np.append(problem.positions("amplitude"), noise), len(problem.y)
    screened = []
    for length_factor, noise_factor in factors:
        theta = problem.start
        theta[lengths] += np.log(length_factor)
        theta[noise] += np.log(noise_factor)
        theta = theta.clip(*problem.bounds.T)
        fit = problem.posterior(theta).factored
        value, misfit = problem.unit_free(fit.log_likelihood), (problem.y * fit.alpha).mean()
        if problem.scales_freely and misfit > 0:
            # Multiplying the whole covariance by yᵀC⁻¹y/n is the best step in that direction.
            theta[sizes] += np.log(misfit) / 2
            value += rows * (misfit - 1 - np.log(misfit)) / 2
        screened.append(Optimum(theta, value))
    return _best_first(screened)


def _random_starts(problem: Problem, count: int, rng: np.random.Generator) -> list[Array]:
    lengths, noise = problem.positions("length_scale"), problem.positions("noise")
    starts = [problem.start for _ in range(count)]
    for theta in starts:
        theta[lengths] += rng.uniform(-2.5, 1) + rng.normal(size=len(lengths))
        theta[noise] += rng.uniform(-3, 1)
    return starts
