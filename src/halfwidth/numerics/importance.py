"""Adaptive importance sampling, for a posterior of a few dimensions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.numerics.optimize import Objective
from halfwidth.numerics.quasi import uniform_points

_TAIL_DEGREES = 7


@dataclass(frozen=True)
class Weighted:
    points: Array
    weights: Array

    @property
    def effective(self) -> float:
        return float(1 / (self.weights**2).sum())

    def moments(self) -> tuple[Array, Array]:
        mean = self.weights @ self.points
        return mean, (self.points - mean).T * self.weights @ (self.points - mean)


def curvature(log_density: Objective, at: Array) -> Array:
    """Minus the Hessian, by differences of the gradient."""
    centre = log_density(at)[1]
    rows = floats([centre - log_density(at + step)[1] for step in 1e-3 * np.eye(len(at))]) / 1e-3
    return (rows + rows.T) / 2


def sample(
    log_density: Callable[[Array], float],
    guesses: Sequence[tuple[Array, Array]],
    rng: np.random.Generator,
    *,
    wanted: float,
    batch: int = 128,
    most_batches: int = 16,
) -> Weighted:
    """Batches from Student-t proposals, until the sample is worth `wanted` independent draws.

    `guesses` are means and covariances, and each gets a batch. Every later proposal is fitted to
    the sample so far. All points are weighed against the mixture of all proposals, which keeps the
    weights bounded (Cornuet, Marin, Mira and Robert, 2012).
    """
    proposals, points, pending = [], np.empty((0, len(guesses[0][0]))), list(guesses)
    values: list[float] = []
    while True:
        for mean, covariance in pending:
            uniform = uniform_points(batch, len(mean) + 1, rng)
            radius = np.sqrt(_TAIL_DEGREES / special.chdtri(_TAIL_DEGREES, uniform[:, -1:]))
            drawn = (
                mean + radius * special.ndtri(uniform[:, :-1]) @ np.linalg.cholesky(covariance).T
            )
            proposals.append(
                stats.multivariate_t(mean, covariance, _TAIL_DEGREES, allow_singular=True)
            )
            points = np.vstack([points, drawn])
            values += map(log_density, drawn)
        offered = special.logsumexp([proposal.logpdf(points) for proposal in proposals], axis=0)
        found = Weighted(points, special.softmax(values - offered))
        if found.effective >= wanted or len(proposals) >= most_batches:
            return found
        # A few heavy points cannot fix a covariance, so the first guess keeps some say.
        mean, covariance = found.moments()
        trust = found.effective / (found.effective + 2 * len(mean))
        pending = [(mean, trust * covariance + (1 - trust) * guesses[0][1])]


def thin(found: Weighted, count: int) -> Weighted:
    """At most `count` points, each standing for a cell of the sample and carrying its weight.

    The cell that scatters most is cut in two along its main axis, until there are enough.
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
    return Weighted(found.points[kept], weights / weights.sum())
