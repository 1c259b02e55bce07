"""halfwidth fit."""

import warnings
from collections.abc import Sequence

from halfwidth.auditing import holdouts
from halfwidth.auditing.audit import Audit, audit
from halfwidth.cli import choosing, cluster, cores, destination
from halfwidth.cli.flags import FitOptions
from halfwidth.cli.methods import METHODS
from halfwidth.cli.terminal import progress, show, show_table, tell
from halfwidth.core import frames
from halfwidth.core.arguments import check_level
from halfwidth.core.dispatch import fit_copy
from halfwidth.core.errors import FindingWarning, InputError
from halfwidth.core.findings import score_text
from halfwidth.report import verdict
from halfwidth.report.noticed import with_model_findings
from halfwidth.report.saving import audit_json
from halfwidth.storage.model_file import pack
from halfwidth.tables import dataset
from halfwidth.tables.dataset import Dataset
from halfwidth.tables.reading import Reading
from halfwidth.tables.roles import Roles
from halfwidth.tables.table import Table


def run(paths: Sequence[str], reading: Reading, roles: Roles, options: FitOptions) -> None:
    method, level = choosing.main_method(options, roles), check_level(options.level)
    others = None if options.compare is None else choosing.compared(options.compare)
    if options.jobs == 0:
        raise InputError("--jobs must be 1 or more, or -1 for every core.")
    destination.check_folder(options.out, paths)
    # If the user did not choose the method, we drop text that it cannot take instead of failing.
    drops_text = options.method is None and not choosing.takes_text(method)
    table = Table.read(paths, reading)
    data = dataset.assign_roles(table, reading, roles, method if drops_text else None)
    models = choosing.models(method, others, data, roles, options.seed)
    tests = _holdouts(table, data, options)
    del table  # Its cells take several times the memory of the rows.
    for note in data.notes:
        tell(note)

    with cores.limited(options.jobs), cluster.connected(options.scheduler):
        with progress("Testing on held-out rows") as advance:
            result = audit(
                models,
                data.X,
                data.y,
                data.groups,
                holdouts=tests,
                level=level,
                random_state=options.seed,
                progress=advance,
                x_std=data.x_std,
                y_std=data.y_std,
            )
        told_below = warnings.catch_warnings(action="ignore", category=FindingWarning)
        with progress(f"Fitting {method} on all rows"), told_below:
            model = fit_copy(models[method], data)
    result = with_model_findings(result, model, data)
    with progress("Drawing the report"):
        from halfwidth.report.page import audit_page

        assumptions = {name: METHODS[name].assumes for name in models}
        contents = {
            destination.MODEL: pack(model, None, data, level),
            destination.HTML: audit_page(result, method, data, model, assumptions).encode(),
            destination.JSON: audit_json(result, method, data),
        }
    destination.write_folder(options.out, contents)
    _summarise(result, method)


def _holdouts(table: Table, data: Dataset, options: FitOptions) -> list[holdouts.Holdout] | None:
    if not options.holdout:
        return None
    named = dict(zip(data.X, frames.columns(data.X), strict=True))
    named |= dataset.unused_columns(table, data)
    return [holdouts.make(spec, named, data.groups, options.seed) for spec in options.holdout]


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
        show(str(found))
    for finding in result.findings:
        if finding.holdout is None and finding.method in (None, method):
            show(f"- {finding}")
    diagnosed = dict.fromkeys(f.method for f in result.findings if f.holdout is None)
    if others := [name for name in diagnosed if name not in (None, method)]:
        show(f"The report has findings on the assumptions of {', '.join(map(str, others))}.")
    failures = ((trial.method, trial.error) for trial in result.trials if trial.error is not None)
    for name, error in dict.fromkeys(failures):
        tell(f"{name} failed. {error}")
