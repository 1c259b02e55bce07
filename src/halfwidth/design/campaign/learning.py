"""The runs that most lower the model's variance over the whole space (Cohn, 1996).

The covariance comes from joint draws. After each choice it is conditioned on that measurement,
whose value it does not depend on.
"""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Index, Mask, floats
from halfwidth.design.campaign import per_batch
from halfwidth.design.campaign.campaign import Campaign
from halfwidth.design.campaign.cheap_runs import CheapSource
from halfwidth.design.campaign.failures import caution
from halfwidth.design.undefined import may_be_undefined

# Budgets of time. With fewer draws, chance correlations would hide the real ones.
_OPTIONS, _DRAWS, _MOST_PENDING = 512, 4096, 200
# A judgement, as a share of a target's spread. A model that expects no noise would put two runs
# side by side, to read a slope from their difference.
_LEAST_NOISE = 0.1


@dataclass(frozen=True, eq=False)
class _Doubt:
    """Of one target at some rows: the model's covariance, and the variance of a measurement."""

    covariance: Array
    noise_var: Array

    def measure(self, row: int) -> None:
        own = self.covariance[row].copy()
        self.covariance[:] -= np.outer(own, own / (own[row] + self.noise_var[row]))

    def gains(self, weights: Array) -> Array:
        """By how much measuring each row would lower the weighted variances of the first rows."""
        squares = self.covariance[: len(weights)] ** 2
        return floats(weights @ squares / (self.covariance.diagonal() + self.noise_var))

    def take(self, rows: Index) -> "_Doubt":
        return _Doubt(self.covariance[np.ix_(rows, rows)], self.noise_var[rows])


def most_informative(campaign: Campaign, count: int) -> tuple[Array, Index]:
    """The options, and the way in which each is run, as in `Batch`."""
    options, posterior, rng = campaign.options, campaign.posterior.exactly(), campaign.rng
    if not len(pool := options.spread(max(_OPTIONS, 2 * count), rng)):
        return pool, np.empty(0, dtype=np.intp)
    everywhere = np.arange(len(pool))
    groups = [everywhere]
    if options.per_batch:
        shared = per_batch.spread_at_some_settings(options, pool, count, rng)
        groups = [len(pool) + own for own in per_batch.by_setting(options, shared)]
        pool = np.vstack([pool, shared])
    new, pending = options.frame(pool), options.past[campaign.runs.pending][-_MOST_PENDING:]
    cheap = campaign.cheap_sources
    parts = [
        new,
        pending[posterior.is_defined(pending)] if may_be_undefined(posterior.model) else pending,
    ]
    parts += [own.past[own.pending][-_MOST_PENDING:] for own in cheap]
    frame = pd.concat([part for part in parts if len(part)], ignore_index=True)
    # A doubt has the rows of the frame once for each way of running them.
    doubts = [_doubt(campaign, target, frame) for target in posterior.by_target]
    pending_ways = np.repeat(np.arange(1 + len(cheap)), [len(part) for part in parts[1:]])
    waiting = pending_ways * len(frame) + np.arange(len(pool), len(frame))
    for doubt, row in itertools.product(doubts, waiting.tolist()):
        doubt.measure(row)
    costs = floats([1, *(own.cost for own in cheap)])
    is_open = np.array(
        [np.ones(len(pool), dtype=bool), *(_is_worthwhile(campaign, own, new) for own in cheap)]
    )
    points, risk = options.scaling.points(new), posterior.risk(new)
    weights = posterior.success(new)[everywhere]

    def batch_among(group: Index) -> tuple[Index, Index, float]:
        some = np.union1d(everywhere, group)
        rows, ways = np.tile(some, len(costs)), np.arange(len(costs)).repeat(len(some))
        left = [doubt.take(ways * len(frame) + rows) for doubt in doubts]
        is_free = np.isin(rows, group) & is_open[ways, rows]
        chosen, total = list[int](), 0.0
        while len(chosen) < count and is_free.any():
            gains = np.sum([doubt.gains(weights) for doubt in left], axis=0)
            gains *= caution(risk[rows], count, risk[rows[chosen]].sum()) / costs[ways]
            chosen.append(best := int(np.where(is_free, gains, -1).argmax()))
            total += gains[best]
            for doubt in left:
                doubt.measure(best)
            is_free &= np.abs(points[rows] - points[rows[best]]).max(axis=1) >= options.apart
            is_free[rows == rows[best]] = False
        return rows[chosen], ways[chosen], total

    batches, ways, totals = zip(*map(batch_among, groups), strict=True)
    winner = per_batch.best_batch(totals, list(map(len, batches)))
    return floats(pool[batches[winner]]), ways[winner]


def _is_worthwhile(campaign: Campaign, source: CheapSource, new: pd.DataFrame) -> Mask:
    """Divided by a small cost, even a chance correlation among the draws would seem to pay."""
    posterior = campaign.posterior
    return source.is_open(new) & any(source.tells_of(posterior, t) for t in posterior.by_target)


def _doubt(campaign: Campaign, target: str, frame: pd.DataFrame) -> _Doubt:
    """Each target counts in proportion to the spread of its own results."""
    posterior, cheap = campaign.posterior.exactly(), campaign.cheap_sources
    telling = [own.label for own in cheap if own.tells_of(posterior, target)]
    real, *measured = posterior.with_other_sources(target, frame, telling, _DRAWS, campaign.rng)
    y = campaign.runs.Y[target]
    spread = (np.nanstd(y) if campaign.has_real_results(target) else 0) or real.std()
    # Another source's draws hold its noise, and are put on the scale of the real ones.
    shown = {
        label: own * real.std() / own.std() for label, own in zip(telling, measured, strict=True)
    }
    draws = np.hstack([real, *(shown.get(own.label, np.zeros_like(real)) for own in cheap)])
    noise_var = np.full(draws.shape[1], _LEAST_NOISE**2)
    noise_var[: len(frame)] += (posterior.noise(target, frame)[:, 0] / spread) ** 2
    covariance = np.atleast_2d(np.cov(draws[..., 0] / spread, rowvar=False))
    return _Doubt(covariance, noise_var)
