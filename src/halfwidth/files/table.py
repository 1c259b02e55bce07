"""Reading tables as people save them."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.arguments import check_choice
from halfwidth.core.arrays import Array, Mask
from halfwidth.core.errors import InputError, warn
from halfwidth.core.tables import Column, quoted
from halfwidth.files import cells
from halfwidth.files.grids import read_grid
from halfwidth.files.layout import find_table
from halfwidth.files.sheet import Sheet

_COUNTER_NAMES = r"no|nr|num|number|id|idx|index|row|rownames|#|unnamed:\d+"
_COUNTER_SUBJECTS = r"(row|run|test|sample|specimen|obs|observation|record|serial)"


class Table:
    """The rows of one or more files with the same columns, named as in the first."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        first = sheets[0]
        self.names, self.source = list(first.cells), first.grid.source
        self.notes = [note for sheet in sheets for note in sheet.notes]
        self._sheets = sheets
        for sheet in sheets[1:]:
            own = list(sheet.cells)
            found = {name: names.matches(name, own, by_start=False) for name in self.names}
            if len(own) != len(self.names) or any(len(match) != 1 for match in found.values()):
                raise InputError(
                    f"{sheet.grid.source} has the columns {quoted(own)}, but {self.source} has "
                    f"{quoted(self.names)}. Files that are read together need the same ones."
                )
            sheet.cells = {name: sheet.cells[match[0]] for name, match in found.items()}

    @classmethod
    def read(
        cls,
        paths: Sequence[str | os.PathLike[str]],
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        na: Sequence[str] = (),
        decimal: str | None = None,
    ) -> "Table":
        """The path "-" is standard input."""
        if decimal is not None:
            check_choice(decimal, "decimal", cells.PATTERNS)
        sheets = []
        for path in map(str, paths):
            try:
                content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
            except OSError as error:
                raise InputError(f"Cannot read {path}: {error.strerror}.") from error
            source = "standard input" if path == "-" else Path(path).name
            sheets.append(
                Sheet(find_table(read_grid(content, source, sheet, encoding)), na, decimal)
            )
        return cls(sheets)

    def __len__(self) -> int:
        return sum(len(sheet.grid.rows) for sheet in self._sheets)

    def find(self, typed: str, flag: str) -> str:
        return names.resolve(typed, self.names, f"{flag}, in {self.source}")

    def require(self, name: str, good: Mask, complaint: str) -> None:
        """Refuse the first cell that is not `good`, by its place in its file."""
        ends = np.cumsum([len(sheet.grid.rows) for sheet in self._sheets])
        for sheet, part in zip(self._sheets, np.split(good, ends[:-1]), strict=True):
            if not part.all():
                sheet.refuse(name, ~part, complaint)

    def raw(self, name: str) -> list[str]:
        return [cell for sheet in self._sheets for cell in sheet.cells[name].tolist()]

    def numbers(self, name: str, *, infinite: bool = False) -> Array:
        return np.concatenate([sheet.numbers(name, infinite=infinite) for sheet in self._sheets])

    def dates(self, name: str) -> pd.Series:
        return pd.concat([sheet.dates(name) for sheet in self._sheets], ignore_index=True)

    def text(self, name: str, known: Sequence[str] = ()) -> Column:
        """A word in another case takes its `known` or commonest spelling.

        Up to three letters, case can carry meaning (Co and CO), so only `known` changes those.
        """
        given = [cell for sheet in self._sheets for cell in sheet.text(name)]
        common = [cell for cell, _ in Counter(given).most_common() if cell and len(cell) > 3]
        spelling = {cell.casefold(): cell for cell in [*reversed(common), *known]}
        exact = {None, *known}
        merged = [c if c is None or c in exact else spelling.get(c.casefold(), c) for c in given]
        return np.array(merged, dtype=object)

    def kind(self, name: str) -> Literal["number", "date", "text"]:
        """What most of the cells are, so that a typo is an error and never a new category."""
        if self._mostly(name, cells.NUMBER) or self.is_empty(name):
            return "number"
        return "date" if self._mostly(name, cells.ISO_DATE) else "text"

    def column(self, name: str) -> pd.Series:
        kind = self.kind(name)
        if kind == "date":
            return self.dates(name)
        return pd.Series(self.numbers(name) if kind == "number" else self.text(name))

    def require_categories(self, name: str) -> None:
        """Refuse a text column that holds quantities, which categories would silently misread."""
        for pattern, complaint in (
            (cells.DRESSED_NUMBER, "is not a plain number. Put its unit in the header"),
            (cells.OTHER_DATE, "can be read in several ways. Write dates as 2024-01-31"),
        ):
            if self._mostly(name, f"{pattern}|{cells.NUMBER}"):
                self.require(
                    name, ~self._matches(name, pattern), f"{complaint}, or leave the column out."
                )

    def is_row_number(self, name: str) -> bool:
        """Whole numbers that do not repeat within a file, under no name or one like "No"."""
        label = pd.Series([names.fold(name).replace(".", "")])
        pattern = rf"{_COUNTER_SUBJECTS}|{_COUNTER_SUBJECTS}?({_COUNTER_NAMES})"
        return bool(
            (self.is_unnamed(name) or label.str.fullmatch(f"(?:{pattern})").item())
            and self._matches(name, r"\d+(?:[.,]0*)?").all()
            and all(sheet.cells[name].is_unique for sheet in self._sheets)
        )

    def is_empty(self, name: str) -> bool:
        return not self._filled(name).any()

    def is_unnamed(self, name: str) -> bool:
        return name in self._sheets[0].unnamed

    def _matches(self, name: str, pattern: str) -> Mask:
        return np.concatenate([sheet.matches(name, pattern) for sheet in self._sheets])

    def _filled(self, name: str) -> Mask:
        return ~np.concatenate([sheet.number_gaps(name) for sheet in self._sheets])

    def _mostly(self, name: str, pattern: str) -> bool:
        filled = self._filled(name)
        return bool(filled.any() and self._matches(name, pattern)[filled].mean() >= 0.5)


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    na: Sequence[str] = (),
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read CSV or other delimited text, Excel or Parquet, as the command line does.

    It finds the separator, the decimal mark and the header, and skips titles, comments, empty rows
    and an unnamed column of row numbers. What it cannot settle is an error that names the cell.

    Args:
        sheet: The sheet of a workbook that has data on several.
        encoding: For text that is not UTF-8, UTF-16 or Windows-1252.
        na: More codes for a missing value, such as "-999".
        decimal: "." or ",", where the numbers could be read both ways.
    """
    codes = [str(code) for code in np.atleast_1d(np.asarray(na, dtype=object))]
    table = Table.read([path], sheet=sheet, encoding=encoding, na=codes, decimal=decimal)
    kept = [n for n in table.names if not (table.is_unnamed(n) and table.is_row_number(n))]
    for name in (name for name in kept if table.kind(name) == "text"):
        try:
            table.require_categories(name)
        except InputError as error:
            warn(f"{error} It was read as text.")
    return pd.DataFrame({name: table.column(name) for name in kept})
