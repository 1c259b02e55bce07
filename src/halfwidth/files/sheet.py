"""One file's table, whose columns are read as numbers, dates or text on request.

A column is judged only when it is asked for, so a mess in one that is ignored stops nothing.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Mask, floats
from halfwidth.core.errors import InputError
from halfwidth.files import cells
from halfwidth.files.layout import Layout


class Sheet:
    def __init__(self, layout: Layout, na: Sequence[str], decimal: str | None) -> None:
        self.grid, self.notes, self._decimal = layout.body, layout.notes, decimal
        self._na = [code.strip() for code in na]
        self.cells: dict[str, pd.Series] = {}
        self.unnamed: set[str] = set()
        columns = zip(layout.header, zip(*self.grid.rows, strict=True), strict=True)
        for j, (title, column) in enumerate(columns):
            if not title and not any(column):
                continue
            name = title.replace("\n", " ") or f"column{j + 1}"
            if name in self.cells:
                raise InputError(f'{self.grid.source} has two columns named "{name}". Rename one.')
            self.cells[name] = pd.Series(column, dtype="string[pyarrow]")
            if not title:
                self.unnamed.add(name)

    def refuse(self, name: str, bad: Mask, complaint: str) -> NoReturn:
        row = int(np.argmax(bad))
        cell = self.cells[name].iloc[row]
        shown = f'"{cell[:40]}"' if cell else "the empty cell"
        raise InputError(f'{self.grid.place(row)}, column "{name}": {shown} {complaint}')

    def matches(self, name: str, pattern: str) -> Mask:
        return np.asarray(self.cells[name].str.fullmatch(f"(?:{pattern})"), dtype=bool)

    def number_gaps(self, name: str) -> Mask:
        column = self.cells[name]
        return np.asarray(column.str.lower().isin(cells.NUMBER_GAPS) | column.isin(self._na))

    def text(self, name: str) -> list[str | None]:
        gaps = cells.GAPS.union(self._na)
        return [None if cell in gaps else cell for cell in self.cells[name].tolist()]

    def numbers(self, name: str, *, infinite: bool = False) -> Array:
        """NaN for gaps. With `infinite`, "inf" and "-inf" are numbers too."""
        column, values = self.cells[name], np.full(len(self.grid.rows), np.nan)
        endless = self.matches(name, "(?i)[-+]?inf(inity)?") & infinite
        values[endless] = column[endless].astype(float)
        known = ~self.number_gaps(name) & ~endless
        fits = {mark: self.matches(name, pattern) for mark, pattern in cells.PATTERNS.items()}
        if (bad := known & ~fits["."] & ~fits[","]).any():
            self.refuse(name, bad, "is not a number. Correct it, or leave the cell empty.")
        decimal = self._decimal or self._decimal_mark(name, fits["."] & known, fits[","] & known)
        if (bad := known & ~fits[decimal]).any():
            self.refuse(name, bad, f'does not have the decimal mark "{decimal}" like the others.')
        values[known] = cells.to_floats(column[known], decimal)
        if (bad := known & np.isinf(values)).any():
            self.refuse(name, bad, "is too large a number.")
        codes = [float(c.replace(",", ".")) for c in self._na if _is_plain_number(c)]
        return floats(np.where(np.isin(values, codes), np.nan, values))

    def dates(self, name: str) -> pd.Series:
        known = ~self.number_gaps(name)
        column = self.cells[name].where(known & self.matches(name, cells.ISO_DATE))
        dates = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
        if (bad := known & dates.isna().to_numpy()).any():
            self.refuse(name, bad, "is not a date such as 2024-01-31.")
        return dates.dt.tz_localize(None)

    def _decimal_mark(self, name: str, point: Mask, comma: Mask) -> str:
        """1.234 and 1,234 can each be read in two ways. The other cells have to settle it."""
        points, commas = (point & ~comma).sum(), (comma & ~point).sum()
        if points or commas:
            return "." if points >= commas else ","
        doubtful = point & self.matches(name, ".*[.,].*")
        if not doubtful.any():
            return "."
        if len(self._marks_in_use) == 1:
            return self._marks_in_use[0]
        if self.grid.delimiter != ";" and not self.matches(name, ".*,.*")[doubtful].any():
            return "."
        self.refuse(name, doubtful, 'can be read in two ways. Give --decimal "." or --decimal ",".')

    @cached_property
    def _marks_in_use(self) -> list[str]:
        found = set()
        for name in self.cells:
            point, comma = (self.matches(name, pattern) for pattern in cells.PATTERNS.values())
            if (point | comma | self.number_gaps(name)).mean() > 0.5:
                found |= {
                    m for m, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()
                }
        return sorted(found)


def _is_plain_number(code: str) -> bool:
    return code.lstrip("+-").replace(",", ".").replace(".", "", 1).isdecimal()
