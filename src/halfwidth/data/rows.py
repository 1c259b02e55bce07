"""The one container in which checked rows are split and passed on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from halfwidth.core import vectors
from halfwidth.core.arrays import Array, Data, Index
from halfwidth.data import frames, splits, time_splits, times
from halfwidth.data.autocorrelation import autocorrelation_time_of_errors
from halfwidth.data.censoring import checked_sides
from halfwidth.data.input_errors import standard_errors
from halfwidth.data.inputs import Described
from halfwidth.data.source_column import REAL, SourceColumn


@dataclass(frozen=True, eq=False)
class Rows:
    """All that is known about each row. A new field is split along with the others.

    Attributes:
        X: The inputs: a frame, an array, or `Described` columns.
        y: The target.
        groups: A number for each row's group.
        grouped: Whether the groups were given. If not, each row is its own group, and a model
            inside a wrapper is not told of them.
        x_std, y_std: Known standard errors of the readings, shapes (n, d) and (n,), or None.
        positions: Where the rows stood in an earlier table, if anyone needs to know.
        time: When each row was measured, or None if the rows are taken as independent.
        dated: Whether those times were given as dates. They are then the seconds since 1970.
        autocorrelation_time: The span over which errors stay alike, which splits leave as a gap.
        censored: −1 where y is a limit that the result lies below, and 1 where above; or None.
        pseudo_observations: What a model has worked out for such results, (n, 3): their expected
            values, and the values and errors of measurements that would tell it as much.
        others: If these are the real rows of a table, those of its other sources. They never
            calibrate or test, so every split carries them whole.
    """

    X: Data
    y: Array
    groups: Index
    grouped: bool = False
    x_std: Array | None = None
    y_std: Array | None = None
    positions: Index | None = None
    time: Array | None = None
    autocorrelation_time: float = 0.0
    censored: Array | None = None
    pseudo_observations: Array | None = None
    dated: bool = False
    others: "OtherSources | None" = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Index) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(Rows)}
        return replace(self, **{name: _taken(value, rows) for name, value in values.items()})

    def split(self, share: float, rng: np.random.Generator) -> tuple[Self, Self]:
        """The remaining rows, and those of a random share of the groups. In time, the latest."""
        if self.time is None:
            rest, held = splits.random_split(self.groups, share, rng)
        else:
            rest, held = time_splits.future(
                self.time, self.groups, share, self.autocorrelation_time
            )
        return self.take(rest), self.take(held)

    def folds(self, count: int, rng: np.random.Generator) -> list[splits.Split]:
        """Random folds of groups. In time, blocks with a gap on each side."""
        if self.time is None:
            return splits.folds(self.groups, count, rng)
        return time_splits.blocks(self.time, self.groups, count, self.autocorrelation_time, rng)

    def units(self) -> Index:
        """What to resample: the groups, joined into blocks of twice the autocorrelation time."""
        if self.time is None or not self.autocorrelation_time:
            return self.groups
        windows = len(np.unique((self.time - self.time.min()) // (2 * self.autocorrelation_time)))
        return time_splits.groups_in_blocks(self.time, self.groups, windows)

    @property
    def time_as_given(self) -> Data:
        return None if self.time is None else times.as_given(self.time, dated=self.dated)

    @property
    def has_limits(self) -> bool:
        return self.censored is not None and bool(self.censored.any())

    def exact(self) -> Index:
        """The positions of the results that are not censored."""
        return np.arange(len(self)) if self.censored is None else np.flatnonzero(self.censored == 0)

    def with_autocorrelation_time(self) -> Self:
        if self.time is None:
            return self
        return replace(
            self, autocorrelation_time=autocorrelation_time_of_errors(self.X, self.y, self.time)
        )

    def at_most(self, count: int, rng: np.random.Generator) -> Self:
        """A random sample of `count` rows, or all of them if there are no more."""
        return self if len(self) <= count else self.take(splits.subsample(len(self), count, rng))

    def real_apart(self, source: SourceColumn | None) -> "Rows":
        """The real rows, whose X lacks the source's column, with their `positions` and `others`."""
        if source is None or source.name not in (frames.column_names(self.X) or ()):
            return self
        codes, columns = source.codes(self.X), frames.series_by_name(self.X)
        del columns[source.name]
        every = replace(self, X=pd.DataFrame(columns), positions=np.arange(len(self)))
        real, rest = (renumbered(every.take(own)) for own in splits.split_by(codes != REAL))
        return replace(real, others=OtherSources(source, rest, codes[codes != REAL]))

    @property
    def places(self) -> Index:
        """Where these real rows stood in the table that had their `others` too."""
        return np.arange(len(self)) if self.positions is None else self.positions

    def training_places(self, train: Index) -> Index:
        """The `places` of these rows, and then those of the `others`, which are in every fit."""
        own = self.places[train]
        return own if self.others is None else np.append(own, self.others.rows.places)

    def in_whole_table(self, values: Array) -> Array:
        """A value for each of these real rows at its place, and NaN for each of the `others`."""
        found = np.full(len(self) + (0 if self.others is None else len(self.others.rows)), np.nan)
        found[self.places] = values
        return found

    def with_other_sources(self) -> "Rows":
        """One table again, with the source's column. The real rows come first."""
        if self.others is None:
            return self
        source, rest = self.others.column, self.others.rows
        labels = source.labels(np.append(np.full(len(self), REAL), self.others.codes))
        X = pd.concat([self.X, rest.X], ignore_index=True).assign(**{source.name: labels})
        joined: dict[str, Any] = {
            name: None if own is None else np.concatenate([own, getattr(rest, name)])
            for name in ("y", "x_std", "y_std", "time", "censored")
            for own in [getattr(self, name)]
        }
        groups = np.append(self.groups, rest.groups + self.groups.max(initial=-1) + 1)
        return replace(self, X=X, groups=groups, positions=None, others=None, **joined)


@dataclass(frozen=True, eq=False)
class OtherSources:
    """The `rows` that are not real, and the `codes` of their sources in the `column`."""

    column: SourceColumn
    rows: Rows
    codes: Index

    def only(self, codes: Sequence[int]) -> "OtherSources":
        kept = np.flatnonzero(np.isin(self.codes, codes))
        return OtherSources(self.column, self.rows.take(kept), self.codes[kept])


def renumbered(rows: Rows) -> Rows:
    """With the groups numbered from 0 again, in the same order."""
    return replace(rows, groups=np.unique(rows.groups, return_inverse=True)[1])


def _taken(value: Any, rows: Index) -> Any:
    if value is None or isinstance(value, bool | float | OtherSources):
        return value
    return value.take(rows) if isinstance(value, Described) else frames.take_rows(value, rows)


def checked_rows(
    table: Data,
    y: Array,
    groups: Data = None,
    x_std: Data = None,
    y_std: Data = None,
    time: Data = None,
    censored: Data = None,
) -> Rows:
    """Rows from a checked table and target, and the other arguments as a user gave them."""
    count = table.shape[0]
    if x_std is not None:
        x_std = np.broadcast_to(standard_errors(x_std, frames.labels_of(table), count), table.shape)
    if y_std is not None:
        y_std = vectors.non_negative(y_std, "y_std", count)
    when = None if time is None else times.checked_times(time, count)
    codes = vectors.group_codes(groups, count)
    sides = checked_sides(censored, y)
    dated, grouped = time is not None and times.are_dates(time), groups is not None
    return Rows(table, y, codes, grouped, x_std, y_std, time=when, censored=sides, dated=dated)
