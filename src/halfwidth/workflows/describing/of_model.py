"""What a model holds."""

import os
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.base import BaseEstimator

from halfwidth.core.arguments import check_level
from halfwidth.core.findings import counted, quoted
from halfwidth.estimators import dispatch
from halfwidth.report.knowledge import constants_of, knowledge_findings
from halfwidth.storage.model_file import Bundle
from halfwidth.workflows import applying, models
from halfwidth.workflows.log import Log, Result


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelDescription(Result):
    """What `describe` found in a model. Its `findings` name the method, and say if it is stale.

    Attributes:
        table: For each `input`, the values that it had `in the data`.
        targets: What the model predicts.
        relations: What the training rows all obeyed, such as a constant sum.
        verdicts: By target, the lines of the verdict that `fit` gave at this `level`.
        constants: By target, those of its equation if it has one.
    """

    table: pd.DataFrame
    targets: Sequence[str]
    relations: Sequence[str]
    verdicts: Mapping[str, Sequence[str]]
    level: float
    constants: Mapping[str, pd.DataFrame]


def is_model(source: object) -> bool:
    """A damaged file with a model's ending counts, so that the error tells of a model."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, BaseEstimator)
    path = Path(source)
    if not path.is_file() or not zipfile.is_zipfile(path):
        return path.suffix == ".hw"
    try:
        with zipfile.ZipFile(path) as archive:
            return "model.json" in archive.namelist()
    except zipfile.BadZipFile:
        return path.suffix == ".hw"


def describe_model(bundle: Bundle, log: Log) -> ModelDescription:
    for target, own in zip(bundle.targets, applying.by_target(bundle), strict=True):
        log.note("target", f'Target: "{target}", by {_method(own)}.', column=target)
        if (formula := getattr(own.model, "formula", None)) is not None:
            log.note("equation", f"Equation: {formula}", column=target)
        log.add(*knowledge_findings(own.model))
    if dispatch.success_model(bundle.model) is not None:
        log.note("failed_runs", "Some runs failed, so it also has the chance that a run works.")
    if (known := dispatch.inputs_of(bundle.model)) is not None and known.blocks:
        log.note("blocks", f"Blocks: {quoted(list(known.blocks.kinds))}.")
    if (column := applying.source_column(bundle)) is not None:
        real, others = column.kind.real, quoted(column.kind.others) or "no other"
        message = f'Sources in "{column.name}": the real "{real}", and {others}.'
        log.note("sources", message, column=column.name)
    models.warn_if_stale(bundle, log)
    if bundle.timing is not None:
        time = f'"{bundle.timing.column}"' if bundle.timing.column else "the order of the rows"
        log.note("time", f"Time: {time}.", column=bundle.timing.column)
    names = bundle.columns or [f"x{j}" for j in range(bundle.model.n_features_in_)]
    kinds = dict(bundle.inputs or {})
    ranges = [kinds[name].show_range() if name in kinds else "not known" for name in names]
    level, fitted = check_level(bundle.level), dispatch.by_target(bundle.model).values()
    constants = {t: constants_of(own, level) for t, own in zip(bundle.targets, fitted, strict=True)}
    return ModelDescription(
        findings=log.findings,
        table=pd.DataFrame({"input": names, "in the data": ranges}),
        targets=bundle.targets,
        relations=[] if bundle.domain is None else list(map(str, bundle.domain.relations_)),
        verdicts=bundle.verdicts or {},
        level=level,
        constants={target: table for target, table in constants.items() if table is not None},
    )


def _method(bundle: Bundle) -> str:
    model = dispatch.last_step(bundle.model)
    if (results := getattr(model, "_results", None)) is None:
        return type(model).__name__
    inner = type(dispatch.last_step(getattr(model, "estimator_", model))).__name__
    inner = inner.removeprefix("Updated")
    return f"{inner}, updated with {counted(results.total, 'result')}"
