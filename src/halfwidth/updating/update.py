"""Giving a fitted model new rows with results."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from halfwidth.core import vectors
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array, Data, Estimator, Mask, floats
from halfwidth.core.errors import InputError, InputTypeError
from halfwidth.core.findings import quoted
from halfwidth.data import frames
from halfwidth.data.fingerprints import Fingerprints
from halfwidth.data.outcomes import checked_failures
from halfwidth.data.pairing import warn_of_other_order
from halfwidth.data.rows import Rows, checked_rows
from halfwidth.data.targets import sides_by_target
from halfwidth.data.times import are_dates
from halfwidth.estimators import dispatch
from halfwidth.estimators.wrapper import Wrapper
from halfwidth.updating import dependence, identity, notes, staleness
from halfwidth.updating.model import Updated
from halfwidth.updating.pass_fail import UpdatedPassFail, never_failed, take_in_outcomes
from halfwidth.updating.target import TargetUpdate, take_in

_Model = TypeVar("_Model", Updated, UpdatedPassFail)
_CLOCKS = {"arrival": "no time", "numbers": "numbers for times", "dates": "dates for times"}


@dataclass(frozen=True, eq=False, repr=False)
class Update:
    """The corrected `model`, whether it is `stale` for any target, and the details `by_target`.

    If any run has ever failed, `success` has the details for the chance that a run works.
    """

    model: Estimator
    stale: bool
    by_target: Mapping[str, TargetUpdate]
    success: TargetUpdate | None = None

    def __repr__(self) -> str:
        lines = [f"{target}: {own!r}" for target, own in self.by_target.items()]
        if self.success is not None:
            lines.append(f"Whether a run works: {self.success!r}")
        return "\n".join(lines)


def update(
    model: Estimator,
    X: Data,
    y: Data,
    groups: Data = None,
    *,
    ids: Data = None,
    time: Data = None,
    censored: Data = None,
    failed: Data = None,
    delay: Any = None,
    update_every: Any = None,
    level: float | None = None,
) -> Update:
    """Score a fitted model on new results, correct its bias and width, and say if it is stale.

    Results correct the model near themselves, and elsewhere as far as they are evidence about
    elsewhere: repeats of one recipe are one piece of that. The correction is evidence from how well
    it would have done so far, and no guarantee.

    The model is not changed, and not refitted. Use `Update.model` from here on, also for the next
    update, since it remembers the results. A row's identity is its id, or else its time and inputs,
    and it replaces an earlier row of the same identity. With no identity, every row counts unless
    its whole batch was given before.

    A `PassFail` has no bias or width to correct. It learns its chances again, from its training
    runs and all the later ones.

    Args:
        model: Any fitted model with intervals, or a `MultiTarget`.
        X, y: The rows. With several targets, y is a frame with any of them. A missing result is
            passed over, and can be given later. Our own models also know their training rows.
            With a `Source`, only real results count, and a finding says so.
        groups: Labels of rows that belong together, for the check.
        ids: Each row's run, as a number or text. Replicates may share one. Ids that begin again,
            with other settings and results, are new runs.
        time: When each row was measured. Results can then arrive in any order. Without it they are
            taken to be in order.
        censored: −1 where y is a limit that the result lies below, and 1 where above. With several
            targets, by name. Any model can be updated with such results.
        failed: For each row, whether its run failed. These runs and those with a result teach the
            chance that a run works, which is the model's `success_`.
        delay: How long after its row a result is known: a span such as "2d" if the times are dates,
            a number if they are numbers, and a number of rows without them. It is remembered.
            If it is never given, it is the span by which rows without a result follow the last one.
        update_every: The span between updates, in the same way. If it is never given, they are
            taken to stay as large as they have been.
        level: The coverage at which the width is tuned. The first update settles it, as 0.9 or the
            model's own level unless it is given.

    Returns:
        An `Update`, whose `model` is the corrected one. The model given is left as it was.

    Examples:
        >>> result = hw.update(hw.LeastSquares().fit(X[:30], y[:30]), X[30:], y[30:] + 1)
        >>> result.stale, result.model.predict(new).round().tolist()
        (True, [3.0])
    """
    if not hasattr(model, "predict"):
        raise InputTypeError(f"model must be a fitted regressor; got {type(model).__name__}.")
    check_is_fitted(model)
    table, parts = frames.as_table(X), dispatch.by_target(model)
    if hasattr(dispatch.last_step(model), "targets_") and not hasattr(model, "targets_"):
        raise InputError("Give the MultiTarget itself, with the inputs as it sees them.")
    rows = checked_rows(table, np.zeros(table.shape[0]), groups, time=time)
    clock = "arrival" if time is None else "dates" if are_dates(time) else "numbers"
    marks, models, outcomes = checked_failures(failed, len(rows)), {}, {}
    measured = _measurements(y, parts, marks)
    worked = np.any([~np.isnan(own) for own in measured.values()], axis=0)
    if not (worked | marks).any():
        raise InputError(f"y holds no measurement of {quoted(list(parts))}.")
    source = None if (inputs := dispatch.inputs_of(model)) is None else inputs.source_column
    is_real, passed_over = np.ones(len(rows), dtype=bool), dict.fromkeys(parts, 0)
    sides = sides_by_target(censored, measured)
    if source is not None and source.name in (names := frames.column_names(table) or []):
        is_real = source.is_real(table)
        table = frames.select(table, [name for name in names if name != source.name])
        passed_over = {t: int((~np.isnan(own[~is_real])).sum()) for t, own in measured.items()}
        measured = {t: np.where(is_real, own, np.nan) for t, own in measured.items()}
        rows, worked, marks = replace(rows, X=table), worked & is_real, marks & is_real
    warn_of_other_order(X, y=y, groups=groups, time=time)
    runs, errors = identity.id_prints(ids, len(rows)), list[pd.DataFrame]()
    for target, own in parts.items():
        if dispatch.is_pass_fail(own):
            models[target] = own = _with_clock(UpdatedPassFail.of(own), clock)
            outcomes[target] = take_in_outcomes(own, replace(rows, y=measured[target]), runs)
            errors.append(pd.DataFrame())
            continue
        own = _ready(own, table, clock, level)
        own._schedule = own._schedule.with_given(delay, update_every, dated=clock == "dates")
        matched = Wrapper._match_columns(own, table)
        given = replace(rows, X=matched, y=measured[target], censored=sides.get(target))
        false_alarm = staleness.FALSE_ALARM / len(parts)
        outcomes[target], left = take_in(
            own, given, runs, is_real, false_alarm, is_delay_known=delay is not None
        )
        models[target], errors = own, [*errors, left]
    for target, outcome in outcomes.items():
        said = notes.of_sources(parts[target], passed_over[target], outcome.total)
        outcomes[target] = replace(outcome, findings=(*outcome.findings, *said))
    is_stale = any(outcome.stale for outcome in outcomes.values())
    success, of_success = _of_success(model, rows, runs, worked, marks, clock)
    return Update(_as_one(model, models, errors, success), is_stale, outcomes, of_success)


def _of_success(
    model: Estimator, rows: Rows, ids: Fingerprints, worked: Mask, failed: Mask, clock: str
) -> tuple[Estimator, TargetUpdate | None]:
    """The model of whether a run works, if any run has ever failed."""
    success = dispatch.success_model(model)
    if success is None and failed.any() and (success := never_failed(model)) is None:
        raise InputError(
            "This model keeps no training rows to set beside the failed runs. Fit a MultiTarget "
            "on all the rows, with failed."
        )
    if success is None:
        return None, None
    new = _with_clock(UpdatedPassFail.of(success), clock)
    attempts = replace(rows, y=np.where(worked | failed, worked, np.nan))
    return new, take_in_outcomes(new, attempts, ids, are_attempts=True)


def _as_one(
    given: Estimator, models: dict[str, Estimator], errors: list[pd.DataFrame], success: Estimator
) -> Estimator:
    """The targets' updated `models` in the form of the `given` one: plain, or tied together."""
    if hasattr(given, "targets_"):
        whole = copy.copy(given)
        whole.estimators_ = given.estimators_ | models
        dependence.revise(whole, errors)
    else:
        [whole] = models.values()
    if success is not None:
        whole.success_ = success
    return whole


