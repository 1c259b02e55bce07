"""Kernels that depend on the distance alone: k = amplitude²·f(r²), r² = Σ (Δx / length_scale)²."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import spatial

from halfwidth.core.arguments import check_choice
from halfwidth.core.arrays import Array, floats, spread
from halfwidth.core.errors import InputError
from halfwidth.gp.kernels.base import ALL, LARGEST_EXPONENT, Block, Blocks, Kernel, Reference
from halfwidth.gp.kernels.derivatives import Derivatives
from halfwidth.gp.kernels.leaf import Default, LengthScaled
from halfwidth.numerics.linalg import matmul, row_norms

# Expanding |a − b|² errs by about 1e-16·|b|², so up to this squared norm it is good to about 1e-13.
_LARGEST_NORM = 1e3


class Stationary(LengthScaled):
    def _profile(self, r2: Array) -> tuple[Array, Array]:
        """k, and its steepness −2·dk/dr². `r2` may be overwritten, and may round below 0."""
        raise NotImplementedError

    def _curvature(self, r2: Array) -> Array:
        """4·d²k/d(r²)²."""
        raise NotImplementedError

    def _shape_gradient(self, W: Array, K: Array, steepness: Array) -> dict[str, float]:
        return {}

    def _defaults(self, data: Reference) -> dict[str, Default]:
        X = self._active_columns(data.X)
        # With √d, a typical pair of rows is about one length scale apart in any dimension.
        return {"length_scale": Default(spread(X) * np.sqrt(X.shape[1]), 1e4)}

    def _scaled(self, A: Array, B: Array) -> tuple[Array, Array]:
        """The inputs in length scales, measured from a row of B so that large ones keep digits."""
        A, B = self._active_columns(A), self._active_columns(B)
        origin = B[len(B) // 2]
        return (A - origin) / self.length_scale, (B - origin) / self.length_scale

    def _blocks(self, A: Array, B: Array) -> Blocks:
        a, b = self._scaled(A, B)
        d, distances = a.shape[1], squared_distances(a, b, exact=not self._is_differentiable())
        ones = np.ones((len(b), 1))
        powers, factors = np.hstack([b**2, -2 * b, ones]), np.hstack([np.ones_like(a), a])

        def block(rows: slice, columns: slice) -> Block:
            K, steepness = self._profile(distances(rows, columns))

            def pullback(W: Array) -> Array:
                # Σ G·(a − b)² for every column at once, from one product of G with [b², −2b, 1].
                sums = matmul(W * steepness, powers[columns])
                sums[:, d:-1] += a[rows] * sums[:, -1:]
                terms = np.einsum("ij,ij->j", sums[:, :-1], factors[rows])
                total = sums[:, -1].sum() if K is steepness else np.einsum("ij,ij->", W, K)
                return self._gradient(
                    length_scale=terms[:d] + terms[d:],
                    amplitude=2 * total,
                    **self._shape_gradient(W, K, steepness),
                )

            return K, pullback

        return block

    def _derivatives(self, A: Array, B: Array) -> Derivatives:
        return _StationaryDerivatives(self, A, B)


class _StationaryDerivatives(Derivatives):
    """With Δ = a − b in length scales, ∂k = −steepness·Δ and ∂²k = curvature·ΔΔᵀ − steepness·I."""

    def __init__(self, kernel: Stationary, A: Array, B: Array) -> None:
        self._kernel, (a, b) = kernel, kernel._scaled(A, B)
        self._distances = squared_distances(a, b, exact=not kernel._is_differentiable())
        self.K, self._steepness = kernel._profile(self._distances(ALL, ALL))
        # These have a column for every input, with zeros where the kernel does not act.
        self._a, self._b, self._rates = np.zeros(A.shape), np.zeros(B.shape), np.zeros(A.shape[1])
        own = kernel._positions(A)
        self._a[:, own], self._b[:, own], self._rates[own] = a, b, 1 / kernel.length_scale

    def _summed_differences(self, G: Array, W: Array, inputs: Sequence[int]) -> Array:
        """Σ_b W·G·Δ by one product. Weights shared by all rows go into the small factor."""
        factor = np.column_stack([np.ones(len(self._b)), self._b[:, inputs]])
        sums = matmul(G, factor * W[:, None]) if W.ndim == 1 else matmul(G * W, factor)
        return floats((self._a[:, inputs] * sums[:, :1] - sums[:, 1:]) * self._rates[list(inputs)])

    def slope(self, j: int) -> Array:
        a, b = (points[:, j] * self._rates[j] for points in (self._a, self._b))
        slope = floats(b - a[:, None])
        slope *= self._steepness
        return slope

    def gradient(self, W: Array, inputs: Sequence[int]) -> Array:
        return -self._summed_differences(self._steepness, W, inputs)

    @cached_property
    def _curvature(self) -> Array:
        return self._kernel._curvature(self._distances(ALL, ALL).clip(0))

    def hessian(self, W: Array, inputs: Sequence[int]) -> Array:
        G, b, r = W * self._curvature, self._b[:, inputs], len(inputs)
        a, rates = self._a[:, inputs], self._rates[list(inputs)]
        first = matmul(G, b)
        second = np.stack([matmul(G, b * b[:, [j]]) for j in range(r)], axis=1)
        cross = a[:, :, None] * (first - a * G.sum(axis=1, keepdims=True) / 2)[:, None, :]
        flat = (W * self._steepness).sum(axis=1)[:, None, None] * np.eye(r)
        return floats((second - cross - cross.mT - flat) * np.outer(rates, rates))


def squared_distances(a: Array, b: Array, *, exact: bool) -> Callable[[slice, slice], Array]:
    """|a|² − 2a·b + |b|² is one quick product, but loses digits where the points are far out."""
    norms = row_norms(b)
    if exact or norms.max() > _LARGEST_NORM:
        return lambda rows, columns: floats(
            spatial.distance.cdist(a[rows], b[columns], "sqeuclidean")
        )
    left, right = np.ones((len(a), a.shape[1] + 2)), np.ones((len(b), b.shape[1] + 2))
    left[:, :-2], left[:, -2] = -2 * a, norms if a is b else row_norms(a)
    right[:, :-2], right[:, -1] = b, norms
    return lambda rows, columns: matmul(left[rows], right[columns].T)


class RBF(Stationary):
    """f = exp(−r²/2): functions that are smooth to every order.

    `length_scale` is in the inputs' units: None or a list gives each input its own, and one number
    is shared by all. `amplitude` is a standard deviation. `columns` chooses the inputs, `fixed`
    names the settings that a fit leaves alone, and `bounds` limits the others.

    Examples:
        >>> model = hw.GaussianProcess(hw.kernels.RBF()).fit(X, y)
        >>> model.predict(new).round().tolist()
        [2.0]

    References:
        Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, chapter 4.
    """

    def _profile(self, r2: Array) -> tuple[Array, Array]:
        K = r2.clip(0, 2 * LARGEST_EXPONENT, out=r2)
        K *= -0.5
        np.exp(K, out=K)
        K *= self.amplitude**2
        return K, K

    def _curvature(self, r2: Array) -> Array:
        return self._profile(r2)[0]


@dataclass(eq=False, repr=False)
class Matern(Stationary):
    """Rougher functions than `RBF`'s, with the same settings.

    `nu` is 0.5 (continuous, with no slope), 1.5 (one derivative) or 2.5 (two).

    Examples:
        >>> model = hw.GaussianProcess(hw.kernels.Matern()).fit(X, y)
        >>> model.predict(new).round().tolist()
        [2.0]

    References:
        Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, chapter 4.
    """

    nu: float = 2.5

    def _resolved(self, data: Reference) -> Self:
        if self.nu not in (0.5, 1.5, 2.5):
            raise InputError(f"Matern's nu must be 0.5, 1.5 or 2.5; got {self.nu!r}.")
        return super()._resolved(data)

    def _is_differentiable(self) -> bool:
        return self.nu != 0.5

    def _profile(self, r2: Array) -> tuple[Array, Array]:
        """With t = √(2ν)·r, f is e⁻ᵗ times 1, 1 + t or 1 + t + t²/3."""
        t = r2.clip(0, LARGEST_EXPONENT**2 / (2 * self.nu), out=r2)
        t *= 2 * self.nu
        np.sqrt(t, out=t)
        decay = 2 * np.log(self.amplitude) - t
        np.exp(decay, out=decay)
        if self.nu == 0.5:
            # The steepness is infinite at 0, so distances that may be rounding error get none.
            return decay, np.divide(decay, t, out=np.zeros_like(t), where=t > 1e-7)
        if self.nu == 1.5:
            t += 1
            t *= decay
            decay *= 3
            return t, decay
        linear = t * decay
        t *= linear
        t *= 1 / 3
        decay += linear
        t += decay
        decay *= 5 / 3
        return t, decay

    def _curvature(self, r2: Array) -> Array:
        t = np.minimum(np.sqrt(2 * self.nu * r2), LARGEST_EXPONENT)
        decay = self.amplitude**2 * np.exp(-t)
        if self.nu == 2.5:
            return floats(25 / 3 * decay)
        # This is infinite at 0, but it multiplies a squared distance, which vanishes faster.
        return floats(np.divide(9 * decay, t, out=np.zeros_like(t), where=t > 1e-6))


@dataclass(eq=False, repr=False)
class RationalQuadratic(Stationary):
    """f = (1 + r² / (2·alpha))^−alpha: `RBF`s of many length scales, with the same settings.

    The smaller `alpha`, the wider their range.

    Examples:
        >>> model = hw.GaussianProcess(hw.kernels.RationalQuadratic()).fit(X, y)
        >>> model.predict(new).round().tolist()
        [2.0]

    References:
        Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, chapter 4.
    """

    _settings = ("length_scale", "amplitude", "alpha")

    alpha: Any = None

    def _defaults(self, data: Reference) -> dict[str, Default]:
        return super()._defaults(data) | {"alpha": Default(1.0, 1e3)}

    def _profile(self, r2: Array) -> tuple[Array, Array]:
        excess = r2.clip(0, out=r2) / (2 * self.alpha)
        K = self.amplitude**2 * np.exp(-np.minimum(self.alpha * np.log1p(excess), LARGEST_EXPONENT))
        return K, K / (1 + excess)

    def _curvature(self, r2: Array) -> Array:
        return floats((1 + 1 / self.alpha) * self._profile(r2)[1] / (1 + r2 / (2 * self.alpha)))

    def _shape_gradient(self, W: Array, K: Array, steepness: Array) -> dict[str, float]:
        ratio = steepness / K
        return {"alpha": self.alpha * float((W * K * (1 - ratio + np.log(ratio))).sum())}


NAMED = {"rbf": RBF(), "matern32": Matern(nu=1.5), "matern52": Matern(nu=2.5)}


def as_kernel(kernel: Kernel | str | None) -> Kernel:
    if isinstance(kernel, Kernel):
        return kernel
    name = "matern52" if kernel is None else kernel
    return NAMED[check_choice(name, "kernel, unless it comes from halfwidth.kernels,", NAMED)]
