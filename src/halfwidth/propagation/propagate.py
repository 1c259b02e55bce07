"""Choosing and running a method."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from halfwidth.core import dispatch, frames, reshaping
from halfwidth.core.arguments import check_choice, check_count, generator
from halfwidth.core.arrays import Array, Data, Mask, Seed, chunks, concatenated
from halfwidth.core.distributions import Distribution
from halfwidth.core.errors import InputError, InputTypeError, warn
from halfwidth.core.input_errors import InputErrors, is_by_name
from halfwidth.core.prediction import Prediction
from halfwidth.numerics.quasi import normal_points
from halfwidth.propagation import points, taylor
from halfwidth.propagation.monte_carlo import monte_carlo
from halfwidth.propagation.result import Moments, assemble
from halfwidth.propagation.subject import Subject, own_variances

_BY_MOMENTS: dict[str, Callable[[Subject], Moments]] = {
    "taylor2": taylor.second_order,
    "taylor2_classic": partial(taylor.second_order, classic=True),
    "unscented": points.unscented,
    "moments": points.exact,
}
METHODS = ("auto", "taylor1", *_BY_MOMENTS, "monte_carlo")


def propagate(
    model_or_function: Any,
    X: Data,
    x_std: Data = None,
    x_cov: Data = None,
    *,
    method: str = "auto",
    n_draws: int | None = None,
    random_state: Seed = 0,
) -> Prediction:
    """The prediction when the true inputs scatter normally around the rows of X.

    It adds this error to the model's own. A model trained on inputs that were just as noisy has
    already taken it for noise, unless it is a noisy-input model; it would then count twice.

    Args:
        model_or_function: A fitted regressor or pipeline, or a function from (m, d) to (m,). If it
            has no distribution of its own, the result holds the inputs' part alone.
        X: The readings.
        x_std: Independent errors, in the inputs' units: a number, (d,), (n, d), or {column: number
            or (n,)} with the other columns exact.
        x_cov: Instead, their covariance: (d, d) or (n, d, d). It may be singular.
        method: "taylor1", "taylor2", "taylor2_classic", "unscented", "moments" (RBF Gaussian
            processes) or "monte_carlo", the only one that keeps a skew or two peaks. "auto" takes
            "taylor2" for a Gaussian process, checks each row, and warns and draws where it fails.
            For anything else "auto" is "monte_carlo".
        n_draws: Raised to a power of 2. If None, 512 for a model and 4,096 for a function.
        random_state: Seeds the draws.
    """
    check_choice(method, "method", METHODS)
    subject, labels = _subject(model_or_function, X, x_std, x_cov)
    usual, inputs = 4096 if subject.is_function else 512, subject.errors.inputs
    draws = usual if n_draws is None else check_count(n_draws, "n_draws", 8)
    if not inputs:
        plain, nothing = subject.predict(), np.zeros(len(subject))
        found = Moments(plain.mean, own_variances(plain), nothing, subject.errors.std)
        return assemble(plain, found, plain._distribution, inputs, labels)
    standard = partial(normal_points, draws, len(inputs), generator(random_state))
    if method == "monte_carlo" or (method == "auto" and not subject.has_derivatives):
        return assemble(
            subject.take(slice(1)).predict(), *monte_carlo(subject, standard()), inputs, labels
        )
    if method == "taylor1":
        plain, found = _first_order(subject)
    else:
        plain = subject.predict()
        found = _in_chunks(_BY_MOMENTS["taylor2" if method == "auto" else method], subject)
    distribution = reshaping.widened(
        plain._distribution, found.mean, found.own.sum(axis=1), found.inputs
    )
    if method == "auto":
        distribution = _mended(subject, plain, found, distribution, standard)
    elif method.startswith("taylor") and not subject.has_derivatives:
        _warn_if_steps(subject, found)
    return assemble(plain, found, distribution, inputs, labels)


def _subject(given: Any, X: Data, x_std: Data, x_cov: Data) -> tuple[Subject, list[str]]:
    if (x_std is None) == (x_cov is None):
        raise InputError("Give the inputs' error as either x_std or x_cov.")
    model, table = dispatch.unwrapped(given), frames.as_table(X)
    if not hasattr(model, "predict") and not callable(model):
        raise InputTypeError(f"propagate takes a fitted model or a function; got {given!r}.")
    known, names = getattr(model, "feature_names_in_", None), frames.column_names(table)
    if known is not None and names is not None and list(known) != names:
        errors = x_std if x_cov is None else x_cov
        if not is_by_name(errors) and np.ndim(errors):
            raise InputError(
                "X's columns are not the model's in their order, so errors given by position are "
                "ambiguous. Give them by name, or reorder X."
            )
        table, names = frames.select(table, list(known)), list(known)
    elif names is None and known is not None and len(known) == table.shape[1]:
        names = list(known)
    labels, rows = frames.labels(names, table.shape[1]), table.shape[0]
    if x_cov is None:
        errors = InputErrors.independent(x_std, labels, rows)
    else:
        errors = InputErrors.correlated(x_cov, labels, rows)
    if not hasattr(model, "predict"):
        return Subject(model, frames.numeric_matrix(table), errors, has_spread=False), labels
    return Subject(model, table, errors, _has_spread(model, table)), labels


def _has_spread(model: Any, table: Data) -> bool:
    found = dispatch.distribution_or_none(model, frames.take_rows(table, np.arange(1)))
    if found is None and hasattr(model, "predict_interval"):
        warn(
            f"{type(model).__name__} has intervals but no distribution, so this result holds "
            "the inputs' part alone, without the model's own error."
        )
    return found is not None


def _parts(subject: Subject) -> list[slice]:
    """A few hundred rows at a time, and fewer if many inputs are in error."""
    return list(chunks(len(subject), max(len(subject.errors.inputs), 8) ** 2, 1 << 15))


def _in_chunks(method: Callable[[Subject], Moments], subject: Subject) -> Moments:
    return concatenated([method(subject.take(rows)) for rows in _parts(subject)])


def _first_order(subject: Subject) -> tuple[Prediction, Moments]:
    if subject.has_derivatives:
        plain, slopes = subject.model._with_gradient(subject.matrix, subject.errors.inputs)
    else:
        plain = subject.predict()
        slopes = np.concatenate([taylor.slopes(subject.take(rows)) for rows in _parts(subject)])
    return plain, taylor.first_order(subject, plain, slopes)


def _disagree(found: Moments, other: Moments, tolerance: float) -> Mask:
    std = np.sqrt(np.maximum(found.variance, other.variance))
    apart = np.abs(np.sqrt(found.variance) - np.sqrt(other.variance))
    return np.asarray(np.maximum(apart, np.abs(found.mean - other.mean)) > tolerance * std)


def _mended(
    subject: Subject,
    plain: Prediction,
    found: Moments,
    distribution: Distribution,
    standard: Callable[[], Array],
) -> Distribution:
    """Draws replace the expansion, in `found` too, where sigma points contradict it, or where the
    bend moves the mean enough to skew the distribution."""
    skewed = (found.mean - plain.mean) ** 2 > 0.2**2 * found.variance
    failed = skewed | _disagree(found, _in_chunks(points.unscented, subject), 0.04)
    if not failed.any():
        return distribution
    warn(
        f"At {failed.sum():,} of {len(failed):,} rows the model bends too much across the inputs' "
        "error for a Taylor expansion. Monte Carlo was used there."
    )
    bad, good = np.flatnonzero(failed), np.flatnonzero(~failed)
    drawn, mixture = monte_carlo(subject.take(bad), standard())
    found.put(bad, drawn)
    return reshaping.joined([mixture, distribution.take(good)], np.append(bad, good))


def _warn_if_steps(subject: Subject, found: Moments) -> None:
    """Only a model with closed-form derivatives is known to have any."""
    rows = slice(200)
    probed = _in_chunks(points.unscented, subject.take(rows)).inputs
    claimed, total = found.inputs[rows], found.variance[rows]
    wrong = np.abs(claimed - probed) > np.maximum(0.75 * np.maximum(claimed, probed), 1e-6 * total)
    if wrong.sum() > 0.25 * (probed > 1e-6 * total).sum():
        warn(
            "The slope at the readings does not describe this model across the inputs' error; "
            'trees, for one, have no slope. Use method="monte_carlo".'
        )
