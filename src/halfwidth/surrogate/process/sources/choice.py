"""Weighing the hypotheses on how other sources are related to the real rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.data.rows import Rows
from halfwidth.surrogate.copies import without_copies
from halfwidth.surrogate.effort import AVERAGED_ROWS, MOST_GP_ROWS, Effort
from halfwidth.surrogate.labels import sample_by_level
from halfwidth.surrogate.process.block_sizes import with_doubt_about_blocks
from halfwidth.surrogate.process.choice import Choice
from halfwidth.surrogate.process.fitting import choose
from halfwidth.surrogate.process.inference import HyperparameterPosterior, Mode
from halfwidth.surrogate.process.inputs import MOST_INPUTS, Coordinates
from halfwidth.surrogate.process.member import AveragedGP
from halfwidth.surrogate.process.sources.hypotheses import (
    Candidate,
    Hypothesis,
    Relation,
    prior_under,
)
from halfwidth.surrogate.process.sources.related import Related, spanning
from halfwidth.surrogate.process.sources.scales import (
    FEWEST_REAL_ROWS,
    Comparison,
    standard,
    warps_to_try,
)
from halfwidth.surrogate.process.specification import Specification
from halfwidth.surrogate.process.warping import warped
from halfwidth.surrogate.selection import Stated

# Judgements: from so many real rows, the warp that they would choose alone is worth trying, and
# their choice of the inputs' scales is better than a source's.
_ROWS_FOR_A_WARP, _ROWS_FOR_INPUT_SCALES = 5, 20
# A budget of time: the rows of each source over which the inputs are scaled.
_SPANNING_ROWS = 300


@dataclass(frozen=True, eq=False)
class Weighed:
    """`evidence` is the log of the prior chance times the density of the results, by Laplace."""

    hypothesis: Hypothesis
    posterior: HyperparameterPosterior
    mode: Mode
    evidence: float


@dataclass(frozen=True, eq=False, kw_only=True)
class SourcesChoice(Choice):
    """Bayesian model averaging over the `weighed` hypotheses, of which the first is likeliest."""

    weighed: list[Weighed]

    @classmethod
    def among(
        cls,
        related: Sequence[Related],
        rows: Rows,
        stated: Stated,
        effort: Effort,
        rng: np.random.Generator,
        extent: Rows | None = None,
        *,
        is_aliased: bool = False,
    ) -> "SourcesChoice":
        """For at least one source and one real row. The other arguments are those of `choose`."""
        samples = [own.sample.at_most(_SPANNING_ROWS, rng).X for own in related]
        spanned, alone = spanning(extent or rows.at_most(MOST_GP_ROWS, rng), samples), None
        if rows.has_limits or (len(rows) >= _ROWS_FOR_A_WARP and np.ptp(rows.y)):
            alone = choose(rows, stated, effort, rng, spanned, is_aliased=is_aliased)
        if alone is not None and (rows.has_limits or len(rows) >= _ROWS_FOR_INPUT_SCALES):
            layout = alone.specification.layout
        else:
            layout = _borrowed_layout(spanned, related)
        tuning = without_copies(rows.at_most(MOST_GP_ROWS, rng))
        tuning = sample_by_level(tuning, effort.tuning_rows, rng)
        comparisons, tried = [Comparison.of(own, tuning) for own in related], []
        if alone is not None and (rows.has_limits or len(rows) > AVERAGED_ROWS):
            tried.append((alone.warp, alone.tuning))
        else:
            usual = None if alone is None else alone.warp
            warps = warps_to_try(rows.y, comparisons, stated, usual, is_aliased=is_aliased)
            tried += [(warp, warped(tuning, warp)) for warp in warps]
        found = []
        for warp, own in tried:
            moments = standard(own.y, comparisons, warp)
            candidates = [one.candidate(warp, moments[1], layout) for one in comparisons]
            specification = Specification(layout, [one.term for one in candidates])
            weighed = _weighed(HyperparameterPosterior.of(specification, own, moments), candidates)
            trend = None if alone is None else alone.noise_trend
            choice = cls(warp, specification, own, weighed[0].mode, trend, weighed=weighed)
            jacobian = replace(warp, low=-np.inf, high=np.inf).log_slope(tuning.y).sum()
            found.append((special.logsumexp([one.evidence for one in weighed]) + jacobian, choice))
        return max(found, key=lambda pair: pair[0])[1]

    @cached_property
    def _posterior(self) -> HyperparameterPosterior:
        return self.weighed[0].posterior

    @cached_property
    def chances(self) -> Array:
        """Of each of the `weighed`."""
        return floats(special.softmax([own.evidence for own in self.weighed]))

    def chances_of_a_relation(self) -> Array:
        """For each source."""
        is_related = [[r is not Relation.UNRELATED for r in own.hypothesis] for own in self.weighed]
        return floats(self.chances @ is_related)

    @cached_property
    def _modes(self) -> Array:
        return floats([own.posterior.theta(own.posterior.z(own.mode)) for own in self.weighed])

    def averaged(self, effort: Effort, rng: np.random.Generator) -> AveragedGP:
        if effort.draws == 1:
            return with_doubt_about_blocks(self.likeliest)
        dealt = self._dealt(effort.draws)
        thetas = np.empty((effort.draws, len(self._posterior.prior.mean)))
        for k in np.unique(dealt).tolist():
            own, at = self.weighed[k], np.flatnonzero(dealt == k)
            thetas[at] = own.posterior.draws(own.mode, len(at), effort.steps, rng)
        if len(self.tuning) < FEWEST_REAL_ROWS:
            # Nothing trims the sizes' long tails yet, so one draw's variance would swamp the rest.
            by_key = self._posterior.prior.by_key
            rest = np.concatenate([at for key, at in by_key.items() if key[0] != "source_slope"])
            thetas[:, rest] = self._modes[dealt][:, rest]
        return self._at(thetas)

    def _dealt(self, count: int) -> Index:
        """A hypothesis for each draw, by Sainte-Laguë's method, so that any first few are fair."""
        found, given = [], np.zeros(len(self.weighed))
        for _ in range(count):
            found.append(int((self.chances / (2 * given + 1)).argmax()))
            given[found[-1]] += 1
        return np.array(found, dtype=np.intp)


