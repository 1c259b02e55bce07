"""CV+ and the jackknife+ (Barber, Candès, Ramdas and Tibshirani, 2021)."""

import numbers
from typing import Any, ClassVar, Self

import numpy as np

from halfwidth.conformal import scores
from halfwidth.conformal.plus import plus_quantile
from halfwidth.conformal.quantile import needed_weight, warn_unsupported
from halfwidth.core import splits
from halfwidth.core.arguments import Side, check_count, check_level, check_side, generator
from halfwidth.core.arrays import Array, Data, Estimator, Index, Seed, chunks, floats
from halfwidth.core.dispatch import fit_copy, predict_mean, refuse_frozen, seeded
from halfwidth.core.errors import InputError
from halfwidth.core.tables import take_rows
from halfwidth.core.wrapper import Wrapper


class CrossConformal(Wrapper):
    """Conformal intervals in which every row both fits and calibrates (CV+).

    For exchangeable rows or groups, coverage is at least 1 − 2·(1 − level), less a term that
    shrinks with the data, and is usually near `level`. Extrapolation or drift voids that.
    `predict` gives the mean of the folds' models.

    Args:
        estimator: Any scikit-learn regressor or pipeline. It is fitted once for each fold.
        cv: The number of folds of groups; "loo" to leave out each group in turn (the jackknife+);
            or a splitter or list of splits that tests each row once and parts no group.
        conformity: "absolute", or "normalized" by the estimator's own standard deviation.
        random_state: Seeds the folds, and the estimator if it has no seed.

    Attributes:
        estimators_: The model of each fold.
    """

    _fitted: ClassVar[tuple[str, ...]] = ("estimators_", "_residuals", "_weights", "_floor")

    def __init__(
        self,
        estimator: Estimator,
        cv: Any = 10,
        *,
        conformity: str = "absolute",
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.conformity = conformity
        self.random_state = random_state

    def fit(self, X: Data, y: Data, groups: Data = None) -> Self:
        refuse_frozen(self.estimator, "CrossConformal")
        table, target, codes = self._training_rows(X, y, groups)
        locate, rng = scores.centre_and_scale(self.conformity), generator(self.random_state)
        given, floor = None if groups is None else codes, scores.scale_floor(target)
        folds = self._folds(table, target, codes, rng)
        models, residuals = [], []
        for fitting, held in folds:
            models.append(fit_copy(seeded(self.estimator, rng), table, target, given, fitting))
            centre, scale = locate(models[-1], take_rows(table, held), floor)
            residuals.append((target[held] - centre) / scale)
        weights = splits.group_weights(codes)
        self._weights = [weights[held] for _, held in folds]
        self.estimators_, self._residuals, self._floor = models, residuals, floor
        return self

    def _folds(
        self, table: Data, y: Array, groups: Index, rng: np.random.Generator
    ) -> list[splits.Split]:
        if isinstance(self.cv, str) and self.cv == "loo":
            return splits.folds(groups, len(y), rng)
        if isinstance(self.cv, numbers.Number | str | None):
            return splits.folds(groups, check_count(self.cv, 'cv, unless it is "loo",', 2), rng)
        offered = self.cv.split(table, y, groups) if hasattr(self.cv, "split") else self.cv
        folds = [(np.asarray(fitting), np.asarray(held)) for fitting, held in offered]
        tested = np.sort(np.concatenate([[], *(held for _, held in folds)]))
        if not np.array_equal(tested, np.arange(len(y))):
            raise InputError("cv must hold out every row exactly once, as KFold does.")
        if any(np.isin(groups[held], groups[fitting]).any() for fitting, held in folds):
            raise InputError("cv parts a group. Give the number of folds, or use GroupKFold.")
        return folds

    def _mean(self, table: Data) -> Array:
        return floats(sum(predict_mean(m, table) for m in self.estimators_) / len(self.estimators_))

    def predict_interval(
        self, X: Data, level: float | None = None, *, side: Side = "both"
    ) -> Array:
        """Intervals for a new measurement, shape (n, 2). `level` is the coverage, 0.9 if None."""
        table, level, side = self._match_columns(X), check_level(level), check_side(side)
        weights, rows = np.concatenate(self._weights), np.arange(table.shape[0])
        needed = needed_weight(weights, level)
        if needed is None:
            warn_unsupported(level, round(weights.sum()), grouped=bool((weights < 1).any()))
            return np.tile([-np.inf, np.inf], (len(rows), 1))
        parts = [
            self._intervals(take_rows(table, rows[part]), needed, side)
            for part in chunks(len(rows), len(self.estimators_))
        ]
        return np.concatenate(parts)

    def _intervals(self, table: Data, needed: float, side: Side) -> Array:
        locate = scores.centre_and_scale(self.conformity)
        centre, scale = np.stack([locate(m, table, self._floor) for m in self.estimators_], axis=1)
        observed = [scores.side_scores(fold, side) for fold in self._residuals]

        def reach(sign: int) -> Array:
            return plus_quantile(observed, self._weights, sign * centre, scale, needed)

        # At a low level, folds that disagree can put the two quantiles in the wrong order.
        return np.sort(scores.bounds(reach, table.shape[0], side), axis=1)
