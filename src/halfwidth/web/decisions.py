"""What the routes that decide have in common: the form's verdict, and the answers of their jobs."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.tables.output import to_json
from halfwidth.web.model_source import Served
from halfwidth.web.wording import finding_json, for_the_page
from halfwidth.workflows import applying
from halfwidth.workflows.deciding import campaign, recipes
from halfwidth.workflows.deciding.columns import KnownColumns
from halfwidth.workflows.deciding.pins import Pin
from halfwidth.workflows.deciding.problems import problems
from halfwidth.workflows.deciding.question import Question


def checked(question: Question, known: KnownColumns) -> dict[str, Any]:
    """What is wrong in the form, and how a formula spells each of its inputs."""
    found = problems(question, known)
    return {
        "known": known,
        "problems": [vars(own) | {"message": for_the_page(own.message)} for own in found],
        "spellings": question.spellings(),
    }


def arguments_of(question: Question, served: Served) -> dict[str, Any]:
    """Those of `optimize`, for a question that came with a request."""
    if found := problems(question, KnownColumns.of_model(served.bundle)):
        raise InputError(found[0].message)
    return question.for_a_search()


def suggested(given: Mapping[str, Any], header: Sequence[str], command: str) -> bytes:
    found = campaign.suggested(given, header)
    return to_json(vars(found) | _for_the_page(found.findings, found.sheets, command), None)


def searched(served: Served, given: Mapping[str, Any], command: str | None) -> bytes:
    return to_json(_compared(recipes.found(served.bundle, given), served, command), None)


def pinned(served: Served, pins: Sequence[Pin], given: Mapping[str, Any]) -> bytes:
    found = _compared(recipes.pinned(served.bundle, pins, given), served, None)
    return to_json(found | {"pins": pins}, None)


def _compared(found: recipes.Compared, served: Served, command: str | None) -> dict[str, Any]:
    # The shell says on every screen that a model is stale.
    findings = [own for own in found.findings if own.code != "stale"]
    return {
        "comparison": found.comparison,
        "inputs": applying.input_names(served.bundle),
        "version": served.version,
        **_for_the_page(findings, found.sheets, command),
    }


def _finding(finding: Finding, *, read_only: bool) -> dict[str, Any]:
    """A remedy is no button if it would ask for what a form has fields for."""
    found = finding_json(finding, read_only=read_only)
    remedies = [own for own in found["remedies"] if own["ask"] is None]
    return found | {"remedies": remedies}


def _for_the_page(
    findings: Sequence[Finding], sheets: Mapping[str, bytes], command: str | None
) -> dict[str, Any]:
    return {
        "findings": [_finding(own, read_only=command is None) for own in findings],
        "sheets": {suffix: base64.b64encode(own).decode() for suffix, own in sheets.items()},
        "command": command,
    }
