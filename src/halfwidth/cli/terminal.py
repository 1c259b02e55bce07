"""Results to standard output; messages and progress to standard error."""

import contextlib
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from halfwidth.core.errors import InputError

if TYPE_CHECKING:
    from halfwidth.report.verdict import Verdict

_CLOSED_PIPE = 141


def _printable(text: str) -> str:
    """A cell or a column's name must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def tell(text: str) -> None:
    """The work goes on when nobody can hear of it."""
    try:
        print(_printable(text), file=sys.stderr, flush=True)  # noqa: T201
    except OSError:
        _abandon(sys.stderr)


def show(text: str = "") -> None:
    emit(f"{_printable(text)}\n".encode(sys.stdout.encoding, "replace"))


def emit(content: bytes) -> None:
    """A reader that has had enough, such as `head`, ends the command without a word."""
    try:
        rest = memoryview(content)
        # With PYTHONUNBUFFERED this is the raw file, which may take only a part.
        while rest:
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
    except OSError as error:
        _abandon(sys.stdout)
        if isinstance(error, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


def _abandon(stream: TextIO) -> None:
    """Otherwise Python would try the stream again as it exits, and fail aloud."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show_table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(width) if j < text_columns else cell.rjust(width)
            for j, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        show("  ".join(cells).rstrip())


def show_verdict(verdict: "Verdict") -> None:
    show(f"{verdict.word}: {verdict.where}. {verdict.sentences}")
    for finding in verdict.findings:
        show(f"  - {finding}")


@contextlib.contextmanager
def warnings_as_messages() -> Iterator[None]:
    """Each kind once, since a long file would raise it for every batch with other numbers."""
    said = set()

    def say(message: Warning | str, *_: Any, **__: Any) -> None:
        if (kind := re.sub(r"[\d,.]+", "", str(message))) not in said:
            said.add(kind)
            tell(f"Warning: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = say
        yield


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, which pulses until it is told (done, total). Elsewhere, one line."""
    from rich import progress as rich
    from rich.console import Console

    if not sys.stderr.isatty():
        tell(f"{label} ...")
        yield lambda done, total: None
        return
    columns = (rich.TextColumn(label), rich.BarColumn(), rich.TaskProgressColumn())
    console = Console(stderr=True)
    with rich.Progress(*columns, rich.TimeElapsedColumn(), console=console, transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
