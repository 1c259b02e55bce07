"""Sharing out what was said about the targets: an item that starts with TARGET= is for that one."""

from collections.abc import Sequence

from halfwidth.core import names, vectors
from halfwidth.core.errors import InputError
from halfwidth.tables.roles import Roles, TypedRoles
from halfwidth.tables.table import Table


def roles_by_target(table: Table, typed: TypedRoles) -> list[Roles]:
    """Where a target can have one value only, its own wins over one for all, and then the last."""
    targets = list(
        dict.fromkeys(
            table.find(target, "--target") for target in (*typed.targets, *table.replicates)
        )
    )
    if not targets:
        raise InputError("Name at least one target, with --target or --replicates.")

    def share(items: Sequence[str], flag: str) -> dict[str, list[str]]:
        return _shared(items, flag, targets, table.names)

    y_std, bounds = (
        share(typed.y_std, "--y-std"),
        bounds_by_target(typed.least, typed.most, targets),
    )
    rising = share(typed.increasing, "--increasing")
    falling = share(typed.decreasing, "--decreasing")
    return [
        Roles(
            target,
            typed.ignore,
            typed.group_by,
            typed.group_except,
            typed.x_std,
            y_std[target][-1] if y_std[target] else None,
            bounds[target],
            rising[target],
            falling[target],
            typed.keep_suspects,
            typed.time,
            typed.time_as_input,
            typed.keep,
        )
        for target in targets
    ]


def bounds_by_target(
    least: Sequence[str], most: Sequence[str], targets: Sequence[str]
) -> dict[str, tuple[float | None, float | None]]:
    low, high = _shared(least, "--min", targets, ()), _shared(most, "--max", targets, ())
    return {t: (_bound(low[t], "--min"), _bound(high[t], "--max")) for t in targets}


def _shared(
    items: Sequence[str], flag: str, targets: Sequence[str], columns: Sequence[str]
) -> dict[str, list[str]]:
    pairs = [_addressed(item, flag, targets, columns) for item in items]
    return {t: [v for to in (None, t) for name, v in pairs if name == to] for t in targets}


def _addressed(
    item: str, flag: str, targets: Sequence[str], columns: Sequence[str]
) -> tuple[str | None, str]:
    """The target that an item is for, or None for all of them, and its value."""
    if names.matches(item, columns) or (pair := names.assignment(item, targets)) is None:
        return None, item
    return names.resolve(pair[0], targets, flag, "target"), pair[1]


def _bound(values: Sequence[str], flag: str) -> float | None:
    if values and not vectors.is_number(values[-1]):
        raise InputError(f'{flag} takes a number such as 0.5, or TARGET=0.5; got "{values[-1]}".')
    return float(values[-1]) if values else None
