"""From rows to an equation's constants, errors and discrepancy, on one scale of the results."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import linalg

from halfwidth.core.arrays import Array, Index, floats, spread
from halfwidth.data.rows import Rows
from halfwidth.distributions.warps import Warp
from halfwidth.equations.constants import Constants
from halfwidth.equations.curve import Curve
from halfwidth.equations.directions import Directions
from halfwidth.equations.discrepancy import Discrepancy
from halfwidth.equations.estimation import require_converged
from halfwidth.equations.held_out import HeldOut
from halfwidth.equations.least_squares import Estimate
from halfwidth.equations.processes import ResidualProcess, Residuals, is_error, satterthwaite
from halfwidth.gp.solvers.sparse_effects import SparseEffects
from halfwidth.gp.terms.groups import GroupOffsets
from halfwidth.gp.terms.points import Points
from halfwidth.gp.terms.sum import TermSum
from halfwidth.surrogate.process.choice import FIRST_ROWS
from halfwidth.surrogate.process.inference import Mode
from halfwidth.surrogate.process.scales import input_scales
from halfwidth.surrogate.process.specification import Specification

# Residuals below this share of the results are rounding, in which no pattern is looked for.
EXACT = 1e-11
# A judgement: errors stay in proportion until the result is this many times beyond the data's.
_PROPORTIONAL = 100.0
# The errors' variances and the constants are fitted in turn, so many times.
_ROUNDS = 2
# A judgement. Beside a discrepancy the noise may be all but unknown, and yet their sum is known as
# well as with so many degrees of freedom.
_LEAST_DF = 4
# A judgement: from this chance of a discrepancy, it is reported and widens the constants' errors.
EVIDENT = 0.95


@dataclass(frozen=True, eq=False)
class EquationFit:
    """An `estimate`, and all that follows from it.

    Attributes:
        rows: The training rows. With errors in proportion, their results are logarithms.
        warp: That logarithm, or None.
        tuning: The positions of the rows that hyperparameters are fitted to.
        specification, plain_mode: How the default Gaussian process sees the inputs, and its mode
            without any equation.
        has_group_offsets: Whether the rows of a group may share an error.
    """

    estimate: Estimate
    rows: Rows
    warp: Warp | None
    tuning: Index
    specification: Specification
    plain_mode: Mode
    has_group_offsets: bool = True

    @classmethod
    def of(cls, ordinary: Estimate, given: Rows, tuning: Index) -> "EquationFit":
        """From the estimate for errors that are independent and alike."""
        rows, warp = given, None
        if ordinary.problem.takes_log or ordinary.problem.law.formula.is_logarithmic:
            ends = float(given.y.min() / _PROPORTIONAL), float(given.y.max() * _PROPORTIONAL)
            warp = Warp(0.0, 0.0, 1.0, *ends, -np.inf, np.inf, 0.0, 0.0)
            y_std = None if given.y_std is None else given.y_std / given.y
            rows = replace(given, y=np.log(given.y), y_std=y_std)
        some = rows.take(tuning)
        few = some.at_most(FIRST_ROWS, np.random.default_rng(0))
        specification, mode = input_scales(Specification.learn(some), some, few, largest_skew=0)
        found = cls(ordinary, rows, warp, tuning, specification, mode)._without_needless_offsets()
        for _ in range(0 if found.has_plain_errors else _ROUNDS):
            problem = replace(ordinary.problem, condense=found._condenser(found.errors.fitted))
            found = replace(found, estimate=problem.solved(found.estimate.theta))
        require_converged(found.estimate)
        return found

    def _without_needless_offsets(self) -> "EquationFit":
        """Repeats that share no error then give the constants of ordinary least squares."""
        if not any(isinstance(term, GroupOffsets) for term in self.errors.terms):
            return self
        other = replace(self, has_group_offsets=False)
        return other if other.errors.log_evidence > self.errors.log_evidence else self

    @property
    def has_plain_errors(self) -> bool:
        """Whether they are independent and alike, so that the classical formulas hold."""
        errors = filter(is_error, self.errors.residuals.usual_terms)
        sizes = sum(bool(term.hyperparameters(self._points)) for term in errors)
        return self.rows.y_std is None and sizes == 1

    @cached_property
    def _linearised(self) -> tuple[Array, Array]:
        return self.estimate.problem.linearised(self.estimate.theta)

    @cached_property
    def _basis(self) -> Array:
        free = Directions.of(self._linearised[1] * ~self.estimate.at_bound)
        return floats(free.root * len(self.rows) ** 0.5)

    @cached_property
    def residuals(self) -> Residuals:
        (y, slopes), known = self._linearised, self.rows.y_std
        size = max(
            float(np.sqrt(y @ y / self.estimate.df)),
            EXACT * self.estimate.problem.size,
            0.0 if known is None else float(np.median(known)),
        )
        groups = self.rows.groups if self.has_group_offsets else np.arange(len(y))
        rows = replace(self.rows, y=y, groups=groups)
        return Residuals(self.specification, rows, slopes @ self._basis, size)

    @cached_property
    def errors(self) -> ResidualProcess:
        return ResidualProcess.of_errors(self.residuals.take(self.tuning))

    @cached_property
    def discrepancy(self) -> Discrepancy:
        return Discrepancy.learn(self.errors, float(spread(self.rows.y)))

    @cached_property
    def held_out(self) -> HeldOut:
        """Of the tuning rows, with the discrepancy."""
        processes, weights = self.discrepancy.processes, self.discrepancy.weights
        df = 1 / float(weights @ [1 / self.df_of(process) for process in processes])
        return HeldOut.of([p.gp for p in processes], weights, df, self.rows.groups[self.tuning])

    def df_of(self, process: ResidualProcess) -> float:
        if process is self.errors and self.has_plain_errors:
            return self.estimate.df
        least = 1 if process is self.errors else _LEAST_DF
        return min(max(process.df, least), self.estimate.df)

    @cached_property
    def _points(self) -> Points:
        return self.residuals.points(self.errors.terms, self.errors.scale)

    def _condenser(self, terms: TermSum) -> partial[Array]:
        errors = terms.only(is_error)
        noise_var = errors.independent.variance(errors.independent.read(self._points))
        return partial(
            _condensed, SparseEffects(errors, self._points, noise_var), self.errors.scale
        )

    @cached_property
    def _root_and_df(self) -> tuple[Array, Array]:
        """Of the constants' covariance, if the equation is right."""
        estimate, count = self.estimate, len(self.estimate.theta)
        if self.has_plain_errors or not estimate.directions.rank:
            return estimate.noise * estimate.directions.root, np.full(count, float(estimate.df))
        roots = [
            Directions.of(self._condenser(terms)(self._linearised[1])).root
            for terms in (self.errors.fitted, *self.errors.neighbours())
        ]
        variances = floats([(root**2).sum(axis=1) for root in roots]) + np.finfo(float).tiny
        return roots[0], satterthwaite(variances).clip(1, estimate.df)

    def constants(self, *, allow_for_misfit: bool) -> Constants:
        estimate, (root, df) = self.estimate, self._root_and_df
        if allow_for_misfit and self.discrepancy.chance >= EVIDENT and self._basis.shape[1]:
            root = np.hstack([root, self._root_with_discrepancy()])
        labels, hints = estimate.problem.law.labels, estimate.problem.hints
        determined = ~estimate.directions.undetermined
        return Constants(labels, estimate.theta, root, determined, df, hints.low, hints.high)

    def _root_with_discrepancy(self) -> Array:
        """Of the mean square distance from the estimate to the constants of the true law, whose
        discrepancy may look just like a change in them (Brynjarsdóttir and O'Hagan, 2014).

        The data set no upper limit to that, so this is for the least discrepancy that they need.
        """
        process = self.discrepancy.least
        table = np.column_stack([process.residuals.tangent, process.residuals.rows.y])
        factor = np.linalg.cholesky(process.covariance_without_tangent())
        whitened = linalg.solve_triangular(factor, table, lower=True)
        root = Directions.of(whitened[:, :-1]).root
        shift = root @ (whitened[:, -1] @ whitened[:, :-1] @ root)
        return floats(self._basis @ np.column_stack([root, shift]))

    def _root_at_bounds(self) -> Array:
        """The doubt that holding some constants at their bounds takes from them all."""
        root = self._root_and_df[0]
        return floats(root @ linalg.orth(root[self.estimate.at_bound].T))

    @cached_property
    def curve(self) -> Curve:
        """An undetermined combination may move until one of its constants has doubled."""
        estimate = self.estimate
        null, sizes = (
            estimate.directions.null,
            np.maximum(np.abs(estimate.theta), estimate.problem.sizes),
        )
        null = null / np.abs(null / sizes[:, None]).max(axis=0, initial=0)
        unresolved = np.hstack([null, self._root_at_bounds()])
        return Curve(estimate.problem.law, estimate.theta, self.warp, self._basis, unresolved)


def _condensed(effects: SparseEffects, scale: float, table: Array) -> Array:
    """The inner products are taken of an orthonormal basis, so that they lose no digits."""
    basis, triangle = np.linalg.qr(table)
    return floats(np.linalg.cholesky(effects.absorb(basis)[0]).T @ triangle / scale)
