"""The runs so far, as a user hands them in: measured, failed, or still pending."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Data, Index, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.data import frames
from halfwidth.data.blocks import Blocks
from halfwidth.data.kinds.block import Block
from halfwidth.data.outcomes import boolean_targets, checked_failures
from halfwidth.data.pairing import warn_of_other_order
from halfwidth.data.targets import checked_targets, name_of, sides_by_target
from halfwidth.design.candidates import as_frame


@dataclass(frozen=True, eq=False)
class Runs:
    """`Y` has each target's results, with NaN where there is none.

    `sides` marks the censored ones of the targets that have any. `labels` has the columns of the
    `blocks`, which are not among the inputs X. The results of `pass_fail` targets are 1 and 0.
    If these are only some of the runs that were handed in, `positions` are theirs among those.
    """

    X: pd.DataFrame
    Y: dict[str, Array]
    failed: Mask
    sides: dict[str, Array] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    labels: pd.DataFrame | None = None
    pass_fail: Collection[str] = ()
    positions: Index | None = None

    @classmethod
    def read(cls, X: Data, Y: Data, failed: Data, censored: Data = None) -> "Runs":
        if X is None or not len(X):
            return cls._none(X, Y)
        table = as_frame(X, None)
        targets = {} if Y is None else checked_targets(Y, len(table), fewest=0)
        if both := [name for name in targets if name in table]:
            raise InputError(f"{quoted(both)} cannot be both in X and in Y.")
        marks = checked_failures(failed, len(table))
        targets = {t: np.where(marks, np.nan, y) for t, y in targets.items()}
        warn_of_other_order(X, Y=Y, failed=failed)
        return cls(
            table, targets, marks, sides_by_target(censored, targets), pass_fail=boolean_targets(Y)
        )

    @classmethod
    def _none(cls, X: Data, Y: Data) -> "Runs":
        """Empty tables still say what the columns are called."""
        named = list(Y) if isinstance(Y, Mapping) else frames.column_names(Y) or [name_of(Y) or ""]
        if Y is not None and any(map(np.size, Y.values()) if isinstance(Y, Mapping) else [len(Y)]):
            raise InputError("Y has results, but X has no rows.")
        table = pd.DataFrame(columns=frames.column_names(X) or [])
        return cls(table, {t: np.empty(0) for t in named if t}, np.zeros(0, dtype=bool))

    def __len__(self) -> int:
        return len(self.failed)

    @property
    def measured(self) -> Mask:
        results = [np.zeros(len(self), dtype=bool), *(~np.isnan(y) for y in self.Y.values())]
        return np.asarray(np.any(results, axis=0))

    @property
    def pending(self) -> Mask:
        return ~self.measured & ~self.failed

    def measured_at(self, target: str, column: str) -> frames.Column:
        """An input's values in the runs that have a result for this target."""
        if column not in self.X or not (rows := ~np.isnan(self.Y[target])).any():
            return np.empty(0)
        return frames.columns(self.X.loc[rows, [column]])[0]

    def in_blocks(self, blocks: dict[str, Block]) -> "Runs":
        own = [name for name in blocks if name in self.X]
        return replace(self, X=self.X.drop(columns=own), blocks=blocks, labels=self.X[own])

    def for_a_model(self, inputs: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Block]]:
        """These `inputs` with the blocks' columns, and the blocks, once results can show them."""
        if self.labels is None or not self.measured.any():
            return inputs, {}
        table = pd.concat([inputs, self.labels.set_axis(inputs.index)], axis=1)
        for y in (y for y in self.Y.values() if not np.isnan(y).all()):
            found = Blocks.learn(table[~np.isnan(y)], self.blocks).kinds.values()
            if any(len(kind.levels) < 2 or max(kind.counts) < 2 for kind in found):
                return inputs, {}
        return table, self.blocks

    @property
    def places(self) -> Index:
        """Each run's position among all that were handed in."""
        return np.arange(len(self)) if self.positions is None else self.positions

    def take(self, kept: Mask) -> "Runs":
        Y, sides = ({t: own[kept] for t, own in part.items()} for part in (self.Y, self.sides))
        return replace(
            self,
            X=self.X[kept],
            Y=Y,
            failed=self.failed[kept],
            sides=sides,
            labels=None if self.labels is None else self.labels[kept],
            positions=self.places[kept],
        )

    def without_pending(self) -> "Runs":
        found = self.take(~self.pending)
        return replace(found, X=found.X.reset_index(drop=True), positions=None)
