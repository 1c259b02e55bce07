"""What the text of a cell means: a number in some convention, a date, or a gap."""

import re

import pandas as pd

GAPS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})
"""These are gaps in any column. "Na" and "None" can be categories, so they are not among them."""
NUMBER_GAPS = frozenset(
    {"", "?", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "-", "–", "—"}
)
"""These are gaps among numbers, in any case."""

_SPACES = " '\u00a0\u202f\u2009\u2019"
_MINUS = "\u2212\u2013"


def _number(decimal: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACES}][0-9]{{3}})+)"
    return rf"[-+{_MINUS}]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"


PATTERNS = {".": _number(".", ","), ",": _number(",", ".")}
"""A number, by its decimal mark."""
NUMBER = f"(?:{PATTERNS['.']}|{PATTERNS[',']})"
ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)?)?"
OTHER_DATE = (
    r"(?:\d{1,4}[-./ ]\w{1,9}[-./ ]\d{2,4}(?:[T ].*)?|\w{3,9} \d\d?, \d{4}|\d\d?:\d\d(?::\d\d)?)"
)
UNIT = (
    r"(?:[%‰]|°[CF]?|[kMGmcµn]?(?:m|g|s|l|L|Pa|N|W|J|V|Hz|bar|mol|Wh)[23²³]?|K|h|d|t|min|days?"
    r"|hours?|years?|psi|ppm|rpm|wt ?%|lbs?|ft|in|deg ?[CF]?)"
)
DRESSED_NUMBER = rf"(?:[$€£<>~] ?{NUMBER}|{NUMBER} ?(?:[$€£]|{UNIT}(?:/\S+)?))"

_NUMBER = re.compile(NUMBER)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell.lower() not in NUMBER_GAPS and not is_number(cell)


def to_floats(cells: pd.Series, decimal: str) -> pd.Series:
    """Cells that match `PATTERNS[decimal]`, as numbers."""
    thousands = "," if decimal == "." else "."
    bare = cells.str.replace(f"[{thousands}{_SPACES}]", "", regex=True)
    bare = bare.str.replace(f"[{_MINUS}]", "-", regex=True).str.replace(",", ".", regex=False)
    return bare.astype(float)
