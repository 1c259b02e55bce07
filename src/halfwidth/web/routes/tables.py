"""Predictions for an uploaded table. The file is the body, and the question is in the query."""

from fastapi import APIRouter, Request, Response

from halfwidth.core.arguments import check_choice
from halfwidth.options.commands import PREDICT
from halfwidth.options.shell import in_folder
from halfwidth.options.wording import command_line
from halfwidth.web import bodies, long_answers
from halfwidth.web.context import Here
from halfwidth.web.limits import RefusedError
from halfwidth.web.requests import content, validated
from halfwidth.workflows.arguments import ReadingArguments
from halfwidth.workflows.destination import MODEL

_TABLES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}

router = APIRouter()


@router.post("/api/table/preview")
async def preview(request: Request, here: Here) -> Response:
    question, reading = _asked(request)
    found = await here.slowly(
        request, long_answers.preview, question, await content(request), reading
    )
    if here.is_study:
        files = {"model": MODEL, "new": request.query_params.get("name", "new.csv")}
        line = command_line(
            PREDICT, {**files, "level": question.level, "spec": question.specs, **reading}
        )
        found["command"] = in_folder(str(here.study.folder.root), line)
    return await here.answer(lambda: found)


@router.post("/api/table")
async def table(request: Request, here: Here) -> Response:
    given, (question, reading) = request.query_params, _asked(request)
    suffix = check_choice(given.get("format", "csv"), "format", _TABLES)
    dialect = check_choice(given.get("dialect", "plain"), "dialect", ("plain", "source"))
    file, plain = await content(request), suffix == "csv" and dialect == "plain"
    found = await here.slowly(request, long_answers.table, question, file, reading, suffix, plain)
    named = {"Content-Disposition": f'attachment; filename="predictions.{suffix}"'}
    return Response(found, headers=named, media_type=_TABLES[suffix])


def _asked(request: Request) -> tuple[bodies.Question, ReadingArguments]:
    """Semicolons part the codes for an empty cell, since a code may hold a decimal comma."""
    given, reading = request.query_params, ReadingArguments()
    for name in ("sheet", "encoding", "separator", "decimal", "dates"):
        if name in given:
            reading[name] = given[name]
    if "na" in given:
        reading["na"] = [code.strip() for code in given["na"].split(";") if code.strip()]
    if "header" in given:
        if not given["header"].isdecimal() or len(given["header"]) > 9:
            raise RefusedError(400, "The line of the names must be a line's number, or 0.")
        reading["header"] = int(given["header"])
    return validated(given.get("question", "{}"), bodies.Question), reading