def _by_target(y: Data, targets: list[str]) -> dict[str, Data]:
    """Columns are matched by name. Names may be left out wherever that leaves no doubt."""
    named = frames.column_names(y)
    if named is not None and not set(named).isdisjoint(targets):
        return {target: y[target] for target in targets if target in named}
    if getattr(y, "name", None) in targets:
        return {y.name: y}
    if len(targets) == 1:
        return {targets[0]: y}
    if named is None and np.ndim(y) == 2 and np.shape(y)[1] == len(targets):
        return dict(zip(targets, np.asarray(y).T, strict=True))
    raise InputError(f"y must have a column for each of {quoted(targets)}, or name some.")


def _measurements(y: Data, models: Mapping[str, Estimator], failed: Mask) -> dict[str, Array]:
    """A pass is 1 and a fail 0. Any result of a failed run is ignored."""
    found, rows = {}, len(failed)
    for target, given in _by_target(y, list(models)).items():
        values = np.atleast_1d(given)
        if dispatch.is_pass_fail(models[target]):
            values = _as_outcomes(values, dispatch.last_step(models[target]).classes_)
        found[target] = np.where(failed, np.nan, vectors.vector(values, "y", rows))
    for values in found.values():
        vectors.require(~np.isinf(values), values, "y", "Give a finite number, or NaN.")
    return {target: found.get(target, np.full(rows, np.nan)) for target in models}


def _as_outcomes(values: Data, classes: Data) -> Array:
    labels = pd.Series(values.ravel(), dtype=object)
    # To a plain dict, unlike to pandas, True and 1.0 are one key.
    outcomes = dict(zip(classes.tolist(), (0.0, 1.0), strict=True))
    found = floats([outcomes.get(label, np.nan) for label in labels])
    if (unknown := np.isnan(found) & labels.notna().to_numpy()).any():
        row, (fail, passed) = int(unknown.argmax()), classes.tolist()
        raise InputError(f"y, row {row} is {labels[row]!r}, and must be {passed!r} or {fail!r}.")
    return found


def _ready(model: Estimator, X: Data, clock: str, level: float | None) -> Updated:
    """A copy that can take in results with this kind of time."""
    if not isinstance(model, Updated):
        own = getattr(dispatch.last_step(model), "level", None) if level is None else level
        model = Updated.around(model, check_level(own), X)
    elif level is not None and check_level(level) != model.level:
        raise InputError(f"level is {model.level:g} since the first update, and cannot change.")
    ready: Updated = model
    return _with_clock(ready, clock)


def _with_clock(model: _Model, clock: str) -> _Model:
    if model._results is not None and model._clock != clock:
        raise InputError(
            f"The earlier results had {_CLOCKS[str(model._clock)]}, and these have "
            f"{_CLOCKS[clock]}, so they cannot be put in order. Give the time as before."
        )
    new = copy.copy(model)
    new._clock = clock
    return new
