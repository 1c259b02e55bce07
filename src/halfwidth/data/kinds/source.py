"""Where a row came from: the real process, or a related one such as a simulator."""

import difflib
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import pandas as pd

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.data.kinds.base import Column
from halfwidth.data.kinds.category import Category

# A judgement: the likeness of two short labels that differ by one typing error, as "lba" and "lab".
_NEAR_MISS = 0.65


@dataclass(frozen=True, kw_only=True)
class Source(Category):
    """Says which rows are real, and which come from a simulator or a related study.

    It is no input, and nobody can set it. The default model learns each other source's offset,
    scale and likeness to the real results, and may find it unrelated. Only the real rows calibrate
    and test a model. A new row with an empty cell, or with no such column, is a real one.

    Args:
        real: The label of the real rows.
        allow_absent: Whether it is right that no row is real yet. That goes without saying if all
            the rows have one other label, or if the column is a categorical one that lists `real`.
            Otherwise a label that the column lacks is taken for a mistake.

    Examples:
        >>> hw.Source(real="lab").real
        'lab'
    """

    name: ClassVar[str] = "source"

    real: Any
    allow_absent: bool = False

    def __post_init__(self) -> None:
        if self.descriptors is not None:
            raise InputError("A Source takes no descriptors.")
        if not pd.api.types.is_scalar(self.real) or pd.isna(self.real) or self.real == "":
            raise InputError(
                f'A Source needs the label of the real rows, as in real="lab"; got {self.real!r}.'
            )
        object.__setattr__(self, "real", self._level(self.real))

    @classmethod
    def recognises(cls, series: pd.Series) -> bool:
        """Only the user can say which rows are real."""
        return False

    @property
    def others(self) -> list[str]:
        """The labels of the other sources, in the order of the alphabet."""
        return [level for level in self.levels if level != self.real]

    @property
    def real_count(self) -> int:
        """How many of the training rows are real."""
        return int(dict(zip(self.levels, self.counts, strict=True)).get(self.real, 0))

    def _learnt(self, known: Column) -> Self:
        """`real` is then spelt as in the column."""
        found = super()._learnt(known)
        return replace(found, real=found.typed(self.real, ""))

    def require_real(self, listed: list[str], where: str) -> None:
        """Refuse a `real` that is probably a mistake. The column's type lists those `listed`."""
        alike = [level for level in self.levels if names.fold(level) == names.fold(self.real)]
        if len(alike) > 1:
            raise InputError(
                f"{where} has {quoted(alike)}, which differ only in spelling, and one of them "
                "marks the real rows. Spell them alike, or give the other source another name."
            )
        if alike or self.allow_absent or self.real in listed:
            return
        folded = {names.fold(level): level for level in self.levels}
        close = difflib.get_close_matches(names.fold(self.real), folded, n=1, cutoff=_NEAR_MISS)
        close += [key for key in folded if key.startswith(names.fold(self.real))]
        lacking = (
            f'{where} has no row of the real source "{self.real}". It has {quoted(self.levels)}.'
        )
        if close:
            raise InputError(f'{lacking} Did you mean "{folded[close[0]]}"?')
        if len(self.levels) > 1:
            raise InputError(
                f"{lacking} Name one of those. If no real run has been made yet, add a row of "
                f'"{self.real}" with an empty result to the sheet, or in Python give '
                f'hw.Source(real="{self.real}", allow_absent=True).'
            )
