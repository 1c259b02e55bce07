"""A study's sheet as a grid shows it: every cell as text, whether or not it can be read."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from halfwidth.core import names as naming
from halfwidth.core.arrays import Index
from halfwidth.core.errors import InputError
from halfwidth.tables.formats import delimited
from halfwidth.tables.grid import Block, Origin
from halfwidth.tables.notation import apostrophes, cells, parsing
from halfwidth.tables.notation.cells import Cells
from halfwidth.tables.output import text_cells, to_csv
from halfwidth.tables.reading import Reading
from halfwidth.tables.sheet import Sheet as ReadSheet
from halfwidth.tables.sources import read_blocks, whole_block

LAYOUT = "sheet", "encoding", "separator", "header"
"""The arguments that say where a file's table is. A tidy file needs none of them."""
_UNIT = re.compile(r"\s*[(\[].*[)\]]$")
_HEAD = 1 << 16  # a judgement: these bytes hold the header, and enough rows to recognise it by


@dataclass(frozen=True, eq=False)
class Sheet:
    """Unlike a `Table`, it has the empty rows too.

    Attributes:
        columns: An Arrow array of text for each of the `names`.
        stored_lines: Where each row stands in a file that is not tidy, and else None. A tidy file
            is UTF-8 text with its names on the first line, and a row on each of the others.
    """

    names: list[str]
    columns: list[Cells]
    separator: str = ","
    line_end: str = "\n"
    stored_lines: Index | None = None

    @classmethod
    def of(cls, names: Sequence[str], rows: Sequence[Sequence[str]] = ()) -> Self:
        """Rows that are too short are filled with empty cells."""
        if longest := [row for row in rows if len(row) > len(names)]:
            raise InputError(f"A row has {len(longest[0])} cells, for {len(names)} columns.")
        columns = [as_cells([r[j] if j < len(r) else "" for r in rows]) for j in range(len(names))]
        return cls(list(names), columns)

    @classmethod
    def of_block(cls, block: Block, how: Reading) -> Self:
        """Where a spreadsheet takes the decimal comma, it expects semicolons between the cells."""
        read = ReadSheet(block, how, {})
        columns = [cells.to_text(column) for column in block.columns]
        separator = ";" if read.usual_decimal_mark() == "," else ","
        return cls(list(read.columns), columns, separator, stored_lines=block.lines)

    @classmethod
    def read(cls, path: Path, content: bytes, how: Reading) -> Self:
        """A tidy file opens even if the commands would refuse it, so that it can be mended."""
        if how.header in (None, 1) and (found := cls.of_tidy(content, how)) is not None:
            return found
        blocks = read_blocks(str(path), path.name, how, whole=True, may_be_empty=True)
        return cls.of_block(whole_block(blocks, Counter()), how)

    @classmethod
    def of_tidy(cls, content: bytes, how: Reading) -> Self | None:
        """None if the file is not tidy."""
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            return None
        first_line = text.partition("\n")[0]
        separator, header = _layout(content, how)
        separator = separator or max(",;\t|", key=first_line.count)
        if "\0" in text[:_HEAD] or separator not in tuple(",;\t|") or not first_line.strip():
            return None
        if (columns := _columns(text, separator)) is None:
            return None
        names = [column[0].as_py() for column in columns]
        if header is not None and header != [name for name in names if name]:
            return None
        body = [column.slice(1) for column in columns]
        block = Block(Origin("", whole=True), names, body, np.arange(len(body[0])))
        line_end = "\r\n" if first_line.endswith("\r") else "\n"
        return cls(list(ReadSheet(block, Reading(), {}).columns), body, separator, line_end)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def is_tidy(self) -> bool:
        return self.stored_lines is None

    @cached_property
    def lines(self) -> Index:
        """The number by which messages know each row. A cell may hold several lines."""
        if self.stored_lines is not None:
            return self.stored_lines
        heights = np.ones(len(self), dtype=np.intp)
        for column in self.columns:
            heights += np.asarray(pc.count_substring(column, "\n"))
        return np.cumsum(heights) - heights + 2 + "".join(self.names).count("\n")

    def row_at(self, line: int) -> int | None:
        row = int(np.searchsorted(self.lines, line))
        return row if row < len(self) and self.lines[row] == line else None

    def rows(self, start: int = 0, stop: int | None = None) -> list[list[str]]:
        parts = (column[start:stop].to_pylist() for column in self.columns)
        return [list(row) for row in zip(*parts, strict=True)]

    def column(self, name: str) -> Cells:
        return self.columns[self.position(name)]

    def position(self, name: str) -> int:
        if name not in self.names:
            raise InputError(f'The sheet has no column "{name}".')
        return self.names.index(name)

    def as_csv(self) -> bytes:
        """A tidy file. Without the byte-order mark, Excel would not take it for UTF-8."""
        decimal = "," if self.separator == ";" else "."
        columns = [
            text_cells(pa.concat_arrays([pa.array([name]), column]), decimal)
            for name, column in zip(self.names, self.columns, strict=True)
        ]
        content = to_csv(columns, self.separator, self.line_end)
        return content if content.isascii() else "\ufeff".encode() + content

    def written_like(self, other: "Sheet") -> Self:
        """With the other's spelling of the names, and its decimal mark.

        Beside decimal commas, 1.234 would be a thousand.
        """
        own, theirs = self._as_read(), other._as_read()
        columns, spelt = [], _spelt_like(self.names, other.names)
        for name, new, column in zip(self.names, spelt, self.columns, strict=True):
            mark, wanted = _decimal_mark(own, name), _decimal_mark(theirs, new)
            if mark == wanted:
                columns.append(column)
                continue
            written = pc.replace_substring(parsing.with_points(column, mark), ".", wanted)
            columns.append(pc.if_else(cells.matches(column, cells.NUMBERS[mark]), written, column))
        return replace(self, names=spelt, columns=columns)

    def _as_read(self) -> ReadSheet:
        origin = Origin("The table", whole=True, separator=self.separator)
        return ReadSheet(Block(origin, self.names, self.columns, self.lines), Reading(), {})


