"""halfwidth predict. It holds one block of rows at a time, so a file can have any length."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from halfwidth.cli import applying, cores, destination
from halfwidth.cli.flags import PredictOptions
from halfwidth.cli.terminal import emit, tell
from halfwidth.core import names
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Mask, chunks
from halfwidth.core.atomic import write_all
from halfwidth.core.dispatch import Answer
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.core.frames import quoted
from halfwidth.report import predictions
from halfwidth.storage.model_file import Bundle, unpack
from halfwidth.tables import standard_errors
from halfwidth.tables.cells import Cells
from halfwidth.tables.output import number_cells, text_cells, to_csv
from halfwidth.tables.reading import Reading
from halfwidth.tables.table import Table

# Judgements that bound the memory. With input errors, each row can turn into hundreds of draws.
_BATCH_ROWS, _BATCH_ROWS_WITH_ERRORS = 20_000, 2_000


class _Tally:
    """Counts over all the batches, for the messages that follow the output."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.rows = self._outside = self._with_gaps = 0
        self._gaps: Counter[str] = Counter()

    def add(self, X: pd.DataFrame, reasons: list[str] | None) -> None:
        empty = X.isna()
        self.rows += len(X)
        self._outside += sum(map(bool, reasons or ()))
        self._with_gaps += int(empty.any(axis=1).sum())
        self._gaps += Counter(empty.sum().to_dict())

    def report(self, bundle: Bundle) -> None:
        for note in self.notes:
            tell(note)
        everything = counted(self.rows, "row")
        if bundle.domain is None:
            tell("This model was saved without a domain, so in_domain is empty.")
        if self._outside:
            tell(f"Outside the data: {self._outside:,} of {everything}. The note column says why.")
        if self._with_gaps:
            columns = quoted(names.short([name for name, _ in self._gaps.most_common()]))
            tell(f"Empty inputs: {self._with_gaps:,} of {everything}, in {columns}.")


def run(model: Path, new: str, reading: Reading, options: PredictOptions) -> None:
    spec, out = _spec(options.above, options.below), options.out
    if out is not None:
        destination.check_file(out, [model, new])
    bundle = unpack(model)
    level = check_level(bundle.level if options.level is None else options.level)
    tables, tally = Table.stream(new, applying.as_in_fit(reading, bundle)), _Tally()
    pieces = _csv(bundle, tables, level, spec, options.x_std or [], tally)
    with cores.limited():
        if out is None:
            _print(pieces, tally)
        else:
            write_all({out: pieces})
    tally.report(bundle)
    if not options.x_std and (errors := applying.training_errors(bundle)):
        tell(
            "These inputs were taken as exact. For readings as uncertain as the training "
            f"rows, give {applying.as_flags(errors)}"
        )
    if out is not None:
        tell(f"Wrote {out}.")


def _spec(above: float | None, below: float | None) -> tuple[float, float] | None:
    low, high = -math.inf if above is None else above, math.inf if below is None else below
    if not low < high:
        raise InputError("--above and --below must be numbers, and --above the smaller.")
    return None if above is None and below is None else (low, high)


def _print(pieces: Iterator[bytes], tally: _Tally) -> None:
    try:
        for piece in pieces:
            emit(piece)
    except InputError as error:
        if not tally.rows or isinstance(error.__cause__, OSError):
            raise
        raise InputError(f"{error} The output stops after {counted(tally.rows, 'row')}.") from error


def _csv(
    bundle: Bundle,
    tables: Iterator[Table],
    level: float,
    spec: tuple[float, float] | None,
    x_std: list[str],
    tally: _Tally,
) -> Iterator[bytes]:
    for table in tables:
        X, tally.notes = applying.inputs(bundle, table), table.notes
        errors = standard_errors.of_inputs(x_std, table, X, np.ones(len(X), dtype=bool))
        echoed = [text_cells(table.echo(name)) for name in table.names]
        for rows in chunks(len(X), 1, _BATCH_ROWS_WITH_ERRORS if x_std else _BATCH_ROWS):
            batch = X.iloc[rows]
            answered, answer = applying.apply(bundle, batch, level, errors.iloc[rows])
            reasons = None if bundle.domain is None else bundle.domain.explain(batch)
            columns = _results(bundle, batch, answered, answer, reasons)
            if spec is not None:
                columns["p_spec"] = _p_spec(answered, answer, *spec)
            if not tally.rows:
                yield to_csv([text_cells([name]) for name in _header(table, list(columns))])
            yield to_csv([*(cells[rows] for cells in echoed), *columns.values()])
            tally.add(batch, reasons)


def _header(table: Table, results: list[str]) -> list[str]:
    """An input with a result's name gets " (input)" added, as often as it takes to be unique."""
    taken, header = {*results, *table.names}, []
    for name in table.names:
        others = (name + " (input)" * times for times in itertools.count(1))
        header.append(next(n for n in others if n not in taken) if name in results else name)
    return [*header, *results]


def _results(
    bundle: Bundle, X: pd.DataFrame, answered: Mask, answer: Answer, reasons: list[str] | None
) -> dict[str, Cells]:
    numbers = predictions.number_columns(answered, answer)
    texts = predictions.text_columns(X, answered, reasons, applying.widens_for_gaps(bundle))
    cells = {name: number_cells(column) for name, column in numbers.items()}
    return cells | {name: text_cells(column) for name, column in texts.items()}


def _p_spec(answered: Mask, answer: Answer, low: float, high: float) -> Cells:
    if answer.prediction is None and answered.any():
        raise InputError(
            "This model gives intervals only, so it has no chance of meeting a limit. "
            "Leave out --above and --below, or fit with --method surrogate."
        )
    return number_cells(predictions.p_spec(answered, answer, low, high))
