"""The constants with their errors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from halfwidth.core.arrays import Array, Mask, floats


@dataclass(frozen=True, eq=False)
class Constants:
    """Their covariance is `root`·`root`ᵀ, where the rows have `determined` them.

    Each has its own degrees of freedom `df`, and its bounds `low` and `high`.
    """

    labels: list[str]
    estimates: Array
    root: Array
    determined: Mask
    df: Array
    low: Array
    high: Array

    @property
    def stds(self) -> Array:
        return np.where(self.determined, np.linalg.norm(self.root, axis=1), np.inf)

    def table(self, level: float) -> pd.DataFrame:
        """Wald's intervals, cut off at the bounds."""
        half = special.stdtrit(self.df, (1 + level) / 2) * self.stds
        columns = {
            "estimate": self.estimates,
            "std": self.stds,
            "lower": np.maximum(self.estimates - half, self.low),
            "upper": np.minimum(self.estimates + half, self.high),
        }
        return pd.DataFrame(columns, pd.Index(self.labels, name="constant"), copy=True)

    @property
    def correlation(self) -> Array:
        """NaN for a constant that is not determined, or is known exactly."""
        stds = self.stds
        unit = self.root / np.where((stds > 0) & np.isfinite(stds), stds, np.nan)[:, None]
        return floats((unit @ unit.T).clip(-1, 1))
