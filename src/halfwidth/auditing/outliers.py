"""The training rows that look wrong, each evaluated by a fit that had not seen it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np
from scipy import special

from halfwidth.auditing.audit import Audit
from halfwidth.core.arrays import Array, Data, Estimator, Index, floats, root_mean_square
from halfwidth.core.findings import Finding
from halfwidth.data import frames
from halfwidth.data.outliers import outlying_inputs
from halfwidth.data.rows import Rows
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators import dispatch
from halfwidth.estimators.protocols import HasPitValues
from halfwidth.estimators.sources import source_column_of
from halfwidth.metrics.replicates import discordant

ABOUT_A_ROW = ("suspect_row", "far_value")
"""The codes of the findings with which a model names one training row."""
# The chance that a table of sound rows has one named, if the model's tails are right.
_SIGNIFICANCE = 0.02
# A judgement for a method with intervals only: a row this many half-widths from their middle.
_HALF_WIDTHS = 3.0
_MOST_NAMED = 20  # a judgement of how many results anyone will look up


@runtime_checkable
class _ScreensOutliers(Protocol):
    """A model that looks for outliers among its own training rows."""

    keep_suspects: bool
    suspects_: Index
    findings_: Sequence[Finding]

    def _name_rows(self, place_of: Callable[[int], str]) -> None: ...


@runtime_checkable
class _HasDeletedResiduals(Protocol):
    def _deleted_pit_values(self, X: Data, y: Array) -> Array:
        """For each training row, the cdf at its measurement of the fit without it."""


@runtime_checkable
class _HasLeaveOneOut(Protocol):
    def leave_one_out(self) -> Prediction: ...


@dataclass(frozen=True, eq=False)
class OutlyingRows:
    """Each row is listed once, under the first reason that applies.

    Attributes:
        screened: The rows that the model itself has named.
        inputs: For each row with an input far from that column's other values, its position.
        repeats: The rows of each setting whose repeats disagree.
        results: The rows that lie far above (1) or below (−1) their prediction, the worst first.
        examined: How many rows could be evaluated.
    """

    screened: set[int]
    inputs: dict[int, int]
    repeats: list[Index]
    results: dict[int, int]
    examined: int

    @property
    def count(self) -> int:
        repeated = (row for rows in self.repeats for row in rows.tolist())
        return len({*self.screened, *self.inputs, *repeated, *self.results})


def outlying_rows(audit: Audit, method: str, rows: Rows, model: Estimator) -> OutlyingRows:
    """`model` is the audit's `method` fitted on all the `rows`, or None. Only real rows count."""
    real = replace(rows, positions=None).real_apart(
        None if model is None else source_column_of(model, rows.X)
    )
    screened = {int(f.numbers["row"]) for f in screening_findings(model) if f.code in ABOUT_A_ROW}
    far = {} if _screening(model) is not None else outlying_inputs(frames.columns(real.X))
    inputs = {int(real.places[row]): column for row, column in far.items()}
    named, repeats = {*screened, *inputs}, []
    is_told = any(f.code == "noise_below_replicates" and f.method == method for f in audit.findings)
    for setting in (real.places[own] for own in discordant_repeats(real, at_least=int(is_told))):
        if named.isdisjoint(setting.tolist()):
            repeats.append(setting)
            named.update(setting.tolist())
    excess = _excess(audit, method, rows, model, len(real))
    if rows.censored is not None:
        excess[rows.censored != 0] = np.nan
    worst = np.argsort(-np.abs(np.nan_to_num(excess)), kind="stable")[:_MOST_NAMED].tolist()
    results = {
        row: int(np.sign(excess[row])) for row in worst if abs(excess[row]) > 1 and row not in named
    }
    is_examined = ~np.isnan(excess)
    is_examined[[row for row in named if row < len(rows)]] = True
    return OutlyingRows(screened, inputs, repeats, results, int(is_examined.sum()))


def discordant_repeats(rows: Rows, *, at_least: int) -> list[Index]:
    """`discordant`, among the results that are not censored."""
    exact = rows.exact()
    table = [column[exact] for column in frames.columns(rows.X)]
    return [exact[own] for own in discordant(table, rows.y[exact], at_least=at_least)]


def farthest_first(rows: Rows, repeats: Index) -> Index:
    """The `repeats` of one setting, by their distance from their median."""
    distances = np.abs(rows.y[repeats] - np.median(rows.y[repeats]))
    return repeats[np.argsort(-distances, kind="stable")]


def rmse_without(audit: Audit, method: str, outliers: Sequence[float]) -> tuple[int, float] | None:
    """How many of these rows the first hold-out tested, and the error of its other rows.

    None if it tested none of them, or no others.
    """
    first = audit.holdouts[0]
    if (errors := audit.trial(method, first.name).errors) is None:
        return None
    is_outlier = np.isin(first.test, outliers)
    others = errors[~is_outlier & ~np.isnan(errors)]
    if not is_outlier.any() or not len(others):
        return None
    return int(is_outlier.sum()), root_mean_square(others)


def screening_findings(model: Estimator) -> list[Finding]:
    """All that a model which screens its rows has to say. Any other says nothing."""
    return [] if (screening := _screening(model)) is None else list(screening.findings_)


def name_outliers(model: Estimator, place_of: Callable[[int], str]) -> None:
    """Have the model's notes on its predictions name each outlier by its place in a file."""
    if (screening := _screening(model)) is not None:
        screening._name_rows(place_of)


def without_outliers(model: Estimator, rows: Rows) -> Rows:
    """One that the model left out would stretch the axes of a plot, and pass for data."""
    if (screening := _screening(model)) is None or screening.keep_suspects:
        return rows
    return rows.take(np.setdiff1d(np.arange(len(rows)), screening.suspects_))


def _screening(model: Estimator) -> _ScreensOutliers | None:
    inner = dispatch.last_step(model)
    return inner if isinstance(inner, _ScreensOutliers) else None


def _excess(audit: Audit, method: str, rows: Rows, model: Estimator, real: int) -> Array:
    """Each row's signed error over the largest that so many `real` ones should have, or NaN."""
    if (pit_values := _pit_values(model, rows)) is not None:
        limit = special.ndtri(1 - _SIGNIFICANCE / 2 / real)
        return floats(special.ndtri(pit_values.clip(1e-300, 1 - 1e-16)) / limit)
    found, holdout = np.full(len(rows), np.nan), audit.holdouts[0]
    interval = audit.trial(method, holdout.name).interval
    if interval is not None and audit.rows == real:
        usable = np.isfinite(interval).all(axis=1) & (interval[:, 1] > interval[:, 0])
        at, (lower, upper) = holdout.test[usable], interval[usable].T
        scale = special.ndtri((1 + audit.level) / 2) / special.ndtri(0.95)
        found[at] = (2 * rows.y[at] - lower - upper) / (upper - lower) * scale / _HALF_WIDTHS
    return found


def _pit_values(model: Estimator, rows: Rows) -> Array | None:
    if model is None or rows.has_limits:
        return None
    inner, X = dispatch.innermost(model, rows.X)
    found = None
    if isinstance(inner, HasPitValues):
        found = inner._pit_values
    elif isinstance(inner, _HasDeletedResiduals):
        found = inner._deleted_pit_values(X, rows.y)
    elif isinstance(inner, _HasLeaveOneOut) and len(left_out := inner.leave_one_out()) == len(rows):
        found = left_out.cdf(rows.y)
    return floats(found) if found is not None and len(found) == len(rows) else None
