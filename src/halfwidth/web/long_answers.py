"""The answers that can take minutes. Each is worked out in a process of its own."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from halfwidth.tables.output import to_json
from halfwidth.tables.table import Table
from halfwidth.tables.writing import as_csv, encoded
from halfwidth.web import answers, bodies, limits
from halfwidth.web.model_source import Served
from halfwidth.web.wording import can_be_followed, finding_json
from halfwidth.workflows import applying
from halfwidth.workflows.arguments import ReadingArguments, reading_of
from halfwidth.workflows.exploring import importance, uploads
from halfwidth.workflows.predicting.batches import batches

# The page says these in its own way.
_SAID_OTHERWISE = {"outside_domain", "pass_fail", "stale"}


def predictions(served: Served, body: bodies.Rows) -> bytes:
    return to_json(answers.predictions(served, body) | {"version": served.version}, None)


def what_matters(served: Served, target: str) -> dict[str, Any]:
    return importance.importance(served.bundle, target) | {"version": served.version}


def preview(
    served: Served, question: bodies.Question, content: bytes, reading: ReadingArguments
) -> dict[str, Any]:
    with _as_file(served, content, reading) as path:
        specs = question.specs or None
        found = uploads.preview(served.bundle, path, question.level, specs, **reading)
    findings = [
        finding_json(own if can_be_followed(own.text) else replace(own, cure=None))
        for own in found.findings
        if own.code not in _SAID_OTHERWISE
    ]
    more = {"findings": findings, "version": served.version}
    return vars(found) | question.repeated(served.bundle) | more


def table(
    served: Served,
    question: bodies.Question,
    content: bytes,
    reading: ReadingArguments,
    suffix: str,
    plain: bool,
) -> bytes:
    """What `predict` would write for a file with this content: if `plain`, to standard output."""
    asked = question.asked(served.bundle, typed=suffix != "csv")
    with _as_file(served, content, reading) as path:
        parts = batches(served.bundle, _tables(served, path, reading), asked)
        return b"".join(as_csv(parts) if plain else encoded(Path(f"predictions.{suffix}"), parts))


@contextlib.contextmanager
def _as_file(served: Served, content: bytes, reading: ReadingArguments) -> Iterator[Path]:
    """Its rows are counted first, so that too many are refused before any is predicted."""
    # Windows cannot delete a file that is open, as a refused one may be. The server removes all of
    # a job's temporary files once its process has ended.
    with contextlib.chdir(tempfile.mkdtemp()):
        (path := Path("The table")).write_bytes(content)
        count = 0
        for part in _tables(served, path, reading):
            count += len(part)
            limits.check(count, limits.UPLOAD_ROWS, "rows in a table", "Send it in parts.")
        yield path


def _tables(served: Served, path: Path, reading: ReadingArguments) -> Iterator[Table]:
    return Table.stream(str(path), applying.as_in_fit(reading_of(reading), served.bundle))
