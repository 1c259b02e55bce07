"""An equation's text, with each of its names settled as a column or as a constant."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.core.formulas.parser import parse_equation
from halfwidth.core.formulas.tree import (
    Call,
    Constant,
    Expression,
    Name,
    Node,
    Power,
    Product,
    names_in,
    rewritten,
    walk,
)
from halfwidth.core.messages import argument
from halfwidth.equations.spelling import column_named, resembled_column

_WHERE = "The equation"
_BY_POSITION = re.compile(r"x(\d+)")


@dataclass(frozen=True, eq=False)
class Formula:
    """What an equation's text means for a table with given columns.

    Attributes:
        text: As it was typed.
        inputs, target: The table's columns, and the name of the result if it has one.
        meanings: The column for each name that stands for one.
        constants: The other names, in the order of the text.
        per: For a constant that has a value for each category, the column of those categories.
    """

    text: str
    inputs: list[str]
    target: str | None
    meanings: dict[str, str]
    constants: list[str]
    per: dict[str, str]

    @classmethod
    def read(
        cls,
        text: str,
        columns: Sequence[str],
        target: str | None = None,
        constants: Collection[str] = (),
    ) -> "Formula":
        """A name that resembles a column is refused, unless it is among the declared `constants`.

        If the text names no column, x0, x1 and so on stand for the columns by position.
        """
        if not isinstance(text, str) or not text.strip():
            raise InputError(
                f'An equation must be text, such as "top * conc / (half + conc)"; got {text!r}.'
            )
        left, right = _parsed(text, columns, target)
        declared = {str(key).partition("[")[0].strip() for key in constants}
        per = _categories_of(right, columns)
        typed = list(dict.fromkeys(name.typed for name in names_in(right)))
        meant = _columns_meant(typed, columns, declared | {*per})
        unknown = [name for name in typed if name not in meant]
        for name in unknown:
            if name not in declared:
                _refuse_if_no_constant(name, right, columns, {*meant.values()}, target)
        if not meant:
            meant = _by_position([name for name in unknown if name not in declared], columns)
        if not meant and not per:
            raise InputError(
                f"{_WHERE} uses no column, and would take {quoted(unknown) or 'nothing'} for its "
                f"constants. The columns are {quoted(columns)}."
            )
        _check_left_side(left, columns, target)
        return cls(text, list(columns), target, meant, [n for n in typed if n not in meant], per)

    @staticmethod
    def target_of(text: str, targets: Sequence[str]) -> str | None:
        """The one of these results that its left side names. None if it has none, or a plain y."""
        result = _result_of(parse_equation(text, _WHERE, targets)[0])
        if result is None or (result == "y" and "y" not in targets):
            return None
        return names.resolve(result, targets, f"{_WHERE}'s left side", "result")

    @property
    def columns(self) -> list[str]:
        """Those that it uses."""
        return list(dict.fromkeys([*self.meanings.values(), *self.per.values()]))

    @property
    def left_out(self) -> list[str]:
        return [column for column in self.inputs if column not in self.columns]

    @cached_property
    def _sides(self) -> tuple[Expression | None, Expression]:
        return _parsed(self.text, self.inputs, self.target)

    @property
    def is_logarithmic(self) -> bool:
        """Whether the text gives the logarithm of the result."""
        return isinstance(self._sides[0], Call)

    @cached_property
    def expression(self) -> Expression:
        """The result, or its natural logarithm, with the columns by their full names."""

        def resolved(node: Node) -> Node | None:
            if not isinstance(node, Name):
                return None
            return Name(self.meanings.get(node.typed, node.typed), start=node.start)

        left, right = self._sides[0], rewritten(self._sides[1], resolved)
        if isinstance(left, Call) and left.function == "log10":
            return Product((Constant(math.log(10)), right))
        return right


def _parsed(
    text: str, columns: Sequence[str], target: str | None
) -> tuple[Expression | None, Expression]:
    return parse_equation(text, _WHERE, [*columns, target] if target else columns)


def _categories_of(right: Expression, columns: Sequence[str]) -> dict[str, str]:
    """A constant has its brackets wherever it stands, so that the text reads as it is meant."""
    found = dict[str, str | None]()
    for name in names_in(right):
        if name.per is not None and name.typed in columns:
            raise InputError(f'{_WHERE} has square brackets after "{name.typed}", a column.')
        column = name.per and names.resolve(name.per, columns, f"{_WHERE}'s {name.typed}[...]")
        if found.setdefault(name.typed, column) != column:
            raise InputError(
                f'{_WHERE} has "{name.typed}" with different square brackets, or with and without. '
                "Write it the same way throughout, or use two names."
            )
    return {name: column for name, column in found.items() if column is not None}


def _columns_meant(typed: list[str], columns: Sequence[str], declared: set[str]) -> dict[str, str]:
    """Where a column is spelt exactly, another spelling of it is a constant, as K is beside k."""
    if clashes := sorted(declared.intersection(columns, typed)):
        raise InputError(
            f'"{clashes[0]}" is a column, so it can have no start and no bounds. If the equation '
            "has a constant of that name, rename the constant."
        )
    others = [column for column in columns if column not in typed]
    found = {
        name: name if name in columns else column_named(name, others)
        for name in typed
        if name not in declared
    }
    return {name: column for name, column in found.items() if column is not None}


def _refuse_if_no_constant(
    name: str, right: Expression, columns: Sequence[str], used: set[str], target: str | None
) -> None:
    otherwise = "If it is a constant, give it a start, as in " + argument("start", {name: 1}) + "."
    if target is not None and name == target:
        raise InputError(
            f'{_WHERE} has the result, "{name}", on its right side. Solve it for the result. '
            + otherwise
        )
    if (column := resembled_column(name, columns, used)) is not None:
        spelt = column if column.isidentifier() else f"`{column}`"
        raise InputError(
            f'{_WHERE} has "{name}", which is no column. Did you mean {spelt}? ' + otherwise
        )
    if not name.isidentifier():
        raise InputError(
            f'{_WHERE} has "{name}", which is no column. The columns are {quoted(columns)}. A '
            "constant's name is one word, and a product needs its *."
        )
    if name == "e" and any(isinstance(n, Power) and n.base == Name("e") for n in walk(right)):
        raise InputError(
            f'{_WHERE} would estimate "e" like any other name. Write exp(x) for e^x. ' + otherwise
        )


def _by_position(typed: list[str], columns: Sequence[str]) -> dict[str, str]:
    places = {name: int(match[1]) for name in typed if (match := _BY_POSITION.fullmatch(name))}
    for name, place in places.items():
        if place >= len(columns):
            raise InputError(
                f'{_WHERE} has "{name}", but X has {len(columns)} feature(s), counted from x0.'
            )
    return {name: columns[place] for name, place in places.items()}


def _result_of(left: Expression | None) -> str | None:
    match left:
        case None:
            return None
        case (Name() as result) | Call("log" | "log10", (Name() as result,)):
            return result.typed
    raise InputError(
        f"{_WHERE}'s left side can be the result, its log or its log10. Solve it for one of those."
    )


def _check_left_side(left: Expression | None, columns: Sequence[str], target: str | None) -> None:
    if (name := _result_of(left)) is None:
        return
    if name in columns:
        raise InputError(f'{_WHERE} is for "{name}", which is an input and not the result.')
    if target and name != "y" and not names.matches(name, [target]):
        raise InputError(f'{_WHERE} is for "{name}", but the result is "{target}".')
