"""A command's arguments from a TOML file. `workflows.toml_text.as_toml` writes such a file.

A file with the section [study] is a study's. Its `data` is the sheet, with any related tables after
it. Each command takes those keys at the top that it has a flag for, so that the roles, the space
and the goal are written once.
"""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.options.commands import COMMANDS
from halfwidth.options.flags import Command, Flag, Operand
from halfwidth.options.syntax import RANGE_OR_CHOICES, SPEC, WORDS, ByName, Entry, Many, One
from halfwidth.workflows.studies.layout import SECTION as STUDY

FLAG = "--config"
_MOST_BYTES = 1_000_000  # a judgement: a file of flags has a few thousand, and a table far more
_BACKSLASHES = (
    "In double quotes TOML reads a backslash as an escape, so that \\n is a new line. Write "
    '"results/new.csv", or put the text in single quotes.'
)
# An input either varies or is fixed, so naming it in one of these takes it out of the other.
_RIVALS = {"vary": ("vary", "fix"), "fix": ("vary", "fix")}
# The same for the roles of a column.
_ROLES = ("target", "keep", "covariate", "block", "ignore")


def read(path: str | os.PathLike[str], command: Command) -> dict[str, Any]:
    """The arguments for the command's workflow. The command's own section wins over the top."""
    return parsed(_content(Path(path)), command, path)


def parsed(text: str, command: Command, path: object) -> dict[str, Any]:
    """As `read`, from the file's text."""
    document = _document(text, path)
    sections = {key: document.pop(key) for key in COMMANDS if isinstance(document.get(key), dict)}
    found = {}
    if isinstance(document.get(STUDY), dict):
        data = _data(document.pop(STUDY), path)
        if not any(flag.name == "source" for flag in command.flags):
            data = data[:1]
        found = command.parse({"data": data, "files": data})
        document = {key: own for key, own in document.items() if not _is_anothers(key, command)}
    found |= _arguments(document, command, path)
    if command.previews in sections:
        theirs = _arguments(sections[command.previews], COMMANDS[command.previews], path)
        shared = {flag.name for flag in command.flags if not flag.is_path}
        found |= {name: value for name, value in theirs.items() if name in shared}
    return found | _arguments(sections.get(command.name, {}), command, path)


def data_of(text: str, path: object) -> list[str]:
    """The files that a study's section names: its sheet, and then any related tables."""
    section = _document(text, path).get(STUDY)
    return _data(section, path) if isinstance(section, dict) else []


def is_section(key: str) -> bool:
    return key == STUDY or key in COMMANDS


def is_key_of(key: str, flag: Flag) -> bool:
    return any(own and own.lstrip("-") in _spellings(key) for own in (flag.spelling, flag.short))


def _data(section: Mapping[str, Any], path: object) -> list[str]:
    if set(section) - {"data"}:
        raise InputError(f'{path}: [{STUDY}] takes only the name of the sheet, as data = "a.csv".')
    return _texts(section.get("data", []), Operand("data", "", is_list=True), f'{path}, "data"')


def _is_anothers(key: str, command: Command) -> bool:
    """A key that no command has is still refused, since it is probably a typo."""
    having = [own for own in COMMANDS.values() if _known(own).keys() & set(_spellings(key))]
    return bool(having) and command not in having


def _known(command: Command) -> dict[str, Flag | Operand]:
    known: dict[str, Flag | Operand] = {operand.name: operand for operand in command.operands}
    for flag in command.flags:
        known |= {own.lstrip("-"): flag for own in (flag.spelling, flag.short) if own}
    return known


def _arguments(part: Mapping[str, Any], command: Command, path: object) -> dict[str, Any]:
    known = _known(command)
    meant = {key: _meant(key, known, f"{path}, for {command.name}") for key in part}
    if len({own.name for own in meant.values()}) < len(meant):
        raise InputError(f"{path} gives one flag under two spellings: {', '.join(meant)}.")
    return command.parse(
        {own.name: _texts(part[key], own, f'{path}, "{key}"') for key, own in meant.items()}
    )


