"""Finding the column names among a file's first rows, past titles, comments and units."""

import re
from collections import defaultdict

import numpy as np

from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.tables import cells
from halfwidth.tables.grid import Origin

_UNIT_CELL = re.compile(rf"[(\[].*[)\]]|-|{cells.UNIT}(?:\s*[/·*]\s*\S+)?")
_PLAIN_NUMBER = re.compile(r"-?(?:\d{1,15}|\d{0,15}[.,]\d+)(?:[eE][-+]?\d\d?)?")
_BROKEN_NUMBER = re.compile(r"[-+<>~]?[.,]?\d[\d.,]*\D?[\d.,]*|#\S+[!?]|[-+]?inf", re.IGNORECASE)


class Top:
    """A file's first rows, with the shape that the data among them have.

    Attributes:
        width: The usual number of cells in a row of data.
        used, numeric: The columns that hold anything, and those mostly of numbers or dates.
    """

    def __init__(self, rows: list[list[str]], lines: list[int]) -> None:
        self.rows, self.lines = rows, lines
        values = [sum(map(cells.is_value, row)) * (not row[0].startswith("#")) for row in rows]
        weights: defaultdict[int, float] = defaultdict(float)
        for row, count in zip(rows[::-1], values[::-1], strict=True):
            weights[len(row)] += count / len(row) + 0.01
        self.width = max(weights, key=weights.__getitem__)
        alike = [row for row in rows if len(row) == self.width]
        columns = list(zip(*alike[-max(len(alike) // 2, 1) :], strict=True))
        self.used = {j for j, column in enumerate(columns) if any(column)}
        self.numeric = [j for j in self.used if _count(columns[j])[1] > _count(columns[j])[0]]

    def tally(self, i: int) -> tuple[int, int]:
        """The words and the values that a row has in the columns of numbers."""
        return _count([self.rows[i][j] for j in self.numeric if j < len(self.rows[i])])

    def filled(self, i: int) -> int:
        return sum(map(bool, self.rows[i]))

    def is_wide(self, i: int) -> bool:
        return self.filled(i) > len(self.used) / 2

    def is_data(self, i: int) -> bool:
        words, values = self.tally(i)
        return not words and values > 0 and not self.rows[i][0].startswith("# ")

    def has_names(self, i: int) -> bool:
        """Words where numbers belong, other than a number with a typo."""
        row = self.rows[i]
        found = (row[j] for j in self.numeric if j < len(row))
        return any(cells.is_word(c) and not _BROKEN_NUMBER.fullmatch(c) for c in found)

    def counts_up(self, i: int) -> bool:
        """Whether a row's numbers rise or fall throughout, as wavelengths or years do."""
        values = [v for j in sorted(self.numeric) for v in _rough(self.rows[i][j : j + 1])]
        return len(values) > 2 and len(set(np.sign(np.diff(values)))) == 1

    def stands_apart(self, i: int) -> bool:
        """Whether most of a row's numbers are further from those below than these are wide."""
        apart = 0
        for j in self.numeric:
            own = _rough(self.rows[i][j : j + 1])
            below = _rough([row[j] for row in self.rows[i + 1 :] if j < len(row)])
            if own and len(below) > 2:
                apart += min(abs(value - own[0]) for value in below) > max(below) - min(below)
        return 2 * apart > len(self.numeric)

    def is_units(self, i: int) -> bool:
        if i >= len(self.rows) or self.tally(i)[1]:
            return False
        given = [cell for cell in self.rows[i] if cell]
        if not self.tally(i)[0]:
            return set(given) == {"-"}
        return 2 * sum(_UNIT_CELL.fullmatch(cell) is not None for cell in given) >= len(given)


def _count(column: list[str] | tuple[str, ...]) -> tuple[int, int]:
    return sum(map(cells.is_word, column)), sum(map(cells.is_value, column))


def _rough(column: list[str]) -> list[float]:
    """The plain numbers among some cells, before their decimal mark is known."""
    return [float(cell.replace(",", ".")) for cell in column if _PLAIN_NUMBER.fullmatch(cell)]


def numbered(width: int, origin: Origin) -> list[str]:
    origin.notes.append(
        f"{origin.name} has no header, so its columns are column1, column2 and so on."
    )
    return [f"column{j + 1}" for j in range(width)]


def find_header(top: Top, origin: Origin, line: int | None) -> tuple[list[str], int]:
    """The names, and the first line that can hold data. `line` is the value of --header."""
    at = _search(top, origin) if line is None else _given(top, origin, line)
    if at is None:
        names = numbered(top.width, origin)
        names = [
            name * any(j < len(row) and row[j] for row in top.rows) for j, name in enumerate(names)
        ]
        first = next((i for i in range(len(top.rows)) if top.tally(i)[1]), 0)
        return names, top.lines[first]
    if at and line is None:
        origin.notes.append(f"The header is at {origin.place(top.lines[at])}.")
    last, below = at, at + 1 < len(top.rows)
    if top.is_units(at + 1) or (line and below and _is_all_words(top, at + 1)):
        last += 1
        origin.notes.append(f"{origin.place(top.lines[last])} holds units, and was skipped.")
    return _names(top, at, origin), top.lines[last] + 1


def _is_all_words(top: Top, i: int) -> bool:
    return top.has_names(i) and not top.tally(i)[1]


def _given(top: Top, origin: Origin, line: int) -> int | None:
    if line and line not in top.lines:
        raise InputError(f"--header: {origin.place(line)} is empty, or too far down.")
    return top.lines.index(line) if line else None


def _search(top: Top, origin: Origin) -> int | None:
    """The last row of names above the first row of data."""
    wide = [i for i in range(len(top.rows)) if top.is_wide(i)]
    first = next((i for i in wide if top.is_data(i)), None)
    if first is None:
        return next((i for i in wide if not top.rows[i][0].startswith("# ")), 0)
    named = [i for i in wide if i < first and top.has_names(i)]
    plain = [i for i in named if not top.rows[i][0].startswith("#") or top.rows[i][0] == "#"]
    named = plain or named
    named = [i for i in named if i in plain or len(top.rows[i]) - top.width in (0, 1)]
    named = [i for i in named if top.rows[i][0] != "#" or _fits_as_names(top, i, origin)]
    if not named:
        return _without_names(top, first, origin)
    # A row of data with a word in it is the header only if nothing above it is.
    wordy = [i for i in named if top.tally(i)[0] > top.tally(i)[1]] or named[:1]
    at = wordy[-1]
    if top.tally(at)[0] < top.tally(at)[1] and not (top.counts_up(at) or top.stands_apart(at)):
        raise _names_or_data(top, at, origin)
    return at if at - 1 not in wordy else _one_of_two(top, at - 1, at, origin)


def _fits_as_names(top: Top, i: int, origin: Origin) -> bool:
    """A lone # is the name of a column of row numbers, or between spaces it opens a comment."""
    return len(top.rows[i]) == top.width + (origin.separator == " ")


def _one_of_two(top: Top, upper: int, lower: int, origin: Origin) -> int:
    if top.is_units(lower) and not top.is_units(upper):
        return upper
    above, below = ([cell for cell in top.rows[i] if cell] for i in (upper, lower))
    apart = top.lines[lower] > top.lines[upper] + 1 and not any("\n" in cell for cell in above)
    if (
        apart
        or above[0].endswith(":")
        or len(set(above)) < len(set(below))
        or (len(top.rows[upper]) != len(top.rows[lower]))
    ):
        return lower
    raise InputError(
        f"{origin.place(top.lines[upper])} and the next both look like a header. Give --header "
        f"{top.lines[upper]} if the next holds units, or else --header {top.lines[lower]}."
    )


def _without_names(top: Top, first: int, origin: Origin) -> int | None:
    """No row has names where the numbers are, so only a header of numbers is left, or none."""
    row = top.rows[first]
    counting = [str(j) for j in range(len(row))]
    below = [cell for later in top.rows[first + 1 :] for cell in later]
    # The header that pandas writes for unnamed columns, with and without its index.
    if row == ["", *counting[:-1]] or (row == counting and not all(map(str.isdigit, below))):
        return first if len(row) > 2 else None
    if top.counts_up(first) and top.stands_apart(first):
        raise _names_or_data(top, first, origin)
    above = first - 1
    touching = first > 0 and top.lines[above] + 1 == top.lines[first]
    if touching and not top.tally(above)[1] and not top.rows[above][0].startswith(("#", "```")):
        raise InputError(
            f"{origin.place(top.lines[above])} has {counted(top.filled(above), 'name')}, but the "
            f"rows below have {counted(len(top.used), 'cell')}. If it is a title, give --header 0. "
            "If not, name every column or give the --separator."
        )
    return None


def _names_or_data(top: Top, i: int, origin: Origin) -> InputError:
    return InputError(
        f"{origin.place(top.lines[i])} could hold names or data. Give --header {top.lines[i]} if "
        "it holds names, or --header 0 if there are none."
    )


def _names(top: Top, at: int, origin: Origin) -> list[str]:
    names = [" ".join(name.split("\n")) for name in top.rows[at]]
    if origin.separator != "," and origin.separator != ";" and origin.separator is not None:
        if len(names) == top.width + 1 and (names[0] == "#" or names[0].endswith(":")):
            return names[1:]
        # R gives no name to its column of row numbers.
        if len(names) == top.width - 1 and [row[0] for row in top.rows[at + 1 : at + 3]] == [*"12"]:
            return ["", *names]
    return [re.sub(r"^# ?(?=[^\W\d])", "", names[0]), *names[1:]]
