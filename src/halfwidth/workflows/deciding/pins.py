"""Recipes that someone has pinned, and their file, which `predict` takes as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.tables.reading import Reading
from halfwidth.tables.table import Table
from halfwidth.tables.writing import Column, Columns, encoded
from halfwidth.workflows.toml_text import number_as_text

FILE = "pins.csv"
MOST_PINS = 40  # a judgement: more than anyone compares side by side
_NAME = "pinned recipe"


@dataclass(frozen=True)
class Pin:
    """`row` has a value for each input of the model that it was pinned under."""

    name: str
    row: Mapping[str, str | float | None]

    @property
    def cells(self) -> dict[str, str]:
        """Its values as text, without those that are empty."""
        return {
            column: value if isinstance(value, str) else number_as_text(value)
            for column, value in self.row.items()
            if value is not None and value != ""
        }


def read(path: Path) -> list[Pin]:
    """Every value is text. A file that someone made without names gets numbers for them."""
    table = Table.read(str(path), Reading(header=1), may_be_empty=True, find_codes=False)
    cells = {name: _cells(table, name) for name in table.names}
    labels = cells.pop(_NAME, [None] * len(table))
    return [
        Pin(label or f"Recipe {k + 1}", {name: own[k] for name, own in cells.items() if own[k]})
        for k, label in enumerate(labels)
    ]


def _cells(table: Table, name: str) -> list[str | None]:
    """A spreadsheet may have saved the file with decimal commas."""
    echo = Column.echo(table, name, typed=False)
    return list(echo.values.to_pylist() if echo.had_commas else table.text(name))


def content(pins: Sequence[Pin]) -> bytes:
    """Pins from models with other inputs leave each other's columns empty."""
    if len(pins) > MOST_PINS:
        raise InputError(f"At most {MOST_PINS} recipes can be pinned. Remove one first.")
    if not all(pin.name.strip() for pin in pins):
        raise InputError("A pinned recipe needs a name.")
    return b"".join(encoded(Path(FILE), [{**name_column(pins), **_value_columns(pins)}]))


def name_column(pins: Sequence[Pin]) -> Columns:
    return {_NAME: Column.of([pin.name.strip() for pin in pins])}


def _value_columns(pins: Sequence[Pin]) -> dict[str, Column]:
    rows = [pin.cells for pin in pins]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    if names.matches(_NAME, columns, by_start=False):
        raise InputError(f'The name "{_NAME}" is needed for the pins. Rename that column.')
    return {column: Column.of([row.get(column) for row in rows]) for column in columns}
