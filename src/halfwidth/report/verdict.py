"""The results of checks and audits in plain words, for the report and the terminal."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from halfwidth.auditing import outcomes
from halfwidth.auditing.audit import Audit
from halfwidth.auditing.estimability import IMPOSSIBLE, UNTESTED
from halfwidth.auditing.joint import JointTrial
from halfwidth.auditing.outcomes import Outcome
from halfwidth.auditing.trial import Trial
from halfwidth.core.findings import Finding, counted, figure, percent
from halfwidth.core.messages import joined
from halfwidth.metrics import order
from halfwidth.metrics.check import Check
from halfwidth.metrics.joint import JointCheck
from halfwidth.metrics.worst_region import WorstRegion

Tone: TypeAlias = Literal["good", "unsure", "bad"]

_WORDS: dict[Outcome, tuple[Tone, str]] = {
    Outcome.UNBOUNDED: ("bad", "No bounds"),
    Outcome.REFUTED: ("bad", "Did not hold"),
    Outcome.UNFAIR: ("unsure", "No fair test"),
    Outcome.UNCLEAR: ("unsure", "Unclear"),
    Outcome.HELD_ON_AVERAGE: ("unsure", "Held on average only"),
    Outcome.HELD: ("good", "Held"),
}
TOO_WIDE = "Held by width alone"
_UNDECIDED = "Unclear", "No fair test", "Not tested"


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    word: str
    where: str
    sentences: str
    findings: tuple[Finding, ...]

    @property
    def text(self) -> str:
        """With its findings, whose arguments each face can still word in its own way."""
        head = f"{self.word}: {self.where}. " + self.sentences
        return joined("\n  - ", [head, *(finding.text for finding in self.findings)])

    @property
    def is_undecided(self) -> bool:
        """Whether the test speaks neither for the model nor against it."""
        codes = {finding.code for finding in self.findings}
        return self.word in _UNDECIDED and not codes & outcomes.LOCAL_FAILURES

    @property
    def in_brief(self) -> str:
        """Where it was tested, and the first sentence of what was found."""
        first = self.sentences.partition(". ")[0].removesuffix(".")
        return f"{first}, on {self.where}."

    def __str__(self) -> str:
        return str(self.text)


def evaluate(check: Check, where: str, baseline: Check | None = None) -> Verdict:
    sentences = _covered(check, "intervals covered", "measurement") + _width(check, baseline)
    found = _worded(check, where, sentences)
    if found.tone == "good" and baseline is not None and check.width >= baseline.width > 0:
        return replace(found, tone="unsure", word=TOO_WIDE)
    return found


def evaluate_joint(trial: JointTrial) -> Verdict:
    if (check := trial.check) is None:
        return Verdict("unsure", "Not tested", trial.description, trial.error or "", ())
    sentences = _covered(check, "boxes held every target at once in", "row")
    if (specs := check.specs) is not None:
        rows = counted(int(specs["rows"]), "row")
        sentences += (
            f" All the specs were met in {specs['found']:.1%} of {rows} "
            f"(sampling range {specs['range_low']:.0%} to {specs['range_high']:.0%}), where the "
            f"model claimed {specs['claimed']:.1%}."
        )
    return _worded(check, trial.description, sentences)


def _covered(check: Check | JointCheck, did: str, unit: str) -> str:
    low, high = check.coverage_range
    among = f" in {counted(check.groups, 'group')}" if check.groups < check.rows else ""
    # Groups alone make the rows worth less too, but they are named already.
    if check.effective_rows < check.groups * (0.5 if among else 0.9):
        among += f", worth about {counted(round(check.effective_rows), 'independent one')}"
    return (
        f"The {percent(check.level)} {did} {check.coverage:.1%} of "
        f"{counted(check.rows, unit)}{among} (sampling range {low:.0%} to {high:.0%})."
    )


def _worded(check: Check | JointCheck, where: str, sentences: str) -> Verdict:
    outcome = outcomes.evaluate(check)
    findings = tuple(finding for finding in check.findings if finding.code != "overcoverage")
    if outcome is Outcome.UNCLEAR:
        sentences += " That is too little evidence to say whether they hold."
    elif outcome is Outcome.HELD and len(findings) < len(check.findings):
        sentences += " They are wider than they need be."
    return Verdict(*_WORDS[outcome], where, sentences, findings)


def worst_region_text(region: WorstRegion) -> str:
    low, high = region.coverage_range
    return (
        f"A search of half the rows found the least coverage where {region.description}. In the "
        f"other half, that region covered {region.coverage:.0%} of {counted(region.rows, 'row')} "
        f"(sampling range {low:.0%} to {high:.0%})."
    )


def _width(check: Check, baseline: Check | None) -> str:
    if check.width == float("inf"):
        return ""
    text = f" They are {figure(check.width)} wide on average"
    if baseline is None or not baseline.width:
        return f"{text}."
    ratio = check.width / baseline.width
    change = f"{1 - ratio:.0%} narrower than" if ratio < 1 else f"{ratio - 1:.0%} wider than"
    change = "as wide as" if abs(ratio - 1) < 0.005 else change
    return (
        f"{text}, {change} knowing nothing "
        f"({figure(baseline.width)}, which covered {baseline.coverage:.0%})."
    )


def verdicts(audit: Audit, method: str) -> list[Verdict]:
    found = []
    for holdout in audit.holdouts:
        trial = audit.trial(method, holdout.name)
        if trial.is_impossible:
            found.append(Verdict("unsure", "Not tested", holdout.description, IMPOSSIBLE, ()))
        elif trial.check is None:
            found.append(Verdict("bad", "Failed", holdout.description, trial.error or "", ()))
        else:
            own = evaluate(trial.check, holdout.description, audit.baseline[holdout.name])
            # The audit tells of correlated errors once, among its general findings.
            listed = tuple(finding for finding in own.findings if finding.code != order.CODE)
            listed += tuple(f for f in trial.findings if f.code == UNTESTED)
            found.append(replace(own, findings=listed))
    return found


def no_result(trial: Trial) -> str:
    """The word that stands in a table for a trial with no figures, and else nothing."""
    return "impossible" if trial.is_impossible else "failed" if trial.has_failed else ""


def worst_tone(tones: Iterable[str]) -> Tone:
    found = set(tones)
    return "bad" if "bad" in found else "unsure" if "unsure" in found else "good"


def headline(found: list[Verdict], level: float | None, claims: str = "intervals") -> str:
    """Chances have no `level`."""
    phrases = {
        "Held": "held on",
        "Held on average only": "held only on average on",
        TOO_WIDE: "held, but were no narrower than knowing nothing, on",
        "Did not hold": "did not hold on",
        "Unclear": "could not be judged on",
        "No fair test": "could not be judged on",
        "Not tested": "could not be tested on",
        "No bounds": "were infinite on",
        "Failed": "could not be made for",
    }
    parts = []
    for word, phrase in phrases.items():
        if places := [verdict.where for verdict in found if verdict.word == word]:
            listed = " and on ".join(filter(None, [", ".join(places[:-1]), places[-1]]))
            parts.append(f"{phrase} {listed}.")
    subject = "The chances " if level is None else f"The {percent(level)} {claims} "
    return subject + " They ".join(parts)


def noise_sentences(audit: Audit, claimed: float | None, method: str) -> str:
    replicates = audit.replicates
    if not replicates.repeated:
        return "No setting of the inputs was measured twice, so nothing here tests the noise alone."
    text = f"Repeated settings of the inputs: {replicates.repeated:,}."
    if replicates.std is None or replicates.std_with_copies is None:
        return f"{text} All are exact copies, target included, and say nothing about the noise."
    low, high = map(figure, replicates.std_range())
    if replicates.copies:
        text += (
            f" Of these, {replicates.copies:,} are exact copies, which are no replicates and are "
            f"not counted (with them the scatter would be {figure(replicates.std_with_copies)})."
        )
    text += (
        f" The {counted(replicates.repeated - replicates.copies, 'real replicate')} scatter with a "
        f"pooled standard deviation of {figure(replicates.std)} (sampling range {low} to {high})."
    )
    return text if claimed is None else f"{text} For {method}, the noise is {figure(claimed)}."
