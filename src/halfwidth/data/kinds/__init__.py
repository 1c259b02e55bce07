"""The kinds of input. Each is one class in its own file, and one line here."""

import pkgutil

import pandas as pd

from halfwidth.data.kinds.base import Kind

_HOMES = [
    "block:Block",
    "source:Source",
    "duration:Duration",
    "date:Date",
    "molecule:Molecule",
    "category:Category",
    "number:Number",
]
KINDS: list[type[Kind]] = [pkgutil.resolve_name(f"{__name__}.{home}") for home in _HOMES]
"""In the order in which they are offered a column."""


def recognised(series: pd.Series) -> Kind:
    """The kind of a column that nobody has declared, before it has seen the values."""
    return next(kind for kind in KINDS if kind.recognises(series))()
