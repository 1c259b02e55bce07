"""Predictions over a plane through one setting: two inputs, or three parts of a mixture."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from halfwidth.core.arrays import Array, Index, Mask, floats
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.workflows.exploring.controls import Control
from halfwidth.workflows.exploring.explorer import Explorer
from halfwidth.workflows.exploring.predictions import Predictions, predicted
from halfwidth.workflows.predicting.batches import Asked

# Budgets of time, with which contours still look smooth: the values along each of two inputs, and
# the steps along a side of a triangle.
_VALUES, _STEPS = 35, 28
_MOST_RUNS = 400  # chosen by eye: more dots would hide the contours
_SLIDER_SHARE = 0.5  # chosen by eye: of a slider's part beyond the data, a plane shows this much


@dataclass(frozen=True, eq=False)
class Contour:
    """A grid of cells, each of which shows one of some points.

    Attributes:
        x, y: The grid. They are two inputs' codes, or run from 0 to 1 across and up a triangle,
            whose corners are the first input at the top, the second at the left, and the third.
        cells: Shape (y, x): the position of each cell's point, or -1 if no recipe lies there. A
            cell beside a triangle shows the point on its edge.
        settings: For each input of the plane, its code at each point.
        runs: The same for some rows of the data.
        floors: For a triangle, each part's value along the side that is opposite its corner.
        likeliest: The point inside the data that is likeliest to meet the specs, if there is one.
    """

    x: Array
    y: Array
    cells: Index
    settings: list[Array]
    predictions: Predictions
    runs: list[Array]
    floors: Array | None
    likeliest: int | None


def contour(
    explorer: Explorer,
    row: Mapping[str, Any],
    axes: Sequence[str],
    asked: Asked,
    *,
    held: Sequence[str] = (),
    blocks: Mapping[str, str] | None = None,
) -> Contour:
    """The other inputs stay as in `row`, unless they are tied to the `axes` and not `held`."""
    explorer, point = explorer.at(row)
    moved, ties, floors = explorer.positions(axes), explorer.ties, None
    controls = [explorer.controls[j] for j in moved]
    if len({*moved}) != len(moved) or len(moved) not in (2, 3):
        raise InputError("Choose two different inputs, or three parts of a mixture.")
    if unranged := [own.label for own in controls if own.least is None]:
        raise InputError(f"A contour needs inputs with a range of numbers, not {quoted(unranged)}.")
    if len(moved) == 2:
        x, y = (_axis(control, point[j]) for control, j in zip(controls, moved, strict=True))
        values = np.column_stack([own.ravel() for own in np.meshgrid(x, y)])
        cells = np.arange(len(values)).reshape(len(y), len(x))
        is_held = explorer.mask(held)
    else:
        total = _total(explorer, point, moved)
        floors = _floors(controls, point[moved], total)
        x, y, cells, shares = _triangle()
        values = _rounded_parts(controls, floors + shares * (total - floors.sum()), total)
        is_held = explorer.mask(held) | _parts(explorer, moved)
    points = np.tile(point, (len(values), 1))
    points[:, moved] = values
    points = ties.followed(points, moved, is_held)
    touched = [own for own in ties.relations if {*own.columns} & {*moved}]
    if (is_possible := ~ties.breaks(points, touched)).sum() <= max(len(x), len(y)):
        raise InputError(
            f"{quoted([own.label for own in controls])} cannot be set apart, since no other part "
            "is free to make room. Release one, or choose other inputs."
        )
    cells = np.where(is_possible, is_possible.cumsum() - 1, -1)[cells]
    points = points[is_possible]
    found = predicted(explorer, points, blocks or {}, asked)[0]
    settings, runs = [points[:, j] for j in moved], _runs(explorer, moved)
    return Contour(x, y, cells, settings, found, runs, floors, _likeliest(found))


def _axis(control: Control, value: float) -> Array:
    """A little beyond the data, and as far as the setting if its slider reaches that."""
    inner, outer = floats([control.low, control.high]), floats([control.least, control.most])
    if control.is_log:
        low, high = inner * (outer / inner) ** _SLIDER_SHARE
    else:
        low, high = inner + (outer - inner) * _SLIDER_SHARE
    low, high = (outer[0] if value < low else low), (outer[1] if value > high else high)
    return np.unique(control.rounded(control.spread(_VALUES, low, high)))


def _parts(explorer: Explorer, moved: Sequence[int]) -> Mask:
    """All the parts of the mixture to which these belong."""
    for own in explorer.ties.mixtures:
        if {*moved} <= {*own.columns}:
            return np.isin(np.arange(len(explorer.controls)), own.columns)
    raise InputError("A triangle needs three parts of one mixture.")


def _total(explorer: Explorer, point: Array, moved: Sequence[int]) -> float:
    """What the mixture's other parts leave for these three."""
    is_part = _parts(explorer, moved)
    whole = next(own.usual[0] for own in explorer.ties.mixtures if is_part[own.columns].all())
    total = float(f"{whole - point[is_part].sum() + point[moved].sum():.12g}")
    if total <= 1e-9 * whole:
        raise InputError("The mixture's other parts leave no room for these three. Lower one.")
    return total


def _floors(controls: Sequence[Control], values: Array, total: float) -> Array:
    """A part that is never small starts above 0, as a mixture's pseudo-components do."""
    least = np.minimum([own.least or 0.0 for own in controls], values.clip(0))
    unit = 10.0 ** math.floor(math.log10(total / 10))
    floors = np.floor(least / unit) * unit
    return floats(floors if floors.sum() < total else np.zeros(3))


def _triangle() -> tuple[Array, Array, Index, Array]:
    """The grid, its cells, and the three shares of each point."""
    up, across = np.indices((_STEPS + 1, 2 * _STEPS + 1))
    across = across.clip(up, 2 * _STEPS - up)
    pairs = np.column_stack([up.ravel(), across.ravel()])
    places, cells = np.unique(pairs, return_inverse=True, axis=0)
    top, right = places[:, 0] / _STEPS, (places[:, 1] - places[:, 0]) / (2 * _STEPS)
    shares = np.column_stack([top, (1 - top - right).clip(0), right])
    x, y = np.linspace(0, 1, 2 * _STEPS + 1), np.linspace(0, 1, _STEPS + 1)
    return x, y, cells.reshape(up.shape), shares


def _rounded_parts(controls: Sequence[Control], values: Array, total: float) -> Array:
    """The largest part of each point takes up what the others lose by rounding."""
    decimals = 3 - math.floor(math.log10(total))
    found = values.round(0 if all(own.is_whole for own in controls) and decimals < 2 else decimals)
    found[np.arange(len(found)), found.argmax(axis=1)] += total - found.sum(axis=1)
    return found.round(decimals + 8)


def _runs(explorer: Explorer, moved: Sequence[int]) -> list[Array]:
    if (domain := explorer.bundle.domain) is None:
        return [np.empty(0) for _ in moved]
    values = np.column_stack([domain._sample().columns[j] for j in moved])
    values = np.unique(values[~np.isnan(values).any(axis=1)], axis=0)
    return list(values[:: len(values) // _MOST_RUNS + 1].T)


def _likeliest(found: Predictions) -> int | None:
    if found.chance is None:
        return None
    chances = np.where(found.is_inside, found.chance, np.nan)
    return None if np.isnan(chances).all() else int(np.nanargmax(chances))
