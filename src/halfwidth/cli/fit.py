"""halfwidth fit."""

from collections.abc import Sequence

import numpy as np

from halfwidth.auditing import holdouts
from halfwidth.auditing.audit import Audit, audit
from halfwidth.auditing.trial import fit_with_errors
from halfwidth.cli import choosing, cluster, cores, dataset, destination
from halfwidth.cli.dataset import Dataset
from halfwidth.cli.methods import METHODS, compared
from halfwidth.cli.options import FitOptions, Roles
from halfwidth.cli.terminal import progress, show, show_table, show_verdict, tell
from halfwidth.core import frames
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Estimator
from halfwidth.core.errors import InputError
from halfwidth.core.findings import score_text
from halfwidth.domain.domain import Domain
from halfwidth.report import verdict
from halfwidth.storage.fingerprints import fingerprints
from halfwidth.storage.model_file import Bundle, pack
from halfwidth.tables.output import to_json
from halfwidth.tables.reading import Reading
from halfwidth.tables.table import Table


def run(paths: Sequence[str], reading: Reading, roles: Roles, options: FitOptions) -> None:
    method, level = choosing.main_method(options, roles), check_level(options.level)
    rivals = None if options.compare is None else compared(options.compare)
    if options.jobs == 0:
        raise InputError("--jobs must be 1 or more, or -1 for every core.")
    destination.check_folder(options.out, paths)
    # Nobody asked for this method by name, so it must not be what stops the command.
    drops_text = options.method is None and not choosing.takes_text(method)
    data = dataset.prepare(
        Table.read(paths, reading),
        roles,
        options.bounds,
        no_text_for=method if drops_text else None,
        others=bool(options.holdouts),
    )
    models = choosing.models(method, rivals, data, options)
    columns = frames.columns(data.X)
    named = dict(zip(data.X.columns, columns, strict=True)) | data.others
    tests = [holdouts.make(spec, named, data.groups, options.seed) for spec in options.holdouts]
    for note in data.notes:
        tell(note)

    with cores.shared(options.jobs), cluster.connected(options.scheduler):
        with progress("Testing on held-out rows") as advance:
            result = audit(
                models,
                data.X,
                data.y,
                data.groups,
                holdouts=tests or None,
                level=level,
                random_state=options.seed,
                progress=advance,
                **data.errors,
            )
        with progress(f"Fitting {method} on all rows"):
            every = np.arange(len(data.y))
            model = fit_with_errors(
                models[method], data.X, data.y, data.groups, every, **data.errors
            )
            domain = getattr(model, "domain_", None) or Domain().fit(data.X, groups=data.groups)
    bundle = Bundle(
        model,
        domain,
        data.target,
        level,
        data.group_columns,
        fingerprints([*columns, data.y]),
        missing_codes=list(reading.na),
        date_columns=list(data.X.select_dtypes("datetime")),
    )
    with progress("Drawing the report"):
        contents = {destination.MODEL: pack(bundle), **_reports(result, method, model, data)}
    destination.write_folder(options.out, contents)
    _summarise(result, method)


def _reports(result: Audit, method: str, model: Estimator, data: Dataset) -> dict[str, bytes]:
    from halfwidth.report.page import audit_page
    from halfwidth.report.portrait import Fitted

    assumptions = {name: METHODS[name].assumes for name in result.table["method"]}
    fitted = Fitted(model, data.X, data.y, data.errors.get("x_std"))
    page = audit_page(
        result,
        method,
        target=data.target,
        reading=data.notes,
        assumptions=assumptions,
        fitted=fitted,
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
    diagnosed = dict.fromkeys(f.method for f in result.findings if f.holdout is None)
    if others := [name for name in diagnosed if name not in (None, method)]:
        show(f"The report has findings on the assumptions of {', '.join(map(str, others))}.")
    failures = ((trial.method, trial.error) for trial in result.trials if trial.error is not None)
    for name, error in dict.fromkeys(failures):
        tell(f"{name} failed. {error}")
