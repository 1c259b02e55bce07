"""Recipes to compare: those that a search finds, and pinned ones under today's model and goal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from halfwidth.core import names
from halfwidth.core.arguments import check_level
from halfwidth.core.errors import InputError, UnavailableError
from halfwidth.core.findings import Finding, quoted
from halfwidth.core.messages import message_of
from halfwidth.design.judging import judged_recipes
from halfwidth.storage.model_file import Bundle
from halfwidth.tables.reading import Reading
from halfwidth.tables.table import Table
from halfwidth.tables.writing import Column, Columns, encoded
from halfwidth.workflows import applying, models
from halfwidth.workflows.deciding import pins as pin_file
from halfwidth.workflows.deciding.comparison import Comparison, Recipe
from halfwidth.workflows.deciding.pins import Pin
from halfwidth.workflows.goals import goal_and_space
from halfwidth.workflows.log import logged
from halfwidth.workflows.optimizing import optimize
from halfwidth.workflows.recipes import as_columns

_UNDEFINED = "the model's equation has no value here"


@dataclass(frozen=True)
class Compared:
    """Recipes side by side. `sheets` has them as a file, by its suffix."""

    comparison: Comparison
    findings: Sequence[Finding]
    sheets: Mapping[str, bytes]


def found(bundle: Bundle, given: Mapping[str, Any]) -> Compared:
    """What `optimize` finds with the arguments that are `given`."""
    result = optimize(models.model_of(replace(bundle)), **given)
    inputs, targets = applying.input_names(bundle), result.targets
    comparison = Comparison.of(result.table, inputs, targets, given, result.level)
    return Compared(
        comparison, result.findings, as_sheets(as_columns(result.table, targets, None, {}))
    )


def pinned(bundle: Bundle, pins: Sequence[Pin], given: Mapping[str, Any]) -> Compared:
    """A recipe for each pin, under the goal and the space among the arguments of `optimize`.

    No value is ever made up. A pin that the model cannot read keeps its own, and gets no figures
    but a note that says why.
    """
    inputs, level = applying.input_names(bundle), check_level(given.get("level") or bundle.level)
    readable, notes = dict[int, pd.DataFrame](), dict[int, str]()
    with logged(None) as log:
        models.warn_if_stale(bundle, log)
        for k, pin in enumerate(pins):
            try:
                readable[k] = _inputs_of(pin, bundle)
            except InputError as error:
                notes[k] = message_of(error)
        comparison, judged = Comparison([], [], [], [], level, []), dict[int, Recipe]()
        figures = dict[str, Column]()
        try:
            table = _judged(bundle, readable, given, level)
        except InputError as error:
            table = _judged(bundle, readable, {}, level)
            said = "These figures go without the goal, which does not fit the model. "
            log.warn("goal_left_out", said + message_of(error))
        if len(table):
            comparison = Comparison.of(table, inputs, bundle.targets, given, level)
            judged = dict(zip(table.index, comparison.recipes, strict=True))
            every = table.iloc[:, len(inputs) :].reindex(range(len(pins)))
            figures = as_columns(every, bundle.targets, None, {})
    recipes = [
        _with_own_values(judged[k], pin, inputs)
        if k in judged
        else Recipe(pin.cells, note=notes.get(k, _UNDEFINED))
        for k, pin in enumerate(pins)
    ]
    settings = list(dict.fromkeys([*inputs, *(name for own in recipes for name in own.settings)]))
    figures["note"] = Column.of([recipe.note for recipe in recipes])
    values = {
        header: Column.of([recipe.settings.get(name) for recipe in recipes])
        for name, header in zip(settings, names.apart_from(settings, list(figures)), strict=True)
    }
    return Compared(
        replace(comparison, settings=settings, recipes=recipes),
        log.findings,
        as_sheets({**pin_file.name_column(pins), **values, **figures}),
    )


def as_sheets(columns: Columns, sheet: Table | None = None) -> dict[str, bytes]:
    """As a workbook and as CSV. Rows that are to join a `sheet` are written as its own are."""
    return {
        suffix: b"".join(encoded(Path(f"sheet.{suffix}"), [columns], sheet))
        for suffix in ("xlsx", "csv")
    }


def _inputs_of(pin: Pin, bundle: Bundle) -> pd.DataFrame:
    cells, inputs = pin.cells, applying.input_names(bundle)
    own = {name: names.matches(name, list(cells), by_start=False) for name in inputs}
    if lacking := [name for name in inputs if not own[name]]:
        raise InputError(f"it has no value for {quoted(lacking)}, which the model now needs")
    frame = pd.DataFrame({name: [cells[own[name][0]]] for name in inputs})
    try:
        return applying.inputs(bundle, Table.read(frame, applying.as_in_fit(Reading(), bundle)))
    except InputError as error:
        raise InputError("the model cannot read it. " + message_of(error)) from error


def _judged(
    bundle: Bundle, rows: Mapping[int, pd.DataFrame], given: Mapping[str, Any], level: float
) -> pd.DataFrame:
    if not rows:
        return pd.DataFrame()
    recipes = pd.concat(rows.values()).set_axis(list(rows))
    numeric = applying.numeric_inputs(bundle)
    recipes = recipes.astype({name: "category" for name in recipes if name not in numeric})
    goal, space = goal_and_space(given, [*bundle.targets, *recipes], numeric)
    x_std = dict(given.get("x_std") or {}) or None
    try:
        return judged_recipes(bundle.model, recipes, goal, space, x_std, level, bundle.domain)
    except UnavailableError as error:
        raise InputError(applying.NO_CHANCES) from error


def _with_own_values(recipe: Recipe, pin: Pin, inputs: Sequence[str]) -> Recipe:
    """With those that the model has no use for."""
    unused = {
        name: value
        for name, value in pin.cells.items()
        if not names.matches(name, inputs, by_start=False)
    }
    if not unused:
        return recipe
    note = f"the model does not use {quoted(list(unused))}"
    return replace(
        recipe,
        settings={**recipe.settings, **unused},
        note="; ".join(filter(None, [recipe.note, note])),
    )
