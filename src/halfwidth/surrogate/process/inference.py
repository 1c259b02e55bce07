"""The posterior of the hyperparameters: its mode, and draws from it.

The work is done in whitened coordinates z, in which the prior is a standard normal.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from halfwidth.core.arrays import Array, chunks, floats, spread
from halfwidth.data.rows import Rows
from halfwidth.gp.likelihood import Factored, marginal_likelihood
from halfwidth.gp.terms.base import Term
from halfwidth.gp.terms.points import Points
from halfwidth.gp.terms.prior import Key, Prior, joint_prior
from halfwidth.gp.terms.sum import Features, TermCovariance, TermSum
from halfwidth.numerics.linalg import matmul
from halfwidth.numerics.optimize import maximize_newton
from halfwidth.surrogate.process.inputs import Coordinates
from halfwidth.surrogate.process.specification import Specification, training_points

# Hyperparameters are kept within these, where the algebra is still sound.
_LIMITS = (-11.0, 7.0)
# Judgements: the normal prior on the skew, and the gain for each row at which a search ends.
_SKEW_STD, _TOLERANCE = 1.5, 1e-4
# The step of the central differences by the skew, about the cube root of the rounding error.
_SKEW_STEP = 1e-5
# Fisher information below this is discounted. Where the data say so little the posterior has the
# prior's tails, which chains around a narrower normal would not reach.
_WEAK = 100.0


@dataclass(frozen=True, eq=False)
class Mode:
    """z by hyperparameter, so that it can start a search with other terms; the target's `skew`;
    and the log density of the results and of z there.
    """

    z: dict[Key, Array]
    skew: float = 0.0
    log_density: float = -np.inf


@dataclass(frozen=True, eq=False)
class _Skewed:
    """`t` is √(1 + (e^|skew| − 1)·y) for y from 0 to 1, standardised, and `slopes` is dt/dy.

    A negative skew mirrors the curve.
    """

    t: Array
    slopes: Array

    @classmethod
    def of(cls, y: Array, skew: float) -> "_Skewed":
        share = y if skew >= 0 else 1 - y
        root = np.sqrt(1 + np.expm1(abs(skew)) * share)
        t = 2 * share / (1 + root) * (1 if skew >= 0 else -1)
        size = float(spread(t))
        return cls((t - t.mean()) / size, 1 / (root * size))


def _rounded_points(layout: Coordinates, terms: list[Term], rows: Rows, scale: float) -> Points:
    """Rounding makes the posterior the same in any units."""
    points = training_points(layout, terms, rows, scale)
    return replace(points, coordinates=points.coordinates.round(7))


@dataclass(frozen=True, eq=False)
class HyperparameterPosterior:
    """Given the results `y` at some `points`, of which the terms have read `x`.

    The results are standardised by their own mean and spread, unless a `standard` offset and scale
    are given. They are then never skewed.
    """

    terms: list[Term]
    prior: Prior
    points: Points
    x: Features
    y: Array
    standard: tuple[float, float] | None = None

    @classmethod
    def of(
        cls, specification: Specification, rows: Rows, standard: tuple[float, float] | None = None
    ) -> "HyperparameterPosterior":
        terms, scale = specification.terms(rows), standard[1] if standard else float(spread(rows.y))
        points = _rounded_points(specification.layout, terms, rows, scale)
        prior = joint_prior(tuple(tuple(term.hyperparameters(points)) for term in terms))
        return cls(terms, prior, points, Features.read(terms, points), rows.y, standard)

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The offset and the scale of the results."""
        return self.standard or (float(self.y.mean()), float(spread(self.y)))

    def rescaled(self, layout: Coordinates, rows: Rows) -> "HyperparameterPosterior":
        """On the same rows with other scales for the inputs, which leave the prior as it is."""
        points = _rounded_points(layout, self.terms, rows, self.moments[1])
        return replace(self, points=points, x=Features.read(self.terms, points))

    def z(self, mode: Mode) -> Array:
        """A hyperparameter that the mode lacks is at the centre of its prior."""
        z = np.zeros(len(self.prior.mean))
        for key, places in self.prior.by_key.items():
            z[places] = mode.z.get(key, 0)
        return z

    def theta(self, z: Array) -> Array:
        return floats((self.prior.mean + z @ self.prior.root.T).clip(*_LIMITS))

    def start_at(self, theta: Array) -> Mode:
        z = np.linalg.solve(self.prior.root, theta - self.prior.mean)
        return Mode(self._by_key(floats(z)))

    def _by_key(self, z: Array) -> dict[Key, Array]:
        return {key: z[places] for key, places in self.prior.by_key.items()}

    def at(self, theta: Array) -> TermSum:
        pairs = zip(self.terms, self.prior.by_term, strict=True)
        return TermSum({term: theta[..., places] for term, places in pairs}, theta.shape[:-1])

    def mode(self, start: Mode | None = None, largest_skew: float = 0.0, steps: int = 100) -> Mode:
        """The likeliest z and skew together."""
        start = start or Mode({})
        bounds = floats([*[(-12, 12)] * len(self.prior.mean), (-largest_skew, largest_skew)])
        found = maximize_newton(
            self.log_density,
            np.append(self.z(start), start.skew),
            bounds,
            tolerance=_TOLERANCE * max(len(self.y), 50),
            steps=steps,
        )
        return Mode(self._by_key(found.at), float(found.at[-1]), found.value)

    def log_density(self, at: Array) -> tuple[float, Array, Array]:
        """At z followed by the skew: its value, its gradient and its information."""
        theta, skew, span = self.theta(at[:-1]), at[-1], float(np.ptp(self.y)) or 1.0
        y, x = ((self.y - self.y.min()) / span).round(10), self.x
        offset, scale = self.moments
        if self.standard is None:
            below, here, above = (_Skewed.of(y, skew + h) for h in (-_SKEW_STEP, 0, _SKEW_STEP))
        else:
            t = ((self.y - offset) / scale).round(10)
            below = here = above = _Skewed(t, np.full(len(y), span / scale))
        t_rate = (above.t - below.t) / (2 * _SKEW_STEP)
        slope_rate = np.log(above.slopes / below.slopes) / (2 * _SKEW_STEP)
        known = np.zeros(len(y))
        if self.points.y_std is not None:
            # A known error stretches with the scale at its result.
            known = self.points.y_std * (scale / span) * here.slopes
            x = Features.read(self.terms, replace(self.points, y_std=known)) if skew else x
        terms = self.at(theta)
        covariance = TermCovariance(terms, x)

        def working_variates(solved: Factored) -> Array:
            return np.vstack([covariance.working_variates(solved), -t_rate])

        found = marginal_likelihood(covariance, here.t - terms.mean(x), working_variates)
        by_skew = (2 * found.W.diagonal() * known**2 + 1) @ slope_rate - found.alpha @ t_rate
        # The derivatives came term by term, and this carries them to z and the skew.
        is_free = (theta > _LIMITS[0]) & (theta < _LIMITS[1])
        order = np.concatenate(self.prior.by_term)
        chain = np.zeros((len(at), len(at)))
        chain[:-1, :-1], chain[-1, -1] = (self.prior.root * is_free[:, None])[order], 1
        precision = np.append(np.ones(len(theta)), _SKEW_STD**-2)
        return (
            found.value + float(np.log(here.slopes / span).sum()) - precision @ at**2 / 2,
            np.append(found.gradient, by_skew) @ chain - precision * at,
            matmul(chain.T, matmul(found.information, chain)) + np.diag(precision),
        )

    def log_evidence(self, mode: Mode) -> float:
        """The log density of the results alone, by Laplace's approximation."""
        information = self.log_density(np.append(self.z(mode), mode.skew))[2][:-1, :-1]
        return mode.log_density - float(np.linalg.slogdet(information)[1]) / 2

    def _log_likelihoods(self, z: Array, y: Array) -> Array:
        """With y as a last row of the matrix, one Cholesky factor gives both terms."""
        terms, bordered = self.at(self.theta(z)), np.empty((len(z), len(y) + 1, len(y) + 1))
        bordered[:, :-1, :-1] = terms.among(self.x)
        bordered[:, -1, :-1], bordered[:, -1, -1] = y - terms.mean(self.x), 1e30
        factors = np.linalg.cholesky(bordered)
        logs = np.log(np.einsum("kii->ki", factors)[:, :-1])
        return floats(-logs.sum(axis=1) - (factors[:, -1, :-1] ** 2).sum(axis=1) / 2)

    def _laplace_root(self, mode: Array) -> Array:
        """A root of the posterior's covariance, from the Fisher information at the mode."""
        step, terms = 1e-4, self.at(self.theta(mode))
        matrix, moved = terms.among(self.x), mode + step * np.eye(len(mode))
        whitening = np.linalg.inv(np.linalg.cholesky(matrix))
        slopes, shifts = np.empty((len(mode), matrix.size)), np.empty((len(mode), len(matrix)))
        for part in chunks(len(mode), self.x.count * self.x.width + matrix.size):
            others = self.at(self.theta(moved[part]))
            change = (others.among(self.x) - matrix) / step
            slopes[part] = (whitening @ change @ whitening.T).reshape(len(change), -1)
            shifts[part] = (others.mean(self.x) - terms.mean(self.x)) / step @ whitening.T
        sizes, axes = np.linalg.eigh(slopes @ slopes.T / 2 + shifts @ shifts.T)
        precision = np.eye(len(mode)) + axes * (sizes**2 / (sizes + _WEAK)) @ axes.T
        return floats(np.linalg.inv(np.linalg.cholesky(precision)))

    def draws(self, mode: Mode, chains: int, steps: int, rng: np.random.Generator) -> Array:
        """θ at the last state of each of several Metropolis chains, which all start at the mode.

        Proposals are preconditioned Crank–Nicolson steps (Cotter et al., 2013) that keep Laplace's
        approximation unchanged, so they are refused only as far as the posterior differs from it.
        """
        offset, scale = self.moments
        y, centre = ((self.y - offset) / scale).round(7), self.z(mode)
        root = self._laplace_root(centre)

        def excess(u: Array) -> Array:
            z = centre + u @ root
            return floats(self._log_likelihoods(z, y) + (u**2 - z**2).sum(axis=1) / 2)

        u, angle = np.zeros((chains, len(centre))), 0.4
        current = excess(u)
        for _ in range(steps):
            proposed = np.cos(angle) * u + np.sin(angle) * self._normals(chains, rng)
            found = excess(proposed)
            accepted = np.log(1 - rng.random(chains)) < found - current
            u[accepted], current[accepted] = proposed[accepted], found[accepted]
            # The step adapts, so that about three proposals in ten are accepted.
            angle = min(angle * np.exp(0.3 * (accepted.mean() - 0.3)), np.pi / 2)
        return self.theta(centre + u @ root)

    def _normals(self, chains: int, rng: np.random.Generator) -> Array:
        """Standard normal numbers for z. Those of a shared error are drawn even if there is none,
        so that a seed gives the other hyperparameters the same numbers either way.
        """
        count = len(self.prior.mean)
        if {("group", 0), ("drift", 0)} & set(self.prior.by_key):
            return rng.standard_normal((chains, count))
        return np.delete(rng.standard_normal((chains, count + 1)), self.prior.places("noise"), 1)
