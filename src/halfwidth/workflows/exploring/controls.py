"""The range over which one input can be explored, and its values as JSON has them."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, floats
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.data import frames
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.category import Category
from halfwidth.data.kinds.date import LATEST_SECOND, Date
from halfwidth.data.kinds.duration import Duration
from halfwidth.data.kinds.molecule import Molecule
from halfwidth.data.kinds.number import Number
from halfwidth.workflows.exploring.labels import Label

# Chosen by eye: how far a slider passes each end of the data, its steps, and its histogram's bars.
_OVERHANG, _STEPS, _BARS = 0.2, 200, 24
# The same for a slider by decades: at most twice beyond the data, and 2.3% a step.
_MOST_DECADES_BEYOND, _DECADES_A_STEP = 0.3, 0.01
_MOST_MOLECULES = 200  # a judgement: as many as anyone would look through in a list
_SECONDS_IN_A_MINUTE, _SECONDS_IN_A_DAY = 60, 86_400


@dataclass(frozen=True)
class Control:
    """The data lie from `low` to `high`, and the slider runs from `least` to `most`.

    All four are codes, so a date's are seconds. They are None for text, and if the model does not
    remember its data. If it `is_log`, the slider and the histogram go by decades, and `step` is in
    decades too. A molecule may be any, and its `categories` are only some to choose from.
    """

    name: str
    label: str
    unit: str
    kind: Literal["number", "date", "text", "molecule"]
    categories: list[str] | None = None
    low: float | None = None
    high: float | None = None
    least: float | None = None
    most: float | None = None
    step: float | None = None
    histogram: list[int] | None = None
    is_log: bool = False
    is_whole: bool = False

    @classmethod
    def of(cls, name: str, label: Label, kind: Kind, sample: frames.Column) -> "Control":
        if isinstance(kind, Molecule):
            levels = kind.possible_levels
            offered = levels[:: len(levels) // _MOST_MOLECULES + 1]
            return cls(name, label.text, label.unit, "molecule", offered)
        if isinstance(kind, Category) and kind.levels:
            return cls(name, label.text, label.unit, "text", kind.possible_levels)
        unit = "s" if isinstance(kind, Duration) else label.unit
        plain = cls(name, label.text, unit, "date" if isinstance(kind, Date) else "number")
        if kind.ends is None:
            return plain
        (low, high), known = kind.ends, floats(sample[~frames.gaps(sample)])
        is_whole = isinstance(kind, Number) and bool(kind.whole)
        ranged = replace(plain, low=low, high=high, is_whole=is_whole)
        if kind.is_log and 0 < low < high:
            least, most = _ends_by_decades(low, high, is_whole=is_whole)
            bars = _histogram(np.log10(known[known > 0]), math.log10(low), math.log10(high))
            return replace(
                ranged, least=least, most=most, step=_DECADES_A_STEP, histogram=bars, is_log=True
            )
        least, most, step = _even_slider(ranged, low, high, known)
        bars = _histogram(known, low, high)
        return replace(ranged, least=least, most=most, step=step, histogram=bars)

    def spread(self, count: int, least: float, most: float) -> Array:
        """About so many values that can be set, evenly on the slider's scale."""
        found = floats((np.geomspace if self.is_log else np.linspace)(least, most, count))
        if self.is_whole or self.is_switch:
            return np.unique(found.round().clip(math.ceil(least), math.floor(most)))
        return found

    @property
    def is_switch(self) -> bool:
        """Whether the data hold only 0 and 1."""
        return (self.least, self.most, self.step) == (0, 1, 1)

    def rounded(self, codes: Array) -> Array:
        """To a tenth of the slider's step, or to the step itself if nothing lies in between."""
        if self.step is None or self.low == self.high:
            return codes
        if self.is_whole or self.is_switch:
            return codes.round()
        if self.kind == "date":
            return floats(np.round(codes / self.step) * self.step)
        if self.is_log:
            return floats([f"{code:.4g}" for code in codes])
        return codes.round(1 - round(math.log10(self.step))) + 0.0

    def code(self, value: Any) -> float:
        if self.categories is not None:
            if not isinstance(value, str) or value not in self.categories:
                raise InputError(f'"{self.name}" must be one of {quoted(self.categories)}.')
            return self.categories.index(value)
        limit = frames.LARGEST
        if self.kind == "date":
            limit = LATEST_SECOND
            value = Date().typed(value, f'"{self.name}"') if isinstance(value, str) else value
        if type(value) not in (int, float) or not abs(value) <= limit:
            raise InputError(f'"{self.name}" must be a {self.kind} of at most {limit:g} in size.')
        return float(value)

    def value(self, code: float) -> Any:
        """A number, a category, a SMILES, or a date as ISO text."""
        if self.categories is not None:
            return self.categories[int(code)]
        return pd.Timestamp(round(code), unit="s").isoformat() if self.kind == "date" else code


def _even_slider(
    control: Control, low: float, high: float, known: Array
) -> tuple[float, float, float]:
    """Its two ends and its step."""
    if (low, high) == (0, 1) and len(known) and np.isin(known, (0, 1)).all():
        return 0, 1, 1
    if control.kind == "date":
        span = high - low or _SECONDS_IN_A_DAY
        are_days = not (np.append(known, [low, high]) % _SECONDS_IN_A_DAY).any()
        step = float(_SECONDS_IN_A_DAY if are_days else _SECONDS_IN_A_MINUTE)
    else:
        span = high - low or abs(low) or 1
        step = 10.0 ** math.floor(math.log10(span / _STEPS))
        step = max(step, 1.0) if control.is_whole else step
    least = math.floor((low - _OVERHANG * span) / step) * step
    most = math.ceil((high + _OVERHANG * span) / step) * step
    # An input that is never negative in the data is probably an amount.
    least = max(least, 0) if low >= 0 else least
    return float(f"{least:.14g}"), float(f"{most:.14g}"), step


def _ends_by_decades(low: float, high: float, *, is_whole: bool) -> tuple[float, float]:
    """They lie whole numbers of steps from 1, so that a slider stops at every power of ten."""
    overhang = min(_OVERHANG * math.log10(high / low), _MOST_DECADES_BEYOND)
    first = math.floor((math.log10(low) - overhang) / _DECADES_A_STEP)
    last = math.ceil((math.log10(high) + overhang) / _DECADES_A_STEP)
    if is_whole:
        first = max(first, 0)
    return 10 ** (first * _DECADES_A_STEP), 10 ** (last * _DECADES_A_STEP)


def _histogram(values: Array, low: float, high: float) -> list[int] | None:
    if not len(values) or not low < high:
        return None
    return [int(count) for count in np.histogram(values, _BARS, (low, high))[0]]
