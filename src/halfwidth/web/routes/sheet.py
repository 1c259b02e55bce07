"""The study's sheet: taking a table in, showing it, and changing its cells and columns."""

import asyncio
import base64
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

from halfwidth.core.arguments import check_choice
from halfwidth.core.errors import HalfwidthError, InputError
from halfwidth.options.commands import DESCRIBE
from halfwidth.report.molecule_drawing import structure_source
from halfwidth.tables.reading import Reading
from halfwidth.web import limits
from halfwidth.web.context import Context, Here
from halfwidth.web.requests import Body, Write, content, parsed
from halfwidth.web.state import written
from halfwidth.web.study import Versions
from halfwidth.web.wording import finding_json, for_the_page, remedies_in
from halfwidth.workflows.studies import choices
from halfwidth.workflows.studies.columns import with_outliers
from halfwidth.workflows.studies.intake import Intake, taken_in
from halfwidth.workflows.studies.sheet import LAYOUT, Sheet

_READING = *LAYOUT, "decimal", "dates"
_MODES = "replace", "append"
_PASTED = "pasted.txt"
# Judgements: a few screens of pictures, and far more characters than a small molecule has.
_PICTURES, _LONGEST_SMILES = 2000, 1000
_BLANK = b'<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>'
_Row = Annotated[int, Field(ge=0)]

router, study_router = APIRouter(), APIRouter()


class _Set(Body):
    op: Literal["set"]
    row: _Row
    column: str
    text: str


class _Insert(Body):
    op: Literal["insert"]
    row: _Row | None = None
    rows: list[list[str]]


class _Delete(Body):
    op: Literal["delete"]
    rows: list[_Row]


class _AddColumn(Body):
    op: Literal["add_column"]
    column: str
    at: _Row | None = None
    cells: list[str] | None = None


class _DeleteColumn(Body):
    op: Literal["delete_column"]
    column: str


class _Rename(Body):
    op: Literal["rename"]
    column: str
    to: str


class _Settings(Body):
    op: Literal["settings"]
    command: str
    settings: dict[str, Any]


_Edit = _Set | _Insert | _Delete | _AddColumn | _DeleteColumn | _Rename | _Settings


class Edits(Write):
    edits: list[Annotated[_Edit, Field(discriminator="op")]]


class Paste(Write):
    text: str
    mode: Literal["replace", "append"] = "replace"
    reading: dict[str, str | int] = Field(default_factory=dict)


class Adopt(Write):
    file: str
    mode: Literal["replace", "append"] = "replace"
    reading: dict[str, str | int] = Field(default_factory=dict)


class ColumnChoice(Write):
    column: str
    role: str | None = None
    kind: str | None = None


@study_router.post("/api/sheet/upload")
async def upload(request: Request, here: Here) -> Response:
    given = request.query_params
    mode = check_choice(given.get("mode", "replace"), "mode", _MODES)
    intake = await table_in(request, here, given.get("name", ""), await content(request), given)
    versions = {"sheet": given.get("sheet_version", "")}
    return await here.answer(partial(_take, here, intake, mode, versions))


@study_router.post("/api/sheet/paste")
async def paste(request: Request, here: Here) -> Response:
    body = await parsed(request, Paste, limits.UPLOAD_BYTES)
    intake = await table_in(request, here, _PASTED, body.text.encode(), body.reading)
    return await here.answer(partial(_take, here, intake, body.mode, body.versions))


@study_router.post("/api/sheet/adopt")
async def adopt(request: Request, here: Here) -> Response:
    body, folder = await parsed(request, Adopt), here.study.folder
    if body.file not in folder.tables():
        raise InputError(f'The folder has no table "{body.file}".')
    limits.check(folder.path(body.file).stat().st_size, limits.UPLOAD_BYTES, "bytes in a table")
    file = (await asyncio.to_thread(folder.read, body.file))[0] or b""

    def in_place() -> dict[str, Any] | None:
        if body.mode == "append" or body.reading or not body.file.lower().endswith(".csv"):
            return None
        if (sheet := Sheet.of_tidy(file, Reading())) is None:
            return None
        here.study.adopt(body.file, sheet, body.versions)
        return written(here, findings=[], undo=[])

    if (found := await asyncio.to_thread(in_place)) is not None:
        return await here.answer(lambda: found)
    intake = await table_in(request, here, body.file, file, body.reading)
    return await here.answer(partial(_take, here, intake, body.mode, body.versions))


