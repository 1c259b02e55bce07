"""The answers that are quick enough to be worked out in the server's own process."""

from typing import Any

from halfwidth.web import bodies, limits
from halfwidth.web.model_source import Served
from halfwidth.web.wording import for_the_page
from halfwidth.workflows.exploring import contours, profiles
from halfwidth.workflows.exploring.summary import summary
from halfwidth.workflows.predicting.records import predicted_records

_MOST_KEYS = 2000  # a judgement: a wider row is no row of inputs


def description(served: Served) -> dict[str, Any]:
    kept = served.bundle.verdicts
    verdicts = kept and {t: [for_the_page(line) for line in lines] for t, lines in kept.items()}
    return summary(served.explorer) | {
        "verdict": verdicts,
        "limits": {
            "json_bytes": limits.JSON_BYTES,
            "json_rows": limits.JSON_ROWS,
            "upload_bytes": limits.UPLOAD_BYTES,
            "upload_rows": limits.UPLOAD_ROWS,
            "seconds": limits.SECONDS,
        },
    }


def predictions(served: Served, body: bodies.Rows) -> dict[str, Any]:
    most_keys = max(_MOST_KEYS, 2 * len(served.explorer.controls))
    limits.check(len(body.rows[0]) if body.rows else 0, most_keys, "keys in a row")
    asked = body.asked(served.bundle)
    return {"rows": predicted_records(served.bundle, body.rows, asked, "The request")}


def profile(served: Served, body: bodies.Profile) -> dict[str, Any]:
    found = profiles.profile(
        served.explorer,
        body.row,
        body.asked(served.bundle),
        moved=body.moved,
        change=body.change,
        held=body.held,
        kept=body.kept,
        blocks=body.blocks,
        with_curves=body.curves,
    )
    return vars(found) | body.repeated(served.bundle)


def contour(served: Served, body: bodies.Contour) -> dict[str, Any]:
    asked = body.asked(served.bundle)
    found = contours.contour(
        served.explorer, body.row, body.axes, asked, held=body.held, blocks=body.blocks
    )
    return vars(found) | {"cells": found.cells.tolist(), "axes": body.axes}
