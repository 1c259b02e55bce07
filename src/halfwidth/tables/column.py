"""One column of one file. Stored numbers and dates become text only where text is asked for."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halfwidth.core.arrays import Array, Mask
from halfwidth.tables import cells, numbers
from halfwidth.tables.cells import Cells

# A judgement: enough cells to tell what most of a column is, and few enough to match quickly.
_SAMPLE = 2000


class FileColumn:
    """`values` is a chunked Arrow array, and `codes` are the user's codes for a missing value."""

    def __init__(self, values: Any, codes: frozenset[str], categorical: bool) -> None:
        self.values, self.codes, self.categorical = values, codes, categorical
        self.kind: Literal["number", "date"] | None = None
        types, stored = pa.types, values.type
        if types.is_integer(stored) or types.is_floating(stored) or types.is_decimal(stored):
            self.kind = "number"
        elif types.is_timestamp(stored) or types.is_date(stored):
            self.kind = "date"

    @cached_property
    def text(self) -> Cells:
        return self.values if self.values.type == pa.string() else cells.to_text(self.values)

    def cell(self, row: int) -> str:
        return str(cells.to_text(self.values.slice(row, 1))[0].as_py())

    @cached_property
    def encoded(self) -> Any:
        """The text as a dictionary array, so that work is done once for each distinct value."""
        column = self.values
        if not pa.types.is_dictionary(column.type):
            column = (column if column.type == pa.bool_() else self.text).dictionary_encode()
        column = column.combine_chunks()
        labels = pa.concat_arrays([cells.to_text(column.dictionary), pa.array([""])])
        indices = column.indices.cast(pa.int32()).fill_null(len(labels) - 1)
        distinct = labels.dictionary_encode()  # Tidying can make two labels the same.
        return distinct.take(indices)

    @cached_property
    def filled(self) -> Mask:
        """The cells that are not missing, if the column is read as numbers or dates."""
        if self.kind == "number":
            return ~np.isnan(self.stored_numbers())
        if self.kind == "date" and not self.codes:
            return cells.mask(self.values.is_valid())
        if pa.types.is_dictionary(self.values.type) or self.values.type == pa.bool_():
            return self._filled(self.encoded.dictionary).take(self.encoded.indices.to_numpy())
        return self._filled(self.text)

    def _filled(self, text: Cells) -> Mask:
        short = np.asarray(pc.binary_length(text)) <= max(map(len, cells.NUMBER_GAPS))
        gaps = cells.among(text, self.codes) if self.codes else np.zeros_like(short)
        gaps[short] |= cells.among(pc.ascii_lower(text.filter(short)), cells.NUMBER_GAPS)
        return ~gaps

    @cached_property
    def sample(self) -> Cells:
        """The text of filled cells from all over the column, to tell what it holds."""
        rows, chosen = np.flatnonzero(self.filled), np.zeros_like(self.filled)
        chosen[rows[:: len(rows) // _SAMPLE + 1]] = True
        return cells.to_text(self.values.filter(chosen))

    def stored_numbers(self) -> Array:
        values = np.require(self.values.cast(pa.float64(), safe=False).to_numpy(), requirements="W")
        if pa.types.is_decimal(self.values.type):
            # Arrow's cast can miss the nearest float. Rounding finds it, within a float's 15 digits.
            scale = self.values.type.scale
            values = np.where(abs(values) < 10.0 ** (15 - scale), values.round(scale), values)
        return self.without_codes(values)

    def without_codes(self, values: Array) -> Array:
        """Set the codes to NaN in place, comparing them at the precision of the stored numbers."""
        if self.codes:
            codes = numbers.to_floats(pa.array([c.replace(",", ".") for c in self.codes]), ".")
            if pa.types.is_floating(self.values.type):
                codes = np.asarray(pa.array(codes).cast(self.values.type))
            values[np.isin(values, codes)] = np.nan
        return values