def as_cells(texts: Sequence[str]) -> Cells:
    """Typed text, as the commands would read it back from a file."""
    return cells.tidy_all(pa.array(texts, pa.string()))


def _spelt_like(own: Sequence[str], others: Sequence[str]) -> list[str]:
    """A name with no unit goes with the only one that has the same words before its unit."""
    found = list(own)
    for j, name in enumerate(own):
        free = [other for other in others if other not in found or other == name]
        alike = naming.matches(name, free, by_start=False) or [
            other
            for other in free
            if naming.fold(_UNIT.sub("", other)) == naming.fold(name)
            or naming.fold(_UNIT.sub("", name)) == naming.fold(other)
        ]
        if len(alike) == 1:
            found[j] = alike[0]
    return found


def _decimal_mark(sheet: ReadSheet, name: str) -> str:
    """That of the column if its cells settle one, and else that of the whole table."""
    if name in sheet.columns:
        votes = parsing.evidence(sheet.columns[name].sample)[0]
        if votes["."] != votes[","]:
            return max(votes, key=votes.__getitem__)
    return sheet.usual_decimal_mark()


def _layout(content: bytes, how: Reading) -> tuple[str | None, list[str] | None]:
    """The separator and the names as the commands find them, or None where they cannot."""
    head = content if len(content) <= _HEAD else content[: content.find(b"\n", _HEAD) + 1 or None]
    origin = Origin("", whole=True)
    try:
        next(delimited.read(io.BytesIO(head), head, origin, how), None)
    except InputError:
        return origin.separator, origin.header or None
    return origin.separator, origin.header


def _columns(text: str, separator: str) -> list[Cells] | None:
    """With the header as their first row. None if the text cannot be parted into cells."""
    try:
        width = len(next(csv.reader(io.StringIO(text[: 4 * _HEAD]), delimiter=separator)))
        names = list(map(str, range(width)))
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text.encode()),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
            columns = [cells.to_text(column) for column in table.columns]
        except pa.ArrowInvalid:  # Its rows are of unequal lengths.
            rows = list(csv.reader(io.StringIO(text), delimiter=separator))
            columns = Sheet.of([""] * max(map(len, rows)), rows).columns
    except csv.Error:
        return None
    if "'" not in text:
        return columns
    return [apostrophes.removed(column, apostrophes.formulas(column)) for column in columns]
