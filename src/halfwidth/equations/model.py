"""An equation with constants to estimate."""

from collections.abc import Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from halfwidth.core import vectors
from halfwidth.core.arguments import DEFAULT_LEVEL, check_count, check_level, generator
from halfwidth.core.arrays import Array, Data, Mask, Seed, root_mean_square
from halfwidth.core.errors import FindingWarning, FitError, InputError, warn
from halfwidth.core.findings import counted
from halfwidth.data import frames
from halfwidth.data.declarations import Declarations
from halfwidth.data.inputs import Described
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.block import Block
from halfwidth.data.kinds.category import Category
from halfwidth.data.targets import name_of
from halfwidth.distributions.prediction import Prediction
from halfwidth.domain.domain import Domain
from halfwidth.equations.choice import Chosen
from halfwidth.equations.findings import findings_of
from halfwidth.equations.formula import Formula
from halfwidth.equations.gradient import mean_gradient
from halfwidth.equations.hints import Hints, declared_constants
from halfwidth.equations.law import Law
from halfwidth.equations.least_squares import LeastSquaresProblem
from halfwidth.estimators.base import DistributionRegressor
from halfwidth.gp.base import check_joint_rows


@dataclass(eq=False, repr=False)
class Equation(DistributionRegressor):
    """A formula in the columns' names, in which every other name is a constant to estimate.

    The constants are those of nonlinear least squares. Beside the formula stands a Gaussian process
    in all the inputs, for what the formula misses. It counts as far as the data show a need for it,
    so a right equation keeps narrow intervals and a wrong one does not get them. `findings_` says
    which it was.

    Args:
        formula: Such as `"top * conc / (half + conc)"`. `top[state]` is a constant with a value for
            each category of `state`. It may begin with `rate =` or `log(rate) =`. The columns of an
            array are x0, x1 and so on. The text is parsed, and never run as code.
        start: Starting values for any of the constants, by name. The others are searched for. A
            name here or in `bounds` is a constant, however much it resembles a column.
        bounds: For any of the constants, the least and the most that it can be, such as
            `{"half": (0, None)}`.
        discrepancy: If False, there is no Gaussian process, and intervals are the classical ones.
            They hold only if the equation is right.
        relative: Whether the errors are in proportion to the result, so that logarithms are fitted.
            If None, the data decide that beside a discrepancy, and it is False without one.
        inputs: As for `Surrogate`. A `Block` is a random effect.
        random_state: Picks the rows that tune the Gaussian process, in a table of more than 400.

    Attributes:
        parameters_: A frame by constant: its `estimate`, its standard error `std`, and the `lower`
            and `upper` end of its 90% interval. If the equation does not fit, these allow for it.
        correlation_: A frame with the correlations of the constants' errors.
        columns_, constants_: The inputs that the formula uses, and its other names.
        findings_: Whether and where the equation does not fit, whether it helps, and which
            constants cannot be told apart or are held by a bound.
        noise_: The standard deviation of a measurement about the truth, within any block or group.
            With `relative_` errors it is a share of the result.
        block_std_: For each `Block` by name, the standard deviation of its offsets.
        y_std_: The root mean square of the `y_std` given to `fit`, or 0.
        domain_: A `Domain` of the training rows.

    Examples:
        >>> model = hw.Equation("slope * x0 + other * x1").fit(X, y)
        >>> model.parameters_["estimate"].round().to_dict()
        {'slope': 3.0, 'other': 1.0}

    References:
        Bates and Watts (1988), Nonlinear Regression Analysis and Its Applications. Kennedy and
        O'Hagan (2001) for the discrepancy.
    """

    _is_honest_on_effects = True  # as benchmarks/equations.py measures
    _fitted = ("_predictor", "_constants", "findings_", "noise_", "block_std_", "y_std_", "domain_")

    formula: str
    _: KW_ONLY
    start: Mapping[str, float] | None = None
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None
    discrepancy: bool = True
    relative: bool | None = None
    inputs: Declarations = None
    random_state: Seed = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

    def fit(
        self,
        X: Data,
        y: Data,
        groups: Data = None,
        *,
        y_std: Data = None,
        time: Data = None,
        censored: Data = None,
    ) -> Self:
        """Estimate the constants. A warning among the findings is also raised as one.

        The rows of one of the `groups` may share an error, and with `time` the errors may wander.
        `y_std` is each row's known error, on top of the noise that is fitted. All three weigh the
        rows as in generalised least squares. Censored results are refused.
        """
        if not isinstance(self.discrepancy, bool | np.bool_):
            raise InputError(f"discrepancy must be True or False; got {self.discrepancy!r}.")
        if not isinstance(self.relative, bool | np.bool_ | None):
            raise InputError(f"relative must be True, False or None; got {self.relative!r}.")
        given = self._training_rows(X, y, groups, y_std, time, censored)
        rows = replace(given, X=self.inputs_.read(given.X), positions=np.arange(len(given)))
        law = Law.learn(self._formula_for(self._labels(), name_of(y)), rows.X)
        self._require_complete(rows.X, law.formula.columns)
        hints, rng = Hints.read(law, self.start, self.bounds), generator(self.random_state)
        if len(rows) <= len(law.labels) or len(rows) < 2:
            raise FitError(
                f"The equation has {counted(len(law.labels), 'constant')}, and "
                f"{counted(len(rows), 'sample')} would leave nothing to measure the noise by. Add "
                "rows, or write numbers for some constants."
            )
        problem = LeastSquaresProblem(law, law.read(rows.X), rows.y, hints)
        chosen = Chosen.make(
            problem, rows, rng, has_discrepancy=bool(self.discrepancy), relative=self.relative
        )
        self._constants = chosen.fit.constants(allow_for_misfit=chosen.has_discrepancy)
        self._predictor, self._pit_values = chosen.predictor(rng), chosen.pit_values
        self.noise_, stds = chosen.error_sizes()
        self.block_std_ = dict(zip(self._blocks.kinds, stds, strict=True))
        self.y_std_ = 0.0 if rows.y_std is None else root_mean_square(rows.y_std)
        self.domain_ = Domain().fit(given.X, groups=given.groups, inputs=self.inputs_)
        self.findings_ = findings_of(chosen, self._constants)
        for finding in self.findings_:
            if finding.severity == "warning":
                warn(finding.text, FindingWarning)
        return self

    def _formula_for(self, columns: list[str], target: str | None) -> Formula:
        return Formula.read(
            self.formula, columns, target, declared_constants(self.start, self.bounds)
        )

    def _settled(self, table: Data, known: Mapping[str, Kind] | None) -> Any:
        """A column in square brackets holds categories, even if they are numbered."""
        known = dict(known or {})
        formula = self._formula_for(frames.labels_of(table), None)
        for name in formula.columns:
            if isinstance(known.get(name), Block):
                raise InputError(
                    f'The equation uses "{name}", which is declared a block. A block gets a random '
                    "offset by itself, so leave it out of one or the other."
                )
            if name in formula.per.values() and not isinstance(known.get(name), Category):
                known[name] = Category()
        return super()._settled(table, known)

    def _require_complete(self, table: Described, columns: list[str]) -> None:
        demand = "The equation needs a value there: fill it in, or drop the row."
        for name, column in zip(table.inputs.names, table.columns, strict=True):
            if name in columns:
                gaps = frames.gaps(column)
                vectors.require(~gaps, np.where(gaps, np.nan, 0), f'X, column "{name}"', demand)

    def _read(self, table: Data) -> Described:
        """The discrepancy takes a gap only in an input that had gaps, where it has seen one."""
        found, needed = self.inputs_.read(table), self.columns_
        if self.discrepancy:
            needed += [name for name in self.inputs_.names if not self.inputs_[name].had_gaps]
        self._require_complete(found, needed)
        return found

    def _distribution(self, table: Data) -> Prediction:
        return self._predictor.predict(self._read(table))

    def sample_functions(
        self, X: Data, size: int = 1, random_state: Seed = None, *, noise: bool = False
    ) -> Array:
        """Joint draws (size, n): of the function, or with `noise` of measurements."""
        size, table = check_count(size, "size", 1), self._match_columns(X)
        check_joint_rows(table)
        return self._predictor.draws(self._read(table), size, generator(random_state), noise=noise)

    def predict_gradient(self, X: Data) -> Array:
        """The slope of the mean by each input, in the user's units; 0 for text. Shape (n, d)."""
        table = self._match_columns(X)
        return mean_gradient(self._predictor, self._read(table))

    def parameters(self, level: float = DEFAULT_LEVEL) -> pd.DataFrame:
        """`parameters_`, with intervals of another coverage.

        Returns:
            A frame by constant, with `estimate`, `std`, `lower` and `upper`. The standard error is
            infinite for a constant that the rows do not determine.
        """
        self._require_fitted()
        return self._constants.table(check_level(level))

    @property
    def parameters_(self) -> pd.DataFrame:
        return self.parameters()

    @property
    def correlation_(self) -> pd.DataFrame:
        self._require_fitted()
        labels = self._constants.labels
        return pd.DataFrame(self._constants.correlation, labels, labels)

    @property
    def columns_(self) -> list[str]:
        self._require_fitted()
        return self._predictor.curve.law.formula.columns

    @property
    def constants_(self) -> list[str]:
        self._require_fitted()
        return list(self._predictor.curve.law.formula.constants)

    @property
    def relative_(self) -> bool:
        self._require_fitted()
        return self._predictor.curve.warp is not None

    def _is_defined(self, X: Data) -> Mask:
        table = self._match_columns(X)
        return self._predictor.curve.is_defined(self.inputs_.read(table))

    def _without_known_error(self) -> Self:
        bare = copy(self)
        bare._predictor, bare.y_std_ = replace(self._predictor, known_var=0.0), 0.0
        return bare
