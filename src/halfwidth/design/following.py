"""Keeping a search to the linear relations of the data, as far as the user's own rules allow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core import names
from halfwidth.design.constraints import Constraint, is_feasible
from halfwidth.design.variables import Variable
from halfwidth.domain.relations import Relation


@dataclass(frozen=True)
class Followed:
    """The constraints with those of the relations added, and what to say about them.

    `kept` and `broken` describe the relations that recipes keep to, and that they cannot.
    """

    constraints: list[Constraint]
    kept: list[str]
    broken: list[str]


def follow(
    relations: Sequence[Relation], variables: Sequence[Variable], own: Sequence[Constraint]
) -> Followed:
    """A recipe keeps to a relation's usual values if it can, and else to all that the data show.

    The weights of a near relation are only estimates, and a search would exploit their error at
    the ends of its range.
    """
    found, stems = Followed(list(own), [], []), names.short([v.name for v in variables])
    seen = set()
    for relation in relations:
        # A target that was measured in fewer rows shows the same relation again.
        key = tuple(relation.columns), relation.is_exact and relation.usual
        text, weights = relation.describe(stems), np.zeros(len(variables))
        weights[relation.columns], whole = relation.weights, relation.range
        for low, high in (
            relation.usual,
            (whole.low, whole.high),
            (whole.low - whole.slack, whole.high + whole.slack),
        ):
            added = [Constraint(text, weights, high, low == high)]
            added += [Constraint(text, -weights, -low)] * (low < high)
            if is_feasible(variables, [*found.constraints, *added]):
                found.constraints.extend(added)
                found.kept.extend([text] * (key not in seen))
                break
        else:
            found.broken.extend([text] * (key not in seen))
        seen.add(key)
    return found
