"""One method on one hold-out."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from halfwidth.auditing import adapting, known_errors
from halfwidth.auditing.holdouts import Holdout
from halfwidth.core import dispatch
from halfwidth.core.arrays import Array, Estimator
from halfwidth.core.errors import HalfwidthError, HalfwidthWarning
from halfwidth.core.findings import Finding
from halfwidth.core.prediction import Prediction
from halfwidth.core.protocols import HasDiagnoses
from halfwidth.core.rows import Rows
from halfwidth.metrics.check import Check, check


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


def run_trial(name: str, model: Estimator, holdout: Holdout, rows: Rows, level: float) -> Trial:
    """The method sees the training rows alone, so whatever it calibrates on is not a test row."""
    trial = Trial(name, holdout.name, rows.y[holdout.test])
    with _warnings_as_findings() as warned:
        try:
            trial = _measure(trial, model, holdout, rows, level)
        except Exception as error:
            failure = Finding("method_failed", f"The method failed. {_cause(error)}")
            trial = replace(trial, error=_cause(error), findings=(failure,))
    told = set(map(str, trial.findings))
    found = [*trial.findings, *(finding for finding in warned if finding.message not in told)]
    parts = model.get_params().values() if trial.check is not None else ()
    if any(map(dispatch.is_frozen, [model, *parts])):
        message = "Part of this method is frozen. If it was fitted on these rows, they flatter it."
        found.append(Finding("frozen_model", message, cure="Audit the unfitted model."))
    placed = (replace(finding, method=name, holdout=holdout.name) for finding in found)
    return replace(trial, findings=tuple(placed))


def can_diagnose(model: Estimator) -> bool:
    return isinstance(dispatch.last_step(model), HasDiagnoses)


def run_diagnoses(name: str, model: Estimator, rows: Rows) -> tuple[Finding, ...]:
    """What all the rows say about a model's assumptions. Nothing here is a score."""
    with _warnings_as_findings():
        try:
            fitted = dispatch.fit_copy(model, rows.take(np.arange(len(rows))))
            found = dispatch.last_step(fitted).diagnose(rows.groups)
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
    messages = dict.fromkeys(str(w.message).strip().partition("\n")[0] for w in caught)
    found += (Finding("method_warning", text, "note") for text in messages)


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, HalfwidthError) else f"{type(error).__name__}: {error}"


def _measure(trial: Trial, model: Estimator, holdout: Holdout, rows: Rows, level: float) -> Trial:
    fitted, test = dispatch.fit_copy(model, rows.take(holdout.train)), rows.take(holdout.test)
    if adapting.adapts(fitted):
        answer, notes = adapting.ask(fitted, test, holdout, level)
    else:
        answer, notes = known_errors.ask(fitted, test, level), ()
    result = check(test.y, answer.claim, level, X=test.X, groups=test.groups, mean=answer.mean)
    trial = replace(trial, mean=answer.mean, interval=answer.interval, check=result)
    return replace(trial, noise_std=_noise(answer.prediction), findings=(*result.findings, *notes))


def _noise(prediction: Prediction | None) -> float | None:
    """Replicates of a noisy reading scatter by the inputs' part of the variance too."""
    if prediction is None or prediction.noise_var is None:
        return None
    inputs = 0 if prediction.input_var is None else prediction.input_var
    return float(np.sqrt(np.mean(prediction.noise_var + inputs)))
