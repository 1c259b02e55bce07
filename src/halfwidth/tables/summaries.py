"""A row of totals below a table, which would pass for a measurement."""

import numpy as np

from halfwidth.core.errors import InputError
from halfwidth.tables import cells
from halfwidth.tables.sheet import Sheet

_LABEL = (
    r"(?i:(?:grand |sub-?)?(?:totals?|sum|summe|gesamt|somme|suma|mean|average|avg|mittelwert"
    r"|moyenne|median|std|st\.? ?dev\.?|count):?)"
)
_LAST_ROWS, _LEAST_ABOVE = 5, 4


def refuse_summary(sheet: Sheet) -> None:
    rows = len(sheet.lines)
    if (row := _labelled(sheet) or (rows - 1) * _adds_up(sheet)) > 0:
        raise InputError(
            f"{sheet.origin.place(sheet.lines[row])} looks like a summary of the rows. Delete it."
        )


def _labelled(sheet: Sheet) -> int:
    """The first of the closing rows with a label such as Total, if no earlier row has one."""
    rows = len(sheet.lines)
    for column in sheet.cells.values():
        if cells.matches(column.slice(rows - 1), _LABEL)[0]:
            labelled = cells.matches(column, _LABEL)
            first = int(np.argmax(labelled))
            # In a short table, "average" can be a grade.
            graded = first < _LEAST_ABOVE and cells.matches(column, "(?i:average)").any()
            if first > 1 and rows - first <= _LAST_ROWS and labelled[first:].all() and not graded:
                return first
    return 0


def _adds_up(sheet: Sheet) -> bool:
    """Whether the last row's numbers are mostly the sums of their columns, in any language."""
    rows = len(sheet.lines)
    ends = [name for name, column in sheet.cells.items() if cells.is_number(column[-1].as_py())]
    sums = misses = 0
    for name in ends if rows > _LEAST_ABOVE else ():
        try:
            values = sheet.numbers(name)
        except InputError:
            continue
        with np.errstate(all="ignore"):
            total, last = np.nansum(values[:-1]), values[-1]
            adds = np.count_nonzero(values[:-1]) >= _LEAST_ABOVE and abs(total / last - 1) < 1e-4
        sums, misses = sums + bool(adds), misses + (not adds)
        if misses > 3:
            return False
    return sums > misses and (sums > 1 or len(ends) < len(sheet.cells))
