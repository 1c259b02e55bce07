"""The default model."""

from typing import Any, ClassVar, Self

import numpy as np

from halfwidth.core import splits, tables
from halfwidth.core.arguments import check_count, generator
from halfwidth.core.arrays import Data, Seed
from halfwidth.core.base import DistributionRegressor
from halfwidth.core.distributions import LocationScale
from halfwidth.core.encoding import Encoding
from halfwidth.core.errors import warn
from halfwidth.core.prediction import Prediction
from halfwidth.domain.domain import Domain
from halfwidth.surrogate import stacking
from halfwidth.surrogate.members import NAMES, Members

_FEW_GROUPS = 20


class Surrogate(DistributionRegressor):
    """A Gaussian process, trees and a linear trend, stacked and calibrated on folds of groups.

    The spread is the GP's variance plus the members' disagreement, so it widens away from the
    data. Its size and shape come from errors on groups that the members had not seen. One
    distribution gives the intervals and the probabilities. That is evidence about rows like the
    training rows, and no guarantee: ask `domain_` before trusting a row.

    It takes text columns and gaps. A gap or an unknown category widens the interval.

    Args:
        cv: The number of folds.
        random_state: Seeds the folds and the members.

    Attributes:
        weights_: Each member's weight, by name.
        domain_: A `Domain` of the training rows.
    """

    _fitted: ClassVar[tuple[str, ...]] = ("_members", "_shape", "weights_", "domain_")

    def __init__(self, *, cv: int = 5, random_state: Seed = None) -> None:
        self.cv = cv
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Data, y: Data, groups: Data = None) -> Self:
        """Fit on at least two groups. Without `groups`, each row is its own."""
        table, target, codes = self._training_rows(X, y, groups)
        columns, rng = tables.columns(table), generator(self.random_state)
        folds = splits.folds(codes, check_count(self.cv, "cv", 2), rng)
        if (count := splits.count_groups(codes)) < _FEW_GROUPS:
            unit = "rows" if groups is None else "groups"
            warn(f"Only {count} {unit} to learn from and calibrate on: the error bars are rough.")
        encoding = Encoding.learn(columns)
        opinions, means = [], np.empty((len(target), len(NAMES)))
        for fitting, held in folds:
            members = Members.fit(
                encoding, [c[fitting] for c in columns], target[fitting], codes[fitting], rng
            )
            opinions.append(members.opinions([c[held] for c in columns]))
            means[held] = opinions[-1].means
        z = np.empty(len(target))
        for (fitting, held), opinion in zip(folds, opinions, strict=True):
            # Weights from the other folds only, so that these rows did not choose their own.
            weights = stacking.stack_weights(means[fitting], target[fitting], codes[fitting])
            mean, model_var = stacking.combine(opinion, weights)
            z[held] = (target[held] - mean) / np.sqrt(opinion.noise_var + model_var)
        weights = stacking.stack_weights(means, target, codes)
        self.weights_ = dict(zip(NAMES, weights.tolist(), strict=True))
        self._shape = stacking.error_shape(z, codes)
        self._members = Members.fit(encoding, columns, target, codes, rng)
        self.domain_ = Domain().fit(table, groups=codes)
        return self

    def _distribution(self, table: Data) -> Prediction:
        opinions = self._members.opinions(self._members.encoding.read(table))
        mean, model_var = stacking.combine(opinions, np.array([self.weights_[n] for n in NAMES]))
        distribution = LocationScale(mean, np.sqrt(opinions.noise_var + model_var), self._shape)
        factor = self._shape.moments()[1]
        return Prediction(distribution, factor * opinions.noise_var, factor * model_var)
