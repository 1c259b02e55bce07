"""What calamine does not tell of a sheet, read from the workbook's own XML.

It gives an error such as #DIV/0! as an empty cell, and a formula with no stored value as empty or
as 0. It does not know the merged cells of an OpenDocument file.
"""

import posixpath
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO
from xml.parsers import expat

from halfwidth.core import limits

NO_VALUE = "=formula"
"""Stands in a cell whose formula was never calculated."""
NOT_STORED = "has no stored value. Open the workbook in a spreadsheet, and save it."


@dataclass
class Marks:
    """Rows and columns count from 0. `merged` has the top, the column and the bottom of a cell."""

    texts: dict[int, dict[int, str]] = field(default_factory=dict)
    merged: list[tuple[int, int, int]] = field(default_factory=list)

    def put(self, row: int, column: int, text: str) -> None:
        self.texts.setdefault(row, {})[column] = text


def marks_by_sheet(archive: zipfile.ZipFile, file: str) -> dict[str, Marks]:
    """This also refuses a sheet that is too large, before calamine tries to hold it."""
    members = archive.namelist()
    if "content.xml" in members:
        return _open_document(archive.open("content.xml"))
    sheets, places, stale = dict[str, str](), dict[str, str](), list[bool]()

    def start(tag: str, values: dict[str, str]) -> None:
        if tag == "sheet":
            sheets[values.get("id", "")] = values.get("name", "")
        elif tag == "Relationship":
            places[posixpath.basename(values.get("Target", ""))] = values.get("Id", "")
        elif tag == "calcPr":
            stale.append(values.get("fullCalcOnLoad") in ("1", "true"))

    for name in members:
        if posixpath.basename(name) in ("workbook.xml", "workbook.xml.rels"):
            _parse(archive.open(name), start)
    return {
        sheets.get(places.get(posixpath.basename(name), ""), name): _worksheet(
            archive.open(name), file, any(stale)
        )
        for name in members
        if "worksheets/" in name and name.endswith(".xml")
    }


def unescaped(text: str) -> str:
    """Excel writes a control character as _xHHHH_ (ECMA-376, part 1, 22.9.2.19)."""
    return (
        re.sub(r"_x(00[01][0-9A-F]|005F)_", lambda found: chr(int(found[1], 16)), text)
        if "_x0" in text
        else text
    )


def _parse(
    xml: IO[bytes],
    start: Callable[[str, dict[str, str]], None],
    end: Callable[[str], None] | None = None,
    text: Callable[[str], None] | None = None,
) -> None:
    """Tags and attributes come without their prefixes."""

    def bare(name: str) -> str:
        return name.rpartition(":")[2]

    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, values: start(
        bare(tag), {bare(k): v for k, v in values.items()}
    )
    if end is not None and text is not None:
        parser.EndElementHandler, parser.CharacterDataHandler = lambda tag: end(bare(tag)), text
    parser.ParseFile(xml)


def _worksheet(xml: IO[bytes], file: str, is_stale: bool) -> Marks:
    """A program that cannot calculate stores 0 for each formula, and asks for a calculation."""
    marks, zeros, calculated = Marks(), list[tuple[int, int]](), False
    row = column = -1
    width = height = 0
    kind, value, is_formula, in_value = "", "", False, False

    def start(tag: str, values: dict[str, str]) -> None:
        nonlocal row, column, width, height, kind, value, is_formula, in_value
        if tag == "row":
            row, column = int(values.get("r", row + 2)) - 1, -1
        elif tag == "c":
            place, kind, value, is_formula = values.get("r", ""), values.get("t", "n"), "", False
            if letters := place.upper().rstrip("0123456789"):
                row = int(place[len(letters) :]) - 1
                column = sum((ord(c) - ord("@")) * 26**k for k, c in enumerate(letters[::-1])) - 1
            else:
                column += 1
        elif tag == "f":
            is_formula = True
        elif tag in ("v", "is"):
            in_value = True
            # Calamine allocates the rectangle around the values, and aborts if it cannot.
            if row >= height or column >= width:
                height, width = max(height, row + 1), max(width, column + 1)
                limits.SHEET.check(width * height, file)

    def text(data: str) -> None:
        nonlocal value
        if in_value and (is_formula or kind == "e"):
            value += data

    def end(tag: str) -> None:
        nonlocal in_value, calculated
        in_value = in_value and tag not in ("v", "is")
        if tag == "c" and kind == "e":
            marks.put(row, column, value or "#ERROR!")
        elif tag == "c" and is_formula:
            if not value and kind == "n":
                marks.put(row, column, NO_VALUE)
            zeros.extend([(row, column)] * (value == "0"))
            calculated = calculated or value not in ("", "0")

    _parse(xml, start, end, text)
    for place in zeros if is_stale and not calculated else ():
        marks.put(*place, NO_VALUE)
    return marks


def _open_document(xml: IO[bytes]) -> dict[str, Marks]:
    found, marks = dict[str, Marks](), Marks()
    row = column = rows = columns = 0
    shown: str | None = None
    is_uncalculated = False

    def start(tag: str, values: dict[str, str]) -> None:
        nonlocal marks, row, column, rows, columns, shown, is_uncalculated
        if tag == "table":
            marks, row = found.setdefault(values.get("name", ""), Marks()), 0
        elif tag == "table-row":
            column, rows = 0, int(values.get("number-rows-repeated", 1))
        elif tag in ("table-cell", "covered-table-cell"):
            columns = int(values.get("number-columns-repeated", 1))
            down, across = (
                int(values.get(f"number-{what}-spanned", 1)) for what in ("rows", "columns")
            )
            if down > 1 and across == 1:
                marks.merged.append((row, column, row + down - 1))
            shown = "" if "formula" in values else None
            is_uncalculated = "value-type" not in values

    def text(data: str) -> None:
        nonlocal shown
        shown = None if shown is None else shown + data

    def end(tag: str) -> None:
        nonlocal row, column, shown
        if tag == "table-row":
            row += rows
        elif tag in ("table-cell", "covered-table-cell"):
            if shown is not None and shown.strip().startswith(("#", "Err:")):
                marks.put(row, column, shown.strip())
            elif shown is not None and is_uncalculated and not shown.strip():
                marks.put(row, column, NO_VALUE)
            column, shown = column + columns, None

    _parse(xml, start, end, text)
    return found
