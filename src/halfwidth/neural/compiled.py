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
import optax

from halfwidth.neural.activations import ACTIVATIONS
from halfwidth.neural.recipe import Design

_ADAM = optax.scale_by_adam(b1=0.9, b2=0.99)
_LONGEST_MEMORY = 0.99


class State(NamedTuple):
    """Each member's weights as one vector, their running average, and Adam's moments."""

    weights: Any
    average: Any
    adam: Any


def start(weights: Any) -> State:
    zeros = np.zeros_like(weights)
    adam = optax.ScaleByAdamState(np.zeros(len(weights), np.int32), zeros, zeros)
    return State(*jax.device_put((weights, weights, adam)))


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
    for depth, (weights, bias) in enumerate(layers):
        X = ACTIVATIONS[design.activation].value(jnp, X) if depth else X
        # A GPU would otherwise multiply with ten bits.
        X = jnp.matmul(X, weights, precision="highest") + bias
    return X


def _loss(layers: Any, design: Design, X: Any, y: Any) -> Any:
    mean, variance = design.read(jnp, _forward(design, layers, X))
    return _LOSSES[design.loss](y - mean, variance).mean()


@partial(jax.jit, static_argnums=0)
def advance(design: Design, state: State, X: Any, y: Any, rates: Any, decay: Any) -> State:
    """A step of AdamW for each rate. X is (members, steps, batch, inputs), and y to match."""

    def step(state: State, batch: Any) -> tuple[State, None]:
        X, y, rate = batch
        slopes = jax.grad(_loss)(design.layers(state.weights), design, X, y)
        flat = jnp.concatenate([part.ravel() for layer in slopes for part in layer])
        direction, adam = _ADAM.update(flat, state.adam)
        weights = state.weights - rate * (direction + decay * state.weights)
        count = jnp.float32(adam.count)
        memory = jnp.minimum(count / (count + 9), _LONGEST_MEMORY)
        return State(weights, weights + memory * (state.average - weights), adam), None

    def member(state: State, X: Any, y: Any) -> State:
        return jax.lax.scan(step, state, (X, y, rates))[0]

    return jax.vmap(member)(state, X, y)


@partial(jax.jit, static_argnums=0)
def outputs(design: Design, weights: Any, X: Any) -> Any:
    """Each member's outputs on its own rows. X is (members, rows, inputs)."""
    return jax.vmap(lambda own, rows: _forward(design, design.layers(own), rows))(weights, X)
