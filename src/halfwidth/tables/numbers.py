"""Columns of text as numbers, with either decimal mark."""

import contextlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halfwidth.core.arrays import Array, Mask
from halfwidth.tables import cells
from halfwidth.tables.cells import Cells

OTHER = {".": ",", ",": "."}


def to_floats(column: Cells, decimal: str) -> Array:
    """NaN for each cell that is not a number with this decimal mark."""
    if not holds(column, OTHER[decimal]).any():
        pointed = column if decimal == "." else pc.replace_substring(column, ",", ".")
        # Most columns are plain numbers, and parsing them is quicker than matching them.
        with contextlib.suppress(pa.ArrowInvalid):
            return np.array(pointed.cast(pa.float64()))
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


def evidence(column: Cells) -> tuple[dict[str, int], Mask]:
    """Count the cells that only one decimal mark fits, and find those that both do, like 1.234."""
    marked, unsure = holds(column, ".") | holds(column, ","), np.zeros(len(column), dtype=bool)
    point, comma = (cells.matches(column.filter(marked), cells.NUMBERS[m]) for m in ".,")
    unsure[marked] = point & comma
    return {".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())}, unsure
