"""halfwidth check."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from halfwidth.cli import applying, destination
from halfwidth.cli.flags import CheckOptions, Source
from halfwidth.cli.terminal import emit, show, show_table, tell
from halfwidth.core import frames
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array, Index, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding, counted, score_text
from halfwidth.core.prediction import Prediction
from halfwidth.metrics.check import SCORES, Check, check
from halfwidth.metrics.findings import unmeasured
from halfwidth.report.verdict import evaluate
from halfwidth.storage.fingerprints import fingerprints
from halfwidth.storage.model_file import Bundle, unpack
from halfwidth.tables import dataset, standard_errors
from halfwidth.tables.output import to_json
from halfwidth.tables.reading import Reading
from halfwidth.tables.table import Table


@dataclass(frozen=True)
class _ErrorBars:
    """The error bars of the rows marked in `rows`, with those rows' inputs and groups."""

    rows: Mask
    prediction: Prediction | Array
    mean: Array | None
    X: pd.DataFrame
    groups: Index | None = None
    findings: list[Finding] = field(default_factory=list)


def run(
    path: str, reading: Reading, typed_target: str, source: Source, options: CheckOptions
) -> Check:
    level, by, out = options.level, options.by, options.out
    given = {flag for flag, value in vars(source).items() if value is not None}
    if given not in ({"mean", "std"}, {"lower", "upper"}, {"mean", "lower", "upper"}, {"model"}):
        raise InputError("Give one of: --mean and --std; --lower and --upper; or --model.")
    if options.x_std and source.model is None:
        raise InputError("--x-std needs --model, through which the inputs' errors go.")
    if out is not None:
        destination.check_folder(out, [path])
        if (out / destination.MODEL).exists():
            raise InputError(f"--out: {out} holds a model's own report. Name another folder.")
    bundle = None if source.model is None else unpack(source.model)
    table = Table.read([path], reading if bundle is None else applying.as_in_fit(reading, bundle))
    target = table.find(typed_target, "--target")
    y = table.numbers(target)
    measured = ~np.isnan(y)
    if not measured.any():
        raise InputError(f'{table.source}: "{target}" holds no measurement.')
    if bundle is None:
        level, bars = check_level(level), _from_columns(table, target, measured, source)
    else:
        level = check_level(bundle.level if level is None else level)
        bars = _from_model(table, y, bundle, level, options.x_std or ())
    X, groups = bars.X, bars.groups
    if by:
        columns = [table.find(typed, "--by") for typed in by]
        X = pd.DataFrame({name: table.column(name) for name in columns})[bars.rows]
    if options.group_by is not None:
        groups = dataset.groups_by(table, table.find(options.group_by, "--group-by"), bars.rows)

    y = y[bars.rows]
    result = check(
        y, bars.prediction, level, X=X if X.size else None, groups=groups, mean=bars.mean
    )
    skipped = [unmeasured(int((~measured).sum()))] * (not measured.all())
    result = replace(result, findings=(*bars.findings, *result.findings, *skipped))
    for note in table.notes:
        tell(note)
    if out is not None:
        from halfwidth.report.page import check_page

        notes = [f"Read {counted(len(table), 'row')} from {table.source}.", *table.notes]
        page = check_page(result, y, bars.prediction, bars.mean, target, notes).encode()
        destination.write_folder(out, {destination.HTML: page, destination.JSON: to_json(result)})
    if options.as_json:
        emit(to_json(result))
    else:
        _summarise(result, bool(by))
    return result


def _from_columns(table: Table, target: str, rows: Mask, source: Source) -> _ErrorBars:
    named = {f: table.find(t, f"--{f}") for f, t in vars(source).items() if t is not None}
    if len({target, *named.values()}) <= len(named):
        raise InputError(
            f"Each flag needs its own column; got {frames.quoted([target, *named.values()])}."
        )
    values = {f: table.numbers(name, infinite=f in ("lower", "upper")) for f, name in named.items()}
    for flag, name in named.items():
        complaint = f"gives no --{flag} for this measurement. Fill it in, or delete the row."
        table.require(name, ~(rows & np.isnan(values[flag])), complaint)
    prediction: Prediction | Array
    if "std" in named:
        table.require(
            named["std"], ~(rows & (values["std"] < 0)), "is a negative standard deviation."
        )
        prediction = Prediction.normal(values["mean"][rows], values["std"][rows])
    else:
        crossed = rows & (values["lower"] > values["upper"])
        table.require(named["lower"], ~crossed, "is above the upper end of its interval.")
        prediction = np.column_stack([values["lower"], values["upper"]])[rows]
    mean = values["mean"][rows] if "mean" in values else None
    others = [name for name in table.names if name not in (target, *named.values())]
    return _ErrorBars(rows, prediction, mean, _readable(table, others)[rows])


def _readable(table: Table, candidates: Sequence[str]) -> pd.DataFrame:
    """The columns that could be inputs. The user did not name them, so a bad one is skipped."""
    frame = pd.DataFrame(index=range(len(table)))
    for name in candidates:
        try:
            if dataset.usable(table, [name], []):
                frame[name] = table.column(name)
        except InputError as error:
            tell(f'No regions for "{name}". {error}')
    return frame


def _from_model(
    table: Table, y: Array, bundle: Bundle, level: float, x_std: Sequence[str]
) -> _ErrorBars:
    rows, X = ~np.isnan(y), applying.inputs(bundle, table)
    errors = standard_errors.of_inputs(x_std, table, X, rows)
    findings = []
    if not x_std and (usual := applying.training_errors(bundle)):
        errors = pd.DataFrame(usual, index=X.index)
        message = f"The inputs count as uncertain, as in training: {applying.as_flags(usual)}."
        findings.append(Finding("training_errors", message, "note"))
    answered, answer = applying.apply(bundle, X[rows], level, errors[rows])
    if skipped := int((~answered).sum()):
        message = (
            f"Left out {counted(skipped, 'row')} with an empty input, which this method needs."
        )
        if not answered.any():
            raise InputError(f"{message} None is left.")
        findings.append(Finding("missing_input", message, "note", {"rows": skipped}))
    rows[rows] = answered
    X = X[rows]
    if bundle.fingerprints is not None:
        prints = fingerprints([*frames.columns(X), y[rows]])
        if seen := int(np.isin(prints, bundle.fingerprints).sum()):
            message = f"The model was trained on {seen:,} of these {counted(len(X), 'row')}."
            cure = "They flatter it: check it on new measurements."
            findings.append(Finding("seen_rows", message, numbers={"rows": seen}, cure=cure))
    groups = dataset.groups_as_in_fit(table, X, bundle.group_columns or list(X.columns), rows)
    return _ErrorBars(rows, answer.claim, answer.mean, X, groups, findings)


def _summarise(result: Check, with_regions: bool) -> None:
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
