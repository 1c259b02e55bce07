"""Conformalized quantile regression (Romano, Patterson and Candès, 2019)."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from halfwidth.conformal import resampling
from halfwidth.conformal.bands import AroundModel, QuantileModels, fit_band
from halfwidth.conformal.base import (
    Conformal,
    require_own_level,
)
from halfwidth.conformal.fits import Folds
from halfwidth.conformal.quantile_trees import default_model
from halfwidth.conformal.residuals import residuals
from halfwidth.conformal.scores import Predictor
from halfwidth.core import frames
from halfwidth.core.arguments import Side, check_level, generator
from halfwidth.core.arrays import Array, Data, Estimator, Seed, draw_seed
from halfwidth.core.dispatch import is_frozen
from halfwidth.core.errors import InputError, InputTypeError
from halfwidth.core.rows import Rows
from halfwidth.core.wrapper import Calibrator


@dataclass(eq=False, repr=False)
class ConformalQuantile(Conformal, Calibrator):
    """A band between two learned quantiles, moved out or in until it covers calibration rows.

    The width and the skew follow the inputs. A new measurement falls inside with probability
    `level` or more, if it (or its group) is exchangeable with the calibration rows (or groups).
    That is an average over inputs and calibration sets, and extrapolation or drift voids it.

    Args:
        estimator: A quantile regressor or a pipeline that ends in one, fitted for both quantiles
            and the median. Or a list of models: lower, upper and, if wanted, median. Or any other
            regressor, in which case shallow trees learn the quantiles of its errors on rows that
            it has not seen. None is boosted trees, taken in that last way. `calibrate` gives half
            of its rows to those trees.
        level: The coverage that it is fitted for. It gives no other.
        symmetric: If False, each end calibrates alone and misses half as often.
        cv: None for one split. Folds, as in `CrossConformal`, use every row for both purposes and
            have its weaker guarantee.
        calibration_size: The share of the groups that `fit` keeps for calibration.
        n_jobs: How many folds to fit at once, as in joblib.
        random_state: Seeds the split, and the estimator if it has no seed.
    """

    _fitted = ("_fits", "level_")

    estimator: Any = None
    level: float = 0.9
    _: KW_ONLY
    symmetric: bool = True
    cv: Any = None
    calibration_size: float = 0.25
    n_jobs: int | None = None
    random_state: Seed = None

    def __sklearn_tags__(self) -> Any:
        tags = _Holding(next(iter(self._models()), None)).__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags

    def _models(self) -> list[Estimator]:
        if isinstance(self.estimator, list | tuple):
            return list(self.estimator)
        return [default_model() if self.estimator is None else self.estimator]

    def _table(self, X: Data) -> Data:
        models, several = self._models(), isinstance(self.estimator, list | tuple)
        usable = all(hasattr(m, "fit") and not isinstance(m, type) for m in models)
        if not usable or (several and len(models) not in (2, 3)):
            raise InputTypeError(
                "estimator must be a regressor, or a list of them for the lower quantile, the "
                f"upper and perhaps the median; got {self.estimator!r}."
            )
        return frames.as_table(X)

    def fit(self, X: Data, y: Data, groups: Data = None) -> Self:
        """Fit on some groups, and calibrate on the others. If frozen, this is `calibrate`."""
        if self.cv is None or any(map(is_frozen, self._models())):
            return super().fit(X, y, groups)
        rows, rng = self._training_rows(X, y, groups), generator(self.random_state)
        made = resampling.make_splits(self.cv, rows, rng)
        if resampling.are_resamples(made):
            raise InputError("cv must hold out every row exactly once, as KFold does.")
        members = resampling.fit_each(self._band_fitter(), rows, made, rng, self.n_jobs)
        self._fits = Folds.calibrate(members, [rows.take(held) for _, held in made])
        self.level_ = check_level(self.level)
        return self

    def _band_fitter(self) -> Callable[[Rows, np.random.Generator], Predictor]:
        models = self._models()
        return partial(fit_band, models if len(models) > 1 else models[0], check_level(self.level))

    def _train(self, fitting: Rows, rng: np.random.Generator) -> Predictor:
        return self._band_fitter()(fitting, np.random.default_rng(draw_seed(rng)))

    def _adopt(self, unseen: Rows, rng: np.random.Generator) -> tuple[Predictor, Rows]:
        if self.cv is not None:
            raise InputError("cv has to refit the estimator. Leave it out for a fitted one.")
        models, level = self._models(), check_level(self.level)
        if len(models) > 1:
            return QuantileModels(models), unseen
        spare, held = unseen.split(0.5, rng)
        return AroundModel.learn(models[0], spare, residuals(models[0], spare), level, rng), held

    def _calibrate(
        self, predictor: Predictor, held: Rows, fitting: Rows | None, rng: np.random.Generator
    ) -> None:
        self._fits, self.level_ = Folds.calibrate([predictor], [held]), check_level(self.level)

    def _mean(self, table: Data) -> Array:
        return self._fits.mean(table)

    def predict_interval(
        self, X: Data, level: float | None = None, *, side: Side = "both"
    ) -> Array:
        """Intervals for a new measurement, shape (n, 2), at the level that it was fitted for."""
        table = self._match_columns(X)
        require_own_level(level, self.level_, "ConformalQuantile")
        return self._fits.intervals(table, self.level_, side, symmetric=self.symmetric)


class _Holding(Conformal):
    """Lends its tags to a wrapper whose `estimator` setting is not itself one model."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
