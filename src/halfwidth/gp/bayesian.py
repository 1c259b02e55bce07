"""A Gaussian process that does not trust one setting of its kernel."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

from halfwidth.core.arguments import check_choice, check_count, generator
from halfwidth.core.arrays import Array, Data, Seed, floats
from halfwidth.core.errors import InputError
from halfwidth.gp.averaging import average
from halfwidth.gp.component import Component
from halfwidth.gp.kernels.base import Kernel
from halfwidth.gp.noisy.base import NoisyModel
from halfwidth.gp.noisy.sampled import Density
from halfwidth.gp.noisy.slopes import SlopeFit, fit_slopes
from halfwidth.gp.problem import Problem
from halfwidth.gp.sampling import COMPONENTS, Diagnostics, spaced
from halfwidth.numerics import nuts


@dataclass(eq=False, repr=False)
class BayesianGP(NoisyModel):
    """The average of Gaussian processes over their settings: the model for a few dear experiments.

    The priors are log-normal, a factor of about 3 either way around values that scale with the
    data, or around those given in the kernel. The prediction is a mixture of up to 64 normals.

    Args:
        kernel: As for `GaussianProcess`.
        x_std: None for exact inputs; their standard errors, as for `NoisyInputGP`; or "learn" for
            a prior on each column's error. With errors, NUTS samples the true inputs too.
        method: "importance" sampling, "nuts", or "auto" for the first wherever it converges.
        n_draws: The effective draws that importance sampling aims for, or those of each of two
            NUTS chains after as many to warm up.
        max_rows: More rows are refused; the model takes 512·rows² bytes.
        random_state: Seeds the sampling.

    Attributes:
        diagnostics_: `method`, `effective_draws`, `r_hat`, `divergences` and `converged`.
        x_std_, noise_: Posterior root mean squares. `kernel_` is a typical kernel.
        true_inputs_, true_inputs_std_: The posterior mean and standard deviation, shape (n, d).
        true_input_draws_: The true inputs of each member of the mixture, (members, n, d).
    """

    _fitted = (
        *NoisyModel._fitted,
        "diagnostics_",
        "true_inputs_",
        "true_inputs_std_",
    )

    kernel: Kernel | str | None = None
    _: KW_ONLY
    x_std: Data = None
    method: str = "auto"
    n_draws: int = 200
    max_rows: int = 1500
    random_state: Seed = 0

    def fit(
        self, X: Data, y: Data, x_std: Data = None, y_std: Data = None, *, groups: Data = None
    ) -> Self:
        """`x_std` may differ by row, and overrides the setting. `y_std` is the target's own."""
        problem = self._pose(X, y, y_std, groups, max_rows=self.max_rows)
        method = check_choice(self.method, "method", ("auto", "importance", "nuts"))
        draws, rng = check_count(self.n_draws, "n_draws", 4), generator(self.random_state)
        known = self._known_errors(problem, x_std)
        if np.ptp(problem.X, axis=0).any() if known is None else known.any():
            if method == "importance":
                raise InputError('Noisy inputs are too many unknowns for "importance". Use "nuts".')
            self._sample_inputs(fit_slopes(problem, known, rng), draws, rng)
        else:
            found, self.diagnostics_ = average(problem, method, draws, rng)
            pairs = zip(found.points, found.weights, strict=True)
            self._components = [_component(problem, theta, weight) for theta, weight in pairs]
            self.x_std_ = np.zeros(self.n_features_in_)
            self.true_inputs_, self.true_inputs_std_ = problem.X.copy(), np.zeros_like(problem.X)
        self.diagnostics_.warn_if_poor()
        return self

    def _sample_inputs(self, start: SlopeFit, draws: int, rng: np.random.Generator) -> None:
        density, point, scale = Density.around(start)
        chains, count = nuts.sample(density, point, scale, rng, draws=draws), len(start.theta)
        kept, pooled = spaced(chains, COMPONENTS, density.settings), np.concatenate(chains.draws)
        self._components = [
            _component(density.problem(at), density.prior.inside(at[:count]), 1 / len(kept))
            for at in kept
        ]
        self.diagnostics_ = Diagnostics.of_chains(chains, density.settings)
        self.x_std_ = np.sqrt(np.mean([density.errors(at) ** 2 for at in pooled], axis=0))
        readings = start.noisy.problem.X
        shifts = floats([density.problem(at).X - readings for at in pooled])
        self.true_inputs_, self.true_inputs_std_ = (
            readings + shifts.mean(axis=0),
            shifts.std(axis=0),
        )

    @property
    def true_input_draws_(self) -> Array:
        self._require_fitted()
        return floats([component.posterior.X for component in self._components])


def _component(problem: Problem, theta: Array, weight: float) -> Component:
    noise = problem.settings(theta)[1]
    return Component(problem.posterior(theta), noise**2, weight=float(weight))
