"""The quick model for noisy inputs."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

from halfwidth.core.arguments import generator
from halfwidth.core.arrays import Data, Seed
from halfwidth.gp.component import Component
from halfwidth.gp.kernels.base import Kernel
from halfwidth.gp.noisy.base import NoisyModel
from halfwidth.gp.noisy.slopes import fit_slopes


@dataclass(eq=False, repr=False)
class NoisyInputGP(NoisyModel):
    """A Gaussian process that trusts a row less where the function is steep.

    This is McHutchon and Rasmussen's model. It assumes that the function is nearly straight across
    an input's error. Like every model it predicts at exact inputs; for new readings with the same
    error, use `propagate(model, X, x_std=model.x_std_)`.

    Args:
        kernel: As for `GaussianProcess`, but not a Matérn with nu=0.5.
        x_std: The inputs' standard errors: a number, one for each column, or {column: value}.
            "learn" fits one for each column, which works only where the slope varies.
        max_rows, random_state: As for `GaussianProcess`.

    Attributes:
        x_std_: Each column's error, as learned or as the root mean square of those given.
        noise_: The noise of the target alone.
        kernel_, y_std_: As for `GaussianProcess`.
    """

    kernel: Kernel | str | None = None
    _: KW_ONLY
    x_std: Data = "learn"
    max_rows: int = 8000
    random_state: Seed = 0

    def fit(
        self, X: Data, y: Data, x_std: Data = None, y_std: Data = None, *, groups: Data = None
    ) -> Self:
        """`x_std` may differ by row, and overrides the setting. `y_std` is the target's own."""
        problem = self._pose(X, y, y_std, groups, max_rows=self.max_rows)
        fit = fit_slopes(problem, self._known_errors(problem, x_std), generator(self.random_state))
        self._components = [Component(fit.posterior, problem.settings(fit.theta)[1] ** 2)]
        self.x_std_ = fit.noisy.by_column(fit.noisy.errors(fit.log_errors))
        return self
