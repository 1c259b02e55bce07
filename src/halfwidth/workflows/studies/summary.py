"""summary.json: what a study's model was made from, and what its tests found.

`fit` and `update` write it whenever their output goes into a study, so the app knows as much about
a model from the command line as about its own.
"""

import base64
import contextlib
import functools
import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar

import numpy as np

from halfwidth.auditing.outliers import ABOUT_A_ROW
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.data.fingerprints import Fingerprints
from halfwidth.runtime.atomic import write_all
from halfwidth.tables.output import to_json
from halfwidth.tables.roles.settle import settle
from halfwidth.tables.table import Table
from halfwidth.workflows import destination
from halfwidth.workflows.arguments import as_list, declared_of, files_among
from halfwidth.workflows.studies import layout, verdicts
from halfwidth.workflows.studies.folder import version_of
from halfwidth.workflows.studies.results import (
    Results,
    kinds_of_used,
    sheet_alone,
    table_of,
    used_roles,
)

if TYPE_CHECKING:
    from halfwidth.workflows.fitting.result import FitResult

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
RELATED = "related_tables"
_FORMAT = 1
_ON_OUTLIERS = *ABOUT_A_ROW, "odd_row", "discordant_replicates"
_PRINTS = "results", "other_results"
_SWITCHES = "keep_suspects", "time_as_input"
# These say where a fit runs and what it reads and writes, but not what it gives.
_NO_SETTINGS = "data", "out", "progress", "jobs", "scheduler"


@dataclass(frozen=True, eq=False, kw_only=True)
class Summary:
    """The content of the file.

    Attributes:
        model: The version of the model file that this is about.
        settings: The arguments of its fit, as from `settings_of`.
        sheet: The name of the file that it was fitted on, or of the first of several.
        names, columns, targets: All its columns, those that the model uses, and its targets.
        roles: As from `used_roles`.
        results: The fingerprints of the results that it has from that file.
        other_results: Those that updates took from other files.
        outliers: The findings that are about one row, each with the fingerprint of its result.
        verdicts: As from `verdicts_of`.
    """

    model: str
    settings: dict[str, Any]
    sheet: str
    names: list[str]
    columns: dict[str, str]
    targets: list[str]
    roles: dict[str, str]
    results: Fingerprints
    other_results: Fingerprints
    outliers: list[tuple[str, Finding]]
    verdicts: dict[str, Any]

    @classmethod
    def of_model(cls, content: bytes | None, model: str) -> Self | None:
        """None unless this is the summary of the model that has that version."""
        with contextlib.suppress(ValueError, TypeError, KeyError, AttributeError):
            found = verdicts.restored(json.loads(content or b""))
            if found.pop("format") == _FORMAT and found["model"] == model:
                prints = {n: np.frombuffer(base64.b64decode(found[n]), "<u8") for n in _PRINTS}
                return cls(**found | prints)
        return None

    def results_in(self, table: Table) -> Results | None:
        """A table's results, read for this model's columns. None if they cannot be."""
        if {*self.columns, *self.targets} <= {*table.names}:
            with contextlib.suppress(InputError):
                return Results.of(table, self.columns, self.targets)
        return None

    def as_json(self) -> bytes:
        prints = {
            name: base64.b64encode(getattr(self, name).astype("<u8").tobytes()).decode()
            for name in _PRINTS
        }
        return to_json({"format": _FORMAT, **verdicts.stored(vars(self)), **prints}, None)


