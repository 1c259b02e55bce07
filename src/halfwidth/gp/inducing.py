"""Choosing inducing points by randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber, 2022).

Each next point is drawn in proportion to the prior variance that the earlier ones leave. The sum
of that variance is the very penalty in Titsias's bound.
"""

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.core.splits import subsample
from halfwidth.gp.kernels.base import ALL, Kernel

_CANDIDATES_EACH = 8


def choose_inducing(kernel: Kernel, X: Array, count: int, rng: np.random.Generator) -> Array:
    """At most `count` rows of X: all the distinct ones if there are no more than that."""
    pool = np.unique(X[subsample(len(X), _CANDIDATES_EACH * count, rng)], axis=0)
    if len(pool) <= count:
        return pool
    blocks, left = kernel._blocks(pool, pool), kernel._diagonal(pool)[0].copy()
    negligible, factor, chosen = 1e-11 * left.mean(), np.empty((count, len(pool))), []
    for k, draw in enumerate(rng.random(count)):
        running = np.cumsum(np.where(left > negligible, left, 0))
        if running[-1] == 0:
            break
        pick = int(np.searchsorted(running, draw * running[-1], side="right"))
        row = blocks(slice(pick, pick + 1), ALL)[0][0] - np.einsum(
            "k,kj->j", factor[:k, pick], factor[:k]
        )
        factor[k] = row / np.sqrt(left[pick])
        left -= factor[k] ** 2
        left[pick] = 0
        chosen.append(pick)
    return pool[chosen]
