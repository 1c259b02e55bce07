"""Fitting and asking any scikit-learn model, through the pipelines and searches around it."""

import inspect
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from halfwidth.core import vectors
from halfwidth.core.arguments import Side
from halfwidth.core.arrays import Array, Data, Estimator, Index, draw_seed
from halfwidth.core.errors import InputError, UnavailableError
from halfwidth.core.frames import take_rows
from halfwidth.core.prediction import Prediction


def predict_dist(model: Estimator, X: Data) -> Prediction:
    """The distributions from a model, also inside a `Pipeline`, a search or a `FrozenEstimator`.

    A foreign model whose `predict` takes `return_std` counts as normal. Whether its std holds the
    noise is up to that model.
    """
    model, X = reach(model, X)
    if hasattr(model, "predict_dist") and isinstance(found := model.predict_dist(X), Prediction):
        return found
    if "return_std" in inspect.signature(model.predict).parameters:
        return Prediction.normal(*model.predict(X, return_std=True))
    raise UnavailableError(
        f"{type(model).__name__} gives no spread of its own. "
        "Wrap it in Ensemble for a distribution, or in SplitConformal for intervals."
    )


def predict_interval(
    model: Estimator, X: Data, level: float | None = None, *, side: Side = "both"
) -> Array:
    """Intervals of shape (n, 2) from a model, also inside a `Pipeline` or a search."""
    model, X = reach(model, X)
    ask = getattr(model, "predict_interval", None)
    if ask is not None and "level" in inspect.signature(ask).parameters:
        return np.asarray(ask(X, level=level, **({} if side == "both" else {"side": side})))
    return predict_dist(model, X).interval(level, side=side)


def predict_mean(model: Estimator, X: Data) -> Array:
    """A model's predictions, checked: shape (n,), and finite."""
    name = f"The prediction of {type(model).__name__}"
    return vectors.finite(model.predict(X), name, X.shape[0])


def reach(model: Estimator, X: Data) -> tuple[Estimator, Data]:
    """The regressor at the end, and X as that one sees it."""
    while isinstance(model := unwrapped(model), Pipeline):
        model, X = model[-1], model[:-1].transform(X)
    return model, X


def unwrapped(model: Estimator) -> Estimator:
    """The innermost model that still sees the inputs as they were given."""
    while True:
        if isinstance(model, FrozenEstimator):
            model = model.estimator
        elif isinstance(model, Pipeline) and len(model) == 1:
            model = model[-1]
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            return model


def last_step(model: Estimator) -> Estimator:
    """The regressor at the end, whatever transforms its inputs."""
    while isinstance(model := unwrapped(model), Pipeline):
        model = model[-1]
    return model


def is_frozen(model: Estimator) -> bool:
    """Whether `fit` leaves the regressor at the end as it is."""
    return is_frozen(model[-1]) if isinstance(model, Pipeline) else type(model) is FrozenEstimator


def refuse_frozen(model: Estimator, owner: str) -> None:
    if is_frozen(model):
        raise InputError(
            f"{owner} has to refit its estimator, so it cannot take a frozen one. "
            "Give the estimator itself, or use SplitConformal or Recalibrated."
        )


def fit_copy(
    model: Estimator, X: Data, y: Array, groups: Index | None, rows: Index, **per_row: Array
) -> Estimator:
    """Fit a clone on `rows`. `groups` and `per_row` go to whichever part of it takes them."""
    extras = per_row if groups is None else {"groups": groups, **per_row}
    routes = {name: route(model, name) for name in extras}
    passed = {key: extras[name][rows] for name, key in routes.items() if key is not None}
    copy = clone(model)
    copy.fit(take_rows(X, rows), y[rows], **passed)
    return copy


def route(model: Estimator, name: str) -> str | None:
    """The keyword under which `model.fit` takes this per-row argument, if it does."""
    if has_fit_parameter(model, name):
        return name
    if get_config()["enable_metadata_routing"]:
        return name if get_routing_for_object(model).consumes("fit", [name]) else None
    if isinstance(model, Pipeline):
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
