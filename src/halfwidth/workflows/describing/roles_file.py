"""A table's settled roles as arguments, and as a TOML file of them with the reasons as comments.

Every column is named in full, so that no rule has anything left to decide when they are read back.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from halfwidth.core import names, vectors
from halfwidth.core.messages import argument
from halfwidth.tables import standard_errors
from halfwidth.tables.reading import Reading
from halfwidth.tables.roles.declared_kinds import numbers_declared
from halfwidth.tables.roles.role import MODEL_INPUTS, PLAIN_INPUT, Role, Roles
from halfwidth.workflows.toml_text import as_toml, comment_lines, value_as_toml

_TITLES = {
    "target": "The results to model.",
    "keep": "The inputs that are set for each run.",
    "covariate": "The inputs that a model may use, but that nobody can set.",
    "block": "The blocks, whose rows share an offset.",
    "ignore": "The columns that are no inputs.",
}
_ARGUMENTS = {Role.TARGET: "target", Role.INPUT: "keep", Role.COVARIATE: "covariate"}


def arguments_of(roles: Roles, how: Reading) -> dict[str, Any]:
    return _given(
        {
            **_lists(roles),
            **_bounds(roles),
            **_source(roles),
            **_equations(roles),
            **_kinds(roles),
            **_reading(roles, how),
            **_for_fit(roles),
        }
    )


def text_of(roles: Roles, how: Reading) -> str:
    opening = (
        f"The role of each column of {roles.table.source}, as a config file for fit, describe and "
        "suggest.\nTo overrule a role, move the column's line to another list."
    )
    parts = ["".join(f"{line}\n" for line in comment_lines(opening))]
    parts += [_list_text(key, columns, roles) for key, columns in _lists(roles).items()]
    for heading, arguments in (
        ("# What the targets cannot pass.\n", _bounds(roles)),
        ("# The column that names each row's source, and the real one.\n", _source(roles)),
        ("# The equations, and what is known of their constants.\n", _equations(roles)),
        ("# The scales of inputs, and those that are whole numbers.\n", _kinds(roles)),
        ("# How the table is read.\n", _reading(roles, how)),
        ("# Only a fit has a use for these. describe reads them too.\n[fit]\n", _for_fit(roles)),
    ):
        if given := _given(arguments):
            parts.append(heading + as_toml(given))
    return "\n".join(parts)


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that say nothing. A header of 0 says that there is none."""
    return {
        name: value
        for name, value in arguments.items()
        if value is not None and value not in ([], {})
    }


def _lists(roles: Roles) -> dict[str, list[str]]:
    """The columns of time, groups and errors are ignored too: a search has no such arguments."""
    found = {key: list[str]() for key in _TITLES}
    for name, decision in roles.columns.items():
        if decision.role not in (Role.BLOCK, Role.SOURCE):
            found[_ARGUMENTS.get(decision.role, "ignore")].append(name)
    for name, kind in roles.blocks.items():
        found["block"].append(":".join([name, *kind.within]) if name in roles.columns else name)
    return found | {"target": roles.targets}


def _list_text(key: str, columns: Sequence[str], roles: Roles) -> str:
    lines = [f"# {_TITLES[key]}", f"{key} = ["]
    doubts = {
        f.column: f.message for f in roles.findings if f.column in roles.having(*MODEL_INPUTS)
    }
    for name in columns:
        decision = roles.columns.get(name, PLAIN_INPUT)
        remark = f"It {decision.reason}." if decision.reason else ""
        if key == "ignore":
            remark = f"{decision.role.value.capitalize()}: it {decision.reason}."
        remark = " ".join([*remark.split(), *doubts.get(name, "").split()])
        lines.append("  ".join([f"    {value_as_toml(name)},", *comment_lines(remark)]))
    return "\n".join([*lines, "]\n"])


def _bounds(roles: Roles) -> dict[str, Any]:
    return {
        name: {t: own.bounds[k] for t, own in roles.about.items() if own.bounds[k] is not None}
        for k, name in enumerate(("min", "max"))
    }


def _source(roles: Roles) -> dict[str, Any]:
    return {"source": {name: kind.real for name, kind in roles.source.items()}}


def _equations(roles: Roles) -> dict[str, Any]:
    declared = roles.declared
    return {
        "equation": list(declared.equation),
        "start": dict(declared.start),
        "bound": dict(declared.bound),
        "discrepancy": declared.discrepancy,
        "relative": declared.relative,
    }


def _kinds(roles: Roles) -> dict[str, Any]:
    """What was stated. A model obeys a stated scale, and so an inferred one is left unstated."""
    kinds = numbers_declared(roles.declared, roles.having(*MODEL_INPUTS))
    return {
        "log": [name for name, kind in kinds.items() if kind.log],
        "linear": [name for name, kind in kinds.items() if kind.log is False],
        "whole": [name for name, kind in kinds.items() if kind.whole],
        "molecule": list(roles.molecules),
        "descriptors": {
            name: Path(source).as_posix()
            for name, source in roles.declared.descriptors.items()
            if isinstance(source, str | os.PathLike)
        },
        "numeric": list(roles.declared.numeric),
    }


def _reading(roles: Roles, how: Reading) -> dict[str, Any]:
    """What was stated. What the file itself shows is found again, and may differ in the next."""
    layout = ("sheet", "encoding", "separator", "header", "decimal", "dates")
    limits = (item.rpartition("=") for item in how.limits)
    return {
        **{name: getattr(how, name) for name in layout},
        "na": list(how.na),
        "text": [roles.table.as_typed.find(typed, argument("text")) for typed in how.text],
        "replicates": roles.table.replicates,
        "failed": list(how.failed),
        "limit": {word: float(value) for word, _, value in limits},
    }


def _for_fit(roles: Roles) -> dict[str, Any]:
    declared, table, inputs = roles.declared, roles.table, roles.having(*MODEL_INPUTS)

    def in_full(typed: Sequence[str], name: str) -> list[str]:
        return [names.resolve(own, inputs, argument(name), "input") for own in typed]

    def size(typed: str, name: str) -> float | str:
        column = standard_errors.column_named(typed, table, argument(name))
        return column or (float(typed) if vectors.is_number(typed) else typed)

    x_std = standard_errors.by_input(declared.x_std, inputs)
    y_std = {t: own.y_std for t, own in roles.about.items() if own.y_std is not None}
    return {
        "group_by": roles.group,
        "group_except": in_full(declared.group_except, "group_except"),
        "time": roles.time or declared.time,
        "time_as_input": declared.time_as_input or None,
        "x_std": {name: size(typed, "x_std") for name, typed in x_std.items()},
        "y_std": {target: size(typed, "y_std") for target, typed in y_std.items()},
        **{
            way: _given({t: in_full(getattr(own, way), way) for t, own in roles.about.items()})
            for way in ("increasing", "decreasing")
        },
        "keep_suspects": declared.keep_suspects or None,
    }
