"""Giving each column of a table its role: target, group, input, or left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from halfwidth.cli.options import Grouping, Reading
from halfwidth.core import names, splits, tables
from halfwidth.core.arrays import Array, Index, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.core.tables import Column, quoted
from halfwidth.files.table import Table


def read(paths: Sequence[str], how: Reading) -> Table:
    return Table.read(paths, sheet=how.sheet, encoding=how.encoding, na=how.na, decimal=how.decimal)


@dataclass(frozen=True)
class Dataset:
    """The rows with a target. `others` holds the unused columns that a hold-out may name."""

    target: str
    X: pd.DataFrame
    y: Array
    groups: Index
    group_columns: list[str]
    others: dict[str, Column]
    notes: list[str]


def prepare(table: Table, typed_target: str, ignore: Sequence[str], grouping: Grouping) -> Dataset:
    if grouping.by is not None and grouping.excepting:
        raise InputError("Give --group-by or --group-except, not both.")
    target = table.find(typed_target, "--target")
    ignored = [table.find(typed, "--ignore") for typed in ignore]
    label = None if grouping.by is None else table.find(grouping.by, "--group-by")
    if target in (label, *ignored):
        raise InputError(f'"{target}" is the target, so it cannot be ignored or make the groups.')
    y = table.numbers(target)
    kept = ~np.isnan(y)
    if kept.sum() < 2:
        raise InputError(f'{table.source}: "{target}" needs at least 2 measurements.')
    notes = [f"Read {counted(len(table), 'row')} and {len(table.names)} columns.", *table.notes]
    if not kept.all():
        notes.append(f"Left out {counted(int((~kept).sum()), 'row')} with no target.")
    inputs = usable(table, [n for n in table.names if n not in (target, label, *ignored)], notes)
    if not inputs:
        raise InputError(f"{table.source} has no column left to use as an input. {' '.join(notes)}")
    X = pd.DataFrame({name: table.column(name) for name in inputs})[kept].reset_index(drop=True)
    notes += [f'Target: "{target.strip()}".', f"Inputs: {_described(X)}."]

    if label is not None:
        keys, rule = [label], f'the same "{label}"'
        groups = groups_by(table, label, kept)
    else:
        loose = [names.resolve(typed, inputs, "--group-except") for typed in grouping.excepting]
        keys = [name for name in inputs if name not in loose]
        if not keys:
            raise InputError("--group-except names every input, which leaves one group.")
        rule = (
            f"the same inputs but for {quoted(names.short(loose))}" if loose else "the same inputs"
        )
        groups = splits.identical_rows(tables.columns(X[keys]))
    notes.append(f"Groups: {splits.count_groups(groups):,}, each of rows with {rule}.")
    others = {
        name: _any_column(table, name)[kept]
        for name in table.names
        if name not in (*inputs, target)
    }
    return Dataset(target, X, y[kept], groups, keys, others, notes)


def usable(table: Table, candidates: Sequence[str], notes: list[str]) -> list[str]:
    """The columns that can be inputs. `notes` learns why the others cannot."""
    kept = []
    for name in candidates:
        if (reason := _no_input(table, name)) is None:
            kept.append(name)
        else:
            notes.append(f'Left out "{name}", which {reason}.')
    return kept


def _no_input(table: Table, name: str) -> str | None:
    if table.is_row_number(name):
        return "numbers the rows"
    if table.is_empty(name):
        return "is empty"
    if table.kind(name) == "text":
        table.require_categories(name)
        labels = pd.Series(table.text(name)).dropna()
        if labels.is_unique and len(labels) > 2:
            return "has a different text in each row"
    return None


def groups_by(table: Table, name: str, kept: Mask) -> Index:
    labels = _any_column(table, name, exact=True)
    table.require(name, ~(tables.gaps(labels) & kept), "names no group. Give every row one.")
    return splits.identical_rows([labels[kept]])


def _any_column(table: Table, name: str, *, exact: bool = False) -> Column:
    """As numbers or dates if every cell is one, and else as text.

    With `exact`, text wins wherever numbers would merge labels, as they would 1.1 and 1.10.
    """
    text = table.text(name)
    try:
        column = tables.columns(table.column(name).to_frame())[0]
    except InputError:
        return text
    return text if exact and pd.Series(column).nunique() != pd.Series(text).nunique() else column


def _described(X: pd.DataFrame) -> str:
    parts = []
    for name, stem in zip(X.columns, names.short(list(X.columns)), strict=True):
        details = [f"text, {counted(X[name].nunique(), 'value')}"] * (X[name].dtype.kind == "O")
        details += [f"{X[name].isna().sum():,} empty"] * bool(X[name].isna().any())
        parts.append(f"{stem} ({'; '.join(details)})" if details else stem)
    return ", ".join(parts[:30]) + (f" and {len(parts) - 30} more" if len(parts) > 30 else "")
