"""Finding the table in a grid: titles and comments above it, its header, a row of units."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.files import cells
from halfwidth.files.grids import Grid

_TOP_ROWS = 300
_UNIT_CELL = re.compile(rf"[(\[].*[)\]]|-|{cells.UNIT}(?:\s*[/·*]\s*\S+)?")
_SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|mean|average):?")


@dataclass(frozen=True)
class Layout:
    """`body` holds the data rows only, each as wide as `header`. A name may be empty."""

    header: list[str]
    body: Grid
    notes: list[str]


def find_table(grid: Grid) -> Layout:
    notes: list[str] = []
    if not grid.rows:
        raise InputError(f"{grid.source} holds no rows.")
    header, start = (grid.header, 0) if grid.header is not None else _header(grid, notes)
    width = len(header)
    kept = [i for i in range(start, len(grid.rows)) if not _is_comment(grid.rows[i], width)]
    if not kept:
        raise InputError(f"{grid.source} has a header, but no rows below it.")
    least = max((j + 1 for j, name in enumerate(header) if name), default=0)
    for i in kept:
        row = grid.rows[i]
        if len(row) < least or any(row[width:]):
            raise InputError(
                f"{grid.place(i)} has {counted(len(row), 'cell')}, but the table has "
                f"{counted(least or width, 'column')}. Look for a missing or stray separator, "
                "or a decimal comma without quotes."
            )
    if len(kept) > 2 and _is_summary(grid.rows[kept[-1]], grid.rows[kept[-2]], grid.rows[kept[0]]):
        raise InputError(f"{grid.place(kept[-1])} looks like a summary of the rows. Delete it.")
    rows = [(grid.rows[i] + [""] * width)[:width] for i in kept]
    return Layout(header, replace(grid, rows=rows, lines=[grid.lines[i] for i in kept]), notes)


def _is_comment(row: list[str], width: int) -> bool:
    return row[0].startswith("#") and (len(row) != width or (width > 1 and not any(row[1:])))


def _is_summary(last: list[str], *others: list[str]) -> bool:
    first, *rest = (_SUMMARY.fullmatch(next(filter(None, row), "")) for row in (last, *others))
    return first is not None and not any(rest)


def _header(grid: Grid, notes: list[str]) -> tuple[list[str], int]:
    """The column names, and the row where the data start."""
    top = grid.rows[:_TOP_ROWS]
    sample = top[len(top) // 2 :]
    width = Counter(map(len, reversed(sample))).most_common(1)[0][0]
    used = {j for row in sample for j, cell in enumerate(row) if cell}
    numeric = [j for j in used if _mostly_numbers([row[j] for row in sample if j < len(row)])]

    def tally(row: list[str]) -> tuple[int, int]:
        found = [row[j] for j in numeric if j < len(row)]
        return sum(map(cells.is_word, found)), sum(map(cells.is_number, found))

    def filled(i: int) -> int:
        return sum(map(bool, top[i]))

    wide = [i for i in range(len(top)) if filled(i) > len(used) / 2 or filled(i) >= 3]
    first_data = next((i for i in wide if tally(top[i])[0] == 0 < tally(top[i])[1]), None)
    if first_data is None:
        at = wide[0] if wide else 0
        return top[at], at + 1
    above = [i for i in wide if i < first_data and tally(top[i])[0]]
    above = [i for i in above if not top[i][0].startswith("#")] or [
        i for i in above[-1:] if len(top[i]) >= width
    ]
    if not above:
        if top[first_data][-width + 1 :] in (
            [str(j + k) for j in range(width - 1)] for k in (0, 1)
        ):
            return top[first_data], first_data + 1
        notes.append(f"{grid.source} has no header, so its columns are column1, column2 and so on.")
        start = next(i for i, row in enumerate(top) if not tally(row)[0] and tally(row)[1])
        return [f"column{j + 1}" if j in used else "" for j in range(width)], start
    # A row with a typo among its numbers is data. Only if nothing is wordier is it the header.
    wordy = [i for i in above if tally(top[i])[0] > tally(top[i])[1]] or above[:1]
    at = max(reversed(wordy), key=filled)
    if at - 1 in wordy and filled(at - 1) == filled(at) and (_is_units(top[at]) or len(used) > 2):
        at -= 1
    start = at + 1
    if _is_units(top[start]) and not tally(top[start])[1]:
        notes.append(f"{grid.place(start)} holds units, and was skipped.")
        start += 1
    elif start in wordy:
        raise InputError(
            f"{grid.place(at)} and the next both look like a header. Keep one row of column names."
        )
    if at:
        notes.append(f"The header is at {grid.place(at)}; what is above it was skipped.")
    return [top[at][0].removeprefix("# "), *top[at][1:]], start


def _mostly_numbers(column: list[str]) -> bool:
    return sum(map(cells.is_number, column)) > sum(map(cells.is_word, column))


def _is_units(row: list[str]) -> bool:
    given = [cell for cell in row if cell]
    return 2 * sum(_UNIT_CELL.fullmatch(cell) is not None for cell in given) >= len(given)
