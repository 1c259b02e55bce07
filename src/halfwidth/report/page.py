"""The report: one HTML page that needs no other file, no script and no network."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.axes import Axes

import halfwidth
from halfwidth.auditing.adapting import in_time_order
from halfwidth.auditing.audit import Audit
from halfwidth.core.arrays import Array, Estimator
from halfwidth.core.atomic import write_all
from halfwidth.core.findings import counted, percent, score_text
from halfwidth.metrics.check import Check
from halfwidth.report import audit_plots, check_plots, time_plots, verdict
from halfwidth.report.model_summary import model_summary
from halfwidth.report.pictures import Picture, picture
from halfwidth.tables.dataset import Dataset
from halfwidth.tables.output import to_json

_MOST_COLUMNS_DRAWN = 10


@dataclass(frozen=True)
class Tested:
    """A check, with the rows behind it."""

    caption: str
    check: Check
    y: Array
    interval: Array
    mean: Array | None


def save_report(
    audit: Audit,
    path: str | os.PathLike[str],
    *,
    dataset: Dataset,
    method: str | None = None,
    model: Estimator = None,
) -> None:
    """Write an audit as the page that `halfwidth fit` makes, or its figures if `path` is .json.

    Args:
        dataset: What `read_dataset` returned for the audited rows.
        method: The method that the verdict is about. If None, the first one in the audit.
        model: That method fitted on all the rows, if it is to be drawn.
    """
    method = audit.trials[0].method if method is None else method
    audit.trial(method, audit.holdouts[0].name)
    if Path(path).suffix.lower() == ".json":
        write_all({Path(path): audit_figures(audit, method, dataset)})
    else:
        write_all({Path(path): audit_page(audit, method, dataset, model, {}).encode()})


def audit_figures(audit: Audit, method: str, data: Dataset) -> bytes:
    figures = {
        "target": data.target,
        "method": method,
        "rows": audit.rows,
        "groups": audit.groups,
        "inputs": list(data.X.columns),
        "level": audit.level,
        "findings": audit.findings,
        "results": audit.table,
    }
    return to_json(figures)


def audit_page(
    audit: Audit, method: str, data: Dataset, model: Estimator, assumptions: Mapping[str, str]
) -> str:
    """`model` is the fitted method, or None. `assumptions` has a text for each method, if known."""
    found = verdict.verdicts(audit, method)
    tested = [
        Tested(trial.holdout, trial.check, trial.y, trial.interval, trial.mean)
        for trial in audit.trials
        if trial.method == method and trial.check is not None and trial.interval is not None
    ]
    noise, noise_picture = audit_plots.claimed_noise(audit), None
    if audit.replicates.std is not None:
        draw = partial(audit_plots.noise_against_replicates, audit)
        noise_picture = picture("Noise and replicates", draw, 6.5, 1.3 + 0.28 * len(noise))
    over_time = None
    if any(map(in_time_order, audit.holdouts)):
        in_time = partial(time_plots.coverage_over_time, audit, method=method)
        over_time = picture("Coverage over time", in_time, 7.5, 3.4)
    comparisons = [
        {
            "holdout": holdout,
            "rows": audit.table[audit.table["holdout"] == holdout.name].to_dict("records"),
            "picture": picture(
                f"Coverage of each method on {holdout.name}",
                partial(audit_plots.comparison, audit, holdout=holdout.name),
                height=0.8 + 0.28 * audit.table["method"].nunique(),
            ),
            "findings": [
                f for f in audit.findings if f.holdout == holdout.name and f.method != method
            ],
        }
        for holdout in audit.holdouts
    ]
    return _render(
        "audit.html",
        tested,
        found,
        audit.level,
        target=data.target,
        reading=data.notes,
        audit=audit,
        method=method,
        general=[f for f in audit.findings if f.holdout is None and f.method in (None, method)],
        diagnoses=[f for f in audit.findings if f.holdout is None and f.method is not None],
        summary=None if model is None else model_summary(model, data, audit.level, data.target),
        comparisons=comparisons,
        over_time=over_time,
        noise_text=verdict.noise_sentences(audit, noise.get(method), method),
        noise_picture=noise_picture,
        assumptions=assumptions,
    )


def check_page(tested: Tested, *, target: str, reading: Sequence[str]) -> str:
    check = tested.check
    found = [verdict.evaluate(check, tested.caption)]
    return _render(
        "check.html", [tested], found, check.level, target=target, reading=reading, check=check
    )


def _render(
    template: str,
    tested: Sequence[Tested],
    found: list[verdict.Verdict],
    level: float,
    **values: Any,
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("halfwidth.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(score=score_text, share="{:.1%}".format, counted=counted)
    return environment.get_template(template).render(
        verdicts=found,
        headline=verdict.headline(found, level),
        level=percent(level),
        version=halfwidth.__version__,
        pictures=_pictures(tested),
        **values,
    )


def _pictures(tested: Sequence[Tested]) -> dict[str, list[Picture]]:
    whole = [t for t in tested if t.check.by_std is not None]

    def each(plot: Callable[[Check, Axes], Axes], among: Sequence[Tested]) -> list[Picture]:
        return [picture(t.caption, partial(plot, t.check)) for t in among]

    parity = check_plots.predicted_against_measured
    return {
        "reliability": each(check_plots.reliability, tested),
        "quantiles": each(check_plots.quantile_calibration, whole),
        "spread": each(check_plots.error_against_std, whole),
        "parity": [
            picture(t.caption, partial(parity, t.y, t.interval, mean=t.mean, level=t.check.level))
            for t in tested
        ],
        "regions": [_regions(t) for t in tested if t.check.by_region is not None],
    }


def _regions(tested: Tested) -> Picture:
    table, caption = tested.check.by_region, tested.caption
    assert table is not None
    weakest = list(table.groupby("column")["range_high"].min().nsmallest(_MOST_COLUMNS_DRAWN).index)
    if len(weakest) < table["column"].nunique():
        caption += f" (the {len(weakest)} inputs with the weakest regions)"
    draw = partial(check_plots.coverage_by_region, tested.check, columns=weakest)
    return picture(caption, draw, height=0.8 + 0.19 * table["column"].isin(weakest).sum())
