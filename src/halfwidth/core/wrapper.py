"""The bases of models that hold a user's model."""

from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from halfwidth.core import frames, splits
from halfwidth.core.arguments import check_share, generator
from halfwidth.core.arrays import Array, Data, Estimator, Index, Seed
from halfwidth.core.base import Regressor
from halfwidth.core.dispatch import fit_copy, is_frozen, predict_mean, seeded
from halfwidth.core.errors import InputError, InputTypeError


class Wrapper(Regressor):
    """Frames reach the wrapped model as frames; gaps and text are that model's business."""

    estimator: Estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            inner = get_tags(self.estimator)
            for name in ("allow_nan", "string", "categorical", "sparse", "positive_only"):
                setattr(tags.input_tags, name, getattr(inner.input_tags, name))
            tags.target_tags.positive_only = inner.target_tags.positive_only
            tags.regressor_tags.poor_score = getattr(inner.regressor_tags, "poor_score", False)
        return tags

    def _table(self, X: Data) -> Data:
        if isinstance(self.estimator, type) or not hasattr(self.estimator, "fit"):
            raise InputTypeError(
                f"estimator must be a regressor, such as Ridge(); got {self.estimator!r}."
            )
        return frames.as_table(X, allow_sparse=True)


class Calibrator(Wrapper):
    """A wrapper that learns from a fitted model's errors on rows which that model has not seen."""

    calibration_size: float
    random_state: Seed
    estimator_: Estimator

    def fit(self, X: Data, y: Data, groups: Data = None) -> Self:
        """Fit the estimator on some groups, and calibrate on the others.

        A `FrozenEstimator` is already fitted, so all the rows calibrate.
        """
        if is_frozen(self.estimator):
            return self.calibrate(X, y, groups)
        table, target, codes = self._training_rows(X, y, groups)
        share = check_share(self.calibration_size, "calibration_size", "0.25")
        rng = generator(self.random_state)
        fitting, held = splits.random_split(codes, share, rng)
        given = None if groups is None else codes
        self.estimator_ = fit_copy(seeded(self.estimator, rng), table, target, given, fitting)
        self._calibrate(frames.take_rows(table, held), target[held], codes[held])
        return self

    def calibrate(self, X: Data, y: Data, groups: Data = None) -> Self:
        """Take the estimator as fitted, leave it untouched, and calibrate on these rows.

        They must be rows, and groups, that it has never seen. Refitting it voids the calibration.
        """
        table = self._table(X)
        if hasattr(self.estimator, "__sklearn_tags__"):
            try:
                check_is_fitted(self.estimator)
            except NotFittedError as error:
                raise InputError(
                    "calibrate needs a fitted estimator. Fit it first, or call fit instead."
                ) from error
        names = getattr(self.estimator, "feature_names_in_", None)
        if names is not None and frames.column_names(table) is not None:
            table = frames.select(table, np.asarray(names).tolist())
        table, target, codes = self._training_rows(table, y, groups)
        self.estimator_ = self.estimator
        self._calibrate(table, target, codes)
        return self

    def _calibrate(self, table: Data, y: Array, groups: Index) -> None:
        raise NotImplementedError

    def _mean(self, table: Data) -> Array:
        return predict_mean(self.estimator_, table)
