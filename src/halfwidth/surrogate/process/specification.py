"""Which terms the default Gaussian process has, and how they see a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.data.levels import designed_inputs
from halfwidth.data.rows import Rows
from halfwidth.data.splits import count_groups, identical_rows
from halfwidth.gp.terms.base import Term
from halfwidth.gp.terms.blocks import BlockOffsets
from halfwidth.gp.terms.categories import CategoryEffects, CategoryInteractions
from halfwidth.gp.terms.curves import InputCurves
from halfwidth.gp.terms.drift import Drift
from halfwidth.gp.terms.groups import GroupOffsets
from halfwidth.gp.terms.joint import JointKernel
from halfwidth.gp.terms.known_errors import KnownErrors
from halfwidth.gp.terms.mean import ConstantMean
from halfwidth.gp.terms.noise import Noise
from halfwidth.gp.terms.points import Points
from halfwidth.gp.terms.substructures import Substructures
from halfwidth.surrogate.labels import (
    fingerprint_columns,
    indicators_of_many,
    label_columns,
    with_labels,
)
from halfwidth.surrogate.process.inputs import Coordinates

# A judgement: with more groups than this share of the rows, offsets cannot be told from noise.
_MOST_GROUPS = 0.9
# The errors' time scale is guessed as this share of their autocorrelation time. An exponential
# correlation falls to a tenth in 2.3 time scales, and a short record understates it.
_TIME_SCALE = 0.5


@dataclass(frozen=True, eq=False)
class Specification:
    """The inputs' `layout`, and any terms that are `further` to the usual ones."""

    layout: Coordinates
    further: Sequence[Term] = ()

    @classmethod
    def learn(cls, rows: Rows, further: Sequence[Term] = ()) -> "Specification":
        """A column that a further term keeps to itself gets no coordinate, and nor does an input
        whose categories have random effects.
        """
        apart = [j for term in further if not term.shares_columns for j in term.columns]
        apart += np.flatnonzero(indicators_of_many(rows.X.inputs)).tolist()
        return cls(Coordinates.learn(rows, apart), further)

    def terms(self, rows: Rows) -> list[Term]:
        """For a fit to these rows. This is the one list of the terms."""
        designed = any(len(levels) > 2 for levels in designed_inputs(rows.X.columns).values())
        terms: list[Term] = [
            JointKernel(self.layout.inputs, designed),
            InputCurves(self.layout.inputs, self.layout.curved),
            ConstantMean(),
        ]
        categories, blocks = label_columns(rows.X.inputs)
        for column in categories:
            terms.append(CategoryEffects(column))
            if len(self.layout.inputs):
                terms.append(CategoryInteractions(column, self.layout.inputs))
        starts = fingerprint_columns(rows.X.inputs)
        terms += [Substructures(start, len(starts)) for start in starts]
        if rows.X.block_codes is not None:
            terms += [BlockOffsets(column) for column in blocks]
        if count_groups(rows.groups) < _MOST_GROUPS * len(rows) and not _groups_are_blocks(rows):
            terms.append(GroupOffsets())
        if rows.autocorrelation_time:
            terms.append(Drift(_TIME_SCALE * rows.autocorrelation_time))
        return [*terms, Noise(), KnownErrors(), *self.further]


def _groups_are_blocks(rows: Rows) -> bool:
    """Whether some block divides the rows just as the groups do, and so has their offsets."""
    if rows.X.block_codes is None:
        return False
    count = count_groups(rows.groups)
    return any(
        len(np.unique(codes)) == count == count_groups(identical_rows([codes, rows.groups]))
        for codes in rows.X.block_codes.T
    )


def new_points(layout: Coordinates, terms: Sequence[Term], X: Array) -> Points:
    """Rows that are to be predicted, as `with_labels` gives them."""
    columns = {j: own for term in terms for j, own in term.read_columns(X).items()}
    return Points(layout.of(X), columns)


def training_points(layout: Coordinates, terms: Sequence[Term], rows: Rows, scale: float) -> Points:
    """For a target that is divided by `scale`."""
    y_std = None if rows.y_std is None else np.asarray(rows.y_std / scale)
    points = new_points(layout, terms, with_labels(rows.X))
    return replace(points, groups=rows.groups, time=rows.time, y_std=y_std)
