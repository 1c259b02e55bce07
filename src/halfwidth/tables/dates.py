"""Columns of text as dates. With a time zone, they are turned into UTC."""

import pandas as pd
import pyarrow.compute as pc

from halfwidth.tables import cells
from halfwidth.tables.cells import Cells

_CERTAIN = ("%Y-%m-%d", "%Y-%m", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y")
_ORDERED = {"dmy": ("%d-%m-%Y", "%d-%m-%y"), "mdy": ("%m-%d-%Y", "%m-%d-%y")}
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)?)?"

NEEDS_ORDER = r"\d\d?[-./]\d\d?[-./].*"


def to_dates(column: Cells, order: str) -> pd.Series:
    """A cell that is not a date gives NaT. `order` applies where day and month are numbers."""
    if cells.matches(column, _ISO).all():
        return _parse(column.to_pandas(), "ISO8601")
    pattern = rf"^(?P<day>{cells.DAY})(?:(?:T|,? +)(?P<time>{cells.TIME}))?$"
    parts = pc.extract_regex(column, pattern)
    days, times = (pc.struct_field(parts, name) for name in ("day", "time"))
    days = pc.replace_substring_regex(days, "[-./, ]+", "-")
    days = pc.replace_substring_regex(days, "([A-Za-z]{3})[A-Za-z]+", r"\1").to_pandas()
    found = _parse(days, _CERTAIN[0])
    for form in (*_CERTAIN[1:], *_ORDERED[order]):
        found = found.fillna(_parse(days[found.isna()], form))
    clock = _parse(("2000-01-01 " + times.to_pandas()).str.strip(), "mixed")
    return found + (clock - pd.Timestamp("2000-01-01"))


def _parse(texts: pd.Series, form: str) -> pd.Series:
    codes, distinct = pd.factorize(texts)
    dates = pd.to_datetime(distinct, format=form, utc=True, errors="coerce").tz_localize(None)
    return pd.Series(dates.as_unit("us").array.take(codes, allow_fill=True), index=texts.index)
