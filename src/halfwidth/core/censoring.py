"""Censored results, of which it is only known that they lie below or above a limit."""

import numpy as np
from scipy import special

from halfwidth.core import vectors
from halfwidth.core.arrays import Array, Data, floats
from halfwidth.core.errors import InputError
from halfwidth.core.prediction import Prediction
from halfwidth.core.shapes import LOG_ROOT_2PI

USERS = "Surrogate, GaussianProcess or LeastSquares"


def checked_sides(censored: Data, y: Array, name: str = "censored") -> Array | None:
    """−1 where the result is below y, 1 where it is above, and else 0. None if all are 0."""
    if censored is None:
        return None
    if np.asarray(censored).dtype == bool and np.any(censored):
        raise InputError(f"{name} must say which side: -1 for below y, 1 for above, or 0.")
    sides = np.where(np.isnan(y), 0, np.nan_to_num(vectors.vector(censored, name, len(y))))
    vectors.require(np.isin(sides, (-1, 0, 1)), sides, name, "Give -1 (below), 0 or 1 (above).")
    return floats(sides) if sides.any() else None


def inverse_mills(z: Array) -> Array:
    """φ(z) / Φ(z), which is the mean of a standard normal that is known to exceed −z."""
    z = np.clip(z, -1e3, 1e3)
    return floats(np.exp(-(z**2) / 2 - LOG_ROOT_2PI - special.log_ndtr(z)))


def beyond(mean: Array, std: Array, limits: Array, sides: Array, uniform: Array) -> Array:
    """Draws of normals that are known to lie on these `sides` of the `limits`."""
    chance = special.log_ndtr(sides * (mean - limits) / std) + np.log(uniform.clip(1e-12))
    return floats(mean - sides * std * special.ndtri_exp(chance))


def completed(y: Array, sides: Array | None, prediction: Prediction) -> Array:
    """With each limit replaced by a draw from the part of its prediction that the limit allows.

    If the prediction is right, the result is distributed as the true values are. The draws are
    evenly spread, so that they add little noise, and are always the same.
    """
    if sides is None or not len(rows := np.flatnonzero(sides)):
        return y
    own, limits, below = prediction[rows], y[rows], sides[rows] < 0
    uniform = (np.arange(1, len(rows) + 1) * (5**0.5 - 1) / 2) % 1
    shares = np.where(below, uniform * own.cdf(limits), 1 - uniform * own.sf(limits))
    drawn, found = own.quantile(shares.clip(1e-12, 1 - 1e-12)), y.copy()
    found[rows] = nearest_allowed(drawn, limits, sides[rows])
    return found


def nearest_allowed(values: Array, y: Array, sides: Array | None) -> Array:
    """y where it was measured, and else the nearest to `values` that its limit allows."""
    return y if sides is None else np.where(sides * (values - y) > 0, values, y)
