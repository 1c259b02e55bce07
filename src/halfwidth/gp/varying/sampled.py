"""Goldberg, Williams and Bishop (1998): sample g and all settings, with f integrated out.

g = level + L·u, with K_g = L·Lᵀ and u standard normal. NUTS explores this non-centred form far
better than g itself.
"""

from dataclasses import dataclass, replace

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.gp.component import Component
from halfwidth.gp.kernels.base import Block
from halfwidth.gp.posterior import ExactPosterior
from halfwidth.gp.sampling import Diagnostics, Prior, thinned
from halfwidth.gp.varying.pair import Estimate, Pair
from halfwidth.numerics import linalg, nuts

# Both are judgements. The nugget keeps L a smooth function of the settings, and the prior on g's
# level lets the noise be a factor of e above or below its first estimate.
_NUGGET = 1e-2
_LEVEL_STD = 2.0


@dataclass(frozen=True)
class Density:
    """The log posterior. A point holds f's settings, g's settings, g's level, and u."""

    pair: Pair
    f_prior: Prior
    usual_level: float

    def root(self, g_theta: Array) -> Block:
        K, pullback = self.pair.g_covariance(self.pair.g_prior.clip(g_theta))
        return np.tril(linalg.cholesky(lambda: K + _NUGGET * np.eye(len(K)))[0]), pullback

    def __call__(self, point: Array) -> tuple[float, Array]:
        pair, (f_theta, g_theta, level, u) = self.pair, self.pair.split(point)
        L, pullback = self.root(g_theta)
        variance = pair.variance(level + linalg.matvec(L, u))
        fit = pair.f.log_likelihood(self.f_prior.clip(f_theta), variance)
        beta, level_z = fit.noise * variance, (level - self.usual_level) / _LEVEL_STD
        by_u = linalg.matvec(L.T, beta)
        # The pullback of a Cholesky factor is L⁻ᵀ·Φ·L⁻¹, for a lower triangle Φ (Murray, 2016).
        triangle = np.tril(np.outer(by_u, u)) - np.diag(by_u * u / 2)
        W = linalg.unwhiten(L, linalg.unwhiten(L, triangle).T.copy())
        priors = self.f_prior.log_density(f_theta) + pair.g_prior.log_density(g_theta)
        gradient = [
            self.f_prior.gradient(f_theta, fit.settings),
            pair.g_prior.gradient(g_theta, pullback(W)),
            beta.sum() - level_z / _LEVEL_STD,
            by_u - u,
        ]
        return float(fit.value + priors - (u @ u + level_z @ level_z) / 2), np.concatenate(gradient)

    def component(self, point: Array, weight: float) -> Component:
        pair, (f_theta, g_theta, level, u) = self.pair, self.pair.split(point)
        shift = linalg.matvec(self.root(g_theta)[0], u)
        kernel = pair.g.kernel_at(pair.g_prior.clip(g_theta))
        g = ExactPosterior(kernel, pair.g.X, shift, np.full(len(u), _NUGGET), float(level[0]))
        return replace(pair.component(self.f_prior.clip(f_theta), level + shift, g), weight=weight)


def sample(
    pair: Pair, start: Estimate, draws: int, rng: np.random.Generator
) -> tuple[list[Component], Diagnostics]:
    level, thetas = start.g_posterior.offset, np.append(start.f_theta, start.g_theta)
    density, settings = Density(pair, Prior.of(pair.f), level), len(thetas)
    L = density.root(start.g_theta)[0]
    point = np.concatenate([thetas, [level], linalg.matvec(L.T, start.g_posterior.alpha)])
    # These scales are guesses for warm-up to adapt. A row's Fisher information about g is ½.
    scale = np.append(np.full(settings + 1, 0.4), (1 + linalg.row_norms(L.T) / 2) ** -0.25)
    chains = nuts.sample(density, point, scale, rng, draws)
    kept, diagnostics = thinned(chains, settings), Diagnostics.of_chains(chains, settings)
    return [density.component(draw, 1 / len(kept)) for draw in kept], diagnostics
