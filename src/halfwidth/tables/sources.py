"""Opening a file or standard input as a table. The content tells the format, not the name."""

import contextlib
import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from halfwidth.core import limits
from halfwidth.core.errors import HalfwidthError, InputError
from halfwidth.tables import columnar, delimited, workbooks
from halfwidth.tables.grid import Block, Layout, Origin
from halfwidth.tables.layout import find_table
from halfwidth.tables.reading import Reading

_WORKBOOK, _PARQUET, _MATLAB = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), b"PAR1", b"MATLAB 5.0 MAT"


@contextlib.contextmanager
def open_table(path: str, name: str, how: Reading) -> Iterator[Layout]:
    """The path "-" is standard input. Messages call the file `name`."""
    with contextlib.ExitStack() as stack:
        try:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            head = file.read(delimited.CHUNK)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        whole = cast(BinaryIO, io.BufferedReader(_Rejoined(head, file)))
        if not head.startswith((*_WORKBOOK, _PARQUET, _MATLAB)):
            origin = Origin(name, extent=partial(_text_extent, path))
            yield find_table(*delimited.read(whole, head, origin, how), how)
            return
        if not file.seekable():
            file = cast(BinaryIO, stack.enter_context(tempfile.TemporaryFile()))
            shutil.copyfileobj(whole, file)
        file.seek(0)
        with _as_damage(name):
            layout = _binary(file, head, Origin(name), how)
        yield replace(layout, blocks=_guarded(layout.blocks, name))


class _Rejoined(io.RawIOBase):
    """The bytes that were looked at and then the rest, since a pipe cannot be wound back."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self._head.readinto(buffer) or self._rest.readinto(buffer))


def _text_extent(path: str) -> tuple[int, int]:
    """Counting lines is far quicker than parsing them, and holds none."""
    if path == "-" or not Path(path).is_file():
        return 0, 0
    size, lines = Path(path).stat().st_size, 0
    with open(path, "rb") as file:
        while size <= limits.TEXT.most and (chunk := file.read(delimited.CHUNK)):
            lines += chunk.count(b"\n")
    return lines - 1, size


def _binary(file: BinaryIO, head: bytes, origin: Origin, how: Reading) -> Layout:
    if head.startswith(_WORKBOOK):
        return find_table(*workbooks.read(file, origin, how), how)
    return (columnar.parquet if head.startswith(_PARQUET) else columnar.matlab)(file, origin, how)


@contextlib.contextmanager
def _as_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (HalfwidthError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # The workbook reader's panics are no Exception.
        raise InputError(f"{name} is damaged, locked, or not a table ({error}).") from error


def _guarded(blocks: Iterator[Block], name: str) -> Iterator[Block]:
    with _as_damage(name):
        yield from blocks
