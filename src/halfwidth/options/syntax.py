"""How the values of flags are written. Each syntax goes from text to a Python value and back."""

import csv
import math
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from halfwidth.core.errors import InputError
from halfwidth.workflows.toml_text import is_range, number_as_text, range_as_text

_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_OUTCOMES = {"pass": True, "yes": True, "true": True, "fail": False, "no": False, "false": False}


def _as_text(value: Any) -> str:
    return number_as_text(value) if isinstance(value, numbers.Real) else str(value)


@dataclass(frozen=True)
class Value:
    """One value. `parse` takes the text, and the words with which a complaint should open."""

    parse: Callable[[str, str], Any]
    text: Callable[[Any], str] = _as_text


def _number(text: str, where: str) -> float:
    if ":" in text:
        from halfwidth.tables.notation.durations import in_seconds  # It imports NumPy.

        text = in_seconds(text)
    try:
        return float(text)
    except ValueError:
        hint = "Write it with a decimal point, and no comma or unit."
        raise InputError(f'{where}: "{text.strip()}" is not a number. {hint}') from None


def number(least: float, most: float) -> Value:
    def parse(text: str, where: str) -> float:
        if not least <= (found := _number(text, where)) <= most:
            raise InputError(f"{where}: it must be from {least:g} to {most:g}.")
        return found

    return Value(parse)


def whole(least: float = -math.inf, most: float = math.inf) -> Value:
    def parse(text: str, where: str) -> int:
        try:
            found = int(text)
        except ValueError:
            raise InputError(f'{where}: "{text.strip()}" is not a whole number.') from None
        if not least <= found <= most:
            allowed = f"{least} or more" if math.isinf(most) else f"from {least} to {most}"
            raise InputError(f"{where}: it must be {allowed}.")
        return found

    return Value(parse)


def _size(text: str, where: str) -> float | str:
    if text.strip().isdecimal():
        return int(text)
    return float(text) if _PLAIN_NUMBER.fullmatch(text.strip()) else text


def _range(text: str, where: str) -> tuple[float | None, float | None]:
    if len(ends := text.split("..")) != 2 or "..." in text or text == "..":
        raise InputError(f"{where}: a range is LOW..HIGH, of which one end may be left out.")
    low, high = (_number(end, where) if end.strip() else None for end in ends)
    return low, high


def _range_text(ends: Any) -> str:
    return ends if isinstance(ends, str) else range_as_text(ends)


def _spec(text: str, where: str) -> tuple[float | None, float | None] | bool:
    word = text.strip().lower()
    return _OUTCOMES[word] if word in _OUTCOMES else _range(text, where)


def _spec_text(spec: Any) -> str:
    if isinstance(spec, bool):
        return "pass" if spec else "fail"
    return _range_text(spec)


def _yes_or_no(text: str, where: str) -> bool:
    if (word := text.strip().lower()) in ("true", "t", "yes", "y", "on", "1"):
        return True
    if word in ("false", "f", "no", "n", "off", "0"):
        return False
    raise InputError(f'{where} is true or false; got "{text}".')


def _range_or_choices(text: str, where: str) -> Any:
    """A tuple for a range, and a list for choices. A choice with a comma in it goes in quotes."""
    if ".." in text and not text.startswith('"'):
        return _range(text, where)
    return [choice.strip() for choice in next(csv.reader([text], skipinitialspace=True))]


def _range_or_choices_text(value: Any) -> str:
    if isinstance(value, str) or is_range(value):
        return _range_text(value)
    texts = list(map(_as_text, value))
    if any(re.search(r'[,"]|\.\.', text) for text in texts):
        texts = ['"' + text.replace('"', '""') + '"' for text in texts]
    return ",".join(texts)


def _words_text(words: Any) -> str:
    return words if isinstance(words, str) else ",".join(map(_as_text, words))


TEXT = Value(lambda text, where: text)
FORMULA = Value(lambda text, where: text)
NUMBER = Value(_number)
SIZE = Value(_size)
"""A number where it is one. A percentage, a duration or a column's name stays text."""
YES_OR_NO = Value(_yes_or_no, lambda value: "yes" if value else "no")
RANGE = Value(_range, _range_text)
SPEC = Value(_spec, _spec_text)
"""A range, or True for "pass" and False for "fail"."""
RANGE_OR_CHOICES = Value(_range_or_choices, _range_or_choices_text)
WORDS = Value(lambda text, where: [word.strip() for word in text.split(",")], _words_text)
"""A list, with commas between its items."""


