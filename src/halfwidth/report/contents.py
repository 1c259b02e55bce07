"""All that is reported about a fit, from which the page, the JSON and the summary are made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from halfwidth.auditing.audit import Audit
from halfwidth.auditing.joint import JointTrial
from halfwidth.core.arrays import Estimator
from halfwidth.core.findings import Finding, percent
from halfwidth.effects.study import Study
from halfwidth.report import verdict
from halfwidth.report.answers import AnsweredQuestion, answers, general_findings
from halfwidth.report.chances import ChanceReport
from halfwidth.report.glance import Glance, glance_at
from halfwidth.report.knowledge import (
    constants_of,
    knowledge_answers,
    knowledge_findings,
    sources_of,
)
from halfwidth.report.noticed import with_model_findings
from halfwidth.tables.target_rows import TargetRows

# What makes intervals useless, though they may well have held.
_GRAVE = ("no_signal", "replicate_input")


@dataclass(frozen=True, eq=False, repr=False)
class TargetReport:
    """About one target. `model` is the `method` fitted on all the `data`, or None."""

    audit: Audit
    method: str
    data: TargetRows
    model: Estimator
    study: Study
    answers: dict[str, AnsweredQuestion]

    @classmethod
    def of(
        cls, audit: Audit, method: str, data: TargetRows, model: Estimator, study: Study
    ) -> "TargetReport":
        on_knowledge = knowledge_findings(model)
        if model is not None:
            audit = with_model_findings(audit, model, data, on_knowledge)
        usual = answers(audit, method, data, model, study, on_knowledge)
        leading = {key: usual[key] for key in ("predicts", "held")}
        own = leading | knowledge_answers(model, audit.level) | usual
        return cls(audit, method, data, model, study, own)

    @property
    def glance(self) -> Glance:
        found = verdict.verdicts(self.audit, self.method)
        return glance_at(self.answers, found, f"{percent(self.audit.level)} intervals")

    @property
    def sources(self) -> pd.DataFrame | None:
        """What was learnt of each other source, and how much it helped."""
        return sources_of(self.model)

    @property
    def constants(self) -> pd.DataFrame | None:
        """Those of an equation, with their errors and intervals."""
        return constants_of(self.model, self.audit.level)

    @property
    def findings(self) -> list[Finding]:
        """Those about the rows and about the saved method, without those about its rivals."""
        found = [f for f in self.audit.findings if f.method in (None, self.method)]
        further = [*knowledge_findings(self.model), *self.answers["odd_rows"].numbers["rows"]]
        if self.study.sensitivity is not None:
            further += self.study.sensitivity.findings
        return found + [finding for finding in further if finding not in found]

    @property
    def verdicts(self) -> list[str]:
        """The verdict on each hold-out and the general findings, the gravest first."""
        general = general_findings(self.audit, self.method)
        return [
            *(finding.text for finding in general if finding.code in _GRAVE),
            *(own.text for own in verdict.verdicts(self.audit, self.method)),
            *("- " + finding.text for finding in general if finding.code not in _GRAVE),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The report on each target, and on how their errors go together.

    Attributes:
        by_target: Each target's `audit`, `method`, `verdicts` and five `answers`.
        joint: The tests of all the targets at once. A lone target has none.
        correlation: That of the targets' errors, or None for a lone target.
        chances: The report on each target of pass or fail, which `by_target` lacks.
        success: That on the chance that a run works, or None if no run failed.
    """

    by_target: Mapping[str, TargetReport]
    joint: Sequence[JointTrial] = ()
    correlation: pd.DataFrame | None = None
    chances: Mapping[str, ChanceReport] = field(default_factory=dict)
    success: ChanceReport | None = None

    @property
    def level(self) -> float:
        levels = [own.audit.level for own in self.by_target.values()]
        return levels[0] if levels else self.of_chances[0].level

    @property
    def of_chances(self) -> list[ChanceReport]:
        return [*self.chances.values(), *filter(None, [self.success])]
