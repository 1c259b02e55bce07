"""A table of results as CSV, a workbook or Parquet, by the file's name."""

import contextlib
import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from halfwidth.core.arrays import Array, Index
from halfwidth.core.errors import InputError
from halfwidth.tables import cells
from halfwidth.tables.cells import Cells
from halfwidth.tables.output import number_cells, text_cells, to_csv
from halfwidth.tables.table import Table

_PARQUET, _OTHERS = (".parquet", ".pq"), (".xls", ".xlsm", ".xlsb", ".ods")
CHANCE_STEP = 0.01
"""The uncertainty that is taken for a chance, so that it shows three decimals."""
_MOST_SHEET_ROWS, _MOST_LETTERS = 1_048_576, 32_767


@dataclass(frozen=True, eq=False)
class Column:
    """`values` is an Arrow array of floats, dates, truth values or text, with nulls for gaps.

    Attributes:
        text: The cells as they came, if the column repeats one of the user's own.
        uncertainty: Of each number, which decides how many digits are shown to a person.
    """

    values: Any
    text: Cells | None = None
    uncertainty: Array | None = None

    @classmethod
    def of(cls, values: Any, uncertainty: Array | float | None = None) -> "Column":
        series = pd.Series(values)
        if series.dtype.kind in "iuf":
            sizes = None if uncertainty is None else np.broadcast_to(uncertainty, len(series))
            return cls(pa.array(series.astype(float), from_pandas=True), None, sizes)
        if series.dtype.kind == "M" or pd.api.types.infer_dtype(series) == "boolean":
            return cls(pa.array(series, from_pandas=True))
        return cls(pa.array(series.astype("string"), pa.string(), from_pandas=True))

    @classmethod
    def echo(cls, table: Table, name: str, *, typed: bool) -> "Column":
        """Only if it is to be `typed` is it worth finding whether all are numbers or dates."""
        text = table.echo(name)
        with contextlib.suppress(InputError):
            if typed and table.kind(name) == "date":
                return cls(pa.array(table.dates(name), pa.timestamp("us"), from_pandas=True), text)
            if typed and table.kind(name) == "number":
                numbers = table.numbers(name)
                if not cells.matches(text, r"-?(?:0\d+|\d{16,})")[~np.isnan(numbers)].any():
                    return cls(pa.array(numbers, from_pandas=True), text)
        return cls(text, text)

    def take(self, rows: slice | Index) -> "Column":
        def part(values: Any) -> Any:
            return (
                None
                if values is None
                else values[rows]
                if isinstance(rows, slice)
                else values.take(rows)
            )

        return Column(part(self.values), part(self.text), part(self.uncertainty))

    @property
    def is_number(self) -> bool:
        return bool(pa.types.is_floating(self.values.type))

    def decimals(self) -> Array:
        """Those that give the uncertainty two significant digits, and NaN where it has none."""
        sizes = np.full(len(self.values), np.nan) if self.uncertainty is None else self.uncertainty
        usable = np.isfinite(sizes) & (sizes > 0)
        return np.where(usable, 1 - np.floor(np.log10(np.where(usable, sizes, 1))), np.nan)

    def as_text(self, *, rounded: bool = False, decimal: str = ".") -> Cells:
        text = self.text
        if text is None and self.is_number:
            numbers = np.asarray(self.values.to_numpy(zero_copy_only=False))
            text = (
                pa.array(map(_rounded, numbers, self.decimals()), pa.string())
                if rounded
                else number_cells(numbers)
            )
        elif text is None and pa.types.is_timestamp(self.values.type):
            text = pa.array(self.values.to_pandas().astype("string"), pa.string(), from_pandas=True)
        text = (self.values.cast(pa.string()) if text is None else text).fill_null("")
        if self.is_number and (decimal != "." or self.text is None):
            return pc.replace_substring(text, ".", decimal) if decimal != "." else text
        return text_cells(text)


Columns: TypeAlias = Mapping[str, Column]


def _rounded(value: float, decimals: float) -> str:
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    if math.isnan(decimals) or abs(decimals) > 10:
        return f"{value:.7g}"
    return f"{round(value, int(decimals)) + 0.0:.{max(int(decimals), 0)}f}"


def is_typed(path: Path | None) -> bool:
    """Whether a file of this name keeps the columns' types. Other workbooks are refused."""
    suffix = "" if path is None else path.suffix.lower()
    if suffix in _OTHERS:
        raise InputError(
            f"--out: {suffix} files cannot be written. Name it .xlsx, .parquet or .csv."
        )
    return suffix in (".xlsx", *_PARQUET)


