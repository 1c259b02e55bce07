"""What a model says of recipes that someone has chosen, in the terms of a goal."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Data, Estimator
from halfwidth.core.findings import quoted
from halfwidth.design import results
from halfwidth.design.assessing import Assessor
from halfwidth.design.candidates import Candidates
from halfwidth.design.conditions import Conditions
from halfwidth.design.dosing import Dosing
from halfwidth.design.goal import Aims, Goal
from halfwidth.design.holding import with_conditions_held
from halfwidth.design.optimize import measured_at
from halfwidth.design.quantities import kinds_of
from halfwidth.design.space import Space
from halfwidth.domain.domain import TOO_FAR, Domain
from halfwidth.estimators import dispatch


def judged_recipes(
    model: Estimator,
    recipes: pd.DataFrame,
    goal: Goal,
    space: Space,
    x_std: Data,
    level: float,
    domain: Domain | None,
) -> pd.DataFrame:
    """The columns of `optimize` for each of the `recipes`, which have just the model's inputs.

    Only those at which the model has no value are left out, and none is moved: a note names what it
    breaks of the space. The goal may be empty. `domain` is that of the training rows.
    """
    inputs = list(recipes)
    kinds = kinds_of(inputs, dispatch.inputs_of(model) if domain is None else domain.inputs_)
    targets, pass_fail = dispatch.target_names(model), dispatch.pass_fail_targets(model)
    aims = Aims.of(goal, targets, inputs, pass_fail, inputs=kinds, is_campaign=True)
    held = with_conditions_held(space, aims, inputs, partial(measured_at, domain, inputs))
    tests = Candidates(recipes, inputs)._tests(space, aims, untried=True)
    broken = [[text for text, met in tests.items() if not met[k]] for k in range(len(recipes))]
    # A recipe that has the held settings, as one from a search does, gets that search's figures.
    by_settings = defaultdict[Conditions, list[int]](list)
    for k, recipe in enumerate(recipes.to_dict("records")):
        by_settings[tuple(own for own in held.settings.items() if own in recipe.items())].append(k)
    parts = []
    for settings, rows in by_settings.items():
        assessor = Assessor(
            model, inputs, held.aims.given(dict(settings)), Dosing.read(x_std, inputs)
        )
        if kept := list(compress(rows, assessor.is_defined(recipes.iloc[rows]))):
            own = [broken[k] for k in kept]
            parts.append(_table(assessor, recipes.iloc[kept], own, level, domain))
    return pd.concat(parts).sort_index() if parts else recipes.iloc[:0]


def _table(
    assessor: Assessor,
    recipes: pd.DataFrame,
    broken: Sequence[Sequence[str]],
    level: float,
    domain: Domain | None,
) -> pd.DataFrame:
    forecaster, aims = assessor.forecaster, assessor.aims
    chances, _ = assessor.chances(forecast := forecaster.at(recipes))
    reasons, far = [""] * len(recipes), np.zeros(len(recipes), dtype=bool)
    if domain is not None:
        reasons = forecaster.explain(domain, recipes)
        if aims.specs:
            far = forecaster.too_far(domain._for_targets(assessor.targets_with_specs), recipes)
    remarks = zip(
        (f"breaks {quoted(texts)}" if texts else "" for texts in broken),
        reasons,
        (TOO_FAR if is_far else "" for is_far in far),
        forecaster.outlier_notes(recipes),
        strict=True,
    )
    can_fail = dispatch.success_model(assessor.model) is not None
    return results.frame_of(
        recipes,
        aims,
        forecast.estimates(level),
        forecast.misses(),
        np.where(far, np.nan, chances.joint) if aims.specs else None,
        None if domain is None else [not reason for reason in reasons],
        ["; ".join(filter(None, parts)) for parts in remarks],
        np.where(far, np.nan, chances.each[:, -1]) if can_fail else None,
    )
