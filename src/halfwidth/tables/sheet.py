"""Rows of one file, whose columns are read as numbers, dates or text on request.

A column is only parsed when it is asked for, so a bad cell in an ignored column is no error.
"""

from collections import Counter
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa

from halfwidth.core.arrays import Array, Mask
from halfwidth.core.errors import InputError
from halfwidth.tables import cells, dates, numbers
from halfwidth.tables.column import FileColumn
from halfwidth.tables.grid import Block
from halfwidth.tables.reading import Reading


class Sheet:
    """`settled` carries each column's decimal mark and date order from one block to the next."""

    def __init__(self, block: Block, how: Reading, settled: dict[tuple[str, str], str]) -> None:
        self.origin, self.lines, self._how, self._settled = block.origin, block.lines, how, settled
        codes, self.columns = frozenset(map(cells.tidy, how.na)), dict[str, FileColumn]()
        for j, (given, values) in enumerate(zip(block.header, block.columns, strict=True)):
            if (name := given or f"column{j + 1}") in self.columns:
                raise InputError(f'{self.origin.name} has two columns named "{name}". Rename one.')
            chunked = pa.chunked_array(values)
            self.columns[name] = FileColumn(chunked, codes, name in self.origin.categories)
        self.unnamed = set(self.columns) - set(block.header)

    def rename(self, names: dict[str, str]) -> None:
        self.columns = {names[name]: column for name, column in self.columns.items()}
        self._settled.clear()

    def refuse(self, name: str, bad: Mask, complaint: str) -> NoReturn:
        row = int(np.argmax(bad))
        cell = " ".join(self.columns[name].cell(row).split())
        shown = f'"{cell[:40]}"' if cell else "the empty cell"
        place = self.origin.place(self.lines[row])
        raise InputError(f'{place}, column "{name}": {shown} {complaint}')

    def numbers(self, name: str, *, infinite: bool = False) -> Array:
        """Missing values are NaN. With `infinite`, "inf" and "-inf" are numbers too."""
        column = self.columns[name]
        values = column.stored_numbers() if column.kind == "number" else self._parsed(name)
        if not infinite and (bad := np.isinf(values)).any():
            self.refuse(name, bad, "is not a finite number. Correct it, or give it to --na.")
        return values

    def _parsed(self, name: str) -> Array:
        column, decimal = self.columns[name], self.decimal_mark(name)
        text, known, values = column.text, column.filled, np.full(len(self.lines), np.nan)
        values[known] = numbers.to_floats(text if known.all() else text.filter(known), decimal)
        if (bad := known & np.isnan(values)).any():
            self.refuse(name, bad, self._no_number(name, int(np.argmax(bad)), decimal))
        return column.without_codes(values)

    def _no_number(self, name: str, row: int, decimal: str) -> str:
        if cells.is_number(self.columns[name].cell(row)):
            return f'does not have the decimal mark "{decimal}". Correct it, or give --decimal.'
        if cells.matches(self.columns[name].text.slice(row, 1), cells.QUANTITY)[0]:
            return "is not a plain number. Write it as -12.5, with any unit in the header."
        beside = [column.cell(row) for column in self.columns.values()]
        only_words = sum(map(cells.is_word, beside)) > 1 and not any(map(cells.is_value, beside))
        if only_words and row < 50:  # A judgement: a header is unlikely to be further down.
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
        column = self.columns[name].text
        present = [mark for mark in ".," if numbers.holds(column, mark).any()]
        if not present:
            return None
        if len(present) == 1 and numbers.Evidence.of(self.columns[name].sample).votes[present[0]]:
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
        for sample in (column.sample for column in self.columns.values()):
            if 2 * cells.matches(sample, cells.NUMBER).sum() > len(sample):
                votes.update(numbers.Evidence.of(sample).votes)
        return votes

    def dates(self, name: str) -> pd.Series:
        column, known = self.columns[name], self.columns[name].filled
        if column.kind == "date":
            # Arrow stores a time in UTC whatever its zone, so dropping the zone gives UTC.
            return column.values.cast(pa.timestamp("us"), safe=False).to_pandas().where(known)
        found = dates.to_dates(column.text.filter(known), self._date_order(name))
        found = found.set_axis(np.flatnonzero(known)).reindex(range(len(known)))
        if (bad := known & found.isna().to_numpy()).any():
            self.refuse(name, bad, "is not a date like the others. Write it as 2024-01-31.")
        return found

    def _date_order(self, name: str) -> str:
        """A day past the twelfth settles it, and so do dots, which follow the day everywhere."""
        if order := self._how.dates or self._settled.get((name, "dates")):
            return order
        column = self.columns[name].text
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
