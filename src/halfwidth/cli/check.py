"""halfwidth check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from halfwidth.auditing.joint import JointTrial
from halfwidth.cli import applying, destination, error_bars, goals
from halfwidth.cli.error_bars import ErrorBars
from halfwidth.cli.flags import CheckOptions, Source
from halfwidth.cli.terminal import emit, show, show_table, tell
from halfwidth.core import frames
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted, score_text
from halfwidth.core.joint import JointPrediction
from halfwidth.metrics.check import SCORES, Check, check
from halfwidth.metrics.findings import unmeasured
from halfwidth.metrics.joint import Evidence, judge
from halfwidth.report.verdict import evaluate, evaluate_joint
from halfwidth.storage.model_file import Bundle, unpack
from halfwidth.tables import dataset
from halfwidth.tables.inputs import header_for
from halfwidth.tables.output import to_json
from halfwidth.tables.reading import Reading
from halfwidth.tables.table import Table


@dataclass(frozen=True, eq=False)
class _Checked:
    """One target, under its header in the table."""

    header: str
    y: Array
    bars: ErrorBars
    result: Check


def run(
    path: str, reading: Reading, typed: Sequence[str], source: Source, options: CheckOptions
) -> dict[str, float]:
    """Each coverage that was measured, under the words for it in a message."""
    _check_flags(typed, source, options, path)
    bundle = None if source.model is None else unpack(source.model)
    table = Table.read([path], reading if bundle is None else applying.as_in_fit(reading, bundle))
    level = check_level(bundle.level if bundle and options.level is None else options.level)
    models = _models_by_header(table, typed, bundle)
    if options.spec and len(models) == 1:
        raise InputError("--spec tests the joint chance of several targets, and there is one here.")
    checked = [
        _checked(table, header, own, source, level, options) for header, own in models.items()
    ]
    trial, figures = None, to_json(checked[0].result)
    if bundle is not None and len(checked) > 1:
        targets = {
            str(own and own.target): one for own, one in zip(models.values(), checked, strict=True)
        }
        trial = _jointly(table, bundle, targets, level, options)
        results = {target: one.result for target, one in targets.items()}
        figures = to_json(
            {"targets": list(targets), "level": level, "joint": trial.check, "by_target": results}
        )
    for note in table.notes:
        tell(note)
    if options.out is not None:
        from halfwidth.report import page

        notes = [f"Read {counted(len(table), 'row')} from {table.source}.", *table.notes]
        parts = [
            page.check_part(c.result, c.y, c.bars.prediction, c.bars.mean, c.header, notes)
            for c in checked
        ]
        if bundle is None or trial is None:
            html = page.page_of(parts[0])
        else:
            named = dict(zip(targets, parts, strict=True))
            html = page.joint_page([trial], named, level, bundle.model.correlation_)
        contents = {destination.HTML: html.encode(), destination.JSON: figures}
        destination.write_folder(options.out, contents)
    if options.as_json:
        emit(figures)
    else:
        _summarise(checked, trial, bool(options.by))
    if trial is None:
        return {"Coverage": checked[0].result.coverage}
    box = {} if trial.check is None else {"The coverage of the boxes": trial.check.coverage}
    return {f'The coverage of "{c.header}"': c.result.coverage for c in checked} | box


def _check_flags(typed: Sequence[str], source: Source, options: CheckOptions, path: str) -> None:
    given = {flag for flag, value in vars(source).items() if value is not None}
    if given not in ({"mean", "std"}, {"lower", "upper"}, {"mean", "lower", "upper"}, {"model"}):
        raise InputError("Give one of: --mean and --std; --lower and --upper; or --model.")
    if options.x_std and source.model is None:
        raise InputError("--x-std needs --model, through which the inputs' errors go.")
    if not typed and source.model is None:
        raise InputError("Give --target, the column of measurements.")
    if (out := options.out) is not None:
        destination.check_folder(out, [path])
        if (out / destination.MODEL).exists():
            raise InputError(f"--out: {out} holds a model's own report. Name another folder.")


def _models_by_header(
    table: Table, typed: Sequence[str], bundle: Bundle | None
) -> dict[str, Bundle | None]:
    """The columns to check, each with its model. One of a single target can take any column."""
    headers = list(dict.fromkeys(table.find(name, "--target") for name in typed))
    if headers and (bundle is None or not bundle.has_several_targets):
        if len(headers) > 1:
            raise InputError("Several targets need a --model that was fitted on them all.")
        return {headers[0]: bundle}
    assert bundle is not None
    trained = [*applying.input_names(bundle), *bundle.targets]
    own = zip(bundle.targets, applying.by_target(bundle), strict=True)
    found = {h: part for target, part in own if (h := header_for(target, trained, table))}
    if unknown := [header for header in headers if header not in found]:
        raise InputError(
            f"--target: the model predicts {frames.quoted(bundle.targets)}, and not "
            f'"{unknown[0]}". Give the column one of those names.'
        )
    if not (headers := headers or [h for h in found if not table.is_empty(h)]):
        raise InputError(
            f"{table.source} holds no measurement of {frames.quoted(bundle.targets)}. "
            "Give --target."
        )
    return {header: found[header] for header in headers}


def _checked(
    table: Table,
    header: str,
    bundle: Bundle | None,
    source: Source,
    level: float,
    options: CheckOptions,
) -> _Checked:
    y = table.numbers(header)
    measured = ~np.isnan(y)
    if not measured.any():
        raise InputError(f'{table.source}: "{header}" holds no measurement.')
    if bundle is None:
        bars = error_bars.from_columns(table, header, measured, source)
    else:
        bars = error_bars.from_model(table, y, bundle, level, options.x_std or ())
    X, groups, y = bars.X, bars.groups, y[bars.rows]
    if options.by:
        columns = [table.find(typed, "--by") for typed in options.by]
        X = pd.DataFrame({name: table.column(name) for name in columns})[bars.rows]
    if options.group_by is not None:
        groups = dataset.groups_by(table, table.find(options.group_by, "--group-by"), bars.rows)
    result = check(
        y, bars.prediction, level, X=X if X.size else None, groups=groups, mean=bars.mean
    )
    skipped = [unmeasured(int((~measured).sum()))] * (not measured.all())
    return _Checked(
        header, y, bars, replace(result, findings=(*bars.findings, *result.findings, *skipped))
    )


def _jointly(
    table: Table,
    bundle: Bundle,
    checked: Mapping[str, _Checked],
    level: float,
    options: CheckOptions,
) -> JointTrial:
    targets, X = list(checked), applying.inputs(bundle, table)
    specs = goals.target_specs(options.spec, targets)
    Y = np.column_stack([table.numbers(one.header) for one in checked.values()])
    rows = ((~np.isnan(Y)).sum(axis=1) > 1) & applying.answerable(bundle, X)
    if not rows.any():
        return JointTrial("these rows", "these rows", error="No row has two targets measured.")
    parts = {}
    for target in targets:
        errors = error_bars.input_errors(table, X, rows, bundle.of(target), options.x_std or ())
        answer = applying.apply(bundle.of(target), X[rows], level, errors[rows])[1]
        assert answer.prediction is not None
        parts[target] = answer.prediction
    if options.group_by is None:
        groups = dataset.groups_as_in_fit(table, X[rows], bundle.group_columns or list(X), rows)
    else:
        groups = dataset.groups_by(table, table.find(options.group_by, "--group-by"), rows)
    copula = bundle.model._copula.of([bundle.targets.index(target) for target in targets])
    evidence = Evidence.gather(Y[rows], JointPrediction(parts, copula), groups, specs)
    result = judge([evidence], targets, level)
    seen = [f for one in checked.values() for f in one.result.findings if f.code == "seen_rows"]
    return JointTrial(
        "these rows", "these rows", replace(result, findings=(*seen[:1], *result.findings))
    )


def _summarise(checked: Sequence[_Checked], trial: JointTrial | None, with_regions: bool) -> None:
    if trial is None:
        _summarise_one(checked[0].result, with_regions)
        return
    for one in checked:
        show(f"Target: {one.header}")
        _summarise_one(one.result, with_regions)
        show()
    show(f"All the targets at once:\n{evaluate_joint(trial)}")


def _summarise_one(result: Check, with_regions: bool) -> None:
    show(f"{evaluate(result, 'these rows')}\n")
    names = (*SCORES, "miscalibration_area", "rank_correlation")
    scores = [[name.replace("_", " "), score_text(getattr(result, name))] for name in names]
    show_table([["coverage", f"{result.coverage:.1%}"], *scores])
    if with_regions and result.by_region is not None:
        rows = [["column", "region", "rows", "coverage", "sampling range"]]
        for row in result.by_region.itertuples():
            limits = f"{row.range_low:.0%} to {row.range_high:.0%}"
            rows.append([row.column, row.region, f"{row.rows:,}", f"{row.coverage:.1%}", limits])
        show()
        show_table(rows, text_columns=2)
