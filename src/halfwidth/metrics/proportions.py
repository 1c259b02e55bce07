"""Confidence intervals and binomial tests for a proportion of rows that are not independent.

They are Clopper and Pearson's, with the effective number of trials that `Dependence` gives.
"""

from dataclasses import dataclass

from scipy import special


@dataclass(frozen=True)
class Proportion:
    value: float
    trials: float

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
