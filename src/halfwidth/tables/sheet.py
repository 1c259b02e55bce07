"""Rows of one file, whose columns are read as numbers, dates or text on request.

A column is judged only when it is asked for, so a mess in one that is ignored stops nothing.
"""

from collections import Counter
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from halfwidth.core.arrays import Array, Mask
from halfwidth.core.errors import InputError
from halfwidth.tables import cells, dates, numbers
from halfwidth.tables.cells import Cells
from halfwidth.tables.grid import Block, Layout
from halfwidth.tables.reading import Reading

_SAMPLE = 2000


class Sheet:
    """`settled` holds each column's convention once known, and passes from block to block."""

    def __init__(
        self, layout: Layout, block: Block, how: Reading, settled: dict[tuple[str, str], str]
    ) -> None:
        self.origin, self.lines, self._how, self._settled = layout.origin, block.lines, how, settled
        self.codes = frozenset(map(cells.tidy, how.na))
        names = [name or f"column{j + 1}" for j, name in enumerate(layout.header)]
        if len(set(names)) < len(names):
            twice = Counter(names).most_common(1)[0][0]
            raise InputError(f'{self.origin.name} has two columns named "{twice}". Rename one.')
        self.cells: dict[str, Cells] = dict(zip(names, block.columns, strict=True))
        self.unnamed = set(names) - set(layout.header)
        self._filled: dict[str, Mask] = {}

    def rename(self, names: dict[str, str]) -> None:
        self.cells = {names[name]: column for name, column in self.cells.items()}
        self._filled.clear()
        self._settled.clear()

    def refuse(self, name: str, bad: Mask, complaint: str) -> NoReturn:
        row = int(np.argmax(bad))
        cell = " ".join(self.cells[name][row].as_py().split())
        shown = f'"{cell[:40]}"' if cell else "the empty cell"
        place = self.origin.place(self.lines[row])
        raise InputError(f'{place}, column "{name}": {shown} {complaint}')

    def filled(self, name: str) -> Mask:
        """The cells that are no gap, if the column holds numbers or dates."""
        if name not in self._filled:
            column = self.cells[name]
            short = np.asarray(pc.binary_length(column)) <= max(map(len, cells.NUMBER_GAPS))
            gaps = cells.among(column, self.codes) if self.codes else np.zeros_like(short)
            gaps[short] |= cells.among(pc.ascii_lower(column.filter(short)), cells.NUMBER_GAPS)
            self._filled[name] = ~gaps
        return self._filled[name]

    def sample(self, name: str) -> Cells:
        """Filled cells from all over the column: enough to tell what it holds."""
        rows = np.flatnonzero(self.filled(name))
        step = len(rows) // _SAMPLE + 1
        chosen = np.zeros(len(self.lines), dtype=bool)
        chosen[rows[::step]] = True
        return self.cells[name].filter(chosen)

    def numbers(self, name: str, *, infinite: bool = False) -> Array:
        """NaN for gaps. With `infinite`, "inf" and "-inf" are numbers too."""
        column, known, decimal = self.cells[name], self.filled(name), self.decimal_mark(name)
        values = np.full(len(column), np.nan)
        values[known] = numbers.to_floats(column if known.all() else column.filter(known), decimal)
        if (bad := known & np.isnan(values)).any():
            self.refuse(name, bad, self._no_number(name, int(np.argmax(bad)), decimal))
        if not infinite and (bad := np.isinf(values)).any():
            self.refuse(name, bad, "is not a finite number. Correct it, or give it to --na.")
        codes = [float(c.replace(",", ".")) for c in self.codes if _is_plain_number(c)]
        values[np.isin(values, codes)] = np.nan
        return values

    def _no_number(self, name: str, row: int, decimal: str) -> str:
        cell = self.cells[name].slice(row, 1)
        if cells.matches(cell, cells.NUMBER)[0]:
            return f'does not have the decimal mark "{decimal}". Correct it, or give --decimal.'
        if cells.matches(cell, cells.QUANTITY)[0]:
            return "is not a plain number. Write it as -12.5, with any unit in the header."
        beside = [column[row].as_py() for column in self.cells.values()]
        if (
            row < 50
            and sum(map(cells.is_word, beside)) > 1
            and not any(map(cells.is_value, beside))
        ):
            return f"is not a number. If the row holds names, give --header {self.lines[row]}."
        return "is not a number. Correct it, leave the cell empty, or give it to --na."

    def decimal_mark(self, name: str) -> str:
        if self._how.decimal is None and (name, "decimal") not in self._settled:
            if (found := self._find_decimal_mark(name)) is None:
                return "."
            self._settled[name, "decimal"] = found
        return self._how.decimal or self._settled[name, "decimal"]

    def _find_decimal_mark(self, name: str) -> str | None:
        """1.234 and 1,234 can each be read in two ways. The other cells have to settle it."""
        column = self.cells[name]
        present = [mark for mark in ".," if numbers.holds(column, mark).any()]
        if not present:
            return None
        if len(present) == 1 and numbers.Evidence.of(self.sample(name)).votes[present[0]]:
            return present[0]
        own = numbers.Evidence.of(column)
        own_mark = max(own.votes, key=own.votes.__getitem__) if any(own.votes.values()) else None
        doubtful = column.filter(own.doubtful)
        if own_mark and not numbers.holds(doubtful, numbers.OTHER[own_mark]).any():
            return own_mark
        if not len(doubtful):
            return None
        # Taking 1.234 for a thousand on the word of one mistyped cell would be a silent misread.
        used = [mark for mark, votes in self._votes.items() if votes]
        if len(used) == 1:
            grouped = cells.matches(column, r".*(?:\..*,|,.*\.).*").any()
            stored = self.origin.separator is None and used == [","] and "." in present
            if grouped or used == present or (self._votes[used[0]] > 1 and not stored):
                return used[0]
        if not used and present == ["."] and self.origin.separator != ";":
            return "."
        self.refuse(
            name, own.doubtful, 'can be read in two ways. Give --decimal "." or --decimal ",".'
        )

    @cached_property
    def _votes(self) -> Counter[str]:
        votes: Counter[str] = Counter()
        for sample in map(self.sample, self.cells):
            if 2 * cells.matches(sample, cells.NUMBER).sum() > len(sample):
                votes.update(numbers.Evidence.of(sample).votes)
        return votes

    def dates(self, name: str) -> pd.Series:
        known = self.filled(name)
        found = dates.to_dates(self.cells[name].filter(known), self._date_order(name))
        found = found.set_axis(np.flatnonzero(known)).reindex(range(len(known)))
        if (bad := known & found.isna().to_numpy()).any():
            self.refuse(name, bad, "is not a date like the others. Write it as 2024-01-31.")
        return found

    def _date_order(self, name: str) -> str:
        """A day past the twelfth settles it, and so do dots, which follow the day everywhere."""
        if order := self._how.dates or self._settled.get((name, "dates")):
            return order
        column = self.cells[name]
        open_ = cells.matches(column, dates.NEEDS_ORDER)
        if not open_.any():
            return "dmy"
        late = r"(?:1[3-9]|[23]\d)"
        day_first = cells.matches(column, rf"{late}[-./]\d\d?[-./]\d{{4}}.*").sum()
        month_first = cells.matches(column, rf"\d\d?[-./]{late}[-./]\d{{4}}.*").sum()
        dotted = cells.matches(column, r"\d\d?\.\d\d?\.\d{4}.*")[open_].all()
        if day_first == month_first and not dotted:
            self.refuse(name, open_, "can be read in two ways. Give --dates dmy or --dates mdy.")
        self._settled[name, "dates"] = "mdy" if month_first > day_first else "dmy"
        return self._settled[name, "dates"]


def _is_plain_number(code: str) -> bool:
    return code.removeprefix("-").replace(",", ".").replace(".", "", 1).isdecimal()
