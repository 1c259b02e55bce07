"""The compiled part of training. This is the only module here that imports JAX.

No shape depends on the number of rows, since batches arrive already gathered. So one compilation
serves every fold and every size of data.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from halfwidth.neural.recipe import FIRST_MEMORY, SECOND_MEMORY, Design


class State(NamedTuple):
    """Each member's weights as one vector, their running average, and Adam's moments."""

    weights: Any
    average: Any
    first: Any
    second: Any


def start(weights: Any) -> State:
    zeros = np.zeros_like(weights)
    return State(*jax.device_put((weights, weights, zeros, zeros)))


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def _nll(error: Any, variance: Any) -> Any:
    """β-NLL with β = ½ (Seitzer et al., 2022).

    Plain NLL weighs a row's error by 1/σ², so a network can give up on a hard region by calling it
    noisy. Weighing each row by its σ, held constant, keeps such rows pulling on the mean.
    """
    weight = jax.lax.stop_gradient(jnp.sqrt(variance))
    return weight * (error**2 / variance + jnp.log(variance)) / 2


def _crps(error: Any, variance: Any) -> Any:
    std = jnp.sqrt(variance)
    z = error / std
    bell = math.sqrt(2 / math.pi) * jnp.exp(-(z**2) / 2)
    return error * jax.lax.erf(z / math.sqrt(2)) + std * (bell - 1 / math.sqrt(math.pi))


_LOSSES: dict[str, Callable[[Any, Any], Any]] = {
    "squared": lambda error, variance: error**2,
    "nll": _nll,
    "crps": _crps,
}


def _forward(design: Design, layers: Any, X: Any) -> Any:
    # A GPU would otherwise multiply with ten bits.
    with jax.default_matmul_precision("highest"):
        return design.forward(jnp, layers, X)


def _loss(layers: Any, design: Design, X: Any, y: Any) -> Any:
    mean, variance = design.read(jnp, _forward(design, layers, X))
    return _LOSSES[design.loss](y - mean, variance).mean()


@partial(jax.jit, static_argnums=0)
def advance(design: Design, state: State, X: Any, y: Any, pace: Any) -> State:
    """Steps of AdamW. X is (steps, members, batch, inputs), and y to match.

    `pace` is a block of `Schedule.paces`. All that depends on the step alone is worked out there,
    since every operation here takes time to compile.
    """

    def step(state: State, X: Any, y: Any, pace: Any) -> State:
        rate, floor, shrink, memory = pace
        slopes = jax.grad(_loss)(design.layers(state.weights), design, X, y)
        flat = jnp.concatenate([part.ravel() for layer in slopes for part in layer])
        first = FIRST_MEMORY * state.first + (1 - FIRST_MEMORY) * flat
        second = SECOND_MEMORY * state.second + (1 - SECOND_MEMORY) * flat**2
        weights = shrink * state.weights - rate * first / (jnp.sqrt(second) + floor)
        return State(weights, weights + memory * (state.average - weights), first, second)

    members = jax.vmap(step, in_axes=(0, 0, 0, None))
    return jax.lax.scan(lambda now, batch: (members(now, *batch), None), state, (X, y, pace))[0]


def outputs(design: Design, weights: Any, X: Any) -> Any:
    """Each member's outputs on its own rows. X is (members, chunks, rows, inputs).

    On a CPU, NumPy is as quick, and there is one function fewer to compile.
    """
    if not on_cpu():
        return np.stack([_outputs(design, weights, chunk) for chunk in X.swapaxes(0, 1)], axis=1)
    pairs = zip(np.asarray(weights), X, strict=True)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array([design.forward(np, design.layers(own), rows) for own, rows in pairs])


@partial(jax.jit, static_argnums=0)
def _outputs(design: Design, weights: Any, X: Any) -> Any:
    return jax.vmap(lambda own, rows: _forward(design, design.layers(own), rows))(weights, X)
