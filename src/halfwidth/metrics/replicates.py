"""The scatter of repeated measurements: an estimate of the noise that needs no model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from halfwidth.core.arrays import Array
from halfwidth.core.findings import Finding, counted, figure
from halfwidth.core.frames import Column
from halfwidth.core.splits import identical_rows


@dataclass(frozen=True)
class Replicates:
    """Settings of the inputs that appear more than once.

    Attributes:
        repeated: How many such settings there are.
        copies: How many of them also agree exactly in the target, and so are not true replicates.
        std: The pooled standard deviation of the true replicates, or None if there are none.
        std_with_copies: The same with the copies counted in.
        degrees: The degrees of freedom of `std`.
        scatter: The standard deviation at each setting that has true replicates.
    """

    repeated: int
    copies: int
    std: float | None
    std_with_copies: float | None
    degrees: int
    scatter: tuple[float, ...]

    def std_range(self, confidence: float = 0.95) -> tuple[float, float]:
        """The chi-squared confidence interval of `std`, for normal noise of constant variance."""
        assert self.std is not None
        tails = np.array([1 - confidence, 1 + confidence]) / 2
        low, high = self.std * np.sqrt(self.degrees / special.chdtri(self.degrees, tails))
        return float(low), float(high)


def replicates(table: Sequence[Column], y: Array) -> Replicates:
    settings = pd.Series(y).groupby(identical_rows(table)).agg(["size", "var", "nunique"])
    repeated = settings[settings["size"] > 1]
    real = repeated[repeated["nunique"] > 1]

    def pooled(rows: pd.DataFrame) -> float | None:
        degrees = rows["size"] - 1
        return float(np.average(rows["var"], weights=degrees) ** 0.5) if len(rows) else None

    return Replicates(
        repeated=len(repeated),
        copies=len(repeated) - len(real),
        std=pooled(real),
        std_with_copies=pooled(repeated),
        degrees=int((real["size"] - 1).sum()),
        scatter=tuple(np.sqrt(real["var"]).tolist()),
    )


def noise_too_low(noise: float, repeats: Replicates) -> Finding | None:
    """A finding if `noise` is significantly too low, and by a quarter, which we judge to matter."""
    if repeats.std is None or noise >= min(0.75 * repeats.std, repeats.std_range()[0]):
        return None
    copies = f"Remove the exact copies at {counted(repeats.copies, 'setting')}, or set"
    return Finding(
        "noise_below_replicates",
        f"The model's noise is {figure(noise)}, but repeated measurements at "
        f"{counted(len(repeats.scatter), 'setting')} scatter by {figure(repeats.std)} (exact "
        "copies not counted). It takes some scatter for signal, unless a few of those are wild.",
        numbers={"noise": noise, "replicates": repeats.std, "degrees": repeats.degrees},
        cure=f"{copies if repeats.copies else 'Set'} the noise, or y_std, from the replicates.",
    )
