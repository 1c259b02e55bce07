"""Confidence intervals and binomial tests for a proportion of rows that come in groups.

We assume the worst case, in which the rows of a group all hit or all miss. The proportion then has
the variance of (Σ size)² / Σ size² independent trials, which is Kish's effective sample size.
Intervals and tests are Clopper and Pearson's, with that number of trials.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, Index, Mask


@dataclass(frozen=True)
class Proportion:
    value: float
    trials: float

    @classmethod
    def of(cls, hits: Array | Mask, groups: Index) -> "Proportion":
        sizes = np.bincount(groups).astype(float)
        return cls(float(hits.mean()), float(sizes.sum() ** 2 / (sizes**2).sum()))

    def range(self) -> tuple[float, float]:
        """The 95% confidence interval, which messages call the sampling range."""
        hits, misses = self.value * self.trials, (1 - self.value) * self.trials
        low = special.betaincinv(hits, misses + 1, 0.025) if hits else 0
        high = special.betaincinv(hits + 1, misses, 0.975) if misses else 1
        return float(low), float(high)

    def with_range(self, name: str) -> dict[str, float]:
        low, high = self.range()
        return {name: self.value, "range_low": low, "range_high": high}

    def p_value_below(self, truth: float) -> float:
        """The probability of a proportion this low or lower, if the true one is `truth`."""
        hits, misses = self.value * self.trials, (1 - self.value) * self.trials
        return float(special.betainc(misses, hits + 1, 1 - truth)) if misses else 1.0

    def p_value_above(self, truth: float) -> float:
        return Proportion(1 - self.value, self.trials).p_value_below(1 - truth)
