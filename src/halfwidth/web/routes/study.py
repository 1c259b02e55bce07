"""The study as a whole: its state, its settings and its files."""

import asyncio
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from halfwidth.options import study_file
from halfwidth.web.context import Here
from halfwidth.web.limits import RefusedError
from halfwidth.web.requests import BYTES, Write, parsed
from halfwidth.web.snapshot import Snapshot, command_named
from halfwidth.web.state import state_of, written
from halfwidth.workflows import destination
from halfwidth.workflows.arguments import as_list
from halfwidth.workflows.studies import choices, example

# The report is a page of its own, which may show pictures but can do nothing.
_REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"

router, study_router = APIRouter(), APIRouter()


class Settings(Write):
    command: str = "fit"
    settings: dict[str, Any]


class Remedy(Write):
    command: str = "fit"
    arguments: dict[str, Any]


@router.get("/api/study")
async def study(here: Here) -> Response:
    return await here.answer(lambda: state_of(here))


@study_router.get("/api/settings")
async def settings(request: Request, here: Here) -> Response:
    def answer() -> dict[str, Any]:
        now, command = here.study.now(), request.query_params.get("command", "fit")
        return {"versions": now.versions, "settings": now.settings(command)}

    return await here.answer(answer)


@study_router.post("/api/settings")
async def change_settings(request: Request, here: Here) -> Response:
    body = await parsed(request, Settings)

    def change() -> dict[str, Any]:
        undo = here.study.change(body.command, body.settings, body.versions)
        return written(here, here.study.command(body.command), undo=undo)

    return await here.answer(change)


@study_router.post("/api/remedy")
async def apply_remedy(request: Request, here: Here) -> Response:
    body = await parsed(request, Remedy)

    def change() -> dict[str, Any]:
        changes = _following(here.study.now(), body.command, body.arguments)
        return written(here, undo=here.study.change(body.command, changes, body.versions))

    return await here.answer(change)


@study_router.post("/api/example")
async def load_example(request: Request, here: Here) -> Response:
    await parsed(request, Write)

    def load() -> dict[str, Any]:
        here.study.begin(example.example_sheet(), example.SETTINGS)
        return written(here)

    return await here.answer(load)


@study_router.get("/api/files/{name:path}")
async def file(name: str, here: Here) -> Response:
    """Only the study's own files. Whatever else lies in its folder is not given out."""
    now = await asyncio.to_thread(here.study.now)
    is_own = name in now.own_files
    content = (await asyncio.to_thread(now.folder.read, name))[0] if is_own else None
    if content is None:
        raise RefusedError(404, "This study has no such file.")
    if name == destination.HTML:
        headers = {"Content-Security-Policy": _REPORT_POLICY}
        return Response(content, headers=headers, media_type="text/html")
    disposition = f"attachment; filename*=UTF-8''{quote(name.rpartition('/')[2])}"
    return Response(content, headers={"Content-Disposition": disposition}, media_type=BYTES)


def _following(now: Snapshot, name: str, advised: Mapping[str, Any]) -> dict[str, Any]:
    """The whole new values that some advice comes to."""
    command, stated, changes = command_named(name), now.stated(name), dict[str, Any]()
    columns = [] if now.sheet is None else now.sheet.names
    for key, value in advised.items():
        if key == choices.FORGET:
            changes |= choices.without_names(stated | changes, as_list(value))
        elif key == "without" and isinstance(value, dict):
            changes |= choices.taken_back(stated | changes, value, columns)
        elif (found := choices.as_advised(stated | changes, key, value, columns)) is not None:
            changes |= found
        else:
            changes |= study_file.added(command, stated | changes, {key: value})
    return changes
