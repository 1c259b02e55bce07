"""Columns that are filled in after a run, as their gaps and their words show."""

from halfwidth.core.errors import InputError
from halfwidth.tables import replicates
from halfwidth.tables.roles.draft import Draft
from halfwidth.tables.roles.role import Role
from halfwidth.tables.roles.second_results import leave_out_replicate

# A judgement: a column with more gaps than this was not set in every run.
_MOST_GAPS = 0.2
_MAY_SAY_FAILED = "says that some runs failed"


def not_set_in_every_run(draft: Draft) -> None:
    for name in draft.undecided():
        values = draft.values(name)
        may_hold_words = values is None or draft.table.kind(name) == "text"
        if may_hold_words and draft.table.marks_failure(name).any():
            draft.cannot_be_set(name, _MAY_SAY_FAILED)
        elif values is not None and values[draft.is_real].isna().mean() > _MOST_GAPS:
            draft.cannot_be_set(name, "is often empty")


def statuses(draft: Draft) -> None:
    """Words that say which runs failed. Beside results they may be a test that came before."""
    for name in draft.undecided():
        if draft.unsettable.get(name) != _MAY_SAY_FAILED or draft.table.kind(name) != "text":
            continue
        if (draft.table.marks_failure(name) & draft.lacks_result).any():
            draft.leave_out(name, Role.RESULT, "says which runs failed")


def written_as_results(draft: Draft) -> None:
    """Numbers with "failed" among them; or with limits such as "<0.5", if they follow a target."""
    table, first = draft.table, min(map(draft.place.__getitem__, draft.targets), default=None)
    for name in draft.undecided():
        if draft.values(name) is not None or table.kind(name) != "number":
            continue
        try:
            has_failures = table.results(name).failed.any()
        except InputError:
            continue
        repeated = [t for t in draft.targets if replicates.lookalikes(table, t, [name])]
        if repeated:
            leave_out_replicate(draft, name, repeated[0], [name])
        elif has_failures or (first is not None and draft.place[name] > first):
            draft.leave_out(name, Role.RESULT, "has cells that only a result can have")


def empty_while_pending(draft: Draft) -> None:
    """The runs that are still to be done have their settings, and nothing else."""
    if not draft.results or not (pending := draft.pending()).any():
        return
    planned = draft.frame([*draft.having(Role.INPUT), *draft.settable()])[pending].notna().any()
    if planned.any():
        for name in planned.index[~planned]:
            draft.cannot_be_set(name, "is empty in the runs that are pending")
