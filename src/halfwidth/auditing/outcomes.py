"""What a check's evidence amounts to."""

from enum import Enum, auto

from halfwidth.metrics.check import Check
from halfwidth.metrics.joint import JointCheck

_FAILURES = {"undercoverage", "dependence", "spec_chance"}
LOCAL_FAILURES = {"region_undercoverage", "worst_region", "inconsistent_spread"}
# Judgements: a pass allows half as many misses again as were claimed, or one point of coverage,
# and a sampling range that reaches 20 points below the level.
_FURTHER_MISSES, _LEAST_SHORTFALL, _WIDEST_DOUBT = 0.5, 0.01, 0.2


class Outcome(Enum):
    UNBOUNDED = auto()
    REFUTED = auto()
    UNFAIR = auto()
    UNCLEAR = auto()
    HELD_ON_AVERAGE = auto()
    HELD = auto()


def evaluate(check: Check | JointCheck) -> Outcome:
    """To have held takes more than a lack of findings, since few rows never give any."""
    codes = {finding.code for finding in check.findings}
    if "infinite_intervals" in codes:
        return Outcome.UNBOUNDED
    if codes & _FAILURES:
        return Outcome.REFUTED
    if "seen_rows" in codes:
        return Outcome.UNFAIR
    least = check.level - max(_FURTHER_MISSES * (1 - check.level), _LEAST_SHORTFALL)
    if check.coverage < least or check.coverage_range[0] < check.level - _WIDEST_DOUBT:
        return Outcome.UNCLEAR
    return Outcome.HELD_ON_AVERAGE if codes & LOCAL_FAILURES else Outcome.HELD
