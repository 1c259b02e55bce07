"""The one parser of rules, goals and equations, by recursive descent.

From the loosest to the tightest: if ... then ... else; or; and; not; comparisons and "in"; + and -;
* and /; a sign; ^. A number before a name or a bracket multiplies it.
"""

import difflib
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NoReturn, TypeVar

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.formulas.evaluation import constant_value
from halfwidth.core.formulas.functions import FUNCTIONS
from halfwidth.core.formulas.tokens import Token, tokens_of
from halfwidth.core.formulas.tree import (
    ZERO,
    AllOf,
    AnyOf,
    Call,
    Comparison,
    Condition,
    Constant,
    Count,
    Expression,
    Name,
    Node,
    Power,
    Product,
    Setting,
    Sum,
    Text,
    negation,
    walk,
)

LONGEST = 4000  # characters: room for a price on each of a hundred inputs
# Each level takes a dozen frames of Python's stack, which has a thousand.
DEEPEST = 30
# "else", "in" and a chain of comparisons each repeat a part, so nesting them doubles the tree.
_MOST_PARTS = 20_000
_SHOWN = 20  # the characters that an error shows of the place
_BACKTICKS = "A name with brackets or signs in it goes in backticks, as in `Water (kg/m3)`."
_HINTS = {
    ",": "Write numbers with a decimal point and no comma, and give each rule on its own.",
    "%": "Write the number in the column's own units, such as 0.3 or 30.",
    "&": 'Write "and".',
    "|": 'Write "or", or abs(a - b) for a distance.',
    "!": 'Write "not", or != for "differs from".',
    **dict.fromkeys("`'\"\u2018“", "This quote is never closed."),
}
_SIGNS = ("<", "<=", ">", ">=", "==", "!=")
_Tree = TypeVar("_Tree", bound=Node)
_Item = TypeVar("_Item")


def parse_expression(text: str, where: str, columns: Sequence[str] | None = None) -> Expression:
    """Something with a value, such as "0.12*cement + exp(-k / temp)".

    `where` opens an error's message. `columns` are the names that it may hold, if they are known.
    They only tell a name from a keyword or from pi, and a name that is not among them is no error.
    """
    return _parsed(text, where, columns, _Parser.expression)


def parse_condition(text: str, where: str, columns: Sequence[str] | None = None) -> Condition:
    """Something that holds or not, such as "if a > 0 then b <= 5". See `parse_expression`."""
    return _parsed(text, where, columns, _Parser.condition)


def parse_equation(
    text: str, where: str, columns: Sequence[str]
) -> tuple[Expression | None, Expression]:
    """The two sides of "rate = top[state] * conc / (half + conc)". The left one may be absent."""
    if len(text) > LONGEST:
        raise InputError(f"{where} can have {LONGEST:,} characters; got {len(text):,}.")
    return _EquationParser(text, where, columns, has_keywords=True).sides()


def resolve(name: Name, columns: Sequence[str], where: str, noun: str = "input") -> str:
    """The column that a name means. If there is none, the error has its place and the nearest."""
    return names.resolve(name.typed, columns, f"{where}, at character {name.start + 1}", noun)


def _parsed(
    text: str, where: str, columns: Sequence[str] | None, read: Callable[["_Parser"], _Tree]
) -> _Tree:
    if not isinstance(text, str):
        raise InputError(f"A rule or a goal must be text; got {text!r}.")
    if len(text) > LONGEST:
        raise InputError(f"A rule or a goal can have {LONGEST:,} characters; got {len(text):,}.")
    try:
        return read(_Parser(text, where, columns or (), has_keywords=True))
    except InputError:
        if columns is None:  # A keyword may yet turn out to be a word of some column's name.
            with suppress(InputError):
                return read(_Parser(text, where, (), has_keywords=False))
        raise


