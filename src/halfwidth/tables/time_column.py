"""The column that says when each row was measured."""

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.arrays import Mask
from halfwidth.core.errors import InputError
from halfwidth.tables.table import Table

ROW_ORDER = "row"
"""What `--time` takes if the rows are in order, and no column holds their times."""


def find(table: Table, typed: str) -> str | None:
    """The column, or None for the order of the rows."""
    is_order = names.fold(typed) in (ROW_ORDER, "rows")
    if is_order and not names.matches(typed, table.names, by_start=False):
        return None
    return table.find(typed, "--time")


def read(table: Table, name: str | None, needed: Mask) -> pd.Series:
    """Dates or numbers, for all the rows. Those that are `needed` must have one."""
    if name is None:
        return pd.Series(np.arange(len(table), dtype=float))
    if (kind := table.kind(name)) == "text":
        try:
            values = table.dates(name)
        except InputError as error:
            raise InputError(f"--time takes a column of dates or numbers. {error}") from error
    else:
        values = table.dates(name) if kind == "date" else pd.Series(table.numbers(name))
    complaint = "gives no time for this result. Fill it in, or delete the row."
    table.require(name, ~(needed & values.isna().to_numpy()), complaint)
    return values
