"""Known errors of the readings: which methods get them, and how they enter a held-out prediction.

A plain model has taken the inputs' error for noise, so adding it again would count it twice. Only
a model that kept the two apart is given it at prediction.
"""

import warnings
from dataclasses import replace

import numpy as np

from halfwidth.core import dispatch, reshaping
from halfwidth.core.arrays import Array, Data, Estimator
from halfwidth.core.dispatch import Answer
from halfwidth.core.errors import HalfwidthWarning
from halfwidth.core.findings import Finding
from halfwidth.core.prediction import Prediction
from halfwidth.core.protocols import HasKnownError
from halfwidth.core.rows import Rows
from halfwidth.propagation.propagate import propagate


def withheld(name: str, model: Estimator, x_std: Array | None) -> list[Finding]:
    if x_std is None or not (dispatch.transforms_inputs(model) and dispatch.route(model, "x_std")):
        return []
    message = "x_std was not passed on: the pipeline changes the inputs' units before the model."
    cure = "Give the model the inputs as they are; it scales them itself."
    return [Finding("x_std_withheld", message, cure=cure, method=name)]


def ask(fitted: Estimator, rows: Rows, level: float) -> Answer:
    """For readings like the training rows. A model that learned the inputs' error supplies it."""
    known = dispatch.known_errors(fitted, rows)
    model, X = dispatch.innermost(fitted, rows.X)
    x_std, y_std = known.get("x_std", getattr(model, "x_std_", None)), known.get("y_std")
    if y_std is None or not isinstance(model, HasKnownError):
        if x_std is None:
            return dispatch.ask(model, X, level)
        return Answer.of(_at_readings(model, X, x_std), level)
    bare = _at_readings(model._without_known_error(), X, x_std)
    whole = reshaping.widened(bare._distribution, bare.mean, bare.std**2, y_std**2)
    noise = None if bare.noise_var is None else bare.noise_var + y_std**2
    return Answer.of(replace(bare, _distribution=whole, noise_var=noise), level)


def _at_readings(model: Estimator, X: Data, x_std: Array | None) -> Prediction:
    if x_std is None or not np.any(x_std):
        return dispatch.predict_dist(model, X)
    with warnings.catch_warnings():
        # That some rows needed draws says nothing about the method under test.
        warnings.simplefilter("ignore", HalfwidthWarning)
        return propagate(model, X, x_std)
