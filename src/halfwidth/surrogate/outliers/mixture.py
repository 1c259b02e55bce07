"""Results that the stack was not fitted on, and what they mean for predictions near them.

Such a result may be real: a reaction that fails beyond some heat, or a narrow peak. So near it the
prediction is a mixture. One member is the stack's, and in the others the function passes through
that result. They meet on the way to the sound rows around it, and from there on the outlier
changes nothing. The figures are judgements, checked by benchmarks/surrogate_outliers.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import spatial

from halfwidth.core.arrays import CACHE_CELLS, Array, Index, chunks, floats
from halfwidth.data.rows import Rows
from halfwidth.data.splits import identical_rows
from halfwidth.distributions.families import Mixture
from halfwidth.domain.neighbours import nearest_rows
from halfwidth.surrogate.outliers.suspect import Suspect
from halfwidth.surrogate.stack import Moments, Stack

# The chance that an outlier is real: if the user or a repeat says so, if no sound row lies beyond
# it, and if it is one of a batch with scattered inputs.
_CONFIRMED, _AT_AN_EDGE, _IN_A_BATCH = 0.9, 0.5, 0.03
# Amid more rows than this, a real feature that shows in only one of them is ever less likely.
_FEW_ROWS = 20
# The chance is cut to this share if a misplaced decimal mark explains the result, or if it lies
# more than so many ranges beyond the sound results and beyond zero. It then counts as that far.
_IF_MISTYPED, _MOST_RANGES = 0.2, 2.0
# How far a real feature reaches is unknown. With this share of its chance it is wide, and fills
# about so many times the space that is nearest to the outlier, within a limit on the `reach`.
_WIDE_SHARE, _WIDE_CELLS, _MOST_REACH = 0.25, 3.0, 2.0
# Beyond the narrow feature, a wide one moves the target by at most so many standard deviations.
_WIDE_HEIGHT = 2.0
# The shape of its flank is unknown too, which adds this share of the flank as a deviation.
_FLANK = 0.5
# A prediction has a note from this nearness.
_NOTED = 0.02


@dataclass(frozen=True, eq=False)
class Outliers:
    """Training `rows`, each with its place in words, its result and its chance of being real.

    Attributes:
        points: Their inputs, in the coordinates of the stack's `distance`.
        values: The result that each stands for, on the stack's warped scale.
        reach: A wide feature ends where the outlier is this many times as far as a sound row.
    """

    rows: Index
    places: list[str]
    results: Array
    chances: Array
    points: Array
    values: Array
    reach: float

    @classmethod
    def learn(
        cls, suspects: Sequence[Suspect], rows: Rows, sound: Array, stack: Stack, *, kept: bool
    ) -> "Outliers":
        """`suspects` are among `rows`, and `sound` holds the results that were fitted on."""
        at = np.array([suspect.row for suspect in suspects], dtype=np.intp)
        own, room = rows.take(at), _MOST_RANGES * np.ptp(sound)
        points, others = stack.distance.coordinates(own.X.matrix), stack.distance.points
        outward = points - others.mean(axis=0)
        at_edge = (outward @ others.T).max(axis=1) < (outward * points).sum(axis=1)
        chances = _AT_AN_EDGE * np.where(at_edge, 1, min(_FEW_ROWS / len(sound), 1))
        values = own.y.clip(min(sound.min() - room, 0), max(sound.max() + room, 0))
        kinds = np.array([suspect.kind for suspect in suspects])
        chances[(kinds == "mistyped") | (values != own.y)] *= _IF_MISTYPED
        chances[kinds == "batch"] = _IN_A_BATCH
        settings = identical_rows(own.X.columns)
        is_repeated = np.bincount(settings)[settings] > 1
        is_repeated &= np.bincount(copies := identical_rows([settings, own.y]))[copies] == 1
        confirmed = kept | (is_repeated & (kinds == "outlier"))
        chances[confirmed], values[confirmed] = _CONFIRMED, own.y[confirmed]
        # A sound repeat shows that the function is not there, even if the result was.
        chances[(nearest_rows(points, others)[0] == 0) & (not kept)] = 0
        values = replace(stack.warp, low=-np.inf, high=np.inf).forward(values)
        # The number of dimensions that count, as the participation ratio of their variances.
        variances = others.var(axis=0) + 1e-12
        reach = float(_WIDE_CELLS ** ((variances**2).sum() / variances.sum() ** 2))
        places = [f"training row {row}" for row in at]
        return cls(at, places, own.y, chances, points, values, min(reach, _MOST_REACH))

    def among(self, places: Index) -> "Outliers":
        """For training rows that stood at these places in the table that was given."""
        rows = places[self.rows]
        return replace(self, rows=rows, places=[f"training row {row}" for row in rows])

    def mixture(self, X: Array, moments: Moments, stack: Stack) -> Mixture:
        """On the warped scale. An outlier is real in as many members as its chance fills."""
        levels = np.setdiff1d([self.chances, _WIDE_SHARE * self.chances], 0)
        shifts, flanks = np.zeros((2, len(X), len(levels) + 1))
        most = _WIDE_HEIGHT * stack.growth.target_std
        for rows in chunks(len(X), len(self.rows), CACHE_CELLS):
            narrow, wide = self._nearness(X[rows], stack)
            gaps = self.values - moments.mean[rows, None]
            for member, level in enumerate(levels):
                nearness = np.where(level <= _WIDE_SHARE * self.chances, wide, narrow)
                pull = narrow * gaps + (nearness - narrow) * gaps.clip(-most, most)
                weights = nearness * (level <= self.chances)
                pull *= weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
                shifts[rows, member] = pull.sum(axis=1)
                flanks[rows, member] = (pull * (1 - nearness)).sum(axis=1)
        stds = np.sqrt(moments.variance[:, None] + (_FLANK * flanks) ** 2)
        weights = np.diff(levels, prepend=0, append=1)
        return Mixture(moments.mean[:, None] + shifts, stds, weights, stack.error_scale.shape)

    def notes(self, X: Array, stack: Stack) -> list[str]:
        found = []
        for rows in chunks(len(X), len(self.rows), CACHE_CELLS):
            nearness = self._nearness(X[rows], stack)[1] * (self.chances > 0)
            found += [
                f"near {self.places[k]}, whose result of {self.results[k]:g} does not fit the "
                "other rows; the prediction allows for its being real"
                if own[k] >= _NOTED
                else ""
                for own, k in zip(nearness, nearness.argmax(axis=1), strict=True)
            ]
        return found

    def _nearness(self, X: Array, stack: Stack) -> tuple[Array, Array]:
        """To each outlier (n, outliers), if it lies on a narrow feature and if on a wide one.

        A wide one is a matter of the inputs that matter elsewhere too, so it runs on along others.
        """
        points, sound = stack.distance.coordinates(X).clip(-1e100, 1e100), stack.distance.points
        weights = sound.std(axis=0)
        wide = _biweight(points * weights, self.points * weights, sound * weights, self.reach)
        narrow = _biweight(points, self.points, sound, 1.0)
        return narrow, np.maximum(narrow, wide)


def _biweight(points: Array, outliers: Array, sound: Array, reach: float) -> Array:
    """Tukey's: 1 at an outlier, and 0 from `reach` times the distance to a sound row."""
    own, limit = spatial.distance.cdist(points, outliers), reach * nearest_rows(points, sound)[0]
    u = np.divide(own, limit[:, None], out=np.ones_like(own), where=own < limit[:, None])
    return floats((1 - u**2) ** 2)
