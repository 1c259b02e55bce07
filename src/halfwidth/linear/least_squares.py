"""Ordinary least squares on polynomial terms."""

import math
from typing import Self

import numpy as np

from halfwidth.core import frames
from halfwidth.core.arguments import check_count
from halfwidth.core.arrays import Array, Data
from halfwidth.core.base import DistributionRegressor
from halfwidth.core.distributions import LocationScale
from halfwidth.core.errors import InputError, warn
from halfwidth.core.findings import counted
from halfwidth.core.prediction import Prediction
from halfwidth.core.shapes import StudentT
from halfwidth.linear.basis import Basis
from halfwidth.linear.solution import Solution
from halfwidth.linear.tobit import Tobit

# A judgement: at this size each square matrix of terms takes 200 MB.
_MOST_TERMS = 5000


class LeastSquares(DistributionRegressor):
    """A polynomial with an intercept, and Student-t intervals.

    The intervals are exact if the truth is such a polynomial and the errors are independent,
    normal and of one size. They do not measure a wrong form of model, and take no notice of
    `groups`. `predict_dist(X).latent()` gives confidence intervals for the function.

    Args:
        degree: The highest total power, with all products of inputs up to it.

    Attributes:
        intercept_, coef_: The constant term, and the others in `PolynomialFeatures`' order.
        intercept_std_, coef_std_: Their standard errors; infinite where the rows cannot tell one
            term from others.
        noise_: The residual standard deviation.
        rank_: How many independent terms there are, the constant included.
    """

    _assumes_independence = _takes_censored = True
    _fitted = (
        "_solution",
        "_n_rows",
        "noise_",
        "rank_",
        "intercept_",
        "coef_",
        "intercept_std_",
        "coef_std_",
    )

    def __init__(self, degree: int = 1) -> None:
        self.degree = degree

    def fit(
        self, X: Data, y: Data, groups: Data = None, *, time: Data = None, censored: Data = None
    ) -> Self:
        """Fit to all rows. Terms that depend on each other give a warning.

        `censored` is −1 where y is a limit that the result lies below, and 1 where it lies above.
        The fit is then Tobin's maximum likelihood, and its intervals are no longer exact.
        """
        rows, degree = (
            self._training_rows(X, y, groups, time=time, censored=censored),
            check_count(self.degree, "degree", 0),
        )
        inputs, target = frames.numeric_matrix(rows.X), rows.y
        terms = math.comb(inputs.shape[1] + degree, degree)
        if terms > _MOST_TERMS:
            raise InputError(
                f"degree {degree} in {inputs.shape[1]} inputs makes {terms:,} terms, and the most "
                f"is {_MOST_TERMS:,}. Lower the degree."
            )
        solution = Solution.solve(Basis.learn(inputs, degree), inputs, target)
        if solution.rank >= len(target):
            raise InputError(
                f"A fit of {counted(terms, 'term')} passes through {counted(len(target), 'sample')}"
                ", which leaves nothing to measure the noise by. Add rows, or lower the degree."
            )
        residuals = target - solution.mean(inputs)
        self.noise_ = float(np.sqrt(residuals @ residuals / (len(target) - solution.rank)))
        count, plain_rank = len(target), solution.rank
        if rows.censored is not None:
            found = Tobit.fit(solution, inputs, target, rows.censored)
            solution, self.noise_, count = found.solution, found.noise, round(found.rows)
            if count <= plain_rank:
                raise InputError(
                    f"So many results are censored that a fit of {counted(terms, 'term')} leaves "
                    "nothing to measure the noise by. Add rows, or lower the degree."
                )
            if not found.is_determined:
                warn(
                    "Some effect shows only in censored results, so it has a sign but no size. Its "
                    "coefficient is arbitrary, and the intervals there are very wide."
                )
        values, errors = solution.raw_coefficients()
        errors[np.isfinite(errors)] *= self.noise_
        self.intercept_, self.coef_ = float(values[0]), values[1:]
        self.intercept_std_, self.coef_std_ = float(errors[0]), errors[1:]
        self._solution, self._n_rows, self.rank_ = solution, count, plain_rank
        if self.rank_ < terms:
            self._warn_of_dependence(terms)
        return self

    def _warn_of_dependence(self, terms: int) -> None:
        basis = self._solution.basis
        varying = ~basis.powers[:, np.isinf(basis.scale)].any(axis=1)
        # The null space has columns of length 1, in which entries below about √ε are rounding.
        dependent = varying & (np.linalg.norm(self._solution.null_space, axis=1) > 1e-8)
        involved = basis.powers[dependent].any(axis=0) | np.isinf(basis.scale)
        names = [name for name, bad in zip(self._labels(), involved, strict=True) if bad]
        warn(
            f"The fit is rank deficient: only {self.rank_} of its {terms} terms are independent, "
            f"through {frames.quoted(names)}. Their coefficients are not determined, and intervals "
            "hold only for rows with the same dependence. Drop a column, or lower the degree."
        )

    def predict_gradient(self, X: Data) -> Array:
        """The slope of the mean by each input, in the user's units. Shape (n, d)."""
        inputs = frames.numeric_matrix(self._match_columns(X))
        return self._solution.gradient(inputs)

    def _hat_root(self, X: Data) -> Array:
        return self._solution.whiten(frames.numeric_matrix(X))

    def _mean(self, table: Data) -> Array:
        return self._solution.mean(frames.numeric_matrix(table))

    def _distribution(self, table: Data) -> Prediction:
        X, df = frames.numeric_matrix(table), self._n_rows - self.rank_
        mean, leverage, shape = self._solution.mean(X), self._solution.leverage(X), StudentT(df)
        noise, function, measurement = (
            LocationScale(mean, self.noise_ * np.sqrt(share), shape)
            for share in (np.ones(len(X)), leverage, 1 + leverage)
        )
        return Prediction(measurement, noise.moments()[1], function.moments()[1], _latent=function)
