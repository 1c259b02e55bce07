"""Rescaling a model's own error bars."""

from typing import ClassVar

import numpy as np

from halfwidth.core.arguments import check_choice
from halfwidth.core.arrays import Array, Data, Estimator, Index, Seed
from halfwidth.core.base import DistributionRegressor
from halfwidth.core.dispatch import predict_dist
from halfwidth.core.errors import InputError
from halfwidth.core.prediction import Prediction, stretch
from halfwidth.core.splits import group_weights
from halfwidth.core.wrapper import Calibrator


class Recalibrated(Calibrator, DistributionRegressor):
    """Multiplies a model's standard deviations by one factor, learned on calibration rows.

    The factor is the root mean square of the z-scores there, with every group weighing alike. It
    mends the size of the error bars and not their shape, carries no guarantee, and may be too
    small or too large in another region.

    Args:
        estimator: A regressor with `predict_dist`, or whose `predict` takes `return_std`.
        method: "scale".
        calibration_size: The share of the groups that `fit` keeps for calibration.
        random_state: Seeds the split, and the estimator if it has no seed.

    Attributes:
        estimator_: The fitted estimator.
        scale_: The factor.
    """

    _fitted: ClassVar[tuple[str, ...]] = ("estimator_", "scale_")

    def __init__(
        self,
        estimator: Estimator,
        method: str = "scale",
        *,
        calibration_size: float = 0.25,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.calibration_size = calibration_size
        self.random_state = random_state

    def _calibrate(self, table: Data, y: Array, groups: Index) -> None:
        check_choice(self.method, "method", ["scale"])
        prediction = predict_dist(self.estimator_, table)
        error, std = y - prediction.mean, prediction.std
        hopeless = np.isinf(std) | ((std == 0) & (error != 0))
        if hopeless.any():
            raise InputError(
                f"The estimator's std is {std[hopeless][0]:g} on {hopeless.sum()} calibration "
                "rows, which no factor can mend. Give it a noise term, or use SplitConformal."
            )
        z = np.divide(error, std, out=np.zeros_like(std), where=std > 0)
        self.scale_ = float(np.sqrt(np.average(z**2, weights=group_weights(groups))))

    def _distribution(self, table: Data) -> Prediction:
        prediction = stretch(predict_dist(self.estimator_, table), self.scale_)
        if prediction.noise_var is None:
            # A spread without a noise term has been stretched to cover the noise too.
            return Prediction(prediction._distribution)
        return prediction
