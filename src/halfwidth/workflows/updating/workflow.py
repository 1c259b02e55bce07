"""Scoring a model on a table of new results, and correcting it."""

import contextlib
import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import filelock
import numpy as np
import pandas as pd

from halfwidth.core.arrays import Estimator, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted, quoted
from halfwidth.core.messages import argument
from halfwidth.data import frames
from halfwidth.data.fingerprints import Fingerprints, fingerprints, identifying_columns
from halfwidth.data.frames import Column
from halfwidth.data.times import are_dates, checked_span
from halfwidth.estimators import dispatch
from halfwidth.runtime.workers import workers
from halfwidth.storage.model_file import Bundle, Timing, packed
from halfwidth.tables import time_column
from halfwidth.tables.grid import Places
from halfwidth.tables.output import to_json
from halfwidth.tables.roles.identifiers import id_column
from halfwidth.tables.table import Table
from halfwidth.updating import notes
from halfwidth.updating.model import stale_notes
from halfwidth.updating.target import TargetUpdate
from halfwidth.updating.update import Update
from halfwidth.updating.update import update as update_model
from halfwidth.workflows import applying, destination, models
from halfwidth.workflows.arguments import (
    File,
    Names,
    ResultArguments,
    Sources,
    Span,
    as_list,
    files_among,
    reading_of,
)
from halfwidth.workflows.log import Listener, Log, Result, logged
from halfwidth.workflows.models import Model
from halfwidth.workflows.signatures import workflow
from halfwidth.workflows.studies.summary import summarising_update
from halfwidth.workflows.toml_text import number_as_text


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class UpdateResult(Result):
    """What `update` found and made.

    Attributes:
        model: The corrected model.
        stale: Whether a refit is due, for any target.
        by_target: For each target, how the old model did on the new rows, and what was corrected.
        json: Every figure.
        success: The same for the chance that a run works, if any run has ever failed.
    """

    model: Estimator
    stale: bool
    by_target: Mapping[str, TargetUpdate]
    json: str
    success: TargetUpdate | None

    def __repr__(self) -> str:
        return self._shown(*(f"{target}: {own!r}" for target, own in self.by_target.items()))


@workflow
@summarising_update
def update(
    model: Model,
    data: Sources,
    *,
    target: Names | None = None,
    time: str | None = None,
    delay: Span | None = None,
    update_every: Span | None = None,
    out: File | None = None,
    progress: Listener | None = None,
    **reading: Unpack[ResultArguments],
) -> UpdateResult:
    """Score a model on new results and correct it, as `halfwidth update` does.

    Rows that the model has seen before are recognised, so the whole sheet may be given each time.

    Args:
        model: A fitted model or its file. It is left as it is, unless `out` names that file.
        data: Files or frames with the new rows and their results.
        target: The columns of results. By default they are the model's.
        time: The column that says when each row was measured, or "row" for their order.
        delay: How late results arrive.
        update_every: How often the model is updated. The model remembers all three.
        out: A file for the updated model. Where the command writes over the old file by default,
            this function writes nothing.
        progress: Is called with each `Finding` on the table, and with each `Stage` of the work.
        reading: How to read the table, as for `read_dataset`.

    Returns:
        The corrected `model`, whether it is `stale`, and the details `by_target`.

    Examples:
        >>> rows = pd.DataFrame(X, columns=["oil", "wax"]).assign(gloss=y)
        >>> model = hw.LeastSquares().fit(rows[["oil", "wax"]][:40], rows["gloss"][:40])
        >>> result = hw.workflows.update(model, rows[40:])
        >>> result.stale, result.by_target["gloss"].rows
        (False, 20)
    """
    how, source = reading_of(reading), next(map(Path, files_among(model)), None)
    place = None if out is None else destination.model(Path(out), files_among(data))
    stated = Timing(time, delay=_as_text(delay), every=_as_text(update_every))
    with logged(progress) as log, _locked(place, log), workers():
        stamp, bundle = _stamp(source), models.bundle_of(model)
        table = applying.read_results(data, how, bundle)
        with log.working("Updating"):
            result, new = _updated(bundle, table, as_list(target), stated, log)
        written = tuple[Path, ...]()
        if place is not None:
            if _stamp(source) != stamp:
                raise InputError(
                    f"{source} was replaced meanwhile, so nothing was written. Run it again."
                )
            is_in_place = source is not None and place.path.resolve() == source.resolve()
            if not is_in_place or _has_news(result, bundle, new):
                written = destination.write({place: packed(new)})
    findings = list(log.findings)
    for own in filter(None, [*result.by_target.values(), result.success]):
        checked = own.check or own.chances
        findings += own.findings if checked is None else (*checked.findings, *own.findings)
    return UpdateResult(
        findings=tuple(findings),
        written=written,
        model=models.model_of(new),
        stale=result.stale,
        by_target=result.by_target,
        json=to_json(
            {"stale": result.stale, "by_target": result.by_target, "success": result.success}
        ).decode(),
        success=result.success,
    )


