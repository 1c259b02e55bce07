"""The recipes that are pinned in a study."""

from typing import Any

from fastapi import APIRouter, Request, Response

from halfwidth.options.commands import PREDICT
from halfwidth.options.shell import in_folder
from halfwidth.options.wording import command_line
from halfwidth.web.context import Here
from halfwidth.web.requests import Write, parsed
from halfwidth.web.study import Study
from halfwidth.workflows import destination
from halfwidth.workflows.deciding import pins
from halfwidth.workflows.deciding.pins import Pin

study_router = APIRouter()


class Pins(Write):
    """All the pins, and the `version` of their file from which they were made."""

    version: str
    pins: list[Pin]


@study_router.get("/api/decide/pins")
async def kept(here: Here) -> Response:
    return await here.answer(lambda: _kept(here.study))


@study_router.post("/api/decide/pins")
async def keep(request: Request, here: Here) -> Response:
    body = await parsed(request, Pins)

    def answer() -> dict[str, Any]:
        here.study.folder.write(pins.FILE, pins.content(body.pins), body.version)
        return _kept(here.study) | {"command": _command(here.study) if body.pins else None}

    return await here.answer(answer)


def _command(study: Study) -> str:
    """What predicts the pins. `predict` takes no specs on conditions or on defined quantities."""
    given = study.now().stated("optimize")
    arguments = {"model": destination.MODEL, "new": pins.FILE, "x_std": given.get("x_std")}
    if not any(typed in given.get("define", ()) or "=" in typed for typed in given.get("spec", ())):
        arguments["spec"] = given.get("spec")
    return in_folder(str(study.folder.root), command_line(PREDICT, arguments))


def _kept(study: Study) -> dict[str, Any]:
    content, version = study.folder.read(pins.FILE)
    return {"version": version, "pins": pins.read(study.folder.path(pins.FILE)) if content else []}
