"""What the tables and arguments of `suggest` say, in the library's terms."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding, counted, quoted
from halfwidth.core.messages import argument
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.molecule import Molecule, announcement, without_rdkit
from halfwidth.data.kinds.source import Source as SourceKind
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.goal import Goal, other_names, targets_to_pass
from halfwidth.design.space import Space
from halfwidth.runtime.libraries import has_rdkit
from halfwidth.tables import dataset_notes
from halfwidth.tables.dataset import require_within_bounds
from halfwidth.tables.molecules import looks_like_molecules, require_structures
from halfwidth.tables.replicates import stacked
from halfwidth.tables.roles.blocks import training_labels
from halfwidth.tables.roles.declared import Declared, Search
from halfwidth.tables.roles.declared_kinds import kinds_declared, kinds_of, require_as_declared
from halfwidth.tables.roles.equations import result_of
from halfwidth.tables.roles.pass_fail import pass_fail_targets
from halfwidth.tables.roles.planned import PlannedSheet
from halfwidth.tables.roles.role import PLAIN_INPUT, Role, Roles
from halfwidth.tables.roles.settle import settle
from halfwidth.tables.roles.source import source_labels
from halfwidth.tables.sources import Source, as_sources
from halfwidth.tables.survey import whole_sheet
from halfwidth.tables.table import Table
from halfwidth.workflows.arguments import as_list, reading_of
from halfwidth.workflows.goals import goal_and_space
from halfwidth.workflows.log import Log
from halfwidth.workflows.suggesting import sheet

_MOST_INPUTS_NAMED = 30  # a judgement: about three lines of a terminal


@dataclass(frozen=True, eq=False)
class Given:
    """What the tables and arguments say.

    Attributes:
        table: The sheet, with a row for each of the `runs`, if there is one.
        roles: Those of its columns, if it has any rows.
        listed: The table of candidates, if there is one.
        headers: For each column of the space's candidates, its header in that table.
    """

    table: Table | None
    roles: Roles | None
    listed: Table | None
    headers: Mapping[str, str]
    runs: Runs
    goal: Goal
    space: Space


def read(
    data: Source | Sequence[Source] | None,
    candidates: Source | None,
    declared: Declared,
    shared: Mapping[str, Any],
    log: Log,
    *,
    is_for_a_plan: bool,
) -> Given:
    """`shared` has the arguments of the goal, of the space, and of the reading."""
    how, table, listed = reading_of(shared), None, None
    if sources := [source for source in as_sources(data) if not _is_blank(source)]:
        table = stacked(Table.read(sources, how, may_be_empty=True), how.replicates)
        log.add(*table.findings)
    columns, options, headers = [] if table is None else table.names, None, dict[str, str]()
    if candidates is not None:
        # These arguments describe the sheet's layout, which the other table need not share.
        listed = Table.read(candidates, replace(how, sheet=None, header=None, text=()))
        options, headers = sheet.read_candidates(listed, columns)
        log.add(*listed.findings)
    numeric = [] if table is None else list(table.units())
    goal, space = goal_and_space(shared, [*columns, *headers], numeric)
    space = replace(space, candidates=options, per_batch=as_list(shared.get("per_batch")))
    if table is not None and len(table):
        given = _with_runs(table, listed, headers, declared, goal, space, log)
    else:
        runs = _no_runs(table, goal, declared, [*space.vary, *space.fix], list(headers))
        vary, fix = (sheet.as_numbers(own, how.text) for own in (space.vary, space.fix))
        given = Given(table, None, listed, headers, runs, goal, replace(space, vary=vary, fix=fix))
    if not (is_for_a_plan or given.runs.Y):
        name_it = "or name that column in " + argument("target")
        raise InputError("Give a goal on a column of results, " + name_it + ".")
    source = _source(given, declared)
    inputs = list(given.runs.X) or [*space.vary, *space.fix, *headers]
    inputs = [name for name in inputs if name not in source]
    planned = None if given.table is None else PlannedSheet.of(given.table)
    if planned is not None and is_for_a_plan:
        declared = planned.with_scales(declared, inputs)
    kinds = _kinds(given, declared, inputs, log)
    for own in (own for own in (given.table, listed) if own is not None and len(own)):
        require_as_declared(own, kinds)
    if planned is not None:
        kinds = planned.with_whole_numbers(kinds, inputs)
    log.add(*dataset_notes.on_descriptors(kinds))
    blocks = {} if given.roles is None else given.roles.blocks
    return replace(given, space=replace(given.space, inputs={**kinds, **blocks, **source}))


def _source(given: Given, declared: Declared) -> dict[str, SourceKind]:
    """A campaign can name its column of sources before it has any runs."""
    if given.roles is not None:
        return dict(given.roles.source)
    table, where = given.table, argument("source")
    return {
        typed if table is None else table.find(typed, where): SourceKind(
            real=real, allow_absent=True
        )
        for typed, real in declared.source.items()
    }


def _kinds(given: Given, declared: Declared, inputs: list[str], log: Log) -> dict[str, Kind]:
    """The first runs may be too few to show that a column holds structures, or there are none."""
    listed, roles = given.listed, given.roles
    if roles is None:
        kinds = kinds_declared(declared, inputs)
    else:
        kinds = kinds_of(replace(roles, declared=declared), inputs)
    for name, header in given.headers.items():
        assert listed is not None
        if name not in kinds and looks_like_molecules(listed, header):
            if not has_rdkit():
                log.add(without_rdkit(name))
            elif name in inputs:
                kinds[name] = Molecule()
                log.add(announcement(name, argument("text", name)))
            else:
                require_structures(listed, header)
    for name, header in given.headers.items():
        if listed is not None and isinstance(kinds.get(name), Molecule):
            require_structures(listed, header)
    return kinds


def _is_blank(source: Source) -> bool:
    """A campaign may start from a file or a frame that holds nothing at all."""
    if isinstance(source, str):
        return os.path.isfile(source) and not os.path.getsize(source)
    return not len(source.columns)


def _with_runs(
    table: Table,
    listed: Table | None,
    headers: Mapping[str, str],
    declared: Declared,
    goal: Goal,
    space: Space,
    log: Log,
) -> Given:
    goal, is_own_list = (
        _with_aliases(goal, table),
        listed is not None and table.as_typed.equals(listed),
    )
    search = Search(goal, space._names([*table.names, *headers]), headers or None, is_own_list)
    with whole_sheet(table, declared, goal._sought):
        roles = settle(table, declared, search)
        table, results, inputs = roles.table, roles.results(), roles.having(Role.INPUT)
        results = {target: results[target] for target in roles.having(Role.TARGET)}
        X = sheet.read_inputs(table, inputs, {**space.vary, **space.fix}, space.candidates)
    X = X.assign(**{name: training_labels(table, name) for name in roles.having(Role.BLOCK)})
    X = X.assign(**source_labels(roles))
    left_out = [*roles.findings, *_on_covariates(roles)]
    if not inputs and listed is None:
        raise dataset_notes.no_inputs_left(f"{table.source} has no column left to set.", left_out)
    require_within_bounds(roles)
    Y, sides = ({t: getattr(r, part) for t, r in results.items()} for part in ("values", "sides"))
    failed = np.any([np.zeros(len(table)), *(own.failed for own in results.values())], axis=0)
    pass_fail = pass_fail_targets(roles, frozenset(targets_to_pass(goal, list(Y))))
    runs = replace(Runs.read(X, Y or None, failed, sides or None), pass_fail=list(pass_fail))
    log.add(
        _on_runs(table, runs, roles), *left_out, *_on_columns(roles, X[inputs]), *pass_fail.values()
    )
    real = runs.take(roles.is_real) if roles.source else runs
    if listed is not None and is_own_list and runs.pending.any():
        message = "The sheet is its own list of candidates, so the runs come from its pending rows."
        log.note("own_candidates", message)
        table, runs = table.take(~runs.pending), runs.without_pending()
        options, headers = sheet.read_candidates(listed, table.names, without=runs.Y)
        space = replace(space, candidates=options)
    elif listed is None and real.pending.sum() > real.measured.sum() > 0:
        cure = "To choose among them, give the sheet to " + argument("candidates") + " as well."
        log.note("many_pending", "More runs are pending than done.", cure=cure)
    return Given(table, roles, listed, headers, runs, goal, space)


def _with_aliases(goal: Goal, table: Table) -> Goal:
    """A goal on one replicate is a goal on them all."""
    return goal._renamed(table.alias) if table.replicates else goal


def _no_runs(
    table: Table | None, goal: Goal, declared: Declared, stated: list[str], listed: list[str]
) -> Runs:
    """A sheet that is only a header still gives the columns their full names."""
    inputs = [] if listed else stated
    results = (result_of(text, [*stated, *listed]) for text in declared.equation)
    named = [*declared.target, *filter(None, results)]
    targets = [*named, *other_names(goal, [*stated, *listed, *named])]
    if table is not None:
        inputs = sorted((table.find(typed, "An input") for typed in inputs), key=table.names.index)
        targets = [table.find(typed, "A target") for typed in targets]
    return Runs.read(
        pd.DataFrame(columns=inputs) if inputs else None, dict.fromkeys(targets, ()), None
    )


def _on_runs(table: Table, runs: Runs, roles: Roles) -> Finding:
    noun, others = "replicate" if table.replicates else "run", ""
    if roles.source:
        others = f" Other sources have {counted(int((~roles.is_real).sum()), noun)}."
        runs, noun = runs.take(roles.is_real), f"real {noun}"
    done, pending, failed = (int(own.sum()) for own in (runs.measured, runs.pending, runs.failed))
    message = (
        f"Read {counted(len(runs), noun)}: {done:,} with a "
        f"result, {pending:,} pending and {failed:,} failed.{others}"
    )
    return Finding("runs", message, "note", {"done": done, "pending": pending, "failed": failed})


def _on_covariates(roles: Roles) -> Iterator[Finding]:
    """The model goes without them too, since one may be a result and hide the inputs' effects."""
    by_reason = defaultdict(list)
    for name in roles.having(Role.COVARIATE):
        by_reason[roles.columns[name].reason].append(name)
    for reason, columns in by_reason.items():
        which = "which" if len(columns) == 1 else "each of which"
        message = f"The runs do not set {quoted(columns)}, {which} {reason}."
        cure = "To have a column set, name it as in " + argument("keep", columns[0])
        yield Finding("covariate", message, "note", cure=cure, column=columns[0])


def _on_columns(roles: Roles, X: pd.DataFrame) -> Iterator[Finding]:
    results, inputs = roles.results(), list(X)
    if results:
        yield Finding(
            "target", f"Targets: {quoted(names.short(roles.having(Role.TARGET)))}.", "note"
        )
    yield Finding("inputs", f"Inputs: {quoted(names.short(inputs), _MOST_INPUTS_NAMED)}.", "note")
    for target, own in results.items():
        yield from dataset_notes.on_limits(target, own)
    if unnamed := [name for name in inputs if roles.columns[name] == PLAIN_INPUT]:
        message = f"The sheet gives the values to try for {quoted(names.short(unnamed))}."
        cure = "Give " + argument("vary") + " to go beyond, or " + argument("ignore")
        yield Finding(
            "default_space", message, "note", cure=cure + " a column that you do not set."
        )
