"""The blocks of a table: which one each row is in, and the groups that a split must keep whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from halfwidth.core.arrays import Data, Index
from halfwidth.core.errors import InputError
from halfwidth.data import frames
from halfwidth.data.kinds.base import Column
from halfwidth.data.kinds.block import Block

NEW = -1
"""The code of a block that the training rows lack."""
# A judgement: with fewer groups than this, held-out errors say next to nothing.
_FEWEST_GROUPS = 4


@dataclass(frozen=True, eq=False)
class Blocks:
    """Each block's kind by its name, and the columns whose values together are its label."""

    kinds: dict[str, Block] = field(default_factory=dict)
    sources: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def learn(
        cls, table: Data, declared: Mapping[str, Block], rows: Index | None = None
    ) -> "Blocks":
        """The names in `declared`, and those that they are within, are given in full.

        If `rows` are given, only they have blocks.
        """
        rows = np.arange(table.shape[0]) if rows is None else rows
        have, found = frames.column_names(table) or [], cls()
        for name, kind in declared.items():
            found.sources[name] = [*kind.within, name] if name in have else list(kind.within)
            labels = _labels(kind, frames.select(table, found.sources[name]))[rows]
            if (empty := frames.gaps(labels)).any():
                raise InputError(
                    f'X, row {rows[empty.argmax()]} has no label for the block "{name}". '
                    "Give it one."
                )
            found.kinds[name] = kind.settled(labels)
        for name, sources in found.sources.items():
            if not {*sources} & {*found.own_columns}:
                raise InputError(
                    f'The block "{name}" is made of inputs alone, so a new row could not say that '
                    "it is of a new one. Add a column that numbers the blocks."
                )
        return found

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def own_columns(self) -> list[str]:
        """The columns that hold a block's labels, and so are no inputs."""
        return [name for name, sources in self.sources.items() if name in sources]

    def require_informative(self) -> None:
        """Refuse a block whose variance no data could show."""
        for name, kind in self.kinds.items():
            if len(kind.levels) < 2:
                raise InputError(
                    f'The block "{name}" has one level, which cannot show how blocks differ. '
                    "Leave it out."
                )
            if max(kind.counts) < 2:
                raise InputError(
                    f'The block "{name}" has one row for each level, so its offsets cannot be told '
                    "from noise. Leave it out."
                )

    def codes(self, table: Data) -> Index:
        """For each row and block, the position of its level, or `NEW`. Shape (n, blocks)."""
        have = frames.column_names(table) or []
        found = np.full((table.shape[0], len(self)), NEW, dtype=np.intp)
        for k, (name, kind) in enumerate(self.kinds.items()):
            if all(source in have for source in self.sources[name]):
                codes = kind.codes(_labels(kind, frames.select(table, self.sources[name])))
                found[:, k] = np.nan_to_num(codes, nan=NEW)
        return found


def _labels(kind: Block, sources: Data) -> Column:
    first, *others = frames.columns(sources, [kind] * sources.shape[1])
    if not others:
        return first
    rows = zip(first, *others, strict=True)
    return np.array([None if None in row else " / ".join(row) for row in rows], dtype=object)


def whole_blocks(codes: Index, groups: Index | None = None) -> Index:
    """Groups that part no block, and none of the given `groups`, as far as enough remain.

    Crossed blocks would leave one group. The blocks are therefore joined from the finest on, and
    any that would leave too few groups is passed over.
    """
    finest, *others = sorted(codes.T, key=lambda own: -len(np.unique(own)))
    found = np.asarray(pd.factorize(finest)[0], dtype=np.intp)
    for other in others if groups is None else [*others, groups]:
        joined = _joined(found, other)
        if joined.max() + 1 >= min(_FEWEST_GROUPS, found.max() + 1):
            found = joined
    return found


def new_blocks_whole(blocks: Blocks, table: Data, groups: Index) -> Index:
    """Groups of later rows. Those of a block that is new, or has no label, share an unknown offset.

    In known blocks the offsets are allowed for, so the given `groups` stand.
    """
    have, is_new = set(frames.column_names(table) or ()), blocks.codes(table) == NEW
    found = []
    for k, (name, kind) in enumerate(blocks.kinds.items()):
        if have >= set(blocks.sources[name]) and is_new[:, k].any():
            labels = _labels(kind, frames.select(table, blocks.sources[name]))
            codes = pd.factorize(labels, use_na_sentinel=False)[0]
            found.append(np.where(is_new[:, k], codes, len(codes) + groups))
    return whole_blocks(np.column_stack(found)) if found else groups


def _joined(first: Index, second: Index) -> Index:
    """Rows are together if a chain of shared labels links them."""
    second = first.max() + 1 + pd.factorize(second)[0]
    size = int(second.max()) + 1
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(size, size))
    components = csgraph.connected_components(links, directed=False)[1]
    return np.asarray(pd.factorize(components[first])[0], dtype=np.intp)
