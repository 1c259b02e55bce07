"""A Gaussian process for many rows."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

from halfwidth.core.arguments import check_choice, check_count, generator
from halfwidth.core.arrays import Array, Data, Seed
from halfwidth.core.splits import subsample
from halfwidth.gp.base import GaussianModel
from halfwidth.gp.component import Component
from halfwidth.gp.inducing import choose_inducing
from halfwidth.gp.kernels.base import Kernel
from halfwidth.gp.problem import Problem
from halfwidth.gp.search import search
from halfwidth.gp.sparse_bound import SparseFit, missed_variance
from halfwidth.numerics.optimize import Objective, maximize

_ROWS_EACH_AT_FIRST = 6


@dataclass(eq=False, repr=False)
class SparseGP(GaussianModel):
    """A Gaussian process summarised by m inducing points: O(rows·m²) time, and no rows × m array.

    It assumes what `GaussianProcess` does, and equals it if every row is an inducing point. With
    too few, "vfe" errs on the wide side by calling the missed detail noise; "fitc" follows the data
    more closely, and tends to put too little in the noise.

    Args:
        kernel, noise, optimize, normalize: As for `GaussianProcess`.
        n_inducing: m. Fewer are used if they already carry the whole kernel.
        method: "vfe" for Titsias's variational bound, or "fitc".
        random_state: Seeds the subsamples and the choice of inducing points.

    Attributes:
        kernel_, noise_, y_std_: As for `GaussianProcess`.
        inducing_points_: Shape (m, d), chosen among the training inputs.
        log_marginal_likelihood_: The bound on it, or FITC's own.
    """

    _fitted = (*GaussianModel._fitted, "log_marginal_likelihood_")

    kernel: Kernel | str | None = None
    _: KW_ONLY
    n_inducing: int = 500
    method: str = "vfe"
    noise: float | None = None
    optimize: bool = True
    normalize: bool = True
    random_state: Seed = 0

    def fit(self, X: Data, y: Data, y_std: Data = None, *, groups: Data = None) -> Self:
        """`y_std` is each row's known measurement error, as in `GaussianProcess.fit`."""
        problem = self._pose(X, y, y_std, groups, noise=self.noise, centred=self.normalize)
        check_choice(self.method, "method", ("vfe", "fitc"))
        count, rng = check_count(self.n_inducing, "n_inducing", 1), generator(self.random_state)
        theta, rows = problem.start, len(problem.y)
        if self.optimize and problem.free:
            # An exact fit to a subsample starts it; then the bound, first on a larger subsample.
            theta = search(problem.on(subsample(rows, max(count, 300), rng)), 0, rng)[0].at
            if rows > count:
                first = problem.on(subsample(rows, _ROWS_EACH_AT_FIRST * count, rng))
                for stage in (first, problem):
                    Z = choose_inducing(problem.settings(theta)[0], stage.X, count, rng)
                    theta = self._climb(stage, Z, theta)
        if not self.optimize or not problem.free or rows <= count:
            Z = choose_inducing(problem.settings(theta)[0], problem.X, count, rng)
        fit = self._fit_at(problem, Z, theta)
        self._components = [
            Component(fit.posterior(problem.offset), problem.settings(theta)[1] ** 2)
        ]
        self.log_marginal_likelihood_ = fit.value
        return self

    @property
    def inducing_points_(self) -> Array:
        self._require_fitted()
        return self._components[0].posterior.X.copy()

    def _fit_at(self, problem: Problem, Z: Array, theta: Array) -> SparseFit:
        kernel, noise = problem.settings(theta)
        noise_var = problem.known_var + noise**2
        return SparseFit(kernel, Z, problem.X, problem.y, noise_var, fitc=self.method == "fitc")

    def _objective(self, problem: Problem, Z: Array) -> Objective:
        def evaluate(theta: Array) -> tuple[float, Array]:
            at, noise = self._fit_at(problem, Z, theta).gradient(), problem.settings(theta)[1]
            return problem.unit_free(at.value), problem.gradient(at.kernel, at.noise, noise)

        return evaluate

    def _climb(self, problem: Problem, Z: Array, start: Array) -> Array:
        # A tolerance for each row, and a cap on the steps, keep the time in proportion to the rows.
        rows, objective = len(problem.y), self._objective(problem, Z)
        start = problem.louder(start, missed_variance(problem.settings(start)[0], Z, problem.X))
        return maximize(
            objective, start, problem.bounds, size=rows / 4, tolerance=2e-5 * rows, steps=25
        ).at
