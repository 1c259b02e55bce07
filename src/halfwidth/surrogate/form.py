"""What is settled before the stack is fitted: the target's scale and bounds, and the kernel."""

import numbers
from dataclasses import replace
from typing import Any

import numpy as np

from halfwidth.core import vectors
from halfwidth.core.arrays import Array, skewness
from halfwidth.core.errors import InputError
from halfwidth.core.warps import Warp
from halfwidth.surrogate.sample import Sample
from halfwidth.surrogate.smoother import KERNELS, evidence

_JUDGING_ROWS = 350
# A less plain form must be e³ = 20 times as likely.
_DECISIVE = 3.0
# A power changes little unless the largest measurement is this many times the smallest.
_WIDE = 4.0


def limits(bounds: Any, y: Array) -> tuple[float, float]:
    """The stated bounds. Without a lower one, a positive and clearly skewed target gets 0."""
    ends: Any = (None, None) if bounds is None else bounds
    if np.ndim(ends) != 1 or len(ends) != 2 or not all(map(_is_end, ends)):
        raise InputError(f"bounds must be two numbers or None, such as (0, None); got {bounds!r}.")
    skewed = skewness(y) > max(0.3, (6 / len(y)) ** 0.5) and 0 <= _WIDE * y.min() < y.max()
    low = (0.0 if skewed else -np.inf) if ends[0] is None else float(ends[0])
    high = np.inf if ends[1] is None else float(ends[1])
    if not low < high:
        raise InputError(f"bounds must have the smaller number first; got {bounds!r}.")
    vectors.require((y >= low) & (y <= high), y, "y", f"That is outside the bounds {bounds!r}.")
    return low, high


def _is_end(end: Any) -> bool:
    return end is None or (isinstance(end, numbers.Real) and end == end)


def choose(sample: Sample, low: float, high: float, rng: np.random.Generator) -> tuple[Warp, str]:
    """The warp and the kernel, by a GP's marginal likelihood. `sample.y` is not yet warped."""
    y, few = sample.y, sample.at_most(10 * _JUDGING_ROWS, rng).without_copies()
    few = few.at_most(_JUDGING_ROWS, rng)

    def support(warp: Warp, kernel: str) -> float:
        warped = replace(few, y=warp.of_measurements(few.y))
        return evidence(warped, kernel) + float(warp.log_slope(few.y).sum())

    warp, kernel = Warp.learn(y, 1.0, low, high), KERNELS[0]
    best = support(warp, kernel)
    if np.isfinite(low) and y.max() - low > _WIDE * (y.min() - low) and np.ptp(y):
        for power in (0.5, 0.0):
            rival = Warp.learn(y, power, low, high)
            if (found := support(rival, kernel)) < best + _DECISIVE:
                break
            warp, best = rival, found
    for smoother in KERNELS[1:]:
        if (found := support(warp, smoother)) < best + _DECISIVE:
            break
        kernel, best = smoother, found
    return warp, kernel
