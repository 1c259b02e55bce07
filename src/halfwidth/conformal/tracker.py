"""Following a model's error through time, one measurement at a time. It sees residuals only.

Three things adapt. The bias is a mix of running averages of the residual, with the mix that has
best predicted the next one at whatever delay measurements come. The width is a running mean of the
error that remains, times a quantile of recent errors in that unit. A last factor, exp(θ), grows
with each miss and shrinks with each hit, in the proportion that the level allows.

θ alone gives the guarantee, by the argument of Gibbs and Candès (2021) and of Angelopoulos, Candès
and Tibshirani (2023). It is the step times the sum of (miss − (1 − level)), and cannot pass the
value at which every error is covered. So over T measurements the share of misses exceeds
1 − level by O(1 / T) at most. It acts on the width and not the level, so no bound is infinite.
"""

import math
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, floats

_RATES = np.array([1, 0.3, 0.1, 0.03, 0.01, 0.003])
_SIZE_RATES = np.array([0.2, 0.01])
_MEMORY = 0.999
_RIDGE = 3.0
_WINDOW = 500
# In units of the running error, so that one faulty reading moves neither bias nor width far.
_LARGEST_STEP, _LARGEST_ERROR, _ORDINARY = 5.0, 10.0, 1.5
_THETA_RANGE = (-3.0, 40.0)
_PATIENCE = 100
_REMEMBERED = 2000

# An offer is what stood at one moment: the four bounds and the bias, all measured from the model's
# prediction; the running error; the count of measurements so far; and the running averages.
BOUNDS = {"both": (0, 1), "lower": (2, None), "upper": (None, 3)}
BIAS, _SIZE, _STEP, _AVERAGES = 4, 5, 6, slice(7, None)


@dataclass(eq=False)
class Tracker:
    """`gram` and `moments` are the regression for the mix. `history` are the latest, oldest first.

    `theta` is for the interval, the lower bound and the upper bound. `lag` is the longest recent
    delay, in measurements.
    """

    level: float
    floor: float
    averages: Array
    gram: Array
    moments: Array
    sizes: Array
    scores: Array
    theta: Array
    lag: float
    steps: int
    history: Array

    @classmethod
    def start(cls, residuals: Array, level: float, floor: float) -> "Tracker":
        """Warmed up on calibration residuals, in time order."""
        count, size = len(_RATES), max(float(np.abs(residuals).mean()), floor)
        tracker = cls(
            level,
            floor,
            averages=np.zeros(count),
            gram=np.zeros((count, count)),
            moments=np.zeros(count),
            sizes=np.full(2, size),
            scores=np.empty(0),
            theta=np.zeros(3),
            lag=0.0,
            steps=0,
            history=np.empty((0, 7 + count)),
        )
        tracker._offer()
        for residual in residuals[-max(_REMEMBERED, tracker._window) :]:
            tracker.learn(residual, tracker.current)
        tracker.theta, tracker.steps, tracker.history = np.zeros(3), 0, tracker.history[:0]
        tracker._offer()
        return tracker

    @property
    def current(self) -> Array:
        return floats(self.history[-1].copy())

    @property
    def _window(self) -> int:
        return max(_WINDOW, math.ceil(10 / (1 - self.level)))

    def recall(self, issued: Array) -> Array:
        """The offer that an interval came from, with that interval in it.

        One that was altered, or is too old, is taken with today's averages at the usual delay.
        """
        ends = np.isfinite(issued)
        side = "both" if ends.all() else "lower" if ends[0] else "upper"
        places = [place for place in BOUNDS[side] if place is not None]
        gaps = np.abs(self.history[::-1, places] - issued[ends]).max(axis=1)
        offer = floats(self.history[-1 - gaps.argmin()].copy())
        # The allowance is for intervals that were rounded in a log.
        if gaps.min() > 0.02 * offer[_SIZE]:
            offer = self.current
            offer[_STEP] = self.steps - self.lag
        offer[places] = issued[ends]
        return offer

    def learn(self, residual: float, offer: Array) -> None:
        """Take in one measurement, less the model's prediction, and judge the offer made for it."""
        low, high, lower, upper, bias, size, step = offer[:7].tolist()
        error, averages = residual - bias, offer[_AVERAGES]
        # Late feedback keeps reporting misses after they are mended, so it must push more gently.
        self.lag = max(self.steps - step, _MEMORY * self.lag)
        misses = np.array([not low <= residual <= high, residual < lower, residual > upper])
        moved = self.theta + (misses - (1 - self.level)) / (_PATIENCE + 2 * self.lag)
        self.theta = moved.clip(*_THETA_RANGE)
        self.scores = np.append(self.scores[1 - self._window :], error / size)

        # Huber's weights, in units of the error that was expected.
        weight = size / max(_ORDINARY * size, abs(error))
        self.gram = _MEMORY * self.gram + weight * np.outer(averages / size, averages / size)
        self.moments = _MEMORY * self.moments + weight * residual / size * averages / size
        now, usual = self.history[-1, BIAS], self.history[-1, _SIZE]
        believed = min(max(residual, now - _LARGEST_STEP * usual), now + _LARGEST_STEP * usual)
        self.averages = self.averages + _RATES * (believed - self.averages)
        self.sizes = self.sizes + _SIZE_RATES * (
            min(abs(error), _LARGEST_ERROR * usual) - self.sizes
        )
        self.steps += 1
        self._offer()

    def _offer(self) -> None:
        ridge = (_RIDGE + 1e-12 * self.gram.trace()) * np.eye(len(_RATES))
        bias = float(self.averages @ np.linalg.solve(self.gram + ridge, self.moments))
        size = max(float(self.sizes.sum()) / 2, self.floor)
        scores = np.sort(self.scores) if len(self.scores) else floats([-2, 2])
        rank = min(math.ceil((len(scores) + 1) * self.level - 1e-9), len(scores))
        reach = max(np.sort(np.abs(scores))[rank - 1], 0.01)
        half = reach * math.exp(self.theta[0])
        down, up = (reach * math.sinh(theta) for theta in self.theta[1:])
        bounds = bias + size * floats([-half, half, scores[-rank] - down, scores[rank - 1] + up])
        offer = np.concatenate([bounds, [bias, size, self.steps], self.averages])
        self.history = np.concatenate([self.history[-_REMEMBERED:], offer[None]])
