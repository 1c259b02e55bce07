"""All that is known about a campaign, from the arguments of `suggest` and `progress`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.arguments import generator
from halfwidth.core.arrays import Array, Data, Estimator, Mask, Seed, floats
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.core.formulas.tree import Name
from halfwidth.core.messages import argument
from halfwidth.core.specs import Limits
from halfwidth.data import frames, outliers
from halfwidth.data.declarations import Declarations, declared_kinds, without_blocks
from halfwidth.data.inputs import Described
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.block import Block
from halfwidth.data.kinds.category import Category
from halfwidth.design import results
from halfwidth.design.campaign.cheap_runs import CheapSource
from halfwidth.design.campaign.default_models import Bounds, models_for_outliers
from halfwidth.design.campaign.listed import Listed, is_label, names_of_molecules
from halfwidth.design.campaign.options import Options
from halfwidth.design.campaign.posterior import Posterior
from halfwidth.design.campaign.ranges import InRanges
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.campaign.source_notes import on_sources
from halfwidth.design.campaign.sources import Origins, Sources
from halfwidth.design.campaign.training import FEWEST_RESULTS
from halfwidth.design.candidates import Candidates, as_frame
from halfwidth.design.conditions import Conditions, under
from halfwidth.design.dosing import Dosing
from halfwidth.design.forecast import Estimate
from halfwidth.design.goal import (
    MISS,
    Aims,
    Goal,
    checked_goal,
    columns_of,
    other_names,
    targets_to_pass,
)
from halfwidth.design.holding import CONDITIONS, Held, columns_of_space, with_conditions_held
from halfwidth.design.quantities import value_of
from halfwidth.design.space import Space
from halfwidth.design.spelling import as_written
from halfwidth.design.undefined import UNDEFINED, may_be_undefined
from halfwidth.domain.domain import TOO_FAR
from halfwidth.domain.ranges import slack_of

# A judgement: a run is outside the data if it lies this share of an input's range beyond them.
_MARGIN = 0.2


@dataclass(frozen=True, eq=False)
class Campaign:
    """`aims` are the whole goal, and `pursued` the part of it that has a model, if there is one.

    `held` has the inputs that the goal's conditions set, which the options leave at one value.
    The `runs` are the real ones. Those of other sources are kept by `sources`.
    """

    runs: Runs
    options: Options
    posterior: Posterior
    aims: Aims
    pursued: Aims | None
    rng: np.random.Generator
    held: Held
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        runs: Runs,
        goal: Goal | None,
        space: Space | Data,
        model: Estimator,
        x_std: Data,
        random_state: Seed,
        bounds: Bounds | None = None,
        declared: Declarations = None,
        cost: Mapping[str, float] | None = None,
    ) -> "Campaign":
        goal = checked_goal(Goal() if goal is None else goal)
        space = space if isinstance(space, Space) else Space(candidates=space)
        if declared is not None:
            if space.inputs is not None:
                raise InputError("inputs is given both here and in the space. Give it once.")
            space = replace(space, inputs=declared)
        runs, origins = Origins.taken_from(runs, space.inputs, cost)
        runs, space = _blocks_apart(runs, space if origins is None else origins.outside(space))
        runs = _looked_up(runs, space)
        rng, (inputs, notes) = generator(random_state), _inputs(runs, space, goal, origins)
        columns = columns_of_space(space, inputs)
        if not runs.Y:
            empty = np.full(len(runs), np.nan)
            runs = replace(runs, Y=dict.fromkeys(other_names(goal, columns), empty))
        runs = replace(runs, pass_fail=_pass_fail_targets(runs, goal))
        kinds = _kinds(runs, space, inputs, goal)
        aims = Aims.of(goal, list(runs.Y), columns, runs.pass_fail, inputs=kinds, is_campaign=True)
        held = with_conditions_held(space, aims, inputs, runs.measured_at)
        space, aims = held.space, held.aims
        candidates = None if space.candidates is None else Candidates.read(space, inputs)
        sources = None
        if origins is not None:
            if space.X is None and candidates is None and len(runs):
                space = replace(space, X=origins.spanned_by(runs.X[inputs]))
            runs, sources = origins.parted(runs, cost)
        options: Options
        if candidates is None:
            options = InRanges(space, inputs, aims, runs, rng)
        else:
            options = Listed(space, candidates, aims, runs, rng)
        if sources is not None and sources.cheaper:
            if model is not None:
                raise InputError(
                    argument("cost") + " needs the default model, which alone can foresee what a "
                    "cheap run would show."
                )
        elif model is None:
            model = models_for_outliers(runs, inputs, aims, bounds or {}, options.scaling.kinds)
        posterior = Posterior.learn(
            runs, sources, options, aims, model, bounds or {}, Dosing.read(x_std, inputs), rng
        )
        notes += [*_on_the_goal(runs, goal, aims, held), *options.notes]
        notes += _on_the_results(runs, posterior)
        if sources is not None:
            notes += on_sources(runs, options.past_keys, sources, posterior)
        if may_be_undefined(posterior.model):
            options.keep_to(posterior.is_defined)
            if not posterior.is_defined(options.outline).all():
                notes.append(UNDEFINED)
        pursued = posterior.aims if posterior.aims.sought else None
        return cls(runs, options, posterior, aims, pursued, rng, held, notes)

    @property
    def sources(self) -> Sources | None:
        return self.posterior.sources

    @cached_property
    def cheap_sources(self) -> list[CheapSource]:
        """Those whose runs cost less than a real one, the cheapest first."""
        return [] if self.sources is None else CheapSource.all_of(self.sources, self.options)

    def has_real_results(self, target: str) -> bool:
        """Whether they alone come from settings enough for a model."""
        return bool(
            self.options.past_keys[~np.isnan(self.runs.Y[target])].nunique() >= FEWEST_RESULTS
        )

    @cached_property
    def reach(self) -> dict[str, Array]:
        """`results`, to scale a goal by. Where real ones are few, predictions are added."""
        found, posterior, outline = dict(self.results), self.posterior, self.options.outline
        if not all(map(self.has_real_results, posterior.aims.targets)):
            for name in posterior.aims.sought:
                found[name] = np.append(found[name], posterior.means(name, outline))
        return found

    @cached_property
    def results(self) -> dict[str, Array]:
        """For each run, by quantity: a target as measured, and anything else as predicted."""
        posterior, found = self.posterior, dict(self.runs.Y)
        for name in (name for name in posterior.aims.sought if name in self.aims.uncertain):
            found[name] = np.full(len(self.runs), np.nan)
            if (done := self.runs.measured).any():
                found[name][done] = posterior.means(name, self.options.past[done])
        return found

    def measured(self, quantity: str) -> Array:
        """Its value for each run's recipe, from the results of all the rows that have that recipe.

        It is NaN while any of its measurements is lacking.
        """
        past, found = self.options.past, {}

        def mean_at(conditions: Conditions, y: Array, keys: pd.Index) -> Array:
            wanted = self.options.scaling.keys(under(past, conditions))
            return floats(pd.Series(y).groupby(keys.to_numpy()).mean().reindex(wanted))

        for own in self.aims.measurements([quantity]):
            y = self.runs.Y[own.typed]
            if own.at:
                y = mean_at(own.at, y, self.options.past_keys)
            elif settings := tuple(self.held.settings.items()):
                # A result that has no conditions may be typed into any one of a recipe's rows.
                y = np.where(np.isnan(y), mean_at(settings, y, self.recipe_keys), y)
            found[own] = y
        return value_of(self.aims.expression(quantity), past, found)

    def passed(self, specs: Mapping[str, Limits]) -> Mask:
        """Whether each run met every spec as measured."""
        met = self.runs.measured
        for name, (low, high) in specs.items():
            met = met & ((values := self.measured(name)) >= low) & (values <= high)
        return met

    @cached_property
    def recipe_keys(self) -> pd.Index:
        """As `Options.past_keys`, but the same for a recipe under all the conditions."""
        return self.options.scaling.keys(
            under(self.options.past, tuple(self.held.settings.items()))
        )

    def name_runs(self, place_of: Callable[[int], str]) -> None:
        """Have notes name an outlier by its place, given its position among all the runs."""
        for target, model in self.posterior.by_target.items():
            if hasattr(model, "_name_rows"):
                parts = [self.runs, *([] if self.sources is None else [self.sources.related])]
                rows = np.concatenate([own.places[~np.isnan(own.Y[target])] for own in parts])
                model._name_rows(lambda row, rows=rows: place_of(int(rows[row])))

    def _is_near_the_ranges(self, inputs: pd.DataFrame) -> Mask:
        """A domain allows few rows a wide margin, as for a sample. These settings were chosen."""
        done = self.options.past[self.runs.measured]
        near = np.ones(len(inputs), dtype=bool)
        scaling = self.options.scaling
        settled = scaling.kinds.settled(scaling.read(done).columns).inputs
        for kind, column in settled.read(inputs):
            if kind.is_numeric and kind.ends is not None:
                near &= ~kind.is_outside(column, slack_of(*kind.ends, _MARGIN))
        return near

    def table(
        self,
        recipes: pd.DataFrame,
        remarks: list[str],
        level: float,
        origins: Sequence[str] | None = None,
    ) -> pd.DataFrame:
        """The recipes with what the models say of a real run. `origins` are their sources."""
        posterior, inputs = self.posterior, recipes[self.posterior.inputs].reset_index(drop=True)
        estimates: dict[str, Estimate | None] = dict.fromkeys([*self.runs.Y, *self.aims.uncertain])
        misses, chance, inside = dict[str, Array](), None, None
        # Other sources can rank the runs, but only real results show a target's size and spread.
        unknown = {target for target in self.runs.Y if not self.has_real_results(target)}
        if posterior.model is not None and len(recipes) and set(posterior.by_target) - unknown:
            forecaster, domain = posterior.forecaster, posterior.model.domain_
            estimates |= (forecast := forecaster.at(recipes)).estimates(level)
            misses = forecast.misses()
            for name in [name for name in estimates if unknown & self._targets_in(name)]:
                estimates[name] = None
                misses.pop(name + MISS, None)
            specs = self.aims.specs
            if specs and all(estimates[name] is not None for name in specs):
                chance = posterior.chance(recipes, specs)
            reasons = forecaster.explain(domain, inputs)
            is_near = zip(reasons, self._is_near_the_ranges(inputs).tolist(), strict=True)
            inside = [near and not reason for reason, near in is_near]
            if (far := forecaster.too_far(domain, inputs)).any():
                chance = None if chance is None else np.where(far, np.nan, chance)
                remarks = [
                    f"unexplored: {reason}; {TOO_FAR}" if is_far else remark
                    for remark, reason, is_far in zip(remarks, reasons, far, strict=True)
                ]
            notes = zip(remarks, forecaster.outlier_notes(inputs), strict=True)
            remarks = ["; ".join(filter(None, own)) for own in notes]
        recipes = as_written(
            recipes, self.options.scaling.kinds, self.held.space, self.runs.X
        ).copy()
        for name, kind in zip(recipes, frames.kinds(recipes), strict=True):
            if not kind.is_numeric:
                recipes[name] = np.asarray(recipes[name])
        works = None
        if posterior.of_success is not None:
            works = posterior.success(inputs) if len(inputs) else np.empty(0)
        found = results.frame_of(
            recipes, self.aims, estimates, misses, chance, inside, remarks, works
        )
        self.held.mark(found)
        if self.sources is not None:
            self.sources.mark(found, recipes.shape[1], origins)
        if self.aims.conditions != [()]:
            found.attrs[CONDITIONS] = self.held.completed()
        return found

    def _targets_in(self, quantity: str) -> set[str]:
        if quantity in self.runs.Y:
            return {quantity}
        return {own.typed for own in self.aims.measurements([quantity])}


def _pass_fail_targets(runs: Runs, goal: Goal) -> list[str]:
    """Those of booleans, and those that a spec asks to pass, if their results allow that."""
    asked = targets_to_pass(goal, list(runs.Y))
    fitting = (t for t in asked if np.isin(runs.Y[t][~np.isnan(runs.Y[t])], (0, 1)).all())
    return list(dict.fromkeys([*runs.pass_fail, *fitting]))


def _blocks_apart(runs: Runs, space: Space) -> tuple[Runs, Space]:
    """Nobody chooses a block, so the space is left with the other kinds."""
    if not isinstance(given := space.inputs, Mapping):
        return runs, space
    blocks = {name: kind for name, kind in given.items() if isinstance(kind, Block)}
    if not blocks:
        return runs, space
    if len(runs):
        named = declared_kinds(blocks, list(runs.X))
        runs = runs.in_blocks({n: kind for n, kind in named.items() if isinstance(kind, Block)})
    else:
        runs = replace(runs, X=runs.X.drop(columns=list(blocks), errors="ignore"))
    data = None if space.X is None else as_frame(space.X, None)
    if data is not None:
        data = data.drop(columns=[*blocks, *runs.blocks], errors="ignore")
    return runs, replace(space, X=data, inputs=without_blocks(given))


def _looked_up(runs: Runs, space: Space) -> Runs:
    """Runs that only name their candidates get their inputs from those."""
    if space.candidates is None or frames.column_names(space.candidates) is None or not len(runs):
        return runs
    table = as_frame(space.candidates, None)
    if not (shared := [n for n in runs.X if n in table]) or not all(
        is_label(table, n, space) for n in shared
    ):
        return runs
    named, labels = (frames.columns(part[shared[:1]], [Category()])[0] for part in (runs.X, table))
    rows = pd.Index(labels).get_indexer(named)
    if (rows < 0).any():
        raise InputError(f'No candidate has "{named[rows.argmin()]}" as its "{shared[0]}".')
    others = table.drop(columns=[*shared, *runs.Y], errors="ignore").iloc[rows]
    return replace(runs, X=pd.concat([runs.X, others.set_axis(runs.X.index)], axis=1))


def _inputs(
    runs: Runs, space: Space, goal: Goal, origins: Origins | None
) -> tuple[list[str], list[str]]:
    """The inputs' names, and notes on the columns of the runs that are none."""
    known = list(runs.X)
    conditions = columns_of(goal, [*known, *runs.Y, *space.vary, *space.fix]).conditions
    if space.candidates is None:
        known = known or ([] if space.X is None else list(as_frame(space.X, None)))
        new = [name for name in (*space.vary, *space.fix) if not names.matches(name, known)]
        new += [name for name in conditions if not names.matches(name, [*known, *new])]
        if len(runs):
            new = []
        if not (inputs := list(dict.fromkeys([*known, *new]))):
            raise InputError("With no runs yet, the space must name the inputs in vary.")
        return inputs, []
    table = as_frame(space.candidates, known or None)
    if origins is not None:
        table = table.drop(columns=origins.column, errors="ignore")
    fixed = [name for typed in (*space.fix, *conditions) for name in names.matches(typed, known)]
    shared = [name for name in known or table if name in (*table, *fixed) and name not in runs.Y]
    labels = names_of_molecules(table, shared, space)
    labels += [name for name in shared if name in table and is_label(table, name, space)]
    inputs = [name for name in shared if name in fixed or name not in labels] or shared
    if not inputs:
        raise InputError(f"The candidates have none of the inputs {quoted(known)}.")
    if not len(runs):
        inputs += [name for name in dict.fromkeys(conditions) if not names.matches(name, inputs)]
    lacking = [name for name in known if name not in shared]
    return inputs, [f"Left out {quoted(lacking)}, which the candidates lack."] if lacking else []


