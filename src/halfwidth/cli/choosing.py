"""Which methods `fit` runs, given its flags and its table."""

import math
from typing import Any

from sklearn.utils import get_tags

from halfwidth.cli.flags import FitOptions
from halfwidth.cli.methods import METHODS
from halfwidth.core import dispatch, frames, names
from halfwidth.core.arguments import generator
from halfwidth.core.arrays import Estimator
from halfwidth.core.errors import InputError
from halfwidth.surrogate.directions import read_signs
from halfwidth.tables.dataset import Dataset
from halfwidth.tables.roles import Roles


def method_named(typed: str, flag: str) -> str:
    name = typed.strip().lower().replace("_", "-")
    if name not in METHODS:
        raise InputError(f'{flag}: there is no method "{typed}". There are {", ".join(METHODS)}.')
    return name


def compared(typed: str) -> list[str]:
    word = typed.strip().lower()
    if word in ("all", "none"):
        return list(METHODS) if word == "all" else []
    return [method_named(part, "--compare") for part in typed.split(",")]


def main_method(options: FitOptions, roles: Roles) -> str:
    """The method to save. It is refused if it would ignore something that a flag states."""
    default = "noisy-input-gp" if roles.x_std else "surrogate" if roles.y_std is None else "gp"
    default = "conditional-conformal" if options.cover else default
    method = default if options.method is None else method_named(options.method, "--method")
    for flag, argument, given in (
        ("--x-std", "x_std", bool(roles.x_std)),
        ("--y-std", "y_std", roles.y_std is not None),
        ("--min or --max", "bounds", roles.bounds != (None, None)),
        ("--increasing", "increasing", bool(roles.increasing)),
        ("--decreasing", "decreasing", bool(roles.decreasing)),
        ("--cover", "features", bool(options.cover)),
    ):
        if given and not _takes(method, argument):
            able = ", ".join(name for name in METHODS if _takes(name, argument))
            raise InputError(
                f"The method {method} cannot use {flag}. Leave that out, or give as --method one "
                f"that can: {able}."
            )
    low, high = roles.bounds
    if not (-math.inf if low is None else low) < (math.inf if high is None else high):
        raise InputError("--min and --max must be numbers, and --min the smaller.")
    return method


def _takes(method: str, argument: str) -> bool:
    model = METHODS[method].build()
    if argument in ("x_std", "y_std"):
        return dispatch.route(model, argument) is not None
    return argument in model.get_params()


def takes_text(method: str) -> bool:
    return bool(get_tags(METHODS[method].build()).input_tags.string)


def models(
    method: str, others: list[str] | None, data: Dataset, roles: Roles, options: FitOptions
) -> dict[str, Estimator]:
    """The unfitted, seeded models. If `others` is None, the defaults that suit the table join."""
    if (reason := _why_unsuitable(method, data)) is not None:
        raise InputError(f"The method {method} {reason}. Mend or --ignore it, or use surrogate.")
    built, stated = {}, _stated(data, roles)
    if options.cover:
        stated["features"] = [
            names.resolve(t, list(data.X), "--cover", "input") for t in options.cover
        ]
    if data.time is not None and dispatch.assumes_independence(METHODS[method].build()):
        data.notes.append(f"The method {method} takes no account of time. It is only tested by it.")
    for name in [method, *(_default_comparisons(data) if others is None else others)]:
        built[name] = dispatch.seeded(METHODS[name].build(), generator(options.seed))
        built[name].set_params(**{key: value for key, value in stated.items() if _takes(name, key)})
    return built


def _stated(data: Dataset, roles: Roles) -> dict[str, Any]:
    """What the flags say about the target, as settings. Directions are checked before any fit."""
    inputs, stated = list(data.X), dict[str, Any]()
    for argument, typed in (("increasing", roles.increasing), ("decreasing", roles.decreasing)):
        stated[argument] = tuple(names.resolve(t, inputs, f"--{argument}", "input") for t in typed)
        if stated[argument]:
            data.notes.append(
                f"Taken as {argument} in {frames.quoted(names.short(stated[argument]))}."
            )
    read_signs(stated["increasing"], stated["decreasing"], inputs, frames.columns(data.X))
    if roles.bounds != (None, None):
        stated["bounds"] = roles.bounds
    return stated | {"keep_suspects": roles.keep_suspects}


def _why_unsuitable(method: str, data: Dataset) -> str | None:
    takes = get_tags(METHODS[method].build()).input_tags
    for name, column in data.X.items():
        if column.dtype.kind == "O" and not takes.string:
            return f'takes no text, and "{name}" holds some'
        if column.isna().any() and not takes.allow_nan:
            return f'takes no empty cells, and "{name}" has some'
    return None


def _default_comparisons(data: Dataset) -> list[str]:
    chosen = []
    for name in (name for name, method in METHODS.items() if method.compared_up_to):
        slow = "is slow on this many rows" if len(data.y) > METHODS[name].compared_up_to else None
        if (reason := _why_unsuitable(name, data) or slow) is None:
            chosen.append(name)
        else:
            data.notes.append(f"Not compared by default: {name}, which {reason}.")
    return chosen
