"""What can be chosen for a column, and the arguments that say so.

Each function takes the arguments of a fit, and gives new whole values for those that must change.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.tables.roles.role import Role
from halfwidth.workflows.arguments import as_list
from halfwidth.workflows.studies.formulas import renamed_in_formulas

AUTO = "auto"
FORGET = "forget"
"""In a remedy, it stands for taking some columns out of every setting."""


@dataclass(frozen=True)
class Choice:
    """The column is named in each of the `arguments`."""

    value: str
    label: str
    help: str
    arguments: tuple[str, ...] = ()


# A search has no arguments for groups and times, so those columns are also ignored.
ROLES = (
    Choice(AUTO, "Decide for me", "The role is found from the column's name and cells."),
    Choice(Role.INPUT, "Input", "You set it for each run.", ("keep",)),
    Choice(Role.TARGET, "Result to predict", "It is measured after a run.", ("target",)),
    Choice(
        Role.COVARIATE,
        "Known, but not set",
        "It is known before a run, but nobody chooses it, like the weather.",
        ("covariate",),
    ),
    Choice(Role.BLOCK, "Batch or day", "Runs with one value here share an offset.", ("block",)),
    Choice(
        Role.GROUP,
        "Same sample",
        "Rows with one value here belong together, and are tested together.",
        ("group_by", "ignore"),
    ),
    Choice(
        Role.TIME,
        "Time of the run",
        "The model is tested on later rows, and allows for drift.",
        ("time", "ignore"),
    ),
    Choice(Role.LEFT_OUT, "Left out", "No model uses it.", ("ignore",)),
)
KINDS = (
    Choice(AUTO, "Decide for me", "The kind is found from the column's cells."),
    Choice("linear", "Number", "Equal steps matter equally.", ("linear",)),
    Choice("log", "Number on a log scale", "Equal ratios matter equally.", ("log",)),
    Choice("whole", "Whole number", "A recipe has no fraction here.", ("whole",)),
    Choice("category", "Category", "Its values are labels, even if they are digits.", ("text",)),
    Choice("molecule", "Molecule", "Its cells are SMILES.", ("molecule",)),
)

_OF_ONE_COLUMN = "group_by", "time"
_ROLE_ARGUMENTS = tuple(dict.fromkeys(name for own in ROLES for name in own.arguments))
_KIND_ARGUMENTS = (*(name for own in KINDS for name in own.arguments), "numeric")
# These are refused for a column that is no input.
_OF_INPUTS = "log", "linear", "whole", "molecule", "cover", "group_except", "descriptors", "x_std"
_LISTS = {*_ROLE_ARGUMENTS, *_KIND_ARGUMENTS, *_OF_INPUTS, "maximize", "minimize", "per_batch"}
_BY_COLUMN = {"min", "max", "y_std", "source", "vary", "fix", "step", "spec", "match"}


def with_role(
    arguments: Mapping[str, Any], column: str, role: str, columns: Sequence[str]
) -> dict[str, Any]:
    choice, dropped = _chosen(ROLES, role), list(_ROLE_ARGUMENTS)
    if role not in (AUTO, Role.INPUT, Role.COVARIATE):
        dropped += _OF_INPUTS
    if role != Role.TARGET:
        dropped += ["numeric", "min", "max", "y_std"]
    found = _named_only_in(choice.arguments, dropped, arguments, column, columns)
    for name in (name for name in choice.arguments if name in _OF_ONE_COLUMN):
        # The column that had this role before is free for any again.
        if (before := arguments.get(name)) is not None and before != column:
            found["ignore"] = [own for own in found["ignore"] if own != before]
    if "time" in found and arguments.get("time_as_input"):
        found["time_as_input"] = None
    return found


def with_kind(
    arguments: Mapping[str, Any], column: str, kind: str, columns: Sequence[str]
) -> dict[str, Any]:
    """A result has no scale to choose, but 0 and 1 may be numbers and not a pass or a fail."""
    named = _chosen(KINDS, kind).arguments
    if stated_role(arguments, column, columns) == Role.TARGET and named:
        if kind != "linear":
            raise InputError("A result is a number, or a pass or a fail. The fit finds its scale.")
        named = ("numeric",)
    return _named_only_in(named, _KIND_ARGUMENTS, arguments, column, columns)


def stated_role(arguments: Mapping[str, Any], column: str, columns: Sequence[str]) -> str | None:
    for choice in ROLES[1:]:
        typed = as_list(arguments.get(choice.arguments[0]))
        if any(names.matches(own, columns) == [column] for own in typed):
            return choice.value
    return None


def as_advised(
    arguments: Mapping[str, Any], name: str, value: Any, columns: Sequence[str]
) -> dict[str, Any] | None:
    """A remedy that gives columns a role or a kind also takes away the one that they had.

    None for any other remedy.
    """
    meant = [names.matches(str(typed), columns) for typed in as_list(value)]
    if not meant or any(len(own) != 1 for own in meant):
        return None
    for among, choose in ((ROLES, with_role), (KINDS, with_kind)):
        for choice in (own for own in among[1:] if own.arguments[0] == name):
            found: dict[str, Any] = {}
            for [column] in meant:
                found |= choose({**arguments, **found}, column, choice.value, columns)
            return found
    return None


def taken_back(
    arguments: Mapping[str, Any], unwanted: Mapping[str, Any], columns: Sequence[str]
) -> dict[str, Any]:
    """Of each argument, the column that is `unwanted`, or with None all of it."""
    found: dict[str, Any] = {}
    for name, column in unwanted.items():
        if isinstance(column, str) and isinstance(arguments.get(name), list):
            found[name] = [t for t in arguments[name] if names.matches(t, columns) != [column]]
        else:
            found[name] = None
    return found


def missing_columns(arguments: Mapping[str, Any], columns: Sequence[str]) -> list[str]:
    """What the roles and kinds name, though it is no column. A target may name replicates."""
    known = [*columns, *(arguments.get("replicates") or ())]
    stated = (*_ROLE_ARGUMENTS, *_KIND_ARGUMENTS, *_OF_INPUTS)
    typed = (own for name in stated for own in as_list(arguments.get(name)))
    return [
        own
        for own in dict.fromkeys(typed)
        if own != "row" and not any(names.matches(part, known) for part in (own, *own.split(":")))
    ]


def without_names(arguments: Mapping[str, Any], typed: Iterable[str]) -> dict[str, Any]:
    gone = set(typed)
    return _rewritten(arguments, _LISTS | _BY_COLUMN, lambda own: None if own in gone else own)


def renamed(
    arguments: Mapping[str, Any], column: str, to: str | None, columns: Sequence[str]
) -> dict[str, Any]:
    """With None, the column is taken out."""

    def new_name(typed: str) -> str | None:
        return to if names.matches(typed, columns) == [column] else typed

    found = _rewritten(arguments, _LISTS | _BY_COLUMN, new_name)
    return found | renamed_in_formulas(arguments, column, to, columns)


def _chosen(choices: Sequence[Choice], value: str) -> Choice:
    for choice in choices:
        if choice.value == value:
            return choice
    raise InputError(f'"{value}" is not one of {", ".join(own.value for own in choices)}.')


def _named_only_in(
    wanted: Sequence[str],
    rivals: Iterable[str],
    arguments: Mapping[str, Any],
    column: str,
    columns: Sequence[str],
) -> dict[str, Any]:
    if column not in columns:
        raise InputError(f'The sheet has no column "{column}".')

    def is_this(typed: str) -> bool:
        return names.matches(typed, columns) == [column]

    others = [name for name in rivals if name not in wanted]
    found = _rewritten(arguments, others, lambda typed: None if is_this(typed) else typed)
    for name in wanted:
        before = as_list(arguments.get(name))
        if name in _OF_ONE_COLUMN:
            found[name] = column
        else:
            found[name] = before if any(map(is_this, before)) else [*before, column]
    return found


def _rewritten(
    arguments: Mapping[str, Any], among: Iterable[str], new_name: Callable[[str], str | None]
) -> dict[str, Any]:
    """Those of these arguments that change when each column in them gets its new name, or None."""
    found: dict[str, Any] = {}
    for name in (name for name in among if name in arguments):
        value = new = arguments[name]
        if isinstance(value, Mapping):
            keys = {key: key and new_name(key) for key in value}
            new = {keys[key]: own for key, own in value.items() if key is None or keys[key]}
        elif isinstance(value, list):
            new = [own for own in map(new_name, value) if own is not None]
        elif name in _OF_ONE_COLUMN:
            new = new_name(value)
        if new != value:
            found[name] = new
    return found
