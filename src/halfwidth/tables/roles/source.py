"""The column that says which rows are real, and the columns that only some sources have."""

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding, quoted
from halfwidth.core.messages import argument
from halfwidth.data.kinds.source import Source
from halfwidth.tables.roles.declared import Declared
from halfwidth.tables.roles.draft import Draft
from halfwidth.tables.roles.role import MODEL_INPUTS, Role, Roles
from halfwidth.tables.table import Table


def with_source_as_text(table: Table, declared: Declared) -> Table:
    """A source may be named by a number, as a temperature or a year is."""
    if not declared.source:
        return table
    return table.with_text(table.find(typed, argument("source")) for typed in declared.source)


def named_as_source(draft: Draft) -> None:
    """The real source is looked for in every row, since its first runs may still be pending."""
    where = argument("source")
    if len(draft.declared.source) > 1:
        columns = quoted(list(draft.declared.source))
        raise InputError(where + f" takes one column; got {columns}. Join their labels in one.")
    for typed, real in draft.declared.source.items():
        name = draft.find(typed, where)
        if name in draft.decisions:
            reason = draft.decisions[name].reason
            raise InputError(f'"{name}" {reason}, so it cannot be in ' + where + " too.")
        draft.decide(name, Role.SOURCE, "was named as giving each row's source")
        labels = pd.Series(draft.table.text(name), dtype=object)
        if labels.isna().all() and len(labels):
            raise InputError(where + f': "{name}" is empty. Write each row\'s source there.')
        kind = Source(real=real).settled(labels.to_numpy())
        kind.require_real([], f'{draft.table.source}: the column "{name}"')
        draft.source = {name: Source(real=kind.real, allow_absent=True)}
        draft.is_real = np.asarray(labels.isna() | (labels == kind.real))


def kept_by_some_sources(draft: Draft) -> None:
    """A simulator has settings of its own, and knows nothing of the weather in the laboratory.

    If both are so, two columns may be one input under two names, and only the user can tell.
    """
    if not draft.source or draft.is_real.all() or not draft.is_real.any():
        return
    table, [column] = draft.table, draft.source
    theirs = [name for name in draft.undecided() if _is_lacking(table, name, draft.is_real)]
    for name in theirs:
        draft.leave_out(name, Role.LEFT_OUT, "the real rows lack")
    labels = table.text(column)
    for label in pd.unique(labels[~draft.is_real]):
        rows = labels == label
        inputs = draft.in_order([*draft.having(*MODEL_INPUTS), *draft.undecided()])
        lacking = [name for name in inputs if _is_lacking(table, name, rows)]
        if not lacking:
            continue
        said = f'The rows of "{label}" lack {quoted(lacking)}'
        if own := [name for name in theirs if not _is_lacking(table, name, rows)]:
            raise InputError(
                f"{said}, and the real rows lack {quoted(own)}. If these are the same inputs, "
                "name them alike. Otherwise give " + argument("ignore", own) + "."
            )
        if len(lacking) == len(inputs):
            raise InputError(f"{said}, and so have none of the inputs.")
        message = f"{said}, so they tell nothing of what that does."
        draft.say(Finding("source_lacks_inputs", message, column=column))


def _is_lacking(table: Table, name: str, rows: Mask) -> bool:
    """Whether the column is empty in these rows, but not in all."""
    filled = pd.notna(table.text(name)) if table.kind(name) == "text" else table.filled(name)
    return bool(filled.any() and not filled[rows].any())


def source_labels(roles: Roles) -> dict[str, pd.Series]:
    """The source's column for a model, if there is one. A pending run without a label is real."""
    found = {}
    for name, kind in roles.source.items():
        labels = pd.Series(roles.table.text(name), dtype=object)
        is_done = np.zeros(len(labels), dtype=bool)
        for own in roles.results().values():
            is_done |= ~np.isnan(own.values) | own.failed
        complaint = f'names no source for this result. Write "{kind.real}" if it is a real one.'
        roles.table.require(name, ~(is_done & labels.isna().to_numpy()), complaint)
        found[name] = labels.fillna(kind.real).astype("category")
    return found
