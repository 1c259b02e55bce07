"""A model that knows its function, so that the best recipe has a closed form."""

import numpy as np
from sklearn.base import BaseEstimator


class Known(BaseEstimator):
    """`function` takes a frame. The noise is normal."""

    def __init__(self, function, noise=0.1):
        self.function, self.noise = function, noise

    def predict(self, X, return_std=False):
        mean = np.asarray(self.function(X), dtype=float)
        return (mean, np.full(len(mean), self.noise)) if return_std else mean