@study_router.get("/api/sheet/rows")
async def rows(request: Request, here: Here) -> Response:
    start = _count(request.query_params.get("start", "0"))
    stop = _count(request.query_params.get("stop", str(start + limits.PAGE_ROWS)))
    limits.check(stop - start, limits.PAGE_ROWS, "rows in a page")

    def answer() -> dict[str, Any]:
        now = here.study.now()
        sheet = now.require_sheet()
        first, end = min(start, len(sheet)), min(max(start, stop), len(sheet))
        return {
            "version": now.versions["sheet"],
            "total": len(sheet),
            "start": start,
            "names": sheet.names,
            "rows": sheet.rows(first, end),
            "lines": sheet.lines[first:end].tolist(),
        }

    return await here.reread(answer)


@study_router.get("/api/sheet/columns")
async def columns(here: Here) -> Response:
    def answer() -> dict[str, Any]:
        now = here.study.now()
        sheet, found = now.require_sheet(), now.reading
        marks = sorted(with_outliers(found, sheet, now.summary), key=lambda mark: mark.row)
        return {
            "versions": now.versions,
            "rows": len(sheet),
            "command": here.study.command("describe"),
            "problem": found.problem and finding_json(found.problem, sheet.names),
            "findings": [finding_json(finding, sheet.names) for finding in found.findings],
            "columns": found.columns,
            "marks": [
                vars(mark)
                | {
                    "line": sheet.lines[mark.row],
                    "message": for_the_page(mark.message),
                    "remedies": remedies_in(mark.message, sheet.names),
                }
                for mark in marks
            ],
            "unlisted": found.unlisted,
            "roles": list(map(_as_json, choices.ROLES)),
            "kinds": list(map(_as_json, choices.KINDS)),
        }

    return await here.reread(answer)


@study_router.post("/api/sheet/column")
async def choose(request: Request, here: Here) -> Response:
    body = await parsed(request, ColumnChoice)

    def change() -> dict[str, Any]:
        now, changes = here.study.now(), dict[str, Any]()
        stated, names = now.stated("fit"), now.require_sheet().names
        if body.role is not None:
            changes |= choices.with_role(stated, body.column, body.role, names)
        if body.kind is not None:
            changes |= choices.with_kind(stated | changes, body.column, body.kind, names)
        return written(here, undo=here.study.change("fit", changes, body.versions))

    return await here.answer(change)


@study_router.post("/api/sheet/edit")
async def edit(request: Request, here: Here) -> Response:
    body = await parsed(request, Edits, limits.UPLOAD_BYTES)
    edits = [own.model_dump() for own in body.edits]
    return await here.answer(lambda: written(here, undo=here.study.edit(edits, body.versions)))


@router.get("/api/molecule")
async def molecule(request: Request) -> Response:
    picture = await asyncio.to_thread(_picture, request.query_params.get("smiles", ""))
    headers = {"Cache-Control": "private, max-age=86400"}
    return Response(picture, headers=headers, media_type="image/svg+xml")


async def table_in(
    request: Request, here: Context, name: str, file: bytes, reading: Mapping[str, Any]
) -> Intake:
    """In a job, since a workbook may be slow to read, or damaged so as to crash its reader."""
    how = DESCRIBE.parse({key: [str(reading[key])] for key in _READING if key in reading})
    return await here.jobs.run(partial(_within_limits, name, file, how), request.is_disconnected)


def _within_limits(name: str, file: bytes, how: Mapping[str, Any]) -> Intake:
    return taken_in(name, file, how, most_rows=limits.UPLOAD_ROWS)


def _take(here: Context, intake: Intake, mode: str, versions: Versions) -> dict[str, Any]:
    study, undo = here.study, []
    if mode == "append" and study.now().has_sheet:
        undo = study.append_sheet(intake.sheet, versions)
        study.folder.keep_original(intake.name, intake.content)
    else:
        study.replace_sheet(intake, versions)
    # Their cures are for the file that was sent, and would do nothing for the tidy sheet.
    findings = [finding_json(replace(finding, cure=None)) for finding in intake.findings]
    return written(here, findings=findings, undo=undo)


def _count(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise InputError(f'Rows are counted from 0; got "{text[:20]}".')
    return int(text)


def _as_json(choice: choices.Choice) -> dict[str, str]:
    return {"value": choice.value, "label": choice.label, "help": choice.help}


@lru_cache(_PICTURES)
def _picture(smiles: str) -> bytes:
    """Blank for text that is no molecule, since a cell may hold anything."""
    try:
        source = structure_source(smiles) if 0 < len(smiles) <= _LONGEST_SMILES else ""
    except (HalfwidthError, ValueError, RuntimeError, TypeError):
        return _BLANK
    return base64.b64decode(source.partition(",")[2]) or _BLANK
