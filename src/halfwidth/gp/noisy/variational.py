"""A Gaussian process with a posterior for each true input."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

from halfwidth.core.arguments import check_count, generator
from halfwidth.core.arrays import Data, Seed
from halfwidth.gp.component import Component
from halfwidth.gp.inducing import choose_inducing
from halfwidth.gp.kernels.base import Kernel
from halfwidth.gp.noisy.base import NoisyModel
from halfwidth.gp.noisy.bound import tighten
from halfwidth.gp.noisy.slopes import fit_slopes
from halfwidth.gp.sparse_bound import missed_variance


@dataclass(eq=False, repr=False)
class VariationalGP(NoisyModel):
    """A sparse Gaussian process that moves each training input to where it probably was.

    This is the model of Titsias and Lawrence, and of Damianou et al. It does not need the function
    to be straight across an input's error, as `NoisyInputGP` does. Like any variational posterior,
    its model variance tends to be too small.

    Args:
        kernel, x_std, max_rows, random_state: As for `NoisyInputGP`, which gives it its start.
        n_inducing: The number of inducing points.

    Attributes:
        true_inputs_, true_inputs_std_: The posterior mean and standard deviation, shape (n, d).
        x_std_, noise_, kernel_, y_std_: As for `NoisyInputGP`.
    """

    _fitted = (*NoisyModel._fitted, "true_inputs_", "true_inputs_std_")

    kernel: Kernel | str | None = None
    _: KW_ONLY
    x_std: Data = "learn"
    n_inducing: int = 100
    max_rows: int = 8000
    random_state: Seed = 0

    def fit(
        self, X: Data, y: Data, x_std: Data = None, y_std: Data = None, *, groups: Data = None
    ) -> Self:
        """`x_std` may differ by row, and overrides the setting. `y_std` is the target's own."""
        problem = self._pose(X, y, y_std, groups, max_rows=self.max_rows)
        count, rng = check_count(self.n_inducing, "n_inducing", 1), generator(self.random_state)
        start = fit_slopes(problem, self._known_errors(problem, x_std), rng)
        kernel = start.posterior.kernel
        Z = choose_inducing(kernel, problem.X, count, rng)
        at, fit = tighten(start.cautious(missed_variance(kernel, Z, problem.X)), Z)
        noisy, noise = start.noisy, problem.settings(at.theta)[1]
        self._components = [Component(fit.posterior(problem.offset), noise**2)]
        self.x_std_ = noisy.by_column(noisy.errors(at.log_errors))
        self.true_inputs_ = noisy.moved(noisy.std * at.shift)
        self.true_inputs_std_ = np.zeros_like(problem.X)
        self.true_inputs_std_[:, noisy.inputs] = noisy.std * np.exp(at.log_width)
        return self
