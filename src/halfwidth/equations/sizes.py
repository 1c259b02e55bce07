"""Each constant's likely order of magnitude, by a kind of dimensional analysis.

The terms of a sum are about equally large, an exponent or an angle is about 1, and the whole is as
large as the results. In logarithms these are linear equations, which least squares solves.
"""

import numpy as np

from halfwidth.core.arrays import Array, floats, spread
from halfwidth.core.formulas.evaluation import constant_value
from halfwidth.core.formulas.tree import Call, Expression, Name, Power, Product, Sum, walk
from halfwidth.equations.law import Cases, Law

# A judgement: the weight of the guess that a logarithm's argument is about 1, which is often wrong.
_WEAK = 0.1


def typical_sizes(law: Law, cases: Cases, y: Array) -> Array:
    """A positive number for each of the law's `labels`."""
    balance = _Balance(law, cases)
    balance.equations.append(balance.size(law.expression) - balance.known(_magnitude(y)))
    table = floats(balance.equations)
    logs = np.linalg.lstsq(table[:, :-1], -table[:, -1])[0].clip(-200, 200)
    return floats(np.exp(logs).repeat([own.stop - own.start for own in law.places.values()]))


def locations(law: Law, cases: Cases) -> dict[Name, Array]:
    """For a constant that is taken from a column, as a peak's centre is, that column's values."""
    found = {}
    for part in walk(law.expression):
        if (pair := _constant_and_column(part, law, cases)) is not None:
            found[pair[0]] = cases.numbers[pair[1]]
    return found


def _constant_and_column(part: object, law: Law, cases: Cases) -> tuple[Name, Name] | None:
    match part:
        case Sum((Name() as first,), (Name() as second,)):
            for constant, column in ((first, second), (second, first)):
                if constant in law.places and column in cases.numbers:
                    return constant, column
    return None


def _magnitude(values: Array) -> float:
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if len(sizes) else 1.0


class _Balance:
    """A log size is a vector: its factor on each constant's log size, and last a number."""

    def __init__(self, law: Law, cases: Cases) -> None:
        self._law, self._cases = law, cases
        self._units = dict(zip(law.places, np.eye(len(law.places) + 1), strict=False))
        self.equations: list[Array] = []

    def known(self, size: float) -> Array:
        return np.append(np.zeros(len(self._units)), np.log(abs(size) or 1.0))

    def size(self, part: Expression) -> Array:
        if (value := constant_value(part)) is not None:
            return self.known(value)
        match part:
            case Name() if part in self._units:
                return self._units[part]
            case Name():
                return self.known(_magnitude(self._cases.numbers[part]))
            case Sum(added, subtracted):
                size = self._of_alike(added + subtracted)
                if (pair := _constant_and_column(part, self._law, self._cases)) is not None:
                    return self.known(float(spread(self._cases.numbers[pair[1]])))
                return size
            case Product(factors, divisors):
                return floats(sum(map(self.size, factors)) - sum(map(self.size, divisors)))
            case Power(base, exponent):
                if (power := constant_value(exponent)) is not None:
                    return power * self.size(base)
                self.equations += [self.size(exponent), _WEAK * self.size(base)]
            case Call("sqrt", (inner,)):
                return self.size(inner) / 2
            case Call("abs" | "min" | "max", arguments):
                return self._of_alike(arguments)
            case Call(function, (inner,)):
                self.equations.append(self.size(inner) * (_WEAK if "log" in function else 1))
        return self.known(1)

    def _of_alike(self, parts: tuple[Expression, ...]) -> Array:
        sizes = [self.size(part) for part in parts if constant_value(part) != 0]
        known = [size for size in sizes if not size[:-1].any()]
        common = max(known, key=lambda size: size[-1]) if known else np.mean(sizes, axis=0)
        self.equations += [size - common for size in sizes]
        return floats(common)
