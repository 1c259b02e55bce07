"""What every Gaussian process with a normal posterior offers."""

import numpy as np

from halfwidth.core import tables
from halfwidth.core.arguments import check_count, generator
from halfwidth.core.arrays import Array, Data, Seed
from halfwidth.core.base import DistributionRegressor
from halfwidth.core.errors import InputError
from halfwidth.core.prediction import Prediction
from halfwidth.gp.kernels.base import Kernel, Reference
from halfwidth.gp.kernels.stationary import as_kernel
from halfwidth.gp.posterior import Posterior
from halfwidth.numerics.linalg import draw_normal

MOST_JOINT_ROWS = 10_000


class GaussianModel(DistributionRegressor):
    """Subclasses fit `_posterior`, and say what the noise of a new measurement is."""

    kernel: Kernel | str | None
    _posterior: Posterior

    @property
    def kernel_(self) -> Kernel:
        """The fitted kernel, in the units of the data."""
        self._require_fitted()
        return self._posterior.kernel

    def _noise_var(self, X: Array) -> Array:
        raise NotImplementedError

    def _mean(self, table: Data) -> Array:
        return self._posterior.mean(tables.numeric_matrix(table))

    def _distribution(self, table: Data) -> Prediction:
        X = tables.numeric_matrix(table)
        mean, variance = self._posterior.moments(X)
        return Prediction.normal(mean, noise_var=self._noise_var(X), model_var=variance)

    def predict_cov(self, X: Data, noise: bool = False) -> Array:
        """The (n, n) posterior covariance: of the function, or with `noise` of measurements."""
        points = _joint_rows(self._match_columns(X))
        covariance = self._posterior.covariance(points)
        return covariance + np.diag(self._noise_var(points)) if noise else covariance

    def sample_functions(
        self, X: Data, size: int = 1, random_state: Seed = None, *, noise: bool = False
    ) -> Array:
        """Joint posterior draws (size, n): of the function, or with `noise` of measurements."""
        size, rng = check_count(size, "size", 1), generator(random_state)
        return draw_normal(self.predict(X), self.predict_cov(X, noise), size, rng)

    def sample_prior(self, X: Data, size: int = 1, random_state: Seed = None) -> Array:
        """Joint draws of the function from the prior, without noise, shape (size, n).

        After `fit` this uses the fitted settings. Before, it uses the kernel as given, with a mean
        of 0; a missing amplitude is 1, and a missing length scale comes from X.
        """
        size, rng = check_count(size, "size", 1), generator(random_state)
        if self.__sklearn_is_fitted__():
            points = _joint_rows(self._match_columns(X))
            kernel, mean = self.kernel_, self._posterior.offset
        else:
            table = tables.as_table(X)
            points, mean = _joint_rows(table), 0.0
            data = Reference(points, np.zeros(len(points)), tables.column_names(table), 1.0)
            kernel = as_kernel(self.kernel)._resolved(data)
        return draw_normal(np.full(len(points), mean), kernel._matrix(points, points), size, rng)


def _joint_rows(table: Data) -> Array:
    if table.shape[0] > MOST_JOINT_ROWS:
        raise InputError(
            f"X has {table.shape[0]:,} rows; a joint covariance takes at most {MOST_JOINT_ROWS:,}. "
            "predict_dist takes any number."
        )
    return tables.numeric_matrix(table)
