"""Fitting and updating a study's model, following that work, and what its tests found."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from halfwidth.web import fitting, verdicts
from halfwidth.web.context import Context, Here
from halfwidth.web.limits import RefusedError
from halfwidth.web.model_source import Served
from halfwidth.web.requests import Body, Write, parsed
from halfwidth.web.state import MAKING_A_MODEL, written
from halfwidth.workflows import destination
from halfwidth.workflows.studies.folder import ABSENT

router, study_router = APIRouter(), APIRouter()


@study_router.post("/api/fit")
async def fit(request: Request, here: Here) -> Response:
    return await _start(here, "fit", fitting.fit, await parsed(request, Write))


@study_router.post("/api/update")
async def update(request: Request, here: Here) -> Response:
    return await _start(here, "update", fitting.update, await parsed(request, Write))


@router.get("/api/jobs/{name}")
async def job(name: str, here: Here) -> Response:
    return await here.answer(here.jobs.find(name).as_json)


@router.post("/api/jobs/{name}/cancel")
async def cancel(name: str, request: Request, here: Here) -> Response:
    await parsed(request, Body)
    return await here.answer((await here.jobs.cancel(name)).as_json)


@router.get("/api/verdicts")
async def what_to_trust(here: Here) -> Response:
    def answer(served: Served) -> dict[str, Any]:
        if not here.is_study:
            return verdicts.of_model_file(served.bundle) | {"command": None, "report": False}
        now = here.study.now()
        if now.summary is None:
            found = verdicts.of_model_file(served.bundle)
        else:
            found = verdicts.of_summary(now.summary)
        has_report = now.summary is not None and now.folder.version(destination.HTML) != ABSENT
        command = None if now.problem else here.study.command("fit")
        return found | {"command": command, "report": has_report}

    return await here.quickly(answer)


async def _start(here: Context, kind: str, work: Callable[..., Any], body: Write) -> Response:
    def prepare() -> tuple[dict[str, Any], dict[str, str], str]:
        now = here.study.now()
        for file in now.versions:
            now.require(file, body.versions.get(file))
        now.require_sheet()
        if kind == "update":
            here.source.current()
        return now.arguments(kind), fitting.replaceable(now), here.study.command(kind)

    arguments, versions, command = await asyncio.to_thread(prepare)
    if (latest := here.jobs.latest(*MAKING_A_MODEL)) is not None and latest.state == "running":
        raise RefusedError(409, "The model is being fitted or updated already.", "busy")
    save = partial(fitting.save, here.study.folder, versions)
    started = here.jobs.start(kind, partial(work, arguments), command, save)
    return await here.answer(lambda: written(here, command, job=started.as_json()))
