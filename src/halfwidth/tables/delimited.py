"""Delimited text as grids, a few megabytes at a time."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, BinaryIO, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from halfwidth.core import limits
from halfwidth.core.arrays import Index
from halfwidth.core.errors import InputError
from halfwidth.tables import cells
from halfwidth.tables.grid import Block, Grid, Origin
from halfwidth.tables.layout import find_table
from halfwidth.tables.reading import SEPARATORS, Reading

CHUNK = 4 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SNIFFED_LINES, _SNIFFED_LETTERS = 60, 10_000
_LONE_VALUE = re.compile(rf"[-+.eE\d]+|{cells.DATE}")
_WIDE_GAP = "  "
"""Stands for two spaces or more, between aligned columns whose cells may hold single ones."""


def read(file: BinaryIO, head: bytes, origin: Origin, how: Reading) -> Iterator[Block]:
    """`head` is a copy of the file's first `CHUNK` bytes."""
    encoding = how.encoding or _encoding(head, origin)
    try:
        chunks = _chunks(io.TextIOWrapper(file, encoding), origin)
    except LookupError as error:
        raise InputError(f'--encoding: there is no text encoding "{encoding}".') from error
    first = next(chunks, "").removeprefix("\ufeff")
    if len(re.findall("[\0-\b\x0e-\x19]", first[:4096])) > max(len(first[:4096]) / 20, 2):
        raise _no_table(origin)
    separator = SEPARATORS.get(how.separator or "", how.separator)
    if declared := re.match(r'"?sep=([,;|\t])"?[,;]*\n', first):
        separator, first = separator or declared[1], first[declared.end() - 1 :]
    origin.separator = separator or _sniff(first)
    return find_table(_grids(itertools.chain([first], chunks), origin), origin, how)


def _no_table(origin: Origin) -> InputError:
    return InputError(
        f"{origin.name} is not CSV, Excel or Parquet. If it is text, name its --encoding."
    )


