"""The next runs of a campaign, a planned study, and what either says, as plain data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.arrays import Array
from halfwidth.core.findings import Finding
from halfwidth.core.messages import argument
from halfwidth.design.campaign.progress import Progress
from halfwidth.design.holding import CONDITIONS
from halfwidth.design.plans.assessment import USUAL_POWER, PlanAssessment
from halfwidth.design.plans.planning import BLOCK
from halfwidth.tables.roles.role import Role
from halfwidth.tables.writing import Column, Columns
from halfwidth.workflows.arguments import as_list
from halfwidth.workflows.deciding.comparison import Comparison
from halfwidth.workflows.deciding.recipes import as_sheets
from halfwidth.workflows.log import Log
from halfwidth.workflows.suggesting.workflow import SuggestResult, suggest

# Chosen by eye: the points along a curve, and how far the runs go, as multiples of the plan's.
_POINTS, _LEAST_REACH, _MOST_REACH = 60, 2, 8
# What is shown in another form, or is put right when the runs are added to the sheet.
_SHOWN_ANYWAY = (
    "runs",
    "target",
    "inputs",
    "new_block_column",
    "terms_not_kept",
    "runs_needed",
    "possible_input",
)


@dataclass(frozen=True)
class SoFar:
    """Where a campaign stands. See `Progress`.

    Attributes:
        best: The best runs, or if `is_only_nearest` the one that comes nearest to the specs.
        lines: Where each of those stands in its file.
        match: The value that the goal of the `history` should come near, if it has one.
    """

    summary: str
    chance: float
    should_stop: bool
    has_enough_results: bool
    margins: Mapping[str, float]
    best: Comparison | None
    lines: Sequence[int]
    is_only_nearest: bool
    history: pd.DataFrame
    match: float | None


@dataclass(frozen=True)
class Power:
    """What a plan can show. See `PlanAssessment`.

    Attributes:
        needed: The runs with which such a plan would give every term the `usual` power.
        sizes, curves: Numbers of runs, and by term its power with so many.
        shares, variances: The share of the space in which a prediction's variance is below each.
    """

    summary: str
    runs: int
    blocks: int
    effect: float
    level: float
    usual: float
    needed: int | None
    d_efficiency: float
    terms: pd.DataFrame
    aliases: pd.DataFrame
    sizes: Sequence[int]
    curves: Mapping[str, Array]
    shares: Array
    variances: Array
    mean_variance: float


@dataclass(frozen=True)
class Suggested:
    """What `suggest` gave.

    Attributes:
        runs: The runs to do. There are none if a sheet was only judged.
        conditions: Those under each of which a run is to be measured.
        sheets: The runs in the sheet's own columns as a file, by its suffix.
        blocks: The columns that label a plan's blocks.
        fill: For a column that the sheet lacks, what its earlier runs are to have there.
        cost: That of all the runs together, if costs were given.
    """

    runs: Comparison | None
    conditions: Sequence[Mapping[str, float | str]]
    so_far: SoFar | None
    power: Power | None
    findings: Sequence[Finding]
    sheets: Mapping[str, bytes]
    blocks: Sequence[str]
    fill: Mapping[str, str]
    cost: float | None
    level: float


def suggested(given: Mapping[str, Any], header: Sequence[str] = ()) -> Suggested:
    """What `suggest` gives for these arguments. `header` is that of the sheet, if there is one."""
    result, log = suggest(**given), Log()
    runs, sheets, blocks, roles = None, dict[str, bytes](), list[str](), result.roles
    fill = dict[str, str]()
    if result._for_the_sheet is not None and len(result.table):
        runs = _comparison(result.table, result, given)
        if result.assessment is not None:
            labelled = [BLOCK, *(() if roles is None else roles.having(Role.BLOCK))]
            blocks = [name for name in runs.settings if name in labelled]
        rows = dict(result._for_the_sheet(log))
        if roles is not None:
            # The runs so far are the first block, as a plan takes them to be, and are real ones.
            earlier = dict.fromkeys(blocks, "1") | {n: own.real for n, own in roles.source.items()}
            rows, fill = _joining(rows, header, earlier)
        sheets = as_sheets(rows, result._sheet)
    said = [own for own in (*result.findings, *log.findings) if own.code not in _SHOWN_ANYWAY]
    return Suggested(
        runs,
        result.table.attrs.get(CONDITIONS, ()),
        None if result.so_far is None else _so_far(result.so_far, result, given),
        None if result.assessment is None else _power(result.assessment),
        [*_on_further_results(result, given), *said],
        sheets,
        blocks,
        fill,
        result.table.attrs.get("cost"),
        result.level,
    )


def _on_further_results(result: SuggestResult, given: Mapping[str, Any]) -> Iterator[Finding]:
    """A goal that was written by hand may name what the forms show as an input."""
    named = [
        own
        for typed in as_list(given.get("target"))
        for own in names.matches(typed, result.targets)
    ]
    for name in (name for name in result.targets if named and name not in named):
        message = f'"{name}" is in the goal and was taken for a result, so the runs do not set it.'
        cure = "If you set it, give " + argument("keep", name) + "."
        yield Finding("possible_input", message, cure=cure, column=name)


def _joining(
    rows: Columns, header: Sequence[str], earlier: Mapping[str, str]
) -> tuple[dict[str, Column], dict[str, str]]:
    """The rows without the columns that only related tables have, and the `fill` for new ones."""
    fill = {
        name: text
        for name, text in earlier.items()
        if name not in header and set(rows[name].values.to_pylist()) != {text}
    }
    return {name: own for name, own in rows.items() if name in (*header, *fill)}, fill


def _comparison(found: pd.DataFrame, result: SuggestResult, given: Mapping[str, Any]) -> Comparison:
    inputs = [*given.get("vary", {}), *given.get("fix", {})]
    if result.roles is not None:
        inputs += result.roles.having(Role.INPUT)
    return Comparison.of(found, inputs, result.targets, given, result.level)


def _so_far(progress: Progress, result: SuggestResult, given: Mapping[str, Any]) -> SoFar:
    best = progress.best if len(progress.best) else progress.nearest
    assert result._sheet is not None
    lines = result._sheet.places(np.ones(len(result._sheet), dtype=bool)).lines
    return SoFar(
        str(progress),
        progress.chance,
        bool(progress.should_stop),
        progress._has_enough_results,
        progress.margins,
        _comparison(best, result, given) if len(best) else None,
        lines[best.index.to_numpy(int)].tolist(),
        not len(progress.best),
        progress.history,
        progress.history.attrs.get("match"),
    )


def _power(found: PlanAssessment) -> Power:
    needed = found.runs_needed()
    reach = np.clip(1.3 * (needed or 0) / found.runs, _LEAST_REACH, _MOST_REACH)
    spread = np.linspace(max(found.runs / 2, 1), reach * found.runs, _POINTS).round().astype(int)
    sizes = np.union1d(spread, [found.runs]).tolist()
    curves = pd.DataFrame([found.power_with(size) for size in sizes])
    shares = np.linspace(0, 1, _POINTS + 1) if np.isfinite(found.i_criterion) else np.empty(0)
    return Power(
        found.summary(),
        found.runs,
        found.blocks,
        found.effect,
        found.level,
        USUAL_POWER,
        needed,
        found.d_efficiency,
        found.terms.astype(float).reset_index(),
        found.aliases,
        sizes,
        {str(term): own.to_numpy() for term, own in curves.items()},
        shares,
        np.quantile(found.prediction_variance, shares),
        found.i_criterion,
    )
