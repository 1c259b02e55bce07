"""The figures of a report, for programs to read."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from halfwidth.core.arrays import Estimator
from halfwidth.data.splits import count_groups
from halfwidth.effects.study import Study
from halfwidth.estimators import dispatch
from halfwidth.report.chances import METHOD, ChanceReport
from halfwidth.report.contents import Report, TargetReport
from halfwidth.report.knowledge import knowledge_findings


def figures_of(report: Report) -> dict[str, Any]:
    """Those of a lone target stand at the top level, and not under its name."""
    by_target = {target: _of_target(own) for target, own in report.by_target.items()}
    by_target |= {target: _of_chances(own, report.level) for target, own in report.chances.items()}
    success = (
        {} if report.success is None else {"success": _of_chances(report.success, report.level)}
    )
    if report.correlation is None:
        return next(iter(by_target.values())) | success
    return {
        "targets": list(report.correlation),
        "level": report.level,
        "correlation": report.correlation.to_numpy().tolist(),
        "joint": list(report.joint),
        "by_target": by_target,
        **success,
    }


def _of_target(report: TargetReport) -> dict[str, Any]:
    audit, data = report.audit, report.data
    return {
        "target": data.target,
        "method": report.method,
        "rows": audit.rows,
        "groups": audit.groups,
        **_inputs_and_blocks(data.X.columns, report.model),
        "level": audit.level,
        "findings": (*audit.findings, *knowledge_findings(report.model)),
        "results": audit.table,
        "failed": data.failed,
        "censored": len(data) - len(data.exact()),
        "glance": report.glance,
        "answers": report.answers,
        "sources": _by_name(report.sources, "source"),
        "constants": _by_name(report.constants, "constant"),
        **_of_study(report.study),
    }


def _by_name(table: pd.DataFrame | None, name: str) -> pd.DataFrame | None:
    return None if table is None else table.rename_axis(name).reset_index()


def _of_chances(report: ChanceReport, level: float) -> dict[str, Any]:
    return {
        "target": report.target,
        "method": METHOD,
        "rows": len(report.rows),
        "groups": count_groups(report.rows.groups),
        **_inputs_and_blocks(report.rows.X.columns, report.model),
        "level": level,
        "findings": report.findings,
        "results": list(report.trials),
        "passes": int(report.rows.y.sum()),
        "glance": report.glance,
        "answers": report.answers,
        **_of_study(report.study),
    }


def _inputs_and_blocks(columns: Iterable[str], model: Estimator) -> dict[str, list[str]]:
    kinds = dispatch.inputs_of(model)
    blocks = [] if kinds is None else list(kinds.blocks.kinds)
    labels = [] if kinds is None else [*blocks, *kinds.label_columns]
    return {"inputs": [name for name in columns if name not in labels], "blocks": blocks}


def _of_study(study: Study) -> dict[str, Any]:
    found, table, sensitivity = study.sensitivity, study.coefficients, None
    if found is not None:
        sensitivity = {
            "importance": found.importance.reset_index(),
            "effects": found.effects,
            "interactions": found.interactions.reset_index(),
            "budget": None if found.budget is None else found.budget.reset_index(),
            "findings": found.findings,
        }
    screening = None
    if (own := study.screening) is not None:
        screening = vars(own) | {"effects": own.effects.reset_index()}
    return {
        "sensitivity": sensitivity,
        "coefficients": None if table is None else table.reset_index(),
        "lack_of_fit": study.lack_of_fit,
        "block_std": study.block_std,
        "screening": screening,
    }
