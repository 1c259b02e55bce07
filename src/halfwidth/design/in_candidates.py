"""The best of a user's own candidates."""

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.design.alternatives import remarks_on
from halfwidth.design.assessing import ROUGH_DRAWS, Assessor
from halfwidth.design.candidates import Candidates
from halfwidth.design.ranking import Ranking
from halfwidth.design.results import Chosen
from halfwidth.design.space import Space
from halfwidth.design.undefined import NOWHERE_DEFINED
from halfwidth.domain.domain import Domain

# The user chose each candidate, so only near copies of a better one are passed over: those within
# this share of every input's range. It is a judgement.
_APART = 0.02


def best_candidates(
    assessor: Assessor,
    space: Space,
    candidates: Candidates,
    domain: Domain | None,
    confidence: float,
    count: int,
) -> Chosen:
    allowed = candidates.usable(space, assessor.aims)
    defined = assessor.is_defined(candidates.frame)
    is_cut, allowed = bool((allowed & ~defined).any()), allowed & defined
    if not allowed.any():
        raise InputError(NOWHERE_DEFINED)
    kept, broken, before = list[str](), list[str](), int(allowed.sum())
    table, stems = candidates.frame[candidates.inputs], names.short(candidates.inputs)
    for relation in [] if domain is None else domain._all_relations():
        assert domain is not None
        obeys = allowed.copy()
        obeys[relation.range.outside(relation.values(domain._read(table).columns))] = False
        (kept if obeys.any() else broken).append(relation.describe(stems))
        allowed = obeys if obeys.any() else allowed
    points, scale = candidates.points()
    frame, ranking = candidates.frame[allowed], Ranking(confidence, scale, _APART)
    pool = assessor.roughly(ROUGH_DRAWS).assess(frame, points[allowed])
    everything = pool.values
    if not assessor.dosing.is_exact:
        rows = ranking.shortlist(pool, count)
        frame, pool = frame.iloc[rows], assessor.assess(frame.iloc[rows], pool.points[rows])
    recipes, goals = frame.iloc[rows := ranking.best(pool, count)], assessor.aims.objectives
    return Chosen(
        recipes,
        list(dict.fromkeys(kept)),
        broken,
        is_partly_undefined=is_cut,
        left_out=before - int(allowed.sum()),
        remarks=remarks_on(recipes[candidates.inputs], pool.take(rows), everything, ranking, goals),
    )
