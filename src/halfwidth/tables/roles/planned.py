"""The column in which the sheet of a planned study keeps what it was planned for.

A cell reads like "quadratic; without: fan^2; numbers: heat, fan; categories: oven; log: heat".
It starts with the terms as `LeastSquares` takes them. The lists say what the runs alone cannot
show: that oven 2 is no number, or that heats of 1, 2 and 3 are no counts.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.arrays import Array, Mask
from halfwidth.core.findings import quoted
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.number import Number
from halfwidth.data.terms import Term, as_typed, divides, split_list, terms_of, typed_name
from halfwidth.tables.roles.declared import Declared
from halfwidth.tables.roles.draft import Draft
from halfwidth.tables.roles.role import Role
from halfwidth.tables.table import Table

COLUMN = "planned terms"
_LISTS = "without", "numbers", "categories", "log", "whole"
_HEADING = re.compile(rf";\s*({'|'.join(_LISTS)}):")


@dataclass(frozen=True)
class PlanRecord:
    """What one such cell says.

    Attributes:
        terms: As they were typed.
        without: Terms that the plan left out, with all that contain them. A fixed input is one.
        numbers, categories: The plan's inputs, under the names that they had then.
        log, whole: The numbers whose logarithm the terms take, and those that must be whole.
    """

    terms: str
    without: Sequence[str] = ()
    numbers: Sequence[str] = ()
    categories: Sequence[str] = ()
    log: Sequence[str] = ()
    whole: Sequence[str] = ()

    @classmethod
    def read(cls, cell: str) -> "PlanRecord":
        terms, *rest = _HEADING.split(cell)
        lists = dict(zip(rest[::2], map(split_list, rest[1::2]), strict=True))
        without = lists.pop("without", [])
        plain = {heading: [item.strip("`") for item in own] for heading, own in lists.items()}
        return cls(terms.strip(), without, **plain)

    @property
    def cell(self) -> str:
        parts = [self.terms]
        for heading in (heading for heading in _LISTS if getattr(self, heading)):
            items = (
                self.without if heading == "without" else map(typed_name, getattr(self, heading))
            )
            parts.append(f"{heading}: {', '.join(items)}")
        return "; ".join(parts)

    @property
    def inputs(self) -> list[str]:
        return [*self.numbers, *self.categories]

    @property
    def factors(self) -> list[str]:
        """The inputs that the plan varied."""
        return [name for name in self.inputs if typed_name(name) not in self.without]

    def is_for(self, inputs: Sequence[str]) -> bool:
        """Whether the `terms` mean the same for these inputs. A cell may be typed without lists."""
        return not self.inputs or ({*self.inputs} == {*inputs} and not self.without)

    def products(self) -> list[list[str]]:
        """Each term, as the names of the inputs that it multiplies."""
        is_text = [name in self.categories for name in self.inputs]
        left_out = [terms_of(typed, self.inputs, is_text)[-1] for typed in self.without]
        return [
            [self.inputs[j] for j in term]
            for term in terms_of(self.terms, self.inputs, is_text)
            if not any(divides(own, term) for own in left_out)
        ]


@dataclass(frozen=True, eq=False)
class PlannedSheet:
    """A table, the `records` of the plans in it, and which of its rows are of one."""

    table: Table
    records: Sequence[PlanRecord]
    is_planned: Mask

    @classmethod
    def of(cls, table: Table) -> "PlannedSheet | None":
        if (name := column_among(table.names)) is None or table.is_empty(name):
            return None
        cells = pd.Series(table.text(name), dtype="string")
        records = [PlanRecord.read(cell) for cell in cells.dropna().unique()]
        return cls(table, records, cells.notna().to_numpy())

    def columns(self, heading: str) -> list[str]:
        """The table's columns that some record lists under this heading."""
        typed = (name for record in self.records for name in getattr(record, heading))
        return list(dict.fromkeys(filter(None, map(self._column, typed))))

    def summary(self) -> str:
        """The terms as they were asked for, and the scales."""
        text = ", ".join(dict.fromkeys(record.terms for record in self.records))
        if log := self.columns("log"):
            return f"{text}, with the logarithm of {quoted(names.short(log))}"
        return text

    def terms_for(self, inputs: Sequence[str]) -> list[str]:
        """The terms of all the plans. A further input, such as the weather, is in no product."""
        if all(record.is_for(inputs) for record in self.records):
            return list(dict.fromkeys(record.terms for record in self.records))
        places, found = {name: j for j, name in enumerate(inputs)}, list[Term]()
        for product in (product for record in self.records for product in record.products()):
            columns = [self._column(name) for name in product]
            if all(column in places for column in columns):
                found.append(tuple(sorted(places[column] for column in columns if column)))
        return as_typed(found, inputs)

    def with_scales(self, declared: Declared, inputs: Sequence[str]) -> Declared:
        """Each number is on the scale that it was planned on, unless its scale is declared."""
        stated, on_log = _named((*declared.log, *declared.linear), inputs), self.columns("log")
        free = {n: own for n, own in self._numbers(inputs).items() if n not in stated}
        log = [name for name, values in free.items() if name in on_log and (values > 0).all()]
        linear = [name for name in free if name not in on_log]
        return replace(declared, log=[*declared.log, *log], linear=[*declared.linear, *linear])

    def with_whole_numbers(
        self, kinds: Mapping[str, Kind], inputs: Sequence[str]
    ) -> dict[str, Kind]:
        """A plan's levels are round, so they say nothing on whether a number must be whole."""
        found, whole = dict(kinds), self.columns("whole")
        for name, values in self._numbers(inputs).items():
            if isinstance(kind := kinds.get(name, Number()), Number) and kind.whole is None:
                found[name] = replace(kind, whole=name in whole and not (values % 1).any())
        return found

    def _numbers(self, inputs: Sequence[str]) -> dict[str, Array]:
        """The values of the planned numbers among these inputs, without gaps."""
        table, found = self.table, {}
        for name in (name for name in self.columns("numbers") if name in inputs):
            if table.kind(name) == "number" and table.is_plain(name):
                values = table.numbers(name)
                found[name] = values[~np.isnan(values)]
        return found

    def _column(self, name: str) -> str | None:
        """A header may have gained a unit since, as "heat (°C)" has."""
        headers = self.table.names
        found = names.matches(name, headers, by_start=False) or [
            own for own in headers if names.fold(names.stem(own)) == names.fold(name)
        ]
        return found[0] if len(found) == 1 else None


