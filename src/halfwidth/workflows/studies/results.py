"""A fingerprint of each result in a sheet, to tell which ones a model has seen, and as what."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Index
from halfwidth.core.errors import InputError
from halfwidth.data.fingerprints import Fingerprints, combined, fingerprints
from halfwidth.data.frames import Column
from halfwidth.tables.replicates import stacked
from halfwidth.tables.roles.role import Role, Roles
from halfwidth.tables.table import Table
from halfwidth.workflows.arguments import Sources, as_list, reading_of

_UNUSED = Role.TARGET, Role.RESULT, Role.ID, Role.BOOKKEEPING, Role.LEFT_OUT


@dataclass(frozen=True, eq=False)
class Results:
    """One entry for each measured or failed result of each target.

    A fingerprint depends on the result and on those cells of its row that the model uses. So it
    stays as it is when rows are moved, notes are typed, or a spreadsheet saves 1.50 as 1.5.
    """

    prints: Fingerprints
    lines: Index
    targets: Index

    @classmethod
    def of(cls, table: Table, columns: Mapping[str, str], targets: Sequence[str]) -> Self:
        """`columns` are as from `kinds_of_used`."""
        cells = (_cells(table, name, kind) for name, kind in columns.items())
        setting = fingerprints([np.zeros(len(table)), *cells])
        lines = table.places(np.ones(len(table), dtype=bool)).lines
        parts = []
        for k, target in enumerate(targets):
            own = table.results(target)
            told = [np.full(len(table), k), own.values, own.sides, own.failed]
            prints = combined(setting, fingerprints([part.astype(float) for part in told]))
            known = ~np.isnan(own.values) | own.failed
            parts.append((prints[known], lines[known], np.full(known.sum(), k)))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def table_of(data: Sources, arguments: Mapping[str, Any]) -> Table:
    how = reading_of(arguments)
    return stacked(Table.read(data, how), how.replicates)


def sheet_alone(arguments: Mapping[str, Any]) -> Table:
    """The table of a fit's first file. A related table counts by its content, like a setting."""
    return table_of(as_list(arguments["data"])[0], {**arguments, "source": None})


def used_columns(roles: Roles) -> list[str]:
    """Besides the targets. Dates that only say when the runs were made are not among them."""
    named = {roles.time, roles.group}
    return [
        name
        for name, decision in roles.columns.items()
        if name in named or decision.role not in (*_UNUSED, Role.TIME)
    ]


def used_roles(roles: Roles) -> dict[str, str]:
    """As far as they matter to a fit, which takes inputs and covariates alike."""
    found = {name: roles.columns[name].role for name in (*used_columns(roles), *roles.targets)}
    return {name: Role.INPUT if role is Role.COVARIATE else role for name, role in found.items()}


def kinds_of_used(roles: Roles, table: Table) -> dict[str, str]:
    """How each used column of the table is to be read, now and later. Labels are always text."""
    found = {}
    for name in (name for name in used_columns(roles) if name in table.names):
        found[name] = "text"
        if roles.columns[name].role not in (Role.BLOCK, Role.GROUP, Role.SOURCE):
            with contextlib.suppress(InputError):
                _cells(table, name, table.kind(name))
                found[name] = table.kind(name)
    return found


def _cells(table: Table, name: str, kind: str) -> Column:
    if kind == "number":
        return table.numbers(name)
    if kind == "date":
        return np.asarray((table.dates(name) - pd.Timestamp(0)).dt.total_seconds())
    return table.text(name)
