"""What a model says about recipes, in the terms of a goal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from halfwidth.core.arrays import Array, Data, Estimator, Index, Mask, concatenated, floats
from halfwidth.core.formulas.tree import Name
from halfwidth.data.inputs import Described
from halfwidth.design.blends import Blends
from halfwidth.design.conditions import Conditions
from halfwidth.design.dosing import Dosing
from halfwidth.design.forecast import Forecast, Forecaster
from halfwidth.design.goal import CHANCE, Aims
from halfwidth.design.margins import Margins, kept_after, kept_of_a_chance
from halfwidth.design.undefined import is_defined_throughout, may_be_undefined
from halfwidth.distributions.bernoulli import is_pass_fail
from halfwidth.distributions.prediction import Prediction
from halfwidth.domain.domain import Domain
from halfwidth.estimators import dispatch
from halfwidth.estimators.joint import predict_target
from halfwidth.propagation.chances import Chances
from halfwidth.propagation.pass_fail import chance_of_working
from halfwidth.runtime.batches import in_batches

# A judgement: no table can vouch for a better chance, so none is worth paying for.
_SUREST = 0.995
_FARTHEST = np.finfo(float).max
ROUGH_DRAWS = 32
"""The draws of the dosing errors that are enough to find the best recipes, if not to judge them."""
BLEND, INSIDE, OUTSIDE = range(3)
"""A recipe is inside the domain and, where that matters, a blend; only inside; or outside."""


@dataclass(frozen=True, eq=False)
class Assessed:
    """Many recipes.

    Attributes:
        points: Their inputs as numbers, by which they are told apart.
        values: Shape (n, goals), each to be made small.
        chance: The chance of meeting all the specs, less any margin, and 1 if there are none.
        distance: How many standard deviations the means lie outside the specs.
        remoteness: `BLEND`, `INSIDE` or `OUTSIDE`.
    """

    points: Array
    values: Array
    chance: Array
    distance: Array
    remoteness: Index

    def take(self, rows: Index) -> "Assessed":
        return Assessed(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True, eq=False)
class Assessor:
    """`domain` and `blends` say how remote a recipe is. `draws` average over the dosing errors.

    With `margins`, a recipe is judged by a lower chance than the model's own. `usual_success` is
    the median chance of working among the training runs that did.
    """

    model: Estimator
    inputs: Sequence[str]
    aims: Aims
    dosing: Dosing
    domain: Domain | None = None
    blends: Blends | None = None
    draws: int | None = None
    margins: Margins | None = None
    usual_success: float = 1.0

    @cached_property
    def forecaster(self) -> Forecaster:
        return Forecaster(self.model, self.inputs, self.aims, self.dosing, self.draws)

    def with_margins(self, domain: Domain | None, settings: Conditions = ()) -> "Assessor":
        """`domain` is that of the training rows. Every recipe has the `settings` of a condition."""

        def table(rows: Described, conditions: Conditions = ()) -> Data:
            recipes = rows.inputs.frame(rows.codes).set_axis(list(self.inputs), axis=1)
            return self.forecaster.table(recipes, conditions)

        def predict(measurement: Name, rows: Described) -> Prediction:
            conditions = (*settings, *measurement.at)
            return predict_target(self.model, measurement.typed, table(rows, conditions))

        held = [self.inputs.index(column) for column, _ in settings]
        measurements = self.aims.measurements(self.aims.specs)
        margins, usual = Margins.of(self.model, measurements, domain, predict, held), 1.0
        if domain is not None and (success := dispatch.success_model(self.model)) is not None:
            usual = float(np.median(dispatch.predict_mean(success, table(domain._sample()))))
        return replace(self, margins=margins, usual_success=usual)

    @property
    def targets_with_specs(self) -> list[str]:
        return list(dict.fromkeys(own.typed for own in self.aims.measurements(self.aims.specs)))

    def chances(self, forecast: Forecast) -> tuple[Chances, Array]:
        """The model's own chances, and the joint one less the margins.

        If runs can fail, working is a last spec. With no other, it counts only by how far it falls
        below the usual, so that failures which strike anywhere do not overrule the goal.
        """
        found, cautious = self._if_it_works(forecast)
        if (success := dispatch.success_model(self.model)) is None:
            return found, cautious
        # A batch that fails does so under every condition, so the worst one counts.
        each = (self._working(success, forecast.recipes, own) for own in self.aims.conditions)
        works, works_less_margin = np.min(list(each), axis=0)
        found = replace(found, each=np.column_stack([found.each, works]))
        if not self.aims.specs:
            share = np.minimum(works / self.usual_success, 1)
            return replace(found, joint=share), share
        return replace(found, joint=found.joint * works), cautious * works_less_margin

    def _working(
        self, success: Estimator, recipes: pd.DataFrame, conditions: Conditions
    ) -> tuple[Array, Array]:
        """The chance that a run works, as the model has it and less the margin."""
        table = self.forecaster.table(recipes, conditions)
        plain = dispatch.predict_dist(success, table)
        if (x_std := self.forecaster.x_std(recipes, conditions)) is None:
            works = plain.mean
        else:
            works = chance_of_working(success, table, x_std, self.draws)
        return works, works if self.margins is None else works * kept_of_a_chance(plain, works)

    def _if_it_works(self, forecast: Forecast) -> tuple[Chances, Array]:
        cautious = (found := forecast.chances).joint
        if self.margins is None:
            return found, cautious
        for name, chance in zip(self.aims.specs, found.each.T, strict=True):
            cautious = cautious * self._kept_share(self.margins, forecast, name, chance)
        far = self.too_far(forecast.recipes)
        found = replace(found, distance=np.where(far, _FARTHEST, found.distance))
        return found, np.where(far, 0, cautious)

    def _kept_share(self, margins: Margins, forecast: Forecast, spec: str, chance: Array) -> Array:
        """A defined quantity loses as much as it would for the least trusted of its parts."""
        shares = []
        for own in self.aims.measurements([spec]):
            if is_pass_fail(prediction := forecast.exact(own)):
                shares.append(kept_of_a_chance(prediction, chance))
            else:
                table = self.forecaster.table(forecast.recipes, own.at)
                shares.append(kept_after(margins.at(own, table, prediction), chance))
        return floats(np.min(shares, axis=0))

    def too_far(self, recipes: pd.DataFrame) -> Mask:
        """The recipes for which no chance is stated, and which so come last."""
        if self.margins is None or self.margins.domain is None or not self.aims.specs:
            return np.zeros(len(recipes), dtype=bool)
        domain = self.margins.domain._for_targets(self.targets_with_specs)
        return self.forecaster.too_far(domain, recipes)

    def assess(self, recipes: pd.DataFrame, points: Array) -> Assessed:
        batches = self.forecaster.batches(len(recipes))
        return concatenated(in_batches(lambda r: self._assess(recipes.iloc[r], points[r]), batches))

    def roughly(self, draws: int) -> "Assessor":
        return replace(self, draws=draws)

    def is_defined(self, recipes: pd.DataFrame) -> Mask:
        """Where the model has a value, under each condition and error in setting the inputs."""
        if not may_be_undefined(self.model):
            return np.ones(len(recipes), dtype=bool)
        table = recipes[list(self.inputs)].reset_index(drop=True)
        return is_defined_throughout(self.model, table, self.aims.conditions, self.dosing)

    def _assess(self, recipes: pd.DataFrame, points: Array) -> Assessed:
        """A recipe at which the model has no value comes last."""
        if (defined := self.is_defined(recipes)).all():
            return self._assess_defined(recipes, points)
        count = len(recipes)
        values = np.zeros((count, len(self.aims.objectives)))
        found = Assessed(
            points, values, np.zeros(count), np.full(count, _FARTHEST), np.full(count, OUTSIDE)
        )
        if defined.any():
            own = self._assess_defined(recipes[defined], points[defined])
            for name in ("values", "chance", "distance", "remoteness"):
                getattr(found, name)[defined] = getattr(own, name)
        return found

    def _assess_defined(self, recipes: pd.DataFrame, points: Array) -> Assessed:
        forecast = self.forecaster.at(recipes)
        (found, chance), values = self.chances(forecast), []
        for objective in self.aims.objectives:
            if objective.name == CHANCE:
                surest = _SUREST if len(self.aims.objectives) > 1 else 1 - 1e-16
                value = special.ndtri(found.joint.clip(1e-300, surest))
            else:
                value = forecast.value(objective)
            values.append(objective.sign * value)
        inside = np.ones(len(recipes), dtype=bool)
        if self.domain is not None:
            inside = np.array([not why for why in self.forecaster.explain(self.domain, recipes)])
        remoteness = np.where(inside, BLEND, OUTSIDE)
        if self.blends is not None:
            remoteness[inside] = np.where(self.blends.contains(points[inside]), BLEND, INSIDE)
        # Where a goal's formula has no value, as at the logarithm of zero, a recipe comes last.
        lacks_value = np.isnan(values).any(axis=0)
        return Assessed(
            points,
            np.where(lacks_value, 0, values).T,
            np.where(lacks_value, 0, chance),
            np.where(lacks_value, _FARTHEST, found.distance),
            np.where(lacks_value, OUTSIDE, remoteness),
        )
