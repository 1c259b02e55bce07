"""Each group's prediction from the other groups, in closed form at fixed hyperparameters."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, Index, Mask, floats
from halfwidth.distributions.shapes import StudentT
from halfwidth.surrogate.process.member import AveragedGP

# A judgement: with fewer groups, rows are held out one by one instead.
_FEWEST_GROUPS = 5
# The other rows are left this share of the sum of squares, since a fit at a mode is not exact.
_LEAST_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Of a mixture of processes: the `errors` and their scales `stds` are (processes, n)."""

    errors: Array
    stds: Array
    weights: Array
    df: float

    @classmethod
    def of(cls, gps: list[AveragedGP], weights: Array, df: float, groups: Index) -> "HeldOut":
        """With P the precision, a group's errors are P_gg⁻¹·(P·y)_g, of covariance P_gg⁻¹."""
        labels, counts = np.unique(groups, return_counts=True)
        shared = labels[(counts > 1) & (len(labels) >= _FEWEST_GROUPS)]
        errors, variances = np.empty((2, len(gps), len(groups)))
        for k, gp in enumerate(gps):
            precision, solved = gp.precision()
            variances[k] = 1 / precision.diagonal()
            errors[k] = solved * variances[k]
            for rows in (np.flatnonzero(groups == label) for label in shared):
                covariance = np.linalg.inv(precision[np.ix_(rows, rows)])
                errors[k, rows], variances[k, rows] = (
                    covariance @ solved[rows],
                    covariance.diagonal(),
                )
        return cls(errors, np.sqrt(np.abs(variances)), weights, df)

    @property
    def mean_errors(self) -> Array:
        return self.weights @ self.errors

    def log_score(self, rows: Mask) -> float:
        each = StudentT(self.df).logpdf(self.errors / self.stds) - np.log(self.stds)
        return float(special.logsumexp(each, axis=0, b=self.weights[:, None])[rows].sum())

    def pit_values(self, df: int) -> Array:
        """Of rows held out one by one, with the noise too estimated without each.

        `df` is that of the noise with all the rows. A far result would otherwise hide in the noise
        that it has itself inflated.
        """
        if df < 2:
            return np.full(self.errors.shape[1], np.nan)
        scores = self.errors / self.stds
        others = np.maximum(df - scores**2, _LEAST_SHARE * df) / (df - 1)
        return floats(self.weights @ StudentT(df - 1).cdf(scores / np.sqrt(others)))