def _encoding(head: bytes, origin: Origin) -> str:
    from charset_normalizer import from_bytes

    if len(head) == CHUNK:
        # Up to a line's end and of even length, so that no character is cut in two.
        end = max(head.rfind(b"\n"), head.rfind(b"\r"), 0)
        head = head[: end + end % 2]
    # With nothing sampled, the library takes the first encoding that decodes the bytes, trying UTF-8
    # before Windows-1252. Its scores suit prose: they would misread a header such as Δt or µm.
    match = from_bytes(
        head, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise _no_table(origin)
    if match.encoding == "cp1252":
        origin.notes.append(f"{origin.name} was read as Windows-1252. If not, give its --encoding.")
    return match.encoding


def _chunks(text: TextIO, origin: Origin) -> Iterator[str]:
    """Whole lines, each ended by a plain newline."""
    try:
        while chunk := text.read(CHUNK):
            chunk += text.readline(limits.LINE.most + 1)
            limits.LINE.check(len(chunk) - chunk.rfind("\n", 0, -1) - 2, origin.name)
            yield chunk if chunk.endswith("\n") else chunk + "\n"
    except UnicodeError as error:
        raise InputError(
            f"{origin.name} is not {text.encoding} throughout. Name its --encoding, such as cp1252."
        ) from error


def _sniff(text: str) -> str:
    from clevercsv import Detector

    lines = [line for line in text.split("\n", 1000)[:1000] if line.strip()]
    lines = [line for line in lines if not line.startswith(("#", "```"))] or lines
    # The later lines, which are past any title. The sniffer is slow on long ones.
    count = max(2, min(_SNIFFED_LINES, _SNIFFED_LETTERS // max(map(len, lines), default=1)))
    lines = [line.strip(" ") for line in lines[-count:]]
    if all(_LONE_VALUE.fullmatch(line) for line in lines[1:]) and lines[1:]:
        # One column, whose name may hold spaces.
        return ","
    # Padding and runs of spaces would look like empty cells.
    sample = "\n".join(
        re.sub(r" ?([,;\t|]) ?", r"\1", re.sub(" +", " ", line[:_SNIFFED_LETTERS]))
        for line in lines
    )
    dialect = Detector().detect(sample.replace("\0", "") + "\n", delimiters=_candidates(sample))
    separator = (dialect and dialect.delimiter) or ","
    if separator == " " and _agreement(lines, r"\s\s+") > _agreement(lines, r"\s+"):
        return _WIDE_GAP
    return separator


def _candidates(sample: str) -> list[str]:
    """Commas and spaces also occur inside numbers, so a rarer mark in every line outranks them."""
    lines = re.sub(r'"[^"]*"', "x", sample).splitlines()
    if rare := [mark for mark in ";\t|" if all(mark in line for line in lines)]:
        return rare
    if all(" " in line and all(map(cells.is_number, line.split())) for line in lines):
        return [" "]
    return [*",;\t| "]


def _agreement(lines: list[str], gap: str) -> int:
    """How many lines split into the commonest number of cells, if that is more than one."""
    gaps = Counter(len(re.findall(gap, line)) for line in lines)
    return max((count for found, count in gaps.items() if found), default=0)


def _grids(chunks: Iterator[str], origin: Origin) -> Iterator[Grid]:
    mark, first, unfinished = origin.separator or ",", 1, ""
    if mark in (" ", _WIDE_GAP):
        gap, mark = (r"[ \t]+", " ") if mark == " " else (r"[ \t]{2,}", "\t")
        chunks = (_squeezed(chunk, gap, mark) for chunk in chunks)
    for chunk in chunks:
        limits.LINE.check(len(unfinished), origin.place(first))
        text = unfinished + chunk
        if '"' in text:
            rows, lines, unfinished = _quoted_rows(text, mark, origin, first)
        else:
            # Three times as fast, and the same where nothing is quoted.
            rows = pc.split_pattern(_lines(text[:-1]), mark)
            lines = np.arange(first, first + len(rows) + 1)
        yield Grid.of(rows, lines[:-1], origin)
        first = int(lines[-1])
    if unfinished:
        raise InputError(f"{origin.place(first)}: a quote opens here and never closes.")


def _lines(text: str) -> cells.Cells:
    return pc.split_pattern(pa.array([text]), "\n").flatten()


def _squeezed(chunk: str, gap: str, mark: str) -> str:
    lines = pc.ascii_trim_whitespace(_lines(chunk))
    return "\n".join(pc.replace_substring_regex(lines, gap, mark).to_pylist())


def _quoted_rows(text: str, mark: str, origin: Origin, first: int) -> tuple[Any, Index, str]:
    """The whole rows; the line where each starts, and one more; and the text of an open row."""
    lines = io.StringIO(text).readlines()
    # The added line is a row of its own, unless a quote is still open. Either way it is the last.
    reader = csv.reader([*lines, "\n"], delimiter=mark, skipinitialspace=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            if reader.line_num > len(lines):
                break
            if reader.line_num > starts[-1] + 1 and _swallows_rows(row, mark):
                raise csv.Error("a quote opens here and takes in the rows below it")
            rows.append(row)
            starts.append(reader.line_num)
    except csv.Error as error:
        place = origin.place(first + starts[-1])
        if "field limit" in str(error):
            limits.CELL.check(csv.field_size_limit(), place)
        raise InputError(f"{place}: {error}.") from error
    whole = pa.array(rows, pa.list_(pa.string()))
    return whole, first + np.array(starts), "".join(lines[starts[-1] :])


def _swallows_rows(row: list[str], mark: str) -> bool:
    """Two stray quotes, such as ditto marks, make one cell of everything between them."""
    return any(
        cell.count(mark) == cell.count("\n") * (len(row) - 1)
        and any(map(cells.is_number, re.split(f"[\n{mark}]", cell)))
        for cell in row
        if "\n" in cell and mark in cell
    )
