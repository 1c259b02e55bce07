"""Maximising a function that returns its value and its gradient."""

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
    curvature: float,
    tolerance: float = 1e-4,
    steps: int = 200,
) -> Optimum:
    """L-BFGS-B within `bounds` of shape (p, 2), until a step gains less than about `tolerance`.

    The objective is divided by its rough `curvature`, such as the number of rows. Otherwise the
    first trial step, which is as long as the gradient, would end in a corner of the bounds. The
    defaults are judgements: no data resolve 1e-4 in a log likelihood, and 200 steps cap the time.
    """

    def loss(x: Array) -> tuple[float, Array]:
        value, gradient = objective(x)
        return -value / curvature, -gradient / curvature

    # Keeping 30 past steps, for SciPy's 10, is a judgement: they cost little beside the objective.
    gain = tolerance / curvature
    options = {"ftol": gain, "gtol": gain, "maxiter": steps, "maxcor": 30}
    result = optimize.minimize(
        loss, start.clip(*bounds.T), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return Optimum(result.x, -float(result.fun) * curvature)
