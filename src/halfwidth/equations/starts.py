"""Starting values, from a search that moves many candidates at once.

Constants that enter linearly are solved for, as in variable projection (Golub and Pereyra, 1973).
The others are drawn around their typical sizes, and the best draws take Levenberg–Marquardt steps.
The search has its own seed, so that the same rows always give the same constants.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from halfwidth.core.arrays import ROUNDING, Array, Mask, floats
from halfwidth.core.formulas.evaluation import evaluate
from halfwidth.core.formulas.tree import Name, Product, names_in, walk
from halfwidth.data.splits import subsample
from halfwidth.equations.hints import Hints
from halfwidth.equations.law import Cases, Law
from halfwidth.equations.log_form import LogForm
from halfwidth.equations.sizes import locations, typical_sizes

# Budgets of time, checked by benchmarks/equations.py. For each constant that is not linear, so many
# candidates are drawn and so many of them are improved, by at most so many steps.
_DRAWN, _IMPROVED, _STEPS = 150, 8, 40
# Budgets of time and memory: the rows that are looked at, and the entries of all the Jacobians.
_ROWS, _ROWS_FOR_A_CONSTANT, _MOST_CELLS = 150, 10, 3_000_000
# Judgements: the standard deviations, in decades, of draws around a typical size; the share of them
# that are negative; and the share of a location's draws that lie among its column's values.
_DECADES, _NEGATIVE, _AMONG_VALUES = (0.3, 0.7, 1.5), 0.25, 0.8
# Judgements, in log likelihood: the handicaps of a pole among the rows, and of a negative constant.
# The latter only settles ties, such as the sign of a width that is squared.
_POLE, _SIGN = 6.0, 0.02
# A step that gains less than this share of the sum of squares is the last.
_TOLERANCE = 1e-6
# These keep the normal equations solvable, on columns of unit length.
_RIDGE, _FIRST_DAMPING = 1e-13, 1e-2


def candidates(law: Law, cases: Cases, y: Array, weights: Array, hints: Hints) -> Array:
    """Rows of constants, the likeliest first. Each is drawn with the given starts as they are.

    `weights` multiply the residuals. There is no row if the formula was undefined at every draw.
    """
    rng = np.random.default_rng(0)
    rows = subsample(len(y), max(_ROWS, _ROWS_FOR_A_CONSTANT * len(law.labels)), rng)
    open_names = [name for name, own in law.places.items() if np.isnan(hints.start[own]).any()]
    search = _Search(law, cases.take(rows), y[rows], weights[rows], hints, law.linear(open_names))
    drawn = len(open_names) - len(search.linear)
    most = max(_MOST_CELLS // (len(rows) * len(law.labels)), _IMPROVED)
    theta = _draws(law, cases, y, hints, min(max(_DRAWN * drawn, 1), most), rng)
    with np.errstate(all="ignore"):
        if drawn and np.isnan(hints.start).all():
            theta = np.vstack([theta, hints.clipped(_from_logarithms(law, cases, y, weights))])
        theta, squares = search.projected(theta)
        best = np.argsort(search.handicapped(theta, squares))[: max(_IMPROVED * drawn, 1)]
        theta, squares = search.improved(theta[best], squares[best])
        scores = search.handicapped(theta, squares)
        scores[~np.isfinite(law.value(theta, cases)).all(axis=1)] = np.inf
    return theta[np.argsort(scores, kind="stable")[: np.isfinite(scores).sum()]]


def has_pole(law: Law, theta: Array, cases: Cases) -> Mask:
    """Whether a divisor with a constant in it changes its sign from one row to another."""
    found, values = np.zeros(theta.shape[:-1], bool), law.lookup(theta, cases)
    for part in walk(law.expression):
        for divisor in part.divisors if isinstance(part, Product) else ():
            if any(name in law.places for name in names_in(divisor)):
                own = evaluate(divisor, values)
                found |= (own < 0).any(axis=-1) & (own > 0).any(axis=-1)
    return found


def _from_logarithms(law: Law, cases: Cases, y: Array, weights: Array) -> Array:
    """The best candidate for the law's logarithm, if more of that one's constants are linear."""
    form, positive, count = LogForm(law.formula, law.levels), np.flatnonzero(y > 0), len(law.labels)
    gains = len(form.linear(form.places)) > len(law.linear(law.places))
    if isinstance(law, LogForm) or not gains or len(positive) <= count:
        return np.empty((0, count))
    # An error in the logarithm is the error in y over y.
    logs, weights = np.log(y[positive]), (weights * y)[positive]
    found = candidates(form, cases.take(positive), logs, weights, Hints.read(law, None, None))
    return form.restored(found[:1])


def _draws(
    law: Law, cases: Cases, y: Array, hints: Hints, count: int, rng: np.random.Generator
) -> Array:
    """All the categories of a constant start alike."""
    theta, columns = np.tile(typical_sizes(law, cases, y), (count, 1)), locations(law, cases)
    for name, places in law.places.items():
        signs = np.where(rng.random(count) < _NEGATIVE, -1, 1)
        factors = signs * 10 ** (rng.choice(_DECADES, count) * rng.standard_normal(count))
        theta[:, places] *= factors[:, None]
        if name in columns:
            among = rng.random(count) < _AMONG_VALUES
            theta[among, places] = np.quantile(columns[name], rng.random((among.sum(), 1)))
    low, high, size = hints.low, hints.high, np.abs(theta)
    with np.errstate(invalid="ignore"):
        within = np.where(np.isfinite(low), low + size, high - size)
        within = np.where(
            np.isfinite(high - low), low + rng.random(size.shape) * (high - low), within
        )
    theta = np.where((theta < low) | (theta > high), within, theta)
    return np.where(np.isnan(hints.start), theta, hints.start)


@dataclass(frozen=True, eq=False)
class _Search:
    law: Law
    cases: Cases
    y: Array
    weights: Array
    hints: Hints
    linear: list[Name]

    @cached_property
    def _is_linear(self) -> Mask:
        found = np.zeros(len(self.law.labels), bool)
        for name in self.linear:
            found[self.law.places[name]] = True
        return found

    def projected(self, theta: Array) -> tuple[Array, Array]:
        """With the linear constants at their best, and the sums of squares."""
        theta = np.where(self._is_linear, 0.0, theta)
        value, slopes = self.law.jacobian(theta, self.cases, self.linear)
        theta[:, self._is_linear] = self._steps(value, slopes, np.zeros(1))
        theta = self.hints.clipped(theta)
        value += (slopes @ theta[:, self._is_linear, None])[..., 0]
        squares = (((self.y - value) * self.weights) ** 2).sum(axis=1)
        return theta, np.where(np.isfinite(squares), squares, np.inf)

    def improved(self, theta: Array, squares: Array) -> tuple[Array, Array]:
        damping, moving = np.full(len(theta), _FIRST_DAMPING), np.isfinite(squares)
        for _ in range(0 if self._is_linear.all() else _STEPS):
            if not len(at := np.flatnonzero(moving)):
                break
            value, slopes = self.law.jacobian(theta[at], self.cases)
            steps = self._steps(value, slopes, damping[at, None] * ~self._is_linear)
            trial, found = self.projected(self.hints.clipped(theta[at] + steps))
            is_better = found < squares[at]
            moving[at] = ~(np.abs(found - squares[at]) < _TOLERANCE * squares[at])
            theta[at[is_better]], squares[at[is_better]] = trial[is_better], found[is_better]
            damping[at] *= np.where(is_better, 0.2, 8.0)
        return theta, squares

    def _steps(self, value: Array, slopes: Array, damping: Array) -> Array:
        """A candidate at which the formula is undefined stays where it is."""
        slopes, residuals = slopes * self.weights[:, None], (self.y - value) * self.weights
        lengths = np.sqrt(np.einsum("kij,kij->kj", slopes, slopes))
        is_usable = np.isfinite(lengths) & (lengths > 0)
        lengths = np.where(is_usable, lengths, np.inf)
        unit = np.where(is_usable[:, None], slopes / lengths[:, None], 0.0)
        normal = unit.mT @ unit + (damping + _RIDGE)[..., None] * np.eye(unit.shape[2])
        steps = np.linalg.solve(normal, unit.mT @ residuals[..., None])[..., 0] / lengths
        return np.where(np.isfinite(steps), steps, 0.0)

    def handicapped(self, theta: Array, squares: Array) -> Array:
        """Minus the log likelihood, with the handicaps."""
        floor = ROUNDING * ((self.y * self.weights) ** 2).sum() + np.finfo(float).tiny
        scores = len(self.y) / 2 * np.log(squares + floor) + _SIGN * (theta < 0).sum(axis=1)
        return floats(scores + _POLE * has_pole(self.law, theta, self.cases))