def _kinds(runs: Runs, space: Space, inputs: list[str], goal: Goal) -> dict[str, Kind | None]:
    """Each input, with its kind if the runs show it and the goal has to know."""
    found: dict[str, Kind | None] = dict.fromkeys(inputs)
    if len(runs) and (goal.define or columns_of(goal, [*inputs, *runs.Y]).conditions):
        found |= Described.learn(runs.X[inputs], declared_kinds(space.inputs, inputs)).inputs
    return found


def _on_the_goal(runs: Runs, goal: Goal, aims: Aims, held: Held) -> list[str]:
    notes = list(held.notes)
    if len(each := held.completed()) > 1:
        listed = " and ".join(Name("", tuple(own.items())).label for own in each)
        notes.append(f"Measure each run under {listed}. Each of those is a row of the sheet.")
    # With no runs to show the columns, a mistyped input would become a target unseen.
    named = columns_of(goal, list(runs.Y))
    only_in_formulas = [
        own.typed
        for own in aims.measurements([name for name in goal.define if name in aims.uncertain])
        if own.typed not in (*named.alone, *named.measured)
    ]
    if only_in_formulas and not len(runs):
        notes.append(f"Took {quoted(list(dict.fromkeys(only_in_formulas)))} for results.")
    return notes


def _on_the_results(runs: Runs, posterior: Posterior) -> list[str]:
    notes = [
        f'The default model chose these runs for "{target}", since yours cannot be fitted yet. '
        + reason
        for target, reason in posterior.unfitted.items()
    ]
    related = runs if posterior.sources is None else posterior.sources.related
    if any(getattr(own, "_blocks", None) for own in posterior.by_target.values()):
        notes.append(
            f"Runs are compared net of their {quoted(list(runs.blocks))}, and are predicted for "
            "a new one."
        )
    for target, y in runs.Y.items():
        if target not in posterior.by_target and (runs.measured.any() or related.measured.any()):
            notes.append(
                f'"{target}" has no model yet. That takes results which differ, from at least '
                f"{FEWEST_RESULTS} settings."
            )
        elif target not in runs.pass_fail and len(far := outliers.far_values(y := y[~np.isnan(y)])):
            is_local = len(getattr(posterior.by_target.get(target), "outliers_", ())) > 0
            use = "It counts only near itself" if is_local else "It was used"
            notes.append(
                f'"{target}" has a result of {y[far[0]]:g}, far from the others. {use}. '
                "Correct it if it is a typing error."
            )
    return notes
