"""Models whose prediction is linear in the targets, seen in one form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from halfwidth.core.arrays import Array, Estimator, floats
from halfwidth.core.protocols import HasFixedCovariance, HasHatMatrix


@dataclass(frozen=True, eq=False)
class Smoother:
    """The prediction at X is c + features(X)·loadings·(y − c), with c the mean of y if `centred`.

    With L the `loadings`, shape (k, n), the precision of the training rows is I − LᵀL for a
    `projection` such as least squares, and LᵀL for a Gaussian process.
    """

    features: Any
    loadings: Array
    centred: bool
    projection: bool

    def precision(self, rows: Any) -> Array:
        """The block of these rows."""
        product = self.loadings[:, rows].T @ self.loadings[:, rows]
        return floats(np.eye(len(product)) - product if self.projection else product)

    def precision_diagonal(self) -> Array:
        squares = np.einsum("ki,ki->i", self.loadings, self.loadings)
        return floats(1 - squares if self.projection else squares)

    def precision_times(self, vector: Array) -> Array:
        product = (self.loadings @ vector) @ self.loadings
        return floats(vector - product if self.projection else product)


def may_be_smoother(estimator: Estimator, *, with_spread: bool) -> bool:
    """Whether it is worth a fit to find out."""
    if isinstance(estimator, HasHatMatrix | HasFixedCovariance):
        return True
    return not with_spread and _is_scikit_linear(estimator)


def as_smoother(model: Estimator, X: Array) -> Smoother | None:
    """For a model fitted on X. None if a refit without some rows would change its settings."""
    if isinstance(model, HasFixedCovariance):
        if (found := model._whitening()) is None:
            return None
        return Smoother(model._whitened_covariance, *found, projection=False)
    hat = model if isinstance(model, HasHatMatrix) else _ScikitHat(model, X)
    centred = getattr(_steps(model)[-1], "fit_intercept", True)
    return Smoother(hat._hat_root, hat._hat_root(X).T, centred, projection=True)


def _steps(model: Estimator) -> list[Any]:
    return [step for _, step in model.steps] if type(model) is Pipeline else [model]


def _is_scikit_linear(model: Estimator) -> bool:
    """scikit-learn's classes cannot declare our protocols, so these few are known by name."""
    *before, last = _steps(model)
    if type(last) not in (LinearRegression, Ridge) or last.positive:
        return False
    if type(last) is Ridge and last.solver not in ("auto", "cholesky", "svd"):
        return False
    # Scaling learns from the rows, but least squares with an intercept undoes whatever it learns.
    undoes_scaling = type(last) is LinearRegression and last.fit_intercept
    return all(
        (type(step) is PolynomialFeatures and np.ndim(step.degree) == 0)
        or (type(step) is StandardScaler and undoes_scaling)
        for step in before
    )


class _ScikitHat:
    def __init__(self, model: Estimator, X: Array) -> None:
        *self.before, last = _steps(model)
        terms = self._terms(X)
        self.centre = terms.mean(axis=0) * last.fit_intercept
        self.constant = last.fit_intercept / np.sqrt(len(X))
        _, values, vectors = np.linalg.svd(terms - self.centre, full_matrices=False)
        penalty = float(np.ravel(getattr(last, "alpha", 0))[0])
        kept = values > values[0] * max(terms.shape) * np.finfo(float).eps
        self.root = vectors[kept].T / np.sqrt(values[kept] ** 2 + penalty)

    def _terms(self, X: Array) -> Array:
        for step in self.before:
            X = step.transform(X)
        return X

    def _hat_root(self, X: Array) -> Array:
        varying = (self._terms(X) - self.centre) @ self.root
        return np.column_stack([np.full(len(X), self.constant), varying])
