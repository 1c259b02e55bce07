"""Changes to a sheet. Each is plain data, and applying some gives those that take them back."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halfwidth.core import limits
from halfwidth.core.errors import InputError
from halfwidth.tables.notation import cells
from halfwidth.workflows.studies.sheet import Sheet, as_cells

Edit: TypeAlias = Mapping[str, Any]
"""Its "op" is one of the functions below, and the rest are that function's arguments."""
_Edited: TypeAlias = tuple[Sheet, list[Edit]]


def applied(sheet: Sheet, edits: Sequence[Edit]) -> _Edited:
    """The new sheet, and the edits that would undo these. Rows count from 0."""
    sheet, undo = replace(sheet, stored_lines=None), list[Edit]()
    for operation, run in itertools.groupby(edits, lambda edit: edit["op"]):
        if operation == "set":
            sheet, back = _set(sheet, list(run))
            undo = back + undo
            continue
        for edit in run:
            arguments = {name: value for name, value in edit.items() if name != "op"}
            sheet, back = _OPERATIONS[operation](sheet, **arguments)
            undo = back + undo
    return sheet, undo


def appending(sheet: Sheet, more: Sheet, fill: Mapping[str, str] | None = None) -> list[Edit]:
    """The edits that add another table's rows. Its columns are matched by name.

    A column that the sheet lacks is added, with its text in `fill` for the rows that are there.
    """
    more = more.written_like(sheet)
    new = [name for name in more.names if name not in sheet.names]
    edits: list[Edit] = [
        {"op": "add_column", "column": name, "cells": [(fill or {}).get(name, "")] * len(sheet)}
        for name in new
    ]
    by_name = (dict(zip(more.names, row, strict=True)) for row in more.rows())
    rows = [[row.get(name, "") for name in (*sheet.names, *new)] for row in by_name]
    return [*edits, {"op": "insert", "row": None, "rows": rows}]


def _set(sheet: Sheet, edits: Sequence[Edit]) -> _Edited:
    """Many cells at once, as from a paste, since each change to a column copies it."""
    wanted = defaultdict[str, dict[int, str]](dict)
    for edit in edits:
        wanted[edit["column"]][_checked_row(sheet, edit["row"])] = _checked_text(edit["text"])
    columns, undo = list(sheet.columns), list[Edit]()
    for name, texts in wanted.items():
        j, rows = sheet.position(name), sorted(texts)
        before = columns[j].take(rows).to_pylist()
        undo += [
            {"op": "set", "row": row, "column": name, "text": text}
            for row, text in zip(rows, before, strict=True)
        ]
        where = np.isin(np.arange(len(sheet)), rows)
        columns[j] = pc.replace_with_mask(columns[j], where, as_cells([texts[r] for r in rows]))
    return replace(sheet, columns=columns), undo


def _insert(sheet: Sheet, rows: Sequence[Sequence[str]], row: int | None = None) -> _Edited:
    """Before the `row`, or else at the end."""
    at = len(sheet) if row in (None, len(sheet)) else _checked_row(sheet, row)
    new = Sheet.of(sheet.names, [list(map(_checked_text, own)) for own in rows])
    columns = [
        pa.concat_arrays([old[:at], added, old[at:]])
        for old, added in zip(sheet.columns, new.columns, strict=True)
    ]
    undo = {"op": "delete", "rows": list(range(at, at + len(rows)))}
    return replace(sheet, columns=columns), [undo]


def _delete(sheet: Sheet, rows: Sequence[int]) -> _Edited:
    gone = np.unique(np.array([_checked_row(sheet, row) for row in rows], dtype=np.intp))
    stretches = np.split(gone, np.flatnonzero(np.diff(gone) > 1) + 1) if len(gone) else []
    undo: list[Edit] = [
        {"op": "insert", "row": int(own[0]), "rows": sheet.rows(own[0], own[-1] + 1)}
        for own in stretches
    ]
    kept = ~np.isin(np.arange(len(sheet)), gone)
    return replace(sheet, columns=[column.filter(kept) for column in sheet.columns]), undo


def _add_column(
    sheet: Sheet, column: str, at: int | None = None, cells: Sequence[str] | None = None
) -> _Edited:
    name, at = _new_name(column, sheet.names), len(sheet.names) if at is None else at
    limits.COLUMNS.check(len(sheet.names) + 1, "The sheet")
    if cells is not None and len(cells) != len(sheet):
        raise InputError(f'"{name}" has {len(cells):,} cells, for {len(sheet):,} rows.')
    new = as_cells([""] * len(sheet) if cells is None else list(map(_checked_text, cells)))
    found = replace(
        sheet,
        names=[*sheet.names[:at], name, *sheet.names[at:]],
        columns=[*sheet.columns[:at], new, *sheet.columns[at:]],
    )
    return found, [{"op": "delete_column", "column": name}]


def _delete_column(sheet: Sheet, column: str) -> _Edited:
    j = sheet.position(column)
    if len(sheet.names) == 1:
        raise InputError("A sheet needs at least one column.")
    found = replace(
        sheet,
        names=sheet.names[:j] + sheet.names[j + 1 :],
        columns=sheet.columns[:j] + sheet.columns[j + 1 :],
    )
    undo = {"op": "add_column", "column": column, "at": j, "cells": sheet.columns[j].to_pylist()}
    return found, [undo]


def _rename(sheet: Sheet, column: str, to: str) -> _Edited:
    j = sheet.position(column)
    name = _new_name(to, sheet.names[:j] + sheet.names[j + 1 :])
    found = replace(sheet, names=[*sheet.names[:j], name, *sheet.names[j + 1 :]])
    return found, [{"op": "rename", "column": name, "to": column}]


_OPERATIONS: dict[str, Callable[..., _Edited]] = {
    "insert": _insert,
    "delete": _delete,
    "add_column": _add_column,
    "delete_column": _delete_column,
    "rename": _rename,
}


def _checked_row(sheet: Sheet, row: Any) -> int:
    if not 0 <= row < len(sheet):
        raise InputError(f"The sheet has {len(sheet):,} rows, so it has none at position {row}.")
    return int(row)


def _checked_text(text: str) -> str:
    limits.CELL.check(len(text), "The text")
    return text


def _new_name(typed: str, others: Sequence[str]) -> str:
    if not (name := " ".join(cells.tidy(_checked_text(typed)).split())):
        raise InputError("A column needs a name.")
    if name in others:
        raise InputError(f'The sheet has a column "{name}" already.')
    return name
