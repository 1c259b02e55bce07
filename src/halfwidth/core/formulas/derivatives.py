"""A formula's exact derivatives by some of its names, by forward differentiation."""

from collections.abc import Collection, Iterable
from functools import reduce

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.core.formulas.evaluation import Values, evaluate
from halfwidth.core.formulas.functions import FUNCTIONS
from halfwidth.core.formulas.tree import Call, Expression, Name, Power, Product, Sum, names_in

Slopes = dict[Name, Array]
"""The derivative by each name. A name that is lacking has a derivative of 0."""
_ONE = floats(1)


def differentiate(
    expression: Expression, values: Values, by: Collection[Name]
) -> tuple[Array, Slopes]:
    """The value, as from `evaluate`, and the slopes. They broadcast against it."""
    with np.errstate(all="ignore"):
        return _differentiated(expression, values, by)


def is_linear_in(expression: Expression, names: Collection[Name]) -> bool:
    """Whether it is a sum of these names, each times something that holds none of them."""

    def holds_one(part: Expression) -> bool:
        return any(name in names for name in names_in(part))

    match expression:
        case Name():
            return True
        case Sum(added, subtracted):
            return all(is_linear_in(part, names) for part in added + subtracted)
        case Product(factors, divisors) if not any(map(holds_one, divisors)):
            holders = list(filter(holds_one, factors))
            return len(holders) < 2 and all(is_linear_in(part, names) for part in holders)
    return not holds_one(expression)


def _differentiated(
    expression: Expression, values: Values, by: Collection[Name]
) -> tuple[Array, Slopes]:
    def each(parts: tuple[Expression, ...]) -> list[tuple[Array, Slopes]]:
        return [_differentiated(part, values, by) for part in parts]

    match expression:
        case Name() if expression in by:
            return floats(values(expression)), {expression: _ONE}
        case Sum(added, subtracted):
            plus, minus = each(added), each(subtracted)
            value = floats(sum(own for own, _ in plus) - sum(own for own, _ in minus))
            signed = [(_ONE, own) for _, own in plus] + [(-_ONE, own) for _, own in minus]
            return value, _chained(signed)
        case Product(factors, divisors):
            return reduce(_divided, each(divisors), reduce(_multiplied, each(factors)))
        case Power(base, exponent):
            return _raised(*each((base, exponent)))
        case Call(name, arguments):
            function, inner = FUNCTIONS[name], each(arguments)
            value = function.apply(*(own for own, _ in inner))
            return value, _chained((function.slope(x, value), own) for x, own in inner if own)
    return evaluate(expression, values), {}


def _multiplied(first: tuple[Array, Slopes], second: tuple[Array, Slopes]) -> tuple[Array, Slopes]:
    (u, of_u), (v, of_v) = first, second
    return u * v, _chained([(v, of_u), (u, of_v)])


def _divided(first: tuple[Array, Slopes], second: tuple[Array, Slopes]) -> tuple[Array, Slopes]:
    (u, of_u), (v, of_v) = first, second
    value = u / v
    return value, _chained([(1 / v, of_u), (-value / v, of_v)])


def _raised(base: tuple[Array, Slopes], exponent: tuple[Array, Slopes]) -> tuple[Array, Slopes]:
    (u, of_u), (v, of_v) = base, exponent
    value, parts = floats(u**v), []
    if of_u:
        parts.append((_times(v, floats(u ** (v - 1))), of_u))
    if of_v:
        parts.append((_times(value, np.log(u)), of_v))
    return value, _chained(parts)


def _chained(parts: Iterable[tuple[Array, Slopes]]) -> Slopes:
    """The chain rule: the sum of each part's slopes times the derivative by that part."""
    total = Slopes()
    for factor, slopes in parts:
        for name, slope in slopes.items():
            own = _times(factor, slope)
            total[name] = total[name] + own if name in total else own
    return total


def _times(a: Array, b: Array) -> Array:
    """Zero times infinity is taken as zero. At x = 0, no constant can change x^b or exp(−b / x)."""
    product = a * b
    if np.isnan(product).any():
        return np.where((a == 0) | (b == 0), 0.0, product)
    return product
