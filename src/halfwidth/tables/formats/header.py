"""Finding the column names among a file's first rows, past titles, comments and units."""

import re
from collections import defaultdict

import numpy as np

from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.core.messages import argument
from halfwidth.tables.grid import Origin
from halfwidth.tables.notation import cells

_UNIT_CELL = re.compile(rf"[(\[].*[)\]]|-|hh?:mm(?::ss)?|mm:ss|{cells.UNIT}(?:\s*[/·*]\s*\S+)?")
# At most 15 digits before the decimal mark, which is as many as a float keeps.
_PLAIN_NUMBER = re.compile(r"-?(?:\d{1,15}|\d{0,15}[.,]\d+)(?:[eE][-+]?\d\d?)?")
_MISTYPED_NUMBER = re.compile(r"[-+<>~]?[.,]?\d[\d.,]*\D?[\d.,]*|#\S+[!?]|[-+]?inf", re.IGNORECASE)


class FirstRows:
    """A file's first rows. `width` is the usual number of cells in the rows of data among them.

    `used` are the columns that hold anything, and `numeric` those mostly of numbers or dates.
    """

    def __init__(self, rows: list[list[str]], lines: list[int]) -> None:
        self.rows, self.lines = rows, lines
        values = [sum(map(cells.is_value, row)) * (not row[0].startswith("#")) for row in rows]
        # Rows of numbers weigh most. The added weight is arbitrary, and lets rows of words count.
        weights: defaultdict[int, float] = defaultdict(float)
        for row, count in zip(rows[::-1], values[::-1], strict=True):
            weights[len(row)] += count / len(row) + 0.01
        self.width = max(weights, key=weights.__getitem__)
        alike = [row for row in rows if len(row) == self.width]
        columns = list(zip(*alike[-max(len(alike) // 2, 1) :], strict=True))
        self.used = {j for j, column in enumerate(columns) if any(column)}
        self.numeric = [j for j in self.used if _count(columns[j])[1] > _count(columns[j])[0]]

    def counts(self, i: int) -> tuple[int, int]:
        """How many words and how many numbers or dates a row has in the numeric columns."""
        return _count([self.rows[i][j] for j in self.numeric if j < len(self.rows[i])])

    def is_data(self, i: int) -> bool:
        words, values = self.counts(i)
        return not words and values > 0 and not self.rows[i][0].startswith("# ")

    def has_names(self, i: int) -> bool:
        """Whether a row has words in the numeric columns, other than numbers with a typo."""
        row = self.rows[i]
        found = (row[j] for j in self.numeric if j < len(row))
        return any(cells.is_word(c) and not _MISTYPED_NUMBER.fullmatch(c) for c in found)

    def is_monotonic(self, i: int) -> bool:
        """Whether a row's numbers rise or fall throughout, as wavelengths or years do."""
        values = [v for j in sorted(self.numeric) for v in _plain_numbers(self.rows[i][j : j + 1])]
        return len(values) > 2 and len(set(np.sign(np.diff(values)))) == 1

    def is_outlier(self, i: int) -> bool:
        """Whether most of a row's numbers are further from those below than the range of those."""
        apart = 0
        for j in self.numeric:
            own = _plain_numbers(self.rows[i][j : j + 1])
            below = _plain_numbers([row[j] for row in self.rows[i + 1 :] if j < len(row)])
            if own and len(below) > 2:
                apart += min(abs(value - own[0]) for value in below) > max(below) - min(below)
        return 2 * apart > len(self.numeric)

    def is_units(self, i: int) -> bool:
        if i >= len(self.rows) or self.counts(i)[1]:
            return False
        given = [cell for cell in self.rows[i] if cell]
        if not self.counts(i)[0]:
            return set(given) == {"-"}
        return 2 * sum(_UNIT_CELL.fullmatch(cell) is not None for cell in given) >= len(given)


def _count(column: list[str] | tuple[str, ...]) -> tuple[int, int]:
    return sum(map(cells.is_word, column)), sum(map(cells.is_value, column))


def _plain_numbers(column: list[str]) -> list[float]:
    """The plain numbers among some cells, before their decimal mark is known."""
    return [float(cell.replace(",", ".")) for cell in column if _PLAIN_NUMBER.fullmatch(cell)]


def numbered(width: int, origin: Origin) -> list[str]:
    note = f"{origin.name} has no header, so its columns are column1, column2 and so on."
    origin.note("no_header", note)
    return [f"column{j + 1}" for j in range(width)]


def find_header(top: FirstRows, origin: Origin, line: int | None) -> tuple[list[str], int]:
    """The names, and the first line that can hold data. `line` is the header's, if stated."""
    if line and line not in top.lines:
        raise InputError(argument("header") + f": {origin.place(line)} is empty, or too far down.")
    at = _search(top, origin) if line is None else top.lines.index(line) if line else None
    if at is None:
        filled = {j for row in top.rows for j, cell in enumerate(row) if cell}
        names = [name if j in filled else "" for j, name in enumerate(numbered(top.width, origin))]
        first = next((i for i in range(len(top.rows)) if top.counts(i)[1]), 0)
        return names, top.lines[first]
    if at and line is None:
        origin.note("header_line", f"The header is at {origin.place(top.lines[at])}.")
    names, last, below = _names(top, at, origin), at, at + 1
    all_words = below < len(top.rows) and top.has_names(below) and not top.counts(below)[1]
    if top.is_units(below) or (line and all_words):
        last = below
        origin.note("units_row", f"{origin.place(top.lines[last])} holds units, and was skipped.")
        origin.units = dict(zip(names, top.rows[last], strict=False))
    return names, top.lines[last] + 1


def _search(top: FirstRows, origin: Origin) -> int | None:
    """The last row of names above the first row of data."""
    wide = [i for i in range(len(top.rows)) if 2 * sum(map(bool, top.rows[i])) > len(top.used)]
    first = next((i for i in wide if top.is_data(i)), None)
    if first is None:
        return next((i for i in wide if not top.rows[i][0].startswith("# ")), 0)
    named = [i for i in wide if i < first and top.has_names(i)]
    plain = [i for i in named if not top.rows[i][0].startswith("#") or top.rows[i][0] == "#"]
    named = plain or [i for i in named if len(top.rows[i]) - top.width in (0, 1)]
    # A lone # names a column of row numbers, except between spaces, where it opens a comment.
    width = top.width + (origin.separator == " ")
    named = [i for i in named if top.rows[i][0] != "#" or len(top.rows[i]) == width]
    if not named:
        return _without_names(top, first, origin)
    # A row of data with a word in it is the header only if nothing above it is.
    wordy = [i for i in named if top.counts(i)[0] > top.counts(i)[1]] or named[:1]
    at = wordy[-1]
    if top.counts(at)[0] < top.counts(at)[1] and not (top.is_monotonic(at) or top.is_outlier(at)):
        raise _names_or_data(top, at, origin)
    return at if at - 1 not in wordy else _choose_header(top, at - 1, at, origin)


def _choose_header(top: FirstRows, upper: int, lower: int, origin: Origin) -> int:
    if top.is_units(lower) and not top.is_units(upper):
        return upper
    above, below = ([cell for cell in top.rows[i] if cell] for i in (upper, lower))
    apart = top.lines[lower] > top.lines[upper] + 1 and not any("\n" in cell for cell in above)
    uneven = len(top.rows[upper]) != len(top.rows[lower])
    if apart or uneven or above[0].endswith(":") or len(set(above)) < len(set(below)):
        return lower
    raise InputError(
        f"{origin.place(top.lines[upper])} and the next both look like a header. Give "
        + argument("header", int(top.lines[upper]))
        + " if the next holds units, or else "
        + argument("header", int(top.lines[lower]))
        + "."
    )


def _without_names(top: FirstRows, first: int, origin: Origin) -> int | None:
    """No row has names where the numbers are, so only a header of numbers is left, or none."""
    row = top.rows[first]
    counting = [str(j) for j in range(len(row))]
    below = [cell for later in top.rows[first + 1 :] for cell in later]
    # The header that pandas writes for unnamed columns, with and without its index.
    if row == ["", *counting[:-1]] or (row == counting and not all(map(str.isdigit, below))):
        return first if len(row) > 2 else None
    if top.is_monotonic(first) and top.is_outlier(first):
        raise _names_or_data(top, first, origin)
    above = first - 1
    touching = first > 0 and top.lines[above] + 1 == top.lines[first]
    if touching and not top.counts(above)[1] and not top.rows[above][0].startswith(("#", "```")):
        names = counted(sum(map(bool, top.rows[above])), "name")
        raise InputError(
            f"{origin.place(top.lines[above])} has {names}, but the rows below have "
            f"{counted(len(top.used), 'cell')}. If it is a title, give "
            + argument("header", 0)
            + ". If not, name every column or give the "
            + argument("separator")
            + "."
        )
    return None


def _names_or_data(top: FirstRows, i: int, origin: Origin) -> InputError:
    return InputError(
        f"{origin.place(top.lines[i])} could hold names or data. Give "
        + argument("header", int(top.lines[i]))
        + " if it holds names, or "
        + argument("header", 0)
        + " if there are none."
    )


def _names(top: FirstRows, at: int, origin: Origin) -> list[str]:
    names = [" ".join(name.split("\n")) for name in top.rows[at]]
    if origin.separator not in (",", ";", None):
        if len(names) == top.width + 1 and (names[0] == "#" or names[0].endswith(":")):
            return names[1:]
        # R gives no name to its column of row numbers.
        if len(names) == top.width - 1 and [row[0] for row in top.rows[at + 1 : at + 3]] == [*"12"]:
            return ["", *names]
    return [re.sub(r"^# ?(?=[^\W\d])", "", names[0]), *names[1:]]
