"""How far a campaign has come, and whether more runs are worth their cost."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
import pandas as pd
from scipy import special

from halfwidth.core import names
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array, Data, Estimator, Index, Mask, Seed, floats
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted, figure, percent
from halfwidth.core.formulas.tree import Name
from halfwidth.data.declarations import Declarations
from halfwidth.data.kinds.category import Category
from halfwidth.design.campaign.acquisition import Acquisition
from halfwidth.design.campaign.campaign import Campaign
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.campaign.training import FEWEST_RESULTS
from halfwidth.design.campaign.utility import Outcomes
from halfwidth.design.conditions import short_labels
from halfwidth.design.goal import CHANCE, Goal, Objective
from halfwidth.design.quantities import value_of
from halfwidth.design.ranking import unbeaten
from halfwidth.design.results import rounded_chance
from halfwidth.design.space import Space

# Judgements, checked by the `stopping` part of benchmarks/suggestions.py. Stopping is advised below
# this chance of a gain, once there are so many results for each input that varies, with one
# more for each category, and so many in all.
_STOP_BELOW, _RESULTS_FOR_AN_INPUT, _FEWEST_TO_STOP = 0.1, 6, 15
# A judgement: a gain matters if it is this share of the goal's range so far, and beyond the noise.
_MARGIN = 0.05
# A judgement: whoever names a value to match wants it more exactly than that.
_MARGIN_OF_A_MATCH = 0.01
# Budgets of time: the options, and the pending runs, that could beat the best run.
_CHALLENGERS, _MOST_PENDING = 400, 40


@dataclass(frozen=True, eq=False, repr=False)
class Progress:
    """Where a campaign stands. Print it for a summary, or give it to `plots.campaign`.

    Attributes:
        best: The run that is best by the model, which need not be the best measured, in the columns
            of `suggest` and under its index in X. With several goals, the runs on the trade-off.
            It is empty if no run lies in today's space, or none is likely to meet the specs.
        margins: By goal, the gain that matters, in its own units.
        chance: The chance that some setting in the space is truly better than `best` by a margin,
            and meets the specs. More runs cannot gain more than that, and may not find it. With no
            `best`, it is the chance that some setting meets the specs more often than not, or NaN
            if there are no specs.
        should_stop: Whether there is a `best`, and that chance is under 10% with results enough to
            trust it.
        history: For each real run with a result, in order: `run`, its position in X counted from 1;
            `goal`, which is a target if there is one; its `measured` value; whether it `passed`
            every spec as measured; and the `best` value up to that run by today's model, with the
            `lower` and `upper` end of its interval for the true value. If that goal has a value to
            match, `attrs["match"]` holds it.
        level: The coverage of the intervals.
        nearest: If no run in the space is likely to meet the specs, the one that comes nearest, in
            the columns of `best`. Otherwise it is empty.
    """

    best: pd.DataFrame
    margins: Mapping[str, float]
    chance: float
    should_stop: bool
    history: pd.DataFrame
    level: float
    nearest: pd.DataFrame = field(default_factory=pd.DataFrame)
    _has_enough_results: bool = True

    def __repr__(self) -> str:
        after = f"After {counted(len(self.history), 'result')}"
        if len(self.best):
            state = f"the chance that some setting beats the best so far by {self._gains()} is"
        elif len(self.nearest):
            verb = "in this space is likely to meet" if self.history["passed"].any() else "meets"
            state = f"no run {verb} the specs. The chance that any setting can is"
        elif np.isnan(self.chance):
            return f"{after}, no run lies in this space, so there is no best run to beat yet."
        else:
            state = "no run lies in this space. The chance that any setting meets the specs is"
        return f"{after}, {state} {rounded_chance(self.chance)}. {self._advice()}"

    def _advice(self) -> str:
        if self.should_stop:
            return "More runs are unlikely to pay, so consider stopping."
        if self.chance >= _STOP_BELOW:
            return "More runs may pay."
        if not self._has_enough_results:
            return "There are too few results to trust that, so go on."
        return "Widen the space, or loosen the specs."

    def _gains(self) -> str:
        gains = [
            f"{percent(size)} in the chance of meeting the specs"
            if name == CHANCE
            else f"{figure(size)} in {name}"
            for name, size in zip(
                short_labels(list(self.margins)), self.margins.values(), strict=True
            )
        ]
        return " or ".join(gains)


def progress(
    X: Data,
    Y: Data,
    goal: Goal,
    space: Space | Data = None,
    *,
    margin: float | Mapping[str, float] | None = None,
    model: Estimator = None,
    failed: Data = None,
    x_std: Data = None,
    level: float = 0.9,
    censored: Data = None,
    inputs: Declarations = None,
    random_state: Seed = None,
) -> Progress:
    """The best run so far by the model, and the chance that more runs could beat it.

    The other arguments are those of `suggest`. The chance is the model's own, so it cannot allow
    for a narrow peak of which the results show no sign.

    Args:
        margin: The gain that matters, in the goal's units, or one for each goal in a dict. By
            default it is 5% of the goal's range so far, and for a positive target that is minimized
            at most a tenth of its least result. For a value to match, it is 1% of the greatest miss
            so far. It is then raised to the noise of a measurement.

    Returns:
        A `Progress`, with the best run and the advice on stopping.

    Examples:
        >>> runs, results = pd.DataFrame(X, columns=["x0", "x1"]), pd.DataFrame({"gloss": y})
        >>> found = hw.progress(runs, results, hw.Goal(maximize="gloss"), random_state=0)
        >>> bool(found.best["gloss_mean"].iloc[0] > 3)
        True
    """
    level = check_level(level)
    campaign = Campaign.of(
        Runs.read(X, Y, failed, censored), goal, space, model, x_std, random_state, declared=inputs
    )
    if (found := progress_of(campaign, Acquisition.of(campaign), margin, level)) is None:
        raise InputError(
            "Progress needs a goal on a target, and for each target in the goal, results that "
            f"differ from at least {FEWEST_RESULTS} settings. Only real runs count."
        )
    return found


def progress_of(
    campaign: Campaign,
    acquisition: Acquisition | None,
    margin: float | Mapping[str, float] | None,
    level: float,
) -> Progress | None:
    """None unless the whole goal has models, and real results enough."""
    if acquisition is None or set(acquisition.utility.aims.sought) != set(campaign.aims.sought):
        return None
    if not all(map(campaign.has_real_results, campaign.aims.targets)):
        return None
    options, runs = campaign.options, campaign.runs
    margins = _margins(campaign, acquisition, margin)
    challengers, rivals = acquisition.challengers(_CHALLENGERS), acquisition.rivals
    pending = np.flatnonzero(runs.pending & options.allows_past)[-_MOST_PENDING:]
    parts = (options.past.iloc[np.append(rivals, pending)], options.frame(challengers))
    frame = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    best, nearest = rivals[:0], rivals[:0]
    chance = 0.0 if campaign.aims.specs else np.nan
    if len(frame) and (acquisition.has_best or campaign.aims.specs):
        drawn, can_run = acquisition.outcomes(frame), campaign.posterior.success(frame) >= 0.5
        if acquisition.has_best:
            best = _best(campaign, drawn, len(rivals))
            steps = floats(list(margins.values())) / acquisition.utility.extent
            chance = _chance_of_a_gain(campaign, drawn, best, steps, can_run)
        else:
            nearest = _nearest_to_passing(drawn, len(rivals))
            chance = float(((drawn.passing >= 0.5) & can_run).any(axis=1).mean())
    varied = int((np.ptp(options.scaling.points(options.outline), axis=0) > 0).sum())
    categories = sum(len(kind.levels) for kind in options.scaling.kinds.of_kind(Category).values())
    needed = max(_RESULTS_FOR_AN_INPUT * varied + categories, _FEWEST_TO_STOP)
    results = runs.measured.sum() / len(campaign.held.completed())
    is_enough = bool(results >= needed or not len(challengers))
    return Progress(
        campaign.table(options.past.iloc[rivals[best]], ["best so far"] * len(best), level),
        margins,
        chance,
        acquisition.has_best and chance < _STOP_BELOW and is_enough,
        _history(campaign, level),
        level,
        campaign.table(options.past.iloc[rivals[nearest]], ["nearest"] * len(nearest), level),
        is_enough,
    )


def _margins(
    campaign: Campaign, acquisition: Acquisition, given: float | Mapping[str, float] | None
) -> dict[str, float]:
    rows = (
        acquisition.rivals[:5]
        if len(acquisition.rivals)
        else np.flatnonzero(campaign.runs.measured)
    )
    found = {}
    for goal, extent in zip(campaign.aims.objectives, acquisition.utility.extent, strict=True):
        size = (_MARGIN if goal.match is None else _MARGIN_OF_A_MATCH) * extent
        if goal.name in campaign.aims.sought and not _is_pass_fail(campaign, goal.name):
            results = campaign.results[goal.name]
            # An impurity that has fallen from 900 to 2 is still worth halving.
            least = results[~np.isnan(results)].min(initial=np.inf)
            if goal.sign > 0 and goal.match is None and least > 0:
                size = min(size, 2 * _MARGIN * least)
            noise = campaign.posterior.noise(goal.name, campaign.options.past.iloc[rows])
            size = max(size, np.median(noise))
        found[goal.name] = float(f"{size:.2g}")
    if given is not None and not isinstance(given, Mapping):
        if len(found) > 1:
            raise InputError("With several goals, each margin needs the name of its goal.")
        given = dict.fromkeys(found, given)
    for typed, size in (given or {}).items():
        if not isinstance(size, Real) or not 0 < float(size) < np.inf:
            raise InputError(f'The margin of "{typed}" must be a positive number; got {size!r}.')
        found[names.resolve(str(typed), list(found), "margin", "goal")] = float(size)
    return found


def _is_pass_fail(campaign: Campaign, quantity: str) -> bool:
    own = campaign.aims.expression(quantity)
    return isinstance(own, Name) and own.typed in campaign.runs.pass_fail


def _best(campaign: Campaign, drawn: Outcomes, count: int) -> Index:
    """Among the first `count` rows, those that nothing beats. They should likely meet the specs."""
    gains, passing = drawn.gains[:, :count].mean(axis=0), drawn.passing[:, :count].mean(axis=0)
    if not len(rows := np.flatnonzero((passing >= 0.5) | (not campaign.aims.is_constrained))):
        return _nearest_to_passing(drawn, count)
    rows = rows[unbeaten(-gains[rows])]
    rows = rows[np.sort(np.unique(gains[rows], axis=0, return_index=True)[1])]
    return np.asarray(rows[np.argsort(-gains[rows, 0])])


def _nearest_to_passing(drawn: Outcomes, count: int) -> Index:
    """The likeliest of the first `count` rows. The shortfall ranks those with next to no chance."""
    passing = drawn.passing[:, :count].mean(axis=0).round(2)
    return np.asarray(np.lexsort([drawn.shortfall[:, :count].mean(axis=0), -passing])[:1])


def _chance_of_a_gain(
    campaign: Campaign, drawn: Outcomes, best: Index, steps: Array, can_run: Mask
) -> float:
    """A setting gains if, against each of the best runs, it is better by a step in some goal."""
    passes = (drawn.passing >= 0.5) | (not campaign.aims.is_constrained)
    gains = passes & can_run
    for row in best:
        gains &= (drawn.gains > drawn.gains[:, [row]] + steps).any(axis=2) | ~passes[:, [row]]
    return float(gains.any(axis=1).mean())


def _history(campaign: Campaign, level: float) -> pd.DataFrame:
    aims, rows = campaign.aims, np.flatnonzero(campaign.runs.measured)
    done = campaign.options.past.iloc[rows]
    goal = next((o for o in aims.objectives if o.name in aims.sought), aims.objectives[0])
    name = next(iter(aims.specs)) if goal.name == CHANCE else goal.name
    if goal.formula is None:
        values = campaign.posterior.true_values(name, done, level)
        measured = campaign.measured(name)[rows]
    else:
        measured = value_of(goal.formula, done)
        values = np.column_stack([measured] * 3)
    passing = campaign.posterior.chance(done, aims.specs) if aims.specs else np.ones(len(rows))
    merit = passing if goal.name == CHANCE else -goal.sign * _expected(goal, values, level)
    counts = campaign.options.allows_past[rows] & ((passing >= 0.5) | (goal.name == CHANCE))
    merit = np.where(counts & ~np.isnan(merit), merit, -np.inf)
    leaders = np.maximum.accumulate(np.arange(len(rows)) * (merit == np.maximum.accumulate(merit)))
    so_far = np.where(np.isfinite(merit[leaders, None]), values[leaders], np.nan)
    columns = {"run": campaign.runs.places[rows] + 1, "goal": name, "measured": measured}
    columns["passed"] = campaign.passed(aims.specs)[rows]
    found = pd.DataFrame(columns | dict(zip(("best", "lower", "upper"), so_far.T, strict=True)))
    if goal.match is not None:
        found.attrs["match"] = goal.match
    return found


def _expected(goal: Objective, values: Array, level: float) -> Array:
    """From the means and the ends of their intervals: the mean, or the root mean square miss."""
    if goal.match is None:
        return values[:, 0]
    doubt = (values[:, 2] - values[:, 1]) / 2 / special.ndtri((1 + level) / 2)
    return floats(np.hypot(goal.of(values[:, 0]), doubt))
