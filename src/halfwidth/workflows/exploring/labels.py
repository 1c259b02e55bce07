"""A column's name as a label and a unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from halfwidth.core import names
from halfwidth.storage.model_file import Bundle
from halfwidth.tables.notation.units import as_read

# The last brackets of a name. A bare number in them tells two columns apart, and is no unit.
_BRACKETS = re.compile(
    r"(?P<stem>.*?\S)\s*(?:\((?!\d+\))(?P<round>(?:[^()]|\([^()]*\))+)\)|\[(?P<square>[^][]+)\])\s*"
)


@dataclass(frozen=True)
class Label:
    """The `text` is short and has no unit in it. The `unit` is empty if it is not known."""

    text: str
    unit: str


def labels_of(columns: Sequence[str], bundle: Bundle) -> list[Label]:
    """Columns that differ only in their brackets keep those in their labels."""
    found = [_BRACKETS.fullmatch(name) for name in columns]
    stems = [own["stem"] if own else name for name, own in zip(columns, found, strict=True)]
    texts, units, of_cells = [], [], as_read(bundle.units or {})
    for name, stem, own in zip(columns, stems, found, strict=True):
        if own and stems.count(stem) == 1:
            texts.append(stem)
            units.append((own["round"] or own["square"]).strip())
        else:
            texts.append(name)
            units.append(of_cells.get(name, ""))
    return [Label(*own) for own in zip(names.short(texts), units, strict=True)]
