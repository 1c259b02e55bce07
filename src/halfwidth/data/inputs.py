"""The one description of a table's inputs, and the table as that description reads it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Data, Index, Mask, floats
from halfwidth.core.errors import InputError
from halfwidth.data import frames
from halfwidth.data.blocks import Blocks
from halfwidth.data.kinds.base import LARGEST, Column, FeatureSet, Kind
from halfwidth.data.kinds.block import Block
from halfwidth.data.kinds.molecule import Molecule
from halfwidth.data.source_column import REAL, SourceColumn
from halfwidth.data.splits import identical_rows

# A judgement: an unknown distance counts as this many standard deviations.
_UNKNOWN_DISTANCE = 3.0


@dataclass(frozen=True, eq=False, repr=False)
class Inputs(Mapping[str, Kind]):
    """Each input's kind by its name, in the order of the columns. Unnamed ones are x0, x1, ...

    `names` and `kinds` are those of the inputs proper. The mapping ends with any `blocks`, and
    then with any `source_column`.

    Examples:
        >>> list(hw.LeastSquares().fit(X, y).inputs_)
        ['x0', 'x1']
    """

    names: list[str]
    kinds: list[Kind]
    blocks: Blocks = field(default_factory=Blocks)
    source_column: SourceColumn | None = None

    def __getitem__(self, name: str) -> Kind:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return f"Inputs({self._by_name!r})"

    @cached_property
    def _by_name(self) -> dict[str, Kind]:
        found: dict[str, Kind] = dict(zip(self.names, self.kinds, strict=True)) | self.blocks.kinds
        if self.source_column is not None:
            found[self.source_column.name] = self.source_column.kind
        return found

    @property
    def label_columns(self) -> list[str]:
        """The columns of the blocks and of the source. They are no inputs, and may be absent."""
        source = [] if self.source_column is None else [self.source_column.name]
        return [*self.blocks.own_columns, *source]

    @property
    def is_numeric(self) -> Mask:
        return np.array([kind.is_numeric for kind in self.kinds], dtype=bool)

    def of_kind(self, kind: type[Kind]) -> dict[str, Any]:
        """The inputs that are of this kind, by name."""
        return {
            name: own
            for name, own in zip(self.names, self.kinds, strict=True)
            if isinstance(own, kind)
        }

    def read(self, table: Data) -> "Described":
        """New rows with these columns in this order, each read as the kind that it is here.

        If there are `label_columns`, the columns are found by name.
        """
        if not self.label_columns or frames.column_names(table) is None:
            return Described(self, frames.columns(table, self.kinds))
        columns = frames.columns(frames.select(table, self.names), self.kinds)
        blocks = self.blocks.codes(table) if self.blocks else None
        sources = None if self.source_column is None else self.source_column.codes(table)
        return Described(self, columns, blocks, sources)

    def settled(self, columns: Sequence[Column]) -> "Described":
        """These columns, whose kinds keep all that was declared and learn their values afresh."""
        kinds = [kind.settled(column) for kind, column in zip(self.kinds, columns, strict=True)]
        return Described(replace(self, kinds=kinds), list(columns))

    def encode(self, columns: Sequence[Column]) -> Array:
        """Each input's features in turn. If it had gaps, a further 0 or 1 marks them."""
        features = []
        for kind, column in zip(self.kinds, columns, strict=True):
            features += kind.encode(column)
            if kind.had_gaps:
                features.append(frames.gaps(column))
        return np.column_stack(features).astype(np.float64)

    def sources(self) -> Index:
        """For each feature, twice the position of its input; one more if it marks gaps."""
        found = []
        for j, kind in enumerate(self.kinds):
            found += [2 * j] * kind.width
            if kind.had_gaps:
                found.append(2 * j + 1)
        return np.array(found, dtype=np.intp)

    def feature_sets(self) -> tuple[Index, Mask]:
        """For each feature, the number of its `FeatureSet`, and whether it is a descriptor."""
        sets: list[FeatureSet] = []
        for kind in self.kinds:
            sets += kind.feature_sets
            if kind.had_gaps:
                sets.append(FeatureSet(1))
        numbers = np.arange(len(sets)).repeat([own.size for own in sets])
        return numbers, np.array([own.are_descriptors for own in sets], dtype=bool)[numbers]

    def is_described(self) -> Mask:
        """For each feature, whether it is an indicator or a descriptor of a described input."""
        described = [2 * j for j, kind in enumerate(self.kinds) if kind.is_described]
        return np.isin(self.sources(), described)

    def has_declared_scale(self) -> Mask:
        """For each feature, whether a model must leave its scale as it is."""
        return np.array([kind.has_declared_scale for kind in self.kinds])[self.sources() // 2]

    def frame(self, codes: Array, like: pd.DataFrame | None = None) -> pd.DataFrame:
        """The user's table for rows of codes. The cells have the very types of those in `like`."""
        cells = {
            j: kind.cells(codes[:, j], None if like is None else like.iloc[:, j])
            for j, kind in enumerate(self.kinds)
        }
        return pd.DataFrame(cells).set_axis(self.names, axis=1)


@dataclass(frozen=True, eq=False)
class Described:
    """A table as its `inputs` read it: one column for each, gaps included.

    `block_codes` are as from `Blocks.codes`. If they are None, every row is of a new block.
    `source_codes` are as from `SourceColumn.codes`. If they are None, every row is real.
    """

    inputs: Inputs
    columns: list[Column]
    block_codes: Index | None = None
    source_codes: Index | None = None

    @classmethod
    def learn(cls, table: Data, known: Mapping[str, Kind] | None = None) -> "Described":
        """Settle each column's kind on these rows. One that is not `known` is recognised.

        The inputs are settled on the rows of every source, and the blocks on the real ones.
        """
        source = (
            known.source_column if isinstance(known, Inputs) else SourceColumn.learn(table, known)
        )
        if source is None or source.name not in (names := frames.column_names(table) or []):
            return cls._without_source(table, known)
        if len(names) == 1:
            raise InputError(f'X has only the source column "{source.name}", and no input.')
        codes = source.codes(table)
        others = frames.select(table, [name for name in names if name != source.name])
        rest = cls._without_source(others, known, np.flatnonzero(codes == REAL))
        return replace(rest, inputs=replace(rest.inputs, source_column=source), source_codes=codes)

    @classmethod
    def _without_source(
        cls, table: Data, known: Mapping[str, Kind] | None, real: Index | None = None
    ) -> "Described":
        declared = {n: kind for n, kind in (known or {}).items() if isinstance(kind, Block)}
        if isinstance(known, Inputs):
            # A fitted model's blocks may be absent from the rows that it is asked about.
            have, sources = set(frames.column_names(table) or ()), known.blocks.sources
            declared = {n: kind for n, kind in declared.items() if have >= set(sources[n])}
        if not declared:
            return cls._without_blocks(table, known)
        if (names := frames.column_names(table)) is None:
            raise InputError("Blocks are found by name, so X must be a frame with named columns.")
        blocks = Blocks.learn(table, declared, real)
        if not (names := [name for name in names if name not in blocks.own_columns]):
            raise InputError("Every column of X is a block, which leaves no input.")
        rest = cls._without_blocks(frames.select(table, names), known)
        return cls(replace(rest.inputs, blocks=blocks), rest.columns, blocks.codes(table))

    @classmethod
    def _without_blocks(cls, table: Data, known: Mapping[str, Kind] | None) -> "Described":
        kinds = frames.kinds_by_name(table, known)
        names, columns = frames.labels_of(table), frames.columns(table, kinds)
        for name, kind, column in zip(names, kinds, columns, strict=True):
            kind.require_valid(column, f'X, column "{name}"')
        return Inputs(names, kinds).settled(columns)

    @classmethod
    def of_columns(cls, columns: Sequence[Column]) -> "Described":
        """For columns that were read earlier, and have lost their names."""
        kinds = [frames.plain_kind(column) for column in columns]
        return Inputs(frames.labels(None, len(kinds)), kinds).settled(columns)

    def __iter__(self) -> Iterator[tuple[Kind, Column]]:
        return zip(self.inputs.kinds, self.columns, strict=True)

    @property
    def n_rows(self) -> int:
        return len(self.columns[0])

    @property
    def is_all_real(self) -> bool:
        return self.source_codes is None or bool((self.source_codes == REAL).all())

    @cached_property
    def matrix(self) -> Array:
        """What a model sees."""
        return self.inputs.encode(self.columns).clip(-LARGEST, LARGEST)

    @cached_property
    def codes(self) -> Array:
        """What a search moves: one number for each input."""
        return np.column_stack([kind.codes(column) for kind, column in self])

    @property
    def coordinates(self) -> Array:
        """A number goes from 0 to 1 over its range, and categories lie at least 1 apart."""
        return np.column_stack([kind.coordinates(column) for kind, column in self])

    def take(self, rows: Index) -> "Described":
        blocks = None if self.block_codes is None else self.block_codes[rows]
        sources = None if self.source_codes is None else self.source_codes[rows]
        return Described(self.inputs, [column[rows] for column in self.columns], blocks, sources)

    def same_molecules(self) -> Index | None:
        """If some rows have the same molecules and settings, a number that each such set shares."""
        if not self.inputs.of_kind(Molecule):
            return None
        found = pd.factorize(identical_rows(self.columns))[0]
        return found if 0 < found.max() < self.n_rows - 1 else None

    def varying_numbers(self) -> list[int]:
        """The positions of the numeric inputs that vary in these rows, and have no gap there."""
        return [
            j for j, (kind, column) in enumerate(self) if kind.is_numeric and np.ptp(column) > 0
        ]

    def squared_distances(self, row: int | None = None, *, without: int | None = None) -> Array:
        """From each row to this one, or to the middle of the data, `without` one of the inputs."""
        total = np.zeros(self.n_rows)
        for j, (kind, column) in enumerate(self):
            if j != without and kind.ends is not None:
                distance = kind.distance(column, kind.typical if row is None else column[row])
                total += np.nan_to_num(distance**2, nan=_UNKNOWN_DISTANCE**2)
        return floats(total)
