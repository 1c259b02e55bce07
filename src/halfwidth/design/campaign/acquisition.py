"""A batch with the greatest noisy expected improvement (Letham et al., 2019), chosen greedily.

Under each joint draw, a run improves by as much as it beats the runs so far, the pending ones, and
those already in the batch. So a second run near the first gains little, and the batch spreads out.
The sizes are judgements, checked by benchmarks/suggestions.py.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Index, Mask, chunks, draw_seed, floats
from halfwidth.data import splits
from halfwidth.design.campaign import per_batch
from halfwidth.design.campaign.campaign import Campaign
from halfwidth.design.campaign.failures import caution
from halfwidth.design.campaign.posterior import Posterior
from halfwidth.design.campaign.screening import Screen, by_cost, foreseeing
from halfwidth.design.campaign.utility import Outcomes, Utility
from halfwidth.runtime.batches import in_batches

_DRAWS, _ROUGH_DRAWS = 512, 16
# The options that a search starts from, those that get joint draws, and how often they are renewed.
_STARTS, _POOL, _RENEWALS, _FAMILY = 2048, 160, 3, 6
# The past runs that can be the best, the pending ones that count, and the rows of one joint draw.
_MOST_RIVALS, _MOST_PENDING, _MOST_JOINT_ROWS = 32, 200, 1600
# For a batch that shares a setting: the settings that are screened, and that get joint draws.
_SETTINGS_TRIED, _SETTINGS_DRAWN = 16, 6
_PARENTS = 8  # the runs of each kind near which a search starts
_BATCH_ROWS, _TAIL = 20_000, 1e-6
# Runs of one batch are discouraged from lying within this share of every input's range.
_CROWDED = 0.04


@dataclass(frozen=True, eq=False)
class Batch:
    """The chosen options, and each one's chance to beat the best run.

    `ways` says how each is to be run: 0 for real, and otherwise in that one of the campaign's
    `cheap_sources`, counted from 1.
    """

    options: Array
    chances: Array
    ways: Index

    @classmethod
    def empty(cls, pool: Array) -> "Batch":
        return cls(pool, np.empty(0), np.empty(0, dtype=np.intp))


class Acquisition:
    """`rivals` are the positions of the past runs that may be the best, likeliest first."""

    def __init__(self, campaign: Campaign) -> None:
        assert campaign.pursued is not None
        self._campaign, self._rng, options = campaign, campaign.rng, campaign.options
        some = options.past
        if any(goal.is_known for goal in campaign.pursued.objectives):
            some = pd.concat(
                [some[options.allows_past], options.frame(options.spread(512, self._rng))]
            )
        self.utility = Utility.of(campaign.pursued, campaign.reach, some)
        self._seed, self._best, self._scores = draw_seed(self._rng), np.zeros(1), np.empty(0)
        self._directions = self.utility.directions(_ROUGH_DRAWS, self._rng)
        self.rivals = rows = _without_fails(campaign, campaign.runs.measured & options.allows_past)
        if len(rows):
            utility = self._rough_utility(options.past.iloc[rows], campaign.posterior)
            self._best = (
                utility.mean(axis=1, keepdims=True).max(axis=0)
                if utility.shape[2] == 1
                else utility.max(axis=0)
            )
            nearness = (utility - utility.max(axis=0)).max(axis=2).mean(axis=1)
            most = _MOST_RIVALS if campaign.posterior.dosing.is_exact else _MOST_RIVALS // 3
            self.rivals = rows[np.lexsort([-utility.mean(axis=(1, 2)), -nearness])[:most]]

    @classmethod
    def of(cls, campaign: Campaign) -> "Acquisition | None":
        """None while no target of the goal has a model."""
        return None if campaign.pursued is None else cls(campaign)

    @cached_property
    def has_best(self) -> bool:
        """Whether there is a run to beat: one in today's space that is likely to meet the specs.

        Where the chance of meeting them is itself a goal, it is enough that a run has met them.
        """
        campaign, aims = self._campaign, self.utility.aims
        if not (len(self.rivals) and aims.specs):
            return len(self.rivals) > 0
        passed = campaign.passed(aims.specs) & campaign.options.allows_past
        if passed.any() and not aims.is_constrained:
            return True
        rivals = campaign.options.past.iloc[self.rivals]
        return bool(campaign.posterior.chance(rivals, aims.specs).max() >= 0.5)

    @property
    def _room(self) -> int:
        """How many options one joint draw can hold."""
        ways = 1 + len(self._campaign.cheap_sources)
        return _MOST_JOINT_ROWS // (ways * self._campaign.posterior.rows_per_run)

    def choose(self, count: int) -> Batch:
        if self._campaign.options.per_batch:
            return self._at_one_setting(count)
        return self._at_any_settings(count)

    def _at_any_settings(self, count: int) -> Batch:
        campaign, rng = self._campaign, self._rng
        options, room = campaign.options, self._room
        size = max(min(_POOL, room), 3 * count)
        if not len(pool := self._screened(_STARTS + 4 * count, size, size // 2)):
            return Batch.empty(pool)
        families, found = self._greedy(pool, count, [np.arange(len(pool))])
        kept = max(min(_FAMILY, size // (3 * count)), 1)
        for _ in range(0 if options.is_listed else _RENEWALS):
            pool = options.near([pool[family[:kept]] for family in families], 2 * size // 3, rng)
            families, found = self._greedy(pool, count, [np.arange(len(pool))])
        return found

    def _at_one_setting(self, count: int) -> Batch:
        """The best of some settings. Then the setting and the runs are improved in turn."""
        options, rng = self._campaign.options, self._rng
        room = self._room
        size = max(min(_POOL, room), 3 * count)
        if not len(pool := self._at_promising_settings(count, room)):
            return Batch.empty(pool)
        families, found = self._greedy(pool, count, per_batch.by_setting(options, pool))
        kept = max(min(_FAMILY, size // (3 * count)), 1)
        for _ in range(0 if options.is_listed else _RENEWALS):
            batch = pool[[family[0] for family in families]]
            nearby = rng.permutation(options.near([batch], size, rng))
            leaders = per_batch.one_of_each_setting(options, np.vstack([batch[:1], nearby]))
            moved = [
                options.brought_beside(own, batch, rng)
                for own in leaders[1 : min(_SETTINGS_TRIED, max(size // count, 2))]
            ]
            parents, pool = [pool[own[:kept]] for own in families], np.vstack([batch, *moved])
            families, _ = self._greedy(pool, count, per_batch.by_setting(options, pool))
            batch = pool[[family[0] for family in families]]
            children = options.near(parents, 2 * size // 3, rng)
            pool = np.vstack([batch, options.brought_beside(batch[0], children, rng)])
            families, found = self._greedy(pool, count, [np.arange(len(pool))])
        return found

    def _at_promising_settings(self, count: int, room: int) -> Array:
        """Good options at each of a few settings, about as many as there is `room` for at most."""
        options, rng = self._campaign.options, self._rng
        pool, scores = self._scored_starts(_STARTS + 4 * count)
        if not len(pool):
            return pool
        if not options.is_listed:
            good = pool[_sampled(scores, max(_POOL, 3 * count), _SETTINGS_TRIED // 4, rng)]
            leaders = per_batch.one_of_each_setting(options, good)[:_SETTINGS_TRIED]
            others = np.vstack([good, options.spread(_POOL // 2, rng)])
            brought = (options.brought_beside(own, others, rng) for own in leaders)
            pool = np.vstack([leaders, *brought])
            scores = self._rough_improvement(pool)
        each = max(_POOL // 4, 2 * count)
        most = min(max(room // each, 2), _SETTINGS_DRAWN)
        groups = per_batch.promising(options, pool, scores, count, most)
        return np.vstack([pool[own[_sampled(scores[own], each, each // 2, rng)]] for own in groups])

    def challengers(self, size: int) -> Array:
        """Options that between them stand for all that could beat the best run."""
        size = min(size, _MOST_JOINT_ROWS // self._campaign.posterior.rows_per_run)
        pool = self._screened(2 * _STARTS, size, size // 8)
        if len(pool) < size or self._campaign.options.is_listed:
            return pool
        return np.vstack([pool, self._at_any_settings(8).options])

    def _screened(self, starts: int, size: int, sure: int) -> Array:
        """The `sure` options with the best rough improvement, and others in proportion to it."""
        options, scores = self._scored_starts(starts)
        if len(options) <= size:
            return options
        return floats(options[_sampled(scores, size, sure, self._rng)])

    def _scored_starts(self, count: int) -> tuple[Array, Array]:
        """Options to search from, and the rough improvement of each."""
        options = self._campaign.options
        starts = options.starts(self._good_runs, count, self._rng)
        if not len(starts):
            return starts, np.empty(0)
        if not (options.is_listed and len(self._scores)):
            self._scores = self._rough_improvement(starts)
        return starts, self._scores

    @cached_property
    def _good_runs(self) -> pd.DataFrame:
        """The best real runs, and the settings of other sources that promise most for real."""
        campaign = self._campaign
        real = campaign.options.past.iloc[self.rivals[:_PARENTS]]
        if campaign.sources is None or campaign.options.is_listed:
            return real
        related = campaign.sources.related
        if not len(done := related.X.loc[related.measured, campaign.posterior.inputs]):
            return real
        done = done.iloc[splits.subsample(len(done), _STARTS, self._rng)]
        utility = self._rough_utility(done, campaign.posterior).mean(axis=(1, 2))
        best = done.iloc[np.argsort(-utility)[:_PARENTS]]
        return pd.concat([real, best]) if len(real) else best

    def _rough_improvement(self, options: Array) -> Array:
        campaign = self._campaign
        posterior = (
            campaign.posterior if len(options) < _BATCH_ROWS else campaign.posterior.exactly()
        )

        def scored(rows: slice) -> Array:
            frame = campaign.options.frame(options[rows])
            gain = _improvement(self._rough_utility(frame, posterior), self._best)
            return floats(gain * caution(posterior.risk(frame)))

        batches = chunks(len(options), posterior.rows_per_run, _BATCH_ROWS)
        return np.concatenate(in_batches(scored, batches))

    def outcomes(self, frame: pd.DataFrame) -> Outcomes:
        """Joint draws."""
        posterior = self._campaign.posterior
        return self._outcomes(frame, posterior.joint, _DRAWS, self._rng)

    def _outcomes(
        self, frame: pd.DataFrame, draw: Callable[..., Array], size: int, rng: np.random.Generator
    ) -> Outcomes:
        aims, posterior = self.utility.aims, self._campaign.posterior
        draws, noise = posterior.quantities(frame, draw, size, rng)
        works = posterior.success(frame) if aims.specs else np.ones(len(frame))
        return self.utility.outcomes(frame, draws, noise, size, works)

    def _rough_utility(self, frame: pd.DataFrame, posterior: Posterior) -> Array:
        found = self._outcomes(
            frame, posterior.rough, _ROUGH_DRAWS, np.random.default_rng(self._seed)
        )
        return self.utility.evaluate(found, self._directions)

    def _greedy(self, pool: Array, count: int, groups: list[Index]) -> tuple[list[Index], Batch]:
        """For each place in the batch, the best options in order; and the batch itself.

        The batch comes from the one of the pool's `groups` in which it gains most.
        """
        campaign, options = self._campaign, self._campaign.options
        new, pending = options.frame(pool), self._pending()
        past = [part for part in (pending, options.past.iloc[self.rivals]) if len(part)]
        frame = pd.concat([new, *past], ignore_index=True) if past else new
        utility, screens = self._utility_and_screens(frame, len(pool))
        rivals = utility[len(pool) + len(pending) :]
        best = rivals.max(axis=0) if len(rivals) else utility.min(axis=0)
        to_beat = rivals[0] if len(rivals) and utility.shape[2] == 1 else best
        chances = (utility[: len(pool)] > to_beat).any(axis=2).mean(axis=1)
        risk, points = campaign.posterior.risk(new), options.scaling.points(new)
        best = np.max([best, *utility[len(pool) : len(pool) + len(pending)]], axis=0)
        batches, ways, gains = zip(
            *(
                _one_by_one(
                    utility[own],
                    best,
                    risk[own],
                    points[own],
                    count,
                    options.apart,
                    [screen.take(own) for screen in screens],
                )
                for own in groups
            ),
            strict=True,
        )
        winner = per_batch.best_batch(gains, list(map(len, batches)))
        families = [groups[winner][family] for family in batches[winner]]
        chosen = [family[0] for family in families]
        return families, Batch(pool[chosen], chances[chosen], np.array(ways[winner], dtype=np.intp))

    def _pending(self) -> pd.DataFrame:
        """The real runs that are under way, and the cheap ones that a real run may follow."""
        campaign = self._campaign
        real = campaign.options.past[campaign.runs.pending & campaign.options.allows_past]
        parts = [real, *(own.past[own.pending] for own in campaign.cheap_sources)]
        found = pd.concat([part for part in parts if len(part)] or [real])
        return found.iloc[-min(_MOST_PENDING, self._room) :]

    def _utility_and_screens(self, frame: pd.DataFrame, count: int) -> tuple[Array, list[Screen]]:
        """The utility under joint draws, and what cheap runs of the first `count` rows show."""
        campaign, rng = self._campaign, self._rng
        if not (cheap := campaign.cheap_sources):
            drawn = self.outcomes(frame)
            return self.utility.evaluate(drawn, self.utility.directions(_DRAWS, rng)), []
        real, *others = (
            self._outcomes(frame, draw, _DRAWS, rng)
            for draw in foreseeing(campaign.posterior, cheap)
        )
        directions, screens = self.utility.directions(_DRAWS, rng), []
        for source, foreseen in zip(cheap, others, strict=True):
            utility = self.utility.evaluate(foreseen, directions)[:count].mean(axis=2)
            # The source may yet prove useless, so it must not run far ahead of the real runs.
            is_patient = source.cost * len(source.past) < len(campaign.runs) + 1
            screens.append(Screen(source.cost, utility, source.is_open(frame[:count]), is_patient))
        return self.utility.evaluate(real, directions), screens


def _one_by_one(
    utility: Array,
    best: Array,
    risk: Array,
    points: Array,
    count: int,
    apart: float,
    screens: list[Screen],
) -> tuple[list[Index], list[int], float]:
    """For each place in the batch, the best rows in order.

    Also the way in which the first of each is run, as in `Batch`, and what those gain.
    """
    families, is_free = list[Index](), np.ones(len(points), dtype=bool)
    room, ways = np.ones(len(points)), list[int]()
    spent = gain = first = 0.0
    while len(families) < count and is_free.any():
        if screens:
            promise = partial(_weighted, caution(risk, count, spent) * room * is_free)
            score, way = by_cost(promise, utility - best, screens, first)
        else:
            score = _improvement(utility, best) * caution(risk, count, spent) * room
            way = np.zeros(len(points), dtype=np.intp)
        families.append(np.flatnonzero(is_free)[np.argsort(-score[is_free], kind="stable")])
        chosen = families[-1][0]
        gaps = np.abs(points - points[chosen]).max(axis=1)
        ways.append(int(way[chosen]))
        first = first or score[chosen]
        best = np.maximum(best, utility[chosen])
        spent += 0.0 if ways[-1] else risk[chosen]
        room, gain = np.minimum(room, (gaps / _CROWDED) ** 4), gain + score[chosen]
        is_free &= gaps >= apart
        is_free[chosen] = False
    return families, ways, gain


def _weighted(weights: Array, gains: Array) -> Array:
    return weights * _improvement(gains, np.zeros(1))


def _sampled(scores: Array, size: int, sure: int, rng: np.random.Generator) -> Index:
    """Up to `size` positions: those of the `sure` best scores, then others in proportion to it."""
    keys = np.log(scores + 1e-300)
    first = np.argsort(-keys)[:sure]
    keys += rng.gumbel(size=len(keys))
    keys[first] = np.inf
    return np.argsort(-keys, kind="stable")[:size]


def _without_fails(campaign: Campaign, rows: Mask) -> Index:
    """A run that failed a test which the goal wants passed is no best run, if any other is left."""
    aims, runs = campaign.aims, campaign.runs
    wanted = {goal.name: float(goal.sign < 0) for goal in aims.objectives}
    wanted |= {target: low for target, (low, _) in aims.specs.items()}
    left = rows.copy()
    for target in (target for target in runs.pass_fail if target in wanted):
        left &= runs.Y[target] != 1 - wanted[target]
    return np.flatnonzero(left if left.any() else rows)


def _improvement(utility: Array, best: Array) -> Array:
    """The mean gain over the draws, plus a thin tail that ranks the options which gain in none."""
    gains = utility - best
    nearest = gains.max(axis=2)
    most = nearest.max(axis=1)
    # How far the best draw falls short: in the goal's range, and in the spread of the draws.
    miss = np.maximum(-most, 0)
    tail = (1 + 100 * miss) ** -2 * (1 + miss / (most - np.median(nearest, axis=1) + 1e-9)) ** -4
    return floats(np.maximum(gains, 0, out=gains).mean(axis=(1, 2)) + _TAIL * tail)
