"""A planned study, from a request to its runs in random order."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg

from halfwidth.core import names
from halfwidth.core.arrays import Array, Index, Mask, floats
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted, quoted
from halfwidth.core.messages import argument
from halfwidth.data.blocks import Blocks
from halfwidth.design.campaign.campaign import Campaign
from halfwidth.design.plans.annealing import Annealing
from halfwidth.design.plans.assessment import TEST_LEVEL, PlanAssessment, assessment_of, on_untested
from halfwidth.design.plans.classical import classical_design
from halfwidth.design.plans.design_space import DesignSpace
from halfwidth.design.plans.exchange import Criterion, Plans, handicaps_for, precision_of
from halfwidth.design.plans.layout import PLAN_RUNS, Layout, Study
from halfwidth.design.plans.model_matrix import ModelMatrix, independent_columns
from halfwidth.design.plans.proposals import Proposals
from halfwidth.design.plans.request import DEFAULT_EFFECT, MOST_RUNS, PlanRequest, require_few_runs
from halfwidth.design.plans.term_tests import TermTests

BLOCK = "block"
"""The column of a plan's blocks or whole plots, unless the runs so far have their own."""
# A judgement, as in JMP: unless the runs are given, so many beyond the terms measure the noise.
_SPARE_RUNS = 4


@dataclass(frozen=True, eq=False)
class Plan:
    """The new runs, and what is needed to judge them.

    Attributes:
        table: The result of `suggest`.
        block_columns: Those of its columns that label the blocks.
        layout: The runs so far that count, and then the new ones.
    """

    table: pd.DataFrame
    block_columns: list[str]
    study: Study
    layout: Layout
    request: PlanRequest

    def assessment(
        self, effect: float = DEFAULT_EFFECT, level: float = TEST_LEVEL
    ) -> PlanAssessment:
        return assessment_of(self.study, self.layout, effect, self.request.block_ratio, level)

    def warnings(self) -> list[str]:
        """Only blocks can keep a plan that estimates its terms from being fitted."""
        if self.layout.n_blocks == 1:
            return []
        tests = TermTests(self.study, self.layout, self.request.block_ratio**2)
        return [finding.text for finding in on_untested(self.study.model, tests)]


def plan_runs(campaign: Campaign, request: PlanRequest, runs: int | None, level: float) -> Plan:
    if campaign.sources is not None and campaign.sources.costs:
        both = argument("cost") + " is for a campaign, and " + argument("terms")
        raise InputError(both + " plans a study of real runs. Give only one.")
    rng = campaign.rng
    space = DesignSpace.of(campaign.options, rng)
    study = Study.of(space, request.terms)
    labelled = _block_columns(campaign, request)
    past, notes = _runs_so_far(campaign, study.model, is_blocked=bool(labelled))
    centres = space.centres(request.centre, rng) if request.centre else space.sample[:0]
    if request.centre and space.is_category[space.factors].all():
        raise InputError("Categories have no centre. Leave out " + argument("centre") + ".")
    _require_whole_plots(study.model, past, request)
    count = _checked_size(study.model, past, centres, request, runs)
    variance = request.block_ratio**2 if labelled else 0.0
    criterion = _criterion(request.criterion, study, past, variance)
    # The runs are dealt out to the blocks in turn: the free ones, the centres, and the repeats.
    blocks = np.arange(count) % (request.n_blocks or 1)
    first_repeat = count - request.repeats
    free = first_repeat - request.centre
    points = _searched(criterion, study, blocks[:first_repeat], variance, centres, rng)
    points = _with_repeats(criterion, points, blocks, free, variance, rng)
    numbers = rng.permutation(blocks.max() + 1)[blocks]
    order = np.lexsort([rng.random(count), numbers])
    points, numbers = points[order], numbers[order]
    codes = np.tile(numbers[:, None], past.blocks.shape[1])
    layout = past.followed_by(Layout(points, codes)).without_lone_blocks()
    if _rank(study.model, layout.points) < len(study.model):
        more = argument("runs") + (" or " + argument("n_blocks") if len(space.per_batch) else "")
        raise InputError(
            f"No plan of {counted(count, 'run')} was found that estimates every term. Give more "
            + more
            + ", or name fewer terms."
        )
    is_centre = (order >= free) & (order < first_repeat)
    remarks = _remarks(space, points, is_centre, request.criterion)
    recipes = space.frame(points)
    table = campaign.table(recipes, remarks, level)
    derived = list(table)[recipes.shape[1] :]
    for place, name in enumerate(labelled, recipes.shape[1]):
        table.insert(place, name, _labels(campaign, name, numbers))
    table.attrs["notes"] = [*campaign.notes, *study.notes(), *notes]
    table.attrs["derived"] = derived
    table.attrs["log"] = space.on_log_scales
    return Plan(table, labelled, study, layout, request)


