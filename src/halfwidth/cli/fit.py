"""halfwidth fit."""

from collections.abc import Sequence

import numpy as np
from sklearn.utils import get_tags

from halfwidth.auditing import holdouts
from halfwidth.auditing.audit import Audit, audit
from halfwidth.cli import dataset, destination
from halfwidth.cli.dataset import Dataset
from halfwidth.cli.methods import METHODS, compared, method_named
from halfwidth.cli.options import FitOptions, Grouping, Reading
from halfwidth.cli.terminal import progress, show, show_table, show_verdict, tell
from halfwidth.core import tables
from halfwidth.core.arguments import check_level, generator
from halfwidth.core.dispatch import fit_copy, seeded
from halfwidth.core.errors import InputError
from halfwidth.core.findings import score_text
from halfwidth.domain.domain import Domain
from halfwidth.files.fingerprints import fingerprints
from halfwidth.files.model_file import Bundle, pack
from halfwidth.files.output import to_json
from halfwidth.report import verdict


def run(
    paths: Sequence[str],
    target: str,
    ignore: Sequence[str],
    grouping: Grouping,
    reading: Reading,
    options: FitOptions,
) -> None:
    method, level = method_named(options.method, "--method"), check_level(options.level)
    rivals = None if options.compare is None else compared(options.compare)
    if options.jobs == 0:
        raise InputError("--jobs must be 1 or more, or -1 for every core.")
    destination.check_folder(options.out)
    data = dataset.prepare(dataset.read(paths, reading), target, ignore, grouping)
    if (obstacle := _obstacle(method, data)) is not None:
        raise InputError(f"--method {method} {obstacle}. Mend or --ignore it, or use surrogate.")
    chosen = dict.fromkeys([method, *(_usual(data) if rivals is None else rivals)])
    columns = tables.columns(data.X)
    named = dict(zip(data.X.columns, columns, strict=True)) | data.others
    tests = [holdouts.make(spec, named, data.groups, options.seed) for spec in options.holdouts]
    for note in data.notes:
        tell(note)

    models = {name: seeded(METHODS[name].build(), generator(options.seed)) for name in chosen}
    with progress("Testing on held-out rows") as advance:
        result = audit(
            models,
            data.X,
            data.y,
            data.groups,
            holdouts=tests or None,
            level=level,
            n_jobs=options.jobs,
            random_state=options.seed,
            progress=advance,
        )
    with progress(f"Fitting {method} on all rows"):
        model = fit_copy(models[method], data.X, data.y, data.groups, np.arange(len(data.y)))
        domain = Domain().fit(data.X, groups=data.groups)
    seen = fingerprints([*columns, data.y])
    bundle = Bundle(model, domain, data.target, level, data.group_columns, seen)
    with progress("Drawing the report"):
        contents = {destination.MODEL: pack(bundle), **_reports(result, method, data)}
    destination.write_folder(options.out, contents)
    _summarise(result, method)


def _obstacle(method: str, data: Dataset) -> str | None:
    takes = get_tags(METHODS[method].build()).input_tags
    for name, column in data.X.items():
        if column.dtype.kind == "O" and not takes.string:
            return f'takes no text, and "{name}" holds some'
        if column.isna().any() and not takes.allow_nan:
            return f'takes no empty cells, and "{name}" has some'
    return None


def _usual(data: Dataset) -> list[str]:
    chosen = []
    for name in (name for name, method in METHODS.items() if method.usual):
        slow = "is slow on this many rows" if len(data.y) > METHODS[name].quick_rows else None
        if (reason := _obstacle(name, data) or slow) is None:
            chosen.append(name)
        else:
            data.notes.append(f"Not compared by default: {name}, which {reason}.")
    return chosen


def _reports(result: Audit, method: str, data: Dataset) -> dict[str, bytes]:
    from halfwidth.report.page import audit_page

    assumptions = {name: METHODS[name].assumes for name in result.table["method"]}
    page = audit_page(
        result, method, target=data.target, reading=data.notes, assumptions=assumptions
    )
    figures = {
        "target": data.target,
        "method": method,
        "rows": result.rows,
        "groups": result.groups,
        "inputs": list(data.X.columns),
        "level": result.level,
        "findings": result.findings,
        "results": result.table,
    }
    return {destination.PAGE: page.encode(), destination.FIGURES: to_json(figures)}


def _summarise(result: Audit, method: str) -> None:
    rows = [["hold-out", "method", "coverage", "width", "score", "rmse"]]
    for holdout in result.holdouts:
        for row in result.table[result.table["holdout"] == holdout.name].itertuples():
            coverage = "failed" if isinstance(row.error, str) else f"{row.coverage:.1%}"
            scores = map(score_text, (row.width, row.interval_score, row.rmse))
            rows.append([row.holdout, row.method, coverage, *scores])
    show_table(rows, text_columns=2)
    show(f"\nVerdict on {method}:")
    for found in verdict.verdicts(result, method):
        show_verdict(found)
    for finding in result.findings:
        if finding.holdout is None and finding.method in (None, method):
            show(f"- {finding}")
    failures = ((trial.method, trial.error) for trial in result.trials if trial.error is not None)
    for name, error in dict.fromkeys(failures):
        tell(f"{name} failed. {error}")
