"""What a user adds to a study besides its runs: related tables, and an equation for a result."""

import contextlib
import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.equations.formula import Formula
from halfwidth.tables.roles.equations import result_of
from halfwidth.workflows.studies.columns import ColumnReading

_SOURCE = "source"


@dataclass(frozen=True)
class Comparison:
    """Of a related table with the sheet.

    Attributes:
        columns: For each of its own, the sheet's column that it is taken for, or None.
        lacks: The sheet's inputs that it does not have.
        has_result: Whether it has any of the sheet's targets.
    """

    columns: dict[str, str | None]
    lacks: list[str]
    has_result: bool


def compared(related: Sequence[str], sheet: Sequence[ColumnReading]) -> Comparison:
    known = [column.name for column in sheet]
    found = {name: next(iter(names.matches(name, known, by_start=False)), None) for name in related}
    return Comparison(
        found,
        [name for name in inputs_among(sheet) if name not in found.values()],
        any(name in found.values() for name in targets_among(sheet)),
    )


def inputs_among(sheet: Sequence[ColumnReading]) -> list[str]:
    return [column.name for column in sheet if column.role in ("input", "covariate")]


def targets_among(sheet: Sequence[ColumnReading]) -> list[str]:
    return [column.name for column in sheet if column.role == "target"]


def source_with(
    source: Mapping[str, str] | None, data: Sequence[str], columns: Collection[str]
) -> Mapping[str, str] | None:
    """The argument `source` for these files, of which the first is the sheet with these columns.

    Unless the stated `source` is a column of the sheet, each file is a source by its own name.
    """
    if source and names.matches(next(iter(source)), list(columns)):
        return dict(source)
    if len(data) < 2:
        return None
    tried = itertools.chain([_SOURCE], (f"{_SOURCE} table {k}" for k in itertools.count(1)))
    name = next(name for name in tried if not names.matches(name, list(columns)))
    return {name: PurePosixPath(data[0]).stem}


def equation_of(arguments: Mapping[str, Any], target: str, targets: Sequence[str]) -> str | None:
    for text in arguments.get("equation", ()):
        with contextlib.suppress(InputError):
            if (Formula.target_of(text, targets) or targets[0]) != target:
                continue
        return str(text)  # One that cannot be read is shown for every target, to be mended.
    return None


def read_equation(
    text: str, target: str, sheet: Sequence[ColumnReading], constants: Collection[str]
) -> Formula:
    """`constants` are names that stand for constants, though they resemble a column's."""
    others = [c.name for c in sheet if c.role != "target" and c.name != target]
    return Formula.read(text, others, target, constants)


def with_equation(
    arguments: Mapping[str, Any], target: str, text: str, sheet: Sequence[ColumnReading]
) -> dict[str, Any]:
    """New whole values for a target's new equation. Empty text takes its equation away.

    The starts and the bounds are left with those of the other targets' equations alone.
    """
    targets = targets_among(sheet)
    old = equation_of(arguments, target, targets)
    kept = [own for own in arguments.get("equation", ()) if own != old]
    words = set(re.findall(r"\w+", " ".join(kept)))
    found: dict[str, Any] = {
        name: {k: own for k, own in arguments.get(name, {}).items() if _constant(k) in words}
        for name in ("start", "bound")
    }
    if not text.strip():
        unused = [] if kept else ["discrepancy", "relative"]
        return found | {"equation": kept} | dict.fromkeys(unused)
    # With its result named, it still says whose it is once the study has a second one.
    if result_of(text, [column.name for column in sheet]) is None:
        text = f"{spelling(target, [column.name for column in sheet])} = {text.strip()}"
    return found | {"equation": [*kept, text]}


def spelling(name: str, columns: Sequence[str]) -> str:
    """The shortest plain way to write a column in a formula."""
    stem = names.stem(name)
    is_enough = stem.isidentifier() and names.matches(stem, columns) == [name]
    return stem if is_enough else f"`{name}`"


def _constant(key: str) -> str:
    """A key may name one category of a constant, as "top[state=treated]" does."""
    return key.partition("[")[0].strip()
