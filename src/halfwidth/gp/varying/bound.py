"""The variational bound of Lázaro-Gredilla and Titsias (2011), with its gradient.

g has the posterior N(m, Σ): m = level + K·(Λ − ½), Σ = (K⁻¹ + diag Λ)⁻¹. The bound is
log N(y | 0, K_f + R) − tr Σ / 4 − KL, with the noise R = exp(m − diag Σ / 2).
"""

from functools import partial

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.gp.posterior import ExactPosterior
from halfwidth.gp.varying.pair import Estimate, Pair
from halfwidth.numerics import linalg
from halfwidth.numerics.optimize import maximize

# The limits of log Λ and of g's level are judgements, which only keep trial steps finite.
_LOG_PRECISIONS = (-9.0, 5.0)
_LEVELS = (-25.0, 5.0)


def bound(pair: Pair, point: Array) -> tuple[float, Array]:
    """`point` holds f's settings, g's settings, g's level, and log Λ."""
    f_theta, g_theta, level, log_precision = pair.split(point)
    (K, pullback), precision = pair.g_covariance(g_theta), np.exp(log_precision)
    factor = linalg.cholesky(lambda: K + np.diag(1 / precision))[0]
    A, a = linalg.full_inverse(factor), precision - 0.5
    # With S = I − K·A = Λ⁻¹·A, Σ = S·K.
    S, shift = A / precision[:, None], linalg.matvec(K, a)
    covariance = linalg.matmul(S, K)
    g = level + shift - covariance.diagonal() / 2
    fit = pair.given(g).log_likelihood(f_theta)
    determinant = linalg.log_determinant(factor) + log_precision.sum()
    divergence = (a @ shift - precision @ covariance.diagonal() + determinant) / 2
    value = fit.value - covariance.trace() / 4 - divergence + pair.g_prior.log_density(g_theta)

    beta = fit.noise * pair.variance(g)
    gap = beta - a
    W = np.outer(beta - a / 2, a) - A / 2 - linalg.matmul(S.T, S * gap[:, None]) / 2
    by_g = pair.g_prior.gradient(g_theta, pullback(W))
    by_precision = precision * linalg.matvec(K + covariance**2 / 2, gap)
    return float(value), np.concatenate([fit.settings, by_g, [beta.sum()], by_precision])


def estimate_at(pair: Pair, point: Array) -> Estimate:
    f_theta, g_theta, level, log_precision = pair.split(point)
    kernel, X, precision = pair.g.kernel_at(g_theta), pair.g.X, np.exp(log_precision)
    # An ordinary GP with these targets and the noise Λ⁻¹ has exactly the variational posterior.
    targets = linalg.matvec(kernel._matrix(X, X), precision - 0.5) + 1 - 0.5 / precision
    posterior = ExactPosterior(kernel, X, targets, 1 / precision, float(level[0]))
    mean, variance, _ = posterior.moments(X)
    return Estimate(f_theta, g_theta, mean - variance / 2, posterior)


def maximize_bound(pair: Pair, start: Estimate) -> Estimate:
    """The floor on the starting Λ and the optimiser's tuning are judgements."""
    rows, level = len(start.g), start.g_posterior.offset
    log_precision = np.log(np.maximum(start.g_posterior.alpha + 0.5, 0.01))
    point = np.concatenate([start.f_theta, start.g_theta, [level], log_precision])
    limits = np.vstack([pair.f.bounds, pair.g.bounds, [_LEVELS], [_LOG_PRECISIONS] * rows])
    objective = partial(bound, pair)
    best = maximize(objective, point, limits, curvature=10, tolerance=2e-6 * rows, steps=150)
    return estimate_at(pair, best.at)
