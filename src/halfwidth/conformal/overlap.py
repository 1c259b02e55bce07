"""Findings on importance weights: the effective sample size, and extrapolation."""

from dataclasses import dataclass

import numpy as np

from halfwidth.conformal.quantile import fewest_rows
from halfwidth.core.arguments import DEFAULT_LEVEL
from halfwidth.core.arrays import Array, Index
from halfwidth.core.findings import Finding, percent

# Judgements. A few ordinary rows always fall outside a domain, and an interval from barely enough
# rows to be finite varies greatly between samples.
_USUAL_OUTSIDE = 0.1
_FEW = 3 * fewest_rows(DEFAULT_LEVEL)
_CURE = "Measure some rows there, and calibrate on them."


def effective_size(weights: Array, groups: Index) -> float:
    """Kish's effective sample size: how many equally weighted groups give a mean as precise."""
    totals = np.bincount(groups, weights / weights.max()) if weights.any() else np.zeros(1)
    return float(totals.sum() ** 2 / ((totals**2).sum() or 1))


@dataclass(frozen=True)
class Overlap:
    """`outside` is the share of the target beyond the data; None if the target is unknown."""

    effective: float
    groups: int
    grouped: bool
    outside: float | None

    def findings(self) -> tuple[Finding, ...]:
        unit = "groups" if self.grouped else "rows"
        message = f"Weighted, the {self.groups:,} calibration {unit} count as {self.effective:,.0f}"
        numbers = {"effective_size": self.effective, "size": self.groups}
        if self.effective < min(_FEW, self.groups / 2):
            message += f", too few for a steady {percent(DEFAULT_LEVEL)} interval."
            found = [Finding("few_effective_rows", message, numbers=numbers, cure=_CURE)]
        else:
            found = [Finding("effective_size", f"{message}.", "note", numbers)]
        if self.outside is not None and self.outside > _USUAL_OUTSIDE:
            message = (
                f"{self.outside:.0%} of the target's rows lie outside the data. Weighting mends a "
                "change of emphasis, not extrapolation, so nothing is guaranteed for them."
            )
            share = {"share": self.outside}
            found.append(Finding("target_outside", message, numbers=share, cure=_CURE))
        return tuple(found)
