"""A frame of recipes or runs, sorted into what is set, what is computed and what is predicted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from halfwidth.core import names
from halfwidth.design.conditions import split_conditions
from halfwidth.design.goal import CHANCE, MISS
from halfwidth.design.results import PARTS
from halfwidth.passfail.failed_runs import WORKS
from halfwidth.workflows.arguments import as_list


@dataclass(frozen=True)
class Predicted:
    """A quantity that has a mean and an interval.

    Attributes:
        name: With its conditions, such as strength[age=28].
        what, at: The same in two parts.
        is_chance: Whether it is a pass or a fail, so that its figures are chances of passing.
    """

    name: str
    what: str
    at: Mapping[str, float | str]
    is_chance: bool


@dataclass(frozen=True)
class Recipe:
    """One recipe or run. What is not known is None or NaN.

    Attributes:
        settings: By input, and by any other column of a candidate.
        computed: The value of each formula of inputs, such as a cost.
        predicted: By quantity, its "mean", "lower" and "upper".
        misses: By quantity that has a value to match, the root mean square of its miss.
    """

    settings: Mapping[str, Any]
    computed: Mapping[str, float] = field(default_factory=dict)
    predicted: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    misses: Mapping[str, float] = field(default_factory=dict)
    p_spec: float | None = None
    p_works: float | None = None
    in_domain: bool | None = None
    note: str = ""


@dataclass(frozen=True)
class Comparison:
    """Recipes side by side.

    Attributes:
        settings, computed, predicted: The keys of those of each `Recipe`, in order.
        goals: Those among them that are to be made large, small or near a value, and "p_spec".
        level: The coverage of the intervals.
    """

    settings: Sequence[str]
    computed: Sequence[str]
    predicted: Sequence[Predicted]
    goals: Sequence[str]
    level: float
    recipes: Sequence[Recipe]

    @classmethod
    def of(
        cls,
        found: pd.DataFrame,
        inputs: Sequence[str],
        targets: Sequence[str],
        given: Mapping[str, Any],
        level: float,
    ) -> "Comparison":
        """`found` is as from `optimize` or `suggest`, for the arguments that were `given`."""
        columns = list(found)
        stems = [*targets, *found.attrs.get("quantities", ())]
        before = columns[: columns.index(f"{stems[0]}_mean" if stems else CHANCE)]
        aims = [own.strip() for way in ("minimize", "maximize") for own in as_list(given.get(way))]
        aims += list(given.get("match", {}))
        misses = [n for n in before if n.endswith(MISS) and n.removesuffix(MISS) in stems + before]
        formulas = [*given.get("define", {}), *aims, *map(str.strip, given.get("spec", {}))]
        computed = [name for name in before if name in formulas and name not in inputs]
        # An input with the name of a result, such as "note", was set apart in the frame.
        settings = {
            name: stem if (stem := name.removesuffix(" (input)")) in columns else name
            for name in before
            if name not in (*computed, *misses)
        }
        predicted = _predicted(found, targets)
        shown = [*computed, *(own.name for own in predicted), *settings.values(), CHANCE]
        goals = [own[0] for typed in aims if len(own := names.matches(typed, shown)) == 1]
        recipes = [
            Recipe(
                {name: _cell(row[column]) for column, name in settings.items()},
                {name: row[name] for name in computed},
                {own.name: {p: row[f"{own.name}_{p}"] for p in PARTS} for own in predicted},
                {name.removesuffix(MISS): row[name] for name in misses},
                row[CHANCE],
                row.get(WORKS),
                _cell(row["in_domain"]),
                row["note"],
            )
            for row in found.to_dict("records")
        ]
        return cls(list(settings.values()), computed, predicted, goals, level, recipes)


def _predicted(found: pd.DataFrame, targets: Sequence[str]) -> list[Predicted]:
    """A target that the goal names under conditions is shown under those only."""
    further = {name: split_conditions(name, targets) for name in found.attrs.get("quantities", ())}
    conditioned = {own.typed for own in further.values() if own.at}
    plain = [name for name in targets if name not in conditioned or name + MISS in found]
    pass_fail, each = found.attrs.get("pass_fail", ()), []
    for name in dict.fromkeys([*plain, *further]):
        if found[f"{name}_mean"].notna().any():
            own = further.get(name)
            what, at = (name, {}) if own is None else (own.typed, dict(own.at))
            each.append(Predicted(name, what, at, name in pass_fail))
    return each


def _cell(value: Any) -> Any:
    """Durations are in seconds, as they are read."""
    if isinstance(value, pd.Timedelta):
        return value.total_seconds()
    return None if pd.isna(value) else value
