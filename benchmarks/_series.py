"""Rows in time with a known truth: inputs and noise that wander."""

import numpy as np
import pandas as pd
from scipy import signal, stats

TRUTHS = {
    "line": lambda x: x[:, 0] + 0.5 * x[:, 1] - 0.3 * x[:, 2],
    "curves": lambda x: np.sin(1.5 * x[:, 0]) + 0.3 * x[:, 1] ** 2 + 0.4 * x[:, 2],
    "product": lambda x: np.tanh(x[:, 0]) * (1 + 0.5 * x[:, 1]) + 0.5 * np.abs(x[:, 2]),
}


def wandering(rng, shape, correlation):
    """Standard normal series along the first axis, with this lag-one correlation."""
    steps = rng.normal(size=shape)
    steps[1:] *= np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], steps, axis=0)


def plant(rng, rows, truth, of_inputs, of_noise, noise=0.4, white=0.0, bounded=False):
    """X, y and the truth. `white` is the share of the noise's variance that is independent."""
    x = wandering(rng, (rows, 3), of_inputs)
    x = 4 * stats.norm.cdf(x) - 2 if bounded else x
    errors = (1 - white) ** 0.5 * wandering(rng, rows, of_noise) + white**0.5 * rng.normal(
        size=rows
    )
    mean = TRUTHS[truth](x)
    return pd.DataFrame(x, columns=["a", "b", "c"]), mean + noise * errors, mean
