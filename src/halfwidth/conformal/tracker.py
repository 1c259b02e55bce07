"""Online conformal prediction from a model's residuals, one measurement at a time.

Three things adapt. The bias is a ridge regression of the residual on its own exponential moving
averages, as they were when the interval was issued. The width is a moving average of the absolute
error that remains, times a quantile of recent errors in that unit. A last factor, exp(θ), grows
with each miss and shrinks with each hit, in the proportion that the level allows.

θ alone gives the guarantee, by the argument of Gibbs and Candès (2021) and of Angelopoulos, Candès
and Tibshirani (2023). It is a step size times the sum of (miss − (1 − level)), and cannot pass the
value at which every error is covered. So over T measurements the share of misses exceeds
1 − level by O(1 / T) at most. It acts on the width and not the level, so no bound is infinite.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from halfwidth.core.arrays import Array, floats

# The tuning values in this file do not affect the guarantee. All are judgements, whose joint result
# benchmarks/conformal_drift.py measures. The rates span memories of 1 to about 300 measurements.
_RATES = np.array([1, 0.3, 0.1, 0.03, 0.01, 0.003])
_SIZE_RATES = np.array([0.2, 0.01])
# The regression forgets over about 1,000 measurements, and starts as if a few had shown no bias.
_FORGETTING, _RIDGE = 0.999, 3.0
# How many scores set the quantile, and how many forecasts are kept for late measurements.
_WINDOW, _HISTORY = 500, 2000
# In units of the running error, so that one faulty reading moves neither bias nor width far.
_LARGEST_STEP, _LARGEST_ERROR, _HUBER = 5.0, 10.0, 1.5
# θ steps by 1 / _THETA_STEPS. Its range keeps it quick to recover, and exp(θ) finite.
_THETA_STEPS = 100
_THETA_RANGE = (-3.0, 40.0)

# A forecast is a row of `history`: the four bounds and the bias, all measured from the model's
# prediction, then the running error, the count of measurements so far, and the moving averages.
BOUNDS = {"both": (0, 1), "lower": (2, None), "upper": (None, 3)}
BIAS, _SIZE, _STEP, _AVERAGES = 4, 5, 6, slice(7, None)


@dataclass(eq=False)
class Tracker:
    """`gram` and `moments` are the normal equations of the bias. `history` has the oldest first.

    `theta` has an entry for the interval, the lower bound and the upper bound. `lag` is the longest
    recent delay, in measurements.
    """

    level: float
    floor: float
    sizes: Array
    averages: Array = field(default_factory=lambda: np.zeros(len(_RATES)))
    gram: Array = field(default_factory=lambda: np.zeros((len(_RATES), len(_RATES))))
    moments: Array = field(default_factory=lambda: np.zeros(len(_RATES)))
    scores: Array = field(default_factory=lambda: np.empty(0))
    theta: Array = field(default_factory=lambda: np.zeros(3))
    lag: float = 0.0
    steps: int = 0
    history: Array = field(default_factory=lambda: np.empty((0, _AVERAGES.start + len(_RATES))))

    @classmethod
    def start(cls, residuals: Array, level: float, floor: float) -> "Tracker":
        """A tracker that is warmed up on calibration residuals, given in time order."""
        tracker = cls(level, floor, np.full(2, max(float(np.abs(residuals).mean()), floor)))
        tracker._forecast()
        for residual in residuals[-max(_HISTORY, tracker._window) :]:
            tracker.learn(residual, tracker.current)
        tracker.theta, tracker.steps, tracker.history = np.zeros(3), 0, tracker.history[:0]
        tracker._forecast()
        return tracker

    @property
    def current(self) -> Array:
        return floats(self.history[-1].copy())

    @property
    def _window(self) -> int:
        """Long enough for about ten scores to lie beyond the quantile."""
        return max(_WINDOW, math.ceil(10 / (1 - self.level)))

    def recall(self, issued: Array) -> Array:
        """The past forecast that an `issued` interval came from, with that interval put in it.

        If none matches, because it was altered or is too old, the latest is used at the usual lag.
        """
        ends = np.isfinite(issued)
        side = "both" if ends.all() else "lower" if ends[0] else "upper"
        places = [place for place in BOUNDS[side] if place is not None]
        gaps = np.abs(self.history[::-1, places] - issued[ends]).max(axis=1)
        forecast = floats(self.history[-1 - gaps.argmin()].copy())
        # The allowance is for intervals that were rounded in a log.
        if gaps.min() > 0.02 * forecast[_SIZE]:
            forecast = self.current
            forecast[_STEP] = self.steps - self.lag
        forecast[places] = issued[ends]
        return forecast

    def learn(self, residual: float, forecast: Array) -> None:
        """Take in one measurement's residual, and learn from the forecast that was made for it."""
        low, high, lower, upper, bias, size, step = forecast[:7].tolist()
        error, averages = residual - bias, forecast[_AVERAGES]
        # Late feedback keeps reporting misses after the width has grown, so θ takes smaller steps.
        self.lag = max(self.steps - step, _FORGETTING * self.lag)
        misses = np.array([not low <= residual <= high, residual < lower, residual > upper])
        moved = self.theta + (misses - (1 - self.level)) / (_THETA_STEPS + 2 * self.lag)
        self.theta = moved.clip(*_THETA_RANGE)
        self.scores = np.append(self.scores[1 - self._window :], error / size)

        # Huber's weights, in units of the error that was expected.
        weight = size / max(_HUBER * size, abs(error))
        self.gram = _FORGETTING * self.gram + weight * np.outer(averages / size, averages / size)
        self.moments = _FORGETTING * self.moments + weight * residual / size * averages / size
        now, usual = self.history[-1, BIAS], self.history[-1, _SIZE]
        clipped = min(max(residual, now - _LARGEST_STEP * usual), now + _LARGEST_STEP * usual)
        self.averages = self.averages + _RATES * (clipped - self.averages)
        clipped_error = min(abs(error), _LARGEST_ERROR * usual)
        self.sizes = self.sizes + _SIZE_RATES * (clipped_error - self.sizes)
        self.steps += 1
        self._forecast()

    def _forecast(self) -> None:
        ridge = (_RIDGE + 1e-12 * self.gram.trace()) * np.eye(len(_RATES))
        bias = float(self.averages @ np.linalg.solve(self.gram + ridge, self.moments))
        size = max(float(self.sizes.sum()) / 2, self.floor)
        scores = np.sort(self.scores) if len(self.scores) else floats([-2, 2])
        rank = min(math.ceil((len(scores) + 1) * self.level - 1e-9), len(scores))
        radius = max(np.sort(np.abs(scores))[rank - 1], 0.01)
        half = radius * math.exp(self.theta[0])
        down, up = (radius * math.sinh(theta) for theta in self.theta[1:])
        bounds = bias + size * floats([-half, half, scores[-rank] - down, scores[rank - 1] + up])
        forecast = np.concatenate([bounds, [bias, size, self.steps], self.averages])
        self.history = np.concatenate([self.history[-_HISTORY:], forecast[None]])
