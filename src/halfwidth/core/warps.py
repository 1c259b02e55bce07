"""A rising map between a target and an unbounded scale on which its errors are symmetric."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, floats, spread

_LAYER = 0.01
_REACH = 3.0


@dataclass(frozen=True)
class Warp:
    """Box and Cox's power of u = (y − `origin`) / `size`, with the tails folded inside the bounds.

    Beyond `bottom` and `top` (in u) the power runs on straight, so that a wide interval cannot
    explode. What would pass `low` or `high` is squeezed into a thin layer inside it; no other
    quantile moves, so coverage is kept. A layer of 0 puts that probability on the bound itself.
    """

    power: float
    origin: float
    size: float
    bottom: float
    top: float
    low: float
    high: float
    low_layer: float
    high_layer: float

    @classmethod
    def learn(cls, y: Array, power: float, low: float, high: float) -> "Warp":
        """A `power` other than 1 needs a finite `low`. No measurement lies within a layer."""
        size, origin = float(spread(y)), float(y.mean())
        layers = (_LAYER * min(float(gap), size) for gap in (y.min() - low, high - y.max()))
        if power != 1:
            origin = low if y.min() > low else low - float(np.quantile(y[y > low] - low, 0.1))
        u = (y - origin) / size
        ends = (_LAYER * float(u.min()), _REACH * float(u.max())) if power != 1 else (1.0, 1.0)
        return cls(power, origin, size, *ends, low, high, *layers)

    @property
    def is_straight(self) -> bool:
        return self.power == 1 and self.low == -np.inf and self.high == np.inf

    def forward(self, y: Array) -> Array:
        """Below the bounds it is −∞, and from the upper one on +∞, as a cdf needs."""
        u = (self._unfolded(y)[0] - self.origin) / self.size
        curved = u.clip(self.bottom, self.top)
        return floats(
            special.boxcox(curved, self.power) + (u - curved) * curved ** (self.power - 1)
        )

    def backward(self, t: Array) -> Array:
        on_curve = t.clip(*special.boxcox([self.bottom, self.top], self.power))
        curved = special.inv_boxcox(on_curve, self.power)
        y = self.origin + self.size * (curved + (t - on_curve) * curved ** (1 - self.power))
        return -_folded(-_folded(y, self.low, self.low_layer), -self.high, self.high_layer)

    def log_slope(self, y: Array) -> Array:
        """Of `forward`, strictly inside the bounds."""
        unfolded, log_slope = self._unfolded(y)
        curved = ((unfolded - self.origin) / self.size).clip(self.bottom, self.top)
        return floats(log_slope + (self.power - 1) * np.log(curved) - np.log(self.size))

    def of_measurements(self, y: Array) -> Array:
        """`forward`, but finite for a measurement that lies on the upper bound."""
        return self.forward(np.minimum(y, np.nextafter(self.high, -np.inf)))

    def _unfolded(self, y: Array) -> tuple[Array, Array]:
        mirrored, upper_slope = _unfolded(-floats(y), -self.high, self.high_layer)
        unfolded, lower_slope = _unfolded(-mirrored, self.low, self.low_layer)
        return np.where(y >= self.high, np.inf, unfolded), upper_slope + lower_slope


def _folded(y: Array, low: float, layer: float) -> Array:
    """A hyperbola that leaves the line y smoothly at low + layer, and never reaches `low`."""
    if layer == 0 or low == -np.inf:
        return np.maximum(y, low)
    return np.where(y - low < layer, low + layer / (2 - np.minimum((y - low) / layer, 1)), y)


def _unfolded(y: Array, low: float, layer: float) -> tuple[Array, Array]:
    """The inverse of `_folded`, and the log of its slope."""
    if layer == 0 or low == -np.inf:
        return np.where(y < low, -np.inf, y), np.zeros_like(y)
    depth = ((y - low) / layer).clip(1e-100, 1)
    inside = np.where(depth < 1, low + layer * (2 - 1 / depth), y)
    return np.where(y <= low, -np.inf, inside), -2 * np.log(depth)
