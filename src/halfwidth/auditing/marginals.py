"""One target's part in a joint test: its model's predictions, and its own held-out errors."""

import warnings
from dataclasses import dataclass

import numpy as np

from halfwidth.auditing.holdouts import Holdout
from halfwidth.auditing.predicting import predict_held_out
from halfwidth.auditing.trial import Fits, cause
from halfwidth.core.arrays import Array, Estimator, Index
from halfwidth.data.rows import Rows
from halfwidth.data.splits import Split
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators.only_tested import only_tested
from halfwidth.multitarget.fitting import fit_each, pit_values
from halfwidth.multitarget.rows import errors_about
from halfwidth.updating.schedule import Schedule


@dataclass(frozen=True, eq=False)
class Marginal:
    """The `prediction` for the test rows, and the `pit_values` of the training rows."""

    prediction: Prediction
    pit_values: Array


@dataclass(frozen=True, eq=False)
class MarginalJob:
    """The `split` is of all the table's `rows`, and the `folds` are of its training rows."""

    target: str
    model: Estimator
    rows: Rows
    split: Holdout
    folds: list[Split]
    level: float
    schedule: Schedule | None

    def __call__(self, made: Fits) -> Marginal | str:
        """The marginal, or why the model failed. A fit that was `made` already is not repeated."""
        target, split = self.target, self.split
        train, test = {target: self.rows.take(split.train)}, self.rows.take(split.test)
        # The target's own audit gives the warnings.
        with warnings.catch_warnings(action="ignore"), only_tested():
            try:
                with errors_about(target):
                    if (fitted := made.on(self._measured_training_rows())) is None:
                        fitted = fit_each({target: self.model}, train)[target]
                values = pit_values({target: fitted}, train, self.folds)[:, 0]
                answer, _ = predict_held_out(fitted, test, split, self.level, self.schedule)
                assert answer.prediction is not None
            except Exception as error:
                return cause(error)
        return Marginal(answer.prediction, values)

    def _measured_training_rows(self) -> Index:
        """By their positions among the rows that have this target, as its audit counts them."""
        is_measured, train = ~np.isnan(self.rows.y), self.split.train
        return np.searchsorted(np.flatnonzero(is_measured), train[is_measured[train]])