def _block_columns(campaign: Campaign, request: PlanRequest) -> list[str]:
    """If the runs so far have blocks, the new ones are made in new blocks."""
    runs = campaign.runs
    if runs.labels is not None and len(runs.labels.columns):
        return list(runs.labels)
    if request.n_blocks is None or (request.n_blocks == 1 and not len(runs)):
        return []
    if names.matches(BLOCK, [*campaign.options.past, *runs.Y], by_start=False):
        raise InputError(f'The plan needs the name "{BLOCK}" for its blocks. Rename that column.')
    return [BLOCK]


def _runs_so_far(
    campaign: Campaign, model: ModelMatrix, *, is_blocked: bool
) -> tuple[Layout, list[str]]:
    """Those that are measured or pending, and tell of the terms. Then a note on the others."""
    runs, space = campaign.runs, model.space
    points = np.zeros((len(runs), space.sample.shape[1]))
    blocks = np.zeros((len(runs), int(is_blocked)), dtype=np.intp)
    if not len(runs):
        return Layout(points, blocks), []
    PLAN_RUNS.check(len(runs), "The sheet")
    points[:, : len(space.names)] = space.codes_of(campaign.options.past)
    if runs.labels is not None and is_blocked and runs.blocks:
        table = pd.concat([runs.X, runs.labels], axis=1)
        blocks = Blocks.learn(table, runs.blocks).codes(table)
    is_fixed = space.low == space.high
    is_alike = np.isclose(points[:, : len(is_fixed)], space.low, atol=0)[:, is_fixed].all(axis=1)
    counts = model.is_coded(points) & is_alike & ~runs.failed
    notes = [f"The plan adds to {counted(int(counts.sum()), 'run')} so far."]
    if not counts.all():
        notes[0] += (
            f" It does not count on {(~counts).sum():,} that failed, have an empty input, or have "
            "a category or a fixed value that the space lacks."
        )
    past = Layout(points[counts], blocks[counts])
    if held := [space.names[j] for j in np.setdiff1d(past.held(space.factors), space.per_batch)]:
        notes.append(
            f"So far, {quoted(held)} changed only between blocks, and the new runs vary it within "
            "them. If it is hard to change, give " + argument("per_batch", held) + "."
        )
    return past, notes


def _rank(model: ModelMatrix, points: Array, columns: Index | slice = slice(None)) -> int:
    return len(independent_columns(model.at(points)[:, columns])) if len(points) else 0


def _require_whole_plots(model: ModelMatrix, past: Layout, request: PlanRequest) -> None:
    if not len(shared := model.space.per_batch):
        return
    between = np.flatnonzero([{*term} <= {*shared.tolist()} for term in model.terms])
    needed = len(between) - _rank(model, past.points, between)
    if model.mixture is not None and not len(past):
        needed += 1  # The constant is no term of its own there.
    if (request.n_blocks or 1) < needed:
        raise InputError(
            f"{quoted([model.name_of((j,)) for j in shared.tolist()])} can change only between "
            f"blocks, so these terms need at least {needed} blocks, and more for their effects to "
            "be tested. Give " + argument("n_blocks", needed + 2) + ", or name fewer terms."
        )


def _checked_size(
    model: ModelMatrix, past: Layout, centres: Array, request: PlanRequest, runs: int | None
) -> int:
    n_blocks, extras = request.n_blocks or 1, request.centre + request.repeats
    free = max(len(model) - _rank(model, np.vstack([past.points, centres])), 1)
    # Each block needs a run to repeat, and a second one to tell its offset from the noise.
    for_blocks = max(n_blocks + extras, 2 * n_blocks) if n_blocks > 1 else 0
    needed = max(free + extras, for_blocks)
    require_few_runs(needed)
    if runs is None:
        unit = n_blocks if n_blocks > 1 else 4
        wanted = max(free + _SPARE_RUNS + n_blocks - 1, for_blocks - extras)
        if n_blocks > 1:
            return min(unit * math.ceil((wanted + extras) / unit), MOST_RUNS)
        return min(unit * math.ceil(wanted / unit) + extras, MOST_RUNS)
    if runs >= needed:
        return runs
    subject = (
        f"These {counted(len(model), 'term')}" if free + extras == needed else f"{n_blocks} blocks"
    )
    parts = [counted(request.centre, "centre point")] if request.centre else []
    parts += [counted(request.repeats, "repeat")] if request.repeats else []
    raise InputError(
        f"{subject} need at least {needed} {'more ' if len(past) else ''}runs"
        + (f", with {' and '.join(parts)}" if parts else "")
        + f"; got {runs}. Give "
        + argument("runs", needed)
        + ", or a few more to measure the noise."
    )