def encoded(
    path: Path, parts: Iterable[Columns], dialect: tuple[str, str] = (",", ".")
) -> Iterator[bytes]:
    """The file's bytes, from consecutive blocks of rows. No more than one block is held."""
    if not is_typed(path):
        yield from as_csv(parts, ("\t", ".") if path.suffix.lower() == ".tsv" else dialect)
        return
    with tempfile.TemporaryFile() as file:
        (_parquet if path.suffix.lower() in _PARQUET else _workbook)(file, parts)
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")


def as_csv(
    parts: Iterable[Columns], dialect: tuple[str, str] = (",", "."), *, rounded: bool = False
) -> Iterator[bytes]:
    separator, decimal = dialect
    for k, columns in enumerate(parts):
        if not k:
            yield to_csv([text_cells([name]) for name in columns], separator)
        yield to_csv(
            [c.as_text(rounded=rounded, decimal=decimal) for c in columns.values()], separator
        )


def _parquet(file: IO[bytes], parts: Iterable[Columns]) -> None:
    """The first block settles the types."""
    from pyarrow.parquet import ParquetWriter

    with contextlib.ExitStack() as stack:
        writer = None
        for columns in parts:
            if writer is None:
                schema = pa.schema({name: column.values.type for name, column in columns.items()})
                writer = stack.enter_context(ParquetWriter(file, schema))
            arrays = [
                _as_type(column, own) for column, own in zip(columns.values(), schema, strict=True)
            ]
            writer.write_table(pa.table(arrays, schema=schema))


def _as_type(column: Column, field: Any) -> Any:
    if column.values.type == field.type:
        return column.values
    if field.type == pa.string():
        return column.text
    if column.values.null_count == len(column.values):
        return pa.nulls(len(column.values), field.type)
    raise InputError(f'"{field.name}" changes its kind further down the file. Name it in --text.')


def _workbook(file: IO[bytes], parts: Iterable[Columns]) -> None:
    """Cells hold every digit, and show those that count. Text is never taken for a formula."""
    import xlsxwriter

    with tempfile.TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with xlsxwriter.Workbook(file, options) as book:
            sheet, styles, row = book.add_worksheet("Results"), dict[str, Any](), 1

            def style(code: str) -> Any:
                return styles.get(code) or styles.setdefault(
                    code, book.add_format({"num_format": code})
                )

            for columns in parts:
                if row == 1:
                    _header(book, sheet, columns)
                values = [c.values.to_pylist() for c in columns.values()]
                codes = [_formats(column) for column in columns.values()]
                if row + len(values[0]) > _MOST_SHEET_ROWS:
                    raise InputError(
                        f"--out: a workbook holds {_MOST_SHEET_ROWS - 1:,} rows. Name it .csv."
                    )
                for own, shown in zip(
                    zip(*values, strict=True), zip(*codes, strict=True), strict=True
                ):
                    for j, (value, code) in enumerate(zip(own, shown, strict=True)):
                        _write(sheet, row, j, value, style(code))
                    row += 1


def _header(book: Any, sheet: Any, columns: Columns) -> None:
    bold = book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for j, (name, column) in enumerate(columns.items()):
        sheet.write_string(0, j, name, bold)
        least = 17 if pa.types.is_timestamp(column.values.type) else 40 if name == "note" else 9
        sheet.set_column(j, j, min(max(len(name) + 2, least), 40))


def _formats(column: Column) -> list[str]:
    if pa.types.is_timestamp(column.values.type):
        dates = column.values.to_pandas().dropna()
        whole_days = (dates == dates.dt.normalize()).all()
        return ["yyyy-mm-dd" + " hh:mm" * (not whole_days)] * len(column.values)
    return [
        "General"
        if math.isnan(d)
        else "0.00E+00"
        if abs(d) > 10
        else "0" + ".".ljust(int(d) + 1, "0") * (d > 0)
        for d in column.decimals().tolist()
    ]


def _write(sheet: Any, row: int, column: int, value: Any, style: Any) -> None:
    if isinstance(value, str) or (isinstance(value, float) and math.isinf(value)):
        if len(text := str(value)) > _MOST_LETTERS:
            raise InputError(
                f"--out: a workbook's cell holds {_MOST_LETTERS:,} characters. Name it .csv."
            )
        if text:
            sheet.write_string(row, column, text)
    elif value is not None:
        sheet.write(row, column, value, style)
