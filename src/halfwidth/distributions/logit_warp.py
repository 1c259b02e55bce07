"""A warp for results that level off at both ends, as a yield does."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, floats
from halfwidth.distributions.warps import Warp

# Judgements, chosen on the design half of benchmarks/sources.py: the least and the most by which
# each asymptote lies beyond the results, as a share of their range.
_MARGINS = (0.01, 0.04)


@dataclass(frozen=True)
class LogitWarp(Warp):
    """The logit of u = (y − `origin`) / `size`, as in Johnson's (1949) bounded distributions.

    Below `bottom` and above `top` it continues as its tangent, so the asymptotes are no bounds.
    Those are `low` and `high`, as for any warp.
    """

    @classmethod
    def over(cls, y: Array, bounded: Warp) -> "LogitWarp":
        """For three results or more, with the bounds of another warp.

        The sparser the results are at an end, the farther off its asymptote is put.
        """
        ranked, span = np.sort(y), float(np.ptp(y))
        gaps = floats([ranked[2] - ranked[0], ranked[-1] - ranked[-3]])
        below, above = (gaps / span).clip(*_MARGINS).tolist()
        whole = 1 + below + above
        return replace(
            cls(**vars(bounded)),
            power=0.0,
            origin=float(ranked[0]) - below * span,
            size=whole * span,
            bottom=below / whole,
            top=(1 + below) / whole,
        )

    def forward(self, y: Array) -> Array:
        u = self._linear.forward(y)
        curved = u.clip(self.bottom, self.top)
        return floats(special.logit(curved) + (u - curved) / (curved * (1 - curved)))

    def backward(self, t: Array) -> Array:
        on_curve = t.clip(*special.logit([self.bottom, self.top]))
        curved = special.expit(on_curve)
        return self._linear.backward(curved + (t - on_curve) * curved * (1 - curved))

    def log_slope(self, y: Array) -> Array:
        curved = self._linear.forward(y).clip(self.bottom, self.top)
        return floats(self._linear.log_slope(y) - np.log(curved * (1 - curved)))

    @property
    def _linear(self) -> Warp:
        """The warp from y to u. With a power of 1, a Box–Cox transformation takes off 1."""
        own = {"power": 1.0, "origin": self.origin - self.size, "bottom": 1.0, "top": 1.0}
        return Warp(**vars(self) | own)
