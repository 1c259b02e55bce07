"""The default Gaussian process on an equation's residuals, at one given size or without any."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.data.rows import Rows
from halfwidth.equations.tangent import Tangent, VaryingConstants
from halfwidth.gp.likelihood import marginal_likelihood
from halfwidth.gp.solvers.base import Solver
from halfwidth.gp.solvers.exact import ExactSolver
from halfwidth.gp.terms.base import Term
from halfwidth.gp.terms.blocks import BlockOffsets
from halfwidth.gp.terms.noise import Noise
from halfwidth.gp.terms.points import Points
from halfwidth.gp.terms.prior import Hyperparameter, Prior, joint_prior
from halfwidth.gp.terms.sum import Features, TermCovariance, TermSum
from halfwidth.numerics import linalg
from halfwidth.numerics.optimize import maximize_newton
from halfwidth.surrogate.labels import in_new_blocks, with_labels
from halfwidth.surrogate.process.member import AveragedGP
from halfwidth.surrogate.process.specification import Specification, new_points

# Judgements. The noise is expected to be the whole residual, with this standard deviation of its
# logarithm. Blocks, groups and drift have their usual priors, for a target of so many residuals.
_NOISE_STD, _SHARED_ERRORS = 1.5, 2.5
# The tangent's size, in residuals and in sizes of the discrepancy. It is large enough to leave the
# constants free, and small enough that the solvers' jitter stays far below the noise.
_FREE, _FREE_BESIDE_DISCREPANCY = 300.0, 10.0
# The search ends at this gain in log density, and keeps within so many prior standard deviations.
_TOLERANCE, _FARTHEST = 0.005, 6.0
# The step of the differences that give degrees of freedom.
_STEP = 1e-3


@dataclass(frozen=True, eq=False)
class Residuals:
    """Rows whose `y` is what an equation leaves over.

    Attributes:
        tangent: The equation's slopes at each row, in an orthogonal basis of unit mean square.
        size: The typical residual.
    """

    specification: Specification
    rows: Rows
    tangent: Array
    size: float

    def take(self, positions: Index) -> "Residuals":
        return replace(self, rows=self.rows.take(positions), tangent=self.tangent[positions])

    @cached_property
    def matrix(self) -> Array:
        """What the processes see."""
        return np.hstack([with_labels(self.rows.X), self.tangent])

    @cached_property
    def usual_terms(self) -> list[Term]:
        return self.specification.terms(self.rows)

    def points(self, terms: list[Term], scale: float) -> Points:
        rows, points = self.rows, new_points(self.specification.layout, terms, self.matrix)
        y_std = None if rows.y_std is None else rows.y_std / scale
        return replace(points, groups=rows.groups, time=rows.time, y_std=y_std)


def is_error(term: Term) -> bool:
    """Whether it belongs to the measurements, and so is there even if the equation is right."""
    return term.is_noise or isinstance(term, BlockOffsets)


@dataclass(frozen=True, eq=False)
class ResidualProcess:
    """One account of the `residuals`, whose `terms` are for those divided by `scale`.

    Its hyperparameters are at their mode, which is found in the prior's whitened coordinates z.
    If it `is_classical`, its only one is the noise, and that is the typical residual.
    """

    residuals: Residuals
    terms: list[Term]
    scale: float
    start: Array | None = None
    is_classical: bool = False

    @classmethod
    def of_errors(cls, residuals: Residuals) -> "ResidualProcess":
        """For an equation that is right."""
        errors = [term for term in residuals.usual_terms if is_error(term)]
        tangent = Tangent(residuals.tangent.shape[1], _FREE)
        return cls(residuals, [*errors, tangent], residuals.size)

    @classmethod
    def with_discrepancy(
        cls, residuals: Residuals, size: float, near: "ResidualProcess | None" = None
    ) -> "ResidualProcess":
        """The discrepancy has the prior of a target with this standard deviation.

        The search starts from the mode of another such process, if one is `near`.
        """
        free = max(_FREE * residuals.size / size, _FREE_BESIDE_DISCREPANCY)
        terms, count = list(residuals.usual_terms), residuals.tangent.shape[1]
        if count:
            terms.append(VaryingConstants(count))
        terms.append(Tangent(count, free))
        return cls(residuals, terms, size, None if near is None else near._mode)

    @cached_property
    def _points(self) -> Points:
        return self.residuals.points(self.terms, self.scale)

    @cached_property
    def _x(self) -> Features:
        return Features.read(self.terms, self._points)

    @cached_property
    def _prior(self) -> Prior:
        return joint_prior(tuple(self._hyperparameters(term) for term in self.terms))

    def _hyperparameters(self, term: Term) -> tuple[Hyperparameter, ...]:
        """Errors have the same prior whatever the size of the discrepancy."""
        usual, residual = (
            tuple(term.hyperparameters(self._points)),
            self.residuals.size / self.scale,
        )
        if isinstance(term, Noise):
            return (Hyperparameter.log_normal("noise", residual, _NOISE_STD),)
        if not is_error(term) or not usual:
            return usual
        size, *others = usual
        shifted = float(floats(size.mean) + np.log(_SHARED_ERRORS * residual))
        return (replace(size, mean=shifted), *others)

    def at(self, z: Array) -> TermSum:
        theta = self._prior.mean + self._prior.root @ z
        return TermSum(
            {t: theta[own] for t, own in zip(self.terms, self._prior.by_term, strict=True)}
        )

    def _log_density(self, z: Array) -> tuple[float, Array, Array]:
        covariance = TermCovariance(self.at(z), self._x)
        y = self.residuals.rows.y / self.scale
        found = marginal_likelihood(covariance, y, covariance.working_variates)
        chain = self._prior.root[np.concatenate(self._prior.by_term)]
        information = chain.T @ found.information @ chain + np.eye(len(z))
        return found.value - float(z @ z) / 2, found.gradient @ chain - z, information

    @cached_property
    def _mode(self) -> Array:
        count = len(self._prior.mean)
        if self.is_classical:
            return np.zeros(count)
        start = np.zeros(count) if self.start is None else self.start
        bounds = np.tile([-_FARTHEST, _FARTHEST], (count, 1))
        return maximize_newton(self._log_density, start, bounds, tolerance=_TOLERANCE).at

    @cached_property
    def _at_mode(self) -> tuple[float, Array, Array]:
        return self._log_density(self._mode)

    @cached_property
    def fitted(self) -> TermSum:
        return self.at(self._mode)

    @property
    def log_evidence(self) -> float:
        """By Laplace's approximation, with a flat prior on the constants."""
        value, _, information = self._at_mode
        tangent = self.terms[-1]
        assert isinstance(tangent, Tangent)
        rank = np.linalg.matrix_rank(self.residuals.tangent) if tangent.count else 0
        units = rank * np.log(tangent.size * self.scale) - len(self._points) * np.log(self.scale)
        return float(value + units - np.linalg.slogdet(information)[1] / 2)

    def neighbours(self) -> list[TermSum]:
        """The terms at a small step from the mode, along each axis of the posterior."""
        axes = np.linalg.inv(np.linalg.cholesky(self._at_mode[2]))
        return [self.at(self._mode + _STEP * axis) for axis in axes]

    @property
    def df(self) -> float:
        """Of the variance of a new measurement's noise."""
        rows = self.residuals
        new = np.hstack([with_labels(in_new_blocks(rows.rows.X)), rows.tangent])[:1]
        x = Features.read(self.terms, new_points(rows.specification.layout, self.terms, new))
        known = 0.0 if self._points.y_std is None else np.mean(self._points.y_std**2)
        variances = [terms.noise_variance(x) + known for terms in (self.fitted, *self.neighbours())]
        return float(satterthwaite(floats(variances))[0])

    def sizes_of(self, kind: type[Term]) -> list[float]:
        """The standard deviation of each error of this kind, in the residuals' units."""
        each = self.fitted.only(lambda term: isinstance(term, kind)).thetas.values()
        return [self.scale * float(np.exp(theta[0])) for theta in each]

    def covariance_without_tangent(self) -> Array:
        """Of the residuals, in their own units."""
        terms = self.fitted.only(lambda term: not isinstance(term, Tangent))
        return self.scale**2 * terms.among(self._x)

    def given(self, residuals: Residuals, solver: Solver) -> AveragedGP:
        """With these hyperparameters, on those rows."""
        thetas = [theta[None] for theta in self.fitted.thetas.values()]
        bare = AveragedGP(residuals.specification.layout, self.terms, thetas, 0.0, self.scale, [])
        return bare.given_points(residuals.points(self.terms, self.scale), residuals.rows.y, solver)

    @cached_property
    def gp(self) -> AveragedGP:
        return self.given(self.residuals, ExactSolver())


def satterthwaite(variances: Array) -> Array:
    """Degrees of freedom, from variances at the mode and then at each of its `neighbours`."""
    doubt = linalg.row_norms(np.log(variances[1:] / variances[0]).T / _STEP)
    return floats(2 / np.maximum(doubt, 1e-6))
