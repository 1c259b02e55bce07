"""Finding a column from what a user typed."""

import difflib
import itertools
import re
from collections.abc import Callable, Sequence

from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted

# Judgements: the characters that fit on a plot's axis, and the likeness of a name with one typo.
_LONG_NAME, _LIKENESS = 24, 0.7


def fold(name: str) -> str:
    """A name without its case, its spacing or a leading apostrophe. An underscore is a space."""
    return "".join(name.casefold().replace("_", " ").split()).removeprefix("'")


def stem(name: str) -> str:
    """A name up to its first bracket, where a unit would begin, unless that leaves nothing."""
    return re.split(r"[(\[]", name)[0].strip() or name


def short(names: Sequence[str]) -> list[str]:
    """Names for sentences and plots: a long one loses its brackets if that leaves it distinct."""
    stems = [stem(name) for name in names]
    return [
        own if len(name) > _LONG_NAME and stems.count(own) == 1 else name
        for name, own in zip(names, stems, strict=True)
    ]


def apart_from(inputs: Sequence[str], results: Sequence[str]) -> list[str]:
    """An input with a result's name gets " (input)" added, and a number if that is taken too.

    In a table that has every result already, as an earlier output does, it is " (earlier)".
    """
    word = "earlier" if {"in_domain", "note"} <= {*inputs} & {*results} else "input"
    taken, header = {*results, *inputs}, []
    for name in inputs:
        numbered = (f"{name} ({word} {k})" for k in itertools.count(2))
        others = itertools.chain([f"{name} ({word})"], numbered)
        header.append(next(n for n in others if n not in taken) if name in results else name)
    return header


def matches(typed: str, names: Sequence[str], *, by_start: bool = True) -> list[str]:
    """The names that fit best: the same, else the same when folded, else starting with it."""
    key = fold(typed)
    rules: list[Callable[[str], bool]] = [
        lambda name: name == typed,
        lambda name: fold(name) == key,
        lambda name: by_start and bool(key) and fold(name).startswith(key),
    ]
    return next((found for rule in rules if (found := list(filter(rule, names)))), [])


def assignment(typed: str, names: Sequence[str]) -> tuple[str, str] | None:
    """NAME=VALUE as its two sides. Either may itself hold an equals sign, so `names` decide."""
    cuts = [(typed[:i].strip(), typed[i + 1 :].strip()) for i, c in enumerate(typed) if c == "="]
    if not (cuts := [cut for cut in cuts if all(cut)]):
        return None
    return next((cut for cut in cuts[::-1] if matches(cut[0], names)), cuts[0])


def resolve(typed: str, names: Sequence[str], where: str, noun: str = "column") -> str:
    """The one name that `typed` means. `where` opens the message if there is not exactly one."""
    found = matches(typed, names)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(where + f': "{typed}" could mean {quoted(found)}. Type more of the name.')
    starts = {fold(name)[: len(fold(typed)) + 1]: name for name in names}
    close = difflib.get_close_matches(fold(typed), starts, n=1, cutoff=_LIKENESS)
    hint = f'Did you mean "{starts[close[0]]}"?' if close else f"There are {quoted(names)}."
    raise InputError(where + f': there is no {noun} "{typed}". {hint}')
