"""Fitting the members: a Gaussian process, two kinds of trees, a linear trend, and networks."""

import numpy as np

from halfwidth.core.arrays import Array, draw_seed, floats, spread
from halfwidth.core.frames import Column, gaps
from halfwidth.core.rows import Rows
from halfwidth.core.splits import count_groups
from halfwidth.neural.deep import DeepEnsemble
from halfwidth.surrogate.effort import Effort
from halfwidth.surrogate.gp_member import GPMember
from halfwidth.surrogate.members import ForestMember, LinearMember, Member, Members, ModelMember
from halfwidth.trees.growing import grow_boosted_trees, grow_extra_trees

# A judgement: enough imputations to give a gap's standard deviation to about 15%.
_IMPUTATIONS = 24
# Judgements of what a fit may cost. benchmarks/scale.py measures the time.
_MOST_CELLS, _FEWEST_ROWS, _MOST_STEPS = 4_000_000, 20_000, 30_000


def fit_members(rows: Rows, kernel: str, effort: Effort, seed: int) -> tuple[Members, Array]:
    """The members, and each encoded column's importance to the extra trees."""
    rng = np.random.default_rng(seed)
    rows = rows.at_most(max(_MOST_CELLS // len(rows.X.columns), _FEWEST_ROWS), rng)
    X, y, order = rows.X.matrix, rows.y, rng.permutation(len(rows))
    extra_trees, importance = grow_extra_trees(X, y, draw_seed(rng), count=effort.trees)
    models: dict[str, Member] = {
        "gp": GPMember.fit(rows, importance, kernel, effort, rng),
        "extra_trees": ForestMember(extra_trees, averaged=True),
        "boosted_trees": ForestMember(
            grow_boosted_trees(X, y, draw_seed(rng), rounds=effort.rounds), averaged=False
        ),
        "linear": _ridge(X, y),
    }
    if effort.networks:
        models["networks"] = _networks(rows, draw_seed(rng))
    fill_values = [_fill_values(column[order]) for column in rows.X.columns]
    return Members(rows.X.encoding, models, fill_values), importance


def _fill_values(shuffled: Column) -> Column:
    known = shuffled[~gaps(shuffled)]
    return np.resize(known if len(known) else shuffled, _IMPUTATIONS)


def _ridge(X: Array, y: Array) -> LinearMember:
    from sklearn.linear_model import Ridge

    centre, scale = X.mean(axis=0), spread(X)
    slopes = Ridge(1.0, solver="svd").fit((X - centre) / scale, y).coef_ / scale
    return LinearMember(centre, floats(slopes), float(y.mean()))


def _networks(rows: Rows, seed: int) -> ModelMember:
    steps = min(int(150 * np.sqrt(len(rows))), _MOST_STEPS)
    model = DeepEnsemble(4, max_steps=steps, validation_size=0.1, random_state=seed)
    # A tenth of a few groups is too little for early stopping. The stack's folds keep them apart.
    groups = rows.groups if count_groups(rows.groups) >= 50 else np.arange(len(rows))
    return ModelMember(model.fit(rows.X.matrix, rows.y, groups=groups))
