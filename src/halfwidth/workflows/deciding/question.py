"""What may be tried and what is wanted, as the rows of a form and as a workflow's arguments."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from halfwidth.core import names, vectors
from halfwidth.core.errors import InputError
from halfwidth.core.formulas.tree import Comparison, Constant, Name, Sum
from halfwidth.core.specs import Spec
from halfwidth.data.terms import typed_name
from halfwidth.design.conditions import split_conditions
from halfwidth.design.rules import Rule
from halfwidth.design.space import is_range
from halfwidth.workflows.arguments import as_list
from halfwidth.workflows.deciding.columns import KnownColumns
from halfwidth.workflows.toml_text import number_as_text

OF_THE_GOAL = ("maximize", "minimize", "match", "spec", "define")
OF_THE_SPACE = ("vary", "fix", "step", "rule")
OF_A_CAMPAIGN = ("target", "per_batch", "cost")
OF_A_PLAN = ("terms", "criterion", "n_blocks", "centre", "repeats", "effect", "block_ratio")
_BY_INPUT = ("vary", "fix", "step", "log", "linear", "whole", "per_batch", "x_std")


@dataclass(frozen=True)
class Input:
    """One input. What is left empty comes from the data.

    Attributes:
        way: Whether it runs from `low` to `high`, takes one of the `choices`, or has one `value`.
        error: How precisely it can be set: a number, or a percentage such as "2%".
    """

    name: str
    way: Literal["range", "choices", "fixed"] = "range"
    low: float | None = None
    high: float | None = None
    step: float | None = None
    choices: Sequence[str] = ()
    value: str = ""
    scale: Literal["log", "linear"] | None = None
    whole: bool = False
    per_batch: bool = False
    error: str = ""

    def arguments(self) -> dict[str, Any]:
        """By argument, this input's entry in it, or True if the argument only lists names."""
        found = dict[str, Any]()
        if self.way == "fixed":
            found["fix"] = self.value.strip()
        elif self.way == "choices" and self.choices:
            found["vary"] = list(self.choices)
        elif self.way == "range" and (self.low, self.high) != (None, None):
            found["vary"] = self.low, self.high
        if self.way == "range" and self.step is not None:
            found["step"] = self.step
        if error := self.error.strip():
            found["x_std"] = float(error) if vectors.is_number(error) else error
        listed = {self.scale: True, "whole": self.whole, "per_batch": self.per_batch}
        return found | {key: True for key, is_listed in listed.items() if key and is_listed}


@dataclass(frozen=True)
class Mixture:
    """Inputs that add up to a total."""

    parts: Sequence[str] = ()
    total: float | None = None

    @classmethod
    def in_rule(cls, text: str, inputs: Sequence[str]) -> "Mixture | None":
        with contextlib.suppress(InputError):
            match Rule.parse(text, inputs).condition:
                case Comparison(Sum(added, ()), "==", Constant(total)):
                    plain = [own for own in added if isinstance(own, Name) and not own.at]
                    parts = [names.resolve(own.typed, inputs, text) for own in plain]
                    if len(set(parts)) == len(added):
                        return cls(parts, total)
        return None

    @property
    def rule(self) -> str:
        return " + ".join(map(typed_name, self.parts)) + f" = {number_as_text(self.total)}"


@dataclass(frozen=True)
class Quantity:
    """A name for a formula, such as a cost."""

    name: str = ""
    formula: str = ""


@dataclass(frozen=True)
class Aim:
    """All that is wanted of one result, input or quantity.

    Attributes:
        at: The conditions under which it is measured, as values by input.
        value: The one to come near, if the `direction` is "match".
        low, high: Its spec, if it is a number.
        passes: Its spec, if it is a pass or a fail.
    """

    what: str = ""
    at: Mapping[str, str] = field(default_factory=dict)
    direction: Literal["maximize", "minimize", "match"] | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    passes: bool | None = None

    @property
    def label(self) -> str:
        """As it is typed in a goal, such as strength[age=28]."""
        return Name(self.what, tuple(self.at.items())).label

    @property
    def spec(self) -> Spec | None:
        if self.passes is not None:
            return self.passes
        return None if (self.low, self.high) == (None, None) else (self.low, self.high)

    @property
    def asks_nothing(self) -> bool:
        return self.direction is None and self.spec is None


