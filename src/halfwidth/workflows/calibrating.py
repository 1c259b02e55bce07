"""Error bars for a column of predictions that another tool made."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from halfwidth.conformal.external.calibrate import ExternalCalibration
from halfwidth.conformal.external.calibrate import calibrate as calibrated
from halfwidth.core import names
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array, Mask
from halfwidth.core.errors import FindingWarning, HalfwidthWarning, InputError
from halfwidth.core.findings import counted, quoted
from halfwidth.core.messages import argument
from halfwidth.core.specs import Limits, checked_specs
from halfwidth.estimators.dispatch import Answer
from halfwidth.metrics.findings import unmeasured
from halfwidth.propagation.chances import chance_of
from halfwidth.tables import time_column
from halfwidth.tables.groups import groups_by
from halfwidth.tables.output import to_json
from halfwidth.tables.survey import all_at_once
from halfwidth.tables.table import Table
from halfwidth.tables.writing import CHANCE_STEP, Column, Columns, is_typed
from halfwidth.workflows import applying, destination, recognition
from halfwidth.workflows.arguments import (
    File,
    Range,
    ResultArguments,
    Source,
    files_among,
    reading_of,
)
from halfwidth.workflows.checking.error_bars import readable
from halfwidth.workflows.destination import CsvStream, Place
from halfwidth.workflows.log import Listener, Log, Result, logged
from halfwidth.workflows.predicting.columns import number_columns, on_all_rows
from halfwidth.workflows.predicting.workflow import above_and_below, as_frame
from halfwidth.workflows.signatures import workflow


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CalibrateResult(Result):
    """What `calibrate` made.

    Attributes:
        calibration: The `ExternalCalibration`, with its `check`.
        table: The new rows' own columns, and then the results. It is None if there were no new
            rows, or if they went to `out`.
        json: Every figure of the calibration.
    """

    calibration: ExternalCalibration
    table: pd.DataFrame | None
    json: str

    def __repr__(self) -> str:
        return self._shown(repr(self.calibration), *([] if self.table is None else [self.table]))


@dataclass(eq=False)
class _Application:
    """A calibration at work on new rows. It counts those that it cannot vouch for."""

    calibration: ExternalCalibration
    headers: Mapping[str, str]
    level: float
    limits: Limits | None
    is_typed: bool
    rows: int = 0
    outside: int = 0
    empty: int = 0

    def columns(self, table: Table) -> Columns:
        headers = {role: table.find(name, argument(role)) for role, name in self.headers.items()}
        values = _numbers(table, headers)
        answered = np.all([~np.isnan(own) for own in values.values()], axis=0)
        given = {role: own[answered] for role, own in values.items()}
        prediction, notes = self.calibration.apply(**given), np.full(len(table), "", dtype=object)
        notes[answered] = self.calibration.explain(**given)
        for role, name in reversed(headers.items()):
            notes[np.isnan(values[role])] = f"{names.short([name])[0]} is empty"
        answer = Answer.of(prediction, self.level)
        numbers = number_columns(answered, answer, self.level)
        found = {name: Column.of(own, numbers["std"]) for name, own in numbers.items()}
        found["in_domain"] = Column(pa.array(notes == "", pa.bool_()))
        found["note"] = Column(pa.array(notes, pa.string()))
        if self.limits is not None:
            chances = on_all_rows(answered, chance_of(prediction, self.limits))
            found["p_spec"] = Column.of(chances, CHANCE_STEP)
        self.rows += len(table)
        self.outside += int((notes[answered] != "").sum())
        self.empty += int((~answered).sum())
        echoed = (Column.echo(table, name, typed=self.is_typed) for name in table.names)
        return dict(zip(names.apart_from(table.names, list(found)), echoed, strict=True)) | found

    def report(self, log: Log) -> None:
        everything = counted(self.rows, "row")
        if self.outside:
            message = f"Outside the data: {self.outside:,} of {everything}."
            numbers = {"rows": self.outside}
            log.note("outside_domain", message + " The note column says why.", numbers=numbers)
        if self.empty:
            message = f"No error bars for {self.empty:,} of {everything}, where a cell is empty."
            log.note("empty_inputs", message, numbers={"rows": self.empty})


@workflow
def calibrate(
    data: Source,
    *,
    target: str | None = None,
    prediction: str | None = None,
    std: str | None = None,
    apply: Source | None = None,
    group_by: str | None = None,
    time: str | None = None,
    level: float = 0.9,
    above: float | None = None,
    below: float | None = None,
    spec: Mapping[str, Range | bool] | None = None,
    out: File | CsvStream | None = None,
    progress: Listener | None = None,
    **reading: Unpack[ResultArguments],
) -> CalibrateResult:
    """Put error bars on another tool's predictions, as `halfwidth calibrate` does.

    Args:
        data: A file or a frame with measurements, and what the tool predicted for them without
            having seen them. The coverage is also tested by region of its other columns.
        target: The column of measurements.
        prediction: The column of predictions.
        std: The column of any spread that the tool claims.
        apply: A file or a frame with new predictions, in columns of the same names.
        group_by: Rows with one value in this column belong together.
        time: The column that says when each row was measured, or "row" for their order.
        level: The coverage of the intervals.
        above, below: Add `p_spec`: the chance of measuring above or below this value, or with both
            between the two.
        spec: The same, as a range for the target.
        out: A file for the new rows: .csv, .xlsx or .parquet.
        progress: Is called with each `Finding` on the tables as soon as it is known.
        reading: How to read the tables, as for `read_dataset`.

    Returns:
        The `calibration`, and any new rows with their error bars in `table`.

    Examples:
        >>> rows = pd.DataFrame({"gloss": y, "guess": 3 * X[:, 0] + X[:, 1] - 0.5})
        >>> later = pd.DataFrame({"guess": [1.5]})
        >>> result = hw.workflows.calibrate(rows, target="gloss", prediction="guess", apply=later)
        >>> result.table[["lower", "upper"]].round(1).to_numpy().tolist()
        [[1.8, 2.2]]
    """
    how, level, limits = reading_of(reading), check_level(level), above_and_below(above, below)
    target = target or next(iter(reading.get("replicates", {})), None)
    if target is None or prediction is None:
        both = argument("target") + ", the column of measurements, and " + argument("prediction")
        raise InputError("Give " + both + ", that of the predictions.")
    for name, given in {"above": above, "below": below, "spec": spec or None, "out": out}.items():
        if apply is None and given is not None:
            raise InputError(argument(name) + " is for new rows. Give " + argument("apply") + ".")
    if spec and limits is not None:
        both = argument("above") + " and " + argument("below")
        raise InputError(both + " go without " + argument("spec") + ".")
    with logged(progress) as log:
        table = applying.read_results(data, how, None)
        header, typed = table.find(target, argument("target")), {"prediction": prediction}
        typed |= {} if std is None else {"std": std}
        headers = {role: table.find(name, argument(role)) for role, name in typed.items()}
        if len({header, *headers.values()}) <= len(headers):
            raise InputError(
                f"Each needs its own column; got {quoted([header, *headers.values()])}."
            )
        if spec:
            limits = checked_specs(spec, [header], argument("spec"))[header]
        later = replace(
            how, na=table.missing_codes, replicates=(), _for_model=True, _usual_units=table.units()
        )
        earlier = recognition.Results(apply, later, list(headers.values()), [header])
        place = destination.of_results(out, files_among(data, apply), earlier)
        calibration = _calibration(table, header, headers, group_by, time, level, log)
        frame, written = None, tuple[Path, ...]()
        if apply is not None:
            if calibration.widths != "std":
                headers.pop("std", None)
            as_types = place is None or (isinstance(place, Place) and is_typed(place.path))
            application = _Application(calibration, headers, level, limits, as_types)
            parts = _quietly(application, Table.stream(apply, later))
            if place is None:
                frame = as_frame(parts, apply)
            else:
                written = destination.deliver(parts, place)
            application.report(log)
    figures = {n: v for n, v in vars(calibration).items() if not n.startswith("_")}
    return CalibrateResult(
        findings=(*log.findings, *calibration.findings),
        written=written,
        calibration=calibration,
        table=frame,
        json=to_json({"target": header, "level": level, **figures}).decode(),
    )


def _quietly(application: _Application, tables: Iterator[Table]) -> Iterator[Columns]:
    """Without the library's warnings, which the notes of the rows and the findings repeat."""
    for table in tables:
        with warnings.catch_warnings(action="ignore", category=HalfwidthWarning):
            columns = application.columns(table)
        yield columns


