"""The prediction at one setting, and each target's curve along every input through it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from halfwidth.core.arrays import Array, Mask, floats
from halfwidth.core.errors import InputError
from halfwidth.workflows.exploring.controls import Control
from halfwidth.workflows.exploring.explorer import Explorer
from halfwidth.workflows.exploring.predictions import Predictions, predicted
from halfwidth.workflows.predicting.batches import Asked

# Budgets of time: the points of all the curves together, and the fewest and most of one.
_POINTS, _FEWEST, _MOST = 400, 9, 120
# The same for lists. Among more molecules than this, only the one that is set is predicted.
_MOST_CATEGORIES, _MOST_MOLECULES = 500, 48
_NEAREST = 3  # as many drawings as fit side by side

Change: TypeAlias = Literal["slid", "typed", "rescaled"]
"""How the others respond. What is slid stops where they can make no more room. What is typed is
never altered. To rescale is to bring each mixture to its total."""


@dataclass(frozen=True, eq=False)
class Curve:
    """`values` are the codes of one input. A curve of numbers has them in rising order."""

    values: Array
    predictions: Predictions


@dataclass(frozen=True)
class Imbalance:
    """The `formula` of some `inputs` is `value`, where the data always had `expected`."""

    formula: str
    inputs: list[str]
    value: float
    expected: float


@dataclass(frozen=True, eq=False)
class Profile:
    """The answer for one `row`, in which the other inputs have followed those that were moved.

    Attributes:
        here: The predictions for that row alone, and `note` is what `predict` says of it.
        curves: One for each input, or none if they were not asked for.
        nearest: For each input that is a molecule, the known ones that are most like it.
    """

    row: dict[str, Any]
    here: Predictions
    note: str
    imbalances: list[Imbalance]
    curves: list[Curve]
    nearest: dict[str, list[dict[str, Any]]]


def profile(
    explorer: Explorer,
    row: Mapping[str, Any],
    asked: Asked,
    *,
    moved: Sequence[str] = (),
    change: Change = "slid",
    held: Sequence[str] = (),
    kept: Sequence[str] = (),
    blocks: Mapping[str, str] | None = None,
    with_curves: bool = True,
) -> Profile:
    """`held` inputs never follow another. Those that are `kept` do not follow this change."""
    explorer, given = explorer.at(row)
    is_held, blocks = explorer.mask(held), blocks or {}
    point = _changed(explorer, given, moved, change, is_held | explorer.mask(kept))
    lines = _lines(explorer, point, is_held) if with_curves else []
    # Chances are needed at the setting alone, and that of several specs at once is costly.
    is_apart = len(asked.specs) > 1 and with_curves
    everywhere = replace(asked, specs={}) if is_apart else asked
    found, note = predicted(explorer, np.vstack([point, *lines]), blocks, everywhere)
    here = found[:1]
    if is_apart and not any(np.isnan(band.mean[0]) for band in here.targets.values()):
        here, note = predicted(explorer, point[None], blocks, asked)
    ends = np.cumsum([1, *map(len, lines)])
    curves = [Curve(line[:, j], found[ends[j] : ends[j + 1]]) for j, line in enumerate(lines)]
    imbalances = _imbalances(explorer, point)
    return Profile(explorer.row(point), here, note, imbalances, curves, _nearest(explorer, point))


def by_swing(explorer: Explorer, level: float) -> list[str]:
    """The inputs, first those along which some target changes most inside the data."""
    try:
        curves = profile(explorer, explorer.start, Asked(level, {})).curves
    except ValueError:  # A pipeline's own steps may refuse the end of a slider.
        return explorer.names
    swings = np.zeros((len(explorer.bundle.targets), len(curves)))
    for j, curve in enumerate(curves):
        for k, band in enumerate(curve.predictions.targets.values()):
            means = band.mean[curve.predictions.is_inside & np.isfinite(band.mean)]
            swings[k, j] = np.ptp(means) if len(means) else 0
    widest = swings.max(axis=1, keepdims=True)
    shares = (swings / np.where(widest > 0, widest, 1)).max(axis=0)
    return [explorer.names[j] for j in np.argsort(-shares, kind="stable")]


def _changed(
    explorer: Explorer, given: Array, moved: Sequence[str], change: Change, held: Mask
) -> Array:
    ties, positions = explorer.ties, explorer.positions(moved)
    if change == "rescaled":
        point = ties.rescaled(given, held)
        if ties.breaks(point[None])[0]:
            raise InputError("The held inputs leave no way to reach the total. Release one.")
    elif positions:
        gives_way = change == "slid" and len(positions) == 1
        point = ties.followed(given[None], positions, held, gives_way=gives_way)[0]
    else:
        return given
    return ties.rounded(point, given)


def _lines(explorer: Explorer, point: Array, held: Mask) -> list[Array]:
    """For each input, the points of its curve."""
    ties, lines = explorer.ties, []
    count = int(np.clip(_POINTS // len(point), _FEWEST, _MOST))
    # The curves of a mixture that is off its total would not pass through the setting.
    off = {j for own in ties.relations if ties.breaks(point[None], [own])[0] for j in own.columns}
    for j, control in enumerate(explorer.controls):
        grid = _grid(control, point[j], count)
        line = np.tile(point, (len(grid), 1))
        line[:, j] = grid
        if ties.touches(j) and j not in off:
            line = ties.followed(line, [j], held, gives_way=True)
            line[grid == point[j]] = point
            line = line[np.unique(line[:, j], return_index=True)[1]]
        lines.append(line)
    return lines


def _grid(control: Control, value: float, count: int) -> Array:
    """It holds the current value, so that the curve passes through the result."""
    if control.categories is not None:
        listed = min(len(control.categories), _MOST_CATEGORIES)
        if control.kind == "molecule" and listed > _MOST_MOLECULES:
            listed = 0
        return floats(np.union1d(np.arange(listed), value))
    if control.least is None or control.most is None:
        return floats([value])
    grid = control.spread(count - 1, control.least, control.most)
    return floats(np.union1d(grid, np.clip(value, control.least, control.most)))


def _imbalances(explorer: Explorer, point: Array) -> list[Imbalance]:
    labels = [control.label for control in explorer.controls]
    return [
        Imbalance(
            own.formula(labels),
            [explorer.names[j] for j in own.columns],
            float(point[own.columns] @ own.weights),
            own.usual[0],
        )
        for own in explorer.ties.relations
        if explorer.ties.breaks(point[None], [own])[0]
    ]


def _nearest(explorer: Explorer, point: Array) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {name: [] for name in explorer.molecules}
    if found and (domain := explorer.bundle.domain) is not None:
        table = domain.nearest_molecules(explorer.frame(point[None], {}), _NEAREST)
        for own in table.itertuples():
            found[own.input].append({"molecule": own.known, "similarity": own.similarity})
    return found
