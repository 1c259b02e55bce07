"""The bases of models that hold a user's model."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from halfwidth.core.arguments import Side, check_share, generator, listed
from halfwidth.core.arrays import Array, Data, Estimator, Mask, Seed
from halfwidth.core.errors import InputError, InputTypeError, UnavailableError, warn
from halfwidth.core.findings import counted, quoted
from halfwidth.data import frames
from halfwidth.data.kinds.base import Kind
from halfwidth.data.rows import Rows
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators.base import DistributionRegressor, Regressor
from halfwidth.estimators.dispatch import fit_copy, fitted_names, is_frozen, last_step
from halfwidth.estimators.sources import only_real, sources_among


class Wrapper(Regressor):
    """Frames reach the wrapped model as frames; gaps and text are that model's business."""

    _reads_inputs = False
    _takes_sources = True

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

    def _learn_columns(self, X: Data, known: Mapping[str, Kind] | None = None) -> Data:
        table = super()._learn_columns(X, known)
        inputs = table if self._source_column is None else frames.select(table, self._labels())
        self._had_gaps = _gaps(inputs).any(axis=0).tolist()
        return table

    def _match_columns(self, X: Data) -> Data:
        table = only_real(super()._match_columns(X), self._source_column, type(self).__name__)
        if not sparse.issparse(table):
            frames.refuse_enormous(table)
        return table

    def _with_new_gaps(self, table: Data) -> tuple[Mask, str]:
        """The rows with a gap where the data had none. The inner model may well answer for them,
        as a forest does, but no error that was ever measured says how well.
        """
        known = getattr(self, "_had_gaps", None)
        if (
            not known
            or sparse.issparse(table)
            or getattr(last_step(self.estimator), "_widens_for_gaps", False)
        ):
            return np.zeros(table.shape[0], dtype=bool), ""
        new = _gaps(table) & ~np.array(known)
        columns = [name for name, bad in zip(self._labels(), new.any(axis=0), strict=True) if bad]
        rows = np.asarray(new.any(axis=1))
        return rows, (
            f"X has an empty cell in {quoted(columns)} in {counted(int(rows.sum()), 'row')} "
            f"(first: row {rows.argmax()}), where the data had none, so its error is unknown."
        )

    def _unbounded_at_new_gaps(self, table: Data, intervals: Array) -> Array:
        rows, message = self._with_new_gaps(table)
        if rows.any():
            warn(
                f"{message} The interval is infinite there. Fill it in, or use Surrogate.", depth=1
            )
        return np.where(rows[:, None], [-np.inf, np.inf], intervals)

    def _refuse_new_gaps(self, table: Data) -> Data:
        rows, message = self._with_new_gaps(table)
        if rows.any():
            raise UnavailableError(f"{message} Fill in the NaN, drop the row, or use Surrogate.")
        return table


class DistributionWrapper(Wrapper, DistributionRegressor):
    def predict_dist(self, X: Data) -> Prediction:
        """The distribution of a new measurement at each row."""
        return self._distribution(self._refuse_new_gaps(self._match_columns(X)))

    def predict_interval(
        self, X: Data, level: float | None = None, *, side: Side = "both"
    ) -> Array:
        """Intervals for a new measurement, shape (n, 2). `level` is the coverage, 0.9 if None."""
        table = self._match_columns(X)
        gaps, intervals = self._with_new_gaps(table)[0], np.zeros((table.shape[0], 2))
        if not (gaps.any() and get_tags(self).input_tags.allow_nan):
            # A model that takes no gaps refuses them in its own words.
            intervals = self._distribution(table).interval(level, side=side)
        elif not gaps.all():
            whole = frames.take_rows(table, np.flatnonzero(~gaps))
            intervals[~gaps] = self._distribution(whole).interval(level, side=side)
        return self._unbounded_at_new_gaps(table, intervals) if gaps.any() else intervals


def _gaps(table: Data) -> Mask:
    if sparse.issparse(table):
        return np.zeros((table.shape[0], 0), dtype=bool)
    return np.asarray(pd.isna(table.to_pandas() if hasattr(table, "to_pandas") else table))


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

    def fit(
        self, X: Data, y: Data, groups: Data = None, *, time: Data = None, censored: Data = None
    ) -> Self:
        """Fit the estimator on some groups, and calibrate on the others.

        A `FrozenEstimator` is already fitted, so all the rows calibrate. With `time`, the latest
        rows calibrate, after a gap as long as the errors' autocorrelation time.
        """
        if any(map(is_frozen, self._models())) and not np.any(censored):
            return Calibrator.calibrate(self, X, y, groups, time=time)
        rows, rng = (
            self._training_rows(X, y, groups, time=time, censored=censored),
            generator(self.random_state),
        )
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
            names += sources_among(self, have)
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
