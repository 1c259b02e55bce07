"""Leaving rows out of an exact GP without refitting (Rasmussen and Williams, 2006, section 5.4.2).

With P = C⁻¹, the residuals of a left-out block b are P_bb⁻¹·(P y)_b, with covariance P_bb⁻¹.
"""

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Index
from halfwidth.core.errors import InputError
from halfwidth.core.prediction import Prediction
from halfwidth.gp.posterior import ExactPosterior
from halfwidth.numerics import linalg


def leave_out(posterior: ExactPosterior, groups: Index, *, centred: bool) -> Prediction:
    """With `centred`, the prior mean is that of the remaining rows, as it would be in a refit."""
    y, sizes = posterior.y, np.bincount(groups)
    if len(sizes) < 2:
        raise InputError("Leaving rows out takes at least 2 rows, in different groups.")
    P = linalg.full_inverse(posterior.factored.factor)
    shift = centred * (y.sum() - np.bincount(groups, y)) / (len(y) - sizes)
    alpha = posterior.alpha - shift[groups] * P.sum(axis=1)
    variance = 1 / P.diagonal()
    residual = alpha * variance
    for rows in pd.Series(groups).groupby(groups).indices.values():
        if len(rows) > 1:
            block = np.linalg.inv(P[np.ix_(rows, rows)])
            residual[rows], variance[rows] = block @ alpha[rows], block.diagonal()
    return Prediction.normal(
        posterior.offset + y - residual,
        noise_var=posterior.noise_var,
        model_var=np.maximum(variance - posterior.noise_var, 0),
    )
