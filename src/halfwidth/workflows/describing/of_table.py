"""How a table would be read."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding, quoted
from halfwidth.core.messages import argument
from halfwidth.data.times import time_text
from halfwidth.tables import dataset_notes
from halfwidth.tables.dataset import Dataset
from halfwidth.tables.problems import BadCellsError
from halfwidth.tables.reading import Reading
from halfwidth.tables.replicates import stacked
from halfwidth.tables.roles.declared import Declared
from halfwidth.tables.roles.role import MODEL_INPUTS, Decision, Role, Roles
from halfwidth.tables.roles.settle import settle
from halfwidth.tables.roles.summary_columns import is_named_as_derived
from halfwidth.tables.sources import Source
from halfwidth.tables.survey import whole_sheet
from halfwidth.tables.table import Table
from halfwidth.workflows import destination
from halfwidth.workflows.describing import roles_file
from halfwidth.workflows.log import Log, Result

_MOST_TEXTS = 4  # a judgement: enough to recognise a column by, and a line still fits a terminal
_WIDEST_TEXT = 20  # likewise


@dataclass(frozen=True, eq=False, kw_only=True)
class TableDescription(Result):
    """What `describe` found in a table.

    Attributes:
        table: For each `column`: its `role`, its `values`, how many cells are `empty`, and `why`
            it has that role.
        roles: The same as data. `roles.columns` has each column's `role` and `reason`.
        arguments: Those with which `fit` and `describe` read the table in just this way.
        error: What `fit` would raise for cells that cannot be read, or None. With `out`, it is
            raised here too.
    """

    table: pd.DataFrame
    roles: Roles
    arguments: Mapping[str, Any]
    error: InputError | None


def describe_table(
    sources: Sequence[Source],
    how: Reading,
    declared: Declared,
    place: destination.Place | None,
    log: Log,
) -> TableDescription:
    table = stacked(Table.read(sources, how), how.replicates)
    with whole_sheet(table, declared):
        roles = settle(table, declared)
    is_guessed = not roles.targets
    if is_guessed:
        roles = with_a_guessed_target(roles)
    findings, error = [*dataset_notes.on_table(table), *roles.findings], None
    try:
        with whole_sheet(table, roles.declared):
            roles.inputs()
            findings = Dataset.of(roles).findings
    except BadCellsError as refusal:
        error = refusal
    except InputError:
        # That a guess would give no model is no fault of the table's.
        if not is_guessed or roles.unreadable:
            raise
    log.add(*findings)
    if is_guessed:
        log.add(_on_the_guess(roles))
    if error is not None:
        if place is not None:
            raise error
        log.warn("bad_cells", "Some cells cannot be read, so the roles may yet change.")
    written = {} if place is None else {place: roles_file.text_of(roles, how).encode()}
    return TableDescription(
        findings=log.findings,
        written=destination.write(written),
        table=as_frame(roles),
        roles=roles,
        arguments=roles_file.arguments_of(roles, how),
        error=error,
    )


def with_a_guessed_target(roles: Roles) -> Roles:
    """A sheet has its results last, and after them at most their spreads and residuals."""
    table, named = roles.table, [*roles.declared.keep, *roles.declared.covariate]
    named = [table.find(typed, argument("keep")) for typed in named]
    numbers = [
        name
        for name in table.names
        if roles.columns[name].role in (*MODEL_INPUTS, Role.RESULT)
        and table.kind(name) == "number"
        and name not in (*named, roles.time)
        and not is_named_as_derived(name)
    ]
    if not numbers:
        return roles
    found = settle(table, replace(roles.declared, target=numbers[-1:]))
    guess = {
        numbers[-1]: Decision(Role.TARGET, "is the last column of numbers, so this is a guess")
    }
    return replace(found, columns={**found.columns, **guess})


def _on_the_guess(roles: Roles) -> Finding:
    message = "No target is named, and no column of numbers is left to be one."
    if roles.targets:
        message = f'No target is named, so "{roles.targets[0]}" was taken for it, as a guess.'
    return Finding("no_target", message, "note", cure="Name yours with " + argument("target") + ".")


def as_frame(roles: Roles) -> pd.DataFrame:
    rows, table = [], roles.table
    for name, decision in roles.columns.items():
        values = "cannot be read yet" if name in roles.unreadable else _values(roles, name)
        own = table if name in table.replicates else table.as_typed
        known = pd.notna(own.text(name)) if own.kind(name) == "text" else own.filled(name)
        rows.append([name, decision.role.value, values, int((~known).sum()), decision.reason])
    return pd.DataFrame(rows, columns=["column", "role", "values", "empty", "why"])


def _values(roles: Roles, name: str) -> str:
    """A column that no model reads may hold anything, and is then shown as text."""
    table, kind = roles.table, roles.table.kind(name)
    with contextlib.suppress(InputError):
        if kind == "date":
            seconds = (table.dates(name) - pd.Timestamp(0)).dt.total_seconds()
            return _span(seconds.dropna(), dated=True)
        if kind == "number" or name in roles.targets:
            return _span(pd.Series(table.results(name).values).dropna(), dated=False)
    texts = sorted(pd.Series(table.text(name)).dropna().unique())
    cut = [t if len(t) <= _WIDEST_TEXT else f"{t[: _WIDEST_TEXT - 3]}..." for t in texts]
    return quoted(cut, _MOST_TEXTS)


def _span(known: pd.Series, *, dated: bool) -> str:
    if known.empty:
        return ""
    ends = known.min(), known.max()
    low, high = (time_text(end, dated=True) if dated else f"{end:.6g}" for end in ends)
    return f"{low} to {high}, {known.nunique():,} distinct"
