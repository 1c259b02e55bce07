"""The five answers with which a report begins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from halfwidth.auditing.audit import Audit
from halfwidth.auditing.outliers import OutlyingRows, outlying_rows, rmse_without
from halfwidth.auditing.rivals import better_method
from halfwidth.core import names
from halfwidth.core.arrays import Estimator
from halfwidth.core.findings import Finding, counted, figure, percent, quoted
from halfwidth.core.messages import argument
from halfwidth.effects.study import Study, leading_inputs, leading_pairs
from halfwidth.metrics import order
from halfwidth.report import verdict
from halfwidth.report.coefficient_notes import between_blocks
from halfwidth.report.outliers import outlier_findings
from halfwidth.report.places import places_of
from halfwidth.tables.target_rows import TargetRows

# Judgements: the shares of the variance from which the first answer is "Partly" and a plain yes.
_SOME, _MOSTLY = 0.1, 0.7
# A judgement: from this share of the variance, noise is what keeps the intervals wide.
_MOSTLY_NOISE = 0.6
# A judgement: with fewer groups and no replicates, a model's noise is mostly its prior's.
_FEWEST_FOR_NOISE = 20
_MOST_LISTED = 6


@dataclass(frozen=True)
class AnsweredQuestion:
    """`numbers` holds the figures that the `answer` and its `details` quote."""

    question: str
    tone: Literal["good", "unsure", "bad", "plain"]
    answer: str
    details: list[str] = field(default_factory=list)
    numbers: Mapping[str, Any] = field(default_factory=dict)


def answers(
    audit: Audit,
    method: str,
    data: TargetRows,
    model: Estimator,
    study: Study,
    on_knowledge: Sequence[Finding] = (),
) -> dict[str, AnsweredQuestion]:
    """`audit` holds the findings of `model`, which was fitted on all of `data` or is None.

    The findings `on_knowledge` are about its equation or its sources.
    """
    outliers = outlying_rows(audit, method, data, model)
    named = outlier_findings(outliers, data, model)
    predicts = predicts_answer(audit, method, names.short([data.target])[0])
    real = int(data.is_real.sum())
    if audit.rows == real:
        predicts = _with_other_rows(predicts, audit, method, named)
    steps = [_as_step(f) for f in on_knowledge if f.severity == "warning" and f.cure]
    steps += _next_steps(
        audit, method, study, _places(data, named), predicts, uses_knowledge=bool(on_knowledge)
    )
    return {
        "predicts": predicts,
        "held": _held(audit, method),
        "matters": matters_answer(study, predicts),
        "odd_rows": _wrong_rows(outliers, named, real),
        "next": AnsweredQuestion("What should I do next?", "plain", steps[0], steps[1:]),
    }


def general_findings(audit: Audit, method: str) -> list[Finding]:
    """Those about the rows, or about the method as a whole."""
    return [f for f in audit.findings if f.holdout is None and f.method in (None, method)]


def _codes(audit: Audit, method: str) -> dict[str, Finding]:
    return {finding.code: finding for finding in general_findings(audit, method)}


def predicts_answer(audit: Audit, method: str, target: str) -> AnsweredQuestion:
    question, general = f"Can these inputs predict {target} at all?", _codes(audit, method)
    if "replicate_input" in general:
        text = "Distrust this: an input looks like another measurement of the target."
        return AnsweredQuestion(question, "bad", text, [general["replicate_input"].text])
    where = audit.holdouts[0].description
    if (test := audit.skill.get(method)) is None:
        return AnsweredQuestion(question, "unsure", f"That could not be tested on {where}.")
    explained = test.explained
    numbers = {
        "rmse": test.rmse,
        "baseline_rmse": test.baseline_rmse,
        "explained": explained,
        "rows": test.rows,
    }
    evidence = (
        f"On {where}, which the model had not seen, its typical error was "
        f"{figure(test.rmse)}. Guessing the average gave {figure(test.baseline_rmse)}."
    )
    if "no_signal" in general:
        return AnsweredQuestion(
            question, "bad", f"No. These inputs do not predict {target}.", [evidence], numbers
        )
    if explained < _SOME or not test.is_beyond_chance:
        return AnsweredQuestion(
            question, "unsure", _why_unclear(audit, method), [evidence], numbers
        )
    word = "Yes" if explained >= _MOSTLY else "Partly"
    text = f"{word}. They explain {_share(explained)} of its variation in held-out rows."
    return AnsweredQuestion(
        question, "good" if word == "Yes" else "unsure", text, [evidence], numbers
    )


def _with_other_rows(
    found: AnsweredQuestion, audit: Audit, method: str, outliers: list[Finding]
) -> AnsweredQuestion:
    """The answer itself counts every row, since the tested model helped to name the outliers."""
    without = rmse_without(audit, method, [finding.numbers["row"] for finding in outliers])
    if without is None or "rmse" not in found.numbers:
        return found
    count, rmse = without
    text = (
        f"Without the {counted(count, 'row')} of that test that may be wrong, "
        f"its typical error was {figure(rmse)}."
    )
    numbers = {**found.numbers, "rmse_without_odd_rows": rmse}
    return replace(found, details=[*found.details, text], numbers=numbers)


def _why_unclear(audit: Audit, method: str) -> str:
    own = audit.skill[method]
    if own.is_useful:
        return "Unclear: most rows were predicted better than by the average, but a few far worse."
    if useful := {name: s.explained for name, s in audit.skill.items() if s.is_useful}:
        best = max(useful, key=lambda name: useful[name])
        return f"Unclear: {method} did not clearly beat guessing the average, but {best} did."
    return f"Unclear: a test on {counted(own.rows, 'held-out row')} does not settle it."


def _held(audit: Audit, method: str) -> AnsweredQuestion:
    found, own = verdict.verdicts(audit, method), audit.table[audit.table["method"] == method]
    tone = verdict.worst_tone(one.tone for one in found)
    numbers = {"coverage": dict(zip(own["holdout"], own["coverage"], strict=True))}
    question = f"Did the {percent(audit.level)} intervals hold?"
    return AnsweredQuestion(question, tone, verdict.headline(found, audit.level), [], numbers)


def matters_answer(study: Study, predicts: AnsweredQuestion) -> AnsweredQuestion:
    question, found = "What matters?", study.sensitivity
    if found is None:
        return AnsweredQuestion(question, "unsure", "That was not worked out. " + study.problem)
    table, details = found.importance, [finding.text for finding in found.findings]
    if study.block_std and study.coefficients is None:  # Coefficients have it in their own note.
        details.insert(0, between_blocks(study) + " An interval for a new block includes that.")
    stems = dict(zip(table.index, names.short(list(table.index)), strict=True))
    leading, numbers = leading_inputs(found), {"total": table["total"].to_dict()}
    if not leading:
        return AnsweredQuestion(
            question, "unsure", "No input has an effect beyond chance.", details, numbers
        )
    named = [f"{stems[name]} ({_share(table['total'][name])})" for name in leading[:_MOST_LISTED]]
    if len(leading) > _MOST_LISTED:
        named.append(f"{len(leading) - _MOST_LISTED} more")
    text = f"By their share of the predicted variation: {', '.join(named)}."
    remarks = [
        f"{stems[first]} and {stems[second]} interact: the effect of each depends on the other. "
        f"That is {_share(share)} of the variation, and counts in both their shares."
        for (first, second), share in leading_pairs(found)["share"].head(3).items()
    ]
    if len(rest := table.drop(leading)) and rest["important"].notna().all():
        room = max(rest["total_upper"].max(), 0.01)
        remarks.append(
            f"No effect beyond chance was found for {quoted([stems[n] for n in rest.index], 8)}. "
            f"The data leave room for a share of up to {room:.0%} there."
        )
    if predicts.tone == "bad":
        remarks.insert(0, "Given the first answer, this describes the model and not your process.")
    return AnsweredQuestion(question, "plain", text, remarks + details, numbers)


def _wrong_rows(outliers: OutlyingRows, findings: list[Finding], rows: int) -> AnsweredQuestion:
    question, numbers = "Which rows look wrong?", {"examined": outliers.examined, "rows": findings}
    details = [finding.text for finding in findings[:_MOST_LISTED]]
    if len(findings) > _MOST_LISTED:
        details.append(f"The other {len(findings) - _MOST_LISTED} are in the JSON.")
    if not (outliers.examined or findings):
        text = "That cannot be told, since no row could be judged by a fit without it."
        return AnsweredQuestion(question, "unsure", text, details, numbers)
    if outliers.examined < 0.95 * rows:
        details.append(
            f"Only {outliers.examined:,} of the {rows:,} rows could be judged by a fit without "
            "them."
        )
    if findings:
        text = f"Check {counted(outliers.count, 'row')}."
        return AnsweredQuestion(question, "unsure", text, details, numbers)
    text = "None stands out from what the other rows predict."
    return AnsweredQuestion(question, "good", text, details, numbers)


def _places(data: TargetRows, outliers: Sequence[Finding]) -> str:
    if not outliers:
        return ""
    rows = np.array([finding.numbers["row"] for finding in outliers], dtype=np.intp)
    more = f", and {len(rows) - _MOST_LISTED} more" if len(rows) > _MOST_LISTED else ""
    return places_of(data, rows[:_MOST_LISTED]) + more


def _next_steps(
    audit: Audit,
    method: str,
    study: Study,
    outliers: str,
    predicts: AnsweredQuestion,
    *,
    uses_knowledge: bool,
) -> Iterator[str]:
    """The most pressing first. There is always at least one. `outliers` are their places."""
    general = _codes(audit, method)
    if predicts.tone == "bad":
        cause = general.get("replicate_input") or general["no_signal"]
        yield cause.cure or cause.message
        return
    if outliers:
        yield f"Check these against your records, and fit again if any is wrong: {outliers}."
    if study.lacks_fit:
        yield (
            f"The terms miss something (lack of fit, {p_text(study.lack_of_fit.p_value)}). Add "
            "squares or interactions, as with " + argument("terms", "quadratic") + ", or use the "
            "default method."
        )
    found = verdict.verdicts(audit, method)
    if places := [one.where for one in found if one.word == "Did not hold"]:
        yield f"Do not rely on the intervals for rows like these: {'; '.join(places)}."
    if (better := better_method(audit, method)) is not None:
        name, ratio = better
        rival: str = argument("method", name)
        if uses_knowledge:
            rival = f"a fit without the equation or the other sources, by {name}"
        yield (
            "Consider " + rival + f", whose interval score was {1 - ratio:.0%} "
            "lower in these tests. Having picked it by them, test it on new rows."
        )
    for finding in _warnings(general, study):
        if finding.cure:
            yield _as_step(finding)
    yield from _to_narrow(audit, study)
    if all(one.word in ("Unclear", "Failed", "Not tested") for one in found):
        yield "Test the model's intervals on new runs with halfwidth check, since these could not."
    yield "Try the model with halfwidth serve, or find the best recipe with halfwidth optimize."


def _as_step(finding: Finding) -> str:
    return finding.message.partition(". ")[0].removesuffix(".") + ". " + (finding.cure or "")


def _warnings(general: Mapping[str, Finding], study: Study) -> list[Finding]:
    own = [general[code] for code in (order.CODE, "two_levels") if code in general]
    return own + [
        f
        for f in (study.sensitivity.findings if study.sensitivity else ())
        if f.severity == "warning"
    ]


def _to_narrow(audit: Audit, study: Study) -> Iterator[str]:
    budget = None if study.sensitivity is None else study.sensitivity.budget
    if budget is not None and (source := budget["share"].idxmax()) in study.sensitivity.effects:  # type: ignore[union-attr]
        yield (
            f"Control or measure {names.short([source])[0]} better: its error causes "
            f"{_share(budget['share'][source])} of a measurement's variance."
        )
    elif audit.groups < _FEWEST_FOR_NOISE and study.block_std:
        yield (
            "To narrow the intervals for a new block, add blocks: so few say little about how far "
            "blocks differ. More runs in the same blocks will not show that."
        )
    elif audit.groups < _FEWEST_FOR_NOISE and audit.replicates.std is None:
        yield (
            "To narrow the intervals, add runs, and repeat some. So few, with no replicates, "
            "cannot tell noise from lack of data. halfwidth suggest chooses the runs."
        )
    elif study.noise_share is not None and study.noise_share >= _MOSTLY_NOISE:
        yield (
            f"To narrow the intervals, measure more precisely or record a missing input: "
            f"{_share(study.noise_share)} of their variance is noise. More runs will not "
            "remove that."
        )
    elif study.noise_share is not None:
        yield (
            f"To narrow the intervals, add runs: {_share(1 - study.noise_share)} of their variance "
            "comes from lack of data. halfwidth suggest chooses the runs."
        )


def _share(value: float) -> str:
    return "under 1%" if value < 0.005 else "over 99%" if 0.995 <= value < 1 else f"{value:.0%}"


def p_text(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def lack_of_fit_text(study: Study) -> str:
    if (test := study.lack_of_fit) is None:
        return "Lack of fit was not tested. That takes replicates, and more settings than terms."
    meaning = (
        "The terms miss something."
        if study.lacks_fit
        else "Nothing shows that the terms miss anything."
    )
    return (
        f"Lack of fit: F = {figure(test.f)} on {test.df} and {test.pure_error_df} degrees of "
        f"freedom, {p_text(test.p_value)}, against replicates that scatter by "
        f"{figure(test.pure_error_std)}. {meaning}"
    )
