"""The name that is advised for a family of replicates."""

import pandas as pd
import pytest

from halfwidth.tables.reading import Reading
from halfwidth.tables.replicates import argument_for
from halfwidth.tables.table import Table


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        (["y1 (g/L)", "y2 (g/L)"], "y (g/L)"),
        (["y (g/L) 1", "y (g/L) 2"], "y (g/L)"),
        (["y (1)", "y (2)"], "y"),
        (["y1", "y2 (g/L)"], "y"),
    ],
)
def test_pooled_replicates_keep_the_unit_that_they_share(columns, name):
    table = Table.read(pd.DataFrame([[1.0, 2.0]], columns=columns), Reading())
    assert argument_for(table, columns)[0] == name
