"""The functions that a formula may call, besides `count`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from halfwidth.core.arrays import Array, floats


@dataclass(frozen=True)
class Function:
    """It takes one argument, or two and more if it `takes_several`.

    `slope` gives the derivative by one argument, from that argument and the function's value.
    """

    apply: Callable[..., Array]
    slope: Callable[[Array, Array], Array]
    takes_several: bool = False


def _is_chosen(argument: Array, value: Array) -> Array:
    return floats(argument == value)


FUNCTIONS = {
    "exp": Function(np.exp, lambda _, value: value),
    "log": Function(np.log, lambda x, _: 1 / x),
    "log10": Function(np.log10, lambda x, _: 1 / (x * math.log(10))),
    "sqrt": Function(np.sqrt, lambda _, value: 0.5 / value),
    "abs": Function(np.abs, lambda x, _: np.sign(x)),
    "sin": Function(np.sin, lambda x, _: np.cos(x)),
    "cos": Function(np.cos, lambda x, _: -np.sin(x)),
    "arctan": Function(np.arctan, lambda x, _: 1 / (1 + x**2)),
    "min": Function(lambda *values: reduce(np.minimum, values), _is_chosen, takes_several=True),
    "max": Function(lambda *values: reduce(np.maximum, values), _is_chosen, takes_several=True),
}