@dataclass(frozen=True)
class Question:
    """The rows of the form. Those that are still blank say nothing.

    Attributes:
        confidence: The least chance with which a recipe should meet the specs.
        costs: By source, what one run costs there.
    """

    inputs: Sequence[Input] = ()
    mixtures: Sequence[Mixture] = ()
    rules: Sequence[str] = ()
    results: Sequence[str] = ()
    quantities: Sequence[Quantity] = ()
    aims: Sequence[Aim] = ()
    confidence: float = 0.9
    costs: Mapping[str, float | None] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[str, Any], known: KnownColumns) -> "Question":
        """From the arguments of `suggest` or `optimize`. Every input and result gets a row."""
        inputs = _inputs(given, known)
        settable = [own.name for own in inputs]
        by_rule = {text: Mixture.in_rule(text, settable) for text in as_list(given.get("rule"))}
        quantities = [Quantity(*pair) for pair in given.get("define", {}).items()]
        results = list(known.results) if known.has_data else as_list(given.get("target"))
        others = [*settable, *known.others, *(own.name for own in quantities)]
        aims = _aims(given, [*results, *others], settable)
        if not known.has_data:
            named = (aim.what for aim in aims if aim.what.isidentifier() and aim.what != "p_spec")
            results = list(dict.fromkeys([*results, *(n for n in named if n not in others)]))
        aims += [Aim(name) for name in results if all(aim.what != name for aim in aims)]
        place = {name: k for k, name in enumerate(results)}
        return cls(
            inputs,
            [mixture for mixture in by_rule.values() if mixture is not None],
            [text for text, mixture in by_rule.items() if mixture is None],
            results,
            quantities,
            sorted(aims, key=lambda aim: place.get(aim.what, len(place))),
            given.get("confidence", cls.confidence),
            dict.fromkeys(known.sources)
            | {_in_full(name, known.sources): own for name, own in given.get("cost", {}).items()},
        )

    def completed(self, known: KnownColumns) -> "Question":
        """With a row for each of these columns, and none that is blank and about another."""
        blank, names_known = Question.of({}, known), [*known.input_names, *known.results]
        inputs = {own.name: own for own in blank.inputs}
        inputs |= {own.name: own for own in self.inputs if own.arguments()}
        aims = [own for own in self.aims if own.what in names_known or not own.asks_nothing]
        aims += [own for own in blank.aims if all(own.what != aim.what for aim in aims)]
        return replace(self, inputs=list(inputs.values()), results=blank.results, aims=aims)

    def arguments(self) -> dict[str, Any]:
        """Of both workflows, each empty if nothing is said. It takes a form with no `problems`."""
        entries = {own.name: own.arguments() for own in self.inputs if own.name}
        found = dict[str, Any]()
        for key in _BY_INPUT:
            by_name = {name: own[key] for name, own in entries.items() if key in own}
            found[key] = by_name if key in (*OF_THE_SPACE, "x_std") else list(by_name)
        sums = [own.rule for own in self.mixtures if own.parts]
        aims = [aim for aim in self.aims if aim.what]
        return found | {
            "rule": [*sums, *(text.strip() for text in self.rules if text.strip())],
            "target": [name for name in self.results if name],
            "define": {own.name: own.formula.strip() for own in self.quantities if own.name},
            "maximize": [aim.label for aim in aims if aim.direction == "maximize"],
            "minimize": [aim.label for aim in aims if aim.direction == "minimize"],
            "match": {aim.label: aim.value for aim in aims if aim.direction == "match"},
            "spec": {aim.label: aim.spec for aim in aims if aim.spec is not None},
            "confidence": self.confidence,
            "cost": {name: own for name, own in self.costs.items() if own is not None},
        }

    def spellings(self) -> dict[str, str]:
        """By input, how a formula can name it: without its unit, if that leaves it distinct."""
        inputs = [own.name for own in self.inputs]
        known, found = [*inputs, *self.results, *(own.name for own in self.quantities)], {}
        for name in inputs:
            stem = names.stem(name)
            found[name] = typed_name(stem if names.matches(stem, known) == [name] else name)
        return found

    def for_a_search(self) -> dict[str, Any]:
        """The arguments of `optimize` that say anything."""
        given = self.arguments().items()
        return {key: own for key, own in given if own and key not in OF_A_CAMPAIGN}


def _in_full(typed: str, known: Sequence[str]) -> str:
    """A name that means no one column stays as it was typed, so that it can be corrected."""
    return found[0] if len(found := names.matches(typed, known)) == 1 else typed


def _text(value: Any) -> str:
    return value if isinstance(value, str) else number_as_text(value)


def _inputs(given: Mapping[str, Any], known: KnownColumns) -> list[Input]:
    rows = {
        own.name: Input(own.name, "choices" if own.categories else "range") for own in known.inputs
    }
    for key in _BY_INPUT:
        entries = given.get(key) or {}
        if not isinstance(entries, Mapping):
            entries = dict.fromkeys(as_list(entries), True)
        for typed, value in entries.items():
            # With no data, `vary` and `fix` give the names, one of which may start another.
            is_new = not known.has_data and key in ("vary", "fix")
            name = typed if is_new else _in_full(typed, list(rows))
            rows[name] = replace(rows.get(name, Input(name)), **_fields(key, value))
    return list(rows.values())


def _fields(key: str, value: Any) -> dict[str, Any]:
    """Those of an `Input` that its entry in this argument sets."""
    match key:
        case "vary" if is_range(value):
            return {"way": "range", "low": value[0], "high": value[1]}
        case "vary":
            return {"way": "choices", "choices": list(map(_text, value))}
        case "fix":
            return {"way": "fixed", "value": _text(value)}
        case "log" | "linear":
            return {"scale": key}
        case "x_std":
            return {"error": _text(value)}
    return {key: value}


def _aims(given: Mapping[str, Any], known: Sequence[str], inputs: Sequence[str]) -> list[Aim]:
    said: list[tuple[str, dict[str, Any]]] = [
        (typed, {"direction": direction})
        for direction in ("maximize", "minimize")
        for typed in as_list(given.get(direction))
    ]
    for typed, value in given.get("match", {}).items():
        said.append((typed, {"direction": "match", "value": value}))
    for typed, spec in given.get("spec", {}).items():
        is_outcome = isinstance(spec, bool)
        said.append((typed, {"passes": spec} if is_outcome else {"low": spec[0], "high": spec[1]}))
    rows = dict[str, Aim]()
    for typed, fields in said:
        name = split_conditions(typed, known)
        at = {_in_full(column, inputs): _text(value) for column, value in name.at}
        aim = Aim(_in_full(name.typed, known), at)
        rows[aim.label] = replace(rows.get(aim.label, aim), **fields)
    return list(rows.values())
