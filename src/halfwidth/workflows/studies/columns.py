"""How a study's sheet is read: each column and why, and the cells that are bad or far out.

Unlike `describe`, this raises nothing. Whatever would stop a fit is returned, to be mended.
"""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from halfwidth.core.errors import HalfwidthError, InputError
from halfwidth.core.findings import Finding, counted, quoted
from halfwidth.core.messages import Argument, Message, message_of
from halfwidth.data.inputs import Described
from halfwidth.data.kinds.number import Number
from halfwidth.data.outliers import outlying_inputs
from halfwidth.tables import dataset_notes
from halfwidth.tables.dataset import Dataset
from halfwidth.tables.problems import BadCell, BadCellsError
from halfwidth.tables.roles.declared_kinds import numbers_declared
from halfwidth.tables.roles.pass_fail import pass_fail_targets
from halfwidth.tables.roles.role import MODEL_INPUTS, Role, Roles
from halfwidth.tables.roles.settle import settle
from halfwidth.tables.survey import whole_sheet
from halfwidth.tables.table import Table
from halfwidth.workflows.arguments import declared_of
from halfwidth.workflows.describing.of_table import as_frame, with_a_guessed_target
from halfwidth.workflows.log import logged
from halfwidth.workflows.studies import choices
from halfwidth.workflows.studies.results import sheet_alone, table_of
from halfwidth.workflows.studies.sheet import Sheet
from halfwidth.workflows.studies.summary import Summary

_PLAIN_INPUT = "Nothing marks it as a result, a label or a note, so it is taken for an input."
# How a message about one row or one cell begins.
_PLACE = re.compile(r'[^"]*?, (?:lines?|rows?) (\d+)[^":]*?(?:, column "[^\n]*?": |(?= [a-z]))')


@dataclass(frozen=True, kw_only=True)
class ColumnReading:
    """`role` is None while the sheet cannot be read. `stated` says whether a setting gives it."""

    name: str
    role: str | None = None
    why: str = ""
    stated: bool = False
    guessed: bool = False
    kind: str = "text"
    scale: Literal["log", "linear"] | None = None
    whole: bool = False
    unit: str | None = None
    values: str = ""
    empty: int = 0


@dataclass(frozen=True)
class Mark:
    """A cell by its `row` in the sheet. The `message` does not repeat its place."""

    row: int
    column: str
    kind: Literal["bad", "outlier"]
    message: str


@dataclass(frozen=True, eq=False, kw_only=True)
class SheetReading:
    """`problem` is what would stop a fit. Besides the `marks`, `unlisted` more cells are bad.

    The `roles` are settled with any related tables, and `table` is the sheet without them.
    """

    columns: list[ColumnReading]
    roles: Roles | None = None
    table: Table | None = None
    findings: list[Finding] = field(default_factory=list)
    problem: Finding | None = None
    marks: list[Mark] = field(default_factory=list)
    unlisted: int = 0


def read_sheet(sheet: Sheet, arguments: Mapping[str, Any]) -> SheetReading:
    """`arguments` are those of a fit, whose `data` is the sheet's file."""
    roles, findings, errors, is_guessed = None, list[Finding](), list[HalfwidthError](), False
    known = sheet.names
    alone, file = None, Path(arguments["data"][0]).name
    with logged(None) as log:
        try:
            table = table_of(arguments["data"], arguments)
            known = [*table.as_typed.names, *table.names]
            declared = declared_of(arguments.get("target"), arguments)
            with whole_sheet(table, declared):
                roles = settle(table, declared)
            if is_guessed := not roles.targets:
                roles = with_a_guessed_target(roles)
            alone = sheet_alone(arguments) if arguments["data"][1:] else table
            findings = [*dataset_notes.on_table(table), *roles.findings]
            errors += roles.unreadable.values()
            with whole_sheet(table, roles.declared):
                roles.inputs()
                findings = Dataset.of(roles).findings
        except HalfwidthError as error:
            errors.append(error)
        columns = _columns(sheet, roles, arguments, is_guessed=is_guessed)
    bad = list(dict.fromkeys(mark for error in errors for mark in _bad_cells(sheet, file, error)))
    unlisted = max((getattr(error, "unlisted", 0) for error in errors), default=0)
    return SheetReading(
        columns=columns,
        roles=roles,
        table=alone,
        findings=[*findings, *log.findings],
        problem=_problem(errors[-1], known, arguments, len(bad) + unlisted) if errors else None,
        marks=[*bad, *([] if roles is None else _far_values(sheet, roles))],
        unlisted=unlisted,
    )


def with_outliers(reading: SheetReading, sheet: Sheet, summary: Summary | None) -> list[Mark]:
    """With those that the fit named, wherever their rows now are, unless they were corrected."""
    marks = {(mark.row, mark.column): mark for mark in reading.marks}
    if summary is None or not summary.outliers or reading.table is None:
        return reading.marks
    if (results := summary.results_in(reading.table)) is None:
        return reading.marks
    for fingerprint, finding in summary.outliers:
        for line in results.lines[results.prints == np.uint64(fingerprint)]:
            if (row := sheet.row_at(line)) is not None:
                for column in _as_typed(reading.table, str(finding.column)):
                    marks[row, column] = Mark(row, column, "outlier", _unplaced(finding.text))
    return list(marks.values())


