"""How hard a row is: the scale that its residual is divided by."""

import numbers
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from halfwidth.conformal import latent
from halfwidth.conformal.latent import Distance
from halfwidth.conformal.residuals import (
    out_of_fold_residuals,
    own_columns,
    point_prediction,
    residuals,
)
from halfwidth.conformal.scores import Band, scale_floor
from halfwidth.core import vectors
from halfwidth.core.arguments import check_choice, check_count
from halfwidth.core.arrays import Array, Data, Estimator
from halfwidth.core.dispatch import (
    distribution_or_none,
    fit_copy,
    is_frozen,
)
from halfwidth.core.errors import InputError, InputTypeError, UnavailableError
from halfwidth.core.rows import Rows

# A learned size can come out near zero or below. This share of the mean error is the least.
_LEAST_LEARNED = 0.1


class Difficulty(Protocol):
    def locate(self, model: Estimator, table: Data) -> tuple[Array, Array]:
        """The model's prediction, and a positive scale."""


@dataclass(frozen=True)
class Constant:
    def locate(self, model: Estimator, table: Data) -> tuple[Array, Array]:
        return point_prediction(model, table), np.ones(table.shape[0])


@dataclass(frozen=True)
class Relative:
    floor: float

    def locate(self, model: Estimator, table: Data) -> tuple[Array, Array]:
        mean = point_prediction(model, table)
        return mean, np.maximum(np.abs(mean), self.floor)


@dataclass(frozen=True)
class OwnSpread:
    floor: float

    def locate(self, model: Estimator, table: Data) -> tuple[Array, Array]:
        if (prediction := distribution_or_none(model, own_columns(model, table))) is None:
            raise UnavailableError(
                f'conformity="normalized" needs a spread, and {type(model).__name__} gives none. '
                "Pass difficulty=, a regressor that learns the size of its errors."
            )
        std = vectors.finite(prediction.std, f"The std of {type(model).__name__}")
        return prediction.mean, np.maximum(std, self.floor)


@dataclass(frozen=True, eq=False)
class ErrorSize:
    """`size_model`, a fitted regressor or a function of X, gives sizes in multiples of `unit`."""

    size_model: Any
    unit: float
    floor: float

    @classmethod
    def learn(
        cls, size_model: Estimator, errors: Rows, floor: float, rng: np.random.Generator
    ) -> "ErrorSize":
        unit = max(float(np.abs(errors.y).mean()), floor)
        fitted = fit_copy(size_model, replace(errors, y=np.abs(errors.y) / unit), rng)
        return cls(fitted, unit, _LEAST_LEARNED * unit)

    def locate(self, model: Estimator, table: Data) -> tuple[Array, Array]:
        if hasattr(self.size_model, "predict"):
            size = point_prediction(self.size_model, table)
        else:
            size = vectors.non_negative(self.size_model(table), "difficulty(X)", table.shape[0])
        return point_prediction(model, table), np.maximum(self.unit * size, self.floor)


@dataclass(frozen=True, eq=False)
class ScaledModel:
    """A fitted model, and how hard each row is for it."""

    model: Estimator
    difficulty: Difficulty

    def mean(self, table: Data) -> Array:
        return point_prediction(self.model, table)

    def band(self, table: Data) -> Band:
        centre, scale = self.difficulty.locate(self.model, table)
        return Band(centre, centre, scale)


@dataclass(frozen=True)
class Conformity:
    """A wrapper's settings for its score. Nothing here learns from a row that will calibrate."""

    name: str
    difficulty: Any = None
    embed: Any = None
    n_neighbors: int = 10
    distance_offset: float = 1.0

    def __post_init__(self) -> None:
        check_choice(self.name, "conformity", ("absolute", "normalized", "relative", "distance"))
        check_count(self.n_neighbors, "n_neighbors", 1)
        offset = self.distance_offset
        if not isinstance(offset, numbers.Real) or not 0 <= offset < np.inf:
            raise InputError(f"distance_offset must be a number, 0 or more; got {offset!r}.")
        for setting, owner in (("difficulty", "normalized"), ("embed", "distance")):
            if getattr(self, setting) is not None and self.name != owner:
                raise InputError(f'{setting} needs conformity="{owner}"; got {self.name!r}.')
        size_model = self.difficulty
        usable = size_model is None or hasattr(size_model, "predict") or callable(size_model)
        if not usable or isinstance(size_model, type):
            raise InputTypeError(
                f"difficulty must be a regressor or a function of X; got {size_model!r}."
            )

    @property
    def _learns_errors(self) -> bool:
        return hasattr(self.difficulty, "fit") and not is_frozen(self.difficulty)

    def fit(self, estimator: Estimator, fitting: Rows, rng: np.random.Generator) -> ScaledModel:
        model, floor = fit_copy(estimator, fitting, rng), scale_floor(fitting.y)
        if self.name == "distance":
            return ScaledModel(model, self._distance(model, fitting.X, rng))
        if self._learns_errors:
            errors = out_of_fold_residuals(estimator, fitting, rng)
            return ScaledModel(model, ErrorSize.learn(self.difficulty, errors, floor, rng))
        return ScaledModel(model, self._given(floor))

    def adopt(
        self, model: Estimator, unseen: Rows, training: Data, rng: np.random.Generator
    ) -> tuple[ScaledModel, Rows]:
        """For a model fitted elsewhere, on `training` if known. Also the rows left to calibrate."""
        floor = scale_floor(unseen.y)
        if self.name == "distance":
            if training is None and not (self.embed is None and latent.remembers(model)):
                # Rows drawn like the training rows show as well where those were dense.
                spare, unseen = unseen.split(0.5, rng)
                training = spare.X
            return ScaledModel(model, self._distance(model, training, rng)), unseen
        if self._learns_errors:
            spare, unseen = unseen.split(0.5, rng)
            sizes = ErrorSize.learn(self.difficulty, residuals(model, spare), floor, rng)
            return ScaledModel(model, sizes), unseen
        return ScaledModel(model, self._given(floor)), unseen

    def _distance(self, model: Estimator, training: Data, rng: np.random.Generator) -> Distance:
        offset = self.distance_offset
        return Distance.learn(model, self.embed, training, self.n_neighbors, offset, rng)

    def _given(self, floor: float) -> Difficulty:
        if self.difficulty is not None:
            # A function's sizes need not be in the units of y, so y sets no floor for them.
            return ErrorSize(self.difficulty, 1.0, min(floor, 1e-8))
        if self.name == "absolute":
            return Constant()
        return Relative(floor) if self.name == "relative" else OwnSpread(floor)
