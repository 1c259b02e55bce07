"""The `inputs` argument, in which a user says what some of the columns are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeAlias

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.data.inputs import Inputs
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.block import Block
from halfwidth.data.kinds.source import Source

Declarations: TypeAlias = Mapping[Any, Kind] | None
"""Kinds by a column's name or position. Whatever is not named is inferred."""


def declared_kinds(given: Declarations, columns: Sequence[str]) -> dict[str, Kind]:
    """By each column's full name. Any unique start of a name will do.

    Only a nested block may have a name that no column has.
    """
    if given is None:
        return {}
    if isinstance(given, Inputs):
        return {name: kind for name, kind in given.items() if name in columns}
    if not isinstance(given, Mapping):
        raise InputError(f'inputs must be like {{"dose": hw.Number(log=True)}}; got {given!r}.')
    found: dict[str, Kind] = {}
    for key, kind in given.items():
        if isinstance(key, Integral) and 0 <= int(key) < len(columns):
            key = columns[int(key)]
        if isinstance(kind, Block) and kind.within:
            within = [names.resolve(own, columns, f'inputs: "{key}"') for own in kind.within]
            kind = replace(kind, within=within)
            name = next(iter(names.matches(str(key), columns, by_start=False)), str(key))
        else:
            name = names.resolve(str(key), columns, "inputs", "input")
        if not isinstance(kind, Kind):
            raise InputError(
                f'inputs: "{name}" needs a kind, such as hw.Number(log=True) or hw.Category(); '
                f"got {kind!r}."
            )
        if found.setdefault(name, kind) != kind:
            raise InputError(f'inputs says two different things about "{name}". Keep one.')
    return found


def without_blocks(given: Declarations) -> Declarations:
    """For a search, which asks about a real run in a new block whatever was declared."""
    if not isinstance(given, Mapping):
        return given
    return {name: kind for name, kind in given.items() if not isinstance(kind, Block | Source)}
