"""The equations that a user gives: whose each is, and what is said of its constants."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.core.formulas.parser import parse_equation
from halfwidth.core.formulas.tree import names_in
from halfwidth.core.messages import argument
from halfwidth.equations.formula import Formula
from halfwidth.tables.roles.declared import Bounds, Declared

_Value = TypeVar("_Value")
_WHERE = "The equation"


@dataclass(frozen=True)
class StatedEquation:
    """A target's equation, with the starts and bounds of its own constants."""

    text: str
    start: Mapping[str, float]
    bounds: Mapping[str, Bounds]
    discrepancy: bool
    relative: bool | None

    @property
    def parameters(self) -> dict[str, Any]:
        """Those of an `Equation`."""
        return {
            "formula": self.text,
            "start": dict(self.start) or None,
            "bounds": dict(self.bounds) or None,
            "discrepancy": self.discrepancy,
            "relative": self.relative,
        }


def result_of(text: str, columns: Sequence[str]) -> str | None:
    """The name on an equation's left side, as it was typed."""
    left, _ = parse_equation(text, _WHERE, columns)
    return None if left is None else next((name.typed for name in names_in(left)), None)


def formula_of(text: str, declared: Declared, columns: Sequence[str]) -> Formula:
    """`columns` are all that its right side may mean, and one of them may be its result."""
    typed = result_of(text, columns)
    result = [] if typed is None else names.matches(typed, columns)[:1]
    others = [name for name in columns if name not in result]
    return Formula.read(text, others, next(iter(result), None), [*declared.start, *declared.bound])


def equations_by_target(
    declared: Declared, targets: Sequence[str], columns: Sequence[str]
) -> dict[str, StatedEquation]:
    """A start or a bound holds in every equation that has a constant of that name."""
    found, constants = dict[str, StatedEquation](), list[str]()
    for text in declared.equation:
        if (target := _target_of(text, targets)) in found:
            raise InputError(argument("equation") + f' is given twice for "{target}".')
        own = formula_of(text, declared, columns).constants
        start, bounds = _among(declared.start, own), _among(declared.bound, own)
        found[target] = StatedEquation(
            text, start, bounds, declared.discrepancy is not False, declared.relative
        )
        constants += own
    for name, given in (("start", declared.start), ("bound", declared.bound)):
        for key in (key for key in given if key not in _among(given, constants)):
            known = quoted(list(dict.fromkeys(constants)))
            raise InputError(argument(name) + f': there is no constant "{key}". There are {known}.')
    return found


def _target_of(text: str, targets: Sequence[str]) -> str:
    if (target := Formula.target_of(text, targets)) is None and len(targets) > 1:
        raise InputError(
            "There are several targets, so say whose this equation is, as in "
            f'"{targets[0]} = {text}".'
        )
    return target or targets[0]


def _among(given: Mapping[str, _Value], constants: Sequence[str]) -> dict[str, _Value]:
    """A key may name one category of a constant, as "top[state=treated]" does."""
    return {key: own for key, own in given.items() if key.partition("[")[0].strip() in constants}
