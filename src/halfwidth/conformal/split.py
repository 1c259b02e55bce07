"""Split conformal prediction."""

from typing import ClassVar

from halfwidth.conformal import scores
from halfwidth.conformal.quantile import threshold
from halfwidth.core.arguments import Side, check_level, check_side
from halfwidth.core.arrays import Array, Data, Estimator, Index, Seed
from halfwidth.core.wrapper import Calibrator


class SplitConformal(Calibrator):
    """Intervals around any regressor, from its errors on calibration rows.

    A new measurement falls inside with probability `level` or more, if it (or its group) is
    exchangeable with the calibration rows (or groups). That is an average over inputs and over
    calibration sets. It says nothing about one region, and extrapolation or drift voids it.

    Args:
        estimator: Any scikit-learn regressor or pipeline.
        conformity: "absolute" gives one width everywhere. "normalized" scales the width by the
            estimator's own standard deviation.
        calibration_size: The share of the groups that `fit` keeps for calibration.
        random_state: Seeds the split, and the estimator if it has no seed.

    Attributes:
        estimator_: The fitted estimator.
    """

    _fitted: ClassVar[tuple[str, ...]] = ("estimator_", "_residuals", "_groups", "_floor")

    def __init__(
        self,
        estimator: Estimator,
        conformity: str = "absolute",
        *,
        calibration_size: float = 0.25,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.conformity = conformity
        self.calibration_size = calibration_size
        self.random_state = random_state

    def _calibrate(self, table: Data, y: Array, groups: Index) -> None:
        self._floor = scores.scale_floor(y)
        centre, scale = self._centre_and_scale(table)
        self._residuals, self._groups = (y - centre) / scale, groups

    def _centre_and_scale(self, table: Data) -> tuple[Array, Array]:
        return scores.centre_and_scale(self.conformity)(self.estimator_, table, self._floor)

    def predict_interval(
        self, X: Data, level: float | None = None, *, side: Side = "both"
    ) -> Array:
        """Intervals for a new measurement, shape (n, 2). `level` is the coverage, 0.9 if None."""
        centre, scale = self._centre_and_scale(self._match_columns(X))
        observed = scores.side_scores(self._residuals, check_side(side))
        margin = scale * threshold(observed, check_level(level), groups=self._groups)
        return scores.bounds(lambda sign: sign * centre + margin, len(centre), side)
