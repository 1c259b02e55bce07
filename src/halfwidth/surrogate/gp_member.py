"""The stack's Gaussian process for large tables, which is sparse."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, Index, draw_seed, floats, spread
from halfwidth.core.rows import Rows
from halfwidth.gp.base import GaussianModel
from halfwidth.gp.exact import GaussianProcess
from halfwidth.gp.kernels.base import Kernel
from halfwidth.gp.kernels.offset import GroupOffset
from halfwidth.gp.kernels.stationary import RBF, Matern
from halfwidth.gp.sparse import SparseGP
from halfwidth.surrogate import asinh
from halfwidth.surrogate.copies import without_copies
from halfwidth.surrogate.effort import MANY_ROWS, Effort
from halfwidth.surrogate.process.inference import share_offsets
from halfwidth.trees.growing import grow_extra_trees

KERNELS = ("matern32", "matern52", "rbf")
# Judgements of what a fit may cost. benchmarks/scale.py measures the time.
_MOST_ROWS, _MOST_COLUMNS = 20_000, 30
# Groups are numbered from 0, so this one shares an offset with no training row.
_NEW_GROUP = -1.0


@dataclass(frozen=True, eq=False)
class GPMember:
    """The `gp` sees some `columns` of X on their `asinh_scales`, and then each row's group.

    `group_var` is the variance of the random offset that the rows of a group share.
    """

    gp: GaussianModel
    columns: Index
    asinh_scales: Array
    group_var: float

    @classmethod
    def fit(
        cls, rows: Rows, importance: Array, name: str, effort: Effort, rng: np.random.Generator
    ) -> "GPMember":
        rows, columns = without_copies(rows.at_most(_MOST_ROWS, rng)), _leading(importance)
        scales = asinh.choose_scales(rows.X.matrix[:, columns])
        tuning = rows.at_most(effort.tuning_rows, rng)
        kernel, seed = _kernel(name, len(columns), tuning), draw_seed(rng)
        has_offset = share_offsets(tuning.groups)

        def fitted(gp: GaussianModel, on: Rows) -> GaussianModel:
            gp.fit(_inputs(on.X.matrix[:, columns], scales, on.groups), on.y, groups=on.groups)
            return gp

        gp = fitted(GaussianProcess(kernel, random_state=seed), tuning)
        group_var = float(gp.kernel_.right.amplitude**2) if has_offset else 0.0
        if len(rows) >= MANY_ROWS:
            smooth = gp.kernel_.left if has_offset else gp.kernel_
            noise, group_var = float(np.sqrt(gp.noise_**2 + group_var)), 0.0
            sparse = SparseGP(
                smooth, n_inducing=effort.inducing, noise=noise, optimize=False, random_state=seed
            )
            gp = fitted(sparse, rows)
        elif len(rows) > len(tuning):
            gp = fitted(GaussianProcess(gp.kernel_, noise=gp.noise_, optimize=False), rows)
        return cls(gp, columns, scales, group_var)

    def predict(self, X: Array) -> tuple[Array, Array, Array]:
        """The mean, the model's variance and the noise variance, for rows of new groups.

        A new group's offset cannot be learned from more rows, so it counts as noise.
        """
        p = self.gp.predict_dist(
            _inputs(X[:, self.columns], self.asinh_scales, np.full(len(X), _NEW_GROUP))
        )
        assert p.noise_var is not None
        assert p.model_var is not None
        return p.mean, np.maximum(p.model_var - self.group_var, 0), p.noise_var + self.group_var

    def normal_scores(self, X: Array, size: int, rng: np.random.Generator) -> Array:
        inputs = _inputs(X[:, self.columns], self.asinh_scales, np.full(len(X), _NEW_GROUP))
        latent = self.gp.predict_dist(inputs).latent()
        shares = latent._distribution.cdf(self.gp.sample_functions(inputs, size, rng))
        return floats(special.ndtri(shares.clip(1e-15, 1 - 1e-15)))


def log_evidence(rows: Rows, name: str) -> float:
    """The log marginal likelihood of a few rows without copies."""
    X = rows.X.matrix
    if X.shape[1] > _MOST_COLUMNS:
        X = X[:, _leading(grow_extra_trees(X, rows.y, 0, count=20)[1])]
    gp = GaussianProcess(_kernel(name, X.shape[1], rows))
    gp.fit(_inputs(X, asinh.choose_scales(X), rows.groups), rows.y, groups=rows.groups)
    return gp.log_marginal_likelihood_


def _leading(importance: Array) -> Index:
    return np.sort(np.argsort(-importance, kind="stable")[:_MOST_COLUMNS])


def _kernel(name: str, count: int, rows: Rows) -> Kernel:
    columns, nu = list(range(count)), 1.5 if name == "matern32" else 2.5
    kernel = RBF(columns=columns) if name == "rbf" else Matern(nu=nu, columns=columns)
    if not share_offsets(rows.groups):
        return kernel
    # Without this term, what a group shares looks like a function with short length scales.
    return kernel + GroupOffset(0.2 * float(spread(rows.y)), columns=count)


def _inputs(X: Array, scales: Array, groups: Array | Index) -> Array:
    return np.column_stack([asinh.transform(X, scales), groups])
