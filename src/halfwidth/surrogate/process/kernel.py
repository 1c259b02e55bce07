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

from halfwidth.core.arrays import Array, Index, floats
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
    if A.ndim == 2 and A.size and B.size:
        return linalg.matmul(A, B.T)
    return floats(A @ B.swapaxes(-1, -2))


def _joint_parts(theta: Array, left: Points, right: Points) -> tuple[Array, Array, Array, Array]:
    """The RBF term, the Matérn's exponential factor, √3 times the distance, and inner products."""
    a, b = left.scaled(theta), right.scaled(theta)
    products = _inner(a, b)
    half = (a**2).sum(axis=-1)[..., None] / 2 - products
    half += (b**2).sum(axis=-1)[..., None, :] / 2
    np.clip(half, 0, 1e4, out=half)
    distance, logs = np.sqrt(6 * half), 2 * theta[..., None, None, :]
    smooth = np.exp(logs[..., SMOOTH] - np.minimum(half, 100, out=half))
    return smooth, np.exp(logs[..., ROUGH] - distance), distance, products


def _total(theta: Array, left: Points, right: Points, parts: tuple[Array, ...]) -> Array:
    smooth, decay, distance, products = parts
    total = _inner(left.basis * np.exp(2 * theta[..., None, left.terms]), right.basis)
    total += smooth
    total += decay * (1 + distance)
    total += np.exp(2 * theta[..., PAIRS, None, None]) * products**2
    # The mean of the standardised target is itself unknown.
    total += 1
    return total


def covariance(theta: Array, left: Points, right: Points) -> Array:
    return _total(theta, left, right, _joint_parts(theta, left, right))


def variance(theta: Array, points: Points) -> Array:
    """The diagonal of `covariance`, for one vector of hyperparameters."""
    sizes = np.exp(2 * theta)
    pairs = sizes[PAIRS] * linalg.row_norms(points.scaled(theta)) ** 2
    additive = linalg.matvec(points.basis**2, sizes[points.terms])
    return floats(1 + sizes[SMOOTH] + sizes[ROUGH] + pairs + additive)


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


def log_likelihood(
    theta: Array, points: Points, shared: Array | None, y: Array, known: Array | float = 0.0
) -> tuple[float, Array, Array]:
    """The log marginal likelihood up to a constant, and its gradients in `theta` and in `y`."""
    smooth, decay, distance, products = parts = _joint_parts(theta, points, points)
    factor, _ = linalg.cholesky(
        lambda: with_noise(theta, _total(theta, points, points, parts), shared, known)
    )
    alpha = linalg.solve(factor, y)
    value = -(float(y @ alpha) + linalg.log_determinant(factor)) / 2
    # The gradient in any parameter is half the sum of this matrix times the kernel's own gradient.
    W = np.outer(alpha, alpha) - linalg.mirrored(linalg.invert(factor))
    sizes, z, basis = np.exp(2 * theta), points.scaled(theta), points.basis
    each = np.einsum("ij,ij->j", _inner(W, basis.T), basis)
    gradient = sizes * np.bincount(points.terms, each, minlength=len(theta))
    smooth, decay, paired = W * smooth, W * decay, W * products
    gradient[SMOOTH] = smooth.sum()
    gradient[ROUGH] = decay.sum() + np.einsum("ij,ij->", decay, distance)
    gradient[PAIRS] = sizes[PAIRS] * np.einsum("ij,ij->", paired, products)
    gradient[NOISE] = sizes[NOISE] * np.trace(W)
    if shared is not None:
        gradient[GROUP] = sizes[GROUP] * np.einsum("ij,ij->", W, shared)
    slope = smooth + 3 * decay
    across = _inner(slope + 2 * sizes[PAIRS] * paired, z.T)
    each = (z * (slope.sum(axis=1)[:, None] * z - across)).sum(axis=0)
    gradient += np.bincount(SHARED + points.inputs, each, minlength=len(theta))
    return value, floats(gradient), -alpha
