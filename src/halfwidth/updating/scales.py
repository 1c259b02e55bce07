"""The scale on which a model's answer is moved and stretched.

For a skewed or bounded distribution it is the warped scale, so that bounds and skew are kept. A
point mass, such as a yield of exactly zero, keeps its place, and only its chance changes.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.distributions.families import Mixture
from halfwidth.distributions.point_masses import WithPointMass
from halfwidth.distributions.prediction import Prediction
from halfwidth.distributions.warped import Warped
from halfwidth.estimators.dispatch import Answer
from halfwidth.propagation.skewed import Skewed

_LEAST_CHANCE = 1e-12  # It keeps a point mass's log odds finite.


@dataclass(frozen=True, eq=False)
class Placed:
    """The `centre` and `half`-width of each central interval, on that scale.

    `share` is the part of the variance that is the model's own error, or NaN if it does not say.
    """

    centre: Array
    half: Array
    share: Array

    @classmethod
    def of(cls, answer: Answer, level: float) -> "Placed":
        unknown = np.full(len(answer.mean), np.nan)
        if (prediction := answer.prediction) is None:
            finite = np.isfinite(answer.interval).all(axis=1)
            low, high = np.where(
                np.reshape(finite, (-1, 1)), answer.interval, answer.mean[:, None]
            ).T
            return cls((low + high) / 2, np.where(finite, (high - low) / 2, np.inf), unknown)
        return cls.of_prediction(prediction, level)

    @classmethod
    def of_prediction(cls, prediction: Prediction, level: float) -> "Placed":
        part = _apart(prediction)[1]
        part = part.inner if isinstance(part, Warped) else part
        low, high = (part.quantile(floats(0.5 + side * level / 2)) for side in (-1, 1))
        share = np.full(len(low), np.nan)
        if prediction.model_var is not None:
            share = _ratio(prediction.model_var, prediction._distribution.moments()[1], np.nan)
        return cls((low + high) / 2, (high - low) / 2, share)

    def take(self, rows: Index) -> "Placed":
        return Placed(self.centre[rows], self.half[rows], self.share[rows])


@dataclass(frozen=True, eq=False)
class Change:
    """How each row's answer is corrected.

    Attributes:
        shift: Of the interval's centre.
        ratio: The new half-width over the old.
        doubt: The same for the share of the variance that is the model's own error.
        odds: What is added to the log odds of each point mass, shape (rows, point masses).
    """

    shift: Array
    ratio: Array
    doubt: Array
    odds: Array


def errors(answer: Answer, placed: Placed, y: Array) -> Array:
    """On that scale. A measurement on a point mass has NaN for its error."""
    if answer.prediction is None:
        return y - placed.centre
    point_masses, rest = _apart(answer.prediction)
    on_point_mass = np.isin(y, [point_mass.value for point_mass in point_masses])
    if isinstance(rest, Warped):
        # A measurement beyond a bound must still count as a finite error.
        y = replace(rest.warp, low=-np.inf, high=np.inf).forward(y)
    return np.where(on_point_mass, np.nan, y - placed.centre)


def point_mass_count(prediction: Prediction | None) -> int:
    return 0 if prediction is None else len(_apart(prediction)[0])


def point_mass_results(answer: Answer, y: Array, sides: Array) -> tuple[Array, Array]:
    """For each row and point mass, the claimed log odds, and whether the result is on it.

    That is 1 or 0. It is NaN if the result is on an earlier one, is missing, or has a limit that
    leaves it open.
    """
    point_masses = [] if answer.prediction is None else _apart(answer.prediction)[0]
    odds, hits = np.empty((2, len(y), len(point_masses)))
    is_settled = np.isnan(y)
    for k, point_mass in enumerate(point_masses):
        is_open = (sides != 0) & (sides * (point_mass.value - y) >= 0)
        odds[:, k] = _log_odds(point_mass)
        hits[:, k] = np.where(is_settled | is_open, np.nan, y == point_mass.value)
        is_settled = is_settled | (y == point_mass.value)
    return odds, hits


def corrected_answer(plain: Answer, placed: Placed, change: Change, level: float) -> Answer:
    if plain.prediction is not None:
        return Answer.of(corrected(plain.prediction, placed, change), level)
    moved = corrected_ends(np.column_stack([plain.mean, plain.interval]), placed, change)
    return Answer(moved[:, 0], moved[:, 1:])


def corrected(prediction: Prediction, placed: Placed, change: Change) -> Prediction:
    """What the model's own error loses of its share in the variance goes to the noise."""
    new = _moved(prediction._distribution, placed, change)
    ratio = _ratio(new.moments()[1], prediction._distribution.moments()[1], 1.0)
    noise, model, inputs = (None if part is None else part * ratio for part in prediction._parts())
    if noise is not None and model is not None:
        learnt = np.maximum(model * (1 - change.doubt), -noise)
        noise, model = noise + learnt, model - learnt
    return Prediction(new, noise, model, inputs, _measurable=prediction._measurable)


def stretched(prediction: Prediction, ratio: Array) -> Prediction:
    """So many times as wide about its median. What it gains counts as noise."""
    same = np.zeros((len(ratio), point_mass_count(prediction)))
    change = Change(np.zeros(len(ratio)), ratio, ratio**-2.0, same)
    return corrected(prediction, Placed.of_prediction(prediction, 0.5), change)


def corrected_ends(ends: Array, placed: Placed, change: Change) -> Array:
    """For a model with intervals only: ends or means, with a row for each of `placed`."""
    centre = placed.centre[:, None]
    return floats(centre + change.shift[:, None] + change.ratio[:, None] * (ends - centre))


def _apart(prediction: Prediction) -> tuple[list[WithPointMass], Any]:
    """The point masses, outermost first, and the rest of the distribution."""
    point_masses, rest = list[WithPointMass](), prediction._distribution
    while isinstance(rest, WithPointMass):
        point_masses, rest = [*point_masses, rest], rest.rest
    return point_masses, rest


def _log_odds(point_mass: WithPointMass) -> Array:
    return floats(special.logit(point_mass.chance.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)))


def _ratio(top: Array, bottom: Array, otherwise: float) -> Array:
    usable = (bottom > 0) & (bottom < np.inf)
    return floats(np.divide(top, bottom, out=np.full(len(top), otherwise), where=usable))


def _moved(distribution: Any, placed: Placed, change: Change) -> Any:
    if isinstance(distribution, WithPointMass):
        added = change.odds[:, 0]
        chance = special.expit(_log_odds(distribution) + added).clip(max=1 - _LEAST_CHANCE)
        rest = _moved(distribution.rest, placed, replace(change, odds=change.odds[:, 1:]))
        return replace(distribution, rest=rest, chance=np.where(added, chance, distribution.chance))
    if isinstance(distribution, Warped):
        return replace(distribution, inner=_moved(distribution.inner, placed, change))
    shift = change.shift + (1 - change.ratio) * (placed.centre - distribution.moments()[0])
    return _shifted(distribution.stretched(change.ratio), shift)


def _shifted(distribution: Any, shift: Array) -> Any:
    if isinstance(distribution, Skewed):
        return replace(distribution, inner=_shifted(distribution.inner, shift))
    if isinstance(distribution, Mixture):
        return replace(distribution, means=distribution.means + shift[:, None])
    return replace(distribution, loc=distribution.loc + shift)
