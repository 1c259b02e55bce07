"""The search: set aside what stands out, fit a GP to the rest, and judge each row against that."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from halfwidth.core import strays
from halfwidth.core.arrays import Array, Index, floats
from halfwidth.core.encoding import Encoded
from halfwidth.core.frames import gaps
from halfwidth.core.rows import Rows
from halfwidth.core.splits import identical_rows
from halfwidth.surrogate.effort import MANY_ROWS
from halfwidth.surrogate.process.choice import Choice
from halfwidth.surrogate.process.member import AveragedGP
from halfwidth.surrogate.slips.odds import Errors

# The figures are judgements, checked by benchmarks/surrogate_flaws.py.
# The odds from which a row is a slip, and the robust z-score from which they are worked out.
_ODDS, _STANDS_OUT = 3.0, 4.0
# Sound rows may fit better than the GP says, but a verdict does not rest on more than this.
_LEAST_SCALE = 0.7
# A target that this share of the rows have, such as 0, is a usual outcome.
_USUAL_SHARE = 0.05
# A row is borne out if one of this many nearest differs by less than this share of its error.
_NEIGHBOURS, _LIKE = 4, 0.35
# Budgets of time: the refits, the rows set aside in each, and the rows of a large table's GP.
_ROUNDS, _MOST_NOMINATED, _LARGE_SAMPLE = 4, 10, 400


@dataclass(frozen=True)
class Suspect:
    """A `value` in an input `column`, or with None in the target.

    Attributes:
        instead: For a target, what the other rows predict. For an input, the value with its
            decimal mark or sign mended that fits, or NaN if there is none.
        is_slip: If not, the value lies far out but may well be right.
    """

    row: int
    column: int | None
    value: float
    instead: float
    is_slip: bool = True


def find_suspects(
    rows: Rows, choose: Callable[[Rows], Choice], rng: np.random.Generator
) -> tuple[list[Suspect], Choice | None]:
    """The suspects, and the choice for the rows that are no slips, if it was made on the way.

    In a large table only values that lie far out in their own column are judged.
    """
    copies = identical_rows([*rows.X.columns, rows.y])
    first = np.sort(np.unique(copies, return_index=True)[1])
    if len(first) < strays.FEWEST_ROWS:
        return [], None
    distinct, cleared, large = rows.take(first), dict[int, Suspect](), len(rows) >= MANY_ROWS
    inputs = strays.stray_inputs(distinct.X.columns)
    _, codes, counts = np.unique(distinct.y, return_inverse=True, return_counts=True)
    usual = set(np.flatnonzero(counts[codes] >= max(3, _USUAL_SHARE * len(first))).tolist())
    far = set(strays.far_values(distinct.y).tolist()) - usual | set(inputs)
    aside, slips, choice = set(far), dict[int, Suspect](), None
    for _ in range(_ROUNDS):
        sound = np.delete(np.arange(len(first)), sorted(aside))
        if (large and not aside) or len(sound) < strays.FEWEST_ROWS - 2:
            break
        sample = distinct.take(sound).at_most(_LARGE_SAMPLE if large else len(sound), rng)
        with_copies = np.flatnonzero(np.isin(copies, copies[first[sound]]))
        choice = choose(sample if large else rows.take(with_copies))
        judge = _Judge.of(choice, sample, distinct.take(sound))
        verdicts = {row: judge.verdict(distinct, row, inputs.get(row)) for row in sorted(aside)}
        slips = {row: verdict for row, verdict in verdicts.items() if verdict.is_slip}
        cleared |= {r: replace(v, is_slip=False) for r, v in verdicts.items() if r not in slips}
        nominated = set() if large else set(sound[judge.nominees()].tolist())
        following = set(slips) | (nominated - set(cleared) - usual)
        if large or following == aside:
            break
        aside, choice = following, None
    found = slips | {row: verdict for row, verdict in cleared.items() if row in far}
    every = [
        replace(suspect, row=int(copy))
        for row, suspect in found.items()
        for copy in np.flatnonzero(copies == copies[first[row]])
    ]
    return sorted(every, key=lambda suspect: suspect.row), None if large else choice


@dataclass(frozen=True, eq=False)
class _Judge:
    """A GP on some `rows` of those that are taken as `sound`, with its leave-one-out algebra."""

    gp: AveragedGP
    rows: Rows
    sound: Rows
    errors: Errors
    precision: Array
    alpha: Array

    @classmethod
    def of(cls, choice: Choice, rows: Rows, sound: Rows) -> "_Judge":
        warp = replace(choice.warp, low=-np.inf, high=np.inf)
        gp = choice.likeliest()
        coordinates = gp.layout.of(rows.X.matrix)
        gp = replace(
            gp, coordinates=coordinates, y=warp.forward(rows.y), groups=rows.groups, time=rows.time
        )
        precision, alpha = gp.precision()
        z = alpha / np.sqrt(precision.diagonal())
        errors = replace(Errors.learn(warp, rows.y, z, _LEAST_SCALE), y=sound.y)
        return cls(gp, rows, sound, errors, precision, alpha)

    def nominees(self) -> Index:
        """The rows that look like slips. As in Rosner's (1983) test, the worst row is taken out
        again and again, so that one slip can neither hide another nor blame its neighbours.
        """
        precision, alpha, y, warp = self.precision, self.alpha, self.rows.y, self.errors.warp
        left, taken, count = np.ones(len(y), bool), list[int](), 0
        for _ in range(min(1 + (len(y) >= 12) + len(y) // 20, _MOST_NOMINATED)):
            k = int(np.flatnonzero(left)[np.argmax(alpha[left] ** 2 / precision.diagonal()[left])])
            own = precision[k] / precision[k, k]
            mean, std = self.gp.y[k] - alpha[k] / precision[k, k], precision[k, k] ** -0.5
            precision, alpha = precision - np.outer(own, precision[k]), alpha - own * alpha[k]
            left[k], taken = False, [*taken, k]
            z = alpha[left] / np.sqrt(np.maximum(precision.diagonal()[left], 1e-300))
            if abs(self.gp.y[k] - mean) / std < _STANDS_OUT * np.median(np.abs(z)) / 0.6745:
                break
            if Errors.learn(warp, y[left], z, 0.0).odds(y[k], mean, std) > 1:
                count = len(taken)
        return np.array(taken[:count], dtype=np.intp)

    def verdict(self, rows: Rows, row: int, stray: int | None) -> Suspect:
        """`stray` is the column in which this row lies far out, if there is one."""
        one, y = rows.take(np.array([row])).X, float(rows.y[row])
        if stray is not None:
            value, rest = float(one.columns[stray][0]), self._known(stray)
            mended, is_absurd = strays.repairs_within(value, rest), strays.is_absurd(value, rest)
            if not len(mended):
                # It may be a code for a missing value, such as −999.
                return Suspect(row, stray, value, np.nan, is_absurd or value < 0 <= rest.min())
            means, stds = self._predict(one, stray, mended)
            z = np.abs(self.errors.warp.forward(floats(y)) - means) / stds / self.errors.scale
            is_slip = is_absurd or bool(z.min() < _STANDS_OUT)
            return Suspect(row, stray, value, float(mended[z.argmin()]), is_slip)
        mean, std = (float(part[0]) for part in self._predict(one))
        expected = float(self.errors.warp.backward(floats(mean)))
        is_slip = self.errors.odds(y, mean, std) > _ODDS
        is_slip = is_slip and not self._has_like_neighbour(rows, row, expected)
        found = Suspect(row, None, y, expected, is_slip)
        # The target gets the blame, unless a misplaced decimal mark in an input explains it better.
        any_size = 0.25 / (np.ptp(self.sound.y) or 1)
        best = max(float(self.errors.repaired(y, mean, std).max()), any_size)
        for j, column in enumerate(one.columns if found.is_slip else ()):
            if column.dtype != object and len(rest := self._known(j)):
                mended = strays.repairs_within(column[0], rest)[:2]
                fits = 0.1 * self.errors.density(y, *self._predict(one, j, mended))
                if fits.max(initial=0) > best:
                    found = Suspect(row, j, float(column[0]), float(mended[fits.argmax()]))
                    best = float(fits.max())
        return found

    def _has_like_neighbour(self, rows: Rows, row: int, expected: float) -> bool:
        """Whether a row nearby has about the same target, as a replicate or beside a step has."""
        points = self.gp.scaled(rows.X.matrix)
        distances = ((points - points[row]) ** 2).sum(axis=1)
        distances[row] = np.inf
        near = np.argsort(distances, kind="stable")[: min(_NEIGHBOURS, 1 + len(rows) // 10)]
        return bool(np.abs(rows.y[near] - rows.y[row]).min() < _LIKE * abs(rows.y[row] - expected))

    def _known(self, j: int) -> Array:
        column = self.sound.X.columns[j]
        return floats(column[~gaps(column)])

    def _predict(
        self, one: Encoded, j: int = 0, values: Array | None = None
    ) -> tuple[Array, Array]:
        """The mean and std for one row, or for that row with each of `values` in column j."""
        if values is not None:
            table = [column.repeat(len(values)) for column in one.columns]
            one = Encoded(one.encoding, [*table[:j], values, *table[j + 1 :]])
        mean, variance, noise = self.gp.predict(one.matrix)
        return mean, np.sqrt(variance + noise)
