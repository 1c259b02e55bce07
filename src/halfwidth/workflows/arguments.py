"""The kinds of argument that workflows share, and their forms inside the library."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import pandas as pd

from halfwidth.tables.formats.frames import is_frame
from halfwidth.tables.reading import Reading
from halfwidth.tables.roles.declared import Declared

File: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = File | pd.DataFrame
"""A table. A polars frame will do too, and the name "-" stands for standard input."""
Sources: TypeAlias = Source | Sequence[Source]
Names: TypeAlias = str | Sequence[str]
"""One text or several. For a column, any unique start of its name will do."""
Range: TypeAlias = tuple[float | None, float | None]
"""(low, high), with None for an open end."""
Size: TypeAlias = float | str
"""A standard error: a number, a percentage of the reading such as "2%", or a column's name."""
Span: TypeAlias = float | str
"""A length of time: text such as "2d" or "8h" between dates, and else a number."""


class ReadingArguments(TypedDict, total=False):
    """What a file may leave open. See `read_table`."""

    na: str | float | Sequence[str | float]
    text: Names
    sheet: str
    encoding: str
    separator: str
    header: int
    decimal: str
    dates: str


class ResultArguments(ReadingArguments, total=False):
    """The same, and what a column of results may hold besides numbers. See `read_dataset`."""

    replicates: Mapping[str, Names]
    failed: Names
    limit: Mapping[str, float]


class KindArguments(TypedDict, total=False):
    """The inputs with a log scale, those with a linear one, and those that are whole numbers."""

    log: Names
    linear: Names
    whole: Names


class ColumnArguments(ResultArguments, KindArguments, total=False):
    """The same, and what the columns are for. A bound is for every target, or a dict by target."""

    ignore: Names
    keep: Names
    covariate: Names
    molecule: Names
    descriptors: Mapping[str, Source]
    block: Names
    source: Mapping[str, str | float]
    equation: Names
    start: Mapping[str, float]
    bound: Mapping[str, Range]
    discrepancy: bool
    relative: bool
    numeric: Names
    min: float | Mapping[str | None, float]
    max: float | Mapping[str | None, float]


class RoleArguments(ColumnArguments, total=False):
    """The same, and what only a fit has a use for. From `y_std` on, a dict may name the targets."""

    group_by: str
    group_except: Names
    time: str
    time_as_input: bool
    keep_suspects: bool
    x_std: Mapping[str, Size]
    y_std: Size | Mapping[str | None, Size]
    increasing: Names | Mapping[str | None, Names]
    decreasing: Names | Mapping[str | None, Names]


def as_list(given: Any) -> list[Any]:
    """The items of an argument that may be None, one item or several."""
    if given is None:
        return []
    if isinstance(given, str) or is_frame(given) or not hasattr(given, "__len__"):
        return [given]
    return list(given)


def files_among(*given: Any) -> list[str]:
    """The files among some sources and models, none of which an output may replace."""
    each = (one for own in given for one in (own if isinstance(own, list | tuple) else [own]))
    return [os.fspath(one) for one in each if isinstance(one, str | os.PathLike)]


def assignments(by_name: Mapping[str, Any] | None) -> list[str]:
    """Each entry as NAME=VALUE, which is how the model file and `tables` keep them."""
    return [f"{name}={value}" for name, value in (by_name or {}).items()]


def reading_of(given: Mapping[str, Any]) -> Reading:
    """From the `ResultArguments` among some arguments, and any `source`."""
    own = {*ResultArguments.__optional_keys__, "source"}
    return Reading.from_arguments(**{name: given[name] for name in given if name in own})


def declared_of(target: Names | None, given: Mapping[str, Any]) -> Declared:
    """From the targets, and the `RoleArguments` among some arguments."""
    own = RoleArguments.__optional_keys__ - ResultArguments.__optional_keys__
    return Declared.from_arguments(target=target, **{n: given[n] for n in given if n in own})
