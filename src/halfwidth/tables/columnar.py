"""Formats that store typed columns and need no search for a header: Parquet and MATLAB."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halfwidth.core import limits, names
from halfwidth.core.errors import InputError
from halfwidth.core.frames import quoted
from halfwidth.tables import cells
from halfwidth.tables.grid import Block, Layout, Origin
from halfwidth.tables.header import numbered
from halfwidth.tables.reading import Reading

_BLOCK_CELLS = 250_000


def parquet(file: BinaryIO, origin: Origin, how: Reading) -> Layout:
    from pyarrow.parquet import ParquetFile

    # Without a buffer it would read a whole row group at once, which can be the whole file.
    reader = ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
    stored = reader.schema_arrow.names
    limits.COLUMNS.check(len(stored), origin.name)
    kept = [name for name in stored if not name.startswith("__index_level_")]
    size = _BLOCK_CELLS // max(len(kept), 1)
    batches = (b.select(kept).columns for b in reader.iter_batches(size, use_threads=False))
    origin = replace(origin, extent=lambda: (reader.metadata.num_rows, 0))
    return Layout(origin, list(map(cells.tidy, kept)), _blocks(batches, origin, how))


def matlab(file: BinaryIO, origin: Origin, how: Reading) -> Layout:
    """One matrix, which is chosen as a sheet would be."""
    from scipy.io import loadmat, whosmat

    shapes = {
        name: shape
        for name, shape, kind in whosmat(file)
        if len(shape) == 2 and shape[0] > 1 and kind.startswith(("double", "single", "int", "uint"))
    }
    if how.sheet is None and len(shapes) != 1:
        raise InputError(
            f"{origin.name} has the matrices {quoted(list(shapes)) or 'none'}. "
            "Choose one with --sheet."
        )
    name = names.resolve(how.sheet or next(iter(shapes)), list(shapes), origin.name, "matrix")
    rows, width = shapes[name]
    limits.COLUMNS.check(width, origin.name)
    limits.SHEET.check(rows * width, origin.name)
    matrix = loadmat(file, variable_names=[name])[name]
    parts = np.array_split(matrix, rows * width // _BLOCK_CELLS + 1)
    batches = (list(map(pa.array, part.T)) for part in parts)
    return Layout(origin, numbered(width, origin), _blocks(batches, origin, how))


def _blocks(batches: Iterable[list[Any]], origin: Origin, how: Reading) -> Iterator[Block]:
    first = 1
    for batch in itertools.takewhile(len, batches):
        columns = [_text(column, how.decimal) for column in batch]
        for column in columns:
            limits.CELL.check(pc.max(pc.utf8_length(column)).as_py() or 0, origin.name)
        yield Block(columns, np.arange(first, first + len(batch[0])))
        first += len(batch[0])


def _text(column: Any, decimal: str | None) -> cells.Cells:
    kind = column.type
    if pa.types.is_duration(kind):
        return _text(pa.array(column.to_pandas().dt.total_seconds()), decimal)
    if pa.types.is_nested(kind) or pa.types.is_binary(kind):
        column = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()])
    text = column.cast(pa.string()).fill_null("")
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return pc.replace_substring(text, ".", ",") if decimal == "," else text
    return cells.tidy_all(text)
