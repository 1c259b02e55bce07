"""Which methods `fit` runs, given its flags and its table."""

import math

from sklearn.utils import get_tags

from halfwidth.cli.flags import FitOptions
from halfwidth.cli.methods import METHODS, method_named
from halfwidth.core import dispatch
from halfwidth.core.arguments import generator
from halfwidth.core.arrays import Estimator
from halfwidth.core.errors import InputError
from halfwidth.tables.dataset import Dataset
from halfwidth.tables.roles import Roles


def main_method(options: FitOptions, roles: Roles) -> str:
    """The method to save. It is refused if it would ignore something that a flag states."""
    usual = "noisy-input-gp" if roles.x_std else "surrogate" if roles.y_std is None else "gp"
    method = usual if options.method is None else method_named(options.method, "--method")
    for flag, argument, given in (
        ("--x-std", "x_std", bool(roles.x_std)),
        ("--y-std", "y_std", roles.y_std is not None),
        ("--min or --max", "bounds", roles.bounds != (None, None)),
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
    if argument == "bounds":
        return argument in model.get_params()
    return dispatch.route(model, argument) is not None


def takes_text(method: str) -> bool:
    return bool(get_tags(METHODS[method].build()).input_tags.string)


def models(
    method: str, rivals: list[str] | None, data: Dataset, roles: Roles, seed: int
) -> dict[str, Estimator]:
    """Seeded and unfitted. With no `rivals` named, they are the usual ones that suit the table."""
    if (obstacle := _obstacle(method, data)) is not None:
        raise InputError(f"The method {method} {obstacle}. Mend or --ignore it, or use surrogate.")
    built = {}
    for name in [method, *(_usual(data) if rivals is None else rivals)]:
        built[name] = dispatch.seeded(METHODS[name].build(), generator(seed))
        if roles.bounds != (None, None) and _takes(name, "bounds"):
            built[name].set_params(bounds=roles.bounds)
    return built


def _obstacle(method: str, data: Dataset) -> str | None:
    takes = get_tags(METHODS[method].build()).input_tags
    for name, column in data.X.items():
        if column.dtype.kind == "O" and not takes.string:
            return f'takes no text, and "{name}" holds some'
        if column.isna().any() and not takes.allow_nan:
            return f'takes no empty cells, and "{name}" has some'
    return None


def _usual(data: Dataset) -> list[str]:
    chosen = []
    for name in (name for name, method in METHODS.items() if method.usual):
        slow = "is slow on this many rows" if len(data.y) > METHODS[name].quick_rows else None
        if (reason := _obstacle(name, data) or slow) is None:
            chosen.append(name)
        else:
            data.notes.append(f"Not compared by default: {name}, which {reason}.")
    return chosen
