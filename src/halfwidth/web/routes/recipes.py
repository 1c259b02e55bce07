"""Finding recipes, and predicting pinned ones. Nothing is written.

In a study the question is the saved one. Under `serve` each request brings its own.
"""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import Field

from halfwidth.web import decisions, limits
from halfwidth.web.context import Context, Here
from halfwidth.web.limits import RefusedError
from halfwidth.web.model_source import Served
from halfwidth.web.requests import Body, parsed
from halfwidth.workflows.deciding import pins
from halfwidth.workflows.deciding.columns import KnownColumns
from halfwidth.workflows.deciding.pins import Pin
from halfwidth.workflows.deciding.question import Question

router = APIRouter()
_JSON = "application/json"


class Form(Body):
    question: Question = Question()


class Search(Form):
    recipes: Annotated[int, Field(ge=1, le=limits.RECIPES)] = 5


class Pinned(Form):
    """While the form is not complete, they are predicted `without_goal`."""

    without_goal: bool = False
    pins: Annotated[list[Pin], Field(min_length=1, max_length=pins.MOST_PINS)]


@router.post("/api/recipes/question")
async def completed(request: Request, here: Here) -> Response:
    """The question of a link, with a row for each of today's inputs and results."""
    body = await parsed(request, Form)

    def answer(served: Served) -> dict[str, Any]:
        known = KnownColumns.of_model(served.bundle)
        question = body.question.completed(known)
        return {"question": question, **decisions.checked(question, known)}

    return await here.quickly(answer)


@router.post("/api/recipes/check")
async def check(request: Request, here: Here) -> Response:
    body = await parsed(request, Form)
    return await here.quickly(
        lambda served: decisions.checked(body.question, KnownColumns.of_model(served.bundle))
    )


@router.post("/api/recipes/search")
async def search(request: Request, here: Here) -> Response:
    body = await parsed(request, Search)
    given = await asyncio.to_thread(_arguments, here, body) | {"recipes": body.recipes}
    command = here.study.command("optimize", recipes=body.recipes) if here.is_study else None
    found = await here.slowly(request, decisions.searched, given, command)
    return Response(found, media_type=_JSON)


@router.post("/api/recipes/pinned")
async def pinned(request: Request, here: Here) -> Response:
    body = await parsed(request, Pinned)
    given = {} if body.without_goal else await asyncio.to_thread(_arguments, here, body)
    found = await here.slowly(request, decisions.pinned, body.pins, given)
    return Response(found, media_type=_JSON)


def _arguments(here: Context, body: Form) -> dict[str, Any]:
    if not here.is_study:
        return decisions.arguments_of(body.question, here.source.current())
    if "question" in body.model_fields_set:
        raise RefusedError(400, "A study is asked the question that is saved in it.")
    given = here.study.now().arguments("optimize")
    return {name: value for name, value in given.items() if name != "model"}
