"""Questions to the model."""

from functools import partial

from fastapi import APIRouter, Request, Response

from halfwidth.core.arguments import check_choice
from halfwidth.tables.reading import Reading
from halfwidth.web import answers, bodies, limits, long_answers
from halfwidth.web.context import Here
from halfwidth.web.requests import JSON, content, parsed, validated

_TABLES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
# More cells than this in one request would hold a thread for long, so they count as a long job.
_QUICK_CELLS = 5000

router = APIRouter()


@router.get("/api/model")
async def model(here: Here) -> Response:
    return await here.quickly(
        lambda served: answers.description(served) | {"problem": here.source.problem}
    )


@router.get("/api/version")
async def version(here: Here) -> Response:
    return await here.quickly(lambda _: {"problem": here.source.problem})


@router.post("/api/predict")
async def predict(request: Request, here: Here) -> Response:
    body = await parsed(request, bodies.Rows)
    limits.check(len(body.rows), limits.JSON_ROWS, "rows in a request", "Upload a file instead.")
    if sum(map(len, body.rows)) > _QUICK_CELLS:
        return Response(await here.slowly(request, long_answers.predictions, body), media_type=JSON)
    return await here.quickly(partial(answers.predictions, body=body))


@router.post("/api/profile")
async def profile(request: Request, here: Here) -> Response:
    return await here.quickly(partial(answers.profile, body=await parsed(request, bodies.Setting)))


@router.post("/api/optimize")
async def optimize(request: Request, here: Here) -> Response:
    body = await parsed(request, bodies.Search)
    return Response(await here.slowly(request, long_answers.recipes, body), media_type=JSON)


@router.post("/api/table")
async def table(request: Request, here: Here) -> Response:
    given = request.query_params
    suffix = check_choice(given.get("format", "csv"), "format", _TABLES)
    question = validated(given.get("question", "{}"), bodies.Question)
    how = Reading(sheet=given.get("sheet"), decimal=given.get("decimal"), dates=given.get("dates"))
    file = await content(request)
    dialect = check_choice(given.get("dialect", "plain"), "dialect", ("plain", "source"))
    plain = suffix == "csv" and dialect == "plain"
    found = await here.slowly(request, long_answers.table, question, file, suffix, how, plain)
    named = {"Content-Disposition": f'attachment; filename="predictions.{suffix}"'}
    return Response(found, headers=named, media_type=_TABLES[suffix])
