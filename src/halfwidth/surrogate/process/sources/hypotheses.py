"""The ways in which other sources may be related to the real one, each as a prior.

The constants are judgements, chosen on the design half of benchmarks/sources.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import TypeAlias

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.gp.terms.prior import Key, Prior
from halfwidth.surrogate.process.sources.term import BEND, SLOPE, RelatedSource


class Relation(Enum):
    """Each with its prior chance. A source in the `SAME_UNITS` has a slope of about 1."""

    UNRELATED = 0.35
    SAME_UNITS = 0.5
    RISING = 0.12
    FALLING = 0.03


Hypothesis: TypeAlias = tuple[Relation, ...]
"""A relation for each source."""

# In the same units: the standard deviation of the slope.
_SLOPE_STD = 0.2
# The discrepancy's size as a share of the real function's, and that of the errors. All sizes share
# a further factor, whose logarithm has this standard deviation.
_DISCREPANCY, _ERRORS, _SHARED_STD = 0.55, 0.8, 0.8
_SIZES_OF_THE_FUNCTION = (
    *("smooth", "rough", "pairs", "line", "broad", "narrow"),
    *("category", "category_curve", "category_slope", "substructures"),
)
_SIZES_OF_ERRORS = ("noise", "group", "block", "drift")
# The inputs that matter to a related source probably matter to the discrepancy: its prior is moved
# this share of the way to that source's hyperparameters.
_BORROWED = 0.7
# The standard deviation of what a hypothesis fixes, and a bend that is as good as none.
_FIXED, _NO_BEND = 1e-6, 1e-4


@dataclass(frozen=True, eq=False)
class Candidate:
    """A source's `term`, and what a prior needs to know of it.

    Attributes:
        relations: Those that the results allow, apart from `UNRELATED`.
        ratio: The source's spread over the real results', if it were in their units.
        departures: Those of its hyperparameters from their priors, if it has the same inputs.
    """

    term: RelatedSource
    relations: tuple[Relation, ...]
    ratio: float
    departures: dict[Key, Array]

    def chance(self, relation: Relation) -> float:
        """If the units cannot be the same, their chance goes to the other relations."""
        if Relation.SAME_UNITS in self.relations or relation is Relation.UNRELATED:
            return float(relation.value)
        others = Relation.RISING.value + Relation.FALLING.value
        return float(relation.value * (1 + Relation.SAME_UNITS.value / others))


def prior_under(hypothesis: Hypothesis, candidates: Sequence[Candidate], usual: Prior) -> Prior:
    """`usual` is the prior as the terms declare it. With no related source, theirs is kept."""
    mean, covariance = usual.mean.copy(), usual.root @ usual.root.T
    related, units = [], []
    count = sum(relation is not Relation.UNRELATED for relation in hypothesis)
    for k, (relation, own) in enumerate(zip(hypothesis, candidates, strict=True)):
        [slope], [bend] = usual.by_key["source_slope", k], usual.by_key["source_bend", k]
        if relation is Relation.UNRELATED:
            mean[[slope, bend]] = 0, np.log(_NO_BEND)
            covariance[slope, slope] = covariance[bend, bend] = _FIXED**2
            continue
        unit, centre, std = own.ratio, 1.0, _SLOPE_STD
        if relation is not Relation.SAME_UNITS:
            unit, centre, std = (
                1.0,
                SLOPE[0] if relation is Relation.RISING else -SLOPE[0],
                SLOPE[1],
            )
        # Several related sources share the slope, and nobody knows in what proportion.
        std = float(np.hypot(std, centre * (count - 1) / count**1.5 * 0.7))
        mean[[slope, bend]] = unit * centre / count / own.term.gain, np.log(unit * BEND[0] / count)
        covariance[slope, slope] = (unit * std / own.term.gain) ** 2
        related.append(own)
        units.append(unit)
    if related:
        is_size = np.zeros(len(mean))
        for key, places in usual.by_key.items():
            is_error = key[0] in _SIZES_OF_ERRORS
            if is_error or key[0] in _SIZES_OF_THE_FUNCTION:
                mean[places] += np.log(units).mean() + np.log(_ERRORS if is_error else _DISCREPANCY)
                is_size[places] = 1
            if not is_error:
                mean[places] += (
                    _BORROWED * sum(own.departures.get(key, 0) for own in related) / count
                )
        for k, relation in enumerate(hypothesis):
            is_size[usual.by_key["source_bend", k]] = relation is not Relation.UNRELATED
        covariance += _SHARED_STD**2 * np.outer(is_size, is_size)
    return replace(usual, mean=mean, root=floats(np.linalg.cholesky(covariance)))
