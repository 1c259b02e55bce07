"""Known errors of the readings: which methods get them, and how they enter a held-out prediction.

A plain model has taken the inputs' error for noise, so adding it again would count it twice. Only
a model that kept the two apart is given it at prediction.
"""

import warnings
from dataclasses import replace

import numpy as np

from halfwidth.core import dispatch, frames, reshaping, vectors
from halfwidth.core.arrays import Array, Data, Estimator
from halfwidth.core.errors import HalfwidthWarning
from halfwidth.core.findings import Finding
from halfwidth.core.input_errors import standard_errors
from halfwidth.core.prediction import Prediction
from halfwidth.core.protocols import HasKnownError
from halfwidth.propagation.propagate import propagate


def checked(X: Data, x_std: Data, y_std: Data) -> tuple[Array | None, Array | None]:
    """Shapes (n, d) and (n,)."""
    rows, width = X.shape
    if x_std is not None:
        labels = frames.labels(frames.column_names(X), width)
        x_std = np.broadcast_to(standard_errors(x_std, labels, rows), X.shape)
    return x_std, None if y_std is None else vectors.non_negative(y_std, "y_std", rows)


def taken(model: Estimator, x_std: Array | None, y_std: Array | None) -> dict[str, Array]:
    """Behind a transformer, x_std would be in the wrong units."""
    given = {"x_std": None if _transforms(model) else x_std, "y_std": y_std}
    return {
        name: values
        for name, values in given.items()
        if values is not None and dispatch.route(model, name) is not None
    }


def withheld(name: str, model: Estimator, x_std: Array | None) -> list[Finding]:
    if x_std is None or not _transforms(model) or dispatch.route(model, "x_std") is None:
        return []
    message = "x_std was not passed on: the pipeline changes the inputs' units before the model."
    cure = "Give the model the inputs as they are; it scales them itself."
    return [Finding("x_std_withheld", message, cure=cure, method=name)]


def _transforms(model: Estimator) -> bool:
    return dispatch.last_step(model) is not dispatch.unwrapped(model)


def predict(
    fitted: Estimator, X: Data, x_std: Array | None = None, y_std: Array | None = None
) -> Prediction:
    """For readings like the training rows. A model that learned the inputs' error supplies it."""
    model, X = dispatch.reach(fitted, X)
    errors = getattr(model, "x_std_", None) if x_std is None else x_std
    if y_std is None or not isinstance(model, HasKnownError):
        return _at_readings(model, X, errors)
    bare = _at_readings(model._without_known_error(), X, errors)
    whole = reshaping.widened(bare._distribution, bare.mean, bare.std**2, y_std**2)
    noise = None if bare.noise_var is None else bare.noise_var + y_std**2
    return replace(bare, _distribution=whole, noise_var=noise)


def _at_readings(model: Estimator, X: Data, x_std: Array | None) -> Prediction:
    if x_std is None or not np.any(x_std):
        return dispatch.predict_dist(model, X)
    with warnings.catch_warnings():
        # That some rows needed draws says nothing about the method under test.
        warnings.simplefilter("ignore", HalfwidthWarning)
        return propagate(model, X, x_std)
