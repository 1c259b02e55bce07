"""Fitting and asking any scikit-learn model, through the pipelines and searches around it."""

import contextlib
import inspect
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from halfwidth.core import vectors
from halfwidth.core.arguments import Side
from halfwidth.core.arrays import Array, Data, Estimator, draw_seed, floats
from halfwidth.core.errors import InputError, UnavailableError
from halfwidth.core.messages import argument
from halfwidth.data import frames
from halfwidth.data.censoring import USERS
from halfwidth.data.inputs import Inputs
from halfwidth.data.rows import Rows
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators.sources import declared_sources

NO_HORIZON = (
    "This model does not know how its errors wander. Only the default model does, if it was fitted "
    "with " + argument("time") + ", and updated with times if at all."
)


def predict_dist(model: Estimator, X: Data, time: Data = None) -> Prediction:
    """The distributions from a model, also inside a `Pipeline`, a search or a `FrozenEstimator`.

    A foreign model whose `predict` takes `return_std` counts as normal. Whether its std holds the
    noise is up to that model. `time` is as in `Surrogate.predict_dist`.

    Returns:
        A `Prediction`, or a `JointPrediction` for several targets.

    Examples:
        >>> from sklearn.pipeline import make_pipeline
        >>> hw.predict_dist(make_pipeline(hw.LeastSquares()).fit(X, y), new).std.round(1).tolist()
        [0.1]
    """
    model, X = innermost(model, X)
    if hasattr(model, "targets_"):
        raise InputError(
            "This takes a model of one target. Give one of the MultiTarget's estimators_, "
            "or call its own predict_dist."
        )
    if time is not None:
        if not takes_time(model):
            raise InputError(NO_HORIZON)
        timed: Prediction = model.predict_dist(X, time=time)
        return timed
    if hasattr(model, "predict_dist") and isinstance(found := model.predict_dist(X), Prediction):
        return found
    if hasattr(model, "regressor_") and hasattr(model, "transformer_"):
        raise UnavailableError(f"{type(model).__name__} has no distribution. Use predict_interval.")
    if "return_std" in inspect.signature(model.predict).parameters:
        return Prediction.normal(*model.predict(X, return_std=True))
    raise UnavailableError(
        f"{type(model).__name__} gives no spread of its own. "
        "Wrap it in Ensemble for a distribution, or in SplitConformal for intervals."
    )


def predict_interval(
    model: Estimator, X: Data, level: float | None = None, *, side: Side = "both"
) -> Array:
    """Intervals of shape (n, 2) from a model, also inside a `Pipeline` or a search.

    Returns:
        An array with a lower and an upper end for each row.

    Examples:
        >>> from sklearn.pipeline import make_pipeline
        >>> hw.predict_interval(make_pipeline(hw.LeastSquares()).fit(X, y), new).shape
        (1, 2)
    """
    model, X = innermost(model, X)
    if hasattr(model, "regressor_") and hasattr(model, "transformer_"):
        return _mapped_back(model, X, level, side)
    own = getattr(model, "predict_interval", None)
    if own is not None and "level" in inspect.signature(own).parameters:
        return np.asarray(own(X, level=level, **({} if side == "both" else {"side": side})))
    return predict_dist(model, X).interval(level, side=side)


def _mapped_back(model: Estimator, X: Data, level: float | None, side: Side) -> Array:
    """A `TransformedTargetRegressor`'s: a monotone function carries quantiles to quantiles."""

    def back(values: Array) -> Array:
        return floats(model.transformer_.inverse_transform(values.reshape(-1, 1))).ravel()

    centre = predict_mean(model.regressor_, X)
    probe = centre[0] + floats([0, 1e-6 * (abs(centre[0]) + 1)])
    sign = 1 if np.diff(back(probe))[0] >= 0 else -1
    other: dict[str, Side] = {"lower": "upper", "upper": "lower"}
    ends = predict_interval(
        model.regressor_, X, level, side=other.get(side, side) if sign < 0 else side
    )
    finite = np.isfinite(ends)
    found = np.where(
        finite, back(np.where(finite, ends, centre[:, None])).reshape(-1, 2), sign * ends
    )
    if not (found[:, ::sign][:, 0] <= found[:, ::sign][:, 1]).all():
        raise UnavailableError(
            "The target's inverse transformation is not monotone over these intervals."
        )
    return floats(found[:, ::sign])


