"""Columns of text as numbers, with either decimal mark."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halfwidth.core.arrays import Array, Mask
from halfwidth.tables import cells
from halfwidth.tables.cells import Cells

OTHER = {".": ",", ",": "."}


def to_floats(column: Cells, decimal: str) -> Array:
    """NaN for each cell that is no number with this decimal mark."""
    if not holds(column, OTHER[decimal]).any():
        pointed = column if decimal == "." else pc.replace_substring(column, ",", ".")
        try:
            # Most columns are plain numbers, and parsing them is quicker than matching them.
            return np.array(pointed.cast(pa.float64()))
        except pa.ArrowInvalid:
            pass
    good = cells.matches(column, f"{cells.NUMBERS[decimal]}|(?i:[-+]?inf(?:inity)?)")
    values = np.full(len(column), np.nan)
    bare = pc.utf8_ltrim(with_points(column.filter(good), decimal), "+")
    values[good] = np.asarray(bare.cast(pa.float64()))
    return values


def with_points(column: Cells, decimal: str) -> Cells:
    """Numbers with the same digits, a decimal point, and nothing between the thousands."""
    for old, new in ((f"[{OTHER[decimal]}{cells.SPACES}]", ""), (f"[{cells.MINUS}]", "-")):
        column = pc.replace_substring_regex(column, old, new)
    return pc.replace_substring(column, ",", ".")


def holds(column: Cells, mark: str) -> Mask:
    return cells.mask(pc.match_substring(column, mark))


@dataclass(frozen=True)
class Evidence:
    """What a column shows of its decimal mark.

    Attributes:
        votes: For each mark, the cells that are a number with that mark only.
        doubtful: The cells that are a number with either, such as 1.234 and 1,234.
    """

    votes: dict[str, int]
    doubtful: Mask

    @classmethod
    def of(cls, column: Cells) -> "Evidence":
        marked = holds(column, ".") | holds(column, ",")
        point, comma = (cells.matches(column.filter(marked), cells.NUMBERS[m]) for m in ".,")
        doubtful = np.zeros(len(column), dtype=bool)
        doubtful[marked] = point & comma
        return cls({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())}, doubtful)
