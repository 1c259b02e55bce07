"""Testing anyone's error bars against a table of measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from halfwidth.auditing.chances import ChanceTrial
from halfwidth.auditing.joint import JointTrial
from halfwidth.core import names, specs
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding, counted
from halfwidth.core.messages import argument
from halfwidth.data.times import checked_times
from halfwidth.distributions.joint import JointPrediction
from halfwidth.estimators import dispatch
from halfwidth.metrics.check import Check
from halfwidth.metrics.check import check as check_claim
from halfwidth.metrics.findings import unmeasured
from halfwidth.metrics.joint import Evidence, evaluate, with_draws
from halfwidth.storage.model_file import Bundle
from halfwidth.tables import time_column
from halfwidth.tables.groups import groups_by
from halfwidth.tables.output import to_json
from halfwidth.tables.survey import all_at_once
from halfwidth.tables.table import Table
from halfwidth.workflows import applying, destination, models
from halfwidth.workflows.arguments import (
    File,
    Names,
    Range,
    ResultArguments,
    Size,
    Source,
    as_list,
    assignments,
    files_among,
    reading_of,
)
from halfwidth.workflows.checking import error_bars
from halfwidth.workflows.checking.chances import checked_chances
from halfwidth.workflows.checking.error_bars import ErrorBars
from halfwidth.workflows.log import Listener, Log, Result, logged
from halfwidth.workflows.models import Model
from halfwidth.workflows.signatures import workflow


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CheckResult(Result):
    """What `check` found.

    Attributes:
        by_target: The `Check` of each column of measurements.
        joint: With several targets, the test of them all at once. Its `check` is a `JointCheck`,
            or None if no row has two of them measured.
        passed: Whether every coverage reached `min_coverage`, or none was asked for.
        json: Every figure, as in report.json.
        chances: The test of each target of pass or fail, whose `check` has the figures.
    """

    by_target: Mapping[str, Check]
    joint: JointTrial | None
    passed: bool
    json: str
    chances: Mapping[str, ChanceTrial]

    def __repr__(self) -> str:
        parts = [f"{header}: {own!r}" for header, own in self.by_target.items()]
        parts += [f"{header}: {own.check!r}" for header, own in self.chances.items()]
        if self.joint is not None:
            parts.append(f"All at once: {self.joint.check or self.joint.error}")
        return self._shown(*parts)


@dataclass(frozen=True)
class _Question:
    """The arguments that hold for every target. `columns` are those of the error bars."""

    columns: Mapping[str, str]
    level: float
    by: Sequence[str]
    group_by: str | None
    time: str | None
    x_std: Sequence[str]


@dataclass(frozen=True, eq=False)
class _Checked:
    """One target, under its header in the table."""

    header: str
    y: Array
    bars: ErrorBars
    result: Check


@workflow
def check(
    data: Source,
    *,
    target: Names | None = None,
    mean: str | None = None,
    std: str | None = None,
    lower: str | None = None,
    upper: str | None = None,
    model: Model | None = None,
    level: float | None = None,
    by: Names | None = None,
    group_by: str | None = None,
    time: str | None = None,
    x_std: Mapping[str, Size] | None = None,
    spec: Mapping[str, Range | bool] | None = None,
    min_coverage: float | None = None,
    out: File | None = None,
    progress: Listener | None = None,
    **reading: Unpack[ResultArguments],
) -> CheckResult:
    """Test error bars against measurements, as `halfwidth check` does.

    The error bars come from `mean` and `std`, from `lower` and `upper`, or from `model`.

    Args:
        data: A file or a frame with the measurements.
        target: Their column, or with a model of several targets their columns. By default they are
            the model's.
        mean: The column of predictions.
        std: The column of their standard deviations, which are taken as normal.
        lower, upper: The columns of the intervals' ends.
        model: A fitted model or its file.
        level: The coverage that is claimed. By default it is the model's, or 0.9.
        by: The columns by whose regions the coverage is given. By default they are all.
        group_by: Rows with one value in this column belong together.
        time: The column that says when each row was measured, or "row" for their order.
        x_std: By input, its standard error. By default it is as in the model's training rows.
        spec: By target, a range. The model's chance of meeting them all is tested too.
        min_coverage: The result has not `passed` if a coverage is lower.
        out: A folder for report.html and report.json.
        progress: Is called with each `Finding` on the table as soon as it is known.
        reading: How to read the table, as for `read_dataset`.

    Returns:
        The `Check` of each target in `by_target`, any `joint` test, and whether they `passed`.

    Examples:
        >>> rows = pd.DataFrame({"gloss": y, "guess": 3 * X[:, 0] + X[:, 1], "error": 0.1})
        >>> result = hw.workflows.check(rows, target="gloss", mean="guess", std="error")
        >>> result.by_target["gloss"].rows
        60
    """
    how, folder = reading_of(reading), None if out is None else Path(out)
    typed = as_list(target) or list(reading.get("replicates", {}))
    named = {"mean": mean, "std": std, "lower": lower, "upper": upper}
    columns = {role: name for role, name in named.items() if name is not None}
    _check_source(columns, model is not None, bool(typed), bool(x_std))
    if min_coverage is not None and not 0 <= min_coverage <= 1:
        raise InputError(argument("min_coverage") + f" must be from 0 to 1; got {min_coverage}.")
    if folder is not None:
        _check_folder(folder, files_among(data))
    with logged(progress) as log:
        bundle = None if model is None else models.bundle_of(model)
        table = applying.read_results(data, how, bundle)
        if bundle is not None:
            table = _real_rows(bundle, table, log)
        level = check_level(bundle.level if bundle and level is None else level)
        question = _Question(columns, level, as_list(by), group_by, time, assignments(x_std))
        checked, trial, chances = _all_checked(table, typed, bundle, question, spec, log)
        if min_coverage is not None and not checked:
            raise InputError(
                argument("min_coverage") + " is for intervals, and a pass or a fail has none."
            )
        log.add(*table.findings)
        figures, written = _figures(checked, trial, chances, level), tuple[Path, ...]()
        if folder is not None:
            html = _page(table, bundle, checked, trial, chances, level)
            contents = {destination.HTML: html.encode(), destination.JSON: figures}
            written = destination.write_folder(folder, contents)
    by_target = {one.header: one.result for one in checked.values()}
    shortfalls = [] if min_coverage is None else _shortfalls(by_target, trial, min_coverage)
    findings = [*log.findings, *(f for own in by_target.values() for f in own.findings)]
    findings += [f for own in chances.values() if own.check for f in own.check.findings]
    if trial is not None and trial.check is not None:
        findings += trial.check.findings
    return CheckResult(
        findings=(*findings, *shortfalls),
        written=written,
        by_target=by_target,
        joint=trial,
        passed=not shortfalls,
        json=figures.decode(),
        chances=chances,
    )


def _check_source(
    columns: Mapping[str, str], has_model: bool, has_target: bool, has_errors: bool
) -> None:
    given = {*columns, "model"} if has_model else {*columns}
    if given not in ({"mean", "std"}, {"lower", "upper"}, {"mean", "lower", "upper"}, {"model"}):
        normal = argument("mean") + " and " + argument("std")
        ends = argument("lower") + " and " + argument("upper")
        raise InputError("Give one of: " + normal + "; " + ends + "; or " + argument("model") + ".")
    if has_errors and not has_model:
        reason = ", through which the inputs' errors go."
        raise InputError(argument("x_std") + " needs " + argument("model") + reason)
    if not has_target and not has_model:
        raise InputError("Give " + argument("target") + ", the column of measurements.")


def _real_rows(bundle: Bundle, table: Table, log: Log) -> Table:
    if (real := applying.real_rows(bundle, table)).all():
        return table
    if not real.any():
        raise InputError(f"{table.source} has no row of the real source, and only those test it.")
    others = counted(int((~real).sum()), "row")
    log.note("other_sources", f"Left out {others} of other sources. Only real rows test a model.")
    return table.take(real)


def _check_folder(folder: Path, sources: Sequence[str]) -> None:
    destination.check_folder(folder, sources)
    if (folder / destination.MODEL).exists():
        raise InputError(
            argument("out") + f": {folder} holds a model's own report. Name another folder."
        )


def _all_checked(
    table: Table,
    typed: Sequence[str],
    bundle: Bundle | None,
    question: _Question,
    spec: Mapping[str, Range | bool] | None,
    log: Log,
) -> tuple[dict[str, _Checked], JointTrial | None, dict[str, ChanceTrial]]:
    """Each measured target under the model's name for it, the test of them all if there are
    several, and each target of pass or fail.
    """
    parts: Mapping[str, Bundle | None]
    if bundle is None:
        parts = dict.fromkeys(table.find(name, argument("target")) for name in typed)
        if len(parts) > 1:
            raise InputError(applying.ONE_TARGET_ONLY)
    else:
        parts = applying.models_by_header(table, typed, bundle)
        applying.inputs_and_results(bundle, table, list(parts))  # refuses all bad cells at once
    chances = {
        header: checked_chances(table, header, own, question.group_by, list(question.x_std))
        for header, own in parts.items()
        if own is not None and dispatch.is_pass_fail(own.model)
    }
    parts = {header: own for header, own in parts.items() if header not in chances}
    if spec and chances and (len(parts) < 2 or any(names.matches(t, list(chances)) for t in spec)):
        raise InputError(argument("spec") + " tests the joint chance of measured numbers only.")
    if spec and len(parts) == 1:
        raise InputError(
            argument("spec") + " tests the joint chance of several targets, and there is one here."
        )
    checked = {
        header if own is None else own.targets[0]: _checked(table, header, own, question, log)
        for header, own in parts.items()
    }
    if bundle is None or len(checked) < 2:
        return checked, None, chances
    return checked, _jointly(table, bundle, checked, question, spec), chances


def _checked(
    table: Table, header: str, bundle: Bundle | None, question: _Question, log: Log
) -> _Checked:
    named = {role: table.find(typed, argument(role)) for role, typed in question.columns.items()}
    with all_at_once(lambda: [partial(table.numbers, n, infinite=True) for n in named.values()]):
        results = table.results(header)
    y, measured = results.values, ~np.isnan(results.values)
    if not measured.any():
        raise InputError(f'{table.source}: "{header}" holds no measurement.')
    if bundle is None:
        bars = error_bars.from_columns(table, header, measured, named, log)
    else:
        bars = error_bars.from_model(
            table, y, bundle, question.level, question.x_std, question.time, log
        )
    X, groups, y, sides = bars.X, bars.groups, y[bars.rows], results.sides[bars.rows]
    if groups is None and table.replicates:
        groups = table.runs()[bars.rows]
    if question.by:
        columns = [table.find(typed, argument("by")) for typed in question.by]
        X = pd.DataFrame({name: table.column(name) for name in columns})[bars.rows]
    if question.group_by is not None:
        column = table.find(question.group_by, argument("group_by"))
        groups = groups_by(table, column, bars.rows)
    time = _times(table, bundle, bars.rows, question.time)
    if time is None and not question.by:
        # A date column that the model does not use may still show that the errors are correlated.
        dates = [name for name in table.names if table.kind(name) == "date"]
        unused = error_bars.readable(table, [name for name in dates if name not in X], log)
        X = X.join(unused[bars.rows])
    result = check_claim(
        y,
        bars.prediction,
        question.level,
        X=X if X.size else None,
        groups=groups,
        mean=bars.mean,
        time=time,
        censored=sides,
    )
    findings = [*bars.findings, *result.findings]
    if lacking := int((~measured & ~results.failed).sum()):
        findings.append(unmeasured(lacking))
    if failed := int(results.failed.sum()):
        message = f"Left out {counted(failed, 'failed run')}."
        findings.append(Finding("failed_runs", message, "note", {"rows": failed}))
    return _Checked(
        header, np.where(sides, np.nan, y), bars, replace(result, findings=tuple(findings))
    )


def _times(table: Table, bundle: Bundle | None, rows: Mask, typed: str | None) -> pd.Series | None:
    """Unless told otherwise, a model that was fitted in time takes its own column, or the order."""
    if typed is not None:
        return time_column.read(table, time_column.find(table, typed), rows)[rows]
    if bundle is None or bundle.timing is None:
        return None
    return time_column.read(table, applying.time_header(bundle, table), rows)[rows]


def _jointly(
    table: Table,
    bundle: Bundle,
    checked: Mapping[str, _Checked],
    question: _Question,
    spec: Mapping[str, Range | bool] | None,
) -> JointTrial:
    targets, X, own_models = (
        list(checked),
        applying.inputs(bundle, table),
        applying.by_target(bundle),
    )
    limits = specs.checked_specs(spec, targets, argument("spec")) if spec else {}
    results = {target: table.results(one.header) for target, one in checked.items()}
    Y = np.column_stack([own.values for own in results.values()])
    rows = ((~np.isnan(Y)).sum(axis=1) > 1) & applying.answerable(bundle, X)
    if not rows.any():
        return JointTrial("these rows", "these rows", error="No row has two targets measured.")
    parts = {}
    for target in targets:
        own = own_models[bundle.targets.index(target)]
        errors = error_bars.input_errors(table, X, rows, own, question.x_std)
        answer = error_bars.as_predicted(
            table, X, rows, own, question.level, errors, question.time
        )[1]
        assert answer.prediction is not None
        parts[target] = answer.prediction
    if question.group_by is None:
        groups = applying.groups(bundle, table, X, rows)
    else:
        groups = groups_by(table, table.find(question.group_by, argument("group_by")), rows)
    copula = bundle.model._copula.of([bundle.targets.index(target) for target in targets])
    prediction = JointPrediction(parts, copula)
    sides = {target: own.sides[rows] for target, own in results.items()}
    evidence = Evidence.gather(with_draws(Y[rows], sides, prediction), prediction, groups, limits)
    time = _times(table, bundle, rows, question.time)
    when = None if time is None else checked_times(time, len(time))
    result = evaluate([evidence], targets, question.level, when)
    seen = [f for one in checked.values() for f in one.result.findings if f.code == "seen_rows"]
    return JointTrial(
        "these rows", "these rows", replace(result, findings=(*seen[:1], *result.findings))
    )


def _figures(
    checked: Mapping[str, _Checked],
    trial: JointTrial | None,
    chances: Mapping[str, ChanceTrial],
    level: float,
) -> bytes:
    """The figures of a single target stand at the top of the document."""
    by_target: dict[str, object] = {target: one.result for target, one in checked.items()}
    by_target |= {target: own.check for target, own in chances.items()}
    if len(by_target) == 1:
        [only] = by_target.values()
        return to_json(only)
    joint = None if trial is None else trial.check
    return to_json(
        {"targets": list(by_target), "level": level, "joint": joint, "by_target": by_target}
    )


def _page(
    table: Table,
    bundle: Bundle | None,
    checked: Mapping[str, _Checked],
    trial: JointTrial | None,
    chances: Mapping[str, ChanceTrial],
    level: float,
) -> str:
    from halfwidth.report import page  # It imports matplotlib.

    notes = [f"Read {counted(len(table), 'row')} from {table.source}.", *table.notes]
    parts = {
        target: page.check_part(c.result, c.y, c.bars.prediction, c.bars.mean, c.header, notes)
        for target, c in checked.items()
    }
    parts |= {t: page.chance_check_part(t, [own], level, notes) for t, own in chances.items()}
    if bundle is None or trial is None:
        return page.page_of(parts)
    return page.page_of(parts, [trial], bundle.model.correlation_)


def _shortfalls(
    by_target: Mapping[str, Check], trial: JointTrial | None, least: float
) -> list[Finding]:
    coverages = {
        "Coverage" if trial is None else f'The coverage of "{header}"': own.coverage
        for header, own in by_target.items()
    }
    if trial is not None and trial.check is not None:
        coverages["The coverage of the boxes"] = trial.check.coverage
    return [
        Finding(
            "below_min_coverage",
            f"{what} is {coverage:.1%}, below " + argument("min_coverage", least) + ".",
            numbers={"coverage": coverage},
        )
        for what, coverage in coverages.items()
        if not coverage >= least
    ]
