"""Testing a model's chances against a table of results that passed or failed."""

from dataclasses import replace

import numpy as np

from halfwidth.auditing.chances import ChanceTrial
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.core.messages import argument
from halfwidth.data.fingerprints import fingerprints, identifying_columns
from halfwidth.metrics.chances import check_chances, usual_chance
from halfwidth.storage.model_file import Bundle
from halfwidth.tables import standard_errors
from halfwidth.tables.groups import groups_by
from halfwidth.tables.table import Table
from halfwidth.workflows import applying


def checked_chances(
    table: Table, header: str, bundle: Bundle, group_by: str | None, x_std: list[str]
) -> ChanceTrial:
    """`bundle` is that of one target. The baseline knows these rows' own share of passes."""
    results, X = table.results(header), applying.inputs(bundle, table)
    y = results.values
    if np.isnan(y).all():  # A column that only says "fail" looks like one of failed runs.
        y = np.where(results.failed, 0.0, np.nan)
    if not (rows := ~np.isnan(y)).any():
        raise InputError(f'{table.source}: "{header}" holds no result.')
    table.require(header, ~rows | (y == 0) | (y == 1), "is neither a pass nor a fail. Correct it.")
    errors = standard_errors.of_inputs(x_std, table, X, rows)[rows]
    chance = applying.apply(bundle, applying.with_labels(bundle, table, X)[rows], 0.9, errors)[
        1
    ].mean
    if group_by is None:
        groups = applying.groups(bundle, table, X, rows)
    else:
        groups = groups_by(table, table.find(group_by, argument("group_by")), rows)
    check = check_chances(y[rows], chance, groups, usual_chance(y[rows]))
    prints = fingerprints([*identifying_columns(X, bundle.inputs), y])[rows]
    if bundle.fingerprints is not None and (seen := np.isin(prints, bundle.fingerprints).sum()):
        message = (
            f"{seen:,} of these {rows.sum():,} rows have the inputs and the result of a training "
            "row. Unless they are new runs, they flatter the model."
        )
        finding = Finding("seen_rows", message, numbers={"rows": int(seen)})
        check = replace(check, findings=(finding, *check.findings))
    return ChanceTrial("these rows", "these rows", check)
