"""halfwidth predict. It holds one block of rows at a time, so a file can have any length."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from halfwidth.cli import applying, cores, destination
from halfwidth.cli.flags import PredictOptions
from halfwidth.cli.tally import Tally
from halfwidth.cli.terminal import emit, tell
from halfwidth.core import names
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array, Mask, chunks
from halfwidth.core.atomic import write_all
from halfwidth.core.dispatch import Answer
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.core.prediction import chance_between
from halfwidth.storage.model_file import Bundle, unpack
from halfwidth.tables import standard_errors
from halfwidth.tables.cells import Cells
from halfwidth.tables.output import number_cells, text_cells, to_csv
from halfwidth.tables.reading import Reading
from halfwidth.tables.table import Table

_BATCH_ROWS = 20_000
_BATCH_ROWS_WITH_ERRORS = 2_000
"""Each of these rows can turn into hundreds of draws."""


@dataclass(frozen=True)
class _Request:
    bundle: Bundle
    level: float
    spec: tuple[float, float] | None
    x_std: list[str]


def run(model: Path, new: str, reading: Reading, options: PredictOptions) -> None:
    spec, out = _spec(options.above, options.below), options.out
    if out is not None:
        destination.check_file(out, [model, new])
    bundle = unpack(model)
    level = check_level(bundle.level if options.level is None else options.level)
    tally = Tally(bundle, exact_inputs=not options.x_std)
    tables = Table.stream(new, applying.as_in_fit(reading, bundle))
    pieces = _csv(_Request(bundle, level, spec, options.x_std or []), tables, tally)
    with cores.shared():
        if out is None:
            _print(pieces, tally)
        else:
            write_all({out: pieces})
    for message in [*tally.messages(), *[f"Wrote {out}."] * (out is not None)]:
        tell(message)


def _spec(above: float | None, below: float | None) -> tuple[float, float] | None:
    low, high = -math.inf if above is None else above, math.inf if below is None else below
    if not low < high:
        raise InputError("--above and --below must be numbers, and --above the smaller.")
    return None if above is None and below is None else (low, high)


def _print(pieces: Iterator[bytes], tally: Tally) -> None:
    try:
        for piece in pieces:
            emit(piece)
    except InputError as error:
        if not tally.rows or isinstance(error.__cause__, OSError):
            raise
        raise InputError(f"{error} The output stops after {counted(tally.rows, 'row')}.") from error


def _csv(request: _Request, tables: Iterator[Table], tally: Tally) -> Iterator[bytes]:
    size = _BATCH_ROWS_WITH_ERRORS if request.x_std else _BATCH_ROWS
    for table in tables:
        X, tally.notes = applying.inputs(request.bundle, table), table.notes
        errors = standard_errors.of_inputs(request.x_std, table, X, np.ones(len(X), dtype=bool))
        echoed = [text_cells(table.echo(name)) for name in table.names]
        for rows in chunks(len(X), 1, size):
            batch = X.iloc[rows]
            answered, answer = applying.apply(
                request.bundle, batch, request.level, errors.iloc[rows]
            )
            reasons = (
                None if request.bundle.domain is None else request.bundle.domain.explain(batch)
            )
            columns = _figures(answered, answer) | _trust(request.bundle, batch, answered, reasons)
            if request.spec is not None:
                columns["p_spec"] = _chance(answered, answer, *request.spec)
            if not tally.rows:
                yield to_csv([text_cells([name]) for name in _header(table, list(columns))])
            yield to_csv([*(cells[rows] for cells in echoed), *columns.values()])
            tally.add(batch, reasons)


def _header(table: Table, results: list[str]) -> list[str]:
    """An input that is named like a result gives way, also in a file that predict wrote."""
    taken, header = {*results, *table.names}, []
    for name in table.names:
        others = (name + " (input)" * times for times in itertools.count(1))
        header.append(next(n for n in others if n not in taken) if name in results else name)
    return [*header, *results]


def _cells(answered: Mask, values: Array | None) -> Cells:
    full = np.full(len(answered), np.nan)
    if values is not None:
        full[answered] = values
    return number_cells(full)


def _figures(answered: Mask, answer: Answer) -> dict[str, Cells]:
    whole = answer.prediction
    values = {
        "mean": answer.mean,
        "std": None if whole is None else whole.std,
        "lower": answer.interval[:, 0],
        "upper": answer.interval[:, 1],
    }
    for part in ("noise", "model", "input"):
        variance = getattr(whole, f"{part}_var", None)
        values[f"{part}_std"] = None if variance is None else np.sqrt(variance)
    return {name: _cells(answered, column) for name, column in values.items()}


def _chance(answered: Mask, answer: Answer, low: float, high: float) -> Cells:
    if answer.prediction is not None:
        return _cells(answered, chance_between(answer.prediction, low, high))
    if answered.any():
        raise InputError(
            "This model gives intervals only, so it has no chance of meeting a limit. "
            "Leave out --above and --below, or fit with --method surrogate."
        )
    return _cells(answered, None)


def _trust(
    bundle: Bundle, X: pd.DataFrame, answered: Mask, reasons: list[str] | None
) -> dict[str, Cells]:
    notes = [""] * len(X) if reasons is None else list(reasons)
    inside = ["" if reasons is None else "false" if note else "true" for note in notes]
    stems, empty = np.array(names.short(list(X.columns))), X.isna().to_numpy()
    for row in np.flatnonzero(empty.any(axis=1)):
        remarks = [notes[row], *(f"{n} is empty" for n in stems[empty[row]])]
        remarks = list(dict.fromkeys("; ".join(filter(None, remarks)).split("; ")))
        if not answered[row]:
            remarks.append("this method cannot predict without it")
        elif applying.widens_for_gaps(bundle):
            remarks.append("the interval allows for the values that it takes in the data")
        notes[row] = "; ".join(remarks)
    return {"in_domain": text_cells(inside), "note": text_cells(notes)}