class _Parser:
    def __init__(
        self, text: str, where: str, columns: Sequence[str], *, has_keywords: bool
    ) -> None:
        self._text, self._where, self._columns = text, where, columns
        self._tokens = tokens_of(text, columns, has_keywords=has_keywords)
        self._position, self._depth = 0, 0

    def expression(self) -> Expression:
        return self._as_number(self._whole(), self._tokens[0])

    def condition(self) -> Condition:
        if not isinstance(tree := self._whole(), Condition):
            raise InputError(f"{self._where} compares nothing. Write it like cement + slag <= 500.")
        return tree

    def _whole(self) -> Node:
        tree = self._implication()
        if self._next.kind != "end":
            self._unexpected("a sign such as + or <=")
        return tree

    def _implication(self) -> Node:
        if not self._take("if"):
            return self._disjunction()
        with self._nested():
            premise = self._condition_from(self._disjunction)
            self._take(",")
            self._expect("then")
            consequence = AnyOf((negation(premise), self._condition_from(self._implication)))
            if not self._take("else"):
                return consequence
            otherwise = AnyOf((premise, self._condition_from(self._implication)))
            return self._of_bounded_size(AllOf((consequence, otherwise)))

    def _disjunction(self) -> Node:
        self._take("either")
        return self._joined("or", self._conjunction, AnyOf)

    def _conjunction(self) -> Node:
        return self._joined("and", self._negation, AllOf)

    def _joined(self, keyword: str, read: Callable[[], Node], join: type[AllOf | AnyOf]) -> Node:
        start, first = self._next, read()
        if not self._next.is_one_of(keyword):
            return first
        parts = [self._as_condition(first, start)]
        while self._take(keyword):
            parts.append(self._condition_from(read))
        return join(tuple(parts))

    def _negation(self) -> Node:
        if not self._take("not"):
            return self._comparison()
        with self._nested():
            return negation(self._condition_from(self._negation))

    def _comparison(self) -> Node:
        """A chain such as 0.3 <= a / b <= 0.5 has one comparison for each sign."""
        start, left = self._next, self._sum()
        if self._next.is_one_of("in", "not"):
            return self._of_bounded_size(self._membership(left, start))
        found = list[Condition]()
        while sign := self._take(*_SIGNS):
            other, right = self._next, self._sum()
            found.append(self._compared(left, start, sign.value, right, other))
            start, left = other, right
        if len(found) > 1:
            return self._of_bounded_size(AllOf(tuple(found)))
        return found[0] if found else left

    def _membership(self, left: Node, start: Token) -> Condition:
        is_negated = self._take("not") is not None
        self._expect("in")
        closing = "]" if self._expect("(", "[").value == "[" else ")"
        items = self._items(self._sum, closing)
        found = AnyOf(tuple(self._compared(left, start, "==", *item) for item in items))
        return negation(found) if is_negated else found

    def _compared(
        self, left: Node, start: Token, sign: str, right: Node, other: Token
    ) -> Comparison:
        if sign in ("==", "!="):
            if isinstance(left, Name) and isinstance(right, Text):
                return Comparison(left, "==" if sign == "==" else "!=", right)
            if isinstance(left, Text) and isinstance(right, Name):
                return Comparison(right, "==" if sign == "==" else "!=", left)
        a, b = self._as_number(left, start), self._as_number(right, other)
        return {
            "<": Comparison(a, "<", b),
            "<=": Comparison(a, "<=", b),
            ">": Comparison(b, "<", a),
            ">=": Comparison(b, "<=", a),
            "==": Comparison(a, "==", b),
            "!=": Comparison(a, "!=", b),
        }[sign]

    def _sum(self) -> Node:
        start, first = self._next, self._product()
        if not self._next.is_one_of("+", "-"):
            return first
        terms: dict[str, list[Expression]] = {"+": [self._as_number(first, start)], "-": []}
        while mark := self._take("+", "-"):
            terms[mark.value].append(self._number_from(self._product))
        return self._finite(Sum(tuple(terms["+"]), tuple(terms["-"])), start)

    def _product(self) -> Node:
        start, first = self._next, self._signed()
        if not (self._next.is_one_of("*", "/") or self._is_multiplication_implied()):
            return first
        factors, divisors = [self._as_number(first, start)], list[Expression]()
        while self._next.is_one_of("*", "/") or self._is_multiplication_implied():
            if self._take("/"):
                divisors.append(divisor := self._number_from(self._signed))
                if constant_value(divisor) == 0:
                    raise InputError(f"{self._where} divides by zero.")
            else:
                self._take("*")
                factors.append(self._number_from(self._signed))
        return self._finite(Product(tuple(factors), tuple(divisors)), start)

    def _is_multiplication_implied(self) -> bool:
        follows_number = self._tokens[self._position - 1].kind == "number"
        return follows_number and (self._next.is_name or self._next.is_one_of("("))

    def _signed(self) -> Node:
        if not (mark := self._take("+", "-")):
            return self._power()
        with self._nested():
            operand = self._number_from(self._signed)
        if mark.value == "+":
            return operand
        return Constant(-operand.value) if isinstance(operand, Constant) else Sum((), (operand,))

    def _power(self) -> Node:
        start, base = self._next, self._atom()
        if not self._take("^"):
            return base
        with self._nested():
            power = Power(self._as_number(base, start), self._number_from(self._signed))
        return self._finite(power, start)

    def _atom(self) -> Node:
        if self._take("("):
            with self._nested():
                inner = self._implication()
            self._expect(")")
            return inner
        if not (token := self._next).is_operand:
            self._unexpected("a name or a number")
        self._position += 1
        if token.kind == "number":
            return self._finite(Constant(float(token.value)), token)
        if token.kind == "text":
            return Text(token.value)
        if token.kind == "word" and self._take("("):
            with self._nested():
                return self._call(token)
        if token.kind == "word" and token.value == "pi" and not self._is_pi_a_column():
            return Constant(math.pi)
        name = Name(token.value, start=token.start)
        return self._subscripted(name) if self._take("[") else name

    def _subscripted(self, name: Name) -> Name:
        return replace(name, at=tuple(own for own, _ in self._items(self._setting, "]")))

    def _is_pi_a_column(self) -> bool:
        """As the mere start of a column's name it is that column, unless it multiplies a name."""
        if names.matches("pi", self._columns, by_start=False):
            return True
        # The product that it stands in reaches as far as these tokens go, on either side.
        at = self._position - 1
        for side in (self._tokens[:at][::-1], self._tokens[at + 1 :]):
            for token in side:
                if token.is_name or token.is_one_of("^"):
                    return False
                if not (token.kind == "number" or token.is_one_of("*", "/")):
                    break
        return bool(names.matches("pi", self._columns))

    def _call(self, token: Token) -> Expression:
        function, known = token.value.lower(), [*FUNCTIONS, "count"]
        if function not in known:
            close = difflib.get_close_matches("log" if function == "ln" else function, known, 1)
            hint = f"Did you mean {close[0]}?" if close else f"There are {', '.join(known)}."
            self._refuse(token, f'there is no function "{token.value}". {hint} {_BACKTICKS}')
        items = self._items(self._implication, ")")
        if function == "count":
            return Count(tuple(self._counted(*item) for item in items))
        if FUNCTIONS[function].takes_several != (len(items) > 1):
            wanted = "two values or more" if len(items) == 1 else "one value"
            self._refuse(token, f"{function} takes {wanted}.")
        return self._finite(Call(function, tuple(self._as_number(*item) for item in items)), token)

    def _counted(self, item: Node, start: Token) -> Condition:
        if isinstance(item, Condition):
            return item
        return Comparison(self._as_number(item, start), "!=", ZERO)

    def _setting(self) -> Setting:
        column = self._next
        if not (column.is_name and self._tokens[self._position + 1].is_one_of("==")):
            self._refuse(column, f"write a setting like strength[age=28]. {_BACKTICKS}")
        self._position += 2
        start, value = self._next, self._signed()
        if isinstance(value, Name):
            return column.value, value.typed
        if not isinstance(value, Constant | Text):
            self._refuse(start, "a setting is one number or one category.")
        return column.value, value.value

    def _items(self, read: Callable[[], _Item], closing: str) -> list[tuple[_Item, Token]]:
        """What stands between commas, each with its first token."""
        found = list[tuple[_Item, Token]]()
        while not found or self._take(","):
            start = self._next
            found.append((read(), start))
        self._expect(closing)
        return found

    def _number_from(self, read: Callable[[], Node]) -> Expression:
        start = self._next
        return self._as_number(read(), start)

    def _condition_from(self, read: Callable[[], Node]) -> Condition:
        start = self._next
        return self._as_condition(read(), start)

    def _as_number(self, tree: Node, start: Token) -> Expression:
        if isinstance(tree, Text):
            self._refuse(
                start,
                "a category in quotes can only be compared with a name, by == or !=. "
                "A name goes in backticks.",
            )
        if isinstance(tree, Condition):
            self._refuse(start, "a number is needed here, and this is a comparison.")
        return tree

    def _as_condition(self, tree: Node, start: Token) -> Condition:
        if not isinstance(tree, Condition):
            self._refuse(
                start,
                "a comparison such as a > 0 is needed here. A name with a word such as "
                '"and" in it goes in backticks.',
            )
        return tree

    def _finite(self, tree: Expression, start: Token) -> Expression:
        if (value := constant_value(tree)) is not None and not math.isfinite(value):
            self._refuse(start, "this number is too large, or has no value.")
        return tree

    def _of_bounded_size(self, tree: Condition) -> Condition:
        if any(number == _MOST_PARTS for number, _ in enumerate(walk(tree))):
            raise InputError(f"{self._where} has too many parts. Write it as several rules.")
        return tree

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > DEEPEST:
            self._refuse(self._next, f"its parts can be nested {DEEPEST} deep at most.")
        yield
        self._depth -= 1

    @property
    def _next(self) -> Token:
        return self._tokens[self._position]

    def _take(self, *symbols: str) -> Token | None:
        if not (token := self._next).is_one_of(*symbols):
            return None
        self._position += 1
        return token

    def _expect(self, *symbols: str) -> Token:
        return self._take(*symbols) or self._unexpected(f'"{symbols[0]}"')

    def _unexpected(self, wanted: str) -> NoReturn:
        token = self._next
        if token.kind == "other" or token.is_one_of(","):
            hint = _HINTS.get(token.value, _BACKTICKS)
            self._refuse(token, f'it cannot hold "{token.value}" here. {hint}')
        self._refuse(token, f"{wanted} is needed here.")

    def _refuse(self, token: Token, reason: str) -> NoReturn:
        rest = self._text[token.start :]
        shown = rest if len(rest) <= _SHOWN else f"{rest[:_SHOWN]}..."
        place = f'character {token.start + 1}, "{shown}"' if rest else "its end"
        raise InputError(f"{self._where} is not understood at {place}: {reason}")


class _EquationParser(_Parser):
    """In an equation every name that is no column is a constant, so none may be cut short."""

    def sides(self) -> tuple[Expression | None, Expression]:
        left, right = None, self._number_from(self._sum)
        if self._take("=="):
            left, right = right, self._number_from(self._sum)
        if self._next.kind != "end":
            self._unexpected("a sign such as + or *")
        return left, right

    def _subscripted(self, name: Name) -> Name:
        column = self._next
        if not (column.is_name and self._tokens[self._position + 1].is_one_of("]")):
            self._refuse(
                column,
                "square brackets hold one column, as in top[state] for a constant for each state. "
                f"Anything else takes round ones. {_BACKTICKS}",
            )
        self._position += 2
        return replace(name, per=column.value)

    def _is_pi_a_column(self) -> bool:
        return "pi" in self._columns
