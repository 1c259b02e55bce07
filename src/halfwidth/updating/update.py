"""Giving a fitted model new rows with results."""

import copy
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from halfwidth.core import dispatch, frames, vectors
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array, Data, Estimator, Index, floats
from halfwidth.core.dispatch import Answer
from halfwidth.core.errors import HalfwidthWarning, InputError, InputTypeError
from halfwidth.core.findings import Finding, counted, figure
from halfwidth.core.pairing import warn_of_other_order
from halfwidth.core.rows import Rows, checked_rows
from halfwidth.core.targets import sides_by_target
from halfwidth.core.times import are_dates
from halfwidth.metrics.check import Check, check
from halfwidth.metrics.claims import Claims
from halfwidth.metrics.watching.watch import normal_scores
from halfwidth.propagation.propagate import propagate
from halfwidth.updating import scales, staleness
from halfwidth.updating.model import Updated, corrected_answer
from halfwidth.updating.results import Results, correction_from, keys_of

_CLOCKS = {"arrival": "no time", "numbers": "numbers for times", "dates": "dates for times"}


@dataclass(frozen=True, eq=False, repr=False)
class TargetUpdate:
    """What an update did for one target.

    Attributes:
        rows: The number of new results.
        repeated: The number that had been given before, and were passed over.
        late: How many of the new ones are older than one that had been given before.
        total: The number of results since the model was fitted.
        check: How the model fared on the new results before it took them in, if there were any.
        bias: What is now added to the fitted model's prediction, on average over the given rows.
        width: The intervals' width over the fitted model's, on the same rows.
        stale: Whether a refit is due.
        findings: Why, and what else has changed.
    """

    rows: int
    repeated: int
    late: int
    total: int
    check: Check | None
    bias: float | None
    width: float | None
    stale: bool
    findings: tuple[Finding, ...]

    def __repr__(self) -> str:
        parts = [f"Took in {counted(self.rows, 'new result')}"]
        parts += [f"{self.late:,} of them late"] * bool(self.late)
        parts += [f"and passed over {self.repeated:,} given before"] * bool(self.repeated)
        text = f"{', '.join(parts)}. That makes {self.total:,} since the fit."
        if self.bias is not None and self.width is not None:
            moved = f"{figure(abs(self.bias))} {'higher' if self.bias > 0 else 'lower'} than"
            text += (
                f" Predictions are now {moved if self.bias else 'the same'} as fitted, and "
                f"intervals {self.width:.2f} times as wide."
            )
        return "\n- ".join([text, *map(str, self.findings)])


@dataclass(frozen=True, eq=False, repr=False)
class Update:
    """The corrected `model`, whether it is `stale` for any target, and the details `by_target`."""

    model: Estimator
    stale: bool
    by_target: Mapping[str, TargetUpdate]

    def __repr__(self) -> str:
        return "\n".join(f"{target}: {own!r}" for target, own in self.by_target.items())


