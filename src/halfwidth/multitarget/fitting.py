"""Each target's own model, and where its held-out measurements fell in its predictions."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

import numpy as np
from sklearn.base import clone

from halfwidth.core.arrays import Array, Estimator
from halfwidth.core.errors import HalfwidthWarning, warn
from halfwidth.data import splits
from halfwidth.data.outcomes import require_both
from halfwidth.data.rows import Rows, renumbered
from halfwidth.data.source_column import SourceColumn, are_real
from halfwidth.distributions.truncated import completed
from halfwidth.estimators import dispatch
from halfwidth.estimators.only_tested import only_tested
from halfwidth.estimators.protocols import HasPitValues
from halfwidth.estimators.sources import source_column_of
from halfwidth.multitarget.rows import about, as_each_takes_them, errors_about, measured
from halfwidth.runtime.jobs import run_jobs

_Result = TypeVar("_Result")


def fit_each(
    models: Mapping[str, Estimator], by_target: Mapping[str, Rows]
) -> dict[str, Estimator]:
    """A copy of each target's model, fitted on the rows in which that target was measured."""
    by_target = as_each_takes_them(models, by_target)
    for target, rows in by_target.items():
        if dispatch.is_pass_fail(models[target]):
            require_both(rows.y, target)
    jobs = {t: partial(dispatch.fit_copy, models[t], measured(own)) for t, own in by_target.items()}
    fitted = _for_each_target(jobs, are_named=len(by_target) > 1)
    for target, model in fitted.items():
        dispatch.name_target(model, target)
    return fitted


def pit_values(
    fitted: Mapping[str, Estimator], by_target: Mapping[str, Rows], folds: list[splits.Split]
) -> Array:
    """For each row and target, the cdf at its measurement of a model that had not seen its group.

    That is the probability integral transform. A model that kept its own is not fitted again. A row
    that is not real has NaN.
    """
    found, jobs = {}, {}
    for target, rows in as_each_takes_them(fitted, by_target).items():
        model, at = fitted[target], np.flatnonzero(~np.isnan(rows.y))
        source = source_column_of(model, rows.X)
        first = (
            rows.take(at[:1]).X if source is None else rows.take(at[:1]).X.drop(columns=source.name)
        )
        with errors_about(target), warnings.catch_warnings(action="ignore"):
            dispatch.predict_dist(model, first)  # refuses one with no distribution
        inner = dispatch.last_step(model)
        if isinstance(inner, HasPitValues) and not dispatch.is_frozen(model):
            found[target] = np.full(len(rows), np.nan)
            found[target][at] = inner._pit_values
        else:
            jobs[target] = partial(_cross_validated, clone(model), rows, folds, source)
    found |= _for_each_target(jobs, are_named=True)
    return np.column_stack([found[target] for target in by_target])


def _cross_validated(
    model: Estimator, rows: Rows, folds: list[splits.Split], source: SourceColumn | None
) -> Array:
    """The rows of other sources are fitted on in every fold."""
    values, at = np.full(len(rows), np.nan), np.flatnonzero(~np.isnan(rows.y))
    real = at[are_real(rows.X, source)[at]]
    for usual, tested in folds:
        fitting = np.union1d(np.intersect1d(usual, at), np.setdiff1d(at, real))
        held = np.intersect1d(tested, real)
        if len(held) and splits.count_groups(rows.groups[fitting]) > 1:
            test = rows.take(held)
            # The fit on all the rows has given these warnings already.
            with warnings.catch_warnings(action="ignore", category=HalfwidthWarning), only_tested():
                copy = dispatch.fit_copy(model, renumbered(rows.take(fitting)))
                found = dispatch.predict_dist(copy, test.X)
            # A measurement on a point mass counts as the middle of the cdf's step there.
            y = completed(test.y, test.censored, found)
            values[held] = (found.cdf(y) + found.cdf(np.nextafter(y, -np.inf))) / 2
    return values


def _for_each_target(
    jobs: Mapping[str, Callable[[], _Result]], *, are_named: bool
) -> dict[str, _Result]:
    """If they `are_named`, errors and warnings say which target they are about."""
    labels = [target if are_named else None for target in jobs]
    calls = [
        partial(_with_warnings, job, label)
        for job, label in zip(jobs.values(), labels, strict=True)
    ]
    # A lone job stays in this process, so that the workers can share its own folds.
    results = run_jobs(calls) if len(calls) > 1 else [call() for call in calls]
    for label, (_, caught) in zip(labels, results, strict=True):
        for warning in caught:
            if isinstance(warning, HalfwidthWarning):
                warn(about(label, warning), type(warning), depth=2)
            else:
                warnings.warn(warning, stacklevel=4)
    return {target: result for target, (result, _) in zip(jobs, results, strict=True)}


def _with_warnings(job: Callable[[], _Result], label: str | None) -> tuple[_Result, list[Warning]]:
    """It may run in another process, so its warnings come back with the result."""
    with errors_about(label), warnings.catch_warnings(record=True) as caught:
        result = job()
    return result, [own.message for own in caught if isinstance(own.message, Warning)]
