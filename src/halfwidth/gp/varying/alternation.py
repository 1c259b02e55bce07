"""Kersting, Plagemann, Pfaff and Burgard (2007): fit f, fit g to its residuals, and repeat.

The residuals are leave-one-out z-scores, which f cannot shrink by overfitting. The first round
fits log z², less that quantity's mean of −1.27. Later rounds take Fisher scoring steps on z²
itself, which has no such bias and less than half the variance.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array
from halfwidth.gp.posterior import ExactPosterior
from halfwidth.gp.search import local_optimum
from halfwidth.gp.varying.pair import Estimate, Pair

# The mean and variance of log z², for a standard normal z.
LOG_SQUARE_MEAN = float(special.digamma(0.5) + np.log(2))
_LOG_SQUARE_VARIANCE = np.pi**2 / 2
# These limits are judgements, which keep one row from dominating: |z| counts from 0.01 up to 5.
_SQUARES = (1e-4, 25.0)
_LEAST_SHARE = 0.05


def alternate(pair: Pair, plain_theta: Array, rounds: int) -> Estimate:
    f_theta, g_theta = plain_theta[:-1], pair.g_prior.centre
    g = np.full(len(pair.f.y), 2 * plain_theta[-1])
    for done in range(rounds):
        targets, variances = _targets(pair, pair.given(g).posterior(f_theta), g, first=not done)
        level = float(np.average(targets, weights=1 / variances))
        problem = replace(pair.g, y=targets - level, offset=level, known_var=variances)
        g_theta = pair.g_prior.mode(problem.objective(), g_theta).at
        g_posterior = problem.posterior(g_theta)
        g = g_posterior.mean(problem.X)
        if len(f_theta) and len(g) > 1:
            f_theta = local_optimum(pair.given(g), f_theta).at
    return Estimate(f_theta, g_theta, g, g_posterior)


def _targets(pair: Pair, f: ExactPosterior, g: Array, *, first: bool) -> tuple[Array, Array]:
    """Each row's pseudo-observation of g, and its variance.

    `share` is the part of a row's leave-one-out variance that is due to g. Where it is small, the
    row says little about g.
    """
    precision = f.precision().diagonal()
    squares = (f.alpha**2 / precision).clip(*_SQUARES)
    share = (pair.variance(g) * precision).clip(_LEAST_SHARE, 1)
    if first:
        return g + np.log(squares) - LOG_SQUARE_MEAN, _LOG_SQUARE_VARIANCE / share**2
    # Normal errors give z² a variance of 2. Heavy tails give more, and must not pass for signal.
    return g + (squares - 1) / share, max(2.0, float(np.mean((squares - 1) ** 2))) / share**2
