"""New distributions from old: widened, pooled over draws, and joined.

Each function keeps the shape of the distribution that it is given, where it can. Otherwise it uses
the normal distribution with the same mean and variance.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.distributions.families import Distribution, LocationScale, Mixture
from halfwidth.distributions.point_masses import WithPointMass
from halfwidth.distributions.shapes import Normal, Standardized
from halfwidth.distributions.warped import Warped

# A judgement: enough components for a mixture's outer quantiles, and few enough to solve quickly.
MEMBERS = 64
# A judgement: up to so many members can each be given that many components.
_FEW_MEMBERS = 12


def as_mixture(distribution: Distribution) -> Mixture:
    if isinstance(distribution, Mixture):
        return distribution
    mean, variance = distribution.moments()
    mixture = Mixture(mean[:, None], np.sqrt(variance)[:, None], np.ones(1))
    if not isinstance(distribution, LocationScale) or isinstance(distribution.shape, Normal):
        return mixture
    centre, size = distribution.shape.moments()
    if np.ndim(size) or size == 0:
        return mixture
    return replace(
        mixture, shape=Standardized(distribution.shape, float(centre), float(size) ** 0.5)
    )


def _without_point_masses(distribution: Distribution) -> Distribution:
    """One with the same mean, variance and bounds."""
    return distribution.stretched(1.0) if isinstance(distribution, WithPointMass) else distribution


def widened(distribution: Distribution, mean: Array, own: Array, added: Array) -> Distribution:
    """Move it to `mean`, stretch it to the variance `own`, and add an error of variance `added`."""
    distribution = _without_point_masses(distribution)
    if isinstance(distribution, Warped):
        return distribution.matched(mean, own + added)
    mixture, (old_mean, old) = as_mixture(distribution), distribution.moments()
    factor = np.sqrt(np.divide(own, old, out=np.zeros_like(old), where=old > 0))[:, None]
    means = mean[:, None] + factor * (mixture.means - old_mean[:, None])
    stds = np.sqrt((factor * mixture.stds) ** 2 + (added + own * (old == 0))[:, None])
    if len(mixture.weights) == 1:
        return LocationScale(means[:, 0], stds[:, 0], mixture.shape)
    return replace(mixture, means=means, stds=stds)


def pooled(distribution: Distribution, draws: int) -> Distribution:
    """The average of each run of `draws` rows, a power of 2, as a mixture of about 64 members.

    Draws with neighbouring means merge into one member of the same mean and variance. Fewer merge
    in the tails, so that the outer quantiles stay sharp.
    """
    if isinstance(distribution, WithPointMass):
        return _pooled_with_point_mass(distribution, draws)
    if isinstance(distribution, Warped):
        return replace(distribution, inner=as_mixture(pooled(distribution.inner, draws)))
    mixture = as_mixture(distribution)
    if np.ptp(mixture.weights) and len(mixture.weights) <= _FEW_MEMBERS:
        return _pooled_by_member(mixture, draws)
    means, variances = (part.reshape(-1, draws) for part in distribution.moments())
    order, starts = np.argsort(means, axis=1), _starts(draws)
    means, variances = (np.take_along_axis(part, order, axis=1) for part in (means, variances))
    counts = np.diff(starts, append=draws)
    first = means[:, starts]
    gaps = means - np.repeat(first, counts, axis=1)
    shift, square = (
        np.add.reduceat(v, starts, axis=1) / counts for v in (gaps, gaps**2 + variances)
    )
    return Mixture(
        first + shift, np.sqrt((square - shift**2).clip(0)), counts / draws, mixture.shape
    )


def _pooled_by_member(mixture: Mixture, draws: int) -> Mixture:
    """A few members of unequal weight are distinct outcomes, which merging would blur."""
    members = zip(mixture.means.T, mixture.stds.T, strict=True)
    parts = [as_mixture(pooled(LocationScale(*own, Normal()), draws)) for own in members]
    means, stds = np.hstack([p.means for p in parts]), np.hstack([p.stds for p in parts])
    return Mixture(means, stds, np.outer(mixture.weights, parts[0].weights).ravel(), mixture.shape)


def _pooled_with_point_mass(with_mass: WithPointMass, draws: int) -> WithPointMass:
    """A draw counts toward the rest by its chance of missing the mass, hence the resampling."""
    order = np.argsort(with_mass.rest.moments()[0].reshape(-1, draws), axis=1)
    order += draws * np.arange(len(order))[:, None]
    chances = with_mass.chance[order]
    picks = np.take_along_axis(order, resampled(1 - chances, draws), axis=1)
    rest = pooled(with_mass.rest.take(picks.ravel()), draws)
    return replace(with_mass, rest=rest, chance=chances.mean(axis=1))


def resampled(weights: Array, count: int) -> Index:
    """For each row, `count` positions that are picked evenly in proportion to its weights."""
    shares = (np.arange(count) + 0.5) / count
    return np.array([np.searchsorted(own, own[-1] * shares) for own in weights.cumsum(axis=1)])


def _starts(draws: int) -> Index:
    shares = (1 - np.cos(np.pi * np.arange(MEMBERS) / MEMBERS)) / 2
    return np.unique(np.minimum(np.round(shares * draws), draws - 1).astype(np.intp))


def joined(parts: Sequence[Distribution], rows: Index) -> Distribution:
    """One batch, in which the rows of all the parts in turn take the places `rows`.

    Parts with other weights than the first are first brought to its members.
    """
    if len(with_mass := [part for part in parts if isinstance(part, WithPointMass)]) == len(parts):
        chance = np.concatenate([part.chance for part in with_mass])[np.argsort(rows)]
        return replace(
            with_mass[0], rest=joined([part.rest for part in with_mass], rows), chance=chance
        )
    parts = [_without_point_masses(part) for part in parts]
    if warped := [part for part in parts if isinstance(part, Warped)]:
        return replace(warped[0], inner=as_mixture(joined([part.inner for part in warped], rows)))
    mixtures = [as_mixture(part) for part in parts]
    weights, order = mixtures[0].weights, np.argsort(rows)
    mixtures = [
        m if np.array_equal(m.weights, weights) else _repeated(m, weights) for m in mixtures
    ]
    means, stds = (
        np.concatenate([getattr(m, name) for m in mixtures]) for name in ("means", "stds")
    )
    return replace(mixtures[0], means=means[order], stds=stds[order])


def _repeated(mixture: Mixture, weights: Array) -> Mixture:
    """Members picked in proportion to their weight, then matched to the old mean and variance."""
    picks = np.searchsorted(np.cumsum(mixture.weights), np.cumsum(weights) - weights / 2)
    rough = replace(
        mixture, means=mixture.means[:, picks], stds=mixture.stds[:, picks], weights=weights
    )
    mean, variance = mixture.moments()
    return as_mixture(widened(rough, mean, variance, floats(0 * mean)))
