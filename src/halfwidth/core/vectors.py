"""Checks on arguments that hold one value for each row: targets, spreads and groups."""

from typing import Any

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Data, Index, Mask, floats
from halfwidth.core.errors import InputError, InputTypeError, warn


def numbers(values: Data, name: str) -> Array:
    """A new float array of the same shape, with NaN for gaps. Rows count from 0."""
    try:
        raw = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} has rows of different lengths.") from error
    if raw.dtype.kind == "c":
        raise InputError(f"Complex data not supported, and {name} is complex.")
    if raw.dtype == object and pd.api.types.infer_dtype(raw.ravel()) == "timedelta":
        raw = pd.to_timedelta(raw.ravel()).to_numpy().reshape(raw.shape)
    if raw.dtype.kind in "mM":
        what = "durations" if raw.dtype.kind == "m" else "dates, counted from 1970"
        warn(f"{name} holds {what}, which were taken in seconds.", depth=2)
        raw = (raw if raw.dtype.kind == "m" else raw - np.datetime64(0, "s")) / np.timedelta64(
            1, "s"
        )
    if raw.dtype.kind in "OUST":
        raw = np.where(pd.isna(raw), np.nan, raw.astype(object))
    try:
        result = raw.astype(np.float64)
    except (ValueError, TypeError) as error:
        cells = np.ndenumerate(np.atleast_1d(raw))
        (row, *_), cell = next(item for item in cells if not is_number(item[1]))
        if isinstance(cell, str):
            raise InputError(f'{name}, row {row}: "{cell}" is not a number.') from error
        raise InputTypeError(f"{name}, row {row}: {error}") from error
    if np.ma.isMaskedArray(values):
        result[np.ma.getmaskarray(values)] = np.nan
    return floats(result)


def is_number(cell: Any) -> bool:
    try:
        float(cell)
    except (ValueError, TypeError):
        return False
    return True


def vector(values: Data, name: str, rows: int | None = None) -> Array:
    """Shape (n,), from (n,) or (n, 1). Where `rows` is known, one number stands for all of them."""
    result = numbers(values, name)
    if result.ndim == 0:
        return np.full(1 if rows is None else rows, result)
    return floats(_one_per_row(result, name, rows))


def _one_per_row(values: np.ndarray[Any, Any], name: str, rows: int | None) -> Any:
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"{name} must hold one value for each row; its shape is {values.shape}.")
    if rows is not None and len(values) != rows:
        raise InputError(f"{name} has {len(values)} values, but there are {rows} rows.")
    return values


def require(good: Mask, values: Array, name: str, demand: str) -> None:
    """Refuse the first row that is not `good`."""
    if not good.all():
        at = tuple(np.argwhere(~good)[0])
        shown = "missing (NaN)" if np.isnan(values[at]) else f"{values[at]:g}"
        raise InputError(f"{name}, row {at[0]} is {shown}. {demand}")


def finite(values: Data, name: str, rows: int | None = None) -> Array:
    result = vector(values, name, rows)
    require(np.isfinite(result), result, name, "Give a finite number, or drop the row.")
    return result


def non_negative(values: Data, name: str, rows: int | None = None) -> Array:
    result = finite(values, name, rows)
    require(result >= 0, result, name, "It cannot be negative.")
    return result


def group_codes(groups: Data, rows: int) -> Index:
    """Number the groups from 0 in the order of their labels. With None, each row is a group."""
    if groups is None:
        return np.arange(rows)
    labels = _one_per_row(np.asarray(groups, dtype=object), "groups", rows)
    codes = pd.factorize(labels, sort=True)[0]
    if (codes < 0).any():
        raise InputError(f"groups, row {codes.argmin()} is missing. Give every row a group.")
    return np.asarray(codes, dtype=np.intp)
