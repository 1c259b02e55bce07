"""Linear expressions and rules as users type them. They are parsed, and never evaluated."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from halfwidth.core import names
from halfwidth.core.arrays import Array
from halfwidth.core.errors import InputError

_LONGEST = 4000  # characters: room for a price on each of a hundred inputs
_WORD = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    rf"\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|`(?P<quoted>[^`]+)`"
    rf"|(?P<words>{_WORD}(?: +{_WORD})*)|(?P<mark><=|>=|==|[-+*/()<>=≤≥−×·])|(?P<other>\S))"
)
_MARKS = {"=": "==", "≤": "<=", "≥": ">=", "−": "-", "×": "*", "·": "*"}
_HINTS = {
    ",": "Write numbers with a decimal point and no comma, and give each rule on its own.",
    "%": "Write the number in the column's own units, such as 0.3 or 30.",
}
_BACKTICKS = "A name with brackets or signs in it goes in backticks, as in `Water (kg/m3)`."


@dataclass(frozen=True)
class Linear:
    """The sum of each name, as it was typed, times its factor, plus `constant`."""

    terms: dict[str, float] = field(default_factory=dict)
    constant: float = 0.0

    def plus(self, other: "Linear") -> "Linear":
        both = self.terms | other.terms
        terms = {name: self.terms.get(name, 0) + other.terms.get(name, 0) for name in both}
        return Linear(terms, self.constant + other.constant)

    def times(self, factor: float) -> "Linear":
        return Linear({n: f * factor for n, f in self.terms.items()}, self.constant * factor)

    def weights(self, columns: Sequence[str], where: str) -> Array:
        """A factor for each of the `columns`."""
        weights = np.zeros(len(columns))
        for typed, factor in self.terms.items():
            weights[columns.index(names.resolve(typed, columns, where, "input"))] += factor
        return weights


ONE = Linear(constant=1.0)


@dataclass(frozen=True)
class Comparison:
    """`top` / `bottom` is at most 0, below 0 or equal to 0, as `sign` says: "<=", "<" or "="."""

    text: str
    top: Linear
    bottom: Linear
    sign: str


def parse_linear(text: str, where: str) -> Linear:
    tree, typed = _tree(text, where)
    top, bottom = _fraction(tree, typed, where)
    if bottom.terms or not top.terms:
        raise InputError(f"{where} must be linear in the inputs, such as 0.12*cement + 0.05*slag.")
    return top


def parse_rule(text: str) -> list[Comparison]:
    """A chain such as 0.3 <= a / b <= 0.5 gives one comparison for each sign."""
    where = f'The rule "{text}"'
    tree, typed = _tree(text, where)
    if not isinstance(tree, ast.Compare):
        raise InputError(f"{where} compares nothing. Write it like cement + slag <= 500.")
    sides, found = [tree.left, *tree.comparators], []
    for left, mark, right in zip(sides, tree.ops, sides[1:], strict=False):
        low, high = (right, left) if isinstance(mark, ast.Gt | ast.GtE) else (left, right)
        top, bottom = _fraction(ast.BinOp(low, ast.Sub(), high), typed, where)
        sign = (
            "=" if isinstance(mark, ast.Eq) else "<" if isinstance(mark, ast.Lt | ast.Gt) else "<="
        )
        found.append(Comparison(text, top, bottom, sign))
    return found


def _tree(text: str, where: str) -> tuple[ast.expr, list[str]]:
    """Python's parser sees only numbers, signs and v0, v1 and so on, which stand for the names."""
    if not isinstance(text, str):
        raise InputError(f"A rule or a goal must be text; got {text!r}.")
    if len(text) > _LONGEST:
        raise InputError(f"A rule or a goal can have {_LONGEST:,} characters; got {len(text):,}.")
    pieces, typed, before = list[str](), list[str](), None
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup or ""
        if kind == "other":
            raise InputError(
                f'{where} cannot hold "{token[kind]}". {_HINTS.get(token[kind], _BACKTICKS)}'
            )
        if before == "number" and (kind in ("quoted", "words") or token[kind] == "("):
            pieces.append("*")
        if kind in ("quoted", "words"):
            pieces.append(f"v{len(typed)}")
            typed.append(token[kind])
        elif kind == "number":
            pieces.append(f"{token[kind]}." if token[kind].isdigit() else token[kind])
        else:
            pieces.append(_MARKS.get(token[kind], token[kind]))
        before = kind
    try:
        return ast.parse(" ".join(pieces), mode="eval").body, typed
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise InputError(f"{where} is not understood. {_BACKTICKS}") from error


def _fraction(tree: ast.expr, typed: list[str], where: str) -> tuple[Linear, Linear]:
    """The expression as one linear sum over another, which is `ONE` unless it holds an input."""
    refusal = (
        f"{where} is not understood: it can add inputs, multiply them by numbers, and divide one "
        f"such sum by another. {_BACKTICKS}"
    )

    def product(a: Linear, b: Linear) -> Linear:
        if a.terms and b.terms:
            raise InputError(refusal)
        return a.times(b.constant) if a.terms else b.times(a.constant)

    def read(node: ast.expr) -> tuple[Linear, Linear]:
        match node:
            case ast.Constant(value=float(number)):
                return Linear(constant=number), ONE
            case ast.Name(id=name):
                return Linear({typed[int(name[1:])]: 1.0}), ONE
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as mark, operand=operand):
                top, bottom = read(operand)
                return top.times(-1 if isinstance(mark, ast.USub) else 1), bottom
            case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div() as mark):
                (a, b), (c, d) = read(node.left), read(node.right)
                if isinstance(mark, ast.Mult | ast.Div):
                    c, d = (d, c) if isinstance(mark, ast.Div) else (c, d)
                    return _reduced(product(a, c), product(b, d), where)
                c = c.times(-1 if isinstance(mark, ast.Sub) else 1)
                return (
                    (a.plus(c), b) if b == d else (product(a, d).plus(product(c, b)), product(b, d))
                )
        raise InputError(refusal)

    try:
        top, bottom = read(tree)
    except RecursionError as error:
        raise InputError(f"{where} has too many parts.") from error
    if not np.isfinite([*top.terms.values(), top.constant, *bottom.terms.values()]).all():
        raise InputError(f"{where} holds a number that is too large.")
    return top, bottom


def _reduced(top: Linear, bottom: Linear, where: str) -> tuple[Linear, Linear]:
    if bottom.terms:
        return top, bottom
    if not bottom.constant:
        raise InputError(f"{where} divides by zero.")
    return top.times(1 / bottom.constant), ONE