def choose_beside(
    related: Sequence[Related],
    rows: Rows,
    stated: Stated,
    effort: Effort,
    rng: np.random.Generator,
    extent: Rows | None = None,
    *,
    is_aliased: bool = False,
) -> Choice:
    """As `choose`, for real rows beside any number of `related` sources."""
    if not related:
        return choose(rows, stated, effort, rng, extent, is_aliased=is_aliased)
    return SourcesChoice.among(related, rows, stated, effort, rng, extent, is_aliased=is_aliased)


def _borrowed_layout(spanned: Rows, related: Sequence[Related]) -> Coordinates:
    """For too few real rows to choose the inputs' scales. They get those of the largest source."""
    theirs = max(related, key=lambda own: len(own.sample)).emulator.gp.layout
    scales = dict(zip(theirs.columns.tolist(), theirs.asinh_scales.tolist(), strict=True))
    if len(spanned.X.columns) > MOST_INPUTS[0]:
        # The real rows are too few to pick among so many inputs, too.
        return theirs
    layout = Specification.learn(spanned).layout
    for k in layout.numbers:
        if (scale := scales.get(int(layout.columns[k]), 0.0)) != layout.asinh_scales[k]:
            layout = layout.rescaled(spanned, k, scale)
    return layout


def _weighed(usual: HyperparameterPosterior, candidates: Sequence[Candidate]) -> list[Weighed]:
    """No source, each by itself, and then ever more of them, from the likeliest on."""

    def weigh(relations: dict[int, Relation]) -> Weighed:
        hypothesis = tuple(relations.get(k, Relation.UNRELATED) for k in range(len(candidates)))
        posterior = replace(usual, prior=prior_under(hypothesis, candidates, usual.prior))
        chances = [own.chance(r) for own, r in zip(candidates, hypothesis, strict=True)]
        mode = posterior.mode()
        evidence = posterior.log_evidence(mode) + float(np.log(chances).sum())
        return Weighed(hypothesis, posterior, mode, evidence)

    found, bests = [weigh({})], {}
    for k, own in enumerate(candidates):
        found += (singles := [weigh({k: relation}) for relation in own.relations])
        bests[k] = max(singles, key=lambda one: one.evidence)
    order = sorted(bests, key=lambda k: -bests[k].evidence)
    for count in range(2, len(order) + 1):
        found.append(weigh({k: bests[k].hypothesis[k] for k in order[:count]}))
    return sorted(found, key=lambda one: -one.evidence)
