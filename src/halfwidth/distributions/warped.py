"""Distributions that are skewed or bounded: an unbounded one, transformed by a `Warp`."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from halfwidth.core.arrays import CACHE_CELLS, Array, Index, chunks, floats
from halfwidth.distributions.families import Mixture, crps_by_quadrature
from halfwidth.distributions.shapes import normal_pdf
from halfwidth.distributions.warps import Warp

# Normal scores at steps of 0.2, out to where 7e-8 of the probability is left.
_SCORES = np.linspace(-5.4, 5.4, 55)
_WEIGHTS = normal_pdf(_SCORES) / normal_pdf(_SCORES).sum()


@dataclass(frozen=True, eq=False)
class Warped:
    """y = warp.backward(T), where T has the distribution `inner`.

    The exponential of a Student-t has no mean. So for the moments alone, each member is cut off
    at `reach` times the members' average standard deviation.
    """

    inner: Mixture
    warp: Warp
    reach: float = np.inf

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        """By the trapezoid rule. Its nodes are standardised, so it is exact for a linear warp."""
        inner, nodes = self.inner, self.inner.shape.quantile(special.ndtr(_SCORES))
        nodes = nodes - nodes @ _WEIGHTS
        nodes /= np.sqrt(nodes**2 @ _WEIGHTS)
        weights = np.outer(inner.weights, _WEIGHTS).ravel()
        mean, variance = np.empty((2, len(inner.means)))
        for rows in chunks(len(mean), len(weights), CACHE_CELLS):
            offsets = inner.stds[rows, :, None] * nodes
            if np.isfinite(self.reach):
                most = self.reach * (inner.stds[rows] @ inner.weights)[:, None, None]
                offsets = offsets.clip(-most, most)
            t = inner.means[rows, :, None] + offsets
            y = self.warp.backward(t.reshape(len(t), -1))
            mean[rows] = y @ weights
            variance[rows] = (y - mean[rows, None]) ** 2 @ weights
        return mean.clip(self.warp.low, self.warp.high), variance

    def moments(self) -> tuple[Array, Array]:
        return self._moments[0].copy(), self._moments[1].copy()

    def cdf(self, z: Array) -> Array:
        return self.inner.cdf(self.warp.forward(z))

    def sf(self, z: Array) -> Array:
        return self.inner.sf(self.warp.forward(z))

    def quantile(self, p: Array) -> Array:
        return self.warp.backward(self.inner.quantile(p))

    def logpdf(self, z: Array) -> Array:
        """On a bound that holds probability of its own, the log of that probability."""
        warp, t = self.warp, self.warp.of_measurements(z)
        smooth = self.inner.logpdf(np.where(np.isfinite(t), t, 0)) + warp.log_slope(z)
        held = np.where(z == warp.low, self.inner.cdf(t), self.inner.sf(t) * (warp.high_layer == 0))
        held = held * ((z == warp.low) | (z == warp.high))
        at_ends = np.log(held, out=np.full_like(held, -np.inf), where=held > 0)
        return np.where((z > warp.low) & (z < warp.high), smooth, at_ends)

    def crps(self, z: Array) -> Array:
        inside = z.clip(self.warp.low, self.warp.high)
        return floats(crps_by_quadrature(self, inside) + np.abs(z - inside))

    def take(self, rows: Index) -> "Warped":
        return replace(self, inner=self.inner.take(rows))

    def stretched(self, factor: Array | float) -> "Warped":
        mean, variance = self._moments
        return self.matched(mean, variance * factor**2)

    def matched(self, mean: Array, variance: Array) -> "Warped":
        """Shift and stretch `inner` until y has these moments, as far as the bounds allow.

        Each row is its own problem in two unknowns, which may have no solution. SciPy's batched
        solvers take one unknown, so this is a damped Gauss–Newton iteration on all rows at once.
        """
        std = np.sqrt(variance)

        def miss(found: Warped) -> Array:
            now, spread = found._moments
            return floats(np.column_stack([now - mean, np.sqrt(spread) - std]))

        found = self
        for _ in range(8):
            gap = miss(found)
            if (np.abs(gap) <= 1e-8 * std[:, None]).all():
                break
            slopes = [(miss(found._moved(*step)) - gap) / 1e-5 for step in 1e-5 * np.eye(2)]
            steps = -(np.linalg.pinv(np.stack(slopes, axis=-1), 1e-4) @ gap[..., None])[..., 0]
            found = found._moved(*(steps / np.abs(steps).max(axis=1, keepdims=True).clip(1)).T)
        return found

    def _moved(self, stds: Array, log_factor: Array) -> "Warped":
        shift = stds * np.sqrt(self.inner.moments()[1])
        inner = self.inner.stretched(np.exp(log_factor))
        return replace(self, inner=replace(inner, means=inner.means + shift[:, None]))
