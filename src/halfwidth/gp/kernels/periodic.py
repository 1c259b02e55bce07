"""The kernel of periodic functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from halfwidth.core.arrays import Array, floats, spread
from halfwidth.gp.kernels.base import LARGEST_EXPONENT, Block, Blocks, Reference
from halfwidth.gp.kernels.derivatives import Derivatives
from halfwidth.gp.kernels.leaf import Default, LengthScaled

# The periodogram takes quadratic time, so it sees only the first rows. The limit is a judgement.
_MOST_SEARCHED_ROWS = 1000


@dataclass(eq=False, repr=False)
class Periodic(LengthScaled):
    """amplitude²·exp(−2·Σ sin²(π·Δx / period) / length_scale²).

    `period` is in the inputs' units; if None, it is the strongest cycle in the data. This
    `length_scale` has no unit: 1 gives a few harmonics, and less gives more. Multiply by an `RBF`
    for a cycle that changes slowly. The other settings are as for `RBF`.

    Examples:
        >>> cycle = hw.kernels.Periodic(1.0, 1.0, period=1.0)
        >>> cycle([[0.0], [3.0]]).round(3).tolist()
        [[1.0, 1.0], [1.0, 1.0]]

    References:
        Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, chapter 4.
    """

    _settings = ("length_scale", "amplitude", "period")

    period: Any = None

    def _defaults(self, data: Reference) -> dict[str, Default]:
        X = self._active_columns(data.X)
        if self.period is None:
            period = floats([_strongest_cycle(column, data.y) for column in X.T])
        else:
            period = spread(X)
        # An error in the period shifts the phase once in every cycle, so the likelihood's
        # sensitivity grows with their number. The factor of 3 is a judgement.
        cycles = np.ptp(X, axis=0).max() / np.min(period if self.period is None else self.period)
        return {
            "length_scale": Default(np.ones(X.shape[1]), 100),
            "period": Default(period, 1e3, sensitivity=max(3 * cycles, 1)),
        }

    def _derivatives(self, A: Array, B: Array) -> "_PeriodicDerivatives":
        a, b = self._active_columns(A), self._active_columns(B)
        rates, lengths = np.broadcast_arrays(2 * np.pi / self.period, self.length_scale, a[0])[:2]
        angles = [rate * (u[:, None] - v) for rate, u, v in zip(rates, a.T, b.T, strict=True)]
        return _PeriodicDerivatives(
            self._positions(A), angles, rates, lengths**-2.0, self.amplitude
        )

    def _blocks(self, A: Array, B: Array) -> Blocks:
        def block(rows: slice, columns: slice) -> Block:
            at = self._derivatives(A[rows], B[columns])

            def pullback(W: Array) -> Array:
                G = W * at.K
                return self._gradient(
                    length_scale=2 * at.sharpness * [(G * (1 - c)).sum() for c in at.cosines],
                    amplitude=2 * G.sum(),
                    period=at.sharpness * [(G * t * np.sin(t)).sum() for t in at.angles],
                )

            return at.K, pullback

        return block


@dataclass
class _PeriodicDerivatives(Derivatives):
    """log k = log amplitude² + Σ sharpness·(cos angle − 1)."""

    columns: list[int]
    angles: list[Array]
    rates: Array
    sharpness: Array
    amplitude: float

    def __post_init__(self) -> None:
        self.cosines = [np.cos(angle) for angle in self.angles]
        exponent = sum(s * (c - 1) for s, c in zip(self.sharpness, self.cosines, strict=True))
        self.K = self.amplitude**2 * np.exp(np.maximum(exponent, -LARGEST_EXPONENT))

    def _log_slope(self, j: int) -> Array:
        if j not in self.columns:
            return np.zeros(1)
        k = self.columns.index(j)
        return floats(-self.sharpness[k] * self.rates[k] * np.sin(self.angles[k]))

    def slope(self, j: int) -> Array:
        return self.K * self._log_slope(j)

    def hessian(self, W: Array, inputs: Sequence[int]) -> Array:
        hessian = np.stack([self.gradient(W * self._log_slope(j), inputs) for j in inputs], axis=1)
        for k, j in enumerate(self.columns):
            if j in inputs:
                at, curvature = inputs.index(j), (W * self.K * self.cosines[k]).sum(axis=1)
                hessian[:, at, at] -= self.sharpness[k] * self.rates[k] ** 2 * curvature
        return hessian


def _strongest_cycle(x: Array, y: Array) -> float:
    """The period at the peak of y's periodogram, once a quadratic trend is removed.

    The grid ends at the Nyquist limit. Its start and step, and the 6 points needed, are judgements.
    """
    order = np.argsort(x)[:_MOST_SEARCHED_ROWS]
    span, distinct = float(np.ptp(x[order])), len(np.unique(x[order]))
    if distinct < 6 or not y.any():
        return float(spread(x))
    t = (x[order] - x.min()) / span
    rest = y[order] - np.polynomial.Polynomial.fit(t, y[order], 2)(t)
    cycles = np.arange(1.5, distinct / 2, 0.1)
    power = [abs((rest * np.exp(2j * np.pi * count * t)).sum()) for count in cycles]
    return span / float(cycles[np.argmax(power)])
