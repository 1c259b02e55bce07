"""Goldberg, Williams and Bishop (1998): sample g and all settings, with f integrated out.

g = level + L·u with K_g = L·Lᵀ and u standard normal, which NUTS explores far better than g itself.
"""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.gp import likelihood
from halfwidth.gp.component import Component
from halfwidth.gp.kernels.base import ALL, Pullback
from halfwidth.gp.posterior import ExactPosterior
from halfwidth.gp.sampling import COMPONENTS, Diagnostics, Prior, spaced
from halfwidth.gp.varying.pair import Estimate, Pair
from halfwidth.numerics import linalg, nuts

# A little of g is independent from row to row, which keeps L a smooth function of the settings.
_ROUGHNESS = 1e-2
_LEVEL_WIDTH = 2.0


@dataclass(frozen=True)
class Density:
    """A point holds f's settings, g's settings, g's level, and u."""

    pair: Pair
    f_prior: Prior
    usual_level: float

    def _split(self, point: Array) -> list[Array]:
        return np.split(point, np.cumsum([len(self.pair.f.free), len(self.pair.g.free), 1]))

    def root(self, g_theta: Array) -> tuple[Array, Pullback]:
        g = self.pair.g
        K, pullback = g.settings(self.pair.g_prior.inside(g_theta))[0]._blocks(g.X, g.X)(ALL, ALL)
        return np.tril(linalg.cholesky(lambda: K + _ROUGHNESS * np.eye(len(K)))[0]), pullback

    def __call__(self, point: Array) -> tuple[float, Array]:
        pair, (f_theta, g_theta, level, u) = self.pair, self._split(point)
        L, pullback = self.root(g_theta)
        variance = pair.variance(level + linalg.matvec(L, u))
        kernel, floor = pair.f.settings(self.f_prior.inside(f_theta))
        fit = likelihood.with_gradient(
            kernel, pair.f.X, pair.f.y, pair.f.known_var + floor**2 + variance
        )
        beta, away = fit.noise * variance, (level - self.usual_level) / _LEVEL_WIDTH
        by_u = linalg.matvec(L.T, beta)
        # Back through the Cholesky factor (Murray, 2016): L⁻ᵀ·Φ·L⁻¹, Φ a lower triangle.
        triangle = np.tril(np.outer(by_u, u)) - np.diag(by_u * u / 2)
        W = linalg.unwhiten(L, linalg.unwhiten(L, triangle).T.copy())
        priors = self.f_prior.log_density(f_theta) + pair.g_prior.log_density(g_theta)
        gradient = [
            self.f_prior.gradient(f_theta, pair.f.gradient(fit.kernel, beta, floor)),
            pair.g_prior.gradient(g_theta, pair.g.gradient(pullback(W), beta, 0.0)),
            beta.sum() - away / _LEVEL_WIDTH,
            by_u - u,
        ]
        value = pair.f.unit_free(fit.value) + priors - (u @ u + away @ away) / 2
        return float(value), np.concatenate(gradient)

    def component(self, point: Array, weight: float) -> Component:
        pair, (f_theta, g_theta, level, u) = self.pair, self._split(point)
        shift = linalg.matvec(self.root(g_theta)[0], u)
        kernel = pair.g.settings(pair.g_prior.inside(g_theta))[0]
        noise = ExactPosterior(
            kernel, pair.g.X, shift, np.full(len(u), _ROUGHNESS), float(level[0])
        )
        return pair.component(self.f_prior.inside(f_theta), level + shift, noise, weight)


def sample(
    pair: Pair, start: Estimate, draws: int, rng: np.random.Generator
) -> tuple[list[Component], Diagnostics]:
    level = start.noise.offset
    density, settings = (
        Density(pair, Prior.of(pair.f), level),
        len(start.f_theta) + len(start.g_theta),
    )
    L = density.root(start.g_theta)[0]
    point = np.concatenate(
        [start.f_theta, start.g_theta, [level], linalg.matvec(L.T, start.noise.alpha)]
    )
    # Each row tells g with a precision of about ½.
    scale = np.append(np.full(settings + 1, 0.4), (1 + linalg.row_norms(L.T) / 2) ** -0.25)
    chains = nuts.sample(density, point, scale, rng, draws=draws)
    kept = spaced(chains, COMPONENTS, settings)
    return [density.component(draw, 1 / len(kept)) for draw in kept], Diagnostics.of_chains(
        chains, settings
    )
