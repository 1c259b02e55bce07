"""Tables of several targets, as users hand them in."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from halfwidth.core import frames, vectors
from halfwidth.core.arrays import Array, Data
from halfwidth.core.errors import InputError

MOST_TARGETS = 30
"""A judgement: beyond this, the draws of a `Copula` are too few for its pairs of targets."""


def checked_targets(Y: Data, rows: int, *, fewest: int = 2) -> dict[str, Array]:
    """Each target's values by name, with NaN for gaps. An array's are y0, y1 and so on."""
    if Y is None:
        raise InputError("This requires y to be passed, but the target y is None.")
    if isinstance(Y, Mapping):
        columns = [(str(name), values) for name, values in Y.items()]
    elif np.ndim(Y) == 1:
        columns = [(name_of(Y) or "y", Y)]
    elif np.ndim(Y) != 2:
        raise InputError(f"Y must have a column for each target; its shape is {np.shape(Y)}.")
    else:
        table = Y if isinstance(Y, pd.DataFrame) else pd.DataFrame(np.asarray(Y))
        named = frames.column_names(Y) or [f"y{j}" for j in range(table.shape[1])]
        columns = [(name, table.iloc[:, j]) for j, name in enumerate(named)]
    if not 1 <= len(columns) <= MOST_TARGETS:
        raise InputError(f"Y must have 1 to {MOST_TARGETS} targets, and has {len(columns):,}.")
    targets = {}
    for name, values in columns:
        if name in targets:
            raise InputError(f'Y has more than one column named "{name}". Rename them.')
        where = f'Y, column "{name}"'
        y = targets[name] = vectors.vector(values, where, rows)
        vectors.require(~np.isinf(y), y, where, "Give a finite number, or leave a gap.")
        if (count := int((~np.isnan(y)).sum())) < fewest:
            raise InputError(f"{where} needs at least {fewest} measurements, and has {count}.")
    return targets


def name_of(y: Data) -> str | None:
    """The name of a series, or of a frame's only column."""
    named: list[Any] = list(frames.column_names(y) or ()) or [getattr(y, "name", None)]
    return named[0] if len(named) == 1 and isinstance(named[0], str) and named[0] else None
