"""Rows of text cells as a file holds them, before it is known which of them are the table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halfwidth.core import limits
from halfwidth.core.arrays import Index, Mask
from halfwidth.tables.cells import Cells, mask, tidy_all


@dataclass(frozen=True)
class Origin:
    """The file that rows come from, and what is worth telling about how it was read.

    Attributes:
        separator: None unless the file is text. Otherwise its numbers were stored as numbers.
        extent: Its rows and its bytes of text, as far as they are known without parsing it.
    """

    name: str
    separator: str | None = None
    extent: Callable[[], tuple[int, int]] = lambda: (0, 0)
    notes: list[str] = field(default_factory=list)

    def place(self, line: int) -> str:
        return f"{self.name}, {'line' if self.separator else 'row'} {line}"


@dataclass(frozen=True)
class Grid:
    """Rows of any lengths. Row i is `widths[i]` cells from `cells[starts[i]]` on.

    `filled` counts its cells that are not empty, and `lines` is its number in the file.
    """

    cells: Cells
    starts: Index
    widths: Index
    filled: Index
    lines: Index

    @classmethod
    def of(cls, rows: Any, lines: Index, origin: Origin) -> Self:
        """From an Arrow array of lists of text. Cells are tidied, and empty rows left out."""
        widths = np.asarray(pc.list_value_length(rows), dtype=np.intp)
        ends, cells = np.cumsum(widths), tidy_all(rows.flatten())
        sizes = np.asarray(pc.binary_length(cells))
        if len(sizes):
            limits.COLUMNS.check(widths.max(), origin.place(lines[widths.argmax()]))
            longest = int(sizes.argmax())
            row = np.searchsorted(ends, longest, side="right")
            limits.CELL.check(len(cells[longest].as_py()), origin.place(lines[row]))
        before = np.concatenate([[0], np.cumsum(sizes > 0)])
        filled = before[ends] - before[ends - widths]
        return cls(cells, ends - widths, widths, filled, lines).take(filled > 0)

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Mask) -> Self:
        parts = ("starts", "widths", "filled", "lines")
        return replace(self, **{part: getattr(self, part)[rows] for part in parts})

    def row(self, i: int) -> list[str]:
        return list(self.cells.slice(self.starts[i], self.widths[i]).to_pylist())

    def column(self, j: int) -> Cells:
        """Empty where a row is too short."""
        return self.cells.take(pa.array(self.starts + j, mask=self.widths <= j)).fill_null("")


def is_filled(column: Cells) -> Mask:
    return mask(pc.not_equal(column, ""))


@dataclass(frozen=True)
class Block:
    """Some of a table's rows, column by column."""

    columns: list[Cells]
    lines: Index


@dataclass(frozen=True)
class Layout:
    """A table as it is being read. A column with no name has an empty one in `header`."""

    origin: Origin
    header: list[str]
    blocks: Iterator[Block]
