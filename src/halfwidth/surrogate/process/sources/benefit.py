"""How much each source helped, as measured on held-out real rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, Index, floats, root_mean_square
from halfwidth.data import splits
from halfwidth.data.rows import Rows
from halfwidth.surrogate.copies import groups_with_copies_joined
from halfwidth.surrogate.effort import Effort
from halfwidth.surrogate.labels import in_new_blocks, with_labels
from halfwidth.surrogate.process.fitting import conditioned
from halfwidth.surrogate.process.sources.choice import choose_beside
from halfwidth.surrogate.process.sources.related import Related
from halfwidth.surrogate.process.warping import warped
from halfwidth.surrogate.selection import Stated

FEWEST_GROUPS = 5
"""A judgement: with fewer real rows, or groups of them, nothing is measured."""
# Budgets of time: the folds, of which a quick fit has half; the held-out rows after which no more
# are run; the rows that choose the hyperparameters; and the steps that lead to each draw of them.
_FOLDS, _ENOUGH_HELD_OUT, _TUNING_ROWS, _MOST_STEPS = 10, 40, 100, 20
# Judgements, whose false verdicts benchmarks/sources.py counts. A gain matters if it leaves less
# than this share of the error. A verdict needs the one-sided confidence.
_MATTERS, _CONFIDENCE = 0.85, 0.9
# A judgement: with this likeness a source explains a tenth of the real function's variance.
_LEAST_LIKENESS = 0.3

Verdict = Literal["helped", "did not help", "unclear"]


@dataclass(frozen=True)
class Benefit:
    """The root mean square error on held-out real rows, `alone` and `beside` one source.

    Both are of the Gaussian process, with all its choices made anew without those rows.
    """

    alone: float = np.nan
    beside: float = np.nan
    verdict: Verdict = "unclear"

    @classmethod
    def of(cls, alone: Array, beside: Array, groups: Index) -> "Benefit":
        """From the errors. The verdict is a paired t test on their sizes, over the groups.

        It takes absolute errors, since with squares one row of ten would be all the evidence.
        """
        weights, present = splits.group_weights(groups), np.unique(groups)
        before, after = (
            np.bincount(groups, weights * abs(own))[present] for own in (alone, beside)
        )
        sizes = root_mean_square(alone), root_mean_square(beside)
        if sizes[1] < _MATTERS * sizes[0] and _is_positive(floats(before - after)):
            return cls(*sizes, "helped")
        if sizes[1] >= _MATTERS * sizes[0] and _is_positive(after - _MATTERS * before):
            return cls(*sizes, "did not help")
        return cls(*sizes)

    def given_likeness(self, correlation: float) -> "Benefit":
        """A source that is hardly like the real function has lowered the error by luck."""
        is_luck = self.verdict == "helped" and abs(correlation) < _LEAST_LIKENESS
        return replace(self, verdict="unclear") if is_luck else self


def _is_positive(values: Array) -> bool:
    count = len(values)
    error = values.std(ddof=1) / np.sqrt(count)
    return bool(values.mean() > special.stdtrit(count - 1, _CONFIDENCE) * error)


def benefits(
    related: Sequence[Related], rows: Rows, stated: Stated, quick: bool, rng: np.random.Generator
) -> list[Benefit]:
    """For each source, from the real rows that are not censored."""
    rows = replace(rows.take(rows.exact()), censored=None)
    rows = replace(rows, groups=groups_with_copies_joined(rows)) if len(rows) else rows
    if not related or splits.count_groups(rows.groups) < FEWEST_GROUPS:
        return [Benefit()] * len(related)
    parts = rows.folds(_FOLDS // 2 if quick else _FOLDS, rng)
    done = np.cumsum([splits.count_groups(rows.groups[held]) for _, held in parts])
    parts = parts[: int(done.searchsorted(_ENOUGH_HELD_OUT)) + 1]
    tested = rows.take(np.concatenate([held for _, held in parts]))

    def errors(sources: Sequence[Related]) -> Array:
        each = [_medians(sources, rows.take(a), rows.take(b), stated, rng) for a, b in parts]
        return tested.y - np.concatenate(each)

    alone = errors([])
    return [Benefit.of(alone, errors([own]), tested.groups) for own in related]


def _medians(
    sources: Sequence[Related], fitting: Rows, held: Rows, stated: Stated, rng: np.random.Generator
) -> Array:
    effort = replace(Effort.of(len(fitting), quick=True), tuning_rows=_TUNING_ROWS)
    effort = replace(effort, steps=min(effort.steps, _MOST_STEPS))
    choice = choose_beside(sources, fitting, stated, effort, rng)
    gp = choice.averaged(effort, rng)
    if len(fitting) > _TUNING_ROWS:
        gp = conditioned(gp, warped(fitting, choice.warp), effort, rng)
    return choice.warp.backward(gp.predict(with_labels(in_new_blocks(held.X)))[0])
