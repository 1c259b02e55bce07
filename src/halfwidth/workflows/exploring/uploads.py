"""A first look at the predictions for a table: its counts, its findings, and some of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from halfwidth.core.findings import Finding
from halfwidth.storage.model_file import Bundle
from halfwidth.workflows import applying, models
from halfwidth.workflows.arguments import Range, ReadingArguments
from halfwidth.workflows.predicting.workflow import predict

_MOST_ROWS = 500  # a judgement: more are better looked through in a spreadsheet


@dataclass(frozen=True, eq=False)
class Preview:
    """Of so many `rows`, so many are `outside` the data.

    Attributes:
        columns: The names of the table's own columns.
        shown: The first rows, and the first of those outside. Each has its `position`, the `cells`
            of those columns, and its results.
    """

    rows: int
    outside: int
    findings: tuple[Finding, ...]
    columns: list[str]
    shown: list[dict[str, Any]]


def preview(
    bundle: Bundle,
    path: Path,
    level: float | None,
    specs: Mapping[str, Range | bool] | None,
    **reading: Unpack[ReadingArguments],
) -> Preview:
    result = predict(models.model_of(bundle), path, level=level, spec=specs, **reading)
    table = result.table
    assert table is not None
    outside = np.flatnonzero(table["in_domain"].eq(False))
    positions = np.union1d(np.arange(min(len(table), _MOST_ROWS)), outside[:_MOST_ROWS])
    first = table.columns.get_loc(applying.prefix_of(bundle, bundle.targets[0]) + "mean")
    columns = list(table.columns[:first])
    records = table.iloc[positions].astype(object)
    records = records.where(pd.notna(records), None).to_dict("records")
    shown = [
        {"position": int(position), "cells": [own[name] for name in columns]} | _of(bundle, own)
        for position, own in zip(positions, records, strict=True)
    ]
    return Preview(len(table), len(outside), result.findings, columns, shown)


def _of(bundle: Bundle, record: Mapping[str, Any]) -> dict[str, Any]:
    """A row's results, by target."""
    targets = {}
    for target in bundle.targets:
        prefix = applying.prefix_of(bundle, target)
        targets[target] = {part: record[prefix + part] for part in ("mean", "lower", "upper")}
    results = dict(list(record.items())[list(record).index("in_domain") :])
    return {
        "targets": targets,
        "in_domain": results["in_domain"],
        "note": results["note"],
        "chance": results.get("p_spec"),
        "works": results.get("p_works"),
    }
