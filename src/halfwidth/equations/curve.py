"""The fitted equation at new rows, on the scale on which its errors are of one size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from halfwidth.core.arrays import Array, Mask, floats
from halfwidth.core.formulas.tree import Name
from halfwidth.data.inputs import Described
from halfwidth.distributions.warps import Warp
from halfwidth.equations.law import Law
from halfwidth.equations.undefined import undefined_error

# The upper end of an interval at the default level of 90%.
_QUANTILE = 0.95
# Beyond this a slope's square would overflow.
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Linearised:
    """The equation's `value` at some rows, and the columns of its `tangent` there.

    `loadings` are on independent standard normal numbers, for what no training row could show.
    """

    value: Array
    tangent: Array
    loadings: Array


@dataclass(frozen=True, eq=False)
class Curve:
    """A `law` at the constants `theta`. With errors in proportion, `warp` is a logarithm.

    Attributes:
        basis: The slopes by the constants, times this, are the tangent.
        unresolved: Changes in the constants that the tangent leaves out, each by one standard
            deviation: those that the rows do not determine, and those that a bound has stopped.
    """

    law: Law
    theta: Array
    warp: Warp | None
    basis: Array
    unresolved: Array

    def is_defined(self, table: Described) -> Mask:
        return _is_moderate(*self._warped(*self.law.jacobian(self.theta, self.law.read(table))))

    def at(self, table: Described) -> Linearised:
        cases = self.law.read(table)
        value, slopes = self._warped(*self.law.jacobian(self.theta, cases))
        if not (fine := _is_moderate(value, slopes)).all():
            raise undefined_error(self.law, self.theta, table, ~fine, is_fitted=True)
        loadings = [slopes @ self.unresolved, *self._of_new_categories(table, slopes)]
        return Linearised(value, slopes @ self.basis, np.hstack(loadings))

    def result(self, table: Described) -> Array:
        """The equation's value in the units of the results."""
        value = self.law.value(self.theta, self.law.read(table))
        return np.exp(value) if self.law.formula.is_logarithmic else value

    def gradient(self, table: Described) -> Array:
        """The slope of that value by each input: (n, d)."""
        cases = self.law.read(table)
        by = [name for name in cases.numbers if not name.at]
        value, slopes = self.law.slopes(self.theta, cases, by)
        found = np.column_stack([slopes.get(Name(own), 0 * value) for own in table.inputs.names])
        return found * np.exp(value)[:, None] if self.law.formula.is_logarithmic else found

    def _warped(self, value: Array, slopes: Array) -> tuple[Array, Array]:
        if self.warp is None:
            return value, slopes
        with np.errstate(all="ignore"):
            if self.law.formula.is_logarithmic:
                value = np.exp(value)
                slopes = slopes * value[:, None]
            stretch = 1 / value.clip(self.warp.bottom, self.warp.top)
            return np.where(np.isfinite(value), self.warp.forward(value), np.nan), slopes * stretch[
                :, None
            ]

    def _of_new_categories(self, table: Described, slopes: Array) -> list[Array]:
        """A new category's constant is one more draw from those of the others, as a random effect
        would be. With only one other, it is known to within its own size.
        """
        found = []
        for constant, name in self.law.formula.per.items():
            column = table.columns[table.inputs.names.index(name)]
            is_new = ~pd.Series(column).isin(self.law.levels[name]).to_numpy()
            if not is_new.any():
                continue
            places = self.law.places[Name(constant)]
            known = self.theta[places]
            size = abs(known[0])
            if (count := len(known)) > 1:
                tails = special.stdtrit(count - 1, _QUANTILE) / special.ndtri(_QUANTILE)
                size = known.std(ddof=1) * (1 + 1 / count) ** 0.5 * tails
            codes = pd.factorize(column, use_na_sentinel=False)[0]
            marks = codes[:, None] == np.unique(codes[is_new])
            found.append(floats(size * slopes[:, places].sum(axis=1, keepdims=True) * marks))
        return found


def _is_moderate(value: Array, slopes: Array) -> Mask:
    return np.asarray((np.abs(value) < _LARGEST) & (np.abs(slopes) < _LARGEST).all(axis=1))
