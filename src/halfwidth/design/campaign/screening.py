"""Whether a run is better made for real, or first in a cheaper way.

A cheap run cannot itself be the best run. It pays as a screen: the real run follows only if the
cheap result is good. With a threshold that lets the share P of the results pass, and keeps the
share S of the expected improvement, that improvement costs (c + P) / S real runs, where c is the
cheap run's share of a real one's cost. The best threshold gives the option's index, as for the jobs
of several stages of Gittins (1979). A source that tells nothing has S = P, and so never pays.

The constants are judgements, checked by benchmarks/source_campaigns.py.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from halfwidth.core.arrays import Array, Index, Mask, floats
from halfwidth.design.campaign.cheap_runs import CheapSource
from halfwidth.design.campaign.posterior import Draw, Posterior

# The thresholds that are tried, as normal scores of what the cheap run shows.
_THRESHOLDS = np.linspace(-1.5, 3.5, 21)
# A weaker link may be chance among the draws, or a mere remnant of the prior.
_LEAST_CORRELATION = 0.3
# A screen delays the real run by a round, so it must promise this many times as much for its cost.
_LEAST_ADVANTAGE = 1.2
# A real run that promises less than this share of what the batch's first run does can wait for the
# next round, if a cheap run can take its place.
_WORTH_A_PLACE = 0.3
# What a real run is taken to be worth, as a share of the goal's range: the gain that matters to
# `progress`. An option's reservation value is the level that it beats by this (Weitzman, 1979).
_PRICE = 0.05
_LAST = 1e-12  # a factor that puts runs behind all others, and keeps their order


@dataclass(frozen=True, eq=False)
class Screen:
    """What runs of one cheap source would show of some options.

    Attributes:
        cost: That of one run, as a share of a real one's.
        foreseen: Shape (options, draws): the utility that the result of such a run would predict.
        is_open: Which of the options can be run in this way.
        is_patient: Whether real runs may wait until its runs have found what they can.
    """

    cost: float
    foreseen: Array
    is_open: Mask
    is_patient: bool = False

    def advantage(self, gains: Array) -> Array:
        """How many times as much an option promises for its cost as it does as a real run.

        `gains` (options, draws, directions) are those over the best run. Their link to what is
        foreseen is taken as a Gaussian copula, since the few draws that gain would show any link.
        """
        scores, foreseen = _normal_scores(gains.max(axis=2)), _normal_scores(self.foreseen)
        correlation = (scores * foreseen).mean(axis=1, keepdims=True).clip(0, 1)
        # An option that gains in no draw is judged by the draw in which it comes nearest.
        weights = np.maximum(gains, 0).mean(axis=2) + 1e-12 * (scores.max(axis=1) == scores.T).T
        weights /= weights.sum(axis=1, keepdims=True)
        centre = (weights * scores).sum(axis=1, keepdims=True)
        variance = (weights * (scores - centre) ** 2).sum(axis=1, keepdims=True)
        spread = np.sqrt(1 - correlation**2 * (1 - variance) + 1e-9)
        kept = special.ndtr((correlation * centre - _THRESHOLDS) / spread)
        found = (kept / (self.cost + special.ndtr(-_THRESHOLDS))).max(axis=1)
        return np.where(self.is_open & (correlation[:, 0] >= _LEAST_CORRELATION), found, 0.0)

    def take(self, rows: Index) -> "Screen":
        return Screen(self.cost, self.foreseen[rows], self.is_open[rows], self.is_patient)


def by_cost(
    promise: Callable[[Array], Array], gains: Array, screens: Sequence[Screen], first: float
) -> tuple[Array, Index]:
    """What each option promises for the cost of a real run, and the best way to run it.

    `promise` gives that for real runs, from the `gains` over some level. `first` is what the
    batch's first run promised.
    """
    scores = promise(gains)
    if any(screen.is_patient for screen in screens) and scores.max() > _PRICE:
        # Beating a poor best run is easy, so it should not hurry a real run that more screening
        # would soon outdo. Options are compared at the best real run's reservation value instead.
        rise = optimize.brentq(
            lambda up: promise(gains - up).max() - _PRICE, 0, gains.max(), rtol=0.01
        )
        raised = promise(gains - rise)
        advantages = _advantages(screens, gains - rise) * [[own.is_patient] for own in screens]
        if (advantages * raised).max() > raised.max():
            return raised * advantages.max(axis=0), 1 + advantages.argmax(axis=0)
    advantages = _advantages(screens, gains)
    can_wait = (scores < _WORTH_A_PLACE * first) & bool((advantages * scores).any())
    advantages = np.vstack([np.where(can_wait, _LAST, 1.0), advantages])
    return scores * advantages.max(axis=0), advantages.argmax(axis=0)


def _advantages(screens: Sequence[Screen], gains: Array) -> Array:
    return floats([screen.advantage(gains) for screen in screens]) / _LEAST_ADVANTAGE


def foreseeing(posterior: Posterior, cheap: Sequence[CheapSource]) -> list[Draw]:
    """Ways to draw one table's rows: for real, and as each cheap result would predict them.

    They share their draws, which are made when a target is first asked for.
    """
    drawn = dict[str, list[Array]]()

    def draw(
        way: int, target: str, rows: pd.DataFrame, size: int, rng: np.random.Generator
    ) -> Array:
        if target not in drawn:
            telling = [own.label for own in cheap if own.tells_of(posterior, target)]
            real, *measured = posterior.with_other_sources(target, rows, telling, size, rng)
            shown = dict(zip(telling, measured, strict=True))
            # A source that tells nothing leaves the prediction at the mean.
            each = (_regressed(real, shown.get(own.label, np.zeros_like(real))) for own in cheap)
            drawn[target] = [real, *each]
        return drawn[target][way]

    return [partial(draw, way) for way in range(1 + len(cheap))]


def _regressed(real: Array, measured: Array) -> Array:
    """The draws of what a cheap run would predict, by regression along the first axis."""
    own = measured - measured.mean(axis=0)
    variance = np.maximum((own**2).mean(axis=0), 1e-300)
    return floats(real.mean(axis=0) + own * (own * real).mean(axis=0) / variance)


def _normal_scores(draws: Array) -> Array:
    """Of each row's ranks. Equal draws share a score, so a constant row has zeros."""
    return floats(special.ndtri((stats.rankdata(draws, axis=1) - 0.5) / draws.shape[1]))
