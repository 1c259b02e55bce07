"""Adaptive importance sampling, for a posterior of a few dimensions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.numerics.optimize import Objective
from halfwidth.numerics.quasi import uniform_points

# These are judgements. The proposals' tails are heavier than a normal posterior's, a batch is a
# power of 2 as Sobol points require, and the number of batches caps the time.
_DEGREES_OF_FREEDOM = 7
_BATCH_SIZE = 128
_MOST_BATCHES = 16


@dataclass(frozen=True)
class WeightedSample:
    points: Array
    weights: Array

    @property
    def effective_size(self) -> float:
        return float(1 / (self.weights**2).sum())


def curvature(log_density: Objective, at: Array) -> Array:
    """Minus the Hessian, by forward differences. It only shapes a proposal, so 1e-3 will do."""
    centre = log_density(at)[1]
    rows = floats([centre - log_density(at + step)[1] for step in 1e-3 * np.eye(len(at))]) / 1e-3
    return (rows + rows.T) / 2


def sample(
    log_density: Callable[[Array], float],
    initial: Sequence[tuple[Array, Array]],
    rng: np.random.Generator,
    wanted: float,
) -> WeightedSample:
    """Draw batches from Student-t proposals until the effective sample size reaches `wanted`.

    `initial` holds the means and covariances of the first proposals. Each later one is fitted to
    the sample so far. All points are weighed against the mixture of all proposals, which keeps the
    weights bounded (Cornuet, Marin, Mira and Robert, 2012).
    """
    proposals, points, pending = [], np.empty((0, len(initial[0][0]))), list(initial)
    values: list[float] = []
    df = _DEGREES_OF_FREEDOM
    while True:
        for mean, covariance in pending:
            uniform = uniform_points(_BATCH_SIZE, len(mean) + 1, rng)
            radius = np.sqrt(df / special.chdtri(df, uniform[:, -1:]))
            standard = radius * special.ndtri(uniform[:, :-1])
            drawn = mean + standard @ np.linalg.cholesky(covariance).T
            proposals.append(stats.multivariate_t(mean, covariance, df, allow_singular=True))
            points = np.vstack([points, drawn])
            values += map(log_density, drawn)
        log_mixture = special.logsumexp([proposal.logpdf(points) for proposal in proposals], axis=0)
        found = WeightedSample(points, special.softmax(values - log_mixture))
        if found.effective_size >= wanted or len(proposals) >= _MOST_BATCHES:
            return found
        mean = found.weights @ points
        covariance = (points - mean).T * found.weights @ (points - mean)
        # A few heavy points cannot determine a covariance, so it is shrunk toward the first
        # proposal's. That one counts for two draws in each dimension, which is a judgement.
        share = found.effective_size / (found.effective_size + 2 * len(mean))
        pending = [(mean, share * covariance + (1 - share) * initial[0][1])]


def thin(found: WeightedSample, count: int) -> WeightedSample:
    """At most `count` points, each standing for a cell of the sample and carrying its weight.

    The cell with the largest weighted variance is cut in two along its principal axis, until there
    are enough. Weights below 1e-7 and variances below 1e-12 are judged negligible.
    """

    def cell(rows: Index) -> tuple[float, Index, Array]:
        weights, points = found.weights[rows], found.points[rows]
        offsets = points - weights @ points / weights.sum()
        return float(weights @ (offsets**2).sum(axis=1)) * (len(rows) > 1), rows, offsets

    cells = [cell(np.flatnonzero(found.weights > 1e-7))]
    while len(cells) < count and max(c[0] for c in cells) > 1e-12:
        _, rows, offsets = cells.pop(int(np.argmax([c[0] for c in cells])))
        axis = np.linalg.eigh(offsets.T * found.weights[rows] @ offsets)[1][:, -1]
        cells += [cell(rows[side]) for side in (offsets @ axis > 0, offsets @ axis <= 0)]
    kept = [rows[(offsets**2).sum(axis=1).argmin()] for _, rows, offsets in cells]
    weights = floats([found.weights[rows].sum() for _, rows, _ in cells])
    return WeightedSample(found.points[kept], weights / weights.sum())
