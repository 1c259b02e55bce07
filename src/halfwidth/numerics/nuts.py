"""NumPyro's No-U-Turn sampler on a density that knows its own gradient.

The density stays NumPy, reached through a callback, so one compiled sampler serves every model of
about the same dimension. JAX is imported here, and only when something samples.
"""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from halfwidth.core.arrays import Array, draw_seed, floats
from halfwidth.numerics.optimize import Objective

_DENSITIES: dict[int, Objective] = {}
_TICKETS = itertools.count()


@dataclass(frozen=True)
class Chains:
    """`draws` is (chains, draws, dimension). The diagnostics have one value for each dimension."""

    draws: Array
    r_hat: Array
    effective: Array
    divergences: int


def sample(
    log_density: Objective,
    start: Array,
    scale: Array,
    rng: np.random.Generator,
    *,
    draws: int,
    chains: int = 2,
    depth: int = 5,
) -> Chains:
    """Each chain warms up for as long as it draws. `scale` guesses each standard deviation."""
    import jax
    from numpyro import diagnostics

    size = len(start)
    # Spare standard normals fill up the dimension, so that similar sizes share compiled code.
    padded = max(1 << (size - 1).bit_length(), 16)

    def energy(position: Array) -> tuple[float, Array]:
        with np.errstate(all="ignore"):
            value, gradient = log_density(start + scale * position[:size])
        spare = position[size:]
        return (spare**2).sum() / 2 + origin - value, np.append(-scale * gradient, spare)

    origin, ticket = log_density(start)[0], next(_TICKETS)
    _DENSITIES[ticket] = energy
    try:
        runs = [
            jax.device_get(
                _compiled(padded, draws, depth)(
                    draw_seed(rng), ticket, 0.3 * rng.normal(size=padded)
                )
            )
            for _ in range(chains)
        ]
    finally:
        del _DENSITIES[ticket]
    found = start + scale * floats([positions[:, :size] for positions, _ in runs])
    with np.errstate(all="ignore"):
        r_hat, effective = (
            diagnostics.split_gelman_rubin(found),
            diagnostics.effective_sample_size(found),
        )
    return Chains(
        found,
        np.nan_to_num(r_hat, nan=np.inf),
        np.nan_to_num(np.abs(effective)).clip(1, chains * draws),
        sum(int(diverged.sum()) for _, diverged in runs),
    )


def _evaluate(ticket: Any, position: Any) -> Any:
    """The energy and its gradient in one array. What cannot be evaluated is infinitely unlikely."""
    point, packed = floats(position), np.zeros(len(position) + 1, np.float32)
    value, gradient = (
        _DENSITIES[int(ticket)](point) if np.abs(point).max() < 1e4 else (np.inf, point)
    )
    usable = abs(value) < 1e30 and np.abs(gradient).max() < 1e30
    packed[0], packed[1:] = (value, gradient) if usable else (np.inf, 0)
    return packed


@functools.cache
def _compiled(size: int, draws: int, depth: int) -> Callable[..., Any]:
    import jax
    from numpyro.infer.hmc import hmc

    def potential(ticket: Any) -> Callable[[Any], Any]:
        @jax.custom_jvp
        def energy(position: Any, ticket: Any) -> Any:
            return ask(position, ticket)[0]

        def ask(position: Any, ticket: Any) -> Any:
            shape = jax.ShapeDtypeStruct((size + 1,), np.float32)  # type: ignore[no-untyped-call]
            return jax.pure_callback(_evaluate, shape, ticket, position).astype(position.dtype)

        @energy.defjvp
        def along(primals: Any, tangents: Any) -> Any:
            packed = ask(*primals)
            return packed[0], (packed[1:] * tangents[0]).sum()

        return lambda position: energy(position, ticket)

    def run(seed: Any, ticket: Any, start: Any) -> Any:
        begin, step = hmc(potential_fn_gen=potential, algo="NUTS")
        key = jax.random.PRNGKey(seed)
        state = begin(
            start, draws, step_size=0.2, max_tree_depth=depth, model_args=(ticket,), rng_key=key
        )

        def advance(state: Any, _: None) -> Any:
            state = step(state, model_args=(ticket,))
            return state, (state.z, state.diverging)

        positions, diverged = jax.lax.scan(advance, state, length=2 * draws)[1]
        return positions[draws:], diverged[draws:]

    return jax.jit(run)
