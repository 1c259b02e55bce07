"""How hard a row is: the scale that its residual is divided by."""

import numbers
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from halfwidth.conformal import latent
from halfwidth.conformal.latent import Distance
from halfwidth.conformal.rows import Rows, own_columns
from halfwidth.conformal.scores import Band, scale_floor
from halfwidth.core import vectors
from halfwidth.core.arguments import check_choice, check_count
from halfwidth.core.arrays import Array, Data, Estimator
from halfwidth.core.dispatch import is_frozen, predict_dist, predict_mean
from halfwidth.core.errors import InputError, InputTypeError, UnavailableError
from halfwidth.core.state import Record

# A learned size can come out near zero or below. This share of the mean error is the least.
_LEAST_LEARNED = 0.1


class Difficulty(Protocol):
    def locate(self, model: Estimator, table: Data) -> tuple[Array, Array]:
        """The model's prediction, and a positive scale."""


def _mean(model: Estimator, table: Data) -> Array:
    return predict_mean(model, own_columns(model, table))


@dataclass(frozen=True)
class Constant(Record):
    def locate(self, model: Estimator, table: Data) -> tuple[Array, Array]:
        return _mean(model, table), np.ones(table.shape[0])


@dataclass(frozen=True)
class Relative(Record):
    floor: float

    def locate(self, model: Estimator, table: Data) -> tuple[Array, Array]:
        mean = _mean(model, table)
        return mean, np.maximum(np.abs(mean), self.floor)


@dataclass(frozen=True)
class OwnSpread(Record):
    floor: float

    def locate(self, model: Estimator, table: Data) -> tuple[Array, Array]:
        try:
            prediction = predict_dist(model, own_columns(model, table))
        except UnavailableError as error:
            raise UnavailableError(
                f'conformity="normalized" needs a spread, and {type(model).__name__} gives none. '
                "Pass difficulty=, a regressor that learns the size of its errors."
            ) from error
        std = vectors.finite(prediction.std, f"The std of {type(model).__name__}")
        return prediction.mean, np.maximum(std, self.floor)


@dataclass(frozen=True, eq=False)
class ErrorSize(Record):
    """`judge` is a fitted regressor or a function of X. It gives sizes in multiples of `unit`."""

    judge: Any
    unit: float
    floor: float

    @classmethod
    def learn(
        cls, judge: Estimator, errors: Rows, floor: float, rng: np.random.Generator
    ) -> "ErrorSize":
        unit = max(float(np.abs(errors.y).mean()), floor)
        fitted = replace(errors, y=np.abs(errors.y) / unit).fit(judge, rng)
        return cls(fitted, unit, _LEAST_LEARNED * unit)

    def locate(self, model: Estimator, table: Data) -> tuple[Array, Array]:
        if hasattr(self.judge, "predict"):
            size = _mean(self.judge, table)
        else:
            size = vectors.non_negative(self.judge(table), "difficulty(X)", table.shape[0])
        return _mean(model, table), np.maximum(self.unit * size, self.floor)


@dataclass(frozen=True, eq=False)
class Scaled(Record):
    """A fitted model, and how hard each row is for it."""

    model: Estimator
    difficulty: Difficulty

    def mean(self, table: Data) -> Array:
        return _mean(self.model, table)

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
        judge = self.difficulty
        usable = judge is None or hasattr(judge, "predict") or callable(judge)
        if not usable or isinstance(judge, type):
            raise InputTypeError(
                f"difficulty must be a regressor or a function of X; got {judge!r}."
            )

    @property
    def _learns_errors(self) -> bool:
        return hasattr(self.difficulty, "fit") and not is_frozen(self.difficulty)

    def fit(self, estimator: Estimator, fitting: Rows, rng: np.random.Generator) -> Scaled:
        model, floor = fitting.fit(estimator, rng), scale_floor(fitting.y)
        if self.name == "distance":
            return Scaled(model, self._distance(model, fitting.table, rng))
        if self._learns_errors:
            errors = fitting.unseen_errors_of(estimator, rng)
            return Scaled(model, ErrorSize.learn(self.difficulty, errors, floor, rng))
        return Scaled(model, self._given(floor))

    def adopt(
        self, model: Estimator, unseen: Rows, training: Data, rng: np.random.Generator
    ) -> tuple[Scaled, Rows]:
        """For a model fitted elsewhere, on `training` if known. Also the rows left to calibrate."""
        floor = scale_floor(unseen.y)
        if self.name == "distance":
            if training is None and not (self.embed is None and latent.remembers(model)):
                # Rows drawn like the training rows show as well where those were dense.
                spare, unseen = unseen.split(0.5, rng)
                training = spare.table
            return Scaled(model, self._distance(model, training, rng)), unseen
        if self._learns_errors:
            spare, unseen = unseen.split(0.5, rng)
            sizes = ErrorSize.learn(self.difficulty, spare.errors_of(model), floor, rng)
            return Scaled(model, sizes), unseen
        return Scaled(model, self._given(floor)), unseen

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
