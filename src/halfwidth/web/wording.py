"""Messages in the page's own terms: its fields and buttons, where a command would name flags."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from halfwidth.core.findings import Finding
from halfwidth.core.messages import Argument, Message, arguments_in
from halfwidth.options import config, study_file
from halfwidth.options.commands import COMMANDS
from halfwidth.workflows.studies.choices import FORGET
from halfwidth.workflows.studies.summary import RELATED

# By argument, the label of its field on a page that only reads a model.
_READ_ONLY_FIELDS = {
    "confidence": "Least chance of meeting the specs",
    "dates": "Order of dates",
    "decimal": "Decimal mark",
    "define": "Your own quantities",
    "encoding": "Text encoding",
    "fix": "Fixed",
    "header": "Line of the names",
    "level": "Coverage of the intervals",
    "linear": "Number",
    "log": "Log scale",
    "match": "Goal",
    "maximize": "Goal",
    "minimize": "Goal",
    "na": "Codes for an empty cell",
    "rule": "Rules",
    "rules": "Rules",
    "separator": "Separator",
    "sheet": "Sheet",
    "spec": "Specs",
    "specs": "Specs",
    "step": "Step",
    "vary": "Range",
    "whole": "Whole number",
    "x_std": "Error in setting",
}
_FIELDS = _READ_ONLY_FIELDS | {
    "block": "Batch or day",
    "block_ratio": "Scatter between batches",
    "bound": "Limits of the constants",
    "bounds": "Limits of the constants",
    "centre": "Centre points",
    "cost": "Cost of a run",
    "covariate": "Known, but not set",
    "criterion": "Aim of the plan",
    "discrepancy": "Allow for what the equation misses",
    "effect": "Smallest effect",
    "equation": "Equation",
    "failed": "Words for a failed run",
    "group_by": "Same sample",
    "holdout": "Tests",
    "ignore": "Left out",
    "keep": "Input",
    "keep_suspects": "Fit on the suspect rows too",
    "limit": "Limits of detection",
    "margin": "Gain that matters",
    "max": "Highest possible result",
    "method": "Method",
    "min": "Lowest possible result",
    "molecule": "Molecule",
    "n_blocks": "Days or batches",
    "numeric": "Measured number",
    "per_batch": "Same for a whole batch",
    RELATED: "Related tables",
    "relative": "Errors of measurement",
    "repeats": "Repeats",
    "replicates": "Replicates",
    "runs": "Number of runs",
    "source": "Source of the rows",
    "start": "First guess",
    "target": "Result to predict",
    "terms": "Effects to estimate",
    "text": "Category",
    "time": "Time of the run",
    "y_std": "Error of the result",
}
# By argument, the label of a button that gives it a value.
_ACTIONS = {
    "block": "Treat {} as a batch or day",
    "covariate": "Use {} as known, but not set",
    "failed": "Read {} as a failed run",
    FORGET: "Forget {}",
    "group_by": "Keep rows with the same {} together",
    "ignore": "Leave out {}",
    "keep": "Use {} as an input",
    "keep_suspects": "Fit on the suspect rows too",
    "linear": "Put {} on a linear scale",
    "log": "Put {} on a log scale",
    "method": "Fit with {}",
    "molecule": "Read {} as molecules",
    "na": "Read {} as an empty cell",
    "numeric": "Read {} as a measured number",
    "replicates": "Pool the replicates of {}",
    "target": "Predict {}",
    "terms": "Fit the terms {}",
    "text": "Read {} as categories",
    "time": "Use {} as the time of the run",
}
_OF_A_COLUMN = {"block", "covariate", "group_by", "ignore", "keep", "log", "target", "text", "time"}
_NUMBERS = {"header", "level", "max", "min", "seed"}
_CHOICES = {
    "dates": ["dmy", "mdy"],
    "decimal": [".", ","],
    "separator": [",", ";", "|", "tab", "space"],
    "terms": ["interactions", "squares", "quadratic"],
}
_PLAIN_VALUES: dict[tuple[str, str | bool], str] = {
    ("dates", "dmy"): "Read dates as day, month, year",
    ("dates", "mdy"): "Read dates as month, day, year",
    ("discrepancy", True): "Allow for what the equation misses",
    ("relative", False): "Take the errors as the same everywhere",
    ("relative", True): "Take the errors as in proportion to the result",
    ("method", "surrogate"): "Fit the default model",
    ("na", "n/a"): "Take no number for an empty cell",
    ("time", "row"): "Take the rows as being in order of time",
}
_SCREENS = {
    "Try the model with halfwidth serve, or find the best recipe with halfwidth optimize.": (
        "Explore the model, or find the best recipe under Decide."
    ),
    "halfwidth suggest chooses the runs.": "The runs can be chosen under Decide.",
    "on new runs with halfwidth check": "by adding new results and updating it",
    "Fitting surrogate on": "Fitting the model on",
    " A Python function that takes X and y needs the times themselves.": "",
    "are in the JSON.": "are marked in the sheet.",
    ", and the JSON says how.": ", and are marked in the sheet.",
    f"{config.FLAG}: ": "",
    "there is no flag": "there is no setting",
}
_NOT_HERE = " Such options are not on this page: ask whoever runs the server."
_FLAGS = {flag.spelling: flag.name for own in COMMANDS.values() for flag in own.flags}
_SHEETS = re.compile(r'has data on the sheets (".*?")(?: and \d+ more)?\. Choose')


def for_the_page(text: str, *, read_only: bool = False) -> str:
    found = ""
    for part in _parts(text):
        if isinstance(part, str):
            found += _without_commands(part)
            continue
        field = _as_field(part)
        action = None if read_only or _says_to_drop(found) else _action(part)
        if action is not None and (verb := re.search(r"\b([Gg])ive (?:it (?:to|as) )?$", found)):
            found = found[: verb.start()] + ("Choose " if verb[1] == "G" else "choose ")
            found += f"“{action.replace('“', '').replace('”', '')}”"
        elif action is not None and found.endswith("” or "):
            found += f"“{action.replace('“', '').replace('”', '')}”"
        else:
            found += field if not found.endswith("”") else f", {field}"
    return found + _NOT_HERE if read_only and not can_be_followed(text) else found


def can_be_followed(text: str) -> bool:
    """Whether a page that only reads a model has a field for every argument of a message."""
    return all(mentioned.name in _READ_ONLY_FIELDS for mentioned in arguments_in(text))


def finding_json(
    finding: Finding, columns: Sequence[str] = (), *, read_only: bool = False
) -> dict[str, Any]:
    """`columns` are the choices, where a remedy asks for a column."""
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": for_the_page(finding.message),
        "cure": finding.cure and for_the_page(_ended(finding.cure), read_only=read_only),
        "column": finding.column,
        "line": finding.numbers.get("line"),
        "remedies": [] if read_only else remedies_in(finding.text, columns),
    }


def remedies_in(text: str, columns: Sequence[str] = ()) -> list[dict[str, Any]]:
    """What a message advises, each as the arguments for a button to send."""
    found = {}
    for before, advised in _advice(text):
        if advised.name == "sheet" and (sheets := _SHEETS.search(text)):
            remedy = _asking("sheet", "choice", re.findall(r'"([^"]*)"', sheets[1]))
        elif _says_to_drop(before):
            label = f"Take back {_as_field(advised)}"
            remedy = _remedy(label, {"without": {advised.name: advised.value}})
        elif advised.value is not None:
            label = _action(advised) or f"Set {_as_field(advised, 'to')}"
            remedy = _remedy(label, study_file.as_filed({advised.name: advised.value}))
        elif advised.name in _OF_A_COLUMN:
            remedy = _asking(advised.name, "column", columns)
        elif advised.name in _CHOICES:
            remedy = _asking(advised.name, "choice", _CHOICES[advised.name])
        else:
            remedy = _asking(advised.name, "number" if advised.name in _NUMBERS else "text", ())
        found[remedy["label"]] = remedy
    return list(found.values())


def _advice(text: str) -> Iterator[tuple[str, Argument]]:
    """Each argument that is advised, with the words before it. Others only say what was given."""
    before = ""
    for part in _parts(text):
        if isinstance(part, str):
            before += part
            continue
        sentence = re.split(r"[.:]\s|\n", before)[-1]
        if re.search(r"(?i)\b(give|choose|consider|name|leave (it )?out|with|as in)\b", sentence):
            yield before, part
        before += "_"


def _ended(sentence: str) -> str:
    """A terminal's advice has no full stop after a flag, so that the flag can be copied."""
    return sentence + "." if isinstance(_parts(sentence)[-1], Argument) else sentence


