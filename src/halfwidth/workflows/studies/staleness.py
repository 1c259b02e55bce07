"""Whether a study's model still belongs to its sheet and its settings, and if not, why."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from halfwidth.core.arrays import Estimator
from halfwidth.core.findings import counted, quoted
from halfwidth.core.messages import argument, joined
from halfwidth.tables.roles.role import Role, Roles
from halfwidth.updating.model import stale_notes
from halfwidth.workflows.studies.results import sheet_alone, used_columns, used_roles
from halfwidth.workflows.studies.summary import Summary, settings_of, without

Settle: TypeAlias = Callable[[], Roles | None]
"""It gives the roles of the sheet as it is now. That takes long, and most edits do not need it."""
_ROLES = "keep", "ignore", "target"


@dataclass(frozen=True)
class Reason:
    """`action` is the least that would put it right, or None if the sheet must be mended first."""

    code: str
    message: str
    action: Literal["update", "fit"] | None


UNKNOWN = Reason(
    "unknown",
    "This model was not fitted in this study, so it may be of other rows or settings.",
    "fit",
)
UNREADABLE = Reason(
    "unreadable",
    "The sheet or the settings cannot be read as they are, so the model may be out of date.",
    None,
)


def from_updates(model: Estimator) -> list[Reason]:
    return [Reason("drift", note, "fit") for note in stale_notes(model).values()]


def from_settings(summary: Summary, arguments: Mapping[str, Any], settle: Settle) -> list[Reason]:
    """To state a role that the fit had found by itself changes nothing."""
    before, now = summary.settings, settings_of(arguments)
    names = [name for name in {**now, **before} if before.get(name) != now.get(name)]
    roles = settle() if any(name in _ROLES for name in names) else None
    if roles is not None and (roles.targets, used_roles(roles)) == (summary.targets, summary.roles):
        names = [name for name in names if name not in _ROLES]
    if not names:
        return []
    listed = joined(", ", map(argument, names))
    return [Reason("settings", "These settings have changed since the fit: " + listed + ".", "fit")]


def from_sheet(summary: Summary, arguments: Mapping[str, Any], settle: Settle) -> list[Reason]:
    table = sheet_alone(arguments)
    if gone := [name for name in (*summary.columns, *summary.targets) if name not in table.names]:
        return [Reason("columns", f"The sheet no longer has {quoted(gone)}.", "fit")]
    if (results := summary.results_in(table)) is None:
        return [UNREADABLE]
    found, added = [], [name for name in table.names if name not in summary.names]
    roles = settle() if added or Role.SOURCE in summary.roles.values() else None
    if roles is not None and (used := [name for name in added if name in used_columns(roles)]):
        found.append(Reason("columns", f"The model does not know of {quoted(used)}.", "fit"))
    if lost := len(without(summary.results, results.prints)):
        message = f"Since the fit, {counted(lost, 'result')} or their rows were changed or deleted."
        if lost == 1:
            message = "Since the fit, 1 result or its row was changed or deleted."
        return [*found, Reason("changed_rows", message, "fit")]
    known = np.concatenate([summary.results, summary.other_results])
    if new := len(without(results.prints[np.isin(results.lines, _unreal_lines(roles))], known)):
        message = f"The sheet has {counted(new, 'new result')} of related data, which takes a fit."
        found.append(Reason("new_results", message, "fit"))
    elif new := len(without(results.prints, known)):
        message = f"The sheet has {counted(new, 'new result')} that the model has not seen."
        found.append(Reason("new_results", message, "update"))
    return found


def _unreal_lines(roles: Roles | None) -> list[int]:
    """Those of the sheet's own rows that are from another source."""
    if roles is None:
        return []
    places = roles.table.places(~roles.is_real)
    return list(places.lines[places.files == 0])