def _as_text(span: Span | None) -> str | None:
    """As the model file keeps it."""
    return span if span is None or isinstance(span, str) else number_as_text(span)


@contextlib.contextmanager
def _locked(place: destination.Place | None, log: Log) -> Iterator[None]:
    """One update of a file at a time. The system frees the lock of a process that is killed."""
    if place is None:
        yield
        return
    path = place.path.resolve()
    lock = filelock.FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        log.note("waiting", f"Waiting for another update of {place.path} ...")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _stamp(path: Path | None) -> tuple[int, int] | None:
    if path is None or not path.exists():
        return None
    return path.stat().st_ino, path.stat().st_mtime_ns


def _updated(
    bundle: Bundle, table: Table, typed: Sequence[str], stated: Timing, log: Log
) -> tuple[Update, Bundle]:
    parts = applying.models_by_header(table, typed, bundle)
    X, results = applying.inputs_and_results(bundle, table, list(parts))
    values = {header: own.values for header, own in results.items()}
    failed = np.any([own.failed for own in results.values()], axis=0)
    measured = ~np.all(np.isnan(list(values.values())), axis=0)
    if not (measured | failed).any():
        raise InputError(f"{table.source} holds no measurement of {quoted(list(parts))}.")
    real = applying.real_rows(bundle, table)
    if not (real & (measured | failed)).any():
        raise InputError(
            f"{table.source} holds no real result, and only those correct a model. To use more "
            "rows of another source, fit again."
        )
    failed &= real
    timing, time = _timing(bundle, table, measured & real, stated)
    if time is not None:
        time = time.where(real, time[real].min())
    log.add(*table.findings)
    if count := int(failed.sum()):
        message = f"{counted(count, 'run')} failed, which changes only the chance that a run works."
        log.note("failed_runs", message)
    if pending := int((~measured & ~failed).sum()):
        log.note(
            "pending_rows",
            f"Passed over {counted(pending, 'row')} with no result. Give it again when it has one.",
        )
    usable = measured & applying.answerable(bundle, X)
    if lacking := int((measured & ~usable).sum()):
        log.note(
            "missing_input",
            f"Left out {counted(lacking, 'row')} with an empty input, which this method needs.",
        )
    if not (usable | failed).any():
        raise InputError(f"{table.source} holds no result that this model can predict.")
    # Rows that wait for their result show how late results come.
    is_timed = np.ones(len(X), dtype=bool) if time is None else time.notna().to_numpy()
    rows = usable | (~measured & is_timed & (failed | applying.answerable(bundle, X)))
    Y = pd.DataFrame({own.targets[0]: values[header] for header, own in parts.items()})[rows]
    groups = np.zeros(len(X), dtype=np.intp)
    done = usable | (rows & failed)
    groups[done] = applying.groups(bundle, table, X, done)
    ids = _ids(bundle, table, list(parts), X, log, is_timed=time is not None)
    result = update_model(
        bundle.model,
        applying.with_labels(bundle, table, X)[rows],
        Y,
        groups[rows],
        ids=None if ids is None else ids[rows],
        time=None if time is None else time[rows],
        censored={own.targets[0]: results[header].sides[rows] for header, own in parts.items()},
        failed=(failed & ~measured)[rows],
        delay=timing.delay,
        update_every=timing.every,
        level=bundle.level,
    )
    taken = [values[h] for h, own in parts.items() if not dispatch.is_pass_fail(own.model)]
    prints = [
        fingerprints([*identifying_columns(X, bundle.inputs), y])[usable & real & ~np.isnan(y)]
        for y in taken
    ]
    given = np.setdiff1d(np.concatenate([_or_none(None), *prints]), _or_none(bundle.fingerprints))
    updates = np.union1d(_or_none(bundle.updates), given)
    _date_staleness(bundle.model, result.model)
    result = replace(result, by_target=_by_line(result.by_target, table.places(rows)))
    kept = bundle.timing if timing == Timing() else timing
    return result, replace(bundle, model=result.model, timing=kept, updates=updates)


