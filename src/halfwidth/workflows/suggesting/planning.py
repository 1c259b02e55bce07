"""What `suggest` does with a planned study: its sheet, and judging a sheet as a plan."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.messages import argument
from halfwidth.data.terms import typed_term
from halfwidth.design.plans.assess import assess_plan
from halfwidth.design.plans.assessment import PlanAssessment
from halfwidth.design.plans.planning import Plan
from halfwidth.tables.roles import planned
from halfwidth.tables.roles.planned import PlannedSheet, PlanRecord
from halfwidth.tables.roles.role import Role
from halfwidth.tables.writing import Column, Columns
from halfwidth.workflows.log import Log
from halfwidth.workflows.suggesting.reading import Given


def judged(
    given: Given, terms: Sequence[str], effect: float, block_ratio: float, level: float, log: Log
) -> PlanAssessment:
    """The sheet as a plan. Without `terms`, for those that it was planned for, or linear ones."""
    assert given.table is not None
    assert given.roles is not None
    if not terms:
        terms, summary = ["linear"], "linear"
        if (sheet := PlannedSheet.of(given.table)) is not None:
            terms, summary = sheet.terms_for(given.roles.having(Role.INPUT)), sheet.summary()
        message = f"Judging the plan for these terms: {summary}."
        log.note("terms", message, cure="For others, give " + argument("terms") + ".")
    runs, space = given.runs, given.space
    if source := given.roles.source:
        if not given.roles.is_real.any():
            raise InputError("No run is real, which leaves no plan to judge.")
        runs = runs.take(given.roles.is_real)
        runs = replace(runs, X=runs.X.drop(columns=list(source)))
        kinds = {name: kind for name, kind in (space.inputs or {}).items() if name not in source}
        space = replace(space, inputs=kinds)
    if runs.failed.all():
        raise InputError("Every run has failed, which leaves no plan to judge.")
    if runs.failed.any():
        log.note("failed_runs", f"Left out the runs that failed: {runs.failed.sum():,}.")
    plan = runs.X[~runs.failed]
    return assess_plan(plan, terms, effect, None, block_ratio, space=space, level=level)


def columns_of(assessment: PlanAssessment) -> Columns:
    """The table of terms, as it is written."""
    table = assessment.terms.astype(float).round(4).reset_index()
    return {name: Column.of(values) for name, values in table.items()}


def record_of(plan: Plan) -> Column:
    """The column that tells `fit` what the plan was for."""
    model, space = plan.study.model, plan.study.model.space
    inputs = np.array(space.names)
    record = PlanRecord(
        ", ".join(plan.request.terms),
        without=[typed_term(term, space.names) for term in model.lowest_left_out()],
        numbers=inputs[~space.is_category].tolist(),
        categories=inputs[space.is_category].tolist(),
        log=space.on_log_scales,
        whole=space.in_whole_numbers,
    )
    return Column.of([record.cell] * len(plan.table))


def for_the_sheet(
    plan: Plan, settings: Columns, header: Sequence[str], given: Given, log: Log
) -> tuple[Columns, list[str]]:
    """The `settings` and the `header`, with the plan's blocks and terms.

    Files that are read together need the same columns, so a sheet of runs keeps its own if it can.
    """
    columns, header = dict(settings), list(header)
    for name in reversed(plan.block_columns):
        own = next(iter(names.matches(name, header, by_start=False)), name)
        columns[own] = Column.of(plan.table[name])
        if own in header:
            continue
        header.insert(0, own)
        if len(given.runs):
            message = f'The new runs have a column "{own}", which the sheet lacks.'
            cure = "Add it there, with 1 in each row, so that the two can be read together."
            log.warn("new_block_column", message, cure=cure)
    own = planned.column_among(header) or planned.COLUMN
    columns[own] = record_of(plan)
    if own not in header and len(given.runs):
        cure = "To fit them, give " + argument("terms", plan.request.terms) + " there too."
        log.note("terms_not_kept", "The sheet has no column for the plan's terms.", cure=cure)
    elif own not in header:
        header.append(own)
    return columns, header
