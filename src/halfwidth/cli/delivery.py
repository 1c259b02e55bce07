"""Handing over a table of results: to a file by its name, or to standard output."""

import sys
from collections.abc import Iterable
from pathlib import Path

from halfwidth.cli.terminal import emit
from halfwidth.core.atomic import write_all
from halfwidth.tables.writing import Columns, as_csv, encoded


def deliver(parts: Iterable[Columns], out: Path | None) -> None:
    """A person at a terminal gets the digits that count, and a program gets them all."""
    if out is not None:
        write_all({out: encoded(out, parts)})
        return
    for piece in as_csv(parts, rounded=sys.stdout.isatty()):
        emit(piece)
