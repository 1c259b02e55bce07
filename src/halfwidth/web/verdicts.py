"""What the tests of a model found, for the page."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from halfwidth.report.verdict import worst_tone
from halfwidth.storage.model_file import Bundle
from halfwidth.web.wording import finding_json, for_the_page, remedies_in
from halfwidth.workflows.studies.summary import Summary

_SHOWN_VERDICT = re.compile(r"(?P<word>[A-Z][a-z ]+): (?P<where>.+?)\. (?P<sentences>.*)", re.S)
_ADVICE = {"good": "It passed its tests", "unsure": "Use it with care", "bad": "Do not rely on it"}
_TONES = {"Held": "good", "Did not hold": "bad", "No bounds": "bad", "Failed": "bad"}


def of_summary(summary: Summary) -> dict[str, Any]:
    found, names = summary.verdicts, summary.names

    def listed(findings: Sequence[Any]) -> list[dict[str, Any]]:
        """A line is given only if it is the sheet's, and not a related table's."""
        return [
            finding_json(own, names) | ({} if summary.sheet in own.message else {"line": None})
            for own in findings
        ]

    def of_answer(answer: Mapping[str, Any]) -> dict[str, Any]:
        said = [answer["text"], *answer["details"]]
        remedies = {own["label"]: own for text in said for own in remedies_in(text, names)}
        return {
            **answer,
            "text": for_the_page(said[0]),
            "details": list(map(for_the_page, said[1:])),
            "remedies": list(remedies.values()),
        }

    return {
        "level": found["level"],
        "findings": listed(found["findings"]),
        "targets": [
            {
                **{key: value for key, value in own.items() if key != "knowledge"},
                "verdicts": [verdict_json(v, names) for v in own["verdicts"]],
                "findings": listed(own["findings"]),
                "answers": list(map(of_answer, own["answers"])),
            }
            for own in found["targets"]
        ],
        "joint": [verdict_json(own, names) for own in found["joint"]],
    }


def of_model_file(bundle: Bundle) -> dict[str, Any]:
    """Without a summary, there are only the verdicts as the command showed them.

    A file that holds no advice gets what its verdicts alone allow.
    """
    targets = [_of_lines(name, (bundle.verdicts or {}).get(name, [])) for name in bundle.targets]
    for own in targets:
        if bundle.advice and own["name"] in bundle.advice:
            own["tone"], own["advice"] = bundle.advice[own["name"]]
    return {"level": bundle.level, "findings": [], "targets": targets, "joint": []}


def verdict_json(verdict: Mapping[str, Any], columns: Sequence[str] = ()) -> dict[str, Any]:
    findings = [finding_json(own, columns) for own in verdict["findings"]]
    return {**verdict, "sentences": for_the_page(verdict["sentences"]), "findings": findings}


def _of_lines(name: str, lines: Sequence[str]) -> dict[str, Any]:
    verdicts, findings = list[dict[str, Any]](), []
    for line in lines:
        head, *notes = line.split("\n  - ")
        if found := _SHOWN_VERDICT.fullmatch(head):
            tone = _TONES.get(found["word"], "unsure")
            verdicts.append(
                {"tone": tone, **found.groupdict(), "findings": list(map(_told, notes))}
            )
        else:
            findings.append(_told(line))
    is_grave = any(own["severity"] == "warning" for own in findings)
    tone = "bad" if is_grave else worst_tone([own["tone"] for own in verdicts] or ["unsure"])
    if tone == "bad" and not is_grave and verdicts[0]["tone"] != "bad":
        tone = "unsure"  # As in the report, only the main test can condemn a model.
    headline = " ".join(f"{own['word']}: {own['where']}." for own in verdicts)
    return {
        "name": name,
        "method": None,
        "rows": None,
        "tone": tone,
        "advice": _ADVICE[tone],
        "headline": headline or "This model's file holds no test of its intervals.",
        "verdicts": verdicts,
        "findings": findings,
        "answers": [],
        "figures": None,
        "methods": [],
        "held_out": None,
    }


def _told(line: str) -> dict[str, Any]:
    """The gravest findings were shown first, and without a dash."""
    return {
        "code": "verdict",
        "severity": "note" if line.startswith("- ") else "warning",
        "message": line.removeprefix("- "),
        "cure": None,
        "column": None,
        "line": None,
        "remedies": [],
    }
