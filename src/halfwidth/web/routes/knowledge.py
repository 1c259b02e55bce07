"""Related tables and equations, and whether they helped the model."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import Field

from halfwidth.core.errors import HalfwidthError, InputError
from halfwidth.core.findings import Finding
from halfwidth.core.messages import message_of
from halfwidth.tables.reading import Reading
from halfwidth.web.context import Here
from halfwidth.web.requests import Body, Write, content, parsed
from halfwidth.web.routes.sheet import table_in
from halfwidth.web.snapshot import Snapshot
from halfwidth.web.state import written
from halfwidth.web.wording import finding_json, for_the_page
from halfwidth.workflows.studies import choices, edits, knowledge
from halfwidth.workflows.studies.sheet import Sheet

_MOST_SOURCES = 12  # a judgement: a column with more values than this names no sources
_LONGEST_EQUATION = 2000  # a judgement, far beyond any that is typed
_Ends = tuple[float | None, float | None]

study_router = APIRouter()


class Draft(Body):
    target: str
    text: str = Field(max_length=_LONGEST_EQUATION)
    constants: list[str] = Field(default_factory=list)


class Equation(Write):
    target: str
    text: str = Field(max_length=_LONGEST_EQUATION)
    start: dict[str, float] = Field(default_factory=dict)
    bound: dict[str, _Ends] = Field(default_factory=dict)
    discrepancy: bool = True
    relative: bool | None = None


class SourceColumn(Write):
    """The sheet's column of sources with its real value, or nothing."""

    source: dict[str, str]


class Related(Write):
    file: str


class Matching(Related):
    """`version` is that of the related table, whose `column` is to be taken for the sheet's."""

    version: str
    column: str
    to: str


@study_router.get("/api/knowledge")
async def what_is_known(here: Here) -> Response:
    def answer() -> dict[str, Any]:
        now = here.study.now()
        sheet, columns, stated = now.require_sheet(), now.reading.columns, now.stated("fit")
        targets = knowledge.targets_among(columns)
        return {
            "versions": now.versions,
            "problem": now.reading.problem and finding_json(now.reading.problem, sheet.names),
            "inputs": [
                {"name": name, "spelling": knowledge.spelling(name, sheet.names)}
                for name in knowledge.inputs_among(columns)
            ],
            "targets": [
                {
                    "name": target,
                    "equation": knowledge.equation_of(stated, target, targets),
                    **_found(now, target),
                }
                for target in targets
            ],
            **{name: stated.get(name, {}) for name in ("start", "bound", "source")},
            "discrepancy": stated.get("discrepancy", True),
            "relative": stated.get("relative"),
            "tables": [_of_table(now, file) for file in now.data[1:]],
            "source_columns": _source_columns(now),
        }

    return await here.reread(answer)


@study_router.post("/api/knowledge/reading")
async def read_equation(request: Request, here: Here) -> Response:
    """As it is typed. That it cannot be read yet is then an answer, and no refusal."""
    body = await parsed(request, Draft)

    def answer() -> dict[str, Any]:
        columns = here.study.now().reading.columns
        try:
            found = knowledge.read_equation(body.text, body.target, columns, body.constants)
        except InputError as error:
            return {"problem": finding_json(Finding("equation", message_of(error)))}
        unused = [name for name in knowledge.inputs_among(columns) if name in found.left_out]
        parts = {"columns": found.columns, "constants": found.constants, "per": found.per}
        return {"problem": None, **parts, "unused": unused}

    return await here.reread(answer)


@study_router.post("/api/knowledge/equation")
async def set_equation(request: Request, here: Here) -> Response:
    body = await parsed(request, Equation)

    def change() -> dict[str, Any]:
        now = here.study.now()
        stated, columns = now.stated("fit"), now.reading.columns
        if body.target not in knowledge.targets_among(columns):
            raise InputError(f'"{body.target}" is not a result of this study.')
        changes = knowledge.with_equation(stated, body.target, body.text, columns)
        if body.text.strip():
            knowledge.read_equation(body.text, body.target, columns, [*body.start, *body.bound])
            changes["start"] |= body.start
            changes["bound"] |= {k: ends for k, ends in body.bound.items() if ends != (None, None)}
            changes["discrepancy"] = None if body.discrepancy else False
            # An equation is a method of its own.
            changes |= {"relative": body.relative, "method": None, "terms": None}
        undo = here.study.change("fit", changes, body.versions)
        saved = {name: changes[name] for name in ("start", "bound")}
        saved["text"] = changes["equation"][-1] if body.text.strip() else ""
        return written(here, here.study.command("fit"), undo=undo, saved=saved)

    return await here.answer(change)


