"""The steps that fit a stack: choose, cross-validate, fit, and rehearse."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from halfwidth.core.arrays import Array, draw_seed, spread
from halfwidth.core.errors import warn
from halfwidth.data.aliasing import Aliasing
from halfwidth.data.rows import Rows
from halfwidth.distributions.warps import Warp
from halfwidth.runtime.libraries import NO_JAX, has_jax
from halfwidth.surrogate import selection
from halfwidth.surrogate.between import BetweenLevels
from halfwidth.surrogate.distance import ExtrapolationDistance
from halfwidth.surrogate.effort import TREE_ROWS, Effort
from halfwidth.surrogate.growth import WidthGrowth
from halfwidth.surrogate.labels import sample_by_level
from halfwidth.surrogate.novelty import Novelty, learn_novelty
from halfwidth.surrogate.process import censored
from halfwidth.surrogate.process.block_sizes import block_stds
from halfwidth.surrogate.process.choice import Choice, picks_among_many
from halfwidth.surrogate.process.sources.across import unexplained
from halfwidth.surrogate.process.sources.choice import choose_beside
from halfwidth.surrogate.process.sources.related import Related
from halfwidth.surrogate.process.warping import known_variances, warped
from halfwidth.surrogate.rehearsal import CrossValidated, Refitter, summary
from halfwidth.surrogate.stack import Stack
from halfwidth.surrogate.training import TREES, Plan, fit_members
from halfwidth.surrogate.unrevealed import UnrevealedInteractions

# Budgets of time. Refits average over fewer draws, and grow fewer trees.
_REFIT_DRAWS, _FOLD_TREES, _EDGE_TREES, _EDGE_ROUNDS = 3, 30, 12, 120


@dataclass(frozen=True)
class Fitter:
    """Each stack allows for the interactions that the design's `aliasing` leaves open.

    Its Gaussian process has a term for each of the `related` sources.
    """

    stated: selection.Stated
    quick: bool
    folds: int
    n_jobs: int | None
    rng: np.random.Generator
    aliasing: Aliasing = field(default_factory=Aliasing)
    related: Sequence[Related] = ()

    def choose(self, rows: Rows) -> Choice:
        """The warp and the hyperparameters of the GP."""
        effort = Effort.of(len(rows), self.quick)
        is_aliased = bool(self.aliasing)
        return choose_beside(
            self.related, rows, self.stated, effort, self.rng, is_aliased=is_aliased
        )

    def fit(self, rows: Rows, choice: Choice | None = None) -> tuple[Stack, CrossValidated]:
        """`choice` saves work, if it has been made for these rows already."""
        effort, rng = Effort.of(len(rows), self.quick), self.rng
        if choice is None or rows.has_limits:
            choice = self.choose(rows)
        warp, gp, trend = choice.warp, choice.averaged(effort, rng), choice.noise_trend
        stds, rows = block_stds(choice.likeliest, warp, rows.y), warped(rows, warp)
        if rows.has_limits:
            rows = censored.completed(rows, choice, rng)
        every: tuple[str, ...] = ("gp", *TREES, "linear")
        if effort.networks and has_jax():
            every += ("networks",)
        elif effort.networks:
            warn(f"The default model is fitted without its networks. {NO_JAX}")
        tried = every if len(rows) >= TREE_ROWS else ("gp", "extra_trees")
        brief = gp.first_draws(_REFIT_DRAWS)
        fewer = replace(effort, trees=min(effort.trees, _FOLD_TREES))
        # Among so many inputs some fit by chance, and would fit the held-out rows that chose them.
        retuned = choice if picks_among_many(gp, rows) else None
        refitter = Refitter(Plan(brief, tried, fewer, retuned), self.folds, self.n_jobs, rng, trend)
        inside = refitter.cross_validate(rows)
        plan = Plan(gp, tuple(inside.weights), effort)
        members, importance = fit_members(rows, plan, draw_seed(rng))
        assert importance is not None
        refitter = replace(refitter, plan=replace(plan, gp=brief))
        growth, rehearsal, novelty = self._rehearse(rows, refitter, inside, importance, warp)
        gp_alone = replace(refitter, plan=Plan(brief, ("gp",), Effort()))
        stack = Stack(
            warp,
            members,
            dict.fromkeys(every, 0.0) | inside.weights,
            inside.error_scale,
            ExtrapolationDistance.learn(rows, importance, rng),
            growth,
            BetweenLevels.learn(rows, gp_alone),
            rehearsal,
            float(known_variances(rows).mean()),
            stds,
            UnrevealedInteractions.learn(rows.X, unexplained(gp, rows), self.aliasing),
            novelty,
        )
        return stack, inside

    def _rehearse(
        self, rows: Rows, refitter: Refitter, inside: CrossValidated, importance: Array, warp: Warp
    ) -> tuple[WidthGrowth, dict[str, Array], Novelty | None]:
        plan, whole = refitter.plan, inside
        few = sample_by_level(rows, plan.effort.rehearsed_rows, self.rng)
        if not np.ptp(few.groups):
            few = replace(few, groups=np.arange(len(few)))
        if len(few) < len(rows):
            # A sample has larger errors everywhere, so its edges are compared with its own inside.
            names = tuple(name for name in plan.names if name != "networks")
            plan = Plan(plan.gp, names, Effort.of(len(few), self.quick))
            inside = replace(refitter, plan=plan).cross_validate(few)
            plan = replace(plan, names=tuple(inside.weights))
        usual = plan.effort
        plan = replace(plan, effort=replace(usual, trees=_EDGE_TREES, rounds=_EDGE_ROUNDS))
        edges = replace(refitter, plan=plan).hold_out_edges(few, inside, importance)
        rates, std = np.zeros(2 * few.X.matrix.shape[1] + 1), float(spread(rows.y))
        flat = WidthGrowth(rates, float(rows.y.mean()), std, unseen_variance=std**2)
        growth = flat.learned(edges, float(np.median(inside.held_out.half_width)), inside.trust)
        growth = replace(growth, flattening=_flattening(warp, rows.y))
        # These errors are compared with those of the folds, so the trees are grown alike.
        alike = replace(usual, trees=min(usual.trees, _FOLD_TREES))
        like_folds = replace(refitter, plan=replace(plan, effort=alike))
        novelty = learn_novelty(rows, whole, few, inside, like_folds)
        return growth, summary(inside.held_out, edges, flat, warp, inside.trust), novelty


def _flattening(warp: Warp, t: Array) -> float:
    """See `WidthGrowth`. A bound on that side is a reason for a trend to flatten."""
    is_upper = warp.size < 0
    if warp.power == 1 or np.isfinite(warp.high if is_upper else warp.low):
        return 0.0
    least = abs(warp.size) * warp.bottom ** (1 - warp.power)
    share = max(1 - float(least * spread(t) / spread(warp.backward(t))), 0.0)
    return share if is_upper else -share
