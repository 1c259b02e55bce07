"""How far a share of rows could be off by chance, when rows come in groups.

Rows of one group are taken to hit or miss together, which is the cautious case. A share then
has the variance of Kish's (Σ size)² / Σ size² independent trials: the number of groups if their
sizes are equal, and fewer if not. Ranges and tests are Clopper and Pearson's with that count.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from halfwidth.core.arrays import Index, Mask


@dataclass(frozen=True)
class Share:
    value: float
    trials: float

    @classmethod
    def of(cls, hits: Mask, groups: Index) -> "Share":
        sizes = np.bincount(groups).astype(float)
        return cls(float(hits.mean()), float(sizes.sum() ** 2 / (sizes**2).sum()))

    def range(self) -> tuple[float, float]:
        """The 95% sampling range."""
        hits, misses = self.value * self.trials, (1 - self.value) * self.trials
        low = special.betaincinv(hits, misses + 1, 0.025) if hits else 0
        high = special.betaincinv(hits + 1, misses, 0.975) if misses else 1
        return float(low), float(high)

    def chance_so_low(self, truth: float) -> float:
        """The chance of a share this low or lower, if the true one is `truth`."""
        hits, misses = self.value * self.trials, (1 - self.value) * self.trials
        return float(special.betainc(misses, hits + 1, 1 - truth)) if misses else 1.0

    def chance_so_high(self, truth: float) -> float:
        return Share(1 - self.value, self.trials).chance_so_low(1 - truth)
