"""halfwidth predict."""

import math
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from halfwidth.cli import applying, dataset
from halfwidth.cli.applying import Applied
from halfwidth.cli.options import Reading
from halfwidth.cli.terminal import tell
from halfwidth.core import names
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.core.prediction import chance_between
from halfwidth.files.atomic import check_writable, write_all
from halfwidth.files.model_file import Bundle, unpack
from halfwidth.files.output import number_cells, to_csv
from halfwidth.files.table import Table


def run(
    model: Path,
    new: str,
    reading: Reading,
    level: float | None,
    above: float | None,
    below: float | None,
    out: Path | None,
) -> None:
    low, high = -math.inf if above is None else above, math.inf if below is None else below
    if not low < high:
        raise InputError("--above and --below must be numbers, and --above the smaller.")
    if out is not None:
        check_writable(out)
        if out.resolve() in (model.resolve(), Path(new).resolve()):
            raise InputError(
                f"--out would overwrite {out}, which is being read. Name another file."
            )
    bundle, table = unpack(model), dataset.read([new], reading)
    X = applying.inputs(bundle, table)
    result = applying.apply(bundle, X, check_level(bundle.level if level is None else level))
    columns = _figures(result) | _trust(bundle, X, result)
    if above is not None or below is not None:
        if result.prediction is None and result.answered.any():
            raise InputError(
                "This model gives intervals only, so it has no chance of meeting a limit. "
                "Leave out --above and --below, or fit with --method surrogate."
            )
        chance = None if result.prediction is None else chance_between(result.prediction, low, high)
        columns["p_spec"] = _cells(result, chance)

    header = [f"{name} (input)" if name in columns else name for name in table.names]
    echoed = [_echo(table, name) for name in table.names]
    content = to_csv([*header, *columns], [*echoed, *columns.values()])
    for note in table.notes:
        tell(note)
    if outside := columns["in_domain"].count("false"):
        tell(
            f"Outside the data: {outside:,} of {counted(len(X), 'row')}. The note column says why."
        )
    if out is None:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
    else:
        write_all({out: content})
        tell(f"Wrote {out}.")


def _cells(result: Applied, values: Array | None) -> list[str]:
    full = np.full(len(result.answered), np.nan)
    if values is not None:
        full[result.answered] = values
    return number_cells(full)


def _figures(result: Applied) -> dict[str, list[str]]:
    whole = result.prediction
    values = {
        "mean": result.mean,
        "std": None if whole is None else whole.std,
        "lower": result.interval[:, 0],
        "upper": result.interval[:, 1],
    }
    for part in ("noise", "model", "input"):
        variance = getattr(whole, f"{part}_var", None)
        values[f"{part}_std"] = None if variance is None else np.sqrt(variance)
    return {name: _cells(result, column) for name, column in values.items()}


def _trust(bundle: Bundle, X: pd.DataFrame, result: Applied) -> dict[str, list[str]]:
    if bundle.domain is None:
        tell("This model was saved without a domain, so in_domain is empty.")
        notes, inside = [""] * len(X), [""] * len(X)
    else:
        notes = bundle.domain.explain(X)
        inside = ["false" if note else "true" for note in notes]
    stems, empty = np.array(names.short(list(X.columns))), X.isna().to_numpy()
    for row in np.flatnonzero(empty.any(axis=1)):
        said = [notes[row], *(f"{n} is empty" for n in stems[empty[row]])]
        said = list(dict.fromkeys("; ".join(filter(None, said)).split("; ")))
        if not result.answered[row]:
            said.append("this method cannot predict without it")
        elif applying.widens_for_gaps(bundle):
            said.append("the interval allows for the values that it takes in the data")
        notes[row] = "; ".join(said)
    return {"in_domain": inside, "note": notes}


def _echo(table: Table, name: str) -> list[str]:
    """The cells as they came, but with numbers in one convention. Whole ones may be labels."""
    raw = table.raw(name)
    try:
        plain = number_cells(table.numbers(name)) if table.kind(name) == "number" else raw
    except InputError:
        return raw
    return [cell if cell.isdigit() else number for cell, number in zip(raw, plain, strict=True)]
