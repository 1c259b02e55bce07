"""What is reported about a chance: that of passing, or that a run works."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from halfwidth.auditing.chances import ChanceTrial
from halfwidth.core.arrays import Estimator
from halfwidth.core.findings import Finding, counted
from halfwidth.data.rows import Rows
from halfwidth.effects.study import Study
from halfwidth.report.answers import AnsweredQuestion, matters_answer
from halfwidth.report.glance import Glance, glance_at
from halfwidth.report.verdict import Verdict, headline, worst_tone

METHOD = "pass-fail"
WORKING = "Whether a run works"
"""What stands for a target's name in the report on failed runs."""
_SIGNIFICANCE = 0.05  # the customary one


@dataclass(frozen=True, eq=False, repr=False)
class ChanceReport:
    """`model` was fitted on all the `rows`, whose y is 1 for each that has done as `verb` says.

    `level` is the coverage of the effects' intervals, and `reading` tells what was read.
    """

    target: str
    verb: str
    rows: Rows
    model: Estimator
    trials: Sequence[ChanceTrial]
    study: Study
    level: float
    reading: Sequence[str] = ()

    @property
    def evaluated(self) -> list[Verdict]:
        return [evaluate_chances(trial, self.verb) for trial in self.trials]

    @property
    def verdicts(self) -> list[str]:
        return [own.text for own in self.evaluated]

    @property
    def findings(self) -> list[Finding]:
        checked = ((t.holdout, t.check.findings) for t in self.trials if t.check is not None)
        return [replace(finding, holdout=name) for name, own in checked for finding in own]

    @property
    def glance(self) -> Glance:
        return glance_at(self.answers, self.evaluated, "chances")

    @property
    def summary(self) -> str:
        return f"Of {counted(len(self.rows), 'run')}, {int(self.rows.y.sum()):,} {self.verb}."

    @property
    def answers(self) -> dict[str, AnsweredQuestion]:
        predicts, verdicts = self._predicts(), self.evaluated
        tone = worst_tone(own.tone for own in verdicts)
        return {
            "predicts": predicts,
            "held": AnsweredQuestion("Did the chances hold?", tone, headline(verdicts, None)),
            "matters": matters_answer(self.study, predicts),
        }

    def _predicts(self) -> AnsweredQuestion:
        question, first = f"Can these inputs tell which runs {self.verb}?", self.trials[0]
        if (check := first.check) is None:
            text = f"That could not be tested on {first.description}."
            return AnsweredQuestion(question, "unsure", text)
        numbers = {"log_loss": check.log_loss, "baseline_log_loss": check.baseline_log_loss}
        scores = (
            f"On {first.description} the log loss was {check.log_loss:.3f}, against "
            f"{check.baseline_log_loss:.3f} for giving every run the same chance."
        )
        if check.skill_p_value < _SIGNIFICANCE:
            return AnsweredQuestion(question, "good", f"Yes. {scores}", numbers=numbers)
        text = f"These rows do not show it. {scores}"
        return AnsweredQuestion(question, "unsure", text, numbers=numbers)


def evaluate_chances(trial: ChanceTrial, verb: str = "passed") -> Verdict:
    if (check := trial.check) is None:
        return Verdict("unsure", "Not tested", trial.description, trial.error or "", ())
    sentences = (
        f"The chances of {counted(check.rows, 'row')} averaged {check.claimed:.1%}, and "
        f"{check.passes / check.rows:.1%} {verb}."
    )
    if any(finding.code == "miscalibrated_chances" for finding in check.findings):
        return Verdict("bad", "Did not hold", trial.description, sentences, check.findings)
    if any(finding.code == "seen_rows" for finding in check.findings):
        return Verdict("unsure", "No fair test", trial.description, sentences, check.findings)
    if not check.has_enough_of_each:
        sentences += " One of the two results is too rare here to test the chances."
        return Verdict("unsure", "Unclear", trial.description, sentences, check.findings)
    sentences += " Low and high chances alike came true within sampling noise."
    return Verdict("good", "Held", trial.description, sentences, check.findings)
