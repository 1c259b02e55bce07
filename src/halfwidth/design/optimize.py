"""The best recipes on today's knowledge."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from halfwidth.core.arguments import check_count, check_level, check_share, generator
from halfwidth.core.arrays import Data, Estimator, Seed, floats
from halfwidth.core.errors import InputError, InputTypeError, warn
from halfwidth.data import frames
from halfwidth.data.kinds.category import Category
from halfwidth.design import results
from halfwidth.design.assessing import Assessor
from halfwidth.design.candidates import Candidates, as_frame
from halfwidth.design.dosing import Dosing
from halfwidth.design.goal import Aims, Goal, checked_goal
from halfwidth.design.holding import columns_of_space, with_conditions_held, with_covariates_held
from halfwidth.design.in_candidates import best_candidates
from halfwidth.design.in_ranges import best_in_ranges
from halfwidth.design.quantities import kinds_of
from halfwidth.design.space import Space
from halfwidth.design.spelling import as_written
from halfwidth.design.variables import variables_of
from halfwidth.domain.domain import Domain
from halfwidth.estimators import dispatch

MOST_RECIPES = 100


def optimize(
    model: Estimator,
    goal: Goal,
    space: Space | Data = None,
    confidence: float = 0.9,
    n: int = 5,
    x_std: Data = None,
    *,
    level: float = 0.9,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """The best recipes whose chance of meeting all the specs is at least `confidence`.

    The result has a row for each recipe, best first: the inputs, the value of each formula of
    inputs in the goal, `NAME_miss` for each value to match, then `NAME_mean`, `NAME_lower` and
    `NAME_upper` for each target, each target under conditions and each quantity that is defined
    from them, `p_spec`, `in_domain` and `note`. Its `attrs["notes"]` say what the search kept to.
    Recipes are rounded before they are judged, so they obey the space as they are printed. Each
    differs from the others by a category, or by 15% of some input's range, and its note says that
    it is nearly as good as the first, or what it offers. With several goals they are spread along
    the trade-off instead, and none is better than another in every goal.

    An input that was fitted as a covariate stays at a typical value, unless the space gives it
    values, or a rule or a goal is about it alone.

    If no recipe reaches the confidence, a warning says so, the nearest are returned, and their
    notes name the spec in the way. As long as some range is left to the data and none goes beyond
    them, recipes inside the model's domain are preferred.

    `p_spec` is the model's own chance for one new measurement, noise included. A search goes where
    a model is most hopeful, so a recipe has to reach the confidence with a margin. That grows
    towards the corners of the data and with the model's doubt, and the note gives what is left.

    If some training runs failed, a run has to work to meet a spec, and a last column `p_works` has
    that chance. With no spec, `confidence` is the least share of its usual value that it may have.
    For a target of pass or fail, the mean is the chance of passing, and the interval is for that.

    Args:
        model: A fitted model with a distribution, or a `MultiTarget`. A target has the name of the
            series that it was fitted on, and an array's is "y".
        space: A `Space`, or a frame of candidates, whose index and other columns the result keeps.
            If None, the data that the model remembers give it.
        n: The most recipes to return.
        x_std: How precisely the inputs can be set, as for `propagate`. In a dict, a size may also
            be a percentage such as "2%". Means, intervals and chances then include that error.
        level: The coverage of the intervals.
        random_state: Seeds the search.

    Returns:
        A frame with a row for each recipe, the best first.

    Examples:
        >>> model = hw.LeastSquares().fit(X, y)
        >>> goal = hw.Goal(minimize="x0", specs={"y": (2, None)})
        >>> recipes = hw.optimize(model, goal, hw.Space(X), n=1)
        >>> recipes[["x0", "p_spec"]].round(1).to_numpy().tolist()
        [[0.4, 0.9]]

    References:
        Storn and Price (1997), Differential evolution.
    """
    domain = getattr(dispatch.unwrapped(model), "domain_", None)
    found, warnings = best_recipes(
        model, goal, space, confidence, n, x_std, level, random_state, domain
    )
    for message in warnings:
        warn(message)
    return found


def best_recipes(
    model: Estimator,
    goal: Goal,
    space: Space | Data,
    confidence: float,
    n: int,
    x_std: Data,
    level: float,
    random_state: Seed,
    domain: Domain | None,
) -> tuple[pd.DataFrame, list[str]]:
    """The result of `optimize`, and its warnings. `domain` is that of the training rows."""
    confidence, level = check_share(confidence, "confidence", "0.9"), check_level(level)
    if check_count(n, "n", 1) > MOST_RECIPES:
        raise InputError(f"At most {MOST_RECIPES} recipes can be asked for; got {n}.")
    checked_goal(goal)
    if not hasattr(model, "predict"):
        raise InputTypeError(f"model must be a fitted regressor; got {type(model).__name__}.")
    getattr(dispatch.last_step(model), "_require_fitted", lambda: None)()
    space = space if isinstance(space, Space) else Space(candidates=space)
    inputs, defaults = _inputs(model, space), domain
    if space.X is not None:
        data = frames.select(as_frame(space.X, inputs), inputs)
        own = dispatch.inputs_of(model) if domain is None else domain.inputs_
        known = None if own is None else dict(zip(inputs, own.kinds, strict=False))
        defaults = Domain().fit(data, inputs=known)
    domain, targets = domain or defaults, dispatch.target_names(model)
    kinds = kinds_of(inputs, dispatch.inputs_of(model) if domain is None else domain.inputs_)
    columns = columns_of_space(space, inputs)
    aims = Aims.of(goal, targets, columns, dispatch.pass_fail_targets(model), inputs=kinds)
    held = with_conditions_held(space, aims, inputs, partial(measured_at, domain, inputs))
    held = with_covariates_held(held, model, inputs, defaults)
    space, aims = held.space, held.aims.given(held.settings)
    candidates = None if space.candidates is None else Candidates.read(space, inputs)
    assessor = Assessor(model, inputs, aims, Dosing.read(x_std, inputs))
    assessor = assessor.with_margins(domain, tuple(held.settings.items()))
    relevant = None if domain is None else domain._for_targets(aims.targets)
    if candidates is None:
        variables = variables_of(space, inputs, defaults)
        chosen = best_in_ranges(
            assessor, space, variables, relevant, confidence, n, generator(random_state)
        )
    else:
        chosen = best_candidates(assessor, space, candidates, relevant, confidence, n)
    if domain is not None:
        chosen = replace(chosen, recipes=as_written(chosen.recipes, domain.inputs_, space))
    found, warnings = results.table(chosen, assessor, domain, confidence, level)
    found.attrs["notes"] = [*held.notes, *found.attrs["notes"]]
    held.mark(found)
    return found, warnings


def measured_at(
    domain: Domain | None, inputs: list[str], target: str, column: str
) -> frames.Column:
    """A domain remembers few rows of each group, but knows each input's ends or categories."""
    if domain is None:
        return np.empty(0)
    kind = domain._by_target.get(target, domain).inputs_.kinds[inputs.index(column)]
    if isinstance(kind, Category):
        return np.array(kind.levels, dtype=object)
    return floats(kind.ends or ())


def _inputs(model: Estimator, space: Space) -> list[str]:
    """The model's names. If it has none, those of the space's table, or else x0, x1 and so on."""
    if (known := dispatch.fitted_names(model)) is not None:
        return known
    count = getattr(model, "n_features_in_", None)
    for table in (space.X, space.candidates):
        if table is not None and count in (None, (table := frames.as_table(table)).shape[1]):
            return frames.labels_of(table)
    return list({**space.vary, **space.fix}) if count is None else frames.labels(None, count)