def settings_of(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those that shape a model, in one form. Files besides the sheet count by their content."""
    found, related = {}, list(map(_version_at, as_list(arguments.get("data"))[1:]))
    for name, value in {**arguments, RELATED: related}.items():
        if name == "descriptors":
            value = {column: _version_at(source) for column, source in (value or {}).items()}
        is_unset = not value if name in _SWITCHES or _is_listed(value) else value is None
        if name not in _NO_SETTINGS and not is_unset:
            plain = json.loads(json.dumps(value, default=str))
            found[name] = plain[0] if isinstance(plain, list) and len(plain) == 1 else plain
    return found


def summarising_fit(fit: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """The table is noted before the fit begins, since it may be edited meanwhile."""

    @functools.wraps(fit)
    def summarised(*positional: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        given, begun = _bound(fit, positional, named), None
        if given["out"] is not None and _is_for_a_study(Path(given["out"]), given["data"]):
            with contextlib.suppress(InputError):  # The fit will say it better.
                begun = _begun(given)
        result: Any = fit(*positional, **named)
        if begun is not None:
            _write(_finished(*begun, result), Path(given["out"]))
        return result  # type: ignore[no-any-return]

    return summarised


def summarising_update(update: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    @functools.wraps(update)
    def summarised(*positional: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        given, summary = _bound(update, positional, named), None
        out = None if given["out"] is None else Path(given["out"])
        if out and out.name == destination.MODEL and _is_for_a_study(out.parent, given["data"]):
            with contextlib.suppress(InputError, OSError):
                summary = _with_new_results(given)
        result = update(*positional, **named)
        if summary is not None and out is not None:
            _write(summary, out.parent)
        return result

    return summarised


def without(prints: Fingerprints, others: Fingerprints) -> Fingerprints:
    """Each of the others takes away one copy, since replicates may agree exactly."""
    distinct, counts = np.unique(prints, return_counts=True)
    taken, how_many = np.unique(others[np.isin(others, distinct)], return_counts=True)
    counts[np.searchsorted(distinct, taken)] -= how_many
    return np.repeat(distinct, np.maximum(counts, 0))


def _bound(function: Any, positional: Iterable[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """Every argument by name, with the defaults."""
    signature = inspect.signature(function)
    bound = signature.bind(*positional, **named)
    bound.apply_defaults()
    found = dict(bound.arguments)
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            found |= found.pop(name)
    return found


def _is_for_a_study(folder: Path, data: Any) -> bool:
    """Standard input and other pipes cannot be read twice."""
    return layout.study_of(folder) is not None and all(map(os.path.isfile, files_among(data)))


def _begun(given: Mapping[str, Any]) -> tuple[Summary, Results]:
    table = table_of(given["data"], given)
    roles = settle(table, declared_of(given["target"], given), only_to_fit=True)
    if not roles.targets:
        raise InputError("There is no target.")
    if len(as_list(given["data"])) > 1:
        table = sheet_alone(given)
    columns = kinds_of_used(roles, table)
    results = Results.of(table, columns, roles.targets)
    summary = Summary(
        model="",
        settings=settings_of(given),
        sheet=table.source,
        names=list(table.names),
        columns=columns,
        targets=roles.targets,
        roles=used_roles(roles),
        results=results.prints,
        other_results=results.prints[:0],
        outliers=[],
        verdicts={},
    )
    return summary, results


def _finished(summary: Summary, results: Results, fitted: "FitResult") -> Summary:
    outliers = []
    for target, report in fitted.report.by_target.items():
        is_own = results.targets == summary.targets.index(target)
        for finding in report.findings:
            if finding.code in _ON_OUTLIERS and finding.message.startswith(f"{summary.sheet}, "):
                found = results.prints[is_own & (results.lines == finding.numbers.get("line"))]
                named = replace(finding, column=finding.column or target)
                outliers += [(str(own), named) for own in found[:1]]
    found_out = verdicts.verdicts_of(fitted.report, fitted.findings)
    return replace(summary, outliers=outliers, verdicts=found_out)


def _with_new_results(given: Mapping[str, Any]) -> Summary | None:
    if not files_among(given["model"]):
        return None
    model = Path(given["model"])
    summary = Summary.of_model(model.with_name(layout.SUMMARY).read_bytes(), _version_at(model))
    if summary is None:
        return None
    table = table_of(given["data"], {**summary.settings, **settings_of(given), "source": None})
    if (results := summary.results_in(table)) is None:
        return summary
    known = np.concatenate([summary.results, summary.other_results])
    new = without(results.prints, known)
    if table.source == summary.sheet:
        return replace(summary, results=np.concatenate([summary.results, new]))
    return replace(summary, other_results=np.concatenate([summary.other_results, new]))


def _write(summary: Summary, folder: Path) -> None:
    """Another program's file of this name is left alone."""
    path = folder / layout.SUMMARY
    if may_replace(path):
        summary = replace(summary, model=_version_at(folder / destination.MODEL))
        write_all({path: summary.as_json()})


def may_replace(path: Path) -> bool:
    return not path.exists() or path.read_bytes().startswith(b'{"format": ')


def _is_listed(value: Any) -> bool:
    return isinstance(value, list | tuple | dict)


def _version_at(source: Any) -> str:
    try:
        return version_of(Path(source).read_bytes())
    except (TypeError, OSError):  # It is a frame, or is gone.
        return version_of(None)