@dataclass(frozen=True)
class Answer:
    """What any model says about some rows. `prediction` is None if it gives intervals only."""

    mean: Array
    interval: Array
    prediction: Prediction | None = None

    @classmethod
    def of(cls, prediction: Prediction, level: float) -> "Answer":
        return cls(prediction.mean, prediction.interval(level), prediction)

    @property
    def claim(self) -> Prediction | Array:
        """The most that a check can test."""
        return self.interval if self.prediction is None else self.prediction


def ask(model: Estimator, X: Data, level: float, time: Data = None) -> Answer:
    """The mean and interval from any model, and its distribution if it has one."""
    if time is not None:
        return Answer.of(predict_dist(model, X, time), level)
    if (prediction := distribution_or_none(model, X)) is not None:
        return Answer.of(prediction, level)
    return Answer(predict_mean(model, X), predict_interval(model, X, level))


def distribution_or_none(model: Estimator, X: Data) -> Prediction | None:
    try:
        return predict_dist(model, X)
    except UnavailableError:
        return None


def predict_mean(model: Estimator, X: Data) -> Array:
    """A model's predictions, checked: shape (n,), and finite. A classifier's is its chance."""
    if is_pass_fail(model):
        return predict_dist(model, X).mean
    name = f"The prediction of {type(model).__name__}"
    return vectors.finite(model.predict(X), name, X.shape[0])


def is_pipeline(model: Estimator) -> bool:
    """There can be none before its module is imported, which is too slow to do just for this."""
    return isinstance(model, getattr(sys.modules.get("sklearn.pipeline"), "Pipeline", ()))


def innermost(model: Estimator, X: Data) -> tuple[Estimator, Data]:
    """The regressor at the end, and X as that one sees it."""
    while is_pipeline(model := unwrapped(model)):
        model, X = model[-1], model[:-1].transform(X)
    return model, X


def unwrapped(model: Estimator) -> Estimator:
    """The innermost model that still sees the inputs as they were given."""
    while True:
        if isinstance(model, FrozenEstimator):
            model = model.estimator
        elif is_pipeline(model) and len(model) == 1:
            model = model[-1]
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            return model


def last_step(model: Estimator) -> Estimator:
    """The regressor at the end, whatever transforms its inputs."""
    while is_pipeline(model := unwrapped(model)):
        model = model[-1]
    return model


def is_frozen(model: Estimator) -> bool:
    """Whether `fit` leaves the regressor at the end as it is."""
    return is_frozen(model[-1]) if is_pipeline(model) else type(model) is FrozenEstimator


def refuse_frozen(model: Estimator, owner: str) -> None:
    if is_frozen(model):
        raise InputError(
            f"{owner} has to refit its estimator, so it cannot take a frozen one. "
            "Give the estimator itself, or use SplitConformal or Recalibrated."
        )


def fit_copy(model: Estimator, rows: Rows, rng: np.random.Generator | None = None) -> Estimator:
    """Fit a clone, with the groups, times and errors that it takes. `rng` gives missing seeds.

    It gets the rows of other sources too, if it has been told of them.
    """
    if rows.others is not None and declared_sources(model):
        rows = rows.with_other_sources()
    extras: dict[str, Data] = known_errors(model, rows) | (
        {"groups": rows.groups} if rows.grouped else {}
    )
    if rows.time is not None and not assumes_independence(model):
        extras["time"] = rows.time_as_given
    if rows.has_limits:
        if not takes_censored(model):
            name = type(last_step(model)).__name__
            raise InputError(f"{name} cannot use censored results. Use {USERS}.")
        extras["censored"] = floats(rows.censored)
    passed = {key: values for name, values in extras.items() if (key := route(model, name))}
    copy = clone(model) if rng is None else seeded(model, rng)
    copy.fit(rows.X, rows.y, **passed)
    return copy


def takes_time(model: Estimator) -> bool:
    """Whether the fitted model, or that of any of its targets, can predict for a given time."""
    return any(getattr(last_step(own), "_takes_time", False) for own in by_target(model).values())


def takes_censored(model: Estimator) -> bool:
    return bool(route(model, "censored") and getattr(last_step(model), "_takes_censored", True))


def assumes_independence(model: Estimator) -> bool:
    return bool(getattr(last_step(model), "_assumes_independence", False))