def _parts(text: str) -> Sequence[str | Argument]:
    return Message([text]).parts


def _says_to_drop(before: str) -> bool:
    return before.lower().endswith("leave out ")


def _remedy(label: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {"label": label, "arguments": arguments, "ask": None}


def _asking(name: str, kind: str, choices: Sequence[str]) -> dict[str, Any]:
    ask = {"name": name, "label": _label(name), "kind": kind, "choices": list(choices)}
    return {"label": f"Set “{_label(name)}”", "arguments": {}, "ask": ask}


def _action(advised: Argument) -> str | None:
    value = advised.value
    if isinstance(value, str | bool) and (advised.name, value) in _PLAIN_VALUES:
        return _PLAIN_VALUES[advised.name, value]
    if value is None or advised.name not in _ACTIONS:
        return None
    return _ACTIONS[advised.name].format(
        _as_words(list(value) if isinstance(value, dict) else value)
    )


def _label(name: str) -> str:
    return _FIELDS.get(name, name.replace("_", " ").capitalize())


def _as_field(mentioned: Argument, link: str = "as") -> str:
    name = f"“{_label(mentioned.name)}”"
    if mentioned.value is None or mentioned.value is True:
        return name
    return f"{name} {link} {_as_words(mentioned.value)}"


def _as_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{_as_words(own)} for “{name}”" for name, own in value.items())
    if isinstance(value, list | tuple):
        return " and ".join(map(_as_words, value))
    return f"“{value}”" if isinstance(value, str) else str(value)


def _without_commands(text: str) -> str:
    """The parsers of values begin a complaint with the flag, and a few sentences name commands."""
    for old, new in _SCREENS.items():
        text = text.replace(old, new)
    opening = text.partition(" ")[0]
    return f"“{_label(_FLAGS[opening])}”{text[len(opening) :]}" if opening in _FLAGS else text
