"""One method on one hold-out."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from halfwidth.auditing import adapting, known_errors
from halfwidth.auditing.holdouts import Holdout
from halfwidth.core import dispatch
from halfwidth.core.arrays import Array, Data, Estimator, Index
from halfwidth.core.errors import HalfwidthError, HalfwidthWarning, UnavailableError
from halfwidth.core.findings import Finding
from halfwidth.core.frames import take_rows
from halfwidth.core.protocols import HasDiagnoses
from halfwidth.metrics.check import Check, check


@dataclass(frozen=True)
class Study:
    """The rows that all trials share. `groups` is None if each row is its own.

    `x_std`, shape (n, d), and `y_std` are the known errors of each row's readings.
    """

    X: Data
    y: Array
    groups: Index | None
    level: float
    x_std: Array | None = None
    y_std: Array | None = None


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


def fit_with_errors(
    model: Estimator,
    X: Data,
    y: Array,
    groups: Index | None,
    rows: Index,
    x_std: Data = None,
    y_std: Data = None,
) -> Estimator:
    """Fit a clone on `rows`, with whichever of the known errors it can take."""
    x_errors, y_errors = known_errors.checked(X, x_std, y_std)
    taken = known_errors.taken(model, x_errors, y_errors)
    return dispatch.fit_copy(model, X, y, groups, rows, **taken)


def run_trial(name: str, model: Estimator, holdout: Holdout, study: Study) -> Trial:
    """The method sees the training rows alone, so whatever it calibrates on is not a test row."""
    trial = Trial(name, holdout.name, study.y[holdout.test])
    with _warnings_as_findings() as said:
        try:
            trial = _measure(trial, model, holdout, study)
        except Exception as error:
            failure = Finding("method_failed", f"The method failed. {_cause(error)}")
            trial = replace(trial, error=_cause(error), findings=(failure,))
    told = set(map(str, trial.findings))
    found = [*trial.findings, *(finding for finding in said if finding.message not in told)]
    parts = model.get_params().values() if trial.check is not None else ()
    if any(map(dispatch.is_frozen, [model, *parts])):
        message = "Part of this method is frozen. If it was fitted on these rows, they flatter it."
        found.append(Finding("frozen_model", message, cure="Audit the unfitted model."))
    placed = (replace(finding, method=name, holdout=holdout.name) for finding in found)
    return replace(trial, findings=tuple(placed))


def can_diagnose(model: Estimator) -> bool:
    return isinstance(dispatch.last_step(model), HasDiagnoses)


def run_diagnoses(name: str, model: Estimator, study: Study) -> tuple[Finding, ...]:
    """What all the rows say about a model's assumptions. Nothing here is a score."""
    with _warnings_as_findings():
        try:
            fitted = _fit(model, study, np.arange(len(study.y)))
            found = dispatch.last_step(fitted).diagnose(study.groups)
        except Exception as error:
            message = f"Its assumptions could not be tested. {_cause(error)}"
            found = (Finding("diagnoses_failed", message, "note"),)
    return tuple(replace(finding, method=name) for finding in found)


@contextmanager
def _warnings_as_findings() -> Iterator[list[Finding]]:
    """The list is filled on leaving."""
    found: list[Finding] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", HalfwidthWarning)
        yield found
    said = dict.fromkeys(str(w.message).strip().partition("\n")[0] for w in caught)
    found += (Finding("method_warning", text, "note") for text in said)


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, HalfwidthError) else f"{type(error).__name__}: {error}"


def _fit(model: Estimator, study: Study, rows: Index) -> Estimator:
    return fit_with_errors(model, study.X, study.y, study.groups, rows, study.x_std, study.y_std)


def _measure(trial: Trial, model: Estimator, holdout: Holdout, study: Study) -> Trial:
    fitted = _fit(model, study, holdout.train)
    X, noise = take_rows(study.X, holdout.test), None
    groups = None if study.groups is None else study.groups[holdout.test]
    if adapting.adapts(fitted):
        mean, interval, said = adapting.predict(fitted, X, trial.y, holdout, study.level)
        result = check(trial.y, interval, study.level, X=X, groups=groups, mean=mean)
        found = (*result.findings, *said)
        return replace(trial, mean=mean, interval=interval, check=result, findings=found)
    errors = known_errors.taken(model, study.x_std, study.y_std)
    try:
        own = {name: values[holdout.test] for name, values in errors.items()}
        prediction = known_errors.predict(fitted, X, **own)
    except UnavailableError:
        mean = dispatch.predict_mean(fitted, X)
        interval = dispatch.predict_interval(fitted, X, study.level)
        result = check(trial.y, interval, study.level, X=X, groups=groups, mean=mean)
    else:
        mean, interval = prediction.mean, prediction.interval(study.level)
        result = check(trial.y, prediction, study.level, X=X, groups=groups)
        if prediction.noise_var is not None:
            # Replicates of a noisy reading scatter by the inputs' part too.
            inputs = 0 if prediction.input_var is None else prediction.input_var
            noise = float(np.sqrt(np.mean(prediction.noise_var + inputs)))
    return replace(
        trial, mean=mean, interval=interval, noise_std=noise, check=result, findings=result.findings
    )
