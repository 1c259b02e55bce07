"""Putting a source's results and the real ones on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from halfwidth.core.arrays import ROUNDING, Array, root_mean_square, spread
from halfwidth.data.rows import Rows
from halfwidth.distributions.logit_warp import LogitWarp
from halfwidth.distributions.warps import Warp
from halfwidth.surrogate.labels import with_labels
from halfwidth.surrogate.process.inputs import Coordinates
from halfwidth.surrogate.process.sources.hypotheses import Candidate, Relation
from halfwidth.surrogate.process.sources.related import Related
from halfwidth.surrogate.process.sources.term import Link, RelatedSource
from halfwidth.surrogate.selection import WIDE, Stated, bounds_in_force

FEWEST_REAL_ROWS = 3
"""A judgement: fewer than this show no spread, no sign of a slope and no shape."""
# Judgements. In the same units, the source's spread is within these multiples of the real rows'.
# Those may all lie near an optimum, so the upper one is large.
_RATIOS = (0.1, 100.0)
# A judgement: results overlap if a real one is within this share of the source's range of it.
_OVERLAP = 0.5
# Chosen on the design half of benchmarks/sources.py: the sources' spread is a floor under the real
# results' up to the first of these numbers of real rows, and no more so from the second.
_FLOOR_FADES = (3, 8)
# The sources themselves must speak for a logit, by a Bayes factor of e³, "strong" in Kass and
# Raftery (1995). A few real results nearly always would, since two of them lie at its ends.
_LOG_BAYES_FACTOR = 3.0


@dataclass(frozen=True, eq=False)
class Comparison:
    """One source beside the real rows.

    Attributes:
        at_real: The emulator's median at each real row.
        shift, factor: They bring the source's results to about the level of the real ones.
    """

    related: Related
    at_real: Array
    shift: float
    factor: float
    relations: tuple[Relation, ...]

    @classmethod
    def of(cls, related: Related, rows: Rows) -> "Comparison":
        emulator, y, results = related.emulator, rows.y, related.sample.y
        at_real = emulator.warp.backward(emulator.moments(with_labels(rows.X))[0])
        is_shown, direction = len(y) >= FEWEST_REAL_ROWS and _varies(y), Relation.RISING
        if is_shown and (y - y.mean()) @ at_real < 0:
            direction = Relation.FALLING
        slack = _OVERLAP * np.ptp(results)
        overlaps = y.min() <= results.max() + slack and y.max() >= results.min() - slack
        ratio = float(spread(results) / spread(y))
        if not is_shown:
            # Far from the source's results, the real ones may spread as those do, or by as much as
            # their own size. The larger guess is the safe one.
            factor = root_mean_square(y) / float(spread(results))
            ratio = 1.0 if overlaps else 1 / max(factor, 1.0)
        is_comparable = _RATIOS[0] < ratio < _RATIOS[1]
        is_logarithmic = emulator.warp.power == 0 and min(y.min(), results.min(), at_real.min()) > 0
        if is_logarithmic and not (overlaps and is_comparable):
            # Results that span decades differ by a factor, and not by an offset.
            factor = float(np.exp(np.log(y / at_real).mean()))
            return cls(related, at_real, 0.0, factor, (Relation.SAME_UNITS, direction))
        if is_comparable:
            shift = 0.0 if overlaps else float(y.mean() - at_real.mean())
            return cls(related, at_real, shift, 1.0, (Relation.SAME_UNITS, direction))
        shift = float(y.mean() - at_real.mean() / ratio)
        return cls(related, at_real, shift, 1 / ratio, (direction,))

    @property
    def is_poolable(self) -> bool:
        """Whether the source's results look like real ones, as they are or but for a factor."""
        return self.shift == 0

    def link(self, warp: Warp) -> Link:
        """Its centre is the mean at the real rows, since their own mean is taken off too."""
        plain = Link(replace(warp, low=-np.inf, high=np.inf), self.shift, self.factor)
        centre, size = plain(self.at_real).mean(), spread(plain(self.related.sample.y))
        return replace(plain, centre=float(centre), spread=float(size))

    def candidate(self, warp: Warp, scale: float, layout: Coordinates) -> Candidate:
        """For real results that are warped, and then divided by `scale`."""
        link, emulator = self.link(warp), self.related.emulator
        ratio, own = link.spread / scale, emulator.gp.layout
        is_alike = np.array_equal(own.columns, layout.columns) and np.array_equal(
            own.inputs, layout.inputs
        )
        # The gain keeps the slope within the limits of any hyperparameter.
        term = RelatedSource(emulator, link, max(ratio, 1.0))
        return Candidate(term, self.relations, ratio, self.related.departures if is_alike else {})


def standard(t: Array, comparisons: Sequence[Comparison], warp: Warp) -> tuple[float, float]:
    """The offset and the scale of the warped real results t.

    The spread of two or three results may be next to nothing by chance, so the sources' spread has
    a say, which fades quickly as they grow in number. It has more say if it is the larger, within
    what the same units allow, since too small a scale gives intervals that are too narrow.
    """
    of_sources = float(np.mean([np.log(own.link(warp).spread) for own in comparisons]))
    share = 2 / len(t) ** 2 if _varies(t) else 1.0
    of_real = float(np.log(spread(t)))
    if of_real < of_sources < of_real + np.log(_RATIOS[1]):
        share = max(share, float(np.interp(len(t), _FLOOR_FADES, (1, 0))))
    return float(t.mean()), float(np.exp(share * of_sources + (1 - share) * of_real))


def warps_to_try(
    y: Array,
    comparisons: Sequence[Comparison],
    stated: Stated,
    alone: Warp | None,
    *,
    is_aliased: bool,
) -> list[Warp]:
    """For the real results y, which would choose the warp `alone`, if they are enough to choose.

    Sources whose results look like theirs show a shape that a few real results cannot. If
    the design `is_aliased`, a logit would cut short the allowance for what the runs cannot show.
    """
    alike = [own for own in comparisons if own.is_poolable]
    pooled = np.concatenate([y, *(own.factor * own.related.sample.y for own in alike)])
    bounds = bounds_in_force(stated, pooled)
    pooled = pooled.clip(*bounds)
    found = [linear := Warp.learn(pooled, 1.0, *bounds)]
    if alike:
        largest = max(alike, key=lambda own: len(own.related.sample))
        if largest.related.emulator.warp.power == 0 and np.isfinite(bounds[0]):
            found.append(Warp.learn(pooled, 0.0, *bounds))
        if len(y) < FEWEST_REAL_ROWS:
            return found[-1:]
        may_level_off = 0 <= WIDE * pooled.min() < pooled.max() or None not in stated
        if may_level_off and not is_aliased:
            logit = LogitWarp.over(pooled, linear)
            if _gain(logit, pooled[len(y) :]) > _LOG_BAYES_FACTOR:
                found.append(logit)
    return found if alone is None or alone.power == 1 else [*found, alone]


def _gain(warp: Warp, y: Array) -> float:
    """How much likelier these results are as a normal sample through the warp than as they are."""
    plain = replace(warp, low=-np.inf, high=np.inf)
    return float(plain.log_slope(y).sum() - len(y) * np.log(spread(plain.forward(y)) / spread(y)))


def _varies(y: Array) -> bool:
    return bool(y.std() > ROUNDING * np.abs(y).max())
