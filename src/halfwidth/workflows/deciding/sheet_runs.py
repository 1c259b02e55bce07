"""A sheet as `suggest` reads it: its columns, and the runs that still wait for their results."""

import contextlib
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.data.inputs import Described
from halfwidth.design.goal import columns_of, targets_to_pass
from halfwidth.design.space import is_range
from halfwidth.tables.notation.units import as_read
from halfwidth.tables.problems import BadCellsError
from halfwidth.tables.roles.planned import PlannedSheet
from halfwidth.tables.roles.role import Role
from halfwidth.tables.table import Table
from halfwidth.tables.writing import Column
from halfwidth.workflows.arguments import declared_of, reading_of
from halfwidth.workflows.deciding.columns import KnownColumns, KnownInput
from halfwidth.workflows.deciding.question import OF_THE_GOAL, OF_THE_SPACE
from halfwidth.workflows.deciding.recipes import as_sheets
from halfwidth.workflows.goals import goal_and_space
from halfwidth.workflows.log import Log
from halfwidth.workflows.studies.sheet import Sheet
from halfwidth.workflows.suggesting.reading import Given, read
from halfwidth.workflows.suggesting.sheet import as_rows

_NOTED_IN_A_RUN = Role.BLOCK, Role.COVARIATE, Role.TIME, Role.STANDARD_ERROR, Role.RESULT
_OF_CELLS = "na", "decimal", "failed", "limit"
_NO_RESULT = 'is no result. Type a number, a limit such as "<0.5", or "failed".'
_NO_OUTCOME = 'is no result. Type "pass" or "fail".'
_ONE_MARK = re.compile(r"([<>≤≥]?=? *[-+]?\d*)[.,](\d+(?:[eE][-+]?\d+)?)")
_MAY_BE_THOUSANDS = re.compile(r"\D*[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class SheetRuns:
    """How many runs are `done` and have `failed`, and where the others stand in the file.

    Only the runs of the first file count. Any others are related tables.

    Attributes:
        waiting: The lines of the runs with no result.
        incomplete: Those of the runs with some results, but not all.
        labels, settings: The columns that name a run, and those that are set for it.
        results, noted: Those to be filled in: the results, and what else is known only then.
        is_planned: Whether the sheet is that of a planned study, and not of a campaign.
    """

    known: KnownColumns = field(default_factory=KnownColumns)
    done: int = 0
    failed: int = 0
    waiting: Sequence[int] = ()
    incomplete: Sequence[int] = ()
    labels: Sequence[str] = ()
    settings: Sequence[str] = ()
    results: Sequence[str] = ()
    noted: Sequence[str] = ()
    is_planned: bool = False


def read_runs(given: Mapping[str, Any]) -> SheetRuns:
    """For the arguments of `suggest`.

    A goal or a space that does not fit the sheet is set aside, so that a form can show and mend it.
    """
    if not given.get("data") and not given.get("candidates"):
        return SheetRuns()
    with contextlib.suppress(InputError):
        return _of(_read(bearing_on_roles(given)))
    of_the_question = (*OF_THE_GOAL, *OF_THE_SPACE, "per_batch", "cost")
    return _of(_read({key: own for key, own in given.items() if key not in of_the_question}))


def bearing_on_roles(given: Mapping[str, Any]) -> dict[str, Any]:
    """All that `read_runs` goes by. Once the results are named, the goal changes no role."""
    unused = ("step", "x_std", "cost", *(OF_THE_GOAL if given.get("target") else ()))
    found = {key: own for key, own in given.items() if key not in unused}
    if given.get("target"):
        # Before there are results, only a spec shows that one is a pass or a fail.
        found["spec"] = {
            n: own for n, own in given.get("spec", {}).items() if isinstance(own, bool)
        }
    if ranges := [name for name, own in given.get("vary", {}).items() if is_range(own)]:
        found["vary"] = {**given["vary"], **dict.fromkeys(ranges, (0, 1))}
    return found


def inputs_to_keep(given: Mapping[str, Any], known: KnownColumns) -> list[str]:
    """The inputs that this goal names, if `suggest` would guess any of them to be a result."""
    settable = [own.name for own in known.inputs if not own.is_covariate]
    with contextlib.suppress(InputError):
        columns = [*known.input_names, *known.results]
        mentioned = columns_of(goal_and_space(given, columns)[0], columns)
        typed = itertools.chain(mentioned.alone, *mentioned.defining.values())
        meant = {name for own in typed for name in names.matches(own, columns)}
        if (named := [name for name in settable if name in meant]) and (
            set(named) & set(_read(given).runs.Y)
        ):
            return named
    return []


def _read(given: Mapping[str, Any]) -> Given:
    declared = declared_of(given.get("target"), given)
    data, candidates = given.get("data"), given.get("candidates")
    return read(data, candidates, declared, given, Log(), is_for_a_plan=True)


def _of(given: Given) -> SheetRuns:
    runs, roles, table = given.runs, given.roles, given.table
    others = [name for name in given.headers if name not in (*runs.X, *runs.Y)]
    if roles is None or table is None:
        return SheetRuns(KnownColumns(others=list(given.headers)))
    others += roles.having(Role.RESULT)
    settings, covariates = roles.having(Role.INPUT), roles.having(Role.COVARIATE)
    kinds = dict(Described.learn(runs.X[settings]).inputs) if settings else {}
    inputs = [KnownInput.of(name, kinds[name]) for name in settings]
    inputs += [_covariate(table, name) for name in covariates]
    pass_fail = list(dict.fromkeys([*runs.pass_fail, *targets_to_pass(given.goal, list(runs.Y))]))
    known = KnownColumns(inputs, list(runs.Y), pass_fail, others, as_read(table.units()))
    typed, places = table.as_typed.names, table.places(np.ones(len(table), dtype=bool))
    lines, is_own = places.lines, places.files == 0
    # Replicates stand in one line, so a line waits only if they all do.
    begun, failed, done = (
        np.unique(lines[is_own & which]) for which in (~runs.pending, runs.failed, runs.measured)
    )
    for name, source in roles.source.items():
        labels = pd.Series(table.text(name)).fillna(source.real)
        known = replace(known, sources=list(dict.fromkeys([source.real, *labels.unique()])))
    lacking = (np.setdiff1d(done, lines[is_own & ~np.isnan(y)]) for y in runs.Y.values())
    results = [own for target in runs.Y for own in table.replicates.get(target, [target])]
    return SheetRuns(
        known,
        len(done),
        len(np.setdiff1d(failed, done)),
        np.setdiff1d(lines[is_own], begun).tolist(),
        np.setdiff1d(np.concatenate([done[:0], *lacking]), failed).tolist(),
        [name for name in roles.having(Role.ID, Role.GROUP) if name in typed],
        [name for name in typed if name in (*settings, *roles.source)],
        [name for name in typed if name in results],
        [name for name in roles.having(*_NOTED_IN_A_RUN) if name in typed],
        PlannedSheet.of(table) is not None,
    )


def _covariate(table: Table, name: str) -> KnownInput:
    """A campaign does not read it, so it may hold anything."""
    with contextlib.suppress(InputError):
        [(kind, _)] = Described.learn(table.column(name).to_frame(name))
        return KnownInput.of(name, kind, is_covariate=True)
    return KnownInput(name, is_covariate=True)


@dataclass(frozen=True)
class Cell:
    """What is typed into a row of the sheet, counted from 0."""

    row: int
    column: str
    text: str


def checked_cells(
    sheet: Sheet, cells: Sequence[Cell], runs: SheetRuns, given: Mapping[str, Any]
) -> list[Cell]:
    """The cells with the sheet's decimal mark. A result that could not be read is refused."""
    if outside := [cell.row for cell in cells if not 0 <= cell.row < len(sheet)]:
        raise InputError(f"The sheet has no row {outside[0] + 1}.")
    mark = "," if given.get("decimal") == "," or sheet.separator == ";" else "."
    found = [replace(cell, text=_with_mark(cell.text.strip(), mark)) for cell in cells]
    how = reading_of({key: given[key] for key in _OF_CELLS if key in given})
    for name in (name for name in runs.results if any(cell.column == name for cell in found)):
        column = sheet.column(name).to_pylist()
        for cell in (cell for cell in found if cell.column == name):
            column[cell.row] = cell.text
        try:
            Table.read(pd.DataFrame({name: column}), how).results(name)
        except BadCellsError as error:
            own = [cell for cell in found if cell.column == name]
            _refuse_own(error, sheet, own, is_pass_fail=name in runs.known.pass_fail)
    return found


def _refuse_own(
    error: BadCellsError, sheet: Sheet, typed: Sequence[Cell], *, is_pass_fail: bool
) -> None:
    """A bad cell that was there before does not keep others from being filled in."""
    for bad, cell in itertools.product(error.cells, typed):
        if bad.text == cell.text:
            usual = _NO_OUTCOME if is_pass_fail else _NO_RESULT
            complaint = usual if bad.complaint.startswith("is not a number") else bad.complaint
            place = f'Line {sheet.lines[cell.row]}, "{cell.column}": {bad.shown} '
            raise InputError(place + complaint) from error


def _with_mark(text: str, mark: str) -> str:
    if (number := _ONE_MARK.fullmatch(text)) is None:
        return text
    if mark == "." and _MAY_BE_THOUSANDS.fullmatch(text):
        raise InputError(f'"{text}" could be two numbers. Leave out the comma, or type a point.')
    return mark.join(number.groups())


def as_a_run(recipe: Mapping[str, str | float], runs: SheetRuns, given: Mapping[str, Any]) -> bytes:
    """A file with this recipe as the sheet's next row, for the arguments of `suggest`.

    What is only noted when a run is made, such as the date or the humidity, is left empty.
    """
    how = replace(reading_of(given), _source_column=None)
    table = Table.read(given["data"][0], how, may_be_empty=True)
    if lacking := [name for name in recipe if name not in table.names]:
        raise InputError(f"The sheet has no column for {quoted(lacking)}.")
    chosen = {name: value for name, value in recipe.items() if name not in runs.noted}
    real = {
        name: label
        for typed, label in given.get("source", {}).items()
        for name in names.matches(typed, table.names)
    }
    settings = {name: Column.of([value]) for name, value in {**real, **chosen}.items()}
    return as_sheets(as_rows(settings, table.names, table), table)["csv"]
