"""Conformal intervals that follow a drifting process."""

import copy
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
import pandas as pd

from halfwidth.conformal.base import Conformal, calibration_share, require_own_level
from halfwidth.conformal.quantile import fewest_rows
from halfwidth.conformal.rows import Rows
from halfwidth.conformal.tracker import BIAS, BOUNDS, Tracker
from halfwidth.core import splits, vectors
from halfwidth.core.arguments import Side, check_count, check_level, check_side, generator
from halfwidth.core.arrays import Array, Data, Estimator, Seed, floats, spread
from halfwidth.core.dispatch import is_frozen, predict_mean
from halfwidth.core.errors import InputError, warn
from halfwidth.core.findings import counted, percent


@dataclass(frozen=True, eq=False)
class Replay:
    """What stood for each row before its measurement was known: `mean` (n,), `interval` (n, 2)."""

    mean: Array
    interval: Array


@dataclass(eq=False, repr=False)
class OnlineConformal(Conformal):
    """Intervals for a soft sensor on a drifting plant. They move and resize as measurements come.

    Whatever the process does, if its errors stay bounded, the share of measurements that fall
    inside the intervals issued for them tends to `level` or more. That is an average over time: it
    promises nothing for one row or one day, nor for rows that are never measured. Not calling
    `update` voids it. Intervals are always finite, and the estimator is never refitted.

    Args:
        estimator: Any scikit-learn regressor or pipeline.
        level: The coverage that it tracks. It gives no other.
        calibration_size: The share of the groups, the last ones, that `fit` keeps for calibration.
        random_state: Seeds the estimator if it has no seed.

    Attributes:
        estimator_: The fitted estimator.
        bias_: What `predict` now adds to the estimator's prediction.
        n_updates_: How many measurements it has taken in since calibration.
    """

    _fitted = ("estimator_", "_tracker")

    estimator: Estimator
    level: float = 0.9
    _: KW_ONLY
    calibration_size: float = 0.25
    random_state: Seed = None

    def fit(self, X: Data, y: Data, groups: Data = None) -> Self:
        """With rows in time order, fit the estimator on the first and calibrate on the last.

        A `FrozenEstimator` is already fitted, so this is then `calibrate`.
        """
        if is_frozen(self.estimator):
            return self.calibrate(X, y, groups)
        rows, share = self._rows(X, y, groups), calibration_share(self.calibration_size)
        splits.require_two(rows.groups)
        latest = pd.unique(rows.groups[::-1])
        last = np.isin(rows.groups, latest[: splits._held_out(share, len(latest))])
        fitting, held = map(rows.take, splits.split_by(last))
        return self._calibrate(fitting.fit(self.estimator, generator(self.random_state)), held)

    def calibrate(self, X: Data, y: Data, groups: Data = None) -> Self:
        """Take the estimator as fitted, and start from these rows: unseen, and in time order."""
        return self._calibrate(self.estimator, self._unseen_rows(self.estimator, X, y, groups))

    def _calibrate(self, model: Estimator, held: Rows) -> Self:
        level = check_level(self.level)
        if len(held) < fewest_rows(level):
            warn(
                f"A {percent(level)} interval needs {fewest_rows(level)} calibration rows, and "
                f"starts from {counted(len(held), 'row')}. It is too narrow until more arrive."
            )
        self._tracker = Tracker.start(held.errors_of(model).y, level, 1e-6 * float(spread(held.y)))
        self.estimator_ = model
        return self

    def update(self, X: Data, y: Data, issued: Data = None) -> Self:
        """Take in measurements, in the order of their arrival. A missing one (NaN) is passed over.

        `issued` holds the interval that `predict_interval` gave for each row at the time. Leave it
        out only if there has been no `update` since: it then means the intervals given now.
        """
        prediction, residuals = self._residuals(X, y)
        bounds = None if issued is None else _intervals(issued, len(residuals))
        tracker, standing = copy.copy(self._tracker), self._tracker.current
        for row in np.flatnonzero(~np.isnan(residuals)):
            offer = standing if bounds is None else tracker.recall(bounds[row] - prediction[row])
            tracker.learn(residuals[row], offer)
        self._tracker = tracker
        return self

    def replay(self, X: Data, y: Data, *, delay: int = 0) -> Replay:
        """Go through past rows in time order, as if predicting and then updating for each.

        A row's measurement arrives once `delay` more rows have been predicted. By the end all have
        been taken in, so this is also the way to catch up after a pause.
        """
        (prediction, residuals), delay = self._residuals(X, y), check_count(delay, "delay", 0)
        tracker, rows = copy.copy(self._tracker), len(residuals)
        offers, delay = np.empty((rows, len(tracker.current))), min(delay, rows)
        for now in range(rows + delay):
            if now < rows:
                offers[now] = tracker.current
            if now >= delay and not np.isnan(residuals[now - delay]):
                tracker.learn(residuals[now - delay], offers[now - delay])
        self._tracker = tracker
        return Replay(prediction + offers[:, BIAS], prediction[:, None] + offers[:, :2])

    def _residuals(self, X: Data, y: Data) -> tuple[Array, Array]:
        table = self._match_columns(X)
        measured = vectors.vector(np.atleast_1d(y), "y", table.shape[0])
        vectors.require(~np.isinf(measured), measured, "y", "Give a finite number, or NaN.")
        prediction = predict_mean(self.estimator_, table)
        return prediction, measured - prediction

    @property
    def bias_(self) -> float:
        self._require_fitted()
        return float(self._tracker.current[BIAS])

    @property
    def n_updates_(self) -> int:
        self._require_fitted()
        return self._tracker.steps

    def _mean(self, table: Data) -> Array:
        return predict_mean(self.estimator_, table) + self.bias_

    def predict_interval(
        self, X: Data, level: float | None = None, *, side: Side = "both"
    ) -> Array:
        """Intervals as of the latest `update`, shape (n, 2), at the level that it tracks."""
        table = self._match_columns(X)
        require_own_level(level, self._tracker.level, "OnlineConformal")
        offer, (low, high) = self._tracker.current, BOUNDS[check_side(side)]
        ends = [-np.inf if low is None else offer[low], np.inf if high is None else offer[high]]
        return predict_mean(self.estimator_, table)[:, None] + floats(ends)


def _intervals(issued: Data, rows: int) -> Array:
    bounds = np.atleast_2d(vectors.numbers(issued, "issued"))
    if bounds.shape != (rows, 2):
        raise InputError(
            f"issued must hold an interval for each row, shape ({rows}, 2); got {bounds.shape}."
        )
    good = (bounds[:, 0] <= bounds[:, 1]) & np.isfinite(bounds).any(axis=1)
    if not good.all():
        raise InputError(
            f"issued, row {good.argmin()} is {bounds[good.argmin()].tolist()}. "
            "Give the interval from predict_interval, lower end first."
        )
    return bounds
