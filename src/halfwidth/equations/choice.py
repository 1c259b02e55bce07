"""Choosing the scale of the errors, and weighing the equation against a model without it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, Index, Mask, floats, root_mean_square
from halfwidth.core.errors import InputError, RowError
from halfwidth.core.messages import argument
from halfwidth.data.rows import Rows
from halfwidth.distributions.warps import Warp
from halfwidth.equations.estimation import estimate
from halfwidth.equations.fitting import EVIDENT, EXACT, EquationFit
from halfwidth.equations.held_out import HeldOut
from halfwidth.equations.least_squares import Estimate, LeastSquaresProblem
from halfwidth.equations.predictor import EquationPredictor, Member
from halfwidth.equations.processes import ResidualProcess
from halfwidth.gp.solvers.low_rank import LowRankSolver
from halfwidth.gp.terms.blocks import BlockOffsets
from halfwidth.gp.terms.noise import Noise
from halfwidth.surrogate.copies import without_copies
from halfwidth.surrogate.effort import MOST_GP_ROWS, Effort
from halfwidth.surrogate.labels import sample_by_level
from halfwidth.surrogate.process.choice import Choice
from halfwidth.surrogate.process.fitting import conditioned
from halfwidth.surrogate.process.member import AveragedGP

# Budgets of time: the least and the most rows that hyperparameters are fitted to, and in between
# the rows for each constant.
_TUNING_ROWS, _ROWS_FOR_A_CONSTANT = (400, 1200), 10
# Judgements. Errors in proportion are tried if the results span this factor, and unless they lose
# this much log likelihood at once. They need this gain in the held-out log score.
_LEAST_SPAN, _HOPELESS, _RELATIVE_GAIN = 2.0, 5.0, 3.0
# A judgement, chosen on the design laws of benchmarks/equations.py: the log odds that the user's
# equation is worth having, before any row is seen.
_TRUST = 3.0
# A judgement: a member with less weight is dropped. It would change a 99% interval a little.
_LEAST_WEIGHT = 0.003
# A held-out row that alone determines some constant has a scale of more than so many residuals.
_UNPREDICTABLE = 30.0
# As for the process of a campaign: the degrees of freedom of one whose settings are at their mode.
_LEAST_DF, _ROWS_FOR_A_DF = 5, 5
# Without a discrepancy the function has the tangent's rank, and these rows are enough to span it.
_INDUCING_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Chosen:
    """A `fit`, and whether it was found only by giving up the user's start.

    `relative_gain` is the log likelihood that errors in proportion would add to a plain fit.
    """

    fit: EquationFit
    has_discrepancy: bool
    start_replaced: bool
    relative_gain: float

    @classmethod
    def make(
        cls,
        problem: LeastSquaresProblem,
        rows: Rows,
        rng: np.random.Generator,
        *,
        has_discrepancy: bool,
        relative: bool | None,
    ) -> "Chosen":
        """`problem` has the results as they were measured."""
        count = int(np.clip(_ROWS_FOR_A_CONSTANT * len(problem.law.labels), *_TUNING_ROWS))
        tuning = sample_by_level(without_copies(rows), count, rng).positions
        assert tuning is not None
        if len(tuning) <= len(problem.law.labels):
            tuning = np.arange(min(len(rows), count))
        if problem.law.formula.is_logarithmic or relative:
            found, replaced = estimate(_on_log_scale(problem, relative), rows.X)
            return cls(EquationFit.of(found, rows, tuning), has_discrepancy, replaced, 0.0)
        found, replaced = estimate(problem, rows.X)
        fit, gain = EquationFit.of(found, rows, tuning), 0.0
        if relative is None and (other := _in_proportion(found)) is not None:
            gain = other.log_likelihood - float(np.log(rows.y).sum()) - found.log_likelihood
            if has_discrepancy and gain > -_HOPELESS:
                fit = _better_scale(fit, other, rows, tuning)
        return cls(fit, has_discrepancy, replaced, gain)

    @cached_property
    def _without_equation(self) -> AveragedGP:
        fit = self.fit
        rows = fit.rows.take(fit.tuning)
        linear = Warp.learn(rows.y, 1.0, -np.inf, np.inf)
        return Choice(linear, fit.specification, rows, fit.plain_mode).likeliest

    @cached_property
    def held_out_without(self) -> HeldOut:
        """Of the default Gaussian process, which is not told the equation."""
        groups = self.fit.rows.groups[self.fit.tuning]
        df = _LEAST_DF + len(groups) / _ROWS_FOR_A_DF
        return HeldOut.of([self._without_equation], np.ones(1), df, groups)

    @property
    def held_out(self) -> HeldOut:
        """Of the equation, with any discrepancy."""
        whole = self.fit.held_out
        if self.has_discrepancy:
            return whole
        return HeldOut(
            whole.errors[:1], whole.stds[:1], np.ones(1), self.fit.df_of(self.fit.errors)
        )

    @property
    def tested(self) -> Mask:
        return _tested(self.fit)

    @cached_property
    def gain(self) -> float:
        """In the held-out log score, from knowing the equation."""
        return self.held_out.log_score(self.tested) - self.held_out_without.log_score(self.tested)

    @property
    def trust(self) -> float:
        """The share of a prediction that follows the equation."""
        return float(special.expit(self.gain + _TRUST)) if self.has_discrepancy else 1.0

    def error_sizes(self) -> tuple[float, list[float]]:
        """The standard deviations of the noise and of each block's offsets.

        With errors in proportion the former is a share, and the latter are for a typical result.
        """
        fit, process = self.fit, self.fit.errors
        if self.has_discrepancy and fit.discrepancy.chance >= EVIDENT:
            process = fit.discrepancy.likeliest
        elif fit.has_plain_errors:
            return fit.estimate.noise, []
        typical = 1.0 if fit.warp is None else root_mean_square(np.exp(fit.rows.y))
        return process.sizes_of(Noise)[0], [typical * own for own in process.sizes_of(BlockOffsets)]

    @cached_property
    def pit_values(self) -> Array:
        """For each training row, the cdf at its result of the fit without it; NaN if not known."""
        fit, found = self.fit, np.full(len(self.fit.rows), np.nan)
        weights = fit.discrepancy.weights if self.has_discrepancy else np.ones(1)
        gps = [process.gp for process in fit.discrepancy.processes[: len(weights)]]
        df = len(fit.tuning) - fit.estimate.directions.rank
        alone = HeldOut.of(gps, weights, df, np.arange(len(fit.tuning)))
        is_tested = alone.stds[0] < _UNPREDICTABLE * fit.residuals.size
        found[fit.tuning] = np.where(is_tested, alone.pit_values(df), np.nan)
        return found

    def predictor(self, rng: np.random.Generator) -> EquationPredictor:
        fit, known = self.fit, self.fit.rows.y_std
        known_var = 0.0 if known is None else root_mean_square(known) ** 2
        if not self.has_discrepancy:
            only = self._member(fit.errors, rng)
            return EquationPredictor(
                fit.curve, [only], np.ones(1), fit.df_of(fit.errors), known_var
            )
        members, weights, dfs = [], [], []
        shares = self.trust * fit.discrepancy.weights
        for process, share in zip(fit.discrepancy.processes, shares, strict=True):
            if share >= _LEAST_WEIGHT:
                members.append(self._member(process, rng))
                weights.append(share)
                dfs.append(fit.df_of(process))
        if 1 - self.trust >= _LEAST_WEIGHT:
            effort = Effort.of(len(fit.rows), quick=True)
            members.append(
                Member(conditioned(self._without_equation, fit.rows, effort, rng), False)
            )
            weights.append(1 - self.trust)
            dfs.append(self.held_out_without.df)
        shares = floats(weights) / sum(weights)
        df = 1 / float(shares @ np.reciprocal(floats(dfs)))
        return EquationPredictor(fit.curve, members, shares, df, known_var)

    def _member(self, process: ResidualProcess, rng: np.random.Generator) -> Member:
        residuals = self.fit.residuals
        if process is self.fit.errors:
            if self.fit.has_plain_errors:
                process = replace(process, is_classical=True)
            inducing = min(len(residuals.rows), _INDUCING_ROWS)
            return Member(process.given(residuals, LowRankSolver(inducing)), True)
        kept = without_copies(self.fit.rows).at_most(MOST_GP_ROWS, rng).positions
        assert kept is not None
        solver = Effort.of(len(kept), quick=True).solver(len(kept), process.terms)
        return Member(process.given(residuals.take(kept), solver), True)


def _tested(fit: EquationFit) -> Mask:
    """The tuning rows that the other rows can predict."""
    return np.asarray(fit.held_out.stds[0] < _UNPREDICTABLE * fit.residuals.size)


def _on_log_scale(problem: LeastSquaresProblem, relative: bool | None) -> LeastSquaresProblem:
    is_logarithmic = problem.law.formula.is_logarithmic
    if is_logarithmic and relative is False:
        raise InputError(
            "An equation for the result's logarithm has errors in proportion. Solve it for the "
            "result, or leave " + argument("relative") + " out."
        )
    if (problem.y <= 0).any():
        row, needs = int(problem.y.argmin()), "A logarithm needs"
        if not is_logarithmic:
            needs = "Errors in proportion need"
        message = f"The result in row {row} is {problem.y[row]:g}. {needs} positive results."
        raise RowError(message, row)
    return replace(problem, y=np.log(problem.y), takes_log=not is_logarithmic)


def _in_proportion(plain: Estimate) -> Estimate | None:
    """The estimate for errors in proportion, if they are possible and are more than rounding."""
    y = plain.problem.y
    if plain.noise < EXACT * plain.problem.size or not 0 < _LEAST_SPAN * y.min() <= y.max():
        return None
    problem = _on_log_scale(plain.problem, True)
    if problem.undefined(plain.theta).any():
        return None
    found = problem.solved(plain.theta)
    return None if found.unsettled.any() or _turns_negative(found) else found


def _turns_negative(found: Estimate) -> bool:
    """Whether it does so beyond the data, where its logarithm would then be infinitely uncertain.

    Each column is moved by up to its range, but a positive one only halfway to 0.
    """
    law, cases = found.problem.law, found.problem.cases
    for name, column in cases.numbers.items():
        shift = np.ptp(column) * (not name.at)
        lower = np.maximum(column - shift, column / 2) if column.min() >= 0 else column - shift
        for moved in (lower, column + shift):
            beyond = replace(cases, numbers=cases.numbers | {name: moved})
            if (law.value(found.theta, beyond) < 0).any():
                return True
    return False


def _better_scale(plain: EquationFit, other: Estimate, rows: Rows, tuning: Index) -> EquationFit:
    """Each is judged with its discrepancy, since a misfit too can grow with the result."""
    try:
        relative = EquationFit.of(other, rows, tuning)
    except InputError:
        return plain
    tested = _tested(plain) & _tested(relative)
    score = relative.held_out.log_score(tested) - float(np.log(rows.y[tuning][tested]).sum())
    return relative if score > plain.held_out.log_score(tested) + _RELATIVE_GAIN else plain