def update(
    model: Estimator,
    X: Data,
    y: Data,
    groups: Data = None,
    *,
    time: Data = None,
    censored: Data = None,
    delay: Any = None,
    update_every: Any = None,
    level: float | None = None,
) -> Update:
    """Score a fitted model on new results, correct its bias and width, and say if it is stale.

    The model is not changed, and not refitted. Use `Update.model` from here on, also for the next
    update: it remembers the results, so a row that is given twice counts once. The correction is
    evidence from how well it would have done so far, and no guarantee.

    Args:
        model: Any fitted model with intervals, or a `MultiTarget`.
        X, y: Rows that the model was not fitted on. With several targets, y is a frame with any of
            them. A missing result is passed over, and can be given later.
        groups: Labels of rows that belong together, for the check.
        time: When each row was measured. Results can then arrive in any order. Without it they are
            taken to be in order.
        censored: −1 where y is a limit that the result lies below, and 1 where above. With several
            targets, by name. Any model can be updated with such results.
        delay: How long after its row a result is known: a span such as "2d" if the times are dates,
            a number if they are numbers, and a number of rows without them. It is remembered.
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
    if (several := hasattr(model, "targets_")) != hasattr(dispatch.last_step(model), "targets_"):
        raise InputError("Give the MultiTarget itself, with the inputs as it sees them.")
    rows = checked_rows(table, np.zeros(table.shape[0]), groups, time=time)
    clock = "arrival" if time is None else "dates" if are_dates(time) else "numbers"
    measured, models, outcomes = _measurements(y, list(parts), len(rows), several), {}, {}
    sides = sides_by_target(censored, measured)
    warn_of_other_order(X, y=y, groups=groups, time=time)
    for target, own in parts.items():
        own = _ready(own, table, clock, level)
        own._schedule = own._schedule.with_given(delay, update_every, dated=clock == "dates")
        given = replace(
            rows, X=own._match_columns(table), y=measured[target], censored=sides.get(target)
        )
        outcomes[target] = _take_in(own, given, staleness.FALSE_ALARM / len(parts))
        models[target] = own
    new = copy.copy(model) if several else own
    if several:
        new.estimators_ = models
    return Update(new, any(outcome.stale for outcome in outcomes.values()), outcomes)


def _measurements(y: Data, targets: list[str], rows: int, several: bool) -> dict[str, Array]:
    if not several:
        columns = {targets[0]: y}
    elif (given := frames.column_names(y)) is not None or getattr(y, "name", None) in targets:
        columns = {y.name: y} if given is None else {t: y[t] for t in targets if t in given}
    elif np.ndim(y) == 2 and np.shape(y)[1] == len(targets):
        columns = dict(zip(targets, np.asarray(y).T, strict=True))
    else:
        raise InputError(
            f"y must have a column for each of {frames.quoted(targets)}, or name some."
        )
    found = {t: vectors.vector(np.atleast_1d(values), "y", rows) for t, values in columns.items()}
    for values in found.values():
        vectors.require(~np.isinf(values), values, "y", "Give a finite number, or NaN.")
    if all(np.isnan(values).all() for values in found.values()):
        raise InputError(f"y holds no measurement of {frames.quoted(targets)}.")
    return {target: found.get(target, np.full(rows, np.nan)) for target in targets}


def _ready(model: Estimator, X: Data, clock: str, level: float | None) -> Updated:
    """A copy that can take in results with this kind of time."""
    if not isinstance(model, Updated):
        own = getattr(dispatch.last_step(model), "level", None) if level is None else level
        model = Updated.around(model, check_level(own), X)
    elif level is not None and check_level(level) != model.level:
        raise InputError(f"level is {model.level:g} since the first update, and cannot change.")
    if model._results is not None and model._clock != clock:
        raise InputError(
            f"The earlier results had {_CLOCKS[str(model._clock)]}, and these have "
            f"{_CLOCKS[clock]}, so they cannot be put in order. Give the time as before."
        )
    new: Updated = copy.copy(model)
    new._clock = clock
    return new


def _take_in(model: Updated, given: Rows, false_alarm: float) -> TargetUpdate:
    """`model` is changed."""
    old, level = model._results, model.level
    given = given.take(at) if len(at := np.flatnonzero(~np.isnan(given.y))) else given
    inputs = frames.columns(
        given.X, None if old is None else [c.dtype == object for c in old.inputs]
    )
    keys, before = (
        keys_of(inputs, given.y, given.time),
        np.empty(0) if old is None else old.all_keys,
    )
    is_new = ~(pd.Index(keys).duplicated() | pd.Index(keys).isin(before) | np.isnan(given.y))
    new, scored, late = np.flatnonzero(is_new), None, 0
    if len(new):
        rows = given.take(new)
        time = floats(len(before) + np.arange(len(new))) if rows.time is None else rows.time
        plain = _plain_answer(model.estimator_, rows.X, level)
        issued = plain if old is None else corrected_answer(plain, model._correction, level)
        groups = rows.groups if rows.grouped else None
        scored = check(
            rows.y,
            issued.claim,
            level,
            X=rows.X,
            groups=groups,
            mean=issued.mean,
            time=time,
            censored=rows.censored,
        )
        late = 0 if old is None else int((time < old.time[-1]).sum())
        found = _results(plain, rows, time, keys[new], [column[new] for column in inputs], level)
        model._results = found.after(old)
    if (results := model._results) is None:
        return TargetUpdate(0, 0, 0, 0, None, None, None, False, ())
    model._correction = correction_from(
        results.errors,
        results.halves,
        results.sides,
        results.time,
        results.batches,
        model._schedule,
        level,
    )
    if not len(new):
        plain = _plain_answer(model.estimator_, given.take(np.arange(len(given))[-100:]).X, level)
    bias, width = _effect(plain, corrected_answer(plain, model._correction, level))
    stale, findings = staleness.judged(
        results, model._labels(), str(model._clock), level, false_alarm
    )
    counts = len(new), len(at) - len(new), late, len(results.all_keys)
    return TargetUpdate(*counts, scored, bias, width, stale, tuple(findings))


def _plain_answer(model: Estimator, X: Data, level: float) -> Answer:
    """New readings are taken to be as noisy as those that a noisy-input model was fitted on."""
    x_std = dispatch.learned_input_errors(model)
    if x_std is None or not np.any(x_std):
        return dispatch.ask(model, X, level)
    with warnings.catch_warnings(action="ignore", category=HalfwidthWarning):
        return Answer.of(propagate(model, X, x_std), level)


def _results(
    plain: Answer, rows: Rows, time: Array, keys: Any, inputs: list[frames.Column], level: float
) -> Results:
    y, sides = rows.y, np.zeros(len(rows)) if rows.censored is None else rows.censored
    errors, halves = scales.errors_and_halves(plain, y, level)
    if plain.prediction is None and not np.isfinite(halves).any():
        raise InputError("This model's intervals are infinite, so there is nothing to correct.")
    claims = Claims.gather(y, plain.claim, level, mean=plain.mean).with_limits(sides)
    scores = normal_scores(claims, (keys >> np.uint64(11)) * 2.0**-53)
    batches: Index = np.array([len(y)])
    return Results(
        time, keys, errors, halves, sides, scores, claims.y - plain.mean, inputs, batches, keys[:0]
    )


def _effect(plain: Answer, now: Answer) -> tuple[float, float]:
    before, after = (np.diff(answer.interval)[:, 0] for answer in (plain, now))
    usable = np.isfinite(before) & (before > 0)
    width = after[usable].mean() / before[usable].mean() if usable.any() else 1.0
    return float(np.mean(now.mean - plain.mean)), float(width)