def _criterion(name: str, study: Study, past: Layout, block_variance: float) -> Criterion:
    model = study.model
    # The determinant does not depend on the whitening, so any points will do for it.
    uniform = model.at(model.space.uniform if name == "I" else model.space.sample)
    corners = model.at(study.candidates)
    # A little of the corners keeps the moments regular where a rule makes some settings rare.
    rows = np.vstack([uniform / np.sqrt(len(uniform)), 1e-2 * corners / np.sqrt(len(corners))])
    whitening = linalg.solve_triangular(np.linalg.qr(rows, mode="r"), np.eye(len(model)))
    prior = np.zeros((len(model), len(model)))
    if len(past):
        terms = model.at(past.points) @ whitening
        prior = terms.T @ np.linalg.solve(past.covariance(block_variance), terms)
    return Criterion(name, model, whitening, prior)


def _searched(
    criterion: Criterion,
    study: Study,
    blocks: Index,
    variance: float,
    centres: Array,
    rng: np.random.Generator,
) -> Array:
    model, space, free = study.model, study.model.space, len(blocks) - len(centres)
    is_distinct = (
        space.region is None and not len(space.per_batch) and len(study.candidates) >= len(blocks)
    )
    start = None if criterion.prior.any() else classical_design(study, free, rng)
    if start is not None and is_distinct and len(np.unique(start[:, -1])) < free:
        start = None
    if start is not None and not (variance or space.is_rounded_later):
        terms = model.at(start)
        if np.allclose(terms.T @ terms, free * np.eye(len(model))):
            return np.vstack([start, centres])  # No plan is better than an orthogonal one.
    proposals = Proposals(criterion, study.candidates, rng)
    return Annealing(criterion, proposals, blocks, variance, centres, is_distinct, rng).best(start)


def _with_repeats(
    criterion: Criterion,
    points: Array,
    blocks: Index,
    free: int,
    variance: float,
    rng: np.random.Generator,
) -> Array:
    """Each repeats the run of its own block that helps most, among those repeated least."""
    times = np.zeros(free)
    for run in range(len(points), len(blocks)):
        own = np.flatnonzero(blocks[:free] == blocks[run])
        own = own[times[own] == times[own].min()]
        longer = np.vstack([points, points[own[0]]])[None]
        plans = Plans(criterion, longer, precision_of(blocks[: run + 1], variance))
        allowed = handicaps_for(np.ones((1, len(own)), dtype=bool), 0, rng)
        plans.replace_run(run, points[own][None], criterion.terms(points[own][None]), allowed)
        times[own[(points[own] == plans.points[0, run]).all(axis=1).argmax()]] += 1
        points = floats(plans.points[0])
    return points


def _remarks(space: DesignSpace, points: Array, is_centre: Mask, criterion: str) -> list[str]:
    is_repeat = pd.DataFrame(points[:, space.factors]).duplicated()
    centre = "a centre point of its block" if len(space.per_batch) else "a centre point"
    remarks = np.where(is_repeat, "a repeat, to measure the noise", f"planned: {criterion}-optimal")
    return [centre if own else str(remark) for own, remark in zip(is_centre, remarks, strict=True)]


def _labels(campaign: Campaign, name: str, numbers: Index) -> list[int] | list[str]:
    """They go on from those of the runs so far, as 4, 5 or as day 4, day 5."""
    runs = campaign.runs
    if runs.labels is None or name not in runs.labels:
        return [int(number) + (2 if len(runs) else 1) for number in numbers]
    texts = [str(label).removesuffix(".0") for label in runs.labels[name].dropna().unique()]
    parts = [found for text in texts if (found := re.fullmatch(r"(\D*)(\d+)", text))]
    start, last = max(((p[1], int(p[2])) for p in parts), key=lambda p: p[1], default=("new ", 0))
    if not start:
        return [last + 1 + int(number) for number in numbers]
    return [f"{start}{last + 1 + number}" for number in numbers]
