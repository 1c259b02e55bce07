"""One method on one hold-out."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from halfwidth.auditing.holdouts import Holdout
from halfwidth.core import dispatch
from halfwidth.core.arrays import Array, Data, Estimator, Index
from halfwidth.core.errors import HalfwidthError, HalfwidthWarning, UnavailableError
from halfwidth.core.findings import Finding
from halfwidth.core.tables import take_rows
from halfwidth.metrics.check import Check, check


@dataclass(frozen=True)
class Study:
    """The rows that all trials share. `groups` is None if each row is its own."""

    X: Data
    y: Array
    groups: Index | None
    level: float


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """A method's predictions for the test rows, and how they fared; or the `error` it met.

    `noise_std` is the root mean square of the noise that it claims, if it claims one.
    """

    method: str
    holdout: str
    y: Array
    mean: Array | None = None
    interval: Array | None = None
    noise_std: float | None = None
    check: Check | None = None
    error: str | None = None
    findings: tuple[Finding, ...] = ()

    def __repr__(self) -> str:
        return f"Trial({self.method!r}, {self.holdout!r})"


def run_trial(name: str, model: Estimator, holdout: Holdout, study: Study) -> Trial:
    """The method sees the training rows alone, so whatever it calibrates on is not a test row."""
    trial = Trial(name, holdout.name, study.y[holdout.test])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", HalfwidthWarning)
        try:
            trial = _measure(trial, model, holdout, study)
        except Exception as error:
            kind = "" if isinstance(error, HalfwidthError) else f"{type(error).__name__}: "
            failure = Finding("method_failed", f"The method failed. {kind}{error}")
            trial = replace(trial, error=f"{kind}{error}", findings=(failure,))
    said = dict.fromkeys(str(w.message).strip().partition("\n")[0] for w in caught)
    found = [*trial.findings, *(Finding("method_warning", text, "note") for text in said)]
    parts = model.get_params().values() if trial.check is not None else ()
    if any(map(dispatch.is_frozen, [model, *parts])):
        message = "Part of this method is frozen. If it was fitted on these rows, they flatter it."
        found.append(Finding("frozen_model", message, cure="Audit the unfitted model."))
    placed = (replace(finding, method=name, holdout=holdout.name) for finding in found)
    return replace(trial, findings=tuple(placed))


def _measure(trial: Trial, model: Estimator, holdout: Holdout, study: Study) -> Trial:
    fitted = dispatch.fit_copy(model, study.X, study.y, study.groups, holdout.train)
    X, noise = take_rows(study.X, holdout.test), None
    groups = None if study.groups is None else study.groups[holdout.test]
    try:
        prediction = dispatch.predict_dist(fitted, X)
    except UnavailableError:
        mean = dispatch.predict_mean(fitted, X)
        interval = dispatch.predict_interval(fitted, X, study.level)
        result = check(trial.y, interval, study.level, X=X, groups=groups, mean=mean)
    else:
        mean, interval = prediction.mean, prediction.interval(study.level)
        result = check(trial.y, prediction, study.level, X=X, groups=groups)
        if prediction.noise_var is not None:
            noise = float(np.sqrt(prediction.noise_var.mean()))
    return replace(
        trial, mean=mean, interval=interval, noise_std=noise, check=result, findings=result.findings
    )
