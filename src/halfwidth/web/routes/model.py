"""What a model is, and its predictions for rows. docs/serving.md promises these two to programs."""

from functools import partial

from fastapi import APIRouter, Request, Response

from halfwidth.web import answers, bodies, limits, long_answers
from halfwidth.web.context import Here
from halfwidth.web.requests import JSON, parsed

# More cells than this in one request would hold a thread for long, so they count as a long job.
_QUICK_CELLS = 5000

router = APIRouter()


@router.get("/api/model")
async def model(here: Here) -> Response:
    return await here.quickly(
        lambda served: answers.description(served) | {"problem": here.source.problem}
    )


@router.post("/api/predict")
async def predict(request: Request, here: Here) -> Response:
    body = await parsed(request, bodies.Rows)
    limits.check(len(body.rows), limits.JSON_ROWS, "rows in a request", "Upload a file instead.")
    if sum(map(len, body.rows)) > _QUICK_CELLS:
        return Response(await here.slowly(request, long_answers.predictions, body), media_type=JSON)
    return await here.quickly(partial(answers.predictions, body=body))
