"""What the default model does about other sources, beyond its Gaussian process."""

from dataclasses import replace

import numpy as np

from halfwidth.core.arguments import generator
from halfwidth.core.arrays import Array, draw_seed, spread
from halfwidth.core.errors import InputError
from halfwidth.data.inputs import Described
from halfwidth.data.kinds.source import Source
from halfwidth.data.rows import Rows
from halfwidth.data.source_column import REAL
from halfwidth.data.splits import count_groups
from halfwidth.estimators.only_tested import is_only_tested
from halfwidth.surrogate.distance import ExtrapolationDistance
from halfwidth.surrogate.effort import Effort
from halfwidth.surrogate.error_scale import ErrorScale
from halfwidth.surrogate.fitting import Fitter
from halfwidth.surrogate.growth import WidthGrowth
from halfwidth.surrogate.labels import with_labels
from halfwidth.surrogate.members import Members
from halfwidth.surrogate.process.block_sizes import block_stds
from halfwidth.surrogate.process.choice import Choice
from halfwidth.surrogate.process.member import AveragedGP
from halfwidth.surrogate.process.sources.across import source_terms
from halfwidth.surrogate.process.sources.assessment import Assessment
from halfwidth.surrogate.process.sources.benefit import Benefit, benefits
from halfwidth.surrogate.process.sources.choice import SourcesChoice
from halfwidth.surrogate.process.sources.likeness import Likeness, likenesses
from halfwidth.surrogate.process.warping import known_variances, warped
from halfwidth.surrogate.rehearsal import NO_REHEARSAL
from halfwidth.surrogate.stack import Stack
from halfwidth.surrogate.training import fill_values

# A judgement: with fewer real rows, their held-out errors would teach the error bars nothing.
_FEWEST_TO_HOLD_OUT = 4


def can_hold_out(rows: Rows) -> bool:
    are_enough = len(rows) >= _FEWEST_TO_HOLD_OUT and count_groups(rows.groups) > 1
    return are_enough and bool(np.ptp(rows.y))


def assess(kind: Source, rows: Rows, fitter: Fitter, choice: Choice | None) -> Assessment:
    """`choice` is the fitter's for these real rows, or None if no source has rows enough."""
    related, rng, count = fitter.related, fitter.rng, len(kind.others)
    if not isinstance(choice, SourcesChoice):
        return Assessment([Likeness()] * count, [Benefit()] * count)
    gp = choice.averaged(Effort.of(len(rows), fitter.quick), rng)
    alike = likenesses(kind, related, choice.chances_of_a_relation(), gp, choice.warp, rng)
    measured, own_rng = {}, generator(draw_seed(rng))
    if not is_only_tested():
        found = benefits(related, rows, fitter.stated, fitter.quick, own_rng)
        measured = dict(zip((own.emulator.code for own in related), found, strict=True))
    each = [
        measured.get(code, Benefit()).given_likeness(own.correlation[0])
        for code, own in enumerate(alike, start=1)
    ]
    return Assessment(alike, each)


def untested_stack(rows: Rows, every: Rows, choice: Choice, fitter: Fitter) -> Stack:
    """The Gaussian process alone, with its own error bars. `every` spans all the sources."""
    rng, warp = fitter.rng, choice.warp
    gp = choice.averaged(Effort.of(len(rows), fitter.quick), rng)
    width, std = every.X.matrix.shape[1], _spread_of_means(gp, every.X)
    source = rows.X.inputs.source_column
    has_real_rows = source is not None and source.kind.real_count > 0
    stds = block_stds(gp, warp, rows.y) or [np.nan] * len(rows.X.inputs.blocks)
    # What stands for no real rows has a known error that no new measurement will have.
    known_var = float(known_variances(warped(rows, warp)).mean()) if has_real_rows else 0.0
    return Stack(
        warp,
        Members({"gp": gp}, fill_values(every.X, rng.permutation(len(every)))),
        {"gp": 1.0},
        ErrorScale.of_gp_alone(gp.noise_var),
        ExtrapolationDistance.learn(every, np.zeros(width), rng),
        WidthGrowth(np.zeros(2 * width + 1), gp.offset, std, "gp", unseen_variance=std**2),
        None,
        dict(NO_REHEARSAL),
        known_var,
        stds,
    )


def reaching(stack: Stack, every: Rows, rng: np.random.Generator) -> Stack:
    """For `every` row of the real source and of the related ones, which may span far more.

    The rehearsal's widening still begins at the real rows, since only they have tested anything.
    """
    reach = ExtrapolationDistance.learn(every, np.zeros(every.X.matrix.shape[1]), rng)
    std = max(_spread_of_means(stack.gp, every.X), stack.growth.target_std)
    return replace(stack, reach=reach, growth=replace(stack.growth, target_std=std))


def _spread_of_means(gp: AveragedGP, table: Described) -> float:
    means: Array = gp.predict(with_labels(table))[0]
    return max(float(spread(means - means.mean())) if np.ptp(means) else 0.0, gp.scale)


def require_predictable(table: Described, stack: Stack) -> None:
    """Refuse a row of a source that had too few rows to be learnt."""
    codes, column = table.source_codes, table.inputs.source_column
    if codes is None or column is None:
        return
    if (unknown := ~np.isin(codes, [REAL, *source_terms(stack.gp)])).any():
        row = int(unknown.argmax())
        raise InputError(
            f'X, row {row} is of the source "{column.kind.others[codes[row] - 1]}", which had too '
            f'few rows to be predicted. Leave "{column.name}" empty to ask about a real run.'
        )
