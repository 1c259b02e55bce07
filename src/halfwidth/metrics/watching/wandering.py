"""What errors look like while nothing has changed: a family of stationary series.

Each is independent noise plus a fast and a slow autoregressive part, with a variance of 1 in all.
A Kalman filter gives each one's forecast of the next error. The grids and the prior are judgements,
whose false alarms and delays benchmarks/rows_in_time.py measures.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, chunks, floats

# The fast part's share and correlation, and their prior weight.
_FAST = (
    (0.0, 0.0, 0.3),
    *((1.0, c, 0.035) for c in (0.3, 0.5, 0.65, 0.77, 0.85, 0.9, 0.94, 0.965, 0.98, 0.993)),
    *((s, c, 0.35 / 12) for s in (0.35, 0.6, 0.85) for c in (0.7, 0.85, 0.93, 0.97)),
)
_SLOW_CORRELATION = 0.988
_CHUNK_ROWS = 64  # so that the arrays stay in a core's cache


@dataclass(frozen=True, eq=False)
class Family:
    """For m series: the `shares` of the variance and the `correlations` of the parts, (2, m)."""

    shares: Array
    correlations: Array
    weights: Array

    @classmethod
    def of(cls, slow_shares: Sequence[tuple[float, float]]) -> "Family":
        """Every fast part beside each share of a slow one, which comes with its prior weight."""
        table = floats(
            [
                (fast * (1 - slow), slow, correlation, _SLOW_CORRELATION, weight * other)
                for (fast, correlation, weight), (slow, other) in itertools.product(
                    _FAST, slow_shares
                )
            ]
        ).T
        return cls(table[:2], table[2:4], table[4])

    def forecasts(self, errors: Array) -> Iterator[tuple[slice, Array, Array, Array]]:
        """For each chunk of rows: every series' forecast, its variance, and the share of a lasting
        bias that the forecast would fail to follow. All three are (rows, m).
        """
        shares, decay = self.shares, self.correlations
        diagonal, both = np.eye(2)[..., None], decay * decay[:, None]
        covariance, noise = diagonal * shares, 1 - shares.sum(axis=0)
        renewal, state, is_steady = covariance * (1 - both), np.zeros_like(shares), False
        for rows in chunks(len(errors), 1, _CHUNK_ROWS):
            means, variances, missed = np.empty((3, len(errors[rows]), len(noise)))
            for k, error in enumerate(errors[rows].tolist()):
                if not is_steady:
                    cross = covariance.sum(axis=1)
                    variance = cross.sum(axis=0) + noise
                    gain = cross / variance
                    unfollowed = 1 / (1 + (decay * gain / (1 - decay)).sum(axis=0))
                    following = both * (covariance - gain * cross[:, None]) + renewal
                    is_steady, covariance = np.abs(following - covariance).max() < 1e-9, following
                means[k], variances[k], missed[k] = state[0] + state[1], variance, unfollowed
                state = decay * (state + gain * (error - means[k]))
            yield rows, means, variances, missed
