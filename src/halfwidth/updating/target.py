"""One target's part in an update: from the given rows to its new correction, and what to say."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Data, Estimator, Index, Mask
from halfwidth.core.errors import HalfwidthWarning
from halfwidth.core.findings import Finding, counted, figure
from halfwidth.data import frames
from halfwidth.data.fingerprints import Fingerprints, fingerprints
from halfwidth.data.rows import Rows
from halfwidth.estimators import dispatch
from halfwidth.estimators.dispatch import Answer
from halfwidth.estimators.training import training_of
from halfwidth.metrics.chances import ChanceCheck
from halfwidth.metrics.check import Check, check
from halfwidth.propagation.propagate import propagate
from halfwidth.propagation.tails import without_tails
from halfwidth.updating import blocks, dependence, identity, notes, staleness
from halfwidth.updating.identity import NewRows
from halfwidth.updating.intake import Intake, sorted_in
from halfwidth.updating.learning import learn
from halfwidth.updating.model import Updated
from halfwidth.updating.results import PastResults

# A budget of time: the rows that show the model's usual width, and the effect of an update.
_SAMPLE = 100


@dataclass(frozen=True, eq=False, repr=False)
class TargetUpdate:
    """What an update did for one target.

    Attributes:
        rows: The number of new results.
        repeated: The number that had been given before, and were passed over.
        replaced: The number that took the place of an earlier result of the same identity.
        fitted: The number that were training rows, and were passed over.
        late: How many of the new ones are older than one that had been given before.
        total: The number of results since the model was fitted.
        check: How the model fared on the new results before it took them in, if there were any.
        bias: What is now added to the fitted model's prediction, on average over the given rows.
        width: The intervals' width over the fitted model's, on the same rows.
        stale: Whether a refit is due.
        findings: Why, what else has changed, and which results were left out or replaced.
        chances: For a pass or a fail, what takes the place of `check`. Its `bias` is the mean
            change in the chance, and it has no `width`.
    """

    rows: int
    repeated: int
    replaced: int
    fitted: int
    late: int
    total: int
    check: Check | None
    bias: float | None
    width: float | None
    stale: bool
    findings: tuple[Finding, ...]
    chances: ChanceCheck | None = None

    def __repr__(self) -> str:
        parts = [f"Took in {counted(self.rows, 'new result')}"]
        if self.late:
            parts.append(f"{self.late:,} of them late")
        if self.replaced:
            parts.append(f"replaced {self.replaced:,}")
        if self.fitted:
            parts.append(f"passed over {self.fitted:,} that the model was fitted on")
        if self.repeated:
            parts.append(f"and passed over {self.repeated:,} given before")
        text = f"{', '.join(parts)}. That makes {self.total:,} since the fit."
        if self.bias is not None and self.width is not None:
            moved = f"{figure(abs(self.bias))} {'higher' if self.bias > 0 else 'lower'} than"
            text += (
                f" At these rows, predictions are now {moved if self.bias else 'the same'} as "
                f"fitted, and intervals {self.width:.2f} times as wide."
            )
        elif self.bias:
            side = "higher" if self.bias > 0 else "lower"
            text += f" At these rows, the chance is now {100 * abs(self.bias):.1f} points {side}."
        return "\n- ".join([text, *map(str, self.findings)])


def take_in(
    model: Updated,
    rows: Rows,
    ids: Fingerprints,
    is_real: Mask,
    false_alarm: float,
    *,
    is_delay_known: bool,
) -> tuple[TargetUpdate, pd.DataFrame]:
    """`model` is changed. The second result is as from `dependence.latest_errors`."""
    level, spreads = model.level, training_of(model).spreads
    at = np.flatnonzero(~np.isnan(rows.y))
    shown = rows.take((at if len(at) else np.arange(len(rows)))[-_SAMPLE:]).X
    plain, intake = _plain_answer(model.estimator_, shown, level), Intake(model._results)
    checked = None
    if len(at):
        half = float(np.median(np.diff(plain.interval))) / 2
        intake, checked = _taken(model, rows.take(at), ids[at], half)
    model._results, counts = intake.results, intake.counts
    if (results := model._results) is None:
        return TargetUpdate(*counts, 0, None, None, None, False, ()), pd.DataFrame()
    schedule = model._schedule
    if is_real.any() and not (is_delay_known or schedule.delay):
        schedule = replace(schedule, delay=_waiting(rows.take(np.flatnonzero(is_real)), results))
    counted_rows, total = blocks.first_of_each(results.blocks), results.total
    places = None if intake.places is None else intake.places[counted_rows]
    shared, results = len(results) - len(counted_rows), results.take(counted_rows)
    model._learnt, explained = learn(results, spreads, results.batches, schedule, level)
    clock, was_stale = str(model._clock), model.stale_since_ is not None
    since, findings = staleness.evaluate(
        results, explained, spreads, model._labels(), clock, level, false_alarm, was_stale=was_stale
    )
    # While it stays stale, the first finding of when that began stands.
    model.stale_since_ = since and (model.stale_since_ or since)
    findings = [
        *notes.of_outliers(results, explained.is_outlier, places, at),
        *blocks.of_shared_offsets(shared),
        *intake.findings,
        *findings,
    ]
    # Among runs with no times, a change that makes the model stale is no sign of a plant's drift.
    if not (is_delay_known or schedule.delay or (since and rows.time is None)):
        findings += notes.of_unknown_delay(results.scores - explained.scores)
    effect = _effect(plain, model._learnt.answer(plain, model._columns(shown), level))
    outcome = TargetUpdate(*counts, total, checked, *effect, since is not None, tuple(findings))
    return outcome, dependence.latest_errors(results, explained, spreads, clock)


def _taken(
    model: Updated, rows: Rows, ids: Fingerprints, half: float
) -> tuple[Intake, Check | None]:
    """Sort in rows with results, and check the new ones. `half` is a usual half-width."""
    old, level = model._results, model.level
    sides = np.zeros(len(rows)) if rows.censored is None else rows.censored
    tie = identity.chance_of_a_tie(rows.y, half)
    given = NewRows(model._columns(rows.X), rows.y, sides, rows.time, ids, tie)
    new_blocks = blocks.new_block_prints(model._blocks, rows.X)

    def answer_at(taken: Index) -> Answer:
        return _plain_answer(model.estimator_, rows.take(taken).X, level)

    is_fitted = _are_training_rows(model, given, rows.X, half)
    intake = sorted_in(given, old, is_fitted, new_blocks, answer_at, level)
    if (taken := intake.taken) is None or not intake.rows:
        return intake, None
    issued, checked = taken.plain, rows
    if old is not None:
        issued = model._learnt.answer(taken.plain, taken.results.inputs, level)
    if new_blocks.any() and not rows.grouped:
        units = np.where(new_blocks == 0, np.arange(len(rows), dtype=np.uint64), new_blocks)
        checked = replace(rows, groups=pd.factorize(units)[0], grouped=True)
    checked = replace(checked, X=model._without_blocks(rows.X)).take(taken.rows)
    return intake, _checked(issued, taken.is_new, checked, taken.results.time, level)


def _are_training_rows(model: Updated, given: NewRows, X: Data, half: float) -> Mask:
    known, inputs = training_of(model), given.inputs
    if known.fingerprints is None:
        # Inside a pipeline, one of our models knows the rows as they reached it.
        inner, seen = dispatch.innermost(model.estimator_, X)
        if (known := training_of(inner)).fingerprints is None:
            return np.zeros(len(given.y), dtype=bool)
        inputs = frames.columns(seen)
    return identity.fitted_rows(given, fingerprints([*inputs, given.y]), known, half)


def _waiting(rows: Rows, results: PastResults) -> float:
    """The span by which the last of the given rows follows the last result."""
    if rows.time is not None:
        return max(float(rows.time.max() - results.time[-1]), 0.0)
    return float(np.isnan(rows.y)[::-1].argmin())


def _plain_answer(model: Estimator, X: Data, level: float) -> Answer:
    """New readings are taken to be as noisy as those that a noisy-input model was fitted on."""
    x_std = dispatch.learned_input_errors(model)
    if x_std is None or not np.any(x_std):
        return dispatch.ask(model, X, level)
    with warnings.catch_warnings(action="ignore", category=HalfwidthWarning):
        return Answer.of(without_tails(propagate(model, X, x_std)), level)


def _checked(issued: Answer, is_new: Mask, rows: Rows, time: Array, level: float) -> Check:
    new = np.flatnonzero(is_new)
    rows = rows.take(new)
    return check(
        rows.y,
        issued.claim[new],
        level,
        X=rows.X,
        groups=rows.groups if rows.grouped else None,
        mean=issued.mean[new],
        time=time[new],
        censored=rows.censored,
    )


def _effect(plain: Answer, now: Answer) -> tuple[float, float]:
    before, after = (np.diff(answer.interval)[:, 0] for answer in (plain, now))
    usable = np.isfinite(before) & (before > 0)
    width = after[usable].mean() / before[usable].mean() if usable.any() else 1.0
    return float(np.mean(now.mean - plain.mean)), float(width)
