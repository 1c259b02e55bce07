"""How much a file may hold. Past that it is refused before it can exhaust the memory."""

from dataclasses import dataclass

from halfwidth.core.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    what: str
    cure: str = ""

    def check(self, count: int, where: str) -> None:
        if count > self.most:
            raise InputError(
                f"{where} is past the limit of {self.most:,} {self.what}. {self.cure}".strip()
            )


_SAMPLE = "Take a sample of the rows. Only predict reads any length."

COLUMNS = Limit(16_384, "columns", "Is the table on its side, or the separator wrong?")
CELL = Limit(100_000, "characters in a cell", "Look for a quote that never closes.")
LINE = Limit(4_000_000, "characters in a row", "Is it a table?")
ROWS = Limit(10_000_000, "rows", _SAMPLE)
CELLS = Limit(250_000_000, "cells", _SAMPLE)
TEXT = Limit(4 << 30, "bytes of text", _SAMPLE)
WORKBOOK = Limit(2 << 30, "bytes in an unpacked workbook", "Save it as CSV or Parquet.")
SHEET = Limit(
    50_000_000, "cells in a sheet", "Delete stray cells far from the table, or save it as CSV."
)
MODEL = Limit(2 << 30, "bytes in an unpacked model")
DOCUMENT = Limit(32 << 20, "bytes in a model's description")
