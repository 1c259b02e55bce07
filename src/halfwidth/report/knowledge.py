"""Whether what the user knew has helped: the rows of other sources, and an equation."""

import math
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import pandas as pd

from halfwidth.core.arrays import Estimator
from halfwidth.core.findings import Finding, digits, figure, percent, range_text
from halfwidth.estimators import dispatch
from halfwidth.report.answers import AnsweredQuestion

_ON_SOURCES = "source_helped", "source_did_not_help", "source_unclear", "few_real_rows"
_UNKNOWN = "-"


@runtime_checkable
class _HasConstants(Protocol):
    findings_: Sequence[Finding]

    def parameters(self, level: float) -> pd.DataFrame: ...


def sources_of(model: Estimator) -> pd.DataFrame | None:
    """A row for each other source, or None if the model had none."""
    found = getattr(dispatch.last_step(model), "sources_", None)
    return None if found is None or found.empty else found


def constants_of(model: Estimator, level: float) -> pd.DataFrame | None:
    """A row for each constant of an equation, or None for any other model."""
    model = dispatch.last_step(model)
    return model.parameters(level) if isinstance(model, _HasConstants) else None


def knowledge_findings(model: Estimator) -> list[Finding]:
    """What a model says of its sources or of its equation."""
    model = dispatch.last_step(model)
    if isinstance(model, _HasConstants):
        # The report names such rows itself, by their lines.
        return [finding for finding in model.findings_ if finding.code != "equation_outlier"]
    return [f for f in getattr(model, "findings_", ()) if f.code in _ON_SOURCES]


def knowledge_answers(model: Estimator, level: float) -> dict[str, AnsweredQuestion]:
    findings, found = knowledge_findings(model), {}
    if (sources := sources_of(model)) is not None:
        found["sources"] = _on_sources(sources, findings)
    if constants_of(model, level) is not None:
        found["equation"] = _on_the_equation(findings)
    return found


def _on_sources(table: pd.DataFrame, findings: Sequence[Finding]) -> AnsweredQuestion:
    question, details = "Did the related data help?", [finding.text for finding in findings]
    verdicts = table["verdict"]
    numbers = {"verdicts": verdicts.to_dict()}
    if (verdicts == "helped").any():
        text = "Yes." if (verdicts == "helped").all() else "Some did."
        return AnsweredQuestion(question, "good", text, details, numbers)
    if (verdicts == "unclear").any():
        text = "Unclear. It takes more real runs to tell."
        return AnsweredQuestion(question, "unsure", text, details, numbers)
    return AnsweredQuestion(question, "plain", "No.", details, numbers)


def _on_the_equation(findings: Sequence[Finding]) -> AnsweredQuestion:
    question = "Does the equation fit?"
    details, codes = [f.text for f in findings], [f.code for f in findings]
    numbers = {"findings": codes}
    if "equation_misfit" in codes:
        return AnsweredQuestion(question, "bad", "Not everywhere.", details, numbers)
    if "equation_fits" not in codes:
        return AnsweredQuestion(question, "unsure", "These rows cannot tell.", details, numbers)
    if "constants_confounded" in codes:
        text = "Yes, but the rows do not settle each of its constants."
        return AnsweredQuestion(question, "unsure", text, details, numbers)
    return AnsweredQuestion(question, "good", "Yes, as far as these rows show.", details, numbers)


def source_rows(table: pd.DataFrame) -> list[list[str]]:
    """The table in words, under a row of headings. Its intervals are for 90%."""
    rows = [["source", "rows", "error without", "error with", "likeness", "scale", "offset"]]
    for label, row in table.iterrows():
        errors = [_figure(row[name]) for name in ("rmse_alone", "rmse_with")]
        learnt = [_with_interval(row, name) for name in ("likeness", "scale", "offset")]
        rows.append([str(label), f"{row['rows']:,}", *errors, *learnt])
    return rows


def constant_rows(table: pd.DataFrame, level: float) -> list[list[str]]:
    """The table in words, under a row of headings."""
    rows = [["constant", "estimate", "standard error", f"{percent(level)} interval"]]
    for name, row in table.iterrows():
        cells = ["not determined", _UNKNOWN, _UNKNOWN]
        if math.isfinite(row["std"]):
            ends = range_text(row["lower"], row["upper"])
            cells = [digits(row["estimate"]), figure(row["std"]), ends]
        rows.append([str(name), *cells])
    return rows


def _figure(value: float) -> str:
    return _UNKNOWN if math.isnan(value) else figure(value)


def _with_interval(row: pd.Series, name: str) -> str:
    if math.isnan(row[name]):
        return _UNKNOWN
    return f"{figure(row[name])} ({figure(row[name + '_lower'])} to {figure(row[name + '_upper'])})"
