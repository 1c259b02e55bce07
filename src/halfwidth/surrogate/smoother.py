"""The stack's Gaussian process, made for real tables: skewed inputs, copies, and groups."""

import warnings
from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, Index, draw_seed, floats, skewness, spread
from halfwidth.core.errors import HalfwidthWarning
from halfwidth.core.splits import count_groups
from halfwidth.core.state import Record
from halfwidth.gp.base import GaussianModel
from halfwidth.gp.bayesian import BayesianGP
from halfwidth.gp.exact import GaussianProcess
from halfwidth.gp.kernels.base import Kernel
from halfwidth.gp.kernels.offset import GroupOffset
from halfwidth.gp.kernels.stationary import RBF, Matern
from halfwidth.gp.sparse import SparseGP
from halfwidth.surrogate.plan import MANY_ROWS, Plan
from halfwidth.surrogate.sample import Sample
from halfwidth.trees.growing import grow_extra_trees

KERNELS = ("matern32", "matern52", "rbf")
_MOST_ROWS = 20_000
_MOST_COLUMNS = 30
_NEW_GROUP = -1.0


@dataclass(frozen=True, eq=False)
class Smoother(Record):
    """The `gp` sees the `columns` of X, bent at their `knees`, and then each row's group.

    `shared` is the variance of the offset that a group shares, where the kernel has one.
    """

    gp: GaussianModel
    columns: Index
    knees: Array
    shared: float

    @classmethod
    def fit(
        cls, sample: Sample, importance: Array, name: str, plan: Plan, rng: np.random.Generator
    ) -> "Smoother":
        rows, columns = sample.at_most(_MOST_ROWS, rng).without_copies(), _leading(importance)
        bends, tuning = knees(rows.X[:, columns]), rows.at_most(plan.tuning_rows, rng)
        kernel, seed = _kernel(name, len(columns), tuning), draw_seed(rng)

        def fitted(gp: GaussianModel, on: Sample) -> GaussianModel:
            gp.fit(_inputs(on.X[:, columns], bends, on.groups), on.y, groups=on.groups)
            return gp

        if plan.averaged:
            with warnings.catch_warnings():
                # However well the draws settled, this member is weighed by its held-out errors.
                warnings.simplefilter("ignore", HalfwidthWarning)
                averaging = BayesianGP(kernel, method="importance", n_draws=30, random_state=seed)
                gp = fitted(averaging, rows)
        else:
            gp = fitted(GaussianProcess(kernel, random_state=seed), tuning)
        offset = getattr(gp.kernel_, "right", None)
        shared = 0.0 if offset is None else float(offset.amplitude**2)
        if len(rows) >= min(MANY_ROWS, 3 * plan.inducing):
            smooth = gp.kernel_ if offset is None else gp.kernel_.left
            noise, shared = float(np.sqrt(gp.noise_**2 + shared)), 0.0
            sparse = SparseGP(
                smooth, n_inducing=plan.inducing, noise=noise, optimize=False, random_state=seed
            )
            gp = fitted(sparse, rows)
        elif len(rows) > len(tuning):
            gp = fitted(GaussianProcess(gp.kernel_, noise=gp.noise_, optimize=False), rows)
        return cls(gp, columns, bends, shared)

    def predict(self, X: Array) -> tuple[Array, Array, Array]:
        """The mean, the noise variance and the model's variance, for rows of new groups.

        A new group's offset cannot be learned from more rows, so it counts as noise.
        """
        p = self.gp.predict_dist(
            _inputs(X[:, self.columns], self.knees, np.full(len(X), _NEW_GROUP))
        )
        assert p.noise_var is not None
        assert p.model_var is not None
        return p.mean, p.noise_var + self.shared, np.maximum(p.model_var - self.shared, 0)


def evidence(sample: Sample, name: str) -> float:
    """The log marginal likelihood of a few rows without copies."""
    X = sample.X
    if X.shape[1] > _MOST_COLUMNS:
        X = X[:, _leading(grow_extra_trees(X, sample.y, 0, count=20)[1])]
    gp = GaussianProcess(_kernel(name, X.shape[1], sample))
    gp.fit(_inputs(X, knees(X), sample.groups), sample.y, groups=sample.groups)
    return gp.log_marginal_likelihood_


def _leading(importance: Array) -> Index:
    return np.sort(np.argsort(-importance, kind="stable")[:_MOST_COLUMNS])


def _kernel(name: str, count: int, sample: Sample) -> Kernel:
    columns, nu = list(range(count)), 1.5 if name == "matern32" else 2.5
    kernel = RBF(columns=columns) if name == "rbf" else Matern(nu=nu, columns=columns)
    if count_groups(sample.groups) >= 0.9 * len(sample):
        return kernel
    # Without this term, what a group shares looks like a function with short length scales.
    return kernel + GroupOffset(0.2 * float(spread(sample.y)), columns=count)


def _inputs(X: Array, bends: Array, groups: Array | Index) -> Array:
    return np.column_stack([bent(X, bends), groups])


def knees(X: Array) -> Array:
    """For each column, where its scale turns logarithmic, or 0 to leave it alone."""
    return floats([_knee(column) for column in X.T])


def _knee(column: Array) -> float:
    """A positive input with a long upper tail, such as a time or a dose, acts on a log scale."""
    if column.min() <= 0 or column.max() < 10 * column.min():
        return 0.0
    return float(column.min()) if abs(skewness(np.log(column))) < skewness(column) - 0.5 else 0.0


def bent(X: Array, bends: Array) -> Array:
    """asinh is the logarithm above the knee, and stays finite for new values at or below 0."""
    return np.where(bends > 0, np.arcsinh(X / np.where(bends > 0, bends, 1)), X)
