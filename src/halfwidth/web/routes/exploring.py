"""The profiler, the contour, and what matters."""

import asyncio
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from halfwidth.web import answers, bodies, long_answers
from halfwidth.web.context import Context, Here
from halfwidth.web.requests import parsed
from halfwidth.web.wording import finding_json
from halfwidth.workflows import destination
from halfwidth.workflows.exploring.importance import reported_importance
from halfwidth.workflows.studies import layout
from halfwidth.workflows.studies.summary import Summary

router = APIRouter()


@router.post("/api/profile")
async def profile(request: Request, here: Here) -> Response:
    return await here.quickly(partial(answers.profile, body=await parsed(request, bodies.Profile)))


@router.post("/api/contour")
async def contour(request: Request, here: Here) -> Response:
    return await here.quickly(partial(answers.contour, body=await parsed(request, bodies.Contour)))


@router.post("/api/importance")
async def importance(request: Request, here: Here) -> Response:
    target = (await parsed(request, bodies.Importance)).target
    found = await asyncio.to_thread(_as_reported, here, target)
    found = found or await here.slowly(request, long_answers.what_matters, target)
    found["findings"] = [finding_json(own, read_only=True) for own in found["findings"]]
    return await here.answer(lambda: found | {"target": target})


def _as_reported(here: Context, target: str) -> dict[str, Any] | None:
    """The figures of a study's report, if the model is still the one that it was written for."""
    if not here.is_study:
        return None
    served, folder = here.source.current(), here.study.folder
    is_own = Summary.of_model(folder.read(layout.SUMMARY)[0], served.version) is not None
    if not is_own or served.bundle.updates is not None:
        return None
    found = reported_importance(folder.read(destination.JSON)[0] or b"", target)
    return found and found | {"version": served.version}
