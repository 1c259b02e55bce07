"""Which columns of a campaign's sheet are results, which are inputs, and which runs failed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core import names
from halfwidth.core.arrays import Array, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.core.frames import quoted
from halfwidth.design.goal import CHANCE, Goal, columns_of
from halfwidth.design.results import PARTS, predicted_targets
from halfwidth.tables.columns import usable
from halfwidth.tables.results import marks_failure
from halfwidth.tables.table import Table

# A judgement: a column with more gaps than this was not set in every run, so it is no input.
_MOST_GAPS = 0.2


@dataclass(frozen=True, eq=False)
class SheetRoles:
    """`results` are by target. No flag names the `defaulted` inputs. `failed` marks rows."""

    inputs: list[str]
    results: dict[str, Array]
    defaulted: list[str]
    failed: Mask
    notes: list[str]
    sides: dict[str, Array]


def roles_of(
    table: Table,
    goal: Goal,
    typed_targets: Sequence[str],
    ignore: Sequence[str],
    declared: Sequence[str],
    listed: Collection[str] | None,
    words: Sequence[str],
) -> SheetRoles:
    """`declared` are names that the space uses, and `listed` the columns of the candidates."""
    columns, notes = _without_our_own(table, goal), list[str]()

    def found(typed: Sequence[str], flag: str) -> list[str]:
        """A name that only the candidates have is theirs."""
        own = (
            t
            for t in typed
            if names.matches(t, columns) or not names.matches(t, list(listed or ()))
        )
        where = f"{flag}, in {table.source}"
        return list(dict.fromkeys(names.resolve(table.alias(t), columns, where) for t in own))

    ignored = [table.find(typed, "--ignore") for typed in ignore]
    alone, summed = columns_of(goal, [*columns, *(listed or ())])
    stated, targets = found([*declared, *summed], "An input"), found(typed_targets, "--target")
    sought = [name for name in found(alone, "The goal") if name not in (*stated, *targets)]
    if clash := [
        n for n in (*stated, *targets, *sought) if n in ignored or (n in stated and n in targets)
    ]:
        raise InputError(
            f'"{clash[0]}" can be only one of an input, a target and an ignored column.'
        )
    marks = {name: marks_failure(table.raw(name), words) for name in columns}
    rest = [
        n for n in columns if n not in (*stated, *targets, *sought, *ignored) and not marks[n].any()
    ]
    if listed is None:
        rest = _before_the_results(table, rest, stated, [*targets, *sought], notes)
        defaulted = _set_in_every_run(table, rest, notes)
    else:
        defaulted = [name for name in rest if name in listed]
    settings = [*stated, *defaulted]
    known = _known_beforehand(table, sought, targets, settings, listed)
    targets += [name for name in sought if name not in known]
    read = {name: table.results(name) for name in columns if name in targets}
    results = {name: own.values for name, own in read.items()}
    measured = np.any([np.zeros(len(table)), *(~np.isnan(y) for y in results.values())], axis=0)
    failed = np.any(
        [np.zeros(len(table)), *(m & (n in targets or ~measured) for n, m in marks.items())], axis=0
    )
    if listed is None and (pending := ~measured & ~failed).any():
        unset = [name for name in defaulted if _gaps(table, name)[pending].all()]
        notes += [f"Left out {quoted(unset)}, which the pending runs leave empty."] * bool(unset)
        defaulted = [name for name in defaulted if name not in unset]
    if failed.any():
        notes.append(
            f"Took {counted(int(failed.sum()), 'run')} as failed. --failed gives other words."
        )
    inputs = [name for name in columns if name in (*stated, *defaulted, *known)]
    return SheetRoles(
        inputs, results, defaulted, failed, notes, {name: own.sides for name, own in read.items()}
    )


def _without_our_own(table: Table, goal: Goal) -> list[str]:
    """The predictions of an earlier round may have been pasted in."""
    ours = {f"{target}_{part}" for target in predicted_targets(table.names) for part in PARTS}
    if ours:
        typed = [text.strip() for text in (*goal.maximize, *goal.minimize)]
        others = [name for name in table.names if name not in typed]
        sums = (text for text in typed if columns_of(Goal(text), others)[1])
        ours |= {CHANCE, "in_domain", "note", *sums}
    return [name for name in table.names if name not in ours]


def _gaps(table: Table, name: str) -> Mask:
    return np.asarray(table.column(name).isna())


def _before_the_results(
    table: Table, columns: list[str], stated: list[str], results: list[str], notes: list[str]
) -> list[str]:
    """In a sheet whose named inputs all come before its results, what follows is no input."""
    last = max(map(table.names.index, results), default=0)
    if not stated or any(table.names.index(name) > last for name in stated):
        return columns
    if after := [name for name in columns if table.names.index(name) > last]:
        notes.append(f"Left out {quoted(after)}, after the results. To use one, name it in --vary.")
    return [name for name in columns if name not in after]


def _set_in_every_run(table: Table, columns: Sequence[str], notes: list[str]) -> list[str]:
    kept = []
    for name in columns:
        try:
            # A spreadsheet may have saved its dates as plain numbers.
            if table.kind(name) == "date" or re.search(r"\b(date|datum)\b", name, re.IGNORECASE):
                notes.append(f'Left out "{name}", which holds dates.')
            elif not usable(table, [name], notes):
                continue
            elif _gaps(table, name).mean() > _MOST_GAPS:
                notes.append(f'Left out "{name}", which is often empty.')
            else:
                kept.append(name)
        except InputError as error:
            raise InputError(f"{error} If the column is no input, --ignore it.") from error
    return kept


def _known_beforehand(
    table: Table,
    sought: list[str],
    targets: list[str],
    settings: list[str],
    listed: Collection[str] | None,
) -> list[str]:
    """The columns of the goal that are inputs or prices, and no results. One result always remains.

    They are those that the candidates have. Failing that, they are those that are never empty and
    stand before another input, as long as a result stands after all the inputs.
    """
    if listed is not None and (targets or any(name not in listed for name in sought)):
        return [name for name in sought if name in listed]
    last = max(map(table.names.index, settings), default=-1)
    if not any(table.names.index(name) > last for name in (*targets, *sought)):
        return []
    return [n for n in sought if table.names.index(n) < last and not _gaps(table, n).any()]
