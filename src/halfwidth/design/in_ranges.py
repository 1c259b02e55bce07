"""The best recipes within ranges and rules."""

from dataclasses import replace

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.core.errors import InputError
from halfwidth.design.alternatives import remarks_on
from halfwidth.design.archive import Archive
from halfwidth.design.assessing import BLEND, INSIDE, OUTSIDE, ROUGH_DRAWS, Assessor
from halfwidth.design.blends import Blends
from halfwidth.design.constraints import in_equalities
from halfwidth.design.feasibility import own_restrictions
from halfwidth.design.following import follow, with_quotients
from halfwidth.design.looking_up import with_properties
from halfwidth.design.quotients import find_quotients
from halfwidth.design.ranking import Ranking
from halfwidth.design.region import Region
from halfwidth.design.results import Chosen
from halfwidth.design.scales import on_scales, without_inferred_steps
from halfwidth.design.search import Search
from halfwidth.design.space import Space
from halfwidth.design.undefined import NOWHERE_DEFINED
from halfwidth.design.variables import Variable
from halfwidth.domain.domain import Domain

# A judgement: the share of an input's range by which two recipes really differ.
_APART = 0.15
# Each recipe with dosing errors costs many predictions, so the search then tries fewer.
_ROUGH_EFFORT = 0.35
_KNOWN = 2048  # a budget of time: the training rows that a search starts from


def best_in_ranges(
    assessor: Assessor,
    space: Space,
    variables: list[Variable],
    domain: Domain | None,
    confidence: float,
    count: int,
    rng: np.random.Generator,
) -> Chosen:
    relations = [] if domain is None else domain._all_relations()
    quotients = [] if domain is None else find_quotients(domain._sample())
    # A near relation among the parts of a quotient is only that quotient's tangent.
    relations = [
        relation
        for relation in relations
        if relation.is_exact or not any(set(relation.columns) <= q.columns for q in quotients)
    ]
    # The properties of a category keep to any relation among them by themselves.
    properties = set() if domain is None else {own.column for own in domain._properties}
    relations = [relation for relation in relations if not {*relation.columns} <= properties]
    tied = [*properties, *(j for quotient in quotients for j in quotient.columns)]
    tied += [j for relation in relations for j in relation.columns]
    variables = without_inferred_steps(
        variables, [*tied, *in_equalities(space, assessor.aims, variables)]
    )
    own = own_restrictions(space, assessor.aims, variables)
    followed = with_quotients(follow(relations, variables, own), quotients, variables)
    if domain is not None:
        followed = with_properties(followed, domain, variables)
    region = replace(Region.of(variables, followed.restrictions, rng), computed=followed.computed)
    inside_first = (
        domain is not None and not followed.broken and _keeps_to_the_data(variables, domain)
    )
    if domain is not None and inside_first:
        blends = Blends.of(relations, domain._sample().columns)
        assessor = replace(assessor, domain=domain, blends=blends)
    scale = np.where(region.is_category, 1, region.scaled_span)
    ranking = Ranking(confidence, scale, _APART, BLEND, region.to_scale)
    rough = assessor.roughly(ROUGH_DRAWS)
    effort = 1 if assessor.dosing.is_exact else _ROUGH_EFFORT
    search = Search(region, Archive(rough, region), effort, rng)
    known = _known_points(variables, domain, int(_KNOWN * effort))
    if assessor.blends is not None:
        # Most rows are corners of the hull, and rounding would move them out of it.
        known = assessor.blends.moved_inwards(known)
    if not search.start(known):
        raise InputError(
            "No recipe was found that obeys the rules once it is rounded. Loosen them."
        )
    pool = search.run(ranking, count, assessor.blends)
    # The search goes further from the data only if the confidence can be reached there.
    for remotest, is_further in ((INSIDE, assessor.blends is not None), (OUTSIDE, inside_first)):
        if is_further and ranking.handicap(pool).min() > 0:
            pool = search.run(wider := replace(ranking, remotest=remotest), count)
            if ranking.handicap(pool).min() > 0 and wider.handicap(pool).min() == 0:
                ranking = wider
    defined = assessor.is_defined(region.frame(pool.points))
    if not defined.any():
        raise InputError(NOWHERE_DEFINED)
    pool = pool.take(np.flatnonzero(defined))
    everything = pool.values
    if not assessor.dosing.is_exact:
        points = pool.points[ranking.shortlist(pool, count)]
        pool = assessor.assess(region.frame(points), points)
    best = pool.take(ranking.best(pool, count))
    recipes, remoteness = region.frame(best.points), best.remoteness.max()
    for name in recipes.columns[region.is_category]:
        recipes[name] = recipes[name].astype(recipes[name].cat.categories.dtype)
    return Chosen(
        recipes,
        followed.kept,
        followed.broken,
        is_near=inside_first and remoteness < OUTSIDE,
        are_blends=None if assessor.blends is None else remoteness == BLEND,
        is_partly_undefined=not defined.all(),
        on_scales=on_scales(variables),
        remarks=remarks_on(recipes, best, everything, ranking, assessor.aims.objectives),
    )


def _keeps_to_the_data(variables: list[Variable], domain: Domain) -> bool:
    """Whether the user left some range to the data, and took no input beyond them."""
    for variable, kind, slack in zip(variables, domain.inputs_.kinds, domain._slacks, strict=True):
        ends = floats([variable.low, variable.high])
        if kind.is_numeric and kind.ends is not None and kind.is_outside(ends, slack).any():
            return False
    return any(v.is_default and v.low < v.high for v in variables)


def _known_points(variables: list[Variable], domain: Domain | None, most: int) -> Array:
    """Some training rows, near which the model is surest. A gap becomes the middle of its range."""
    if domain is None:
        return np.empty((0, len(variables)))
    table, columns = domain._sample().columns, []
    rows = np.unique(np.linspace(0, len(table[0]) - 1, most).astype(int))
    for variable, column in zip(variables, table, strict=True):
        instead = (variable.low + variable.high) / 2 if variable.kind.is_numeric else variable.low
        columns.append(np.nan_to_num(variable.kind.codes(column[rows]), nan=instead))
    return floats(np.column_stack(columns))
