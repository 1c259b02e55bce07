"""A study's runs: planning or choosing them, adding them to the sheet, and entering results."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import Base64Bytes, Field

from halfwidth.design.plans.request import MOST_RUNS
from halfwidth.web import decisions
from halfwidth.web.context import Context, Here
from halfwidth.web.requests import Body, Write, parsed
from halfwidth.web.routes.goal import runs_of
from halfwidth.web.snapshot import Snapshot
from halfwidth.web.state import written
from halfwidth.workflows.deciding.question import OF_A_PLAN
from halfwidth.workflows.deciding.sheet_runs import Cell, as_a_run, checked_cells

study_router = APIRouter()

_NOT_FOR_A_PLAN = "cost", "equation", "start", "bound", "discrepancy", "relative"


class Round(Body):
    runs: int | None = None
    margin: float | None = None


class Plan(Body):
    terms: Annotated[list[str], Field(min_length=1)]
    runs: int | None = None
    criterion: str | None = None
    n_blocks: int | None = None
    centre: int | None = None
    repeats: int | None = None
    effect: float | None = None
    block_ratio: float | None = None
    assess: bool | None = None


class Chosen(Write):
    """`csv` and `fill` are as the answer with the runs gave them."""

    csv: Base64Bytes
    fill: dict[str, str]


class Recipe(Write):
    row: Annotated[dict[str, str | float], Field(min_length=1)]


class Entered(Write):
    cells: list[Cell]


@study_router.get("/api/decide/runs")
async def so_far(here: Here) -> Response:
    return await here.reread(lambda: _so_far(here.study.now()))


@study_router.post("/api/decide/next")
async def next_runs(request: Request, here: Here) -> Response:
    body = await parsed(request, Round)
    given = {name: value for name, value in vars(body).items() if value is not None}
    return await _suggested(request, here, dict.fromkeys([*OF_A_PLAN, "assess"]) | given)


@study_router.post("/api/decide/plan")
async def plan(request: Request, here: Here) -> Response:
    body = await parsed(request, Plan)
    return await _suggested(request, here, dict.fromkeys(_NOT_FOR_A_PLAN) | vars(body))


@study_router.post("/api/decide/add")
async def add(request: Request, here: Here) -> Response:
    body = await parsed(request, Chosen)

    def answer() -> dict[str, Any]:
        undo = here.study.append_file(body.csv, body.versions, body.fill)
        # The command that chose these runs stays on the screen.
        return written(here, undo=undo) | {"command": None}

    return await here.answer(answer)


@study_router.post("/api/decide/confirm")
async def confirm(request: Request, here: Here) -> Response:
    """Add a recipe to the sheet, as a run that is still to be made."""
    body = await parsed(request, Recipe)

    def answer() -> dict[str, Any]:
        (now := here.study.now()).require_sheet()
        run = as_a_run(body.row, runs_of(now), now.arguments("suggest"))
        return written(here, undo=here.study.append_file(run, body.versions))

    return await here.answer(answer)


@study_router.post("/api/decide/results")
async def enter_results(request: Request, here: Here) -> Response:
    body = await parsed(request, Entered)

    def answer() -> dict[str, Any]:
        now = here.study.now()
        now.require("sheet", body.versions.get("sheet"))
        sheet, given = now.require_sheet(), now.arguments("suggest")
        cells = checked_cells(sheet, body.cells, runs_of(now), given)
        edits = [{"op": "set", **vars(cell)} for cell in cells]
        return written(here, undo=here.study.edit(edits, body.versions))

    return await here.answer(answer)


async def _suggested(request: Request, here: Context, chosen: dict[str, Any]) -> Response:
    """An argument that is `chosen` as None is left out, even if the study's settings have it."""

    def work() -> Callable[[], bytes]:
        now, command = here.study.now(), here.study.command("suggest", **chosen)
        arguments = (now.arguments("suggest") | chosen).items()
        given = {name: value for name, value in arguments if value is not None}
        return partial(decisions.suggested, given, now.sheet.names if now.sheet else (), command)

    found = await here.jobs.run(await asyncio.to_thread(work), request.is_disconnected)
    return Response(found, media_type="application/json")


def _so_far(now: Snapshot) -> dict[str, Any]:
    """Of the runs that lack results, as many are listed as one plan can have."""
    runs, sheet, listed = runs_of(now), now.sheet, []
    waiting = set(runs.waiting[:MOST_RUNS])
    for line in sorted([*waiting, *runs.incomplete[-MOST_RUNS:]]):
        if sheet is not None and (row := sheet.row_at(line)) is not None:
            cells = dict(zip(sheet.names, sheet.rows(row, row + 1)[0], strict=True))
            is_waiting = line in waiting
            listed.append({"row": row, "line": line, "cells": cells, "is_waiting": is_waiting})
    return vars(runs) | {
        "versions": now.versions,
        "file": now.data[0] if now.has_sheet else None,
        "waiting": len(runs.waiting),
        "incomplete": len(runs.incomplete),
        "unlisted": max(len(runs.waiting) - MOST_RUNS, 0),
        "runs": listed,
    }
