"""How a network's outputs are read as a mean and a variance.

Each function takes the array library first, so that JAX trains with the very formula that NumPy
predicts with. Outputs have the shape (..., rows, outputs), in standardised units.
"""

from typing import Any

LEAST_VARIANCE = 1e-8


def mean_only(xp: Any, outputs: Any) -> tuple[Any, Any]:
    return outputs[..., 0], xp.ones_like(outputs[..., 0])


def mean_and_variance(xp: Any, outputs: Any) -> tuple[Any, Any]:
    """The std is a softplus, which beyond the data grows in a line and not exponentially."""
    return outputs[..., 0], xp.logaddexp(outputs[..., 1], 0) ** 2 + LEAST_VARIANCE


def committee(xp: Any, outputs: Any) -> tuple[Any, Any]:
    """Every output is a prediction of its own."""
    return outputs.mean(axis=-1), outputs.var(axis=-1, ddof=1) + LEAST_VARIANCE
