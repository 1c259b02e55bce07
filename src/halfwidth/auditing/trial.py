"""One method on one hold-out."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np

from halfwidth.auditing.estimability import IMPOSSIBLE, UNTESTED, possible_splits
from halfwidth.auditing.holdouts import Holdout
from halfwidth.auditing.pooling import pooled
from halfwidth.auditing.predicting import predict_held_out
from halfwidth.core.arrays import Array, Estimator, Index, Mask
from halfwidth.core.errors import HalfwidthError, HalfwidthWarning
from halfwidth.core.findings import Finding, counted
from halfwidth.core.messages import message_of
from halfwidth.data.censoring import nearest_allowed
from halfwidth.data.rows import Rows
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators import dispatch
from halfwidth.estimators.only_tested import only_tested
from halfwidth.metrics import order
from halfwidth.metrics.check import Check, check
from halfwidth.updating.schedule import Schedule


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """A method's predictions for the test rows and their check, or the `error` that stopped it.

    `noise_std` is the root mean square of the noise that it predicts, if it predicts any. Where
    a result is censored, `y` is NaN, and `errors` has the least that the limit allows. A row that
    the model cannot be fitted without is NaN in all the arrays. If every row is such a one, the
    test `is_impossible`.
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
    errors: Array | None = None

    @property
    def is_impossible(self) -> bool:
        return self.error == IMPOSSIBLE

    @property
    def has_failed(self) -> bool:
        return self.error is not None and not self.is_impossible

    def __repr__(self) -> str:
        return f"Trial({self.method!r}, {self.holdout!r})"


@dataclass(frozen=True)
class Fits:
    """One method's fitted models, each with the positions of its training rows in their table."""

    kept: list[tuple[Index, Estimator]] = field(default_factory=list)

    def add(self, rows: Rows, train: Index, model: Estimator) -> None:
        self.kept.append((rows.training_places(train), model))

    def on(self, positions: Index) -> Estimator | None:
        return next((model for own, model in self.kept if np.array_equal(own, positions)), None)


def run_trial(
    name: str,
    model: Estimator,
    holdout: Holdout,
    rows: Rows,
    level: float,
    schedule: Schedule | None,
    fits: Fits | None = None,
) -> Trial:
    """The method sees the training rows alone, so whatever it calibrates on is not a test row.

    Its fitted models are added to `fits`.
    """
    y = rows.y if rows.censored is None else np.where(rows.censored, np.nan, rows.y)
    trial = Trial(name, holdout.name, y[holdout.test])
    with warnings.catch_warnings(record=True, action="always", category=HalfwidthWarning) as caught:
        try:
            trial = _fit_and_check(trial, model, holdout, rows, level, schedule, fits)
        except Exception as error:
            failure = Finding("method_failed", "The method failed. " + cause(error))
            trial = replace(trial, error=cause(error), findings=(failure,))
    found, reported = list(trial.findings), set(map(str, trial.findings))
    warned = dict.fromkeys(_first_line(w.message) for w in caught)
    found += [Finding("method_warning", text, "note") for text in warned if text not in reported]
    parts = model.get_params().values() if trial.check is not None else ()
    if any(map(dispatch.is_frozen, [model, *parts])):
        message = "Part of this method is frozen. If it was fitted on these rows, they flatter it."
        found.append(Finding("frozen_model", message, cure="Audit the unfitted model."))
    labelled = (replace(finding, method=name, holdout=holdout.name) for finding in found)
    return replace(trial, findings=tuple(labelled))


def run_diagnoses(name: str, model: Estimator, rows: Rows) -> tuple[Finding, ...]:
    """Test a model's assumptions. This may use all the rows, because it gives no score."""
    with warnings.catch_warnings(action="ignore"):
        try:
            fitted = dispatch.fit_copy(model, rows.take(np.arange(len(rows))))
            found = dispatch.last_step(fitted).diagnose(rows.groups)
        except Exception as error:
            message = "Its assumptions could not be tested. " + cause(error)
            found = (Finding("diagnoses_failed", message, "note"),)
    return tuple(replace(finding, method=name) for finding in found)


def cause(error: Exception) -> str:
    if isinstance(error, HalfwidthError):
        return message_of(error)
    return f"{type(error).__name__}: {error}"


def _first_line(warning: Warning | str) -> str:
    said = message_of(warning) if isinstance(warning, Warning) else warning
    first = said.strip().partition("\n")[0]
    return said if first == said else first  # Only the whole message knows its arguments.


def _fit_and_check(
    trial: Trial,
    model: Estimator,
    holdout: Holdout,
    rows: Rows,
    level: float,
    schedule: Schedule | None,
    fits: Fits | None,
) -> Trial:
    if not (possible := possible_splits(holdout, rows.groups, [(model, rows)])):
        impossible = Finding(UNTESTED, IMPOSSIBLE, "note")
        return replace(trial, error=IMPOSSIBLE, findings=(impossible,))
    answers, notes = [], dict[str, Finding]()
    for train, held in possible:
        with only_tested():
            fitted = dispatch.fit_copy(model, rows.take(train))
        if fits is not None:
            fits.add(rows, train, fitted)
        answer, found = predict_held_out(fitted, rows.take(held), holdout, level, schedule)
        answers.append(answer)
        notes |= {finding.code: finding for finding in found}
    parts = [held for _, held in possible]
    answer, tested = pooled(answers, parts), np.isin(holdout.test, np.concatenate(parts))
    test = rows.take(holdout.test[tested])
    result = check(
        test.y,
        answer.claim,
        level,
        X=test.X,
        groups=test.groups if holdout.units is None else holdout.units[holdout.test[tested]],
        mean=answer.mean,
        time=test.time,
        censored=test.censored,
    )
    # The audit tells of correlated errors once, and not for each trial.
    own = [finding for finding in result.findings if finding.code != order.CODE]
    if spared := int(np.count_nonzero(~tested)):
        message = (
            f"{counted(spared, 'row')} could not be tested, since the model's terms cannot be "
            f"estimated without {'it' if spared == 1 else 'them'}."
        )
        own.append(Finding(UNTESTED, message, "note", {"rows": spared}))
    errors = nearest_allowed(answer.mean, test.y, test.censored) - answer.mean
    return replace(
        trial,
        y=np.where(tested, trial.y, np.nan),
        mean=_placed(answer.mean, tested),
        interval=_placed(answer.interval, tested),
        errors=_placed(errors, tested),
        noise_std=_noise(answer.prediction),
        check=result,
        findings=(*own, *notes.values()),
    )


def _placed(values: Array, tested: Mask) -> Array:
    found = np.full((len(tested), *values.shape[1:]), np.nan)
    found[tested] = values
    return found


def _noise(prediction: Prediction | None) -> float | None:
    """The scatter that the model expects of replicates, to which input errors also contribute."""
    if prediction is None or prediction.noise_var is None:
        return None
    inputs = 0 if prediction.input_var is None else prediction.input_var
    return float(np.sqrt(np.mean(prediction.noise_var + inputs)))
