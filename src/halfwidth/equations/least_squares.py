"""Nonlinear least squares from one start, and whether it has converged (Bates and Watts, 1988)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize

from halfwidth.core.arrays import Array, Mask, root_mean_square
from halfwidth.core.formulas.tree import Call, Count, walk
from halfwidth.equations.directions import Directions
from halfwidth.equations.hints import Hints
from halfwidth.equations.law import Cases, Law
from halfwidth.equations.sizes import typical_sizes

# SciPy's tolerances are as tight as it takes them, since standard errors need the very optimum.
_TOLERANCE = 1e-15
# Its test of the gradient is absolute, so residuals are counted in this small share of the results.
_UNIT = 1e-8
# A budget of time. NIST's hardest starts need some hundreds of steps.
_MOST_STEPS = 600
# A fit has converged if the next step would move it by less than this many standard errors, or by
# this share of the results, which is rounding. Bates and Watts ask for a thousandth.
_NEGLIGIBLE, _ROUNDING = 0.02, 1e-13
# A judgement: a constant has run away if it is undetermined at this many times its typical size.
_RUNAWAY = 1e6
# A constant has no effect if doubling it would move no result by this share of their size.
_VANISHED = 1e-10


@dataclass(frozen=True, eq=False)
class LeastSquaresProblem:
    """The results `y` are on the scale of the law's expression, or its logarithm if `takes_log`.

    `condense` turns a table with a row for each result into one whose columns have the inner
    products of generalised least squares. Without it, the errors are independent and alike.
    """

    law: Law
    cases: Cases
    y: Array
    hints: Hints
    takes_log: bool = False
    condense: Callable[[Array], Array] | None = None

    def linearised(self, theta: Array) -> tuple[Array, Array]:
        """The residuals, and the derivatives of the fitted values."""
        value, slopes = self.law.jacobian(theta, self.cases)
        if self.takes_log:
            with np.errstate(all="ignore"):
                value, slopes = np.log(value), slopes / value[:, None]
        return self.y - value, slopes

    def undefined(self, theta: Array) -> Mask:
        """A slope is too large if the sum of its squares would overflow."""
        residuals, slopes = self.linearised(theta)
        return np.asarray(~(np.abs(np.column_stack([slopes, residuals])) < 1e100).all(axis=1))

    def whitened(self, theta: Array) -> tuple[Array, Array]:
        residuals, slopes = self.linearised(theta)
        if self.condense is None:
            return residuals, slopes
        table = self.condense(np.column_stack([slopes, residuals]))
        return table[:, -1], table[:, :-1]

    @cached_property
    def sizes(self) -> Array:
        return typical_sizes(self.law, self.cases, np.exp(self.y) if self.takes_log else self.y)

    def solved(self, start: Array) -> "Estimate":
        """The formula must be defined at the `start`."""
        if not len(start):
            return Estimate(self, start)
        scale = np.where(start != 0, np.abs(start), self.sizes)
        first = self.whitened(start)[0]
        unit = _UNIT * (self.size if self.condense is None else 1.0)

        def residuals(u: Array) -> Array:
            if self.undefined(u * scale).any():
                return np.full(len(first), np.inf)
            return -self.whitened(u * scale)[0] / unit

        with np.errstate(all="ignore"):
            if not np.isfinite(residuals(start / scale)).all():
                return Estimate(self, start)
            found = optimize.least_squares(
                residuals,
                start / scale,
                lambda u: self.whitened(u * scale)[1] * scale / unit,
                (self.hints.low / scale, self.hints.high / scale),
                x_scale="jac",
                ftol=_TOLERANCE,
                xtol=_TOLERANCE,
                gtol=_TOLERANCE,
                max_nfev=_MOST_STEPS,
            )
        return Estimate(self, self.hints.clipped(found.x * scale)).on_its_bounds()

    @cached_property
    def size(self) -> float:
        """Of the results. Logarithms are rounded as a number of the size 1 is."""
        return max(root_mean_square(self.y), float(self.takes_log)) or 1.0


@dataclass(frozen=True, eq=False)
class Estimate:
    """The constants `theta` at which a search has ended."""

    problem: LeastSquaresProblem
    theta: Array

    @cached_property
    def _whitened(self) -> tuple[Array, Array]:
        return self.problem.whitened(self.theta)

    @property
    def squares(self) -> float:
        return float(self._whitened[0] @ self._whitened[0])

    @property
    def log_likelihood(self) -> float:
        """With the noise at its best, and but for a constant. Exact fits all tie."""
        count = len(self.problem.y)
        return (
            -count / 2 * float(np.log(self.squares / count + (_ROUNDING * self.problem.size) ** 2))
        )

    @cached_property
    def at_bound(self) -> Mask:
        hints = self.problem.hints
        return np.asarray((self.theta == hints.low) | (self.theta == hints.high))

    def on_its_bounds(self) -> "Estimate":
        """SciPy's search stays inside them. A constant is put on one that fits just as well."""
        found, problem = self, self.problem
        most = self.squares + (_NEGLIGIBLE * self.noise) ** 2
        has_effect = self._whitened[1].any(axis=0)
        for ends in (problem.hints.low, problem.hints.high):
            for k in np.flatnonzero(np.isfinite(ends) & has_effect & ~found.at_bound):
                moved = Estimate(problem, np.where(np.arange(len(ends)) == k, ends, found.theta))
                if not problem.undefined(moved.theta).any() and moved.squares <= most:
                    found = moved
        return found

    @cached_property
    def directions(self) -> Directions:
        """Of all the constants, as if they had no bounds."""
        return Directions.of(self._whitened[1])

    @cached_property
    def free_directions(self) -> Directions:
        """Of those that no bound holds."""
        return Directions.of(self._whitened[1] * ~self.at_bound)

    @property
    def df(self) -> int:
        return len(self.problem.y) - self.directions.rank

    @property
    def noise(self) -> float:
        return float(np.sqrt(self.squares / self.df))

    @cached_property
    def unsettled(self) -> Mask:
        """The constants that have not converged."""
        if (runaway := self._runaway()).any():
            return runaway
        residuals, slopes = self._whitened
        root = self.free_directions.root
        gains = residuals @ slopes @ root
        allowed = _NEGLIGIBLE * self.noise
        if self.problem.condense is None:
            allowed += _ROUNDING * self.problem.size * len(residuals) ** 0.5
        if np.linalg.norm(gains) <= allowed or self._is_at_a_corner(root @ gains):
            return np.zeros(len(self.theta), bool)
        shares = np.abs(root @ gains) / np.where(self.theta != 0, np.abs(self.theta), 1)
        return np.asarray(shares >= shares.max() / 10)

    @cached_property
    def _without_effect(self) -> tuple[Mask, int]:
        """The constants whose slopes have all but vanished, and the rank of the others."""
        problem, slopes = self.problem, self.problem.linearised(self.theta)[1]
        effects = np.abs(slopes).max(axis=0) * np.maximum(np.abs(self.theta), problem.sizes)
        is_lost = effects < _VANISHED * problem.size
        return is_lost, Directions.of(slopes * ~is_lost).rank

    def _runaway(self) -> Mask:
        """Those that have gone so far that the rows no longer determine them.

        Unlike the constants of a * b * x, they can be told apart at ordinary sizes.
        """
        problem, (is_lost, rank) = self.problem, self._without_effect
        is_open = self.directions.undetermined | is_lost
        is_far = np.abs(self.theta) > _RUNAWAY * problem.sizes
        if (is_lost | (is_open & is_far)).any():
            ordinary = np.where(is_open, np.copysign(problem.sizes, self.theta), self.theta)
            is_defined = not problem.undefined(ordinary).any()
            if is_defined and Estimate(problem, ordinary)._without_effect[1] > rank:
                return is_open
        return np.zeros(len(is_open), bool)

    def _is_at_a_corner(self, step: Array) -> bool:
        """With abs, min, max or count, the optimum may lie where the slope is not 0."""
        parts = walk(self.problem.law.expression)
        if not any(_has_corner(part) for part in parts):
            return False
        trials = (self.problem.hints.clipped(self.theta + share * step) for share in (1, 0.1, 0.01))
        least = self.squares - (10 * _NEGLIGIBLE * self.noise) ** 2
        return not any(
            not self.problem.undefined(own).any() and Estimate(self.problem, own).squares < least
            for own in trials
        )


def _has_corner(part: object) -> bool:
    return isinstance(part, Count) or (
        isinstance(part, Call) and part.function in ("abs", "min", "max")
    )
