"""The exact Gaussian process."""

from typing import ClassVar, Self

import numpy as np

from halfwidth.core import tables, vectors
from halfwidth.core.arguments import check_count, generator
from halfwidth.core.arrays import Array, Data, Seed
from halfwidth.core.errors import InputError
from halfwidth.core.prediction import Prediction
from halfwidth.gp.base import GaussianModel
from halfwidth.gp.kernels.base import Kernel
from halfwidth.gp.leave_out import leave_out
from halfwidth.gp.posterior import ExactPosterior
from halfwidth.gp.problem import Problem
from halfwidth.gp.search import search


class GaussianProcess(GaussianModel):
    """An exact Gaussian process with one noise level, tuned by its marginal likelihood.

    Its intervals hold if the kernel suits the function and the noise is normal and the same
    everywhere. They leave out the uncertainty of the settings, which matters with few rows.

    Args:
        kernel: A kernel, or "rbf", "matern32" or "matern52" (the default) for that kernel with
            one length scale for each input.
        noise: The standard deviation of a measurement; fitted if None.
        optimize: Whether to fit the settings. If False, those not given come from the data's size.
        normalize: Whether the prior mean is the mean of y, or zero.
        n_restarts: Random starts to try besides the built-in ones, on a subsample of many rows.
        max_rows: More training rows are refused; a fit needs about 16·rows² bytes.
        random_state: Seeds the subsample and any random starts.

    Attributes:
        kernel_, noise_, log_marginal_likelihood_: As fitted, in the units of the data.
        jitter_: The variance added to the diagonal to make it factor; nearly always 0.
    """

    _fitted: ClassVar[tuple[str, ...]] = ("_posterior", "noise_")
    _posterior: ExactPosterior

    def __init__(
        self,
        kernel: Kernel | str | None = None,
        *,
        noise: float | None = None,
        optimize: bool = True,
        normalize: bool = True,
        n_restarts: int = 0,
        max_rows: int = 15_000,
        random_state: Seed = 0,
    ) -> None:
        self.kernel = kernel
        self.noise = noise
        self.optimize = optimize
        self.normalize = normalize
        self.n_restarts = n_restarts
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Data, y: Data, y_std: Data = None, *, groups: Data = None) -> Self:
        """Fit to all rows.

        `y_std` is each row's known measurement error, on top of `noise`. A new measurement is then
        taken to be as good as the average one: its variance is noise² + mean(y_std²).
        """
        table, target, _ = self._training_rows(X, y, groups)
        if len(target) > check_count(self.max_rows, "max_rows", 1):
            raise InputError(
                f"An exact GP on {len(target):,} rows needs {16e-9 * len(target) ** 2:.2g} GB, "
                f"and max_rows is {self.max_rows:,}. Use Surrogate, or raise max_rows."
            )
        problem = Problem.pose(
            self.kernel,
            self.noise,
            tables.numeric_matrix(table),
            target,
            y_std=None if y_std is None else vectors.non_negative(y_std, "y_std", len(target)),
            names=self._names(),
            centred=self.normalize,
        )
        restarts, rng = check_count(self.n_restarts, "n_restarts", 0), generator(self.random_state)
        # One row says nothing about scatter, and its likelihood would shrink every variance to 0.
        if self.optimize and problem.free and len(target) > 1:
            kernel, self.noise_ = problem.settings(search(problem, restarts, rng)[0].at)
        else:
            kernel, self.noise_ = problem.kernel, problem.settings(problem.start)[1]
        noise_var = problem.known_var + self.noise_**2
        self._posterior = ExactPosterior(kernel, problem.X, problem.y, noise_var, problem.offset)
        return self

    @property
    def log_marginal_likelihood_(self) -> float:
        self._require_fitted()
        return self._posterior.factored.log_likelihood

    @property
    def jitter_(self) -> float:
        self._require_fitted()
        return self._posterior.factored.jitter

    def leave_one_out(self, groups: Data = None) -> Prediction:
        """Each training row's prediction from all other rows, or from all other groups.

        It is a closed form, with no refits. The settings stay as fitted on all rows, which
        flatters it a little if the rows are few.
        """
        self._require_fitted()
        codes = vectors.group_codes(groups, len(self._posterior.y))
        return leave_out(self._posterior, codes, centred=self.normalize)

    def _noise_var(self, X: Array) -> Array:
        return np.full(len(X), self._posterior.noise_var.mean())
