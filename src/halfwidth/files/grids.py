"""Files as grids of text cells: delimited text, workbooks and Parquet."""

import csv
import datetime
import io
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import pandas as pd

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.tables import quoted

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SNIFFED_LINES = 120


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything, with cells stripped, and each row's number in the file.

    `header` is known where the format has one. `delimiter` is None unless the file is text.
    """

    source: str
    rows: list[list[str]]
    lines: list[int]
    delimiter: str | None = None
    header: list[str] | None = None

    def place(self, row: int) -> str:
        return f"{self.source}, {'line' if self.delimiter else 'row'} {self.lines[row]}"


def read_grid(content: bytes, source: str, sheet: str | None, encoding: str | None) -> Grid:
    """The format is told by the content, whatever the file is called."""
    try:
        if content.startswith(b"PAR1"):
            return _parquet(content, source)
        if content.startswith(_WORKBOOK_MAGIC):
            return _workbook(content, source, sheet)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{source} is damaged, or is not a table ({error}).") from error
    return _text(_decode(content, source, encoding), source)


def _decode(content: bytes, source: str, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    if encoding is not None:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{source} cannot be read as {encoding}: {error}.") from error
    # Left to choose freely, it takes a few µ and ° for Chinese.
    best = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if best is None or "\0" in (text := str(best)):
        raise InputError(
            f"{source} is not CSV, Excel or Parquet. If it is text, name its --encoding."
        )
    return text


def _text(text: str, source: str) -> Grid:
    lines = io.StringIO(text, newline=None).readlines()
    delimiter = _sniff(lines)
    if delimiter == " ":
        lines = [line.strip().replace("\t", " ") + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, numbers, start = [], [], 1
    try:
        for row in reader:
            if row and reader.line_num == len(lines) > start and row[-1].count("\n") > 1:
                raise csv.Error("a quote opens here and never closes")
            if any(cells := [_tidy(cell) for cell in row]):
                rows.append(cells)
                numbers.append(start)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}, line {start}: {error}.") from error
    return Grid(source, rows, numbers, delimiter)


def _sniff(lines: list[str]) -> str:
    from clevercsv import Detector

    filled = [line for line in lines[: 10 * _SNIFFED_LINES] if line.strip()]
    body = [line for line in filled if not line.startswith("#")][:_SNIFFED_LINES] or filled
    # Padding and runs of spaces would look like empty cells, and the sniffer is slow on long lines.
    sample = "\n".join(re.sub(r" *([,;\t|]) *| +", _unpadded, line.strip(" \n")) for line in body)
    dialect = Detector().detect(sample[:20_000] + "\n", delimiters=[",", ";", "\t", "|", " "])
    return (dialect and dialect.delimiter) or ","


def _unpadded(match: re.Match[str]) -> str:
    return match[1] or " "


def _workbook(content: bytes, source: str, sheet: str | None) -> Grid:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    titles = book.sheet_names
    if sheet is not None:
        titles = [names.resolve(sheet, titles, source, "sheet")]
    filled = [page for page in map(book.get_sheet_by_name, titles) if page.height]
    if len(filled) > 1:
        raise InputError(
            f"{source} has data on the sheets {quoted([page.name for page in filled])}. "
            "Choose one with --sheet."
        )
    cells = filled[0].to_python(skip_empty_area=False) if filled else []
    rows = {n: row for n, raw in enumerate(cells, 1) if any(row := [_as_text(c) for c in raw])}
    return Grid(source, list(rows.values()), list(rows))


def _parquet(content: bytes, source: str) -> Grid:
    frame = pd.read_parquet(io.BytesIO(content))
    frame = frame.reset_index(drop=not any(frame.index.names))
    columns = [frame.iloc[:, j].tolist() for j in range(frame.shape[1])]
    rows = [[_as_text(cell) for cell in row] for row in zip(*columns, strict=True)]
    return Grid(source, rows, list(range(1, len(rows) + 1)), header=list(map(str, frame.columns)))


def _tidy(cell: str) -> str:
    """Text that looks the same is the same: one form of each accent, and ordinary spaces."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\u00a0", " ")
    return cell.strip()


def _as_text(cell: Any) -> str:
    """A typed cell as text that can be read in only one way."""
    if isinstance(cell, float) and cell == cell:
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if pd.isna(cell) is True:
        return ""
    return cell.isoformat() if isinstance(cell, datetime.date) else _tidy(str(cell))
