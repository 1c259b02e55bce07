"""A model's errors, as rows from which another model can learn their size or their quantiles."""

from dataclasses import replace

import numpy as np

from halfwidth.core import frames, splits
from halfwidth.core.arrays import Array, Data, Estimator
from halfwidth.core.dispatch import fit_copy, fitted_names, predict_mean
from halfwidth.core.rows import Rows

_INNER_FOLDS = 3


def own_columns(model: Estimator, table: Data) -> Data:
    """Without the columns that only the wrapper uses, such as a class or an embedding."""
    names = None if frames.column_names(table) is None else fitted_names(model)
    return table if names is None else frames.select(table, names)


def point_prediction(model: Estimator, table: Data) -> Array:
    return predict_mean(model, own_columns(model, table))


def residuals(fitted: Estimator, rows: Rows) -> Rows:
    """The same rows, with y − prediction as their target."""
    return replace(rows, y=rows.y - point_prediction(fitted, rows.X))


def out_of_fold_residuals(model: Estimator, rows: Rows, rng: np.random.Generator) -> Rows:
    """As `residuals`, but each from a copy of the model that did not see the row's group."""
    errors = np.empty(len(rows))
    for fitting, held in splits.folds(rows.groups, _INNER_FOLDS, rng):
        errors[held] = residuals(fit_copy(model, rows.take(fitting), rng), rows.take(held)).y
    return replace(rows, y=errors)
