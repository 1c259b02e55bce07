"""A line through the data along one input, on which a model can be drawn."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from halfwidth.core import frames, names, vectors
from halfwidth.core.arrays import Array, Data, Index, floats, spread
from halfwidth.core.errors import InputError
from halfwidth.core.input_errors import standard_errors

_POINTS = 120
_BEYOND = 0.15
_MOST_DRAWN = 500


@dataclass(frozen=True)
class Slice:
    """`table` repeats one row with the column at `position` set to `grid`.

    `values` is that column in the data, and `near` the rows that lie close to the line.
    """

    label: str
    position: int
    grid: Array
    table: Data
    values: Array
    near: Index

    @classmethod
    def through(
        cls,
        X: Data,
        column: str | int | None,
        row: int | None,
        reach: tuple[float, float] | None = None,
    ) -> "Slice":
        table = frames.as_table(X)
        columns, known = frames.columns(table), frames.column_names(table)
        labels = frames.labels(known, len(columns))
        j = _position(column, labels)
        if not can_slice(columns[j]):
            raise InputError(f'"{labels[j]}" must hold numbers that vary to be drawn along.')
        centre = _distances(columns, None).argmin() if row is None else row
        if not -len(columns[j]) <= centre < len(columns[j]):
            raise InputError(f"row is {row}, but X has {len(columns[j])} rows.")
        values = floats(columns[j])
        low, high = np.nanmin(values), np.nanmax(values)
        start = low - _BEYOND * (high - low)
        # An amount that was never negative stays so.
        usual = max(start, 0) if low >= 0 else start, high + _BEYOND * (high - low)
        grid = np.linspace(*(reach or usual), _POINTS)
        line = pd.DataFrame({k: np.repeat(c[centre], _POINTS) for k, c in enumerate(columns)})
        line[j] = grid
        apart = _distances([*columns[:j], *columns[j + 1 :]], int(centre)) + 0 * values
        near = np.flatnonzero(apart <= np.nanquantile(apart, 0.1))
        near = near[:: -(-len(near) // _MOST_DRAWN)]
        on_line = line.to_numpy() if known is None else line.set_axis(known, axis=1)
        return cls(labels[j], j, grid, on_line, values, near)

    def errors(self, X: Data, x_std: Data) -> Array:
        """Errors on the line. If they differ by row, the mean square of the nearest on it."""
        table = frames.as_table(X)
        labels = frames.labels_of(table)
        std = standard_errors(x_std, labels, table.shape[0])
        if len(std) == 1:
            return floats(std[0])
        known = np.flatnonzero(~np.isnan(self.values))
        rows = known[:: -(-len(known) // 5000)]
        steps = (self.grid[:, None] - self.values[rows]) / (0.05 * np.ptp(self.grid))
        weights = np.exp(-0.5 * (steps**2 - (steps**2).min(axis=1, keepdims=True)))
        return floats(np.sqrt(weights @ std[rows] ** 2 / weights.sum(axis=1, keepdims=True)))

    def measured(self, y: Data) -> tuple[Array, Array]:
        return self.values[self.near], vectors.vector(y, "y", len(self.values))[self.near]


def can_slice(column: frames.Column) -> bool:
    return column.dtype != object and len(np.unique(column[~frames.gaps(column)])) > 1


def _position(column: str | int | None, labels: list[str]) -> int:
    if column is None and len(labels) > 1:
        raise InputError(f"Name the column to draw along: one of {frames.quoted(labels)}.")
    if isinstance(column, str):
        return labels.index(names.resolve(column, labels, "column"))
    if not 0 <= (column or 0) < len(labels):
        raise InputError(f"column is {column}, but X has {len(labels)} columns.")
    return column or 0


def _distances(columns: list[frames.Column], row: int | None) -> Array | np.float64:
    """Squared, in standard deviations, from a row or from the middle. A gap counts as far."""
    total = np.float64(0)
    for column in columns:
        known = column[~frames.gaps(column)]
        if not len(known):
            continue
        if column.dtype == object:
            total = total + (column != (pd.Series(known).mode()[0] if row is None else column[row]))
        else:
            centre = np.median(known) if row is None else column[row]
            total = total + np.nan_to_num(((column - centre) / spread(known)) ** 2, nan=9.0)
    return total