@study_router.post("/api/knowledge/table")
async def add_table(request: Request, here: Here) -> Response:
    given = request.query_params
    intake = await table_in(request, here, given.get("name", ""), await content(request), given)
    versions = {"settings": given.get("settings_version", "")}

    def change() -> dict[str, Any]:
        now = here.study.now()
        now.require("settings", versions["settings"])
        now.require_sheet()
        file = here.study.keep_table(intake)
        here.study.relate(list(dict.fromkeys([*now.data[1:], file])), versions)
        return written(here, here.study.command("fit"))

    return await here.answer(change)


@study_router.post("/api/knowledge/remove")
async def remove_table(request: Request, here: Here) -> Response:
    """Its file stays in the folder."""
    body = await parsed(request, Related)

    def change() -> dict[str, Any]:
        files = [file for file in here.study.now().data[1:] if file != body.file]
        here.study.relate(files, body.versions)
        return written(here, here.study.command("fit"))

    return await here.answer(change)


@study_router.post("/api/knowledge/source")
async def set_source(request: Request, here: Here) -> Response:
    body = await parsed(request, SourceColumn)

    def change() -> dict[str, Any]:
        now = here.study.now()
        stated, names = now.stated("fit"), now.require_sheet().names
        changes = {"source": knowledge.source_with(body.source, now.data, names)}
        for column in body.source:
            changes = choices.with_role(stated, column, choices.AUTO, names) | changes
        undo = here.study.change("fit", changes, body.versions)
        return written(here, here.study.command("fit"), undo=undo)

    return await here.answer(change)


@study_router.post("/api/knowledge/match")
async def match_column(request: Request, here: Here) -> Response:
    body = await parsed(request, Matching)

    def change() -> dict[str, Any]:
        now = here.study.now()
        if body.file not in now.data[1:]:
            raise InputError(f'"{body.file}" is not a related table of this study.')
        if not (table := _read(now, body.file)[0]).is_tidy:
            raise InputError(f"Rename the column in {body.file} itself, or add that file here.")
        rename = {"op": "rename", "column": body.column, "to": body.to}
        now.folder.write(body.file, edits.applied(table, [rename])[0].as_csv(), body.version)
        return written(here, here.study.command("fit"))

    return await here.answer(change)


def _found(now: Snapshot, target: str) -> dict[str, Any]:
    """Nothing is said of a model that was fitted on other rows, or with other knowledge."""
    summary = now.summary if now.summary is not None and not now.staleness else None
    targets = [] if summary is None else summary.verdicts["targets"]
    own: Mapping[str, Any] = next((own for own in targets if own["name"] == target), {})
    answers = {answer["key"]: answer for answer in own.get("answers", ())}
    return {
        "answers": {
            key: {"tone": answers[key]["tone"], "text": for_the_page(answers[key]["text"])}
            for key in ("sources", "equation")
            if key in answers
        },
        "findings": [
            finding_json(finding, now.require_sheet().names) | {"numbers": finding.numbers}
            for finding in own.get("knowledge", ())
        ],
        "level": summary and summary.verdicts["level"],
        **{name: own.get(name) for name in ("sources", "constants")},
    }


def _of_table(now: Snapshot, file: str) -> dict[str, Any]:
    found = {"file": file, "name": PurePosixPath(file).stem}
    try:
        table, version = _read(now, file)
    except HalfwidthError as error:
        return found | {"problem": for_the_page(message_of(error))}
    comparison = knowledge.compared(table.names, now.reading.columns)
    return found | {"problem": None, "version": version, "rows": len(table), **vars(comparison)}


def _read(now: Snapshot, file: str) -> tuple[Sheet, str]:
    def read() -> tuple[Sheet, str]:
        content, version = now.folder.read(file)
        if content is None:
            raise InputError(f"{file} is no longer in the folder.")
        return Sheet.read(now.folder.path(file), content, Reading()), version

    return now.memo.get(f"related {file}", now.folder.version(file), read)


def _source_columns(now: Snapshot) -> dict[str, list[str]]:
    """The sheet's columns that could name its rows' sources, each with its values."""
    sheet, found = now.require_sheet(), {}
    for column in (own for own in now.reading.columns if own.kind in ("category", "text")):
        values = sheet.column(column.name).unique()
        if 1 < len(values) <= _MOST_SOURCES:
            found[column.name] = [value for value in values.to_pylist() if value]
    return found
