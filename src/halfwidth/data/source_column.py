"""The column that says which source each row is from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Data, Index, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.data import frames
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.source import Source

REAL = 0
"""The code of the real source. The others are numbered from 1, in the order of `Source.others`."""


@dataclass(frozen=True, eq=False)
class SourceColumn:
    """The column's `name`, and its `kind` as the training rows settled it."""

    name: str
    kind: Source

    @classmethod
    def learn(cls, table: Data, kinds: Mapping[str, Kind] | None) -> "SourceColumn | None":
        """None unless one of the `kinds`, which are given by their full names, is a `Source`.

        A label that a categorical column lists is a source, even if it has no row yet.
        """
        declared = {name: kind for name, kind in (kinds or {}).items() if isinstance(kind, Source)}
        if not declared:
            return None
        if len(declared) > 1:
            raise InputError(
                f"Only one column can say where the rows came from; got {quoted(list(declared))}. "
                "Join their labels in one column."
            )
        if frames.column_names(table) is None:
            raise InputError("A Source is found by name, so X must be a frame with named columns.")
        [(name, kind)] = declared.items()
        cells = frames.series_by_name(frames.select(table, [name]))[name]
        labels = kind.read(cells)
        if (empty := frames.gaps(labels)).any():
            raise InputError(
                f'X, row {empty.argmax()} does not say in "{name}" which source it is from. '
                "Give it a label."
            )
        settled = kind.settled(labels)
        is_categorical = isinstance(cells.dtype, pd.CategoricalDtype)
        listed = list(kind.read(pd.Series(cells.cat.categories))) if is_categorical else []
        if not kind.levels:  # Otherwise it has been settled, and checked, on a whole table.
            settled.require_real(listed, f'The column "{name}"')
        counts = dict.fromkeys(listed, 0.0) | dict(zip(settled.levels, settled.counts, strict=True))
        levels = sorted(counts)
        return cls(name, replace(settled, levels=levels, counts=[counts[own] for own in levels]))

    def codes(self, table: Data) -> Index:
        """Each row's source. It is `REAL` where the cell is empty, or the column absent."""
        if self.name not in (frames.column_names(table) or ()):
            return np.full(table.shape[0], REAL, dtype=np.intp)
        [labels] = frames.columns(frames.select(table, [self.name]), [self.kind])
        known, (places, found) = [self.kind.real, *self.kind.others], pd.factorize(labels)
        codes = []
        for k, label in enumerate(found):
            if (spelt := self._spelt(label)) not in known:
                raise InputError(
                    f'X, row {(places == k).argmax()}: "{self.name}" is "{label}", and the model '
                    f"knows the sources {quoted(known)}. Leave it empty for a real row."
                )
            codes.append(known.index(spelt))
        # A gap has the place -1, which picks the code at the end.
        return np.asarray(np.array([*codes, REAL])[places], dtype=np.intp)

    def labels(self, codes: Index) -> pd.Categorical:
        """Cells for these codes. Their type lists every source, so that none seems a mistake."""
        return pd.Categorical.from_codes(codes, pd.Index([self.kind.real, *self.kind.others]))

    def is_real(self, table: Data) -> Mask:
        return np.asarray(self.codes(table) == REAL)

    def _spelt(self, label: str) -> str:
        return self.kind.typed(label, "") if label.strip() else self.kind.real


def are_real(table: Data, column: SourceColumn | None) -> Mask:
    """The rows of the real source, which are all if no `column` names a source."""
    return np.ones(table.shape[0], dtype=bool) if column is None else column.is_real(table)
