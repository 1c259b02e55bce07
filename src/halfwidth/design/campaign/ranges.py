"""The options within ranges and rules."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import spatial

from halfwidth.core.arrays import Array, Mask, floats
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.data import frames
from halfwidth.design import breeding
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.campaign.scaling import Scaling
from halfwidth.design.candidates import as_frame
from halfwidth.design.constraints import in_equalities
from halfwidth.design.feasibility import own_restrictions
from halfwidth.design.following import follow
from halfwidth.design.goal import Aims
from halfwidth.design.looking_up import with_properties
from halfwidth.design.region import Region
from halfwidth.design.scales import on_scales, without_inferred_steps
from halfwidth.design.space import Space
from halfwidth.design.variables import Variable, stated_values, variables_of
from halfwidth.domain.domain import Domain
from halfwidth.domain.relations import Relation

# Judgements, as shares of a range: what tells two runs apart, and how far a run that was not done
# quite as planned may lie outside the space and still count.
_APART, _SLACK = 0.004, 0.03
_OUTLINE_ROWS = 64


class InRanges:
    """See `Options`. An option has a number for each variable of the region."""

    is_listed = False

    def __init__(
        self, space: Space, inputs: list[str], aims: Aims, runs: Runs, rng: np.random.Generator
    ) -> None:
        data = runs.X if space.X is None else as_frame(space.X, inputs)
        variables, relations, domain = _variables(space, inputs, data)
        tied = [j for relation in relations for j in relation.columns]
        variables = without_inferred_steps(
            variables, [*tied, *in_equalities(space, aims, variables)]
        )
        followed = follow(relations, variables, own_restrictions(space, aims, variables))
        if domain is not None:
            followed = with_properties(followed, domain, variables, stated_values(space, inputs))
        region = Region.of(variables, followed.restrictions, rng)
        self.region = region = replace(region, computed=followed.computed)
        self.notes = [f"Kept to a relation of the data: {text}." for text in followed.kept]
        self.notes += on_scales([v for j, v in enumerate(variables) if j not in followed.computed])
        if not len(some := region.sample(_OUTLINE_ROWS, rng)):
            raise InputError(
                "No run was found that obeys the rules once it is rounded. Loosen them."
            )
        levels = np.arange((region.span * region.is_category).max() + 1)[:, None]
        every = np.where(region.is_category, levels % (region.span + 1), region.low)
        self.outline = self.frame(np.vstack([some, every, region.high]))
        self.scaling = Scaling.of(self.outline, {v.name: v.kind for v in variables})
        self._tests = list[Callable[[pd.DataFrame], Mask]]()
        self.per_batch = space._per_batch(inputs)
        self._shared = [inputs.index(name) for name in self.per_batch]
        self.past = runs.X[inputs] if len(runs) else self.outline[:0]
        self.past_keys = self.scaling.keys(self.past)
        self._past_points = self._as_points(self.past)
        self._taken = spatial.KDTree(self.scaling.points(self.past))
        self.allows_past = self._allows(self._past_points)
        steps = [
            v.step or np.diff(floats(v.choices)).min(initial=np.inf)
            for v in variables
            if v.is_discrete
        ]
        spans = self.scaling.span[region.is_discrete]
        self.apart = float(np.min(floats(steps) / spans / 2, initial=_APART))

    def frame(self, options: Array) -> pd.DataFrame:
        return self.region.frame(options)

    def settings(self, options: Array) -> pd.Index:
        shared = pd.DataFrame(options[:, self._shared] + 0.0)
        return pd.Index(pd.util.hash_pandas_object(shared, index=False))

    def spread(self, count: int, rng: np.random.Generator, beside: Array | None = None) -> Array:
        if beside is None:
            return self._new(self.region.evenly(count, rng))
        return self._new(np.vstack([beside, self._held_at(beside).evenly(count, rng)]))

    def brought_beside(self, option: Array, others: Array, rng: np.random.Generator) -> Array:
        return self._new(self._held_at(option).repaired(others, rng))

    def starts(self, good: pd.DataFrame, count: int, rng: np.random.Generator) -> Array:
        region, parents = self.region, self._as_points(good)
        parents = np.where(
            np.isnan(parents) | (region.is_category & (parents < 0)), region.low, parents
        )
        found = [region.evenly(count // 2, rng), region.sample(count // 4, rng)]
        if len(parents):
            found.append(region.repaired(breeding.children(region, parents, count // 2, rng), rng))
        return self._new(np.vstack(found))

    def near(self, families: Sequence[Array], count: int, rng: np.random.Generator) -> Array:
        each = count // len(families) + 1
        children = [breeding.children(self.region, own, each, rng) for own in families]
        return self._new(np.vstack([*families, self.region.repaired(np.vstack(children), rng)]))

    def keep_to(self, allows: Callable[[pd.DataFrame], Mask]) -> None:
        self._tests.append(allows)
        self.allows_past = self.allows_past & allows(self.past)

    def repeatable(self) -> Mask:
        region, points = self.region, self._past_points
        good = ((points >= region.low) & (points <= region.high)).all(axis=1)
        for j in np.flatnonzero(region.is_discrete).tolist():
            good &= region.variables[j].nearest(np.nan_to_num(points[:, j])) == points[:, j]
        return np.asarray(good & region.allows(points))

    def _held_at(self, option: Array) -> Region:
        return self.region.held({j: float(option[j]) for j in self._shared})

    def _new(self, options: Array) -> Array:
        if not len(options):
            return options
        options = np.unique(options + 0.0, axis=0)
        for allows in self._tests:
            if not len(options := options[allows(self.frame(options))]):
                return options
        gaps = self._taken.query(self.scaling.points(self.frame(options)), p=np.inf)[0]
        return floats(options[gaps > self.apart])

    def _as_points(self, frame: pd.DataFrame) -> Array:
        """A category that the space lacks becomes -1."""
        pairs = zip(self.region.variables, self.scaling.read(frame).columns, strict=True)
        points = np.column_stack([variable.kind.codes(column) for variable, column in pairs])
        return np.where(np.isnan(points) & self.region.is_category, -1, points)

    def _allows(self, points: Array) -> Mask:
        region, slack = self.region, _SLACK * self.scaling.span * ~self.region.is_category
        beyond = ((points < region.low - slack) | (points > region.high + slack)).any(axis=1)
        lowest = region.to_scale(region.low) - _SLACK * region.scaled_span
        beyond |= (region.is_log & (region.to_scale(points) < lowest)).any(axis=1)
        # A trace of an ingredient is no rounding of none, so a requirement gets less room.
        for rules, room in (
            (region.constraints, slack),
            (region.requirements, np.minimum(slack, _SLACK * np.abs(points))),
        ):
            low = np.where(np.isnan(points), region.low, points - room)
            high = np.where(np.isnan(points), region.high, points + room)
            for rule in rules:
                beyond |= ~rule.may_hold(low, high)
        return np.asarray(~beyond)


def _variables(
    space: Space, inputs: list[str], data: pd.DataFrame
) -> tuple[list[Variable], list[Relation], Domain | None]:
    """The variables, the relations that a campaign should keep to, and the data's domain."""
    if not len(data):
        if lacking := [name for name in inputs if name not in stated_values(space, inputs)]:
            raise InputError(
                f"There are no runs yet to show what {quoted(lacking)} may be. Give each "
                "input its range or its values in vary, or its one value in fix."
            )
        return variables_of(space, inputs, None), [], None
    data = frames.select(data, inputs)
    domain = Domain().fit(data, inputs=space.inputs)
    variables = variables_of(space, inputs, domain, untried=True)
    return variables, [r for r in domain._all_relations() if _is_a_total(r, variables)], domain


def _is_a_total(relation: Relation, variables: list[Variable]) -> bool:
    """Inputs that merely moved together so far, as in a confounded design, ought to be parted."""
    if (relation.weights <= 0).any():
        return False
    if relation.is_exact and (relation.weights == 1).all():
        return len(relation.columns) > 2 or relation.usual[0] in (1, 100)
    return len(relation.columns) > 2 and any(variables[j].is_default for j in relation.columns)
