"""The parts of a formula. An expression has a number for each row, and a condition holds or not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, TypeVar

Sign = Literal["<", "<=", "==", "!="]
Setting = tuple[str, float | str]


@dataclass(frozen=True)
class Constant:
    value: float


@dataclass(frozen=True)
class Text:
    """A category in quotes. It only ever stands on one side of == or !=."""

    value: str


@dataclass(frozen=True)
class Name:
    """A name as it was `typed`, from position `start` of the formula.

    `at` has the columns and values of `strength[age=28]`. In an equation, `per` is the column of
    `top[state]`.
    """

    typed: str
    at: tuple[Setting, ...] = ()
    start: int = field(default=0, compare=False)
    per: str | None = None

    @property
    def label(self) -> str:
        """The name with its settings, in one spelling."""
        said = (f"{c}={v}" if isinstance(v, str) else f"{c}={v:.12g}" for c, v in self.at)
        return f"{self.typed}[{', '.join(said)}]" if self.at else self.typed


@dataclass(frozen=True)
class Sum:
    added: tuple["Expression", ...]
    subtracted: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Product:
    factors: tuple["Expression", ...]
    divisors: tuple["Expression", ...] = ()


@dataclass(frozen=True)
class Power:
    base: "Expression"
    exponent: "Expression"


@dataclass(frozen=True)
class Call:
    """`function` is a key of `functions.FUNCTIONS`."""

    function: str
    arguments: tuple["Expression", ...]


@dataclass(frozen=True)
class Count:
    """How many of the conditions hold. `count(a, b)` has the conditions a != 0 and b != 0."""

    conditions: tuple["Condition", ...]


@dataclass(frozen=True)
class Comparison:
    """a > b is kept as b < a."""

    left: "Expression"
    sign: Sign
    right: "Expression"

    @property
    def difference(self) -> Sum:
        return Sum((self.left,), (self.right,))


@dataclass(frozen=True)
class AllOf:
    conditions: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    """At least one holds. "if p then q" is kept as "not p, or q"."""

    conditions: tuple["Condition", ...]


Expression = Constant | Text | Name | Sum | Product | Power | Call | Count
Condition = Comparison | AllOf | AnyOf
Node = Expression | Condition
_Tree = TypeVar("_Tree", bound=Node)

ZERO = Constant(0.0)


def negation(condition: Condition) -> Condition:
    """By De Morgan's laws, so that a tree needs no node for "not"."""
    if isinstance(condition, Comparison):
        left, sign, right = condition.left, condition.sign, condition.right
        if sign in ("==", "!="):
            return Comparison(left, "!=" if sign == "==" else "==", right)
        return Comparison(right, "<=" if sign == "<" else "<", left)
    negated = tuple(map(negation, condition.conditions))
    return AnyOf(negated) if isinstance(condition, AllOf) else AllOf(negated)


def conjuncts(condition: Condition) -> list[Comparison | AnyOf]:
    """The conditions that must each hold for this one to hold."""
    if isinstance(condition, AllOf):
        return [part for own in condition.conditions for part in conjuncts(own)]
    return [condition]


def walk(tree: Node) -> Iterator[Node]:
    """The tree and all its parts."""
    yield tree
    for own in fields(tree):
        value = getattr(tree, own.name)
        for part in value if isinstance(value, tuple) else (value,):
            if isinstance(part, Node):
                yield from walk(part)


def names_in(tree: Node) -> list[Name]:
    """Each name once, in the order of the text."""
    found = (node for node in walk(tree) if isinstance(node, Name))
    return list(dict.fromkeys(sorted(found, key=lambda name: name.start)))


def rewritten(tree: _Tree, rewrite: Callable[[Node], Node | None]) -> _Tree:
    """A copy in which each part is what `rewrite` gives for it. For None, its parts are asked."""

    def visit(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(visit, part))
        if not isinstance(part, Node):
            return part
        if (new := rewrite(part)) is not None:
            return new
        return replace(part, **{own.name: visit(getattr(part, own.name)) for own in fields(part)})

    found: _Tree = visit(tree)
    return found
