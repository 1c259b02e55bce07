"""Telling a column from a constant. A misspelt column would otherwise be estimated in silence."""

import re
from collections.abc import Collection, Sequence

from halfwidth.core import names

# Judgements. Names of one or two letters are all alike, and a long one can have two slips.
_SHORTEST, _LONG = 3, 8


def column_named(name: str, columns: Sequence[str]) -> str | None:
    """The one column that it spells, but for a unit in brackets, and for spacing and case.

    The case of a short name counts, since t and T are seldom the same thing.
    """
    found = [column for column in columns if name == names.stem(column)]
    if not found and len(name) >= _SHORTEST:
        key = names.fold(name)
        found = [own for own in columns if key in (names.fold(own), names.fold(names.stem(own)))]
    return found[0] if len(found) == 1 else None


def resembled_column(name: str, columns: Sequence[str], used: Collection[str]) -> str | None:
    """A column that it was probably meant to be. Those that the formula has not `used` go first."""
    in_order = sorted(columns, key=lambda column: column in used)
    return next((own for own in in_order if _resembles(name, names.stem(own), own in used)), None)


def _resembles(name: str, column: str, is_used: bool) -> bool:
    typed, full = names.fold(name), names.fold(column)
    if is_used and re.fullmatch(rf"{re.escape(column)}(\d+|_\w+)", name, re.IGNORECASE):
        return False  # Such as conc50 or temp_ref, which are named after their column.
    if typed == full:
        return not is_used or len(typed) >= _SHORTEST
    numbered = [re.fullmatch(r"(\D+)\d+", own) for own in (name, column)]
    if numbered[0] and numbered[1] and numbered[0][1] == numbered[1][1]:
        return True
    if min(len(typed), len(full)) < _SHORTEST:
        return False
    if not is_used and (full.startswith(typed) or typed.startswith(full)):
        return True
    return _edit_distance(typed, full) <= (2 if len(full) >= _LONG else 1)


def _edit_distance(a: str, b: str) -> int:
    """The letters to add, drop, change or swap with a neighbour (Damerau, 1964)."""
    rows = [list(range(len(b) + 1))]
    for i in range(1, len(a) + 1):
        row = [i]
        for j in range(1, len(b) + 1):
            least = min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (a[i - 1] != b[j - 1]))
            if i > 1 and j > 1 and (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]):
                least = min(least, rows[-2][j - 2] + 1)
            row.append(least)
        rows.append(row)
    return rows[-1][-1]
