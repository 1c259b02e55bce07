"""The next experiments."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from halfwidth.core.arguments import check_count, check_level
from halfwidth.core.arrays import Array, Data, Estimator, Index, Mask, Seed, floats
from halfwidth.core.errors import InputError, warn
from halfwidth.core.findings import counted
from halfwidth.data.declarations import Declarations
from halfwidth.design.campaign import filling, learning, per_batch
from halfwidth.design.campaign.acquisition import Acquisition, Batch
from halfwidth.design.campaign.campaign import Campaign
from halfwidth.design.campaign.cheap_runs import CheapSource
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.campaign.source_notes import on_spending
from halfwidth.design.campaign.training import FEWEST_RESULTS
from halfwidth.design.goal import CHANCE, Goal
from halfwidth.design.plans.planning import plan_runs
from halfwidth.design.plans.request import MOST_RUNS, PlanRequest
from halfwidth.design.results import rounded_chance
from halfwidth.design.space import Space

_USUAL_RUNS = 5
_FILLING_OPTIONS = 1024
_FILLS = "unexplored: it fills the space, as there is no model yet"
_FILLS_CHEAPLY = "unexplored: it fills the space cheaply, before a real run is spent"
# A judgement, after Loeppky, Sacks and Welch (2009): a first survey needs no more runs than this.
_SURVEY_FOR_AN_INPUT = 10
# A judgement: a run with this chance of beating the best is a contender, and not just a probe.
_LIKELY = 0.4
# A judgement: a run is noted as risky below this chance of giving a result.
_RISKY = 0.7
# A judgement: a place is explored if a run lies within this share of every input's range.
_NEAR = 0.15
# Judgements. A repeat is worth one of so many runs, once there are so many results and none of them
# is a replicate, if the model takes this share of their spread for noise.
_FEWEST_RUNS, _FEWEST_RESULTS, _NOISY = 4, 12, 0.35


def suggest(
    X: Data,
    Y: Data,
    goal: Goal | None = None,
    space: Space | Data = None,
    runs: int | None = None,
    model: Estimator = None,
    failed: Data = None,
    x_std: Data = None,
    random_state: Seed = None,
    *,
    level: float = 0.9,
    censored: Data = None,
    inputs: Declarations = None,
    cost: Mapping[str, float] | None = None,
    terms: Any = None,
    criterion: str | None = None,
    n_blocks: int | None = None,
    centre: int | None = None,
    repeats: int | None = None,
    block_ratio: float | None = None,
) -> pd.DataFrame:
    """The batch of experiments to run next.

    The result has a row for each run, most useful first: the inputs, the value of each expression
    in the goal, `TARGET_mean`, `TARGET_lower` and `TARGET_upper` for each target, `p_spec`,
    `in_domain`, and a `note` on why it was chosen. Intervals are for one new measurement. Its
    `attrs["notes"]` say what was assumed.

    Until a target has results from four settings, the runs fill the space and have no predictions.
    From then on they are the batch that is expected to improve most on the best so far. No run
    breaks a rule or repeats another, unless its note calls it a repeat. If the options run out, a
    warning says so, and there are fewer rows. In a first batch, inputs with two levels are
    orthogonal. The space's `per_batch` inputs are the same in all the runs, and have the values at
    which the batch as a whole is worth most.

    With `terms`, the runs are instead a planned study: those that estimate these terms best,
    together with any runs in X that did not fail. They are in random order, block by block.
    `assess_plan` says what such a plan can show.

    Args:
        X, Y: The inputs and the results of the runs so far, or None if there are none. Y is a
            series, an array, or a frame with a column for each target. A row with no result at all
            is pending: it is taken into account, and is not suggested again. A column of booleans
            is a pass or a fail. Its mean is the chance of passing, and its interval is for that.
        goal: What is wanted. If it is None or empty, the runs are those that teach the model most.
        space: A `Space`, or a frame of candidates, whose index and other columns the result keeps.
            What it leaves open comes from X.
        runs: How many to suggest, at most 400. By default 5, or for a plan a few more than its
            terms need.
        model: An estimator with `sample_functions`, which is cloned and fitted for each target, or
            one for each as `{target: estimator}`. The default is the Gaussian process of
            `Surrogate` alone, with its inputs scaled to the space. It also stands in for an
            `Equation` until the runs determine that. No run lies where an equation has no value.
        failed: For each row, whether the run failed. Any result of such a row is ignored. A second
            model learns where runs fail, and the suggestions keep away from there. `p_spec` then
            includes the chance that a run works, which a last column `p_works` has alone.
        x_std: How precisely the inputs can be set, as for `optimize`. The goal is then the best
            result on average over that error.
        random_state: Seeds the models and the search.
        level: The coverage of the intervals.
        censored: −1 where a result is a limit that the true one lies below, and 1 where above. It
            is shaped like Y, or names its targets.
        inputs: What some of the inputs are, as for `Space`. A `Source` among them names the column
            that tells the real runs from those of a simulator or a related campaign. The model
            learns from them all, but only a real run can be the best, be pending, or have been run
            already. The result gets that column.
        cost: By source, what one run costs, as in `{"simulation": 1, "lab": 15}`. Each run is then
            made in the way that promises most for its cost, and `attrs["cost"]` has their total.
            Predictions are for a real run all the same. Without it, every run is real.
        terms: Plan for these, as for `LeastSquares`: "linear", "interactions", "quadratic", or
            such as `["a*b", "a^2"]`. A mixture gets Scheffé's.
        criterion: "D", the default, for the most precise coefficients; or "I" for the most precise
            predictions on average over the space.
        n_blocks: Divide a plan into so many days or batches, which a column "block" numbers. The
            space's `per_batch` inputs are the same throughout each, which makes a split plot.
        centre, repeats: How many of a plan's runs lie at the centre, and how many repeat another
            run of their block.
        block_ratio: The standard deviation between blocks that a plan allows for, over that of the
            noise. By default it is 1.

    Returns:
        A frame with a row for each run: its inputs, what is predicted there, and why it was chosen.

    Examples:
        >>> space = hw.Space(vary={"x0": (0, 1), "x1": (0, 1)})
        >>> first = hw.suggest(None, None, hw.Goal(maximize="gloss"), space, runs=6, random_state=0)
        >>> len(first)
        6
        >>> plan = hw.suggest(None, None, None, space, runs=9, terms="quadratic", random_state=0)
        >>> len(plan[["x0", "x1"]].drop_duplicates()), sorted(set(plan["x0"]))
        (9, [0.0, 0.5, 1.0])

    References:
        Letham, Karrer, Ottoni and Bakshy (2019), Constrained Bayesian optimization with noisy
        experiments.
    """
    count, level = checked_count(runs), check_level(level)
    request = PlanRequest.read(
        terms,
        criterion=criterion,
        n_blocks=n_blocks,
        centre=centre,
        repeats=repeats,
        block_ratio=block_ratio,
    )
    campaign = Campaign.of(
        Runs.read(X, Y, failed, censored),
        goal,
        space,
        model,
        x_std,
        random_state,
        declared=inputs,
        cost=cost,
    )
    if request is not None:
        plan = plan_runs(campaign, request, count, level)
        for message in plan.warnings():
            warn(message)
        return plan.table
    found, warnings = next_runs(campaign, Acquisition.of(campaign), count, level)
    for message in warnings:
        warn(message)
    return found


def checked_count(runs: int | None) -> int | None:
    if runs is None:
        return None
    if check_count(runs, "runs", 1) > MOST_RUNS:
        raise InputError(f"At most {MOST_RUNS} runs can be asked for; got {runs}.")
    return int(runs)


def next_runs(
    campaign: Campaign, acquisition: Acquisition | None, runs: int | None, level: float
) -> tuple[pd.DataFrame, list[str]]:
    """The result of `suggest`, and its warnings."""
    count = _USUAL_RUNS if runs is None else runs
    options, can_repeat = campaign.options, _repeatable(campaign)
    repeats, wanted = np.flatnonzero(can_repeat), 0
    cheap, ways = campaign.cheap_sources, np.empty(0, dtype=np.intp)
    if _begins_cheaply(campaign) and len(chosen := _space_filling(campaign, count, cheap[0])):
        remarks, ways = [_FILLS_CHEAPLY] * len(chosen), np.ones(len(chosen), dtype=np.intp)
    elif acquisition is not None:
        best = acquisition.rivals[can_repeat[acquisition.rivals]]
        repeats = pd.unique(np.append(best, repeats))
        # A batch that shares a setting seldom has that of a past run.
        has_room = len(best) > 0 and count >= _FEWEST_RUNS and not (options.per_batch or cheap)
        wanted = int(has_room and _is_noise_in_doubt(campaign))
        batch = acquisition.choose(count - wanted)
        chosen, ways, remarks = batch.options, batch.ways, _reasons(campaign, acquisition, batch)
    elif campaign.posterior.by_target and not campaign.aims.targets:
        chosen, ways = learning.most_informative(campaign, count)
        remarks = ["unexplored: a result here improves the model most"] * len(chosen)
    else:
        chosen = _space_filling(campaign, count)
        remarks = [
            "a repeat, to measure the noise" if is_repeat else _FILLS
            for is_repeat in pd.DataFrame(chosen).duplicated()
        ]
    recipes, warnings = options.frame(chosen), []
    there = (
        f" for {per_batch.describe(options, recipes)}" if options.per_batch and len(chosen) else ""
    )
    if options.is_listed:
        if len(chosen) < count:
            warnings.append(f"The candidates have run out{there}: {_left(len(chosen))}.")
    elif len(chosen) < count:
        repeats = per_batch.with_the_setting_of(options, recipes, repeats)
        again = _with_repeats(campaign, recipes, repeats, count)
        if len(chosen) < count - wanted:
            warnings.append(f"The space has run out of new settings{there}: {_left(len(chosen))}.")
        remarks += ["a repeat, to measure the noise"] * (len(again) - len(recipes))
        recipes = again
    success = campaign.posterior.success(recipes) if len(recipes) else np.empty(0)
    remarks = [
        f"{remark}; it may well fail" if chance < _RISKY else remark
        for remark, chance in zip(remarks, success, strict=True)
    ]
    origins = _origins(campaign, ways, len(recipes))
    found = campaign.table(recipes, remarks, level, origins)
    found.attrs["notes"] = list(campaign.notes)
    if (sources := campaign.sources) is not None and sources.costs and origins:
        found.attrs["cost"] = sum(sources.costs[label] for label in origins)
        found.attrs["notes"].append(on_spending(campaign.runs, sources, origins))
    if options.per_batch and len(recipes):
        found.attrs["notes"].append(f"These runs share {per_batch.describe(options, recipes)}.")
    return found, warnings


def _left(count: int) -> str:
    return f"only {counted(count, 'run')} could be new" if count else "all are done or pending"


def _origins(campaign: Campaign, ways: Index, count: int) -> list[str] | None:
    """The source of each of so many runs. Those beyond the `ways` are real."""
    if campaign.sources is None:
        return None
    labels = [campaign.sources.real, *(own.label for own in campaign.cheap_sources)]
    return [labels[way] for way in np.pad(ways, (0, count - len(ways)))]


def _begins_cheaply(campaign: Campaign) -> bool:
    """Before the first real run is chosen by a model, about its cost goes into a cheap survey."""
    if not campaign.cheap_sources:
        return False
    source, goal = campaign.cheap_sources[0], campaign.aims.targets or list(campaign.runs.Y)
    if not set(goal) & set(source.targets) or source.failed.sum() > source.results:
        return False
    if all(map(campaign.has_real_results, goal)):
        return False
    most = _SURVEY_FOR_AN_INPUT * len(campaign.posterior.inputs)
    wanted = max(min(1 / source.cost, most), FEWEST_RESULTS)
    return source.results < FEWEST_RESULTS or bool((~source.failed).sum() < wanted)


def _space_filling(campaign: Campaign, count: int, source: CheapSource | None = None) -> Array:
    """Beside the real runs, and beside those of a cheap `source` if they are to be made in that."""
    options, scaling = campaign.options, campaign.options.scaling
    pool, past = options.spread(max(_FILLING_OPTIONS, 4 * count), campaign.rng), options.past
    counts = options.allows_past
    if source is not None and len(source.past) and len(pool):
        pool = pool[source.is_open(options.frame(pool))]
        past = pd.concat([past, source.past]) if len(past) else source.past
        counts = np.append(counts, np.ones(len(source.past), dtype=bool))
    if not len(pool):
        return pool
    if options.per_batch:
        pool = _likely_to_work(campaign, pool)
        pool = per_batch.spread_at_a_new_setting(options, pool, count, campaign.rng)
    if not len(past):
        # Where every setting fits in the batch, each is run before any is repeated.
        has_room = count < len(pool) or not count % 4
        if (
            has_room
            and (found := filling.on_an_array(options, pool, count, campaign.rng)) is not None
        ):
            return found
    pool = _likely_to_work(campaign, pool)
    (points, taken), is_text = scaling.with_descriptors(options.frame(pool), past)
    return pool[filling.fill(points, taken[counts], is_text, count, options.apart)]


def _likely_to_work(campaign: Campaign, pool: Array) -> Array:
    success = campaign.posterior.success(campaign.options.frame(pool))
    return floats(pool[success >= min(np.median(success), 0.5)])


def _reasons(campaign: Campaign, acquisition: Acquisition, batch: Batch) -> list[str]:
    options, aims, chances = campaign.options, acquisition.utility.aims, batch.chances
    recipes, goals = options.frame(batch.options), [goal.name for goal in aims.objectives]
    if not all(map(campaign.has_real_results, aims.targets)):
        kinds = ("a cheap test" if way else "unexplored" for way in batch.ways)
        return [f"{kind}: worth trying, but real results are too few to say more" for kind in kinds]
    if goals == [CHANCE] and len(acquisition.rivals):
        aim = "come nearer to passing than any run so far"
    elif acquisition.has_best:
        aim = "improve the trade-off" if len(goals) > 1 else "beat the best run so far"
    elif aims.specs and len(recipes):
        aim, chances = "meet the specs", campaign.posterior.chance(recipes, aims.specs)
    else:
        return ["unexplored: promising, and no run so far lies in this space"] * len(recipes)
    done, reasons = options.scaling.points(options.past[campaign.runs.measured]), []
    for point, chance, way in zip(
        options.scaling.points(recipes), chances, batch.ways, strict=True
    ):
        is_near = np.abs(done - point).max(axis=1).min() < _NEAR
        kind = "likely best" if chance >= _LIKELY else "fine-tuning" if is_near else "unexplored"
        if way:
            reasons.append(
                f"a cheap test: {rounded_chance(chance)} chance, as a real run, to {aim}"
            )
        else:
            reasons.append(f"{kind}: {rounded_chance(chance)} chance to {aim}")
    return reasons


def _repeatable(campaign: Campaign) -> Mask:
    """One measured run of each setting, unless a repeat of it is pending or has failed."""
    options, measured = campaign.options, campaign.runs.measured
    keys = options.past_keys
    return np.asarray(options.repeatable() & ~keys.isin(keys[~measured]) & ~keys.duplicated())


def _is_noise_in_doubt(campaign: Campaign) -> bool:
    """Without replicates, a model cannot tell noise from a rough function."""
    options, runs = campaign.options, campaign.runs
    if runs.measured.sum() < _FEWEST_RESULTS or not options.past_keys.is_unique:
        return False
    assert campaign.pursued is not None
    done = options.past[runs.measured]
    return any(
        np.median(campaign.posterior.noise(target, done)) > _NOISY * np.nanstd(runs.Y[target])
        for target in campaign.pursued.targets
        if target not in runs.pass_fail
    )


def _with_repeats(
    campaign: Campaign, new: pd.DataFrame, repeats: Index, count: int
) -> pd.DataFrame:
    """The new runs, then past ones, and then the same again until there are `count`."""
    parts = [part for part in (new, campaign.options.past.iloc[repeats]) if len(part)]
    if not parts:
        return new
    every = pd.concat(parts, ignore_index=True)
    return every.iloc[np.arange(count) % len(every)].reset_index(drop=True)
