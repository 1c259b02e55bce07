"""The bases of models that hold a user's model."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from halfwidth.core import frames
from halfwidth.core.arguments import check_share, generator, listed
from halfwidth.core.arrays import Data, Estimator, Seed
from halfwidth.core.base import Regressor
from halfwidth.core.dispatch import fit_copy, fitted_names, is_frozen
from halfwidth.core.errors import InputError, InputTypeError
from halfwidth.core.rows import Rows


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
    """A wrapper that learns from a fitted model's errors on rows which that model has not seen.

    A subclass gives `_calibrate`. By default the predictor that it receives is the fitted
    estimator; a subclass that needs more, such as a model of the errors' size, also overrides
    `_train` and `_adopt`.
    """

    _settings_with_columns: ClassVar[tuple[str, ...]] = ()
    """The settings that may read columns of X which the estimator does not."""
    calibration_size: float
    random_state: Seed

    def fit(self, X: Data, y: Data, groups: Data = None, *, time: Data = None) -> Self:
        """Fit the estimator on some groups, and calibrate on the others.

        A `FrozenEstimator` is already fitted, so all the rows calibrate. With `time`, the latest
        rows calibrate, after a gap as long as the errors' memory.
        """
        if any(map(is_frozen, self._models())):
            return Calibrator.calibrate(self, X, y, groups, time=time)
        rows, rng = self._training_rows(X, y, groups, time=time), generator(self.random_state)
        share = check_share(self.calibration_size, "calibration_size", "0.25")
        fitting, held = self._split(rows, share, rng)
        self._calibrate(self._train(fitting, rng), held, fitting, rng)
        return self

    def calibrate(self, X: Data, y: Data, groups: Data = None, *, time: Data = None) -> Self:
        """Take the estimator as fitted, leave it untouched, and calibrate on these rows.

        They must be rows, and groups, that it has never seen. Refitting it voids the calibration.
        """
        rows, rng = self._unseen_rows(X, y, groups, time), generator(self.random_state)
        self._calibrate(*self._adopt(rows, rng), None, rng)
        return self

    def _models(self) -> list[Estimator]:
        return [self.estimator]

    def _split(self, rows: Rows, share: float, rng: np.random.Generator) -> tuple[Rows, Rows]:
        return rows.split(share, rng)

    def _train(self, fitting: Rows, rng: np.random.Generator) -> Any:
        return fit_copy(self.estimator, fitting, rng)

    def _adopt(self, unseen: Rows, rng: np.random.Generator) -> tuple[Any, Rows]:
        """The predictor around an estimator fitted elsewhere, and the rows left to calibrate."""
        return self.estimator, unseen

    def _calibrate(
        self, predictor: Any, held: Rows, fitting: Rows | None, rng: np.random.Generator
    ) -> None:
        """Learn from the rows `held`. The predictor was trained on `fitting`, if that is known."""
        raise NotImplementedError

    def _unseen_rows(self, X: Data, y: Data, groups: Data, time: Data) -> Rows:
        """Rows with the fitted estimator's own columns, and any others that the settings read."""
        table, models = self._table(X), self._models()
        for model in models:
            _require_fitted(model)
        names, have = fitted_names(models[0]), frames.column_names(table)
        if names is not None and have is not None:
            for setting in (getattr(self, name) for name in self._settings_with_columns):
                reads_any = callable(setting) or hasattr(setting, "fit")
                names += have if reads_any else [c for c in listed(setting) if isinstance(c, str)]
            table = frames.select(table, list(dict.fromkeys(names)))
        return self._training_rows(table, y, groups, time=time)


def _require_fitted(model: Estimator) -> None:
    if hasattr(model, "__sklearn_tags__"):
        try:
            check_is_fitted(model)
        except NotFittedError as error:
            raise InputError(
                "calibrate needs a fitted estimator. Fit it first, or call fit instead."
            ) from error