def _numbers(table: Table, headers: Mapping[str, str]) -> dict[str, Array]:
    reads = {role: partial(table.numbers, name) for role, name in headers.items()}
    with all_at_once(lambda: list(reads.values())):
        values = {role: read() for role, read in reads.items()}
    if "std" in values:
        table.require(headers["std"], ~(values["std"] < 0), "is a negative standard deviation.")
    return values


def _calibration(
    table: Table,
    target: str,
    headers: Mapping[str, str],
    group_by: str | None,
    time: str | None,
    level: float,
    log: Log,
) -> ExternalCalibration:
    y, rows = _measurements(table, target, log)
    values, used = _numbers(table, headers), [target, *headers.values()]
    for role, name in headers.items():
        complaint = " for this measurement. Fill it in, or delete the row."
        table.require(
            name, ~(rows & np.isnan(values[role])), "gives no " + argument(role) + complaint
        )
    groups, when = table.runs()[rows] if table.replicates else None, None
    if group_by is not None:
        used.append(table.find(group_by, argument("group_by")))
        groups = groups_by(table, used[-1], rows)
    if time is not None:
        when = time_column.read(table, time_column.find(table, time), rows)[rows]
    X = readable(table, [name for name in table.names if name not in used], log)[rows]
    log.add(*table.findings)
    given = {role: own[rows] for role, own in values.items()}
    with warnings.catch_warnings(action="ignore", category=FindingWarning):
        return calibrated(
            y[rows], **given, groups=groups, time=when, level=level, X=X if X.size else None
        )


def _measurements(table: Table, target: str, log: Log) -> tuple[Array, Mask]:
    """The results, and the rows that have one."""
    if table.says_pass_or_fail(target):
        raise InputError(f'"{target}" is a pass or a fail, which has no error to calibrate.')
    results = table.results(target)
    complaint = "is a limit, so its error is not known. Calibrating takes measured numbers."
    table.require(target, results.sides == 0, complaint)
    rows = ~np.isnan(results.values)
    if rows.sum() < 2:
        raise InputError(f'{table.source}: "{target}" has {counted(rows.sum(), "measurement")}.')
    if lacking := int((~rows & ~results.failed).sum()):
        log.add(unmeasured(lacking))
    if failed := int(results.failed.sum()):
        log.note(
            "failed_runs", f"Left out {counted(failed, 'failed run')}.", numbers={"rows": failed}
        )
    return results.values, rows