class Syntax:
    """How all the uses of one flag make up one argument."""

    is_repeatable: ClassVar[bool] = True

    def parse(self, texts: Sequence[str], flag: str) -> Any:
        """The argument, from the text that follows each use of the `flag`."""
        raise NotImplementedError

    def texts(self, value: Any) -> list[str]:
        """The text for each use of the flag that would give this argument."""
        raise NotImplementedError


@dataclass(frozen=True)
class Switch(Syntax):
    """A flag that is followed by no text. In a file it is true or false."""

    is_repeatable = False

    def parse(self, texts: Sequence[str], flag: str) -> bool:
        return _yes_or_no(texts[-1], flag)

    def texts(self, value: Any) -> list[str]:
        return []


@dataclass(frozen=True)
class One(Syntax):
    value: Value = TEXT
    is_repeatable = False

    def parse(self, texts: Sequence[str], flag: str) -> Any:
        return self.value.parse(texts[-1], f"{flag} {texts[-1]}")

    def texts(self, value: Any) -> list[str]:
        return [self.value.text(value)]


@dataclass(frozen=True)
class Many(Syntax):
    """A list of texts, with one item for each use."""

    def parse(self, texts: Sequence[str], flag: str) -> list[str]:
        return list(texts)

    def texts(self, value: Any) -> list[str]:
        return list(map(_as_text, _items(value)))


@dataclass(frozen=True)
class ByName(Syntax):
    """A dict, with one NAME=VALUE for each use.

    Attributes:
        form: What the flag takes, for a complaint.
        name_is_optional: Whether a bare VALUE holds for every name. It is then the whole argument,
            or beside others the entry under None.
        repeats: What a second value for a name does: it is "refused", it "replaces" the first, or
            it "adds" to a list.
    """

    value: Value
    form: str
    name_is_optional: bool = False
    repeats: str = "refused"

    def parse(self, texts: Sequence[str], flag: str) -> Any:
        found: dict[str | None, Any] = {}
        for text in texts:
            name, rest = self._sides(text, flag)
            value = self.value.parse(rest, f"{flag} {text}")
            if self.repeats == "refused" and name in found:
                raise InputError(f'{flag} is given twice for "{name}".')
            found[name] = [*found.get(name, []), value] if self.repeats == "adds" else value
        return found[None] if list(found) == [None] else found

    def texts(self, value: Any) -> list[str]:
        texts = []
        for name, own in self.entries(value).items():
            for item in _items(own) if self.repeats == "adds" else [own]:
                text = self.value.text(item)
                texts.append(text if name is None else f"{name}={text}")
        return texts

    def entries(self, value: Any) -> Mapping[str | None, Any]:
        return value if isinstance(value, Mapping) else {None: value}

    def _sides(self, text: str, flag: str) -> tuple[str | None, str]:
        """Either side may hold an equals sign itself, as the names OD=600 and "dose (n=3)" do.

        Only the columns can settle that. The last possible sign is taken, so that two names never
        become one, and a workflow can put the sides together again.
        """
        if isinstance(text, Entry):
            return text.name, text.value
        cuts = [k for k, mark in enumerate(text) if mark == "=" and _is_a_cut(text, k)]
        if self.value is WORDS or self.value is FORMULA:  # The name is the user's own choice.
            cuts = cuts[:1]
        elif self.value is RANGE_OR_CHOICES and (in_list := re.search(r',|(?<==)"', text)):
            cuts = [k for k in cuts if k < in_list.start()] or cuts[:1]
        if cuts:
            return text[: cuts[-1]].strip(), text[cuts[-1] + 1 :].strip()
        if self.name_is_optional:
            return None, text
        raise InputError(f'{flag} takes {self.form}; got "{text}".')


class Entry(str):
    """NAME=VALUE whose two sides are known, as those in a table of a file are."""

    name: str
    value: str

    def __new__(cls, name: str, value: str) -> "Entry":
        entry = super().__new__(cls, f"{name}={value}")
        entry.name, entry.value = name, value
        return entry


def _is_a_cut(text: str, place: int) -> bool:
    before, after = text[:place].strip(), text[place + 1 :].strip()
    if not before or not after:
        return False
    # "strength>=40" is a comparison, and no name that ends in ">".
    if before[-1] in "<>" and before.count("<") != before.count(">"):
        return False
    return not any(
        before.count(opening) > before.count(closing) and closing in after
        for opening, closing in ("()", "[]")
    )


def _items(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) or not hasattr(value, "__len__") else list(value)
