"""What a method finds, and how it becomes a `Prediction`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Index
from halfwidth.core.distributions import Distribution
from halfwidth.core.prediction import Prediction


@dataclass(frozen=True)
class Moments:
    """The mean; the model's `own` variances, (n, 2); the variance from the `inputs`; and the
    variance that each input's error would cause `alone`, (n, r)."""

    mean: Array
    own: Array
    inputs: Array
    alone: Array

    def put(self, rows: Index, other: "Moments") -> None:
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(other, field.name)

    @property
    def variance(self) -> Array:
        return np.asarray(self.own.sum(axis=1) + self.inputs)


def assemble(
    plain: Prediction,
    found: Moments,
    distribution: Distribution,
    inputs: Sequence[int],
    labels: Sequence[str],
) -> Prediction:
    """A part that `plain`, the prediction at exact inputs, does not know stays unknown."""
    # Where inputs act only together, none does anything alone; they then share equally.
    alone = np.where(found.alone.any(axis=1, keepdims=True), found.alone, found.inputs[:, None] > 0)
    total, shares = alone.sum(axis=1, keepdims=True), np.zeros((len(alone), len(labels)))
    shares[:, inputs] = alone / np.where(total > 0, total, 1)
    # Under a warp the distribution's variance is a little off the sum, and the parts follow it.
    variance = found.variance
    factor = np.divide(
        distribution.moments()[1], variance, out=np.ones_like(variance), where=variance > 0
    )
    return replace(
        plain,
        _distribution=distribution,
        noise_var=None if plain.noise_var is None else factor * found.own[:, 0],
        model_var=None if plain.model_var is None else factor * found.own[:, 1],
        input_var=factor * found.inputs,
        input_shares=pd.DataFrame(shares, columns=list(labels)),
        _latent=None,
    )
