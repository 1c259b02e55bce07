"""The variational bound of Lázaro-Gredilla and Titsias (2011), with its gradient.

g has the posterior N(m, Σ): m = level + K·(Λ − ½), Σ = (K⁻¹ + diag Λ)⁻¹. The bound is
log N(y | 0, K_f + R) − tr Σ / 4 − KL, with the noise R = exp(m − diag Σ / 2).
"""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.gp import likelihood
from halfwidth.gp.kernels.base import ALL
from halfwidth.gp.posterior import ExactPosterior
from halfwidth.gp.varying.pair import Estimate, Pair
from halfwidth.numerics import linalg
from halfwidth.numerics.optimize import maximize

_LOG_PRECISIONS = (-9.0, 5.0)


@dataclass(frozen=True)
class Bound:
    """A point holds f's settings, g's settings, g's level, and log Λ."""

    pair: Pair

    def _split(self, point: Array) -> list[Array]:
        return np.split(point, np.cumsum([len(self.pair.f.free), len(self.pair.g.free), 1]))

    def __call__(self, point: Array) -> tuple[float, Array]:
        pair, (f_theta, g_theta, level, log_precision) = self.pair, self._split(point)
        X, precision = pair.f.X, np.exp(log_precision)
        K, pullback = pair.g.settings(g_theta)[0]._blocks(X, X)(ALL, ALL)
        factor = linalg.cholesky(lambda: K + np.diag(1 / precision))[0]
        A, a = linalg.full_inverse(factor), precision - 0.5
        # With S = I − K·A = Λ⁻¹·A, Σ = S·K.
        S, shift = A / precision[:, None], linalg.matvec(K, a)
        covariance = linalg.matmul(S, K)
        g = level + shift - covariance.diagonal() / 2
        f = pair.given(g)
        kernel, floor = f.settings(f_theta)
        fit = likelihood.with_gradient(kernel, X, f.y, f.known_var + floor**2)
        determinant = linalg.log_determinant(factor) + log_precision.sum()
        divergence = (a @ shift - precision @ covariance.diagonal() + determinant) / 2
        value = f.unit_free(fit.value) - covariance.trace() / 4 - divergence

        beta = fit.noise * pair.variance(g)
        gap = beta - a
        W = np.outer(beta - a / 2, a) - A / 2 - linalg.matmul(S.T, S * gap[:, None]) / 2
        by_g = pair.g_prior.gradient(g_theta, pair.g.gradient(pullback(W), a, 0.0))
        by_precision = precision * linalg.matvec(K + covariance**2 / 2, gap)
        gradient = [
            f.gradient(fit.kernel, fit.noise, floor),
            by_g,
            beta.sum(keepdims=True),
            by_precision,
        ]
        return float(value + pair.g_prior.log_density(g_theta)), np.concatenate(gradient)

    def estimate(self, point: Array) -> Estimate:
        f_theta, g_theta, level, log_precision = self._split(point)
        kernel, X, precision = (
            self.pair.g.settings(g_theta)[0],
            self.pair.f.X,
            np.exp(log_precision),
        )
        # The targets and noise that give an ordinary GP this very posterior.
        targets = linalg.matvec(kernel._matrix(X, X), precision - 0.5) + 1 - 0.5 / precision
        noise = ExactPosterior(kernel, X, targets, 1 / precision, float(level[0]))
        mean, variance, _ = noise.moments(X)
        return Estimate(f_theta, g_theta, mean - variance / 2, noise)


def tighten(pair: Pair, start: Estimate) -> Estimate:
    rows, bound = len(start.g), Bound(pair)
    log_precision = np.log(np.maximum(start.noise.alpha + 0.5, 0.01))
    point = np.concatenate([start.f_theta, start.g_theta, [start.noise.offset], log_precision])
    limits = np.vstack([pair.f.bounds, pair.g.bounds, [(-25, 5)], [_LOG_PRECISIONS] * rows])
    return bound.estimate(
        maximize(bound, point, limits, size=10, tolerance=2e-6 * rows, steps=150).at
    )
