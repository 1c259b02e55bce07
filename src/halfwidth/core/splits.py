"""Splits of rows that never part a group."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Index, Mask, floats
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.core.tables import Column

Split: TypeAlias = tuple[Index, Index]
"""The rows that fit, and the rows that are held out."""


def count_groups(groups: Index) -> int:
    return len(np.unique(groups))


def group_weights(groups: Index) -> Array:
    """A weight for each row, such that every group weighs 1."""
    return floats(1 / np.bincount(groups)[groups])


def identical_rows(table: Sequence[Column]) -> Index:
    """Number the distinct rows in sorted order. Gaps equal each other."""
    frame = pd.DataFrame(dict(enumerate(table)))
    return np.asarray(frame.groupby(list(frame), dropna=False).ngroup(), dtype=np.intp)


def split_by(held_out: Mask) -> Split:
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def random_split(groups: Index, share: float, rng: np.random.Generator) -> Split:
    """Hold out a share of the groups, and leave at least one on each side."""
    order = _shuffled(groups, rng)
    count = min(int(np.ceil(round(share * len(order), 9))), len(order) - 1)
    return split_by(np.isin(groups, order[:count]))


def folds(groups: Index, count: int, rng: np.random.Generator) -> list[Split]:
    """Deal the groups at random into `count` folds, or one each if there are fewer."""
    order = _shuffled(groups, rng)
    return [split_by(np.isin(groups, order[k::count])) for k in range(min(count, len(order)))]


def subsample(rows: int, most: int, rng: np.random.Generator) -> Index:
    """At most `most` rows, in their order."""
    return np.arange(rows) if rows <= most else np.sort(rng.choice(rows, most, replace=False))


def _shuffled(groups: Index, rng: np.random.Generator) -> Index:
    distinct = np.unique(groups)
    if len(distinct) < 2:
        raise InputError(
            "Holding rows out takes at least 2 groups, but there is 1 group of "
            f"{counted(len(groups), 'sample')}."
        )
    return rng.permutation(distinct)
