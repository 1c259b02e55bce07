"""AdamW (Loshchilov and Hutter, 2019), compiled. This is the only module here that imports JAX.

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

from halfwidth.neural.architecture import Architecture

# Steps in one compiled call. A judgement: enough to hide the call's cost, and few to stop in time.
BLOCK = 50
# β₁ and ε are Adam's defaults (Kingma and Ba, 2015). β₂ and the decay of the weights' average
# are judgements: each remembers about 100 steps, since a run may have only a thousand or two.
_BETA_1, _BETA_2, _EPSILON, _AVERAGE_DECAY = 0.9, 0.99, 1e-8, 0.99


class State(NamedTuple):
    """Each member's weights as one vector, their running average, and Adam's moments."""

    weights: Any
    average: Any
    first: Any
    second: Any


def start(weights: Any) -> State:
    zeros = np.zeros_like(weights)
    return State(*jax.device_put((weights, weights, zeros, zeros)))


def schedule(max_steps: int, learning_rate: float, weight_decay: float) -> Any:
    """Each step's rate and ε (with Adam's bias corrections), weight decay and averaging factors.

    The rate warms up for one block, then falls to zero along half a cosine. NumPy works these
    out, since every operation in JAX takes time to compile. Shape (blocks, BLOCK, 4).
    """
    step = np.arange(math.ceil(max_steps / BLOCK) * BLOCK)
    count = step + 1
    shape = np.minimum(count / BLOCK, (1 + np.cos(np.pi * step / max_steps)) / 2)
    rates = learning_rate * shape * (step < max_steps)
    first, second = 1 - _BETA_1**count, np.sqrt(1 - _BETA_2**count)
    # The average forgets the first steps quickly, as TensorFlow's ExponentialMovingAverage does.
    decay = np.minimum(count / (count + 9), _AVERAGE_DECAY)
    columns = [rates * second / first, _EPSILON * second, 1 - rates * weight_decay, decay]
    return np.column_stack(columns).astype(np.float32).reshape(-1, BLOCK, 4)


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
    density = math.sqrt(2 / math.pi) * jnp.exp(-(z**2) / 2)
    return error * jax.lax.erf(z / math.sqrt(2)) + std * (density - 1 / math.sqrt(math.pi))


_LOSSES: dict[str, Callable[[Any, Any], Any]] = {
    "squared": lambda error, variance: error**2,
    "nll": _nll,
    "crps": _crps,
}


def _forward(network: Architecture, layers: Any, X: Any) -> Any:
    # A GPU would otherwise multiply in TensorFloat-32, which has only ten bits of mantissa.
    with jax.default_matmul_precision("highest"):
        return network.forward(jnp, layers, X)


def _loss(layers: Any, network: Architecture, X: Any, y: Any) -> Any:
    mean, variance = network.head.read(jnp, _forward(network, layers, X))
    return _LOSSES[network.head.loss](y - mean, variance).mean()


@partial(jax.jit, static_argnums=0)
def advance(network: Architecture, state: State, X: Any, y: Any, block: Any) -> State:
    """Run one block of the `schedule`. X is (steps, members, batch, inputs), and y matches it."""

    def step(state: State, X: Any, y: Any, factors: Any) -> State:
        rate, epsilon, shrink, decay = factors
        slopes = jax.grad(_loss)(network.layers(state.weights), network, X, y)
        flat = jnp.concatenate([part.ravel() for layer in slopes for part in layer])
        first = _BETA_1 * state.first + (1 - _BETA_1) * flat
        second = _BETA_2 * state.second + (1 - _BETA_2) * flat**2
        weights = shrink * state.weights - rate * first / (jnp.sqrt(second) + epsilon)
        return State(weights, weights + decay * (state.average - weights), first, second)

    members = jax.vmap(step, in_axes=(0, 0, 0, None))
    return jax.lax.scan(lambda now, batch: (members(now, *batch), None), state, (X, y, block))[0]


def outputs(network: Architecture, weights: Any, X: Any) -> Any:
    """Each member's outputs on its own rows. X is (members, chunks, rows, inputs).

    On a CPU, NumPy is as quick, and there is one function fewer to compile.
    """
    if not on_cpu():
        return np.stack([_outputs(network, weights, chunk) for chunk in X.swapaxes(0, 1)], axis=1)
    pairs = zip(np.asarray(weights), X, strict=True)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array([network.forward(np, network.layers(own), rows) for own, rows in pairs])


@partial(jax.jit, static_argnums=0)
def _outputs(network: Architecture, weights: Any, X: Any) -> Any:
    return jax.vmap(lambda own, rows: _forward(network, network.layers(own), rows))(weights, X)
