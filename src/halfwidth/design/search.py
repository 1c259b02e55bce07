"""Differential evolution in niches, which needs no gradient and only ever sees finished recipes.

The sizes are judgements, checked by the `optimum` and `speed` parts of benchmarks/recipes.py.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from halfwidth.core.arrays import Array, concatenated, floats
from halfwidth.design.assessing import Assessed
from halfwidth.design.ranking import Ranking
from halfwidth.design.region import Region

_FIRST, _BROOD, _PARENTS = 1024, 192, 20
# The first third of the generations looks in this many niches, this far apart, for other peaks.
_EARLY_NICHES, _EARLY_APART = 8, 0.4
# The best niche's share of the later recipes, if there is one goal.
_LEADING_SHARE = 0.55


class Search:
    """`assess` judges points. `effort` scales the number of them in each generation."""

    def __init__(
        self,
        region: Region,
        assess: Callable[[Array], Assessed],
        effort: float,
        rng: np.random.Generator,
    ) -> None:
        self._region, self._assess, self._effort, self._rng = region, assess, effort, rng
        self._seen: set[bytes] = set()
        self._parts: list[Assessed] = []

    def start(self, known: Array) -> bool:
        """Begin from `known` points and others all over the region. False if none is valid."""
        region, rng = self._region, self._rng
        self._add(
            np.vstack([region.repaired(known, rng), region.sample(int(_FIRST * self._effort), rng)])
        )
        return bool(self._parts)

    def run(self, ranking: Ranking, count: int) -> Assessed:
        """Improve on the best `count` niches, and return every recipe so far."""
        free = int((self._region.span > 0).sum())
        generations = min(18 + 3 * free, 120)
        brood = self._effort * max(_BROOD, 12 * free, 16 * count)
        for generation in range(generations):
            pool = concatenated(self._parts)
            self._parts, has_one_goal = [pool], pool.values.shape[1] == 1
            if has_one_goal and generation < generations / 3:
                niches = replace(ranking, apart=_EARLY_APART).niches(pool, _EARLY_NICHES, _PARENTS)
                shares = np.full(len(niches), 1 / len(niches))
            else:
                niches = ranking.niches(pool, max(count, 3), _PARENTS)
                lead = _LEADING_SHARE * has_one_goal
                shares = (1 - lead) / len(niches) + lead * (np.arange(len(niches)) == 0)
            sizes = np.ceil(brood * shares).astype(int)
            children = [
                self._children(pool.points[n], s) for n, s in zip(niches, sizes, strict=True)
            ]
            self._add(self._region.repaired(np.vstack(children), self._rng))
        return concatenated(self._parts)

    def _add(self, points: Array) -> None:
        new = {key: row for row in points + 0.0 if (key := row.tobytes()) not in self._seen}
        self._seen.update(new)
        if new:
            self._parts.append(self._assess(floats(list(new.values()))))

    def _children(self, parents: Array, count: int) -> Array:
        """From `parents`, best first: moves like their differences, and jumps of every size."""
        region, rng, shape = self._region, self._rng, (count, parents.shape[1])
        base = parents[(len(parents) * rng.random(count) ** 2).astype(int)]
        first, second = parents[rng.integers(len(parents), size=(2, count))]
        pull, factor = rng.uniform(0, 1, (count, 1)), rng.uniform(0.4, 1.6, (count, 1))
        moves = pull * (parents[0] - base) + factor * (first - second)
        chosen = rng.random(shape) < rng.random((count, 1)) ** 2
        free = np.flatnonzero(region.span > 0)
        if len(free):
            chosen[np.arange(count), rng.choice(free, count)] = True
        least = floats(
            [v.step or (v.choices is not None) * (v.high - v.low) / 3 for v in region.variables]
        )
        sizes = np.maximum(10 ** rng.uniform(-2.7, -0.3, (count, 1)) * region.span, 0.7 * least)
        jumps = chosen * sizes * rng.normal(size=shape)
        is_jump = rng.random((count, 1)) < 0.4
        children = base + np.where(is_jump, jumps, moves)
        drawn = np.floor(rng.random(shape) * (region.span + 1))
        return np.where(region.is_category, np.where(is_jump & chosen, drawn, base), children)
