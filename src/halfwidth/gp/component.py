"""One Gaussian process of a mixture: its posterior, its noise and its weight."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.core.jets import Jet
from halfwidth.gp.posterior import Posterior


@dataclass(frozen=True, eq=False)
class Component:
    """The noise variance is `noise_var`, plus the mean of exp(`log_noise`) if there is one."""

    posterior: Posterior
    noise_var: float
    log_noise: Posterior | None = None
    weight: float = 1.0

    def noise(self, X: Array) -> Array:
        if self.log_noise is None:
            return np.full(len(X), self.noise_var)
        mean, variance, _ = self.log_noise.moments(X)
        return floats(self.noise_var + np.exp(mean + variance / 2))

    def noise_jet(self, X: Array, inputs: Sequence[int]) -> Jet:
        constant = Jet.constant(np.full(len(X), self.noise_var), len(inputs))
        if self.log_noise is None:
            return constant
        mean, variance = self.log_noise.jets(X, inputs)
        return constant + (mean + variance.times(0.5)).exp()
