"""A study's inputs, rules and goals as a form, which is saved in the study's settings."""

from typing import Any

from fastapi import APIRouter, Request, Response

from halfwidth.core.errors import InputError
from halfwidth.web import decisions
from halfwidth.web.context import Here
from halfwidth.web.requests import Write, content, parsed
from halfwidth.web.routes.sheet import table_in
from halfwidth.web.snapshot import Snapshot
from halfwidth.web.state import state_of, written
from halfwidth.web.study import Study
from halfwidth.workflows.arguments import as_list
from halfwidth.workflows.deciding.columns import KnownColumns
from halfwidth.workflows.deciding.problems import problems
from halfwidth.workflows.deciding.question import OF_A_PLAN, OF_THE_GOAL, OF_THE_SPACE, Question
from halfwidth.workflows.deciding.sheet_runs import (
    SheetRuns,
    bearing_on_roles,
    inputs_to_keep,
    read_runs,
)
from halfwidth.workflows.studies.folder import ABSENT

study_router = APIRouter()

_OF_BOTH = (*OF_THE_GOAL, *OF_THE_SPACE, "x_std")
_WORDS = dict.fromkeys(("maximize", "minimize", "match"), "goals") | {
    "spec": "specs",
    "define": "quantities",
    "vary": "ranges",
    "fix": "fixed inputs",
    "step": "steps",
    "rule": "rules",
    "x_std": "errors in setting",
}


class Edited(Write):
    """With `everywhere`, both commands get the whole form, and not just what was changed in it."""

    question: Question
    everywhere: bool = False


@study_router.get("/api/decide/question")
async def saved(here: Here) -> Response:
    def answer() -> dict[str, Any]:
        now = here.study.now()
        known = _known(here.study, now)
        return _described(now, known) | decisions.checked(_saved(now, known), known)

    return await here.reread(answer)


@study_router.post("/api/decide/question")
async def save(request: Request, here: Here) -> Response:
    body = await parsed(request, Edited)
    return await here.answer(lambda: _save(here.study, body) | {"study": state_of(here)})


@study_router.post("/api/decide/candidates")
async def add_candidates(request: Request, here: Here) -> Response:
    given = request.query_params
    intake = await table_in(request, here, given.get("name", ""), await content(request), given)
    versions = {"settings": given.get("settings_version", "")}

    def answer() -> dict[str, Any]:
        study = here.study
        study.now().require("settings", versions["settings"])
        # Candidates are taken as they are, so they can have no steps.
        study.change("suggest", {"candidates": study.keep_table(intake), "step": None}, versions)
        return written(here, study.command("suggest"))

    return await here.answer(answer)


def runs_of(now: Snapshot) -> SheetRuns:
    given = now.arguments("suggest")
    files = [*now.data, *as_list(now.stated("suggest").get("candidates"))]
    key = bearing_on_roles(given), list(map(now.folder.version, files))
    return now.memo.get("runs", key, lambda: read_runs(given))


def _known(study: Study, now: Snapshot) -> KnownColumns:
    """Recipes need only the model, so they do not wait for a sheet that is absent or unreadable."""
    has_model = now.versions["model"] != ABSENT
    try:
        if now.has_sheet or not has_model:
            return runs_of(now).known
    except InputError:
        if not has_model:
            raise
    return KnownColumns.of_model(study.model.current().bundle)


def _saved(now: Snapshot, known: KnownColumns) -> Question:
    return Question.of(now.arguments("suggest") | now.arguments("optimize"), known)


def _described(now: Snapshot, known: KnownColumns) -> dict[str, Any]:
    """`apart` names what a file that was written by hand gives the two commands differently."""
    runs, recipes = now.arguments("suggest"), now.arguments("optimize")
    apart = [_WORDS[name] for name in _OF_BOTH if runs.get(name) != recipes.get(name)]
    return {
        "versions": now.versions,
        "question": _saved(now, known),
        "plan": {
            name: runs[name] for name in (*OF_A_PLAN, "runs") if name in runs and "terms" in runs
        },
        "candidates": now.stated("suggest").get("candidates"),
        "apart": list(dict.fromkeys(apart)),
    }


def _save(study: Study, body: Edited) -> dict[str, Any]:
    """A form with a problem that the file does not have already is checked, and not saved."""
    now = study.now()
    known = _known(study, now)
    before = _saved(now, known)
    inherited = {own.message for own in problems(before, known) if not own.is_unfinished}
    is_saved = all(own.message in inherited for own in problems(body.question, known))
    if not is_saved:
        # The versions stay those that the form was made from, so a change elsewhere is still seen.
        found = _described(now, known) | {"versions": body.versions}
        return found | decisions.checked(body.question, known) | {"is_saved": False}
    old, new = before.arguments(), body.question.arguments()
    changes = {
        name: value
        for name, value in new.items()
        if value != old[name] or (body.everywhere and name in _OF_BOTH)
    }
    if known.has_data:
        changes.pop("target", None)
    if known.has_data and changes.keys() & OF_THE_GOAL:
        given = now.arguments("suggest") | changes
        if kept := inputs_to_keep(given, known):
            changes["keep"] = list(dict.fromkeys([*given.get("keep", ()), *kept]))
    for_recipes = {name: changes[name] for name in ("x_std", "confidence") if name in changes}
    changes.pop("confidence", None)
    by_command = {"suggest": changes, "optimize": for_recipes}.items()
    edits = [
        {"op": "settings", "command": name, "settings": own} for name, own in by_command if own
    ]
    study.edit(edits, body.versions)
    now = study.now()
    known = _known(study, now)
    return (
        _described(now, known)
        | decisions.checked(body.question, known)
        | {"is_saved": True, "used_by": study.command("suggest")}
    )