def merged(
    command: Command, filed: Mapping[str, Any], typed: Mapping[str, Any]
) -> tuple[dict[str, Any], list[Finding]]:
    """The arguments of a file with those that were typed beside it, and a note on each list lost.

    A typed NAME=VALUE replaces that name only. Any other typed flag replaces the whole argument.
    A column that is typed in one role loses any other that the file gives it. Typed values and
    typed candidates are taken as they are, whatever steps the file has.
    """
    found, notes = {**filed, **typed}, []
    by_name = {flag.name: flag.syntax for flag in command.flags if isinstance(flag.syntax, ByName)}
    for flag in (flag for flag in command.flags if flag.name in filed):
        name, syntax = flag.name, flag.syntax
        if isinstance(syntax, ByName) and syntax.repeats != "adds":
            rivals = [rival for rival in _RIVALS.get(name, [name]) if rival in typed]
            taken = {_folded(key) for own in rivals for key in by_name[own].entries(typed[own])}
            entries = {
                k: v for k, v in syntax.entries(filed[name]).items() if _folded(k) not in taken
            }
            if name in typed:
                entries |= syntax.entries(typed[name])
            found[name] = entries[None] if list(entries) == [None] else entries
        elif syntax.is_repeatable and found[name] != filed[name]:
            lost = "; ".join(syntax.texts(filed[name]))
            message = f"The typed {flag.spelling} replaces that of --config: {lost}."
            notes.append(Finding("config_replaced", message, "note"))
    if "step" in filed:
        found["step"] = _steps_left(found["step"], typed)
    columns = [column for role in _ROLES for column in filed.get(role, ())]
    recast = [names.matches(own, columns) for role in _ROLES for own in typed.get(role, ())]
    for role in (role for role in _ROLES if role in filed and role not in typed):
        found[role] = [column for column in filed[role] if [column] not in recast]
    return found, notes


def _steps_left(steps: Mapping[str, float], typed: Mapping[str, Any]) -> dict[str, float]:
    """Those that were typed, and those of the file that no typed list of values overrules."""
    lists = (name for name, values in typed.get("vary", {}).items() if isinstance(values, list))
    listed = {_folded(name) for name in lists}
    return {
        name: size
        for name, size in steps.items()
        if name in typed.get("step", ()) or not ("candidates" in typed or _folded(name) in listed)
    }


def _folded(name: str | None) -> str | None:
    return None if name is None else names.fold(name)


def _content(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decoded(file.read(_MOST_BYTES + 1), path)
    except OSError as error:
        raise InputError(f"--config: cannot open {path}: {error.strerror}.") from error


def decoded(content: bytes, path: object) -> str:
    if len(content) > _MOST_BYTES:
        raise InputError(f"--config: {path} is over 1 MB, too large for a file of flags.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"--config: {path} is not UTF-8, as TOML has to be.") from error


def _document(text: str, path: object) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = 'Text and ranges go in quotes, as in strength = "40..".'
        if re.search(r"Unescaped '\\'|Invalid hex value|Unicode scalar", str(error)):
            hint = _BACKSLASHES
        raise InputError(f"--config: {path} is not TOML: {error}. {hint}") from error


def _spellings(key: str) -> tuple[str, str]:
    """An underscore will do for a hyphen, and a plural for a flag that is repeated."""
    word = key.lower().replace("_", "-").lstrip("-")
    return word, word.removesuffix("s")


def _meant(key: str, known: Mapping[str, Flag | Operand], where: str) -> Flag | Operand:
    for spelling in _spellings(key):
        if spelling in known:
            return known[spelling]
    raise InputError(f'{where}: there is no flag "{key}". There are {", ".join(known)}.')


def _texts(value: Any, meant: Flag | Operand, where: str) -> list[str]:
    """What would be typed after each use of the flag."""
    syntax = meant.syntax if isinstance(meant, Flag) else Many() if meant.is_list else One()
    items = value if isinstance(value, list) else [value]
    if syntax.is_repeatable:
        texts = [text for item in items for text in _item_texts(item, syntax, where)]
    elif syntax == One(WORDS):
        texts = [",".join(_text(item, where) for item in items)]
    else:
        texts = [_text(value, where)]
    is_path = isinstance(meant, Operand) or meant.is_path
    if is_path and re.search(r"[\x00-\x1f]", "".join(texts)):
        raise InputError(f"{where} has a control character in a file's name. {_BACKSLASHES}")
    return texts


def _item_texts(item: Any, syntax: object, where: str) -> list[str]:
    if not isinstance(item, dict):
        return [_text(item, where)]
    return [
        Entry(name, text)
        for name, own in item.items()
        for text in _entry_texts(own, syntax, f"{where}, {name}")
    ]


def _entry_texts(value: Any, syntax: object, where: str) -> list[str]:
    """What follows NAME= for an entry of a table."""
    if not isinstance(value, list):
        return [_text(value, where)]
    texts = [_text(item, where) for item in value]
    kind = syntax.value if isinstance(syntax, ByName) else None
    is_pair = len(value) == 2 and all(isinstance(item, int | float) for item in value)
    if kind is SPEC and is_pair:
        return ["..".join(texts)]
    if kind is RANGE_OR_CHOICES and is_pair:
        raise InputError(
            f'{where}: write "{"..".join(texts)}" for a range, or "{",".join(texts)}" for just '
            "those two values."
        )
    if kind is RANGE_OR_CHOICES or kind is WORDS:
        return [kind.text(texts)]
    return texts


def _text(value: Any, where: str) -> str:
    if isinstance(value, dict | list):
        raise InputError(f"{where} takes one value here. A name with a dot in it goes in quotes.")
    return str(value)
