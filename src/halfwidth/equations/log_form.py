"""A law's logarithm, in which the constants of a power law or of Arrhenius's are linear."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.core.formulas.tree import Call, Expression, Name, Power, Product, Sum, walk
from halfwidth.equations.law import Law


@dataclass(frozen=True, eq=False)
class LogForm(Law):
    """A constant that only multiplies the whole law stands here for its own logarithm."""

    @cached_property
    def _plain(self) -> Expression:
        return Law(self.formula, self.levels).expression

    @cached_property
    def _multipliers(self) -> list[Name]:
        whole, parts = self._plain, list(walk(self._plain))
        own = whole.factors + whole.divisors if isinstance(whole, Product) else ()
        return [name for name in self.places if name in own and parts.count(name) == 1]

    @cached_property
    def expression(self) -> Expression:
        return self._logarithm(self._plain)

    def _logarithm(self, part: Expression) -> Expression:
        match part:
            case Name() if part in self._multipliers:
                return part
            case Product(factors, divisors):
                return Sum(*(tuple(map(self._logarithm, own)) for own in (factors, divisors)))
            case Power(base, exponent):
                return Product((exponent, Call("log", (base,))))
            case Call("exp", (inner,)):
                return inner
        return Call("log", (part,))

    def restored(self, theta: Array) -> Array:
        """The constants of the law itself."""
        theta = theta.copy()
        for name in self._multipliers:
            theta[..., self.places[name]] = np.exp(theta[..., self.places[name]])
        return theta
