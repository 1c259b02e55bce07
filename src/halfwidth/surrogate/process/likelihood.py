"""The marginal likelihood of the default model's GP, with its gradient and its information.

With C the covariance of the measurements, α = C⁻¹y and u = ∂C·α for each hyperparameter, the
gradient is (α·u − tr(C⁻¹·∂C)) / 2. The average information (Gilmour, Thompson and Cullis, 1995)
is uᵀ·C⁻¹·u / 2, which costs little beside it. Only upper triangles are computed, in strips.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.gp.likelihood import TRIANGLE, squared_differences, strips
from halfwidth.numerics import linalg
from halfwidth.surrogate.process import kernel
from halfwidth.surrogate.process.kernel import GROUP, NOISE, PAIRS, ROUGH, SHARED, SMOOTH, Points


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The log likelihood up to a constant, and its derivatives by `theta` and then by one more
    parameter, with which y changes at the given rate.
    """

    value: float
    gradient: Array
    information: Array


def log_likelihood(
    theta: Array, points: Points, shared: Array | None, y: Array, known: Array | float, rate: Array
) -> Likelihood:
    between, count, parts = kernel.Between.of(theta, points, points), len(y), {}

    def build() -> Array:
        matrix = np.zeros((count, count))
        for start, stop in strips(count):
            rows, columns = slice(start, stop), slice(start, None)
            parts[start, stop] = between.joint_parts(rows, columns)
            matrix[rows, columns] = between.total(rows, columns, parts[start, stop])
        return kernel.with_noise(theta, matrix, shared, known)

    factor = linalg.cholesky(build)[0]
    alpha = linalg.solve(factor, y)
    value = -(float(y @ alpha) + linalg.log_determinant(factor)) / 2
    sizes, z, basis = np.exp(2 * theta), between.left, points.basis
    inverse = linalg.invert(factor.copy(order="F"))
    # Each row of `pushed` is half of one hyperparameter's u, and `traces` holds half its trace.
    pushed, traces = np.zeros((len(theta) + 1, count)), np.zeros(len(theta) + 1)
    firsts = np.flatnonzero(np.diff(points.terms, prepend=-1))
    pushed[points.terms[firsts]] = (
        np.add.reduceat(basis * (alpha @ basis), firsts, axis=1).T if len(firsts) else 0
    )
    whitened = linalg.row_norms(linalg.whiten(factor, basis.T.copy()))
    traces[:-1] = np.bincount(points.terms, whitened, len(theta))
    pushed[NOISE], traces[NOISE] = alpha, np.trace(inverse)
    if shared is not None:
        pushed[GROUP] = linalg.matvec(shared, alpha)
        traces[GROUP] = 2 * np.einsum("ij,ij->", np.triu(inverse), shared) - traces[NOISE]
    pushed[:-1] *= sizes[:, None]
    traces[:-1] *= sizes
    lengths, by_length = _joint(parts, inverse, alpha, z, sizes[PAIRS], pushed, traces)
    np.add.at(pushed, SHARED + points.inputs, lengths.T / 2)
    np.add.at(traces, SHARED + points.inputs, by_length / 2)
    gradient = pushed @ alpha - traces
    pushed[-1], gradient[-1] = -rate / 2, -alpha @ rate
    return Likelihood(value, gradient, 2 * linalg.gram(linalg.whiten(factor, pushed).T))


def _joint(
    parts: Mapping[tuple[int, int], tuple[Array, ...]],
    inverse: Array,
    alpha: Array,
    z: Array,
    pairs: float,
    pushed: Array,
    traces: Array,
) -> tuple[Array, Array]:
    """Fill in the three joint terms, and return each coordinate's u (n, d) and trace.

    A log length scale changes the covariance by slope·(a − b)² − 4·pairs·(a·b)·a·b in that
    coordinate, and sums of both over b are products with its powers.
    """
    powers = np.column_stack([np.ones(len(z)), z, z**2])
    weighted, width = powers * alpha[:, None], z.shape[1]
    sums, trace = np.zeros_like(powers), np.zeros(width)
    for (start, stop), (smooth, decay, rough, _) in parts.items():
        rows, columns, size = slice(start, stop), slice(start, None), stop - start
        for part in (smooth, decay, rough):
            part[:, :size] *= TRIANGLE[:size, :size]
        own = inverse[rows, columns].copy()
        for k, part in ((SMOOTH, smooth), (ROUGH, rough)):
            pushed[k, rows] += linalg.matvec(part, alpha[columns])
            pushed[k, columns] += np.einsum("i,ij->j", alpha[rows], part)
            traces[k] += 2 * np.einsum("ij,ij->", own, part)
        decay *= 3
        decay += smooth
        sums[rows] += linalg.matmul(decay, weighted[columns])
        sums[columns] += linalg.matmul(decay.T, weighted[rows])
        own *= decay
        trace += 2 * squared_differences(linalg.matmul(own, powers[columns]), z[rows]).sum(axis=0)
    lengths = squared_differences(sums, z)
    paired = z * (z @ (z.T @ (z * alpha[:, None])))
    each = np.zeros(width)
    for (start, stop), (*_, products) in parts.items():
        products *= inverse[start:stop, start:]
        products[:, : stop - start] *= TRIANGLE[: stop - start, : stop - start]
        each += 2 * (linalg.matmul(products, z[start:]) * z[start:stop]).sum(axis=0) if width else 0
    pushed[PAIRS], traces[PAIRS] = pairs * paired.sum(axis=1), pairs * each.sum()
    return floats(lengths - 4 * pairs * paired), floats(trace - 4 * pairs * each)
