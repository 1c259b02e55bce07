"""A fitted model together with the correction that later results call for."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from halfwidth.core import dispatch
from halfwidth.core.arguments import Side
from halfwidth.core.arrays import Array, Data, Estimator
from halfwidth.core.dispatch import Answer
from halfwidth.core.prediction import Prediction
from halfwidth.core.wrapper import Wrapper
from halfwidth.updating import scales
from halfwidth.updating.correction import Correction
from halfwidth.updating.results import Results
from halfwidth.updating.scales import Placed
from halfwidth.updating.schedule import Schedule

# What callers ask of any model, and a correction does not change.
_PASSED_ON = (
    "domain_",
    "bounds_",
    "x_std_",
    "_widens_for_gaps",
    "_is_honest_on_picks",
    "_is_honest_on_effects",
)


@dataclass(eq=False, repr=False)
class Updated(Wrapper):
    """What `update` returns as the model. Its `estimator_` is the model as it was fitted.

    It moves and stretches that model's whole distribution, so intervals and chances still agree.
    The width is tuned at `level`. Fitting it again forgets the results.
    """

    _fitted = ("estimator_", "_correction", "_results", "_schedule", "_clock")

    estimator: Estimator
    _: KW_ONLY
    level: float = 0.9

    @classmethod
    def around(cls, model: Estimator, level: float, X: Data) -> "Updated":
        """With no correction yet. X gives the columns, if the model does not know its own."""
        new, names = cls(clone(model), level=level), dispatch.fitted_names(model)
        new.n_features_in_ = getattr(model, "n_features_in_", X.shape[1])
        if names is not None:
            new.feature_names_in_ = np.array(names, dtype=object)
        new._target_name = dispatch.target_names(model)[0]
        return new._afresh(model)

    def fit(
        self, X: Data, y: Data, groups: Data = None, *, time: Data = None, censored: Data = None
    ) -> Self:
        rows = self._training_rows(X, y, groups, time=time, censored=censored)
        return self._afresh(dispatch.fit_copy(self.estimator, rows))

    def _afresh(self, fitted: Estimator) -> Self:
        self.estimator_, self._correction, self._schedule = fitted, Correction(), Schedule()
        self._results: Results | None = None
        self._clock: str | None = None
        return self

    def __getattr__(self, name: str) -> Any:
        if name in _PASSED_ON and "estimator_" in vars(self):
            return getattr(dispatch.unwrapped(self.estimator_), name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def predict_dist(self, X: Data) -> Prediction:
        """The distribution of a new measurement at each row, if the model has one."""
        return self._distribution(self._match_columns(X))

    def predict_interval(
        self, X: Data, level: float | None = None, *, side: Side = "both"
    ) -> Array:
        """Intervals for a new measurement, shape (n, 2). `level` is the coverage."""
        table, level = self._match_columns(X), self.level if level is None else level
        plain = dispatch.ask(self.estimator_, table, self.level)
        if plain.prediction is not None:
            corrected = scales.corrected(plain.prediction, self._correction, self.level)
            return corrected.interval(level, side=side)
        ends = dispatch.predict_interval(self.estimator_, table, level, side=side)
        placed = Placed.of_interval(plain.interval, plain.mean)
        return scales.corrected_ends(ends, placed, self._correction)

    def _distribution(self, table: Data) -> Prediction:
        plain = dispatch.predict_dist(self.estimator_, table)
        return scales.corrected(plain, self._correction, self.level)

    def _mean(self, table: Data) -> Array:
        plain = dispatch.ask(self.estimator_, table, self.level)
        return corrected_answer(plain, self._correction, self.level).mean


def corrected_answer(plain: Answer, correction: Correction, level: float) -> Answer:
    if plain.prediction is not None:
        return Answer.of(scales.corrected(plain.prediction, correction, level), level)
    placed = Placed.of_interval(plain.interval, plain.mean)
    moved = scales.corrected_ends(np.column_stack([plain.mean, plain.interval]), placed, correction)
    return Answer(moved[:, 0], moved[:, 1:])
