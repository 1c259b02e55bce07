"""Reading tables as people save them, whole or block by block."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from halfwidth.core import limits, names
from halfwidth.core.arrays import Array, Mask
from halfwidth.core.errors import InputError, warn
from halfwidth.core.frames import Column, quoted
from halfwidth.tables import cells, numbers
from halfwidth.tables.cells import Cells
from halfwidth.tables.grid import Block, Layout
from halfwidth.tables.reading import Reading
from halfwidth.tables.sheet import Sheet
from halfwidth.tables.sources import open_table
from halfwidth.tables.summaries import refuse_summary

_COUNTER_NAMES = r"no|nr|num|number|id|idx|index|row|rownames|#|n°"
_COUNTER_SUBJECTS = r"(row|run|test|sample|specimen|obs|observation|record|serial)"
_TYPOGRAPHY = str.maketrans("\u2018\u2019“”–—\n\t", "''\"\"--  ")


class Table:
    """The rows of one or more files with the same columns, named as in the first."""

    def __init__(self, sheets: Sequence[Sheet], how: Reading) -> None:
        first = sheets[0]
        self.names, self.source = list(first.cells), first.origin.name
        self.notes = [note for sheet in sheets for note in sheet.origin.notes]
        self._sheets, self._categories = sheets, {self.find(name, "--text") for name in how.text}
        for sheet in sheets[1:]:
            own = list(sheet.cells)
            found = {name: names.matches(name, own, by_start=False) for name in self.names}
            if sorted(match[0] for match in found.values() if len(match) == 1) != sorted(own) or (
                len(own) != len(self.names)
            ):
                raise InputError(
                    f"{sheet.origin.name} has the columns {quoted(own)}, but {self.source} has "
                    f"{quoted(self.names)}. Files that are read together need the same ones."
                )
            sheet.rename({match[0]: name for name, match in found.items()})

    @classmethod
    def read(cls, paths: Sequence[str], how: Reading) -> "Table":
        """The path "-" is standard input."""
        sheets, size = [], _Size()
        for path, name in zip(paths, _shown(paths), strict=True):
            with open_table(path, name, how) as layout:
                sheets.append(Sheet(layout, size.gather(layout), how, {}))
            refuse_summary(sheets[-1])
        return cls(sheets, how)

    @classmethod
    def stream(cls, path: str, how: Reading) -> Iterator["Table"]:
        """A file of any length, as a table for each few megabytes of it."""
        settled: dict[tuple[str, str], str] = {}
        with open_table(path, _shown([path])[0], how) as layout:
            for block, following in itertools.pairwise(itertools.chain(_some(layout), [None])):
                assert block is not None
                sheet = Sheet(layout, block, how, settled)
                if following is None:
                    refuse_summary(sheet)
                yield cls([sheet], how)

    def __len__(self) -> int:
        return sum(len(sheet.lines) for sheet in self._sheets)

    def find(self, typed: str, flag: str) -> str:
        return names.resolve(cells.tidy(typed), self.names, f"{flag}, in {self.source}")

    def require(self, name: str, good: Mask, complaint: str) -> None:
        """Refuse the first cell that is not `good`, by its place in its file."""
        ends = np.cumsum([len(sheet.lines) for sheet in self._sheets])
        for sheet, part in zip(self._sheets, np.split(good, ends[:-1]), strict=True):
            if not part.all():
                sheet.refuse(name, ~part, complaint)

    def raw(self, name: str) -> Cells:
        return _joined([sheet.cells[name] for sheet in self._sheets])

    def echo(self, name: str) -> Cells:
        """The cells as they came, but with a decimal point in numbers that had a comma."""
        column = self.raw(name)
        if not numbers.holds(column, ",").any() or self.kind(name) != "number":
            return column
        try:
            self.numbers(name)
        except InputError:
            return column
        plain = [numbers.with_points(s.cells[name], s.decimal_mark(name)) for s in self._sheets]
        return pc.if_else(cells.matches(column, cells.NUMBER), _joined(plain), column)

    def numbers(self, name: str, *, infinite: bool = False) -> Array:
        return np.concatenate([sheet.numbers(name, infinite=infinite) for sheet in self._sheets])

    def dates(self, name: str) -> pd.Series:
        return pd.concat([sheet.dates(name) for sheet in self._sheets], ignore_index=True)

    def text(self, name: str, known: Sequence[str] = ()) -> Column:
        """A word in another case or typography takes its `known` or commonest spelling.

        Up to three letters, case can carry meaning (Co and CO), so only `known` changes those.
        """
        codes, distinct = pd.factorize(self.raw(name).to_pandas())
        given, order = distinct.tolist(), np.argsort(np.bincount(codes)[::-1], kind="stable")
        common = [given[-1 - i] for i in order]
        merging = [c for c in common if len(_key(c)) > 3 or _key(c) in ("yes", "no", "on", "off")]
        spelling = {_key(cell): cell for cell in [*merging, *known]}
        exact, gaps = set(known), cells.GAPS | self._sheets[0].codes
        merged = [
            None if c in gaps else c if c in exact else spelling.get(_key(c), c) for c in given
        ]
        return np.asarray(np.array(merged, dtype=object)[codes])

    def kind(self, name: str) -> Literal["number", "date", "text"]:
        """What most of the cells are, so that a typo is an error and never a new category."""
        if name in self._categories:
            return "text"
        if self.is_empty(name) or self._mostly(name, cells.NUMBER):
            return "number"
        return "date" if self._mostly(name, cells.DATE) else "text"

    def column(self, name: str) -> pd.Series:
        kind = self.kind(name)
        if kind == "date":
            return self.dates(name)
        if kind == "number":
            return pd.Series(self.numbers(name))
        return pd.Series(self.text(name), dtype="category" if name in self._categories else None)

    def require_categories(self, name: str) -> None:
        """Refuse a text column that holds quantities, which categories would silently misread."""
        for pattern, complaint in (
            (cells.OTHER_DATE, "looks like a date or a time. Write it as 2024-01-31 10:30"),
            (
                cells.QUANTITY,
                "is not a plain number. Write it as -12.5, with any unit in the header",
            ),
        ):
            if name not in self._categories and self._mostly(name, f"{pattern}|{cells.NUMBER}"):
                self.require(
                    name,
                    ~cells.matches(self.raw(name), pattern),
                    f"{complaint}; or name the column in --text or --ignore.",
                )

    def is_row_number(self, name: str) -> bool:
        """Whole numbers under no name, or under one like "No" if they do not repeat in a file."""
        label = pa.array([names.fold(name).replace(".", "")])
        unnamed = self.is_unnamed(name) or cells.matches(label, r"unnamed:\d+")[0]
        pattern = rf"{_COUNTER_SUBJECTS}|{_COUNTER_SUBJECTS}?({_COUNTER_NAMES})"
        if not (unnamed or cells.matches(label, pattern)[0]) or name in self._categories:
            return False
        columns = [sheet.cells[name] for sheet in self._sheets]
        return bool(cells.matches(self.raw(name), r"\d+(?:[.,]0*)?").all()) and (
            (unnamed and name == self.names[0])
            or all(len(pc.unique(column)) == len(column) for column in columns)
        )

    def is_empty(self, name: str) -> bool:
        return not any(sheet.filled(name).any() for sheet in self._sheets)

    def is_unnamed(self, name: str) -> bool:
        return name in self._sheets[0].unnamed

    def _mostly(self, name: str, pattern: str) -> bool:
        """Half of the cells, or most of the different ones: "trace" can fill half a column."""
        sample = _joined([sheet.sample(name) for sheet in self._sheets])
        distinct = cells.matches(pc.unique(sample), pattern)
        return bool(distinct.any()) and bool(
            cells.matches(sample, pattern).mean() >= 0.5 or distinct.mean() > 0.5
        )


def _key(cell: str) -> str:
    return " ".join(cell.translate(_TYPOGRAPHY).casefold().split()).removesuffix(".")


def _joined(columns: Sequence[Cells]) -> Cells:
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    return pa.chunked_array(chunks, pa.string())


def _shown(paths: Sequence[str]) -> list[str]:
    """What messages call the files: their names, or their paths where the names are the same."""
    places = Counter(os.path.realpath(path) for path in paths)
    for path in (path for path in paths if places[os.path.realpath(path)] > 1):
        raise InputError(f"{path} is given twice, so each of its rows would count twice.")
    short = Counter(Path(path).name for path in paths)
    return [
        "standard input" if path == "-" else path if short[Path(path).name] > 1 else Path(path).name
        for path in paths
    ]


def _some(layout: Layout) -> Iterator[Block]:
    if (first := next(layout.blocks, None)) is None:
        raise InputError(f"{layout.origin.name} has a header, but no rows below it.")
    return itertools.chain([first], layout.blocks)


class _Size:
    """Keeps the files that are read together within the limits."""

    rows = text = 0

    def gather(self, layout: Layout) -> Block:
        self._check(layout, *layout.origin.extent())
        blocks = []
        for block in _some(layout):
            self.rows += len(block.lines)
            self.text += sum(column.nbytes - 4 * len(column) for column in block.columns)
            self._check(layout, 0, 0)
            blocks.append(block)
        columns = zip(*(block.columns for block in blocks), strict=True)
        return Block(list(map(_joined, columns)), np.concatenate([b.lines for b in blocks]))

    def _check(self, layout: Layout, rows: int, text: int) -> None:
        limits.TEXT.check(self.text + text, layout.origin.name)
        limits.ROWS.check(self.rows + rows, layout.origin.name)
        limits.CELLS.check((self.rows + rows) * len(layout.header), layout.origin.name)


def read_table(
    path: str | os.PathLike[str],
    *,
    na: Sequence[str] = (),
    text: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    dates: str | None = None,
) -> pd.DataFrame:
    """Read CSV or other delimited text, a workbook, Parquet or MATLAB, as the command line does.

    It finds the separator, the decimal mark and the header, and skips titles, comments, empty rows
    and an unnamed column of row numbers. What it cannot settle is an error that names the cell and
    a flag, which is the argument of the same name here.

    Args:
        na: More codes for a missing value, such as "-999".
        text: Columns that hold categories, though they look like numbers or dates.
        sheet: The sheet of a workbook that has data on several, or the matrix of a MATLAB file.
        encoding: For text that is not UTF-8, UTF-16 or Windows-1252.
        separator: ",", ";", "|", "tab" or "space".
        header: The line or row that holds the names, counting from 1; 0 if there is none.
        decimal: "." or ",", where the numbers could be read both ways.
        dates: "dmy" or "mdy", where the dates could be read both ways.
    """
    how = Reading(_listed(na), _listed(text), sheet, encoding, separator, header, decimal, dates)
    table = Table.read([os.fspath(path)], how)
    kept = [n for n in table.names if not (table.is_unnamed(n) and table.is_row_number(n))]
    for name in (name for name in kept if table.kind(name) == "text"):
        try:
            table.require_categories(name)
        except InputError as error:
            warn(f"{error} It was read as text.")
    return pd.DataFrame({name: table.column(name) for name in kept}, copy=False)


def _listed(given: Sequence[str]) -> list[str]:
    return [str(item) for item in np.atleast_1d(np.asarray(given, dtype=object))]