def known_errors(model: Estimator, rows: Rows) -> dict[str, Data]:
    """The errors that this model can take. Behind a transformer, x_std would be in wrong units."""
    given: dict[str, Data] = {"x_std": rows.x_std, "y_std": rows.y_std}
    if rows.x_std is not None and _only_encodes_text(model):
        named = zip(frames.labels_of(rows.X), rows.x_std.T, strict=True)
        given["x_std"] = {name: std for name, std in named if std.any()}
    elif transforms_inputs(model):
        given["x_std"] = None
    return {name: std for name, std in given.items() if std is not None and route(model, name)}


def learned_input_errors(model: Estimator) -> Array | None:
    """Each input's error, if the model told it from its noise. Its predictions leave that out."""
    if (
        _only_encodes_text(model)
        and (found := getattr(last_step(model), "x_std_", None)) is not None
    ):
        by_name = dict(zip(last_step(model).feature_names_in_, found, strict=True))
        return floats([by_name.get(name, 0) for name in model.feature_names_in_])
    return getattr(unwrapped(model), "x_std_", None)


def _only_encodes_text(model: Estimator) -> bool:
    """Whether the numbers reach the regressor under their own names, and in their own units."""
    return is_pipeline(model) and all(
        getattr(step, "_keeps_numbers", False) for _, step in model.steps[:-1]
    )


def transforms_inputs(model: Estimator) -> bool:
    return last_step(model) is not unwrapped(model) and not _only_encodes_text(model)


def fitted_names(model: Estimator) -> list[str] | None:
    names = getattr(model, "feature_names_in_", None)
    return None if names is None else list(np.asarray(names).tolist())


def inputs_of(model: Estimator) -> Inputs | None:
    """The kinds of the columns that the model takes, if it or its first step has settled them."""
    first = unwrapped(model)
    while is_pipeline(first):
        first = first.steps[0][1]
    found = getattr(first, "inputs_", None)
    return found if isinstance(found, Inputs) else None


def columns_read(model: Estimator, given: Sequence[str]) -> list[str]:
    """The inputs of a model that has names, and then its `label_columns` that are `given`."""
    inputs = inputs_of(model)
    labels = [] if inputs is None else inputs.label_columns
    return [*(fitted_names(model) or ()), *(name for name in labels if name in given)]


def target_names(model: Estimator) -> list[str]:
    """A series names its target, and an array's is "y"."""
    inner = last_step(model)
    return getattr(inner, "targets_", None) or [getattr(inner, "_target_name", None) or "y"]


def by_target(model: Estimator) -> dict[str, Estimator]:
    """Each target's own model. Those of a `MultiTarget` in a pipeline take transformed inputs."""
    inner = last_step(model)
    return inner.estimators_ if hasattr(inner, "targets_") else {target_names(model)[0]: model}


def is_pass_fail(model: Estimator) -> bool:
    """Whether the model of one target gives the chance of passing, and no measured number."""
    return bool(getattr(last_step(model), "_is_pass_fail", False))


def pass_fail_targets(model: Estimator) -> list[str]:
    return [target for target, own in by_target(model).items() if is_pass_fail(own)]


def success_model(model: Estimator) -> Estimator:
    """The model of whether a run works, which is None unless some training runs failed."""
    return getattr(unwrapped(model), "success_", None)


def name_target(model: Estimator, name: str) -> None:
    last_step(model)._target_name = name


def route(model: Estimator, name: str) -> str | None:
    """The keyword under which `model.fit` takes this per-row argument, if it does."""
    if has_fit_parameter(model, name):
        return name
    if get_config()["enable_metadata_routing"]:
        # A meta-estimator that does not route yet, such as AdaBoost, raises when it is asked.
        with contextlib.suppress(NotImplementedError):
            return name if get_routing_for_object(model).consumes("fit", [name]) else None
        return None
    if is_pipeline(model):
        step, last = model.steps[-1]
        inner = route(last, name)
        return None if inner is None else f"{step}__{inner}"
    splitter = getattr(model, "cv", None)
    is_search = hasattr(model, "refit") and hasattr(splitter, "split")
    return (
        name if is_search and get_routing_for_object(splitter).consumes("split", [name]) else None
    )


def seeded(model: Estimator, rng: np.random.Generator, *, overwrite: bool = False) -> Estimator:
    """A clone with a seed wherever it, or a model inside it, has none."""
    copy = clone(model)
    seeds: dict[str, Any] = {
        name: draw_seed(rng)
        for name, value in sorted(copy.get_params().items())
        if name.split("__")[-1] == "random_state" and (overwrite or value is None)
    }
    return copy.set_params(**seeds) if seeds else copy
