"""What `fit` shows of a report in the terminal."""

import pandas as pd

from halfwidth.cli.terminal import show, show_table, tell
from halfwidth.core.findings import digits, p_value_text, percent, range_text, score_text
from halfwidth.report import verdict
from halfwidth.report.answers import lack_of_fit_text
from halfwidth.report.chances import ChanceReport
from halfwidth.report.coefficient_notes import coefficient_notes
from halfwidth.report.contents import Report, TargetReport
from halfwidth.report.knowledge import constant_rows, source_rows

_MOST_TERMS = 60  # about a screen


def show_report(report: Report) -> None:
    """A lone target needs no heading."""
    are_several = len(report.by_target) + len(report.chances) > 1
    for target, own in report.by_target.items():
        if are_several:
            show(f"Target: {target}")
        _show_target(own)
        if are_several:
            show()
    for chances in report.chances.values():
        if are_several:
            show(f"Target: {chances.target}")
        _show_chances(chances)
        if are_several:
            show()
    if report.joint:
        show("Verdict on all the targets at once:")
    for trial in report.joint:
        show(verdict.evaluate_joint(trial).text)
    if report.success is not None:
        show(f"\n{report.success.target}. Every chance of meeting a spec will include this.")
        _show_chances(report.success)


def _show_chances(report: ChanceReport) -> None:
    show(report.summary)
    for trial in report.trials:
        if trial.check is not None:
            rows = [["hold-out", "chance", "rows", report.verb, "sampling range"]]
            for row in trial.check.reliability.itertuples():
                ends = f"{row.range_low:.0%} to {row.range_high:.0%}"
                rows.append(
                    [trial.holdout, f"{row.claimed:.1%}", f"{row.rows:,}", f"{row.found:.1%}", ends]
                )
            show_table(rows)
    show("\nVerdict on the chances:")
    for line in report.verdicts:
        show(line)
    for answer in (report.answers["predicts"], report.answers["matters"]):
        show(f"\n{answer.question} " + answer.answer)


def _show_target(report: TargetReport) -> None:
    result, method = report.audit, report.method
    rows = [["hold-out", "method", "coverage", "width", "score", "rmse"]]
    for holdout in result.holdouts:
        for row in result.table[result.table["holdout"] == holdout.name].itertuples():
            coverage = verdict.no_result(result.trial(row.method, holdout.name))
            coverage = coverage or f"{row.coverage:.1%}"
            scores = map(score_text, (row.width, row.interval_score, row.rmse))
            rows.append([row.holdout, row.method, coverage, *scores])
    show_table(rows, text_columns=2)
    show(f"\nVerdict on {method}:")
    for line in report.verdicts:
        show(line)
    diagnosed = dict.fromkeys(
        f.method for f in result.findings if f.holdout is None and f.code != "no_signal"
    )
    if others := [name for name in diagnosed if name not in (None, method)]:
        show(f"The report has findings on the assumptions of {', '.join(map(str, others))}.")
    _show_coefficients(report)
    _show_knowledge(report)
    _show_answers(report)
    failures = ((trial.method, trial.error) for trial in result.trials if trial.has_failed)
    for name, error in dict.fromkeys(failures):
        tell(f"{name} failed. " + (error or ""))


def _show_knowledge(report: TargetReport) -> None:
    if report.sources is not None:
        show()
        show_table(source_rows(report.sources))
    if report.constants is not None:
        show()
        show_table(constant_rows(report.constants, report.audit.level))


def _show_coefficients(report: TargetReport) -> None:
    if (table := report.study.coefficients) is None:
        return
    _show_terms(table, "", report.audit.level)
    if report.study.has_higher_terms and (recentred := report.study.recentred) is not None:
        show(
            "\nThose are slopes where every input is 0. Judge a term by its slope at the averages:"
        )
        _show_terms(recentred.assign(aliases=""), "centred_", report.audit.level)
    for text in (*coefficient_notes(report.study), lack_of_fit_text(report.study)):
        show(f"\n{text}")


def _show_terms(table: pd.DataFrame, prefix: str, level: float) -> None:
    aliased = "aliased with" if table["aliases"].any() else ""
    df = ["df"] if "df" in table else []
    rows = [["term", "coefficient", f"{percent(level)} interval", "p", *df, aliased]]
    for term, row in table.head(_MOST_TERMS).iterrows():
        value, lower, upper, p = row[
            [prefix + n for n in ("coefficient", "lower", "upper", "p_value")]
        ]
        known = [digits(value), range_text(lower, upper), p_value_text(p)]
        known += [score_text(row[prefix + name]) for name in df]
        if value != value:
            known = ["left out", *("" for _ in known[1:])]
        rows.append([term, *known, row["aliases"]])
    show()
    show_table(rows)
    if len(table) > _MOST_TERMS:
        show(f"The report has the other {len(table) - _MOST_TERMS:,} terms.")


def _show_answers(report: TargetReport) -> None:
    """The verdict above has answered whether the intervals held, and has named the outliers."""
    told = "\n".join(report.verdicts)
    for answer in (answer for key, answer in report.answers.items() if key != "held"):
        show(f"\n{answer.question} " + answer.answer)
        for detail in answer.details:
            if detail not in told:
                show("- " + detail)
