"""The covariance: a joint function of all inputs, plus a function of each input alone.

The joint part is an RBF and a Matérn 3/2 kernel on the same scaled distance, so the data choose how
rough it is. The additive part has a line, a broad curve and a narrow curve for each input, as
weighted basis functions. Products of two inputs carry an interaction on beyond the data.

Hyperparameters are one vector of logarithms: the standard deviations named below, each input's
length scale, and then the standard deviations of each input's line, broad curve and narrow curve.
A leading axis holds several such vectors.
"""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, Index, chunks, floats
from halfwidth.gp.likelihood import STRIP_CELLS, strips
from halfwidth.numerics import linalg
from halfwidth.surrogate.process.inputs import Coordinates

SMOOTH, ROUGH, PAIRS, GROUP, NOISE = range(5)
SHARED = 5
# The length scales of the two curves, in ranges of an input, and how far their basis reaches.
_CURVES = ((0.5, 1.5), (0.12, 0.6))
# Noise that keeps every matrix positive definite, as a share of the prior variance.
_JITTER = 1e-11


@dataclass(frozen=True, eq=False)
class Points:
    """Rows as the kernel sees them. `terms` has the hyperparameter of each column of `basis`."""

    coordinates: Array
    inputs: Index
    basis: Array
    terms: Index

    @classmethod
    def of(cls, layout: Coordinates, coordinates: Array) -> "Points":
        count, curved = layout.count, coordinates[:, layout.curved, None]
        basis, terms = [12**0.5 * coordinates], [SHARED + count + layout.inputs]
        for k, (length, reach) in enumerate(_CURVES):
            # Gaussian bumps that lie this close together add up to an RBF kernel.
            centres, step = np.linspace(-reach, reach, int(2.5 * reach / length) + 2, retstep=True)
            height = (step / length) ** 0.5 * (2 / np.pi) ** 0.25
            bumps = height * np.exp(-np.minimum(((curved - centres) / length) ** 2, 50))
            basis.append(bumps.reshape(len(coordinates), len(layout.curved) * len(centres)))
            own = SHARED + (k + 2) * count + layout.inputs[layout.curved]
            terms.append(own.repeat(len(centres)))
        return cls(coordinates, layout.inputs, np.hstack(basis), np.concatenate(terms))

    def __len__(self) -> int:
        return len(self.coordinates)

    def take(self, rows: slice) -> "Points":
        return Points(self.coordinates[rows], self.inputs, self.basis[rows], self.terms)

    def scaled(self, theta: Array) -> Array:
        return floats(self.coordinates * np.exp(-theta[..., None, SHARED + self.inputs]))


def _inner(A: Array, B: Array) -> Array:
    """The inner product of each row of A with each row of B."""
    if A.ndim == B.ndim == 2 and A.size and B.size:
        return linalg.matmul(A, B.T)
    return floats(A @ B.swapaxes(-1, -2))


@dataclass(frozen=True, eq=False)
class Between:
    """The covariance of two sets of rows, prepared so that any block of it is quick to compute."""

    logs: Array
    left: Array
    right: Array
    halves: tuple[Array, Array]
    bases: tuple[Array, Array]

    @classmethod
    def of(cls, theta: Array, left: Points, right: Points) -> "Between":
        a, b = left.scaled(theta), right.scaled(theta)
        halves = (a**2).sum(axis=-1)[..., None] / 2, (b**2).sum(axis=-1)[..., None, :] / 2
        bases = left.basis, right.basis * np.exp(2 * theta[..., None, right.terms])
        return cls(2 * theta[..., None, None, :], a, b, halves, bases)

    def joint_parts(self, rows: slice, columns: slice) -> tuple[Array, Array, Array, Array]:
        """The RBF term, the Matérn's exponential, √3 times the distance, and inner products."""
        products = _inner(self.left[..., rows, :], self.right[..., columns, :])
        half = self.halves[0][..., rows, :] - products
        half += self.halves[1][..., columns]
        half.clip(0, 1e4, out=half)
        distance = 6 * half
        np.sqrt(distance, out=distance)
        smooth = np.subtract(self.logs[..., SMOOTH], half.clip(0, 100, out=half), out=half)
        decay = self.logs[..., ROUGH] - distance
        return np.exp(smooth, out=smooth), np.exp(decay, out=decay), distance, products

    def total(self, rows: slice, columns: slice, parts: tuple[Array, ...]) -> Array:
        """`parts` are the `joint_parts`, whose distance becomes the Matérn term."""
        smooth, decay, rough, products = parts
        rough += 1
        rough *= decay
        total = products**2
        total *= np.exp(self.logs[..., PAIRS])
        total += _inner(self.bases[0][rows], self.bases[1][..., columns, :])
        total += smooth
        total += rough
        # The mean of the standardised target is itself unknown.
        total += 1
        return total

    def block(self, rows: slice, columns: slice = slice(None)) -> Array:
        return self.total(rows, columns, self.joint_parts(rows, columns))


def covariance(theta: Array, left: Points, right: Points) -> Array:
    between = Between.of(theta, left, right)
    if theta.ndim > 1:
        return between.block(slice(None))
    found = np.empty((len(left), len(right)))
    for rows in chunks(len(left), len(right), max(STRIP_CELLS, 48 * len(right))):
        found[rows] = between.block(rows)
    return found


def upper_covariance(theta: Array, points: Points) -> Array:
    """The covariance among some rows, of which only the upper triangle is filled in."""
    between, found = Between.of(theta, points, points), np.zeros((len(points), len(points)))
    for start, stop in strips(len(points)):
        found[start:stop, start:] = between.block(slice(start, stop), slice(start, None))
    return found


def variance(theta: Array, points: Points) -> Array:
    """The diagonal of `covariance`, for one vector of hyperparameters."""
    sizes = np.exp(2 * theta)
    pairs = sizes[PAIRS] * linalg.row_norms(points.scaled(theta)) ** 2
    additive = linalg.matvec(points.basis**2, sizes[points.terms])
    return floats(1 + sizes[SMOOTH] + sizes[ROUGH] + pairs + additive)


def input_variances(theta: Array, count: int) -> Array:
    """Roughly, the prior variance that each of `count` inputs causes over its range."""
    sizes = np.exp(2 * theta)
    lengths, *additive = sizes[SHARED:].reshape(-1, count)
    return floats(sum(additive) + (sizes[SMOOTH] + sizes[ROUGH]) / (1 + 12 * lengths))


def shared_errors(groups: Index | None, time: Array | None, time_scale: float) -> Array | None:
    """The correlation of the errors that rows share, whose size is the hyperparameter `GROUP`.

    It is 1 within a group, and falls exponentially in time. If both apply, each has half.
    """
    parts = [] if groups is None else [floats(groups[:, None] == groups)]
    if time is not None and time_scale:
        parts.append(np.exp(-np.minimum(np.abs(time[:, None] - time) / time_scale, 50).round(9)))
    return floats(np.mean(parts, axis=0)) if parts else None


def with_noise(
    theta: Array, matrix: Array, shared: Array | None, known: Array | float = 0.0
) -> Array:
    """The covariance of measurements, written over that of the function."""
    if shared is not None:
        matrix += np.exp(2 * theta[..., GROUP, None, None]) * shared
    diagonal = np.einsum("...ii->...i", matrix)
    diagonal += np.exp(2 * theta[..., NOISE, None]) + _JITTER * diagonal + known
    return matrix
