"""What readers produce: grids of raw rows, blocks of a table's rows, and their origin."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halfwidth.core import limits
from halfwidth.core.arrays import Index, Mask
from halfwidth.core.findings import Finding
from halfwidth.tables.formats.dialect import Dialect
from halfwidth.tables.notation.cells import Cells, mask, tidy_all

# A judgement: 8 MB of floats, so that `predict` holds little and the cost per block is small.
BLOCK_CELLS = 1_000_000


@dataclass
class Origin:
    """The file that rows come from. Its reader fills in what it learns about the file."""

    name: str
    whole: bool  # Whether all its rows will be held at once, so that small blocks save no memory.
    separator: str | None = None  # None unless the file is delimited text.
    dialect: Dialect | None = None  # Likewise. It has what the first bytes show.
    extent: Callable[[], Counter[str]] = Counter  # Counts "rows" and bytes of "text" in advance.
    categories: set[str] = field(default_factory=set)  # The columns that it declares categorical.
    percentages: set[int] = field(default_factory=set)  # The columns that show 0.15 as 15%.
    header: list[str] = field(default_factory=list)  # The names, for a table that has no rows.
    units: dict[str, str] = field(default_factory=dict)  # By name, from a row below the header.
    findings: list[Finding] = field(default_factory=list)  # On how it was read.

    def note(self, code: str, message: str, cure: str | None = None) -> None:
        """Each note is kept once, though every block of a long file may give it."""
        if (finding := Finding(code, message, "note", cure=cure)) not in self.findings:
            self.findings.append(finding)

    def place(self, line: int) -> str:
        return f"{self.name}, {'line' if self.separator else 'row'} {line}"


@dataclass(frozen=True, eq=False)
class Places:
    """Each row's file, as a position in `origins`, and its line there."""

    origins: list[Origin]
    files: Index
    lines: Index

    def of(self, row: int) -> str:
        return self.origins[int(self.files[row])].place(int(self.lines[row]))


@dataclass(frozen=True)
class Grid:
    """Rows of text of any lengths. Row i is the `widths[i]` cells from `cells[starts[i]]` on."""

    cells: Cells
    starts: Index
    widths: Index
    filled: Index  # How many of each row's cells are not empty.
    lines: Index  # Each row's number in the file.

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

    def followed_by(self, other: Self) -> Self:
        return type(self)(
            pa.concat_arrays([self.cells, other.cells]),
            np.concatenate([self.starts, other.starts + len(self.cells)]),
            np.concatenate([self.widths, other.widths]),
            np.concatenate([self.filled, other.filled]),
            np.concatenate([self.lines, other.lines]),
        )

    def row(self, i: int) -> list[str]:
        return list(self.cells.slice(self.starts[i], self.widths[i]).to_pylist())

    def column(self, j: int) -> Cells:
        """The cells at position j, which are empty where a row is too short."""
        return self.cells.take(pa.array(self.starts + j, mask=self.widths <= j)).fill_null("")


def is_filled(column: Cells) -> Mask:
    return mask(pc.not_equal(column, ""))


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a table, as an Arrow array for each column. Every reader yields these."""

    origin: Origin
    header: list[str]  # A column with no name has an empty one.
    columns: list[Any]  # They may have any type, but strings must come from `cells.to_text`.
    lines: Index  # Each row's number in the file, for messages.
    percentages: frozenset[int] = frozenset()  # The origin's, as positions among these columns.