def _or_none(prints: Fingerprints | None) -> Fingerprints:
    return np.empty(0, np.uint64) if prints is None else prints


def _ids(
    bundle: Bundle,
    table: Table,
    targets: Sequence[str],
    X: pd.DataFrame,
    log: Log,
    *,
    is_timed: bool,
) -> Column | None:
    """The sheet's run numbers or samples' names, or else each row's date with its inputs."""
    inputs = applying.some_inputs(bundle, table, optional=())[1].values()
    others = [name for name in table.names if name not in (*inputs, *targets)]
    if name := id_column(table, others):
        log.note("run_ids", f'Runs are told apart by "{name}".')
        return table.text(name)
    if is_timed or not (dates := [name for name in others if table.kind(name) == "date"]):
        return None
    log.note("run_ids", f'Runs are told apart by "{dates[0]}" and their inputs.')
    when = frames.columns(table.dates(dates[0]).to_frame())[0]
    labels = fingerprints([when, *identifying_columns(X, bundle.inputs)]).astype(str).astype(object)
    return np.where(np.isnan(when), np.full(len(X), None), labels)


def _date_staleness(before: Estimator, after: Estimator) -> None:
    """Results with no dates cannot say when the model went stale, so the calendar does."""
    for target, own in dispatch.by_target(after).items():
        was_stale = target in stale_notes(before)
        if target in stale_notes(after) and not was_stale and own._clock != "dates":
            own.stale_since_ += f", as the update of {datetime.date.today()} found"


def _by_line(by_target: Mapping[str, TargetUpdate], places: Places) -> dict[str, TargetUpdate]:
    return {
        target: replace(own, findings=tuple(notes.placed(f, places.of) for f in own.findings))
        for target, own in by_target.items()
    }


def _has_news(result: Update, old: Bundle, new: Bundle) -> bool:
    parts = [*result.by_target.values(), result.success]
    has_results = any(own.rows or own.replaced for own in parts if own is not None)
    return (
        has_results or new.timing != old.timing or stale_notes(new.model) != stale_notes(old.model)
    )


def _timing(
    bundle: Bundle, table: Table, measured: Mask, stated: Timing
) -> tuple[Timing, pd.Series | None]:
    """The times, and what is known of them: as said before, unless it is `stated` anew."""
    timing = bundle.timing or Timing()
    if stated.column is not None:
        column = time_column.find(table, stated.column)
        timing = replace(timing, column=timing.column or column)
    elif (column := applying.time_header(bundle, table)) is None and timing.column is not None:
        raise InputError(
            f'{table.source} lacks "{timing.column}", which holds the times for this model. '
            "Name its column with " + argument("time") + "."
        )
    time = None if column is None else time_column.read(table, column, measured)
    timing = replace(timing, delay=stated.delay or timing.delay, every=stated.every or timing.every)
    for name, span in (("delay", timing.delay), ("update_every", timing.every)):
        if span is not None:
            checked_span(span, argument(name), dated=time is not None and are_dates(time))
    return timing, time
