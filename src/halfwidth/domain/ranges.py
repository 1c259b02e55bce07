"""The range of a quantity that is computed from the inputs, such as the ratio of two."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.data.frames import Column
from halfwidth.data.inputs import Described

# Both are judgements. With more columns, ordinary rows would break one of the many ratio rules.
_MOST_RATIO_COLUMNS = 10
# A column whose maximum is more than this times its minimum is too near 0 to give stable ratios.
_WIDEST_FACTOR = 20


def slack_of(low: float, high: float, margin: float) -> float:
    """How far a value may lie beyond a range, given the `margin` as a share of it."""
    # The floor, a few thousand rounding errors, keeps a constant column from flagging those.
    return max(margin * (high - low), 1e-12 * abs(high))


@dataclass(frozen=True, eq=False)
class Range:
    low: float
    high: float
    slack: float

    @classmethod
    def learn(cls, values: Array, margin: float) -> "Range":
        low, high = float(values.min()), float(values.max())
        return cls(low, high, slack_of(low, high, margin))

    def outside(self, values: Array) -> list[int]:
        beyond = (values < self.low - self.slack) | (values > self.high + self.slack)
        return np.flatnonzero(beyond).tolist()


@dataclass(frozen=True, eq=False)
class RatioRule:
    """The range of log(column `top` / column `bottom`), for two positive columns."""

    top: int
    bottom: int
    range: Range

    @classmethod
    def learn_all(cls, rows: Described, margin: float) -> list["RatioRule"]:
        table = rows.columns
        usable = [
            j
            for j in rows.varying_numbers()
            if table[j].max() < _WIDEST_FACTOR * table[j].min() and table[j].min() > 0
        ]
        pairs = itertools.combinations(usable if len(usable) <= _MOST_RATIO_COLUMNS else [], 2)
        return [cls(b, a, Range.learn(np.log(table[b] / table[a]), margin)) for a, b in pairs]

    def reasons(self, table: Sequence[Column], names: Sequence[str]) -> dict[int, str]:
        """Why a row is outside, by its position."""
        top, bottom = table[self.top].clip(0), table[self.bottom].clip(0)
        with np.errstate(divide="ignore", invalid="ignore"):  # A zero gives 0 or infinity.
            ratio = top / bottom
            outside = self.range.outside(np.log(ratio))
        name = f"the ratio of {names[self.top]} to {names[self.bottom]}"
        low, high = np.exp([self.range.low, self.range.high])
        return {
            i: f"{name} is {ratio[i]:.3g}, but the data cover {low:.3g} to {high:.3g}"
            if bottom[i]
            else f"{names[self.bottom]} is 0, which it never is in the data"
            for i in outside
        }
