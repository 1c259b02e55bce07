"""The error bars that `check` tests, from a table's columns or from a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Index, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding, counted, quoted
from halfwidth.core.messages import argument, message_of
from halfwidth.data.fingerprints import fingerprints, identifying_columns
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators import dispatch
from halfwidth.estimators.dispatch import Answer
from halfwidth.storage.model_file import Bundle
from halfwidth.tables import standard_errors, time_column
from halfwidth.tables.roles.bookkeeping import can_be_input
from halfwidth.tables.survey import all_at_once
from halfwidth.tables.table import Table
from halfwidth.updating.model import stale_notes
from halfwidth.workflows import applying
from halfwidth.workflows.log import Log


@dataclass(frozen=True)
class ErrorBars:
    """The error bars of the rows marked in `rows`, with those rows' inputs and groups."""

    rows: Mask
    prediction: Prediction | Array
    mean: Array | None
    X: pd.DataFrame
    groups: Index | None = None
    findings: list[Finding] = field(default_factory=list)


def from_columns(
    table: Table, target: str, rows: Mask, named: Mapping[str, str], log: Log
) -> ErrorBars:
    """`named` has the headers of some of "mean", "std", "lower" and "upper"."""
    if len({target, *named.values()}) <= len(named):
        raise InputError(f"Each needs its own column; got {quoted([target, *named.values()])}.")
    reads = {
        role: partial(table.numbers, name, infinite=role in ("lower", "upper"))
        for role, name in named.items()
    }
    with all_at_once(lambda: list(reads.values())):
        values = {role: read() for role, read in reads.items()}
    for role, name in named.items():
        complaint = (
            "gives no " + argument(role) + " for this measurement. Fill it in, or delete the row."
        )
        table.require(name, ~(rows & np.isnan(values[role])), complaint)
    prediction: Prediction | Array
    if "std" in named:
        table.require(
            named["std"], ~(rows & (values["std"] < 0)), "is a negative standard deviation."
        )
        prediction = Prediction.normal(values["mean"][rows], values["std"][rows])
    else:
        crossed = rows & (values["lower"] > values["upper"])
        table.require(named["lower"], ~crossed, "is above the upper end of its interval.")
        prediction = np.column_stack([values["lower"], values["upper"]])[rows]
    mean = values["mean"][rows] if "mean" in values else None
    others = [name for name in table.names if name not in (target, *named.values())]
    return ErrorBars(rows, prediction, mean, readable(table, others, log)[rows])


def readable(table: Table, candidates: Sequence[str], log: Log) -> pd.DataFrame:
    """The columns that could be inputs. The user did not name them, so a bad one is skipped."""
    frame = pd.DataFrame(index=range(len(table)))
    for name in candidates:
        try:
            if can_be_input(table, name):
                frame[name] = table.column(name)
        except InputError as error:
            log.note("no_regions", f'No regions for "{name}". ' + message_of(error), column=name)
    return frame


def from_model(
    table: Table,
    y: Array,
    bundle: Bundle,
    level: float,
    x_std: Sequence[str],
    time: str | None,
    log: Log,
) -> ErrorBars:
    stale = [Finding("stale", note) for note in stale_notes(bundle.model).values()]
    log.mute(finding.message for finding in stale)
    rows, X = ~np.isnan(y), applying.inputs(bundle, table)
    errors, findings = input_errors(table, X, rows, bundle, x_std), []
    if not x_std and (usual := applying.training_errors(bundle)):
        message = "The inputs count as uncertain, as in training: " + applying.as_x_std(usual) + "."
        findings.append(Finding("training_errors", message, "note"))
    answered, answer = as_predicted(table, X, rows, bundle, level, errors, time)
    if skipped := int((~answered).sum()):
        message = (
            f"Left out {counted(skipped, 'row')} with an empty input, which this method needs."
        )
        if not answered.any():
            raise InputError(f"{message} None is left.")
        findings.append(Finding("missing_input", message, "note", {"rows": skipped}))
    rows[rows] = answered
    groups, X = applying.groups(bundle, table, X, rows), X[rows]
    prints = fingerprints([*identifying_columns(X, bundle.inputs), y[rows]])
    for known, how in ((bundle.fingerprints, "trained on"), (bundle.updates, "updated with")):
        if known is not None and (seen := int(np.isin(prints, known).sum())):
            message = f"The model was {how} {seen:,} of these {counted(len(X), 'row')}."
            cure = "They flatter it: check it on new measurements."
            findings.append(Finding("seen_rows", message, numbers={"rows": seen}, cure=cure))
    return ErrorBars(rows, answer.claim, answer.mean, X, groups, [*findings, *stale])


def as_predicted(
    table: Table,
    X: pd.DataFrame,
    rows: Mask,
    bundle: Bundle,
    level: float,
    errors: pd.DataFrame,
    time: str | None,
) -> tuple[Mask, Answer]:
    """What `predict` says of these rows, with their blocks and with any column of times."""
    when = None
    is_column = time is None or time_column.find(table, time) is not None
    if dispatch.takes_time(bundle.model) and is_column and not errors.size:
        when = applying.times(bundle, table, time)
    labelled = applying.with_labels(bundle, table, X)[rows]
    return applying.apply(
        bundle, labelled, level, errors[rows], None, None if when is None else when[rows]
    )


def input_errors(
    table: Table, X: pd.DataFrame, rows: Mask, bundle: Bundle, x_std: Sequence[str]
) -> pd.DataFrame:
    """As they were typed, or else as in training."""
    if not x_std and (usual := applying.training_errors(bundle)):
        return pd.DataFrame(usual, index=X.index)
    return standard_errors.of_inputs(x_std, table, X, rows)
