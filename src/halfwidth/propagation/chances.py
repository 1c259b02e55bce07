"""The chance of meeting specs on one target or several, also when the inputs are uncertain.

An error in an input moves every target at once, so the joint chance is averaged over draws of the
inputs, and is not put together from the targets' own averages.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from halfwidth.core import frames
from halfwidth.core.arrays import Array, Data, Estimator, chunks, concatenated, floats
from halfwidth.core.input_errors import InputErrors
from halfwidth.core.joint import JointPrediction, chance_within, predict_joint
from halfwidth.core.specs import Limits
from halfwidth.numerics.quasi import normal_points
from halfwidth.propagation.problem import Problem
from halfwidth.propagation.propagate import MODEL_DRAWS, propagate

_BATCH_ROWS = 20_000  # a judgement that bounds the memory


@dataclass(frozen=True, eq=False)
class Chances:
    """For n rows: each target's `mean`, the chance of `each` spec, and the `joint` one of all.

    `distance` is how many standard deviations the means lie outside the specs, summed.
    """

    mean: Array
    each: Array
    joint: Array
    distance: Array

    @classmethod
    def of(cls, prediction: JointPrediction, specs: Mapping[str, Limits]) -> "Chances":
        count, each = len(prediction), []
        distance = np.zeros(count)
        for target, (low, high) in specs.items():
            own = prediction[target]
            each.append(chance_within(own, (low, high)))
            gap = np.maximum(low - own.mean, own.mean - high).clip(0)
            distance += gap / np.where(own.std > 0, own.std, 1)
        joint = (
            prediction.probability(specs)
            if len(specs) > 1
            else each[0]
            if specs
            else np.ones(count)
        )
        return cls(prediction.mean, floats(each).reshape(-1, count).T, joint, distance)


def chances(
    model: Estimator,
    table: Data,
    specs: Mapping[str, Limits],
    x_std: Data = None,
    draws: int | None = None,
) -> Chances:
    """`table` has the model's columns in their order. Every row gets the same `draws`."""
    rows = table.shape[0]
    errors = InputErrors.independent(0 if x_std is None else x_std, frames.labels_of(table), rows)
    if not errors.inputs:
        return Chances.of(predict_joint(model, table), specs)
    standard = normal_points(draws or MODEL_DRAWS, len(errors.inputs), np.random.default_rng(0))
    problem, parts = Problem(model, table, errors, has_distribution=True), []
    for batch in chunks(rows, len(standard), _BATCH_ROWS):
        part = problem.take(batch)
        found = Chances.of(predict_joint(model, part.moved(part.errors.offsets(standard))), specs)
        by_row = (v.reshape(len(part), len(standard), *v.shape[1:]) for v in vars(found).values())
        parts.append(Chances(*(values.mean(axis=1) for values in by_row)))
    return concatenated(parts)


def propagate_each(model: Estimator, table: Data, x_std: Data) -> JointPrediction:
    """Each target with the inputs' error. The copula stays that of the held-out errors."""
    plain = predict_joint(model, table)
    if x_std is None:
        return plain
    models = model.estimators_ if hasattr(model, "targets_") else {plain.targets[0]: model}
    parts = {t: propagate(own, table, x_std, method="monte_carlo") for t, own in models.items()}
    return JointPrediction(parts, plain._copula)
