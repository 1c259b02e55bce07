"""Conformity scores: a residual, over a scale that says how hard the row is."""

from collections.abc import Callable

import numpy as np

from halfwidth.core.arguments import Side, check_choice
from halfwidth.core.arrays import Array, Data, Estimator, spread
from halfwidth.core.dispatch import predict_dist, predict_mean


def _absolute(model: Estimator, X: Data, floor: float) -> tuple[Array, Array]:
    mean = predict_mean(model, X)
    return mean, np.ones_like(mean)


def _normalized(model: Estimator, X: Data, floor: float) -> tuple[Array, Array]:
    prediction = predict_dist(model, X)
    return prediction.mean, np.maximum(prediction.std, floor)


_CONFORMITIES = {"absolute": _absolute, "normalized": _normalized}


def centre_and_scale(conformity: str) -> Callable[[Estimator, Data, float], tuple[Array, Array]]:
    return _CONFORMITIES[check_choice(conformity, "conformity", _CONFORMITIES)]


def scale_floor(y: Array) -> float:
    """The least spread to divide by, so that a spread of 0 gives a finite score."""
    return 1e-8 * float(spread(y))


def side_scores(residuals: Array, side: Side) -> Array:
    """How far each measurement lies out on the side that matters. A residual is y − prediction."""
    return np.abs(residuals) if side == "both" else residuals if side == "upper" else -residuals


def bounds(reach: Callable[[int], Array], rows: int, side: Side) -> Array:
    """Intervals from `reach(sign)`, the upper bound of sign·y. An unwanted side is infinite."""
    infinite = np.full(rows, np.inf)
    lower = infinite if side == "upper" else reach(-1)
    return np.column_stack([-lower, infinite if side == "lower" else reach(1)])
