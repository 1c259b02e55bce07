"""The log-normal prior on the hyperparameters, for a target with a variance of 1.

The figures are judgements, chosen on the design halves of benchmarks/small_tables.py,
between_levels.py and surrogate_edges.py.
"""

from functools import lru_cache

import numpy as np
from scipy import linalg

from halfwidth.core.arrays import Array, floats

# The median and the log standard deviation of: smooth, rough, pairs, group and noise.
_SHARED = ((0.4, 1.0), (0.4, 1.3), (0.15, 1.3), (0.15, 1.3), (0.25, 1.1))
# For an input's length scale, line, broad curve and narrow curve: the median with one input, and
# three parts of the log standard deviation. One is common to all inputs, one is the setting's own,
# and one is common to the settings of an input, which may matter in every way or in none.
_EACH = ((0.4, 0.5, 0.5, -0.5), (0.3, 0.7, 0.5, 0.7), (0.5, 1.2, 0.6, 0.7), (0.06, 1.3, 0.7, 0.7))
# An input with more values than this would show a narrow curve, which is then less expected.
_FEW_VALUES = 12
# A few levels cannot show that a function is as smooth as an RBF kernel makes it, though they often
# look so. This is the smooth term's median and log standard deviation in a designed experiment.
_SMOOTH_IF_DESIGNED = (0.05, 1.0)


@lru_cache(maxsize=8)
def prior(values: tuple[int, ...], *, designed: bool) -> tuple[Array, Array]:
    """The mean, and a root of the covariance, for inputs with so many distinct `values` each.

    With more inputs each matters less, as in Hvarfner, Hellsten and Nardi (2024).
    """
    shared, spreads = floats([_SMOOTH_IF_DESIGNED, *_SHARED[1:]] if designed else _SHARED).T
    count, (medians, common, own, relevance) = len(values), floats(_EACH).T
    medians = np.outer(medians * max(count, 1) ** floats([0.5, -0.5, -0.5, -0.5]), np.ones(count))
    medians[-1] *= np.minimum(_FEW_VALUES / floats(values), 1) ** 1.5
    within = np.diag(own**2) + np.outer(relevance, relevance)
    inputs = np.kron(np.diag(common**2), np.ones((count, count))) + np.kron(within, np.eye(count))
    root = np.linalg.cholesky(linalg.block_diag(np.diag(spreads**2), inputs))
    return np.log(np.append(shared, medians)), floats(root)
