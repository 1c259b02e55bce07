"""Results as CSV and JSON."""

import csv
import dataclasses
import io
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from halfwidth.files import cells


def to_csv(header: Sequence[str], columns: Sequence[Sequence[str]]) -> bytes:
    """UTF-8. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in [header, *zip(*columns, strict=True)])
    return buffer.getvalue().encode()


def _inert(cell: str) -> str:
    risky = cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky and cell not in ("-", "-inf") and not cells.is_number(cell) else cell


def number_cells(values: Sequence[float] | np.ndarray[Any, Any]) -> list[str]:
    """With every digit, so that nothing is lost on the way to the next program. NaN is empty."""
    return [
        "" if v != v else repr(v).removesuffix(".0") for v in np.asarray(values, float).tolist()
    ]


def to_json(value: Any) -> bytes:
    """Strict JSON: what is unknown or infinite is null, and a frame is a list of its rows."""
    return json.dumps(_plain(value), indent=2, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
