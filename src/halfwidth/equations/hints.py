"""What the user has said about the constants: where to start, and their bounds."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from halfwidth.core import names, vectors
from halfwidth.core.arrays import Array, floats
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.core.formulas.tree import Name
from halfwidth.core.messages import argument
from halfwidth.equations.law import Law


@dataclass(frozen=True, eq=False)
class Hints:
    """A number for each of a law's `labels`. `start` is NaN where none was given."""

    start: Array
    low: Array
    high: Array

    @classmethod
    def read(cls, law: Law, start: Any, bounds: Any) -> "Hints":
        count = len(law.labels)
        found = cls(np.full(count, np.nan), np.full(count, -np.inf), np.full(count, np.inf))
        for key, places, value in _placed(law, start, "start"):
            if not vectors.is_number(value) or not math.isfinite(float(value)):
                raise InputError(argument("start") + f' needs a number for "{key}"; got {value!r}.')
            found.start[places] = float(value)
        for key, places, ends in _placed(law, bounds, "bounds"):
            found.low[places], found.high[places] = _checked_ends(key, ends)
        if (outside := (found.start < found.low) | (found.start > found.high)).any():
            raise InputError(
                f'The start of "{law.labels[outside.argmax()]}" is outside its bounds.'
            )
        return found

    def clipped(self, theta: Array) -> Array:
        return floats(theta.clip(self.low, self.high))


def declared_constants(start: Any, bounds: Any) -> list[str]:
    for name, given, example in (("start", start, 200), ("bounds", bounds, (0, None))):
        if not isinstance(given, Mapping | None):
            raise InputError(
                argument(name) + f' goes by the constants\' names, as in {{"top": {example}}}; '
                f"got {given!r}."
            )
    return [str(key) for key in (*(start or ()), *(bounds or ()))]


def _placed(law: Law, given: Mapping[str, Any] | None, name: str) -> Iterator[tuple[str, Any, Any]]:
    """What is said of one category comes last, and so overrides what is said of them all."""
    for key, value in sorted((given or {}).items(), key=lambda pair: "[" in str(pair[0])):
        constant, bracket, level = (part.strip() for part in str(key).partition("["))
        if constant not in law.formula.constants or (bracket and constant not in law.formula.per):
            raise InputError(
                argument(name) + f' names "{key}", which is no constant of the equation. '
                f"Its constants are {quoted(law.labels) or 'none'}."
            )
        places = law.places[Name(constant)]
        if bracket:
            column = law.formula.per[constant]
            level, levels = level.removesuffix("]").strip(), law.levels[column]
            spellings = (level, level.partition("=")[2].strip())
            found = [m for own in spellings for m in names.matches(own, levels, by_start=False)]
            if not found:
                raise InputError(
                    argument(name) + f' names "{key}", but "{column}" holds {quoted(levels)}.'
                )
            place = places.start + levels.index(found[0])
            places = slice(place, place + 1)
        yield key, places, value


def _checked_ends(key: str, ends: Any) -> tuple[float, float]:
    is_pair = isinstance(ends, tuple | list | np.ndarray) and len(ends) == 2
    if not is_pair or not all(end is None or vectors.is_number(end) for end in ends):
        raise InputError(
            argument("bounds") + f' needs a pair such as (0, None) for "{key}"; got {ends!r}.'
        )
    low = -math.inf if ends[0] is None else float(ends[0])
    high = math.inf if ends[1] is None else float(ends[1])
    if not low < high:
        raise InputError(
            f'The lower bound of "{key}" must be below its upper one. If its value is known, write '
            "that number in the equation."
        )
    return low, high
