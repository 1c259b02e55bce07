"""A study's fit and update. They run in a job, which writes nothing to the study itself.

The server saves their files afterwards, unless the model was replaced in the meantime.
"""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from halfwidth import workflows
from halfwidth.auditing.chances import ChanceTrial
from halfwidth.core.errors import InputError
from halfwidth.report.chances import WORKING, evaluate_chances
from halfwidth.report.verdict import evaluate
from halfwidth.updating.target import TargetUpdate
from halfwidth.web.snapshot import Snapshot
from halfwidth.web.verdicts import verdict_json
from halfwidth.web.wording import finding_json, for_the_page
from halfwidth.workflows import destination, ledger
from halfwidth.workflows.log import Listener
from halfwidth.workflows.studies import layout, summary
from halfwidth.workflows.studies.folder import Folder

# The model is moved in last. Until it is, the summary is known to be of another.
_FILES = destination.HTML, destination.JSON, layout.SUMMARY, destination.MODEL
_ALL_CORES_BUT_ONE = -2  # The server needs one.
_NEW_ROWS = "the new rows, before the update"


@dataclass(frozen=True)
class Made:
    """The content of each file, and what the page is told."""

    files: dict[str, bytes]
    result: dict[str, Any] = field(default_factory=dict)


def replaceable(now: Snapshot) -> dict[str, str]:
    """The versions of the files that a fit replaces. It refuses any that are not our own."""
    paths = {name: now.folder.path(name) for name in _FILES}
    destination.check_folder(now.folder.root, [])
    if not summary.may_replace(paths[layout.SUMMARY]):
        raise InputError(f"Will not overwrite {layout.SUMMARY}, which halfwidth did not write.")
    return {name: now.folder.read(name)[1] for name in _FILES}


def fit(arguments: Mapping[str, Any], progress: Listener) -> Made:
    out = Path(tempfile.mkdtemp())
    jobs = _ALL_CORES_BUT_ONE if arguments["jobs"] == -1 else arguments["jobs"]
    given = {**arguments, "data": _copies(arguments["data"]), "jobs": jobs}
    workflows.fit(**given, out=out, progress=progress)
    return Made(_contents(out))


def update(arguments: Mapping[str, Any], progress: Listener) -> Made:
    out = Path(tempfile.mkdtemp())
    given = {**arguments, "data": _copies(arguments["data"])}
    found = workflows.update(**given, out=out / destination.MODEL, progress=progress)
    targets = [_of_target(name, own, "passed") for name, own in found.by_target.items()]
    if found.success is not None:
        targets.append(_of_target(WORKING, found.success, "worked"))
    findings = list(map(finding_json, found.findings))
    return Made(_contents(out), {"stale": found.stale, "targets": targets, "findings": findings})


def save(folder: Folder, versions: Mapping[str, str], made: Made) -> dict[str, Any]:
    folder.write_all(made.files, versions)
    for name in made.files.keys() & {destination.HTML, destination.JSON}:
        ledger.enter(folder.path(name), ledger.checksum(folder.path(name)), None)
    return made.result


def _copies(files: list[str]) -> list[str]:
    """The sheet may be edited while the job runs, and is read more than once."""
    folder = Path(tempfile.mkdtemp())
    try:
        return [str(shutil.copy(files[0], folder)), *files[1:]]
    except OSError as error:
        raise InputError(f"Cannot read {Path(files[0]).name}: {error.strerror}.") from error


def _contents(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in _FILES if (folder / name).exists()}


def _of_target(name: str, found: TargetUpdate, verb: str) -> dict[str, Any]:
    verdict = None
    if found.check is not None:
        verdict = evaluate(found.check, _NEW_ROWS)
    elif found.chances is not None:
        verdict = evaluate_chances(ChanceTrial(_NEW_ROWS, _NEW_ROWS, found.chances), verb)
    return {
        "name": name,
        "rows": found.rows,
        "replaced": found.replaced,
        "text": for_the_page(repr(found).partition("\n- ")[0]),
        "verdict": verdict and verdict_json(vars(verdict)),
    }