def _problem(
    error: HalfwidthError, names: list[str], arguments: Mapping[str, Any], bad: int
) -> Finding:
    if missing := choices.missing_columns(arguments, names):
        message = f"The settings name {quoted(missing)}, which the sheet does not have."
        cure = Message(["Put that back, or give ", Argument(choices.FORGET, missing), "."])
        return Finding("missing_columns", message, cure=cure)
    code = "bad_cells" if isinstance(error, BadCellsError) else "unreadable"
    return Finding(code, message_of(error), numbers={"cells": bad})


def _bad_cells(sheet: Sheet, file: str, error: HalfwidthError) -> Iterator[Mark]:
    """A whole row that is refused, such as one of totals, is marked in its first cell."""
    if isinstance(error, BadCellsError):
        for cell in error.cells:
            row = sheet.row_at(int(cell.line.rpartition(" ")[2]))
            if row is not None and cell.column in sheet.names and Path(cell.file).name == file:
                yield Mark(row, cell.column, "bad", _complaint(cell))
        return
    place = _PLACE.match(str(error)) if str(error).startswith(f"{file}, ") else None
    if place is not None and (row := sheet.row_at(int(place[1]))) is not None:
        yield Mark(row, sheet.names[0], "bad", message_of(error))


def _complaint(cell: BadCell) -> str:
    """Where the advice is to name a code for an empty cell, that code is this cell's text."""
    parts = Message([cell.shown[:1].upper() + cell.shown[1:], " ", cell.complaint]).parts
    return Message(Argument("na", cell.text) if p == Argument("na") else p for p in parts)


def _unplaced(text: str) -> str:
    first, *rest = Message([text]).parts
    place = _PLACE.match(str(first))
    return Message([str(first)[place.end() if place else 0 :], *rest])


def _far_values(sheet: Sheet, roles: Roles) -> Iterator[Mark]:
    """What can be told before any fit. Only the fit can judge a result by its row's inputs."""
    table = roles.table
    places = table.places(np.ones(len(table), dtype=bool))
    is_own, lines = places.files == 0, places.lines[places.files == 0]
    inputs = {name: table.numbers(name)[is_own] for name in _numbers(roles, MODEL_INPUTS)}
    results = [{n: table.results(n).values[is_own]} for n in _numbers(roles, [Role.TARGET])]
    for values in filter(None, [inputs, *results]):
        for position, j in outlying_inputs(list(values.values())).items():
            name, row = list(values)[j], sheet.row_at(lines[position])
            message = f"{values[name][position]:g} is far from this column's other values."
            if row is not None:
                yield from (Mark(row, own, "outlier", message) for own in _as_typed(table, name))


def _as_typed(table: Table, name: str) -> list[str]:
    return table.replicates.get(name, [name])


def _numbers(roles: Roles, having: Iterable[Role]) -> list[str]:
    return [
        name
        for name in roles.having(*having)
        if name not in roles.unreadable and roles.table.kind(name) == "number"
    ]


def _columns(
    sheet: Sheet, roles: Roles | None, arguments: Mapping[str, Any], *, is_guessed: bool
) -> list[ColumnReading]:
    found = {}
    for name in sheet.names:
        role = choices.stated_role(arguments, name, sheet.names)
        found[name] = ColumnReading(name=name, role=role, stated=role is not None)
    if roles is None:
        return list(found.values())
    scales, units, pass_fail = _scales(roles), roles.table.units(), dict[str, Any]()
    with contextlib.suppress(InputError):
        pass_fail = pass_fail_targets(roles)
    for row in as_frame(roles).to_dict("records"):
        name, decision = row["column"], roles.columns[row["column"]]
        kind: str = roles.table.kind(name)
        if name in pass_fail:
            kind = "pass or fail"
        elif name in roles.molecules:
            kind = "molecule"
        elif kind == "text" and decision.role in (*MODEL_INPUTS, Role.BLOCK, Role.GROUP):
            kind = "category"
        why = f"It {decision.reason}." if decision.reason else _PLAIN_INPUT
        if name in found and found[name].stated and decision.reason.startswith("was named"):
            why = "You chose this role."
        if len(own := _as_typed(roles.table, name)) > 1:
            why = f'It is one of {counted(len(own), "replicate")} of "{name}".'
        for typed in (typed for typed in own if typed in found):
            found[typed] = replace(
                found[typed],
                role=row["role"],
                why=why,
                guessed=is_guessed and decision.role is Role.TARGET,
                kind=kind,
                scale=None if name not in scales else "log" if scales[name].log else "linear",
                whole=name in scales and bool(scales[name].whole),
                unit=units.get(name),
                values=row["values"],
                empty=row["empty"],
            )
    return list(found.values())


def _scales(roles: Roles) -> Mapping[str, Number]:
    names = _numbers(roles, MODEL_INPUTS)
    with contextlib.suppress(InputError):
        declared = numbers_declared(roles.declared, roles.having(*MODEL_INPUTS))
        frame = pd.DataFrame({name: roles.table.numbers(name) for name in names})
        if names:
            known = {name: kind for name, kind in declared.items() if name in names}
            return Described.learn(frame, known).inputs.of_kind(Number)
    return {}
