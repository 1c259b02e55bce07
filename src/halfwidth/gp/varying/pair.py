"""Two processes: f for the function, and g for the logarithm of the noise variance."""

from dataclasses import dataclass, replace

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.gp.component import Component
from halfwidth.gp.kernels.stationary import RBF
from halfwidth.gp.posterior import ExactPosterior
from halfwidth.gp.problem import Problem
from halfwidth.gp.sampling import Prior

_QUIETEST = 1e-4
_LOG_RANGE = (-30.0, 8.0)
# One squared residual says little, so the noise is expected to change more slowly than f.
_SMOOTHER = np.log(2.0)
# Away from the rows the expected noise has a factor exp(amplitude² / 2). On nearly exact data,
# where no row holds g down, a free amplitude makes that overflow.
_AMPLITUDES = (1e-3, 3.0)


@dataclass(frozen=True)
class Pair:
    """g is measured from the log of the target's variance, so it is the same in any units."""

    f: Problem
    g: Problem
    g_prior: Prior

    @classmethod
    def of(cls, plain: Problem) -> "Pair":
        f = replace(plain, noise=_QUIETEST * plain.scale, free=plain.free[:-1])
        kernel = RBF(bounds={"amplitude": _AMPLITUDES})
        g = Problem.pose(kernel, 0.0, plain.X, np.zeros(len(plain.y)), centred=False)
        prior = Prior.of(g)
        prior.centre[g.named("length_scale")] += _SMOOTHER
        return cls(f, g, prior)

    def variance(self, g: Array) -> Array:
        return floats(self.f.scale**2 * np.exp(g.clip(*_LOG_RANGE)))

    def given(self, g: Array) -> Problem:
        """The problem for f, with the noise known."""
        return replace(self.f, known_var=self.f.known_var + self.variance(g))

    def component(
        self, theta: Array, g: Array, noise: ExactPosterior, weight: float = 1.0
    ) -> Component:
        in_units = replace(noise, offset=noise.offset + 2 * float(np.log(self.f.scale)))
        return Component(
            self.given(g).posterior(theta), self.f.settings(theta)[1] ** 2, in_units, weight
        )


@dataclass(frozen=True)
class Estimate:
    """The settings of both processes, g at the training rows, and g's posterior."""

    f_theta: Array
    g_theta: Array
    g: Array
    noise: ExactPosterior
