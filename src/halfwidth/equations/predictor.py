"""Predictions of a fitted equation: a mixture of Gaussian processes around its curve."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, floats
from halfwidth.data.inputs import Described
from halfwidth.distributions.families import LocationScale, Mixture
from halfwidth.distributions.prediction import Prediction
from halfwidth.distributions.shapes import Standardized, StudentT
from halfwidth.distributions.warped import Warped
from halfwidth.equations.curve import Curve, Linearised
from halfwidth.surrogate.labels import with_labels
from halfwidth.surrogate.process.member import AveragedGP

# A mixture needs a finite variance. With fewer degrees of freedom than these, it is widened to
# have the same upper end at the default level of 90%.
_LEAST_DF, _QUANTILE = 3.0, 0.95
# A judgement: on a log scale, errors count in the mean and in draws up to so many standard
# deviations. At least 99% of any Student-t lies within them.
_REACH = 4.0


@dataclass(frozen=True, eq=False)
class Member:
    """A process for the residuals if it `follows_equation`, and otherwise for the results."""

    gp: AveragedGP
    follows_equation: bool

    def matrix(self, table: Described, curve: Linearised) -> Array:
        X = with_labels(table)
        return np.hstack([X, curve.tangent]) if self.follows_equation else X


@dataclass(frozen=True, eq=False)
class EquationPredictor:
    """Each of the `members` has Student-t errors with `df` degrees of freedom.

    `known_var` is the mean square of the training rows' known errors, which a new row has too.
    """

    curve: Curve
    members: list[Member]
    weights: Array
    df: float
    known_var: float

    def _moments(self, table: Described) -> tuple[Array, Array, Array]:
        """Each member's mean, and the squared scales of its function and noise: (n, members)."""
        curve, found = self.curve.at(table), np.empty((3, table.n_rows, len(self.members)))
        for k, member in enumerate(self.members):
            found[:, :, k] = member.gp.predict(member.matrix(table, curve))
            if member.follows_equation:
                found[0, :, k] += curve.value
                found[1, :, k] += (curve.loadings**2).sum(axis=1)
        return found[0], found[1], found[2] + self.known_var

    @property
    def _is_classical(self) -> bool:
        return len(self.members) == 1 and self.curve.warp is None

    @property
    def _tails(self) -> tuple[float, float]:
        """The degrees of freedom, and a factor on the scales."""
        if self._is_classical or self.df >= _LEAST_DF:
            return self.df, 1.0
        ends = special.stdtrit([self.df, _LEAST_DF], _QUANTILE)
        return _LEAST_DF, float(ends[0] / ends[1])

    def predict(self, table: Described) -> Prediction:
        means, function, noise = self._moments(table)
        df, factor = self._tails
        if self._is_classical:
            whole, latent, of_noise = (
                LocationScale(means[:, 0], np.sqrt(own[:, 0]), StudentT(df))
                for own in (function + noise, function, noise)
            )
            return Prediction(whole, of_noise.moments()[1], latent.moments()[1], _latent=latent)
        std = (df / (df - 2)) ** 0.5
        shape = Standardized(StudentT(df), 0.0, std)
        total, model = (
            Mixture(means, factor * std * np.sqrt(own), self.weights, shape)
            for own in (function + noise, function)
        )
        noise_var, model_var = (factor * std) ** 2 * noise @ self.weights, model.moments()[1]
        if (warp := self.curve.warp) is None:
            return Prediction(total, noise_var, model_var, _latent=model)
        warped, share = Warped(total, warp, _REACH), noise_var / (noise_var + model_var)
        variance = warped.moments()[1]
        return Prediction(
            warped, share * variance, (1 - share) * variance, _latent=Warped(model, warp, _REACH)
        )

    def draws(self, table: Described, size: int, rng: np.random.Generator, *, noise: bool) -> Array:
        """Each draw is of one member, and has one scale for all its errors."""
        curve, (df, factor) = self.curve.at(table), self._tails
        means, function, noise_vars = self._moments(table)
        most = np.full(len(means), np.inf)
        if self.curve.warp is not None:
            stds = np.sqrt((function + noise_vars if noise else function) * df / (df - 2))
            most = _REACH * factor * stds @ self.weights
        chosen, found = (
            rng.choice(len(self.members), size, p=self.weights),
            np.empty((size, len(means))),
        )
        for k, member in enumerate(self.members):
            if not (count := int((chosen == k).sum())):
                continue
            distinct, places = np.unique(member.matrix(table, curve), axis=0, return_inverse=True)
            errors = member.gp.draws(distinct, count, rng)[:, places] - means[:, k]
            if member.follows_equation:
                scores = rng.standard_normal((count, curve.loadings.shape[1]))
                errors += curve.value + scores @ curve.loadings.T
            if noise:
                errors += rng.standard_normal(errors.shape) * np.sqrt(noise_vars[:, k])
            scales = factor * np.sqrt(df / rng.chisquare(df, (count, 1)))
            found[chosen == k] = means[:, k] + (scales * errors).clip(-most, most)
        return floats(found if self.curve.warp is None else self.curve.warp.backward(found))
