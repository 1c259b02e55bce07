"""Opening a file or standard input as a table. The format is known by its content, not its name."""

import contextlib
import io
import itertools
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from halfwidth.core import limits
from halfwidth.core.errors import HalfwidthError, InputError
from halfwidth.tables import columnar, delimited, workbooks
from halfwidth.tables.grid import Block, Origin
from halfwidth.tables.reading import Reading

# The reader for each format's first bytes. Any other file is read as delimited text.
_READERS: dict[bytes, Callable[[BinaryIO, Origin, Reading], Iterator[Block]]] = {
    b"PK\x03\x04": workbooks.read,  # A zip archive: .xlsx, .xlsb or .ods.
    b"\xd0\xcf\x11\xe0": workbooks.read,  # A compound file: .xls.
    b"PAR1": columnar.parquet,
    b"MATLAB 5.0 MAT": columnar.matlab,
}


def read_blocks(
    path: str, name: str, how: Reading, *, whole: bool, may_be_empty: bool = False
) -> Iterator[Block]:
    """Yield a file's rows in blocks. The path "-" is standard input. Messages use `name`."""
    origin = Origin(name, whole)
    with contextlib.ExitStack() as stack:
        try:
            file: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            # A pipe cannot be rewound, so the first bytes are inspected in a buffer.
            buffered = io.BufferedReader(file, delimited.CHUNK)
            head = buffered.peek()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        reader = next((read for start, read in _READERS.items() if head.startswith(start)), None)
        if reader is None:
            origin.extent = lambda: _text_extent(path)
            yield from _not_empty(delimited.read(buffered, head, origin, how), origin, may_be_empty)
            return
        if not file.seekable():
            file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(buffered, file)
        file.seek(0)
        try:
            yield from _not_empty(reader(file, origin, how), origin, may_be_empty)
        except (HalfwidthError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
            raise
        except BaseException as error:  # A panic in calamine's Rust code is not an Exception.
            raise InputError(f"{name} is damaged, locked, or not a table ({error}).") from error


def _not_empty(blocks: Iterator[Block], origin: Origin, may_be_empty: bool) -> Iterator[Block]:
    if (first := next(blocks, None)) is None:
        if not (may_be_empty and origin.header):
            raise InputError(f"{origin.name} has a header, but no rows below it.")
        columns = [pa.array([], pa.string())] * len(origin.header)
        first = Block(origin, origin.header, columns, np.arange(0))
    return itertools.chain([first], blocks)


def _text_extent(path: str) -> Counter[str]:
    """Count a file's rows and bytes, which is far quicker than parsing them and needs no memory."""
    if path == "-" or not Path(path).is_file():
        return Counter()
    size, lines = Path(path).stat().st_size, 0
    with open(path, "rb") as file:
        while size <= limits.TEXT.most and (chunk := file.read(delimited.CHUNK)):
            lines += chunk.count(b"\n")
    return Counter(rows=lines - 1, text=size)
