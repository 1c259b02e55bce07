"""A kernel, a noise level and training rows, seen as a function of one vector of free settings."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from halfwidth.core.arrays import Array, Index, floats, spread
from halfwidth.core.errors import InputError
from halfwidth.gp import likelihood
from halfwidth.gp.kernels.base import Free, Kernel, Reference
from halfwidth.gp.kernels.stationary import as_kernel
from halfwidth.gp.posterior import ExactPosterior
from halfwidth.numerics.optimize import Objective


@dataclass(frozen=True, eq=False)
class Problem:
    """A point θ holds stiffness·log(setting / its typical size), the same in any units.

    `y` is measured from the prior mean `offset`. `known_var` is each row's known noise variance.
    If `noise` is None it is fitted, and is the last entry of θ.
    """

    kernel: Kernel
    noise: float | None
    free: list[Free]
    X: Array
    y: Array
    known_var: Array
    offset: float
    scale: float

    @classmethod
    def pose(
        cls,
        kernel: Kernel | str | None,
        noise: float | None,
        X: Array,
        y: Array,
        *,
        y_std: Array | None = None,
        names: Sequence[str] | None = None,
        centred: bool = True,
    ) -> "Problem":
        if noise is not None and not (isinstance(noise, numbers.Real) and 0 <= noise < np.inf):
            raise InputError(f"noise must be a standard deviation or None; got {noise!r}.")
        offset = float(y.mean()) if centred else 0.0
        scale = float(spread(y)) if centred else float(np.sqrt(np.mean(y**2))) or 1.0
        data = Reference(X, y - offset, names, scale, centred)
        resolved = as_kernel(kernel)._resolved(data)
        free = resolved._free(data)
        if noise is None:
            free.append(Free("noise", 0.3 * scale, scale, 1e-4 * scale, 10 * scale))
        known = np.zeros(len(y)) if y_std is None else y_std**2
        return cls(resolved, noise, free, X, data.y, known, offset, scale)

    @property
    def start(self) -> Array:
        return floats(np.log([f.value / f.typical for f in self.free]) * self._stiffness)

    @property
    def bounds(self) -> Array:
        ends = np.log([(f.low / f.typical, f.high / f.typical) for f in self.free]).reshape(-1, 2)
        return floats(ends * self._stiffness[:, None])

    @cached_property
    def _stiffness(self) -> Array:
        return floats([f.stiffness for f in self.free])

    @cached_property
    def scales_freely(self) -> bool:
        """Whether raising the free amplitudes and the noise alike multiplies the covariance."""
        if self.noise is not None or self.known_var.any():
            return False
        theta = self.start
        theta[self.named("amplitude")] += np.log(2)
        before, after = (self.settings(t)[0]._diagonal(self.X[:2])[0] for t in (self.start, theta))
        return bool(np.allclose(after, 4 * before, rtol=1e-9, atol=0))

    def named(self, name: str) -> Index:
        """Where θ holds settings of this name."""
        return np.flatnonzero([f.name == name for f in self.free])

    def on(self, rows: Index) -> "Problem":
        return replace(self, X=self.X[rows], y=self.y[rows], known_var=self.known_var[rows])

    def settings(self, theta: Array) -> tuple[Kernel, float]:
        values = iter((np.exp(theta / self._stiffness) * [f.typical for f in self.free]).tolist())
        return self.kernel._with(values), float(next(values) if self.noise is None else self.noise)

    def louder(self, theta: Array, variance: float) -> Array:
        """θ with a noise variance of at least this, unless the noise is fixed."""
        theta = theta.copy()
        if self.noise is None:
            theta[-1] += np.log(max(1, variance / self.settings(theta)[1] ** 2)) / 2
        return theta

    def posterior(self, theta: Array, extra_var: Array | float = 0.0) -> ExactPosterior:
        kernel, noise = self.settings(theta)
        noise_var = self.known_var + noise**2 + extra_var
        return ExactPosterior(kernel, self.X, self.y, noise_var, self.offset)

    def factorize(self, theta: Array) -> likelihood.Factored:
        kernel, noise = self.settings(theta)
        return likelihood.factorize(kernel, self.X, self.y, self.known_var + noise**2)

    def unit_free(self, log_likelihood: float) -> float:
        """As for y in its own standard deviations, so that tolerances hold in any units."""
        return log_likelihood + len(self.y) * float(np.log(self.scale))

    def gradient(self, by_kernel: Array, by_noise_var: Array, noise: float) -> Array:
        """The gradient by θ, from those by the kernel's settings and each row's noise variance."""
        if self.noise is not None:
            return by_kernel / self._stiffness
        return np.append(by_kernel, 2 * noise**2 * by_noise_var.sum()) / self._stiffness

    def objective(self) -> Objective:
        """The exact log marginal likelihood."""
        space = np.zeros((len(self.y), len(self.y)))

        def evaluate(theta: Array) -> tuple[float, Array]:
            kernel, noise = self.settings(theta)
            at = likelihood.with_gradient(kernel, self.X, self.y, self.known_var + noise**2, space)
            return self.unit_free(at.value), self.gradient(at.kernel, at.noise, noise)

        return evaluate
