"""What a page needs to know at all times, and asks for again and again."""

from collections.abc import Sequence
from typing import Any

from halfwidth.core.errors import HalfwidthError
from halfwidth.core.messages import message_of
from halfwidth.web import limits
from halfwidth.web.context import Context
from halfwidth.web.model_source import Served
from halfwidth.web.wording import for_the_page
from halfwidth.workflows.studies import staleness
from halfwidth.workflows.studies.folder import ABSENT
from halfwidth.workflows.studies.staleness import Reason

MAKING_A_MODEL = "fit", "update"
"""The kinds of job that write the model."""


def state_of(here: Context) -> dict[str, Any]:
    return _of_study(here) if here.is_study else _of_model(here)


def written(here: Context, command: str | None = None, **more: Any) -> dict[str, Any]:
    """The answer to a request that changed the study. By default the command shows the sheet."""
    if command is None and here.study.now().has_sheet:
        command = here.study.command("describe")
    return {"study": state_of(here), "command": command, **more}


def _of_model(here: Context) -> dict[str, Any]:
    served = here.source.current()
    return {
        "mode": "serve",
        "name": ", ".join(served.bundle.targets),
        "versions": {"model": served.version},
        "problem": here.source.problem,
        "model": _model(served, []),
    }


def _of_study(here: Context) -> dict[str, Any]:
    # The job is asked first, so that one which is done never comes with the model before it.
    job = here.jobs.latest(*MAKING_A_MODEL)
    of_job = None if job is None else job.as_json()
    now, sheet, model = here.study.now(), None, None
    targets, problems = list[str](), list[str]()
    try:
        stated = now.stated("fit")
        targets = stated.get("target") or list(stated.get("replicates", ()))
        if now.data and not now.has_sheet:
            problems.append(f"The sheet {now.data[0]} is no longer in the folder.")
        if (own := now.sheet) is not None:
            sheet = {"file": now.data[0], "rows": len(own), "columns": len(own.names)}
            sheet |= {"names": own.names, "related": now.data[1:]}
    except HalfwidthError as error:
        if here.study.now().versions != now.versions:  # A file was saved just now.
            return _of_study(here)
        problems.append(message_of(error))
    if now.versions["model"] != ABSENT:
        try:
            model = _model(here.source.current(), now.staleness)
            problems += filter(None, [here.source.problem])
        except HalfwidthError as error:
            problems.append(message_of(error))
    return {
        "mode": "app",
        "name": now.folder.root.name,
        "folder": str(now.folder.root),
        "versions": now.versions,
        "problem": " ".join(map(for_the_page, problems)) or None,
        "sheet": sheet,
        "files": [name for name in now.folder.tables() if name not in now.own_files],
        "downloads": now.own_files,
        "targets": targets,
        "model": model,
        "job": of_job,
        "limits": {"upload_bytes": limits.UPLOAD_BYTES, "rows": limits.UPLOAD_ROWS},
    }


def _model(served: Served, reasons: Sequence[Reason]) -> dict[str, Any]:
    reasons = [*reasons, *staleness.from_updates(served.bundle.model)]
    return {
        "targets": served.bundle.targets,
        "stale": bool(reasons),
        "reasons": [vars(own) | {"message": for_the_page(own.message)} for own in reasons],
    }
