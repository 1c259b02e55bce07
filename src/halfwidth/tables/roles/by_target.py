"""Sharing out what was said about the targets: an item that starts with TARGET= is for that one."""

from collections.abc import Sequence
from dataclasses import dataclass

from halfwidth.core import names, vectors
from halfwidth.core.errors import InputError
from halfwidth.core.messages import argument
from halfwidth.tables.roles.declared import Declared
from halfwidth.tables.roles.equations import StatedEquation


@dataclass(frozen=True)
class AboutTarget:
    """What was declared that bears on one target's model. Columns are named as they were typed."""

    x_std: Sequence[str] = ()
    y_std: str | None = None
    bounds: tuple[float | None, float | None] = (None, None)
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()
    keep_suspects: bool = False
    equation: StatedEquation | None = None


def about_targets(
    declared: Declared, targets: Sequence[str], columns: Sequence[str]
) -> dict[str, AboutTarget]:
    """Where a target can have one value only, its own wins over one for all, and then the last."""
    if not targets:
        return {}
    least, most = (_shared(declared, name, targets, ()) for name in ("min", "max"))
    y_std, rising, falling = (
        _shared(declared, name, targets, columns) for name in ("y_std", "increasing", "decreasing")
    )
    return {
        target: AboutTarget(
            declared.x_std,
            y_std[target][-1] if y_std[target] else None,
            (_bound(least[target], "min"), _bound(most[target], "max")),
            rising[target],
            falling[target],
            declared.keep_suspects,
        )
        for target in targets
    }


def _shared(
    declared: Declared, name: str, targets: Sequence[str], columns: Sequence[str]
) -> dict[str, list[str]]:
    """For each target, the items of this argument that hold for all, and then its own."""
    pairs = [_addressed(item, name, targets, columns) for item in getattr(declared, name)]
    return {t: [v for to in (None, t) for own, v in pairs if own == to] for t in targets}


def _addressed(
    item: str, name: str, targets: Sequence[str], columns: Sequence[str]
) -> tuple[str | None, str]:
    """The target that an item is for, or None for all of them, and its value."""
    if names.matches(item, columns) or (pair := names.assignment(item, targets)) is None:
        return None, item
    return names.resolve(pair[0], targets, argument(name), "target"), pair[1]


def _bound(values: Sequence[str], name: str) -> float | None:
    if values and not vectors.is_number(values[-1]):
        raise InputError(argument(name) + f' takes a number such as 0.5; got "{values[-1]}".')
    return float(values[-1]) if values else None
