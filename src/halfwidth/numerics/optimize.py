"""Climbing an objective that knows its own gradient."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from scipy import optimize

from halfwidth.core.arrays import Array

Objective: TypeAlias = Callable[[Array], tuple[float, Array]]


@dataclass(frozen=True)
class Optimum:
    at: Array
    value: float


def maximize(
    objective: Objective,
    start: Array,
    bounds: Array,
    *,
    size: float = 1.0,
    tolerance: float = 1e-4,
    steps: int = 200,
) -> Optimum:
    """L-BFGS-B within `bounds` of shape (p, 2), until a step gains less than about `tolerance`.

    `size` is the objective's rough curvature, such as the number of rows. With bounds on every
    side L-BFGS-B's first trial is a whole gradient away, which unscaled lands in a corner.
    """

    def loss(x: Array) -> tuple[float, Array]:
        value, gradient = objective(x)
        return -value / size, -gradient / size

    result = optimize.minimize(
        loss,
        start.clip(*bounds.T),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={
            "ftol": tolerance / size,
            "gtol": tolerance / size,
            "maxiter": steps,
            "maxcor": 30,
        },
    )
    return Optimum(result.x, -float(result.fun) * size)
