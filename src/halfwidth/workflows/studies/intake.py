"""From any table that the commands read, however untidy, to a tidy sheet with the same cells."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.core.limits import ROWS, Limit
from halfwidth.tables.grid import Block
from halfwidth.tables.notation import cells
from halfwidth.tables.reading import Reading
from halfwidth.tables.sources import read_blocks, whole_block
from halfwidth.workflows.studies.folder import WORK, plain_name
from halfwidth.workflows.studies.sheet import Sheet


@dataclass(frozen=True, eq=False)
class Intake:
    """A file by its `name` and `content`, and the `sheet` that it holds.

    Attributes:
        findings: How the table was found, and what was passed over.
        settings: What the tidy file cannot say by itself, as arguments for reading it.
    """

    name: str
    content: bytes
    sheet: Sheet
    findings: tuple[Finding, ...]
    settings: dict[str, Any]


def taken_in(
    name: str,
    content: bytes,
    reading: Mapping[str, Any],
    *,
    most_rows: int = ROWS.most,
    scratch: Path | None = None,
) -> Intake:
    """No cell is judged here, so that a bad one can be mended in the sheet."""
    name, how = plain_name(name), Reading(**reading)
    if not content.strip():
        raise InputError(f"{name} is empty.")
    with tempfile.TemporaryDirectory(prefix=WORK, dir=scratch) as folder:
        (path := Path(folder, "table")).write_bytes(content)
        blocks = read_blocks(str(path), name, how, whole=True, may_be_empty=True)
        block = whole_block(_at_most(most_rows, blocks), Counter())
    sheet = Sheet.of_block(replace(block, header=_with_units(block)), how)
    sheet = replace(sheet, stored_lines=None)
    labels = [
        own
        for own in sheet.names
        if own in block.origin.categories and cells.matches(sheet.column(own), cells.NUMBER).any()
    ]
    # A header of numbers, such as wavelengths, may have been known only by its place.
    is_recognised = Sheet.of_tidy(sheet.as_csv(), Reading()) is not None
    settings = {
        "decimal": how.decimal,
        "dates": how.dates,
        "text": labels,
        "header": None if is_recognised and how.header is None else 1,
    }
    return Intake(name, content, sheet, tuple(map(_as_done, block.origin.findings)), settings)


def _with_units(block: Block) -> list[str]:
    """A tidy sheet has no row of units, so they join the names."""
    units = (block.origin.units.get(name, "").strip("()[]- ") for name in block.header)
    return [
        f"{name} ({unit})" if name and unit and f"({unit})" not in name else name
        for name, unit in zip(block.header, units, strict=True)
    ]


def _as_done(finding: Finding) -> Finding:
    if finding.code != "units_row":
        return finding
    return replace(finding, message="The row of units was joined to the names of the columns.")


def _at_most(rows: int, blocks: Iterator[Block]) -> Iterator[Block]:
    """The rest of a table that is too long is not read."""
    limit, count = Limit(rows, "rows", "Take a sample, or use the command line."), 0
    for block in blocks:
        count += len(block.lines)
        limit.check(count, block.origin.name)
        yield block