def column_among(columns: Sequence[str]) -> str | None:
    return next(iter(names.matches(COLUMN, columns, by_start=False)), None)


def with_planned_categories(table: Table, declared: Declared) -> Table:
    """They are text even if they look like numbers, unless they are declared as numbers."""
    if (sheet := PlannedSheet.of(table)) is None:
        return table
    numbers = _named((*declared.log, *declared.linear, *declared.whole), table.names)
    return table.with_text(name for name in sheet.columns("categories") if name not in numbers)


def columns_of_a_plan(draft: Draft) -> None:
    """What a plan varied is an input, even if it is called "Day", or tells the result exactly."""
    if (name := column_among(draft.undecided())) is None:
        return
    draft.decide(name, Role.BOOKKEEPING, "says what the runs were planned for")
    if (sheet := PlannedSheet.of(draft.table)) is None:
        return
    for factor in sheet.columns("factors"):
        if factor in (*draft.undecided(), *draft.sought) and _varies(draft, factor):
            draft.decide(factor, Role.INPUT, "was varied by the plan")
            draft.sought = [other for other in draft.sought if other != factor]


def _varies(draft: Draft, name: str) -> bool:
    return (values := draft.values(name)) is not None and values.nunique() > 1


def _named(typed: Iterable[str], columns: Sequence[str]) -> list[str]:
    return [name for own in typed for name in names.matches(own, columns)]
