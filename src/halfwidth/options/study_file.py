"""Rewriting a study's TOML file, so that its comments, its order and its spelling stay."""

import tomllib
from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any

import tomlkit
from tomlkit.items import Array

from halfwidth.core.errors import InputError
from halfwidth.options import config
from halfwidth.options.commands import DESCRIBE, SUGGEST
from halfwidth.options.flags import Command, Flag
from halfwidth.options.goal_flags import GOAL_FLAGS
from halfwidth.options.space_flags import SPACE_FLAGS
from halfwidth.options.syntax import ByName, Many, Switch
from halfwidth.workflows.studies.layout import SECTION, SETTINGS
from halfwidth.workflows.toml_text import value_as_toml

EMPTY = f"""\
# The settings of a study. The app keeps your comments, and a command reads them with --config.
# The roles of the columns, what may be tried and the goal stand at the top, for every command.

[{SECTION}]

[fit]
out = "."
"""
_OF_A_STUDY = "fit", "describe", "update", "suggest", "optimize"
# For a fit the errors of inputs are those of measuring them, and for a search those of setting.
_DIFFERENT_IN_EACH = {"x_std", "out"}
_OF_COLUMNS = {flag.name for flag in DESCRIBE.flags} & {flag.name for flag in SUGGEST.flags}
_SHARED = (_OF_COLUMNS | {flag.name for flag in (*GOAL_FLAGS, *SPACE_FLAGS)}) - _DIFFERENT_IN_EACH


def as_filed(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Python values as a file has them, which JSON can hold too: a range is the text "0..1"."""
    return {name: _as_filed(value) for name, value in arguments.items()}


def is_unset(flag: Flag, value: Any) -> bool:
    """A header of 0 says that there is none, and "no" overrules a default, so those are values."""
    if isinstance(value, list | tuple | dict) or isinstance(flag.syntax, Switch):
        return not value
    return value is None


def with_data(text: str, files: Sequence[str] = ()) -> str:
    """The same file as a study's. Any `files` become its sheet and its related tables."""
    document = tomlkit.parse(text)
    section = document.setdefault(SECTION, tomlkit.table())
    if files:
        section["data"] = files[0] if len(files) == 1 else list(files)
    return tomlkit.dumps(document)


def changed(text: str, command: Command, changes: Mapping[str, Any]) -> str:
    """With whole new values for these arguments. One that is None or empty is taken out."""
    document = tomlkit.parse(with_data(text))
    for name, value in changes.items():
        flag = flag_of(command, name)
        name = flag.name
        # A section wins over the top, so a shared setting is changed wherever it stands.
        sections = _OF_A_STUDY if name in _SHARED else [command.name]
        parts = [*(document[own] for own in sections if own in document), document]
        places = [
            (part, key)
            for part in parts
            for key in list(part)
            if config.is_key_of(key, flag) and not (part is document and config.is_section(key))
        ]
        if is_unset(flag, value):
            for part, key in places:
                del part[key]
        elif name in _SHARED:
            for part, key in places:
                _assign(part, key, _as_filed(value))
            if not any(part is document for part, _ in places):
                document[name] = _item(_as_filed(value))
        elif places:
            _assign(*places[0], _as_filed(value))
        else:
            document.setdefault(command.name, tomlkit.table())[name] = _item(_as_filed(value))
    found = tomlkit.dumps(document)
    config.parsed(found, command, SETTINGS)
    return found


def added(
    command: Command, settings: Mapping[str, Any], advised: Mapping[str, Any]
) -> dict[str, Any]:
    """The whole values that follow from some advice: a list or a table gains its entries."""
    found: dict[str, Any] = {}
    for name, value in advised.items():
        flag = flag_of(command, name)
        before = settings.get(flag.name)
        if isinstance(flag.syntax, Many) and flag.name != "terms":
            found[flag.name] = list(dict.fromkeys([*(before or ()), *flag.syntax.texts(value)]))
        elif isinstance(flag.syntax, ByName) and isinstance(before, dict):
            if isinstance(value, str):
                value = flag.syntax.parse([value], flag.spelling)
            found[flag.name] = before | value if isinstance(value, dict) else value
        else:
            found[flag.name] = value
    return found


def flag_of(command: Command, name: str) -> Flag:
    for flag in command.flags:
        if config.is_key_of(name, flag):
            return flag
    raise InputError(f'There is no setting "{name}" for {command.name}.')


def _as_filed(value: Any) -> Any:
    try:
        return tomllib.loads(f"value = {value_as_toml(value)}")["value"]
    except TypeError as error:
        raise InputError(f"A setting cannot be {value!r}.") from error


def _item(value: Any) -> Any:
    """On one line, so that a new table does not become a section."""
    return tomlkit.value(value_as_toml(value))


def _assign(part: MutableMapping[str, Any], key: str, value: Any) -> None:
    """Entry by entry where that is possible, since each may have a comment of its own."""
    old = part[key]
    if old == value:
        return
    if isinstance(old, Array) and isinstance(value, list):
        kept = [item for item in old.unwrap() if item in value]
        if kept == value[: len(kept)]:
            for k in reversed(range(len(old))):
                if old[k] not in value:
                    del old[k]
            old.extend(map(_item, value[len(kept) :]))
            return
    if isinstance(old, tomlkit.items.Table) and isinstance(value, dict):
        for name in [name for name in old if name not in value]:
            del old[name]
        for name, own in value.items():
            if old.get(name) != own:
                old[name] = _item(own)
        return
    part[key] = _item(value)
