"""A test martingale for a shift at an unknown row, in the manner of Shiryaev and Roberts.

For each stationary series of `wandering.py`, bets on a shift are started at every row. A bet λ on a
forecast's error e, of variance v, is multiplied by exp(λe − λ²(c·e² + (1 − c)·v) / 2). Its mean is
1 for c = 0 and a normal e, and at most 1 for c = 1/3 and any shape (Delyon, 2009). The evidence is
the bets' value, averaged over the series by how well each explains the rows. While nothing changes
it is a supermartingale, so by Ville's inequality it ever reaches 1 / α with a chance of at most α.
That holds on average over the series, and is measured for each.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, floats
from halfwidth.metrics.watching.wandering import Family

# All the figures here are judgements, checked by benchmarks/rows_in_time.py.
# Error bars may be too wide from the start, which is no change. These are the prior weights of
# errors that are 1, 0.7 and 0.4 times as large as claimed.
_AS_CLAIMED = floats([0.98, 0.01, 0.01])
# The prior chance that the model is wrong from the first row, and how fast the rest is spent.
_FROM_THE_START, _ROWS, _POWER = 0.25, 100.0, 0.6
# No series of the family is exactly right, and a long record gives many chances to profit from
# that. So beyond this many rows, a growing part of each stake is given up and never placed.
_LONG_RECORD = 300.0
# An error counts up to this far from those before it, so that no slip or two can raise the alarm.
_LARGEST_ERROR = 3.5
_GROSS_STAKE = 0.1
# No bets are placed for a series while its log weight is this far behind. That only loses evidence.
_BEHIND = 25.0


@dataclass(frozen=True)
class _Bets:
    """What is assumed of a series of values, and bet on it.

    Attributes:
        means, stds: Of the values, for each of `_AS_CLAIMED`.
        slow: The shares that a slow part may have, with their prior weights. Over a few dozen rows
            such a part is a shift by another name, so more weight on it means a later alarm.
        shifts, stakes: The bets. Less than half of the least shift gives no lasting evidence.
        realized: The share c of the penalty that is taken from the forecast's own error.
        power: To which each bet's factor is raised. Below 1 it leaves a margin for values that
            wander more than the best series does, and by Jensen's inequality it stays valid.
    """

    means: tuple[float, ...]
    stds: tuple[float, ...]
    slow: tuple[tuple[float, float], ...]
    shifts: tuple[float, ...]
    stakes: tuple[float, ...]
    realized: float
    power: float


_ON_BIAS = _Bets(
    means=(0, 0, 0),
    stds=(1, 0.7, 0.4),
    slow=((0, 0.86), (0.2, 0.03), (0.5, 0.11)),
    shifts=(-2.5, -1, -0.6, 0.6, 1, 2.5),
    stakes=(0.07, 0.21, 0.02, 0.02, 0.21, 0.07),
    realized=0,
    power=1,
)
_ON_SIZE = _Bets(
    means=(0, -0.35, -0.8),
    stds=(1, 1, 1),
    slow=((0.03, 0.35), (0.12, 0.3), (0.35, 0.35)),
    shifts=(-1.3, -0.7, 0.6, 1),
    stakes=(0.02, 0.02, 0.08, 0.18),
    realized=1 / 3,
    power=0.8,
)


def _watched(scores: Array) -> tuple[Array, Array]:
    """The errors and their sizes, each standard normal if the `scores` are."""
    usual = np.append(0, _running_medians(scores)[:-1])
    # An error of exactly 0 counts as one of the smallest fortieth.
    sizes = -special.ndtri(2 * special.ndtr(-np.abs(scores).clip(0.03, _LARGEST_ERROR)))
    return scores.clip(usual - _LARGEST_ERROR, usual + _LARGEST_ERROR), floats(sizes)


def _running_medians(values: Array) -> Array:
    """Of the latest 7, which start as zeros."""
    windows = np.lib.stride_tricks.sliding_window_view(np.append(np.zeros(6), values), 7)
    return floats(np.median(windows, axis=1))


def log_evidence(scores: Array) -> Array:
    """After each row, shape (2, n): for a bias, and for another size. Their sum is the evidence."""
    later = (1 - _FROM_THE_START) * (1 + np.arange(len(scores)) / _ROWS) ** -_POWER
    starts, found = np.log(-np.diff(later, prepend=1)), []
    placed = starts - np.log1p(np.arange(len(scores)) / _LONG_RECORD)
    for values, bets in zip(_watched(scores), (_ON_BIAS, _ON_SIZE), strict=True):
        found.append(
            np.logaddexp(_winnings(values, bets, placed), np.log(later * sum(bets.stakes)))
        )
    found[1] = np.maximum(found[1], _gross(scores, starts))
    return floats(found)


def _gross(scores: Array, starts: Array) -> Array:
    """Sizes far beyond the limit all look alike, and so like a series that hardly moves.

    They get a test of their own, which holds under any correlation: by Markov's inequality, the
    median of 7 sizes exceeds a limit at most 7/4 times as often as one size does. The rows share
    its part of the false alarms by Bonferroni's rule.
    """
    chances = np.log(2 * 7 / 4) + special.log_ndtr(-_running_medians(np.abs(scores)))
    # The first median that can be large is at the fourth row, so the early stakes move there.
    shares = np.concatenate([np.full(3, -np.inf), np.full(4, starts[0] - np.log(4)), starts[1:]])
    return floats(np.log(_GROSS_STAKE) + shares[: len(scores)] - chances)


def _winnings(values: Array, bets: _Bets, starts: Array) -> Array:
    """The log value of all the bets that have started. `starts` is each row's log prior chance."""
    family, total = Family.of(bets.slow), np.empty(len(values))
    belief = np.log(np.outer(family.weights, _AS_CLAIMED)).ravel()
    held = np.full((len(belief), len(bets.shifts)), -np.inf)
    for rows, *forecast in family.forecasts(values):
        mean, variance, missed = (part.repeat(len(_AS_CLAIMED), axis=1) for part in forecast)
        usual, std = (np.tile(part, len(family.weights)) for part in (bets.means, bets.stds))
        error, variance = values[rows, None] - mean - missed * usual, variance * std**2
        beliefs = belief - np.cumsum(error**2 / variance + np.log(variance), axis=0) / 2
        beliefs -= special.logsumexp(beliefs, axis=1, keepdims=True)
        live = np.maximum(beliefs.max(axis=0), belief + held.max(axis=1)) > -_BEHIND
        e, v = error[:, live, None], variance[:, live, None]
        bet = floats(bets.shifts) * (missed * std)[:, live, None] / v
        gains = bet * e - bet**2 * (bets.realized * e**2 + (1 - bets.realized) * v) / 2
        gains *= bets.power
        since = np.cumsum(gains, axis=0)
        placed = starts[rows, None, None] + np.log(bets.stakes) - (since - gains)
        won = np.logaddexp(held[live], np.logaddexp.accumulate(placed, axis=0)) + since
        total[rows] = special.logsumexp(won + beliefs[:, live, None], axis=(1, 2))
        belief, held[~live], held[live] = beliefs[-1], -np.inf, won[-1]
    return total
