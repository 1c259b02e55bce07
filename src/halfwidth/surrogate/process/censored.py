"""The default model's Gaussian process on results of which some are censored."""

from dataclasses import replace

import numpy as np

from halfwidth.core.arrays import Array, floats
from halfwidth.core.censoring import beyond
from halfwidth.core.rows import Rows
from halfwidth.core.warps import Warp
from halfwidth.numerics.expectation_propagation import Sites, first_guess
from halfwidth.surrogate.copies import without_copies
from halfwidth.surrogate.effort import Effort
from halfwidth.surrogate.process.choice import TIME_SCALES, Choice, input_scales
from halfwidth.surrogate.process.inference import Problem
from halfwidth.surrogate.process.member import AveragedGP
from halfwidth.surrogate.selection import LOG_BAYES_FACTOR, WIDE, Stated

# Budgets of time: the rounds of sites and hyperparameters, the rows that choose the warp, and the
# rows whose sites are found together.
_ROUNDS, _FIRST_ROWS, _MOST_ROWS = 4, 200, 1500


def choose_with_limits(
    rows: Rows, stated: Stated, effort: Effort, rng: np.random.Generator, extent: Rows | None = None
) -> Choice:
    """As `Choice.make`. Results that pile up on a limit look skewed whatever the truth is, so a
    square root or a logarithm, and with it a lower bound of 0, has to win by its likelihood.
    """
    tuning, y = without_copies(rows).at_most(effort.tuning_rows, rng), rows.y
    few, high = tuning.at_most(_FIRST_ROWS, rng), np.inf if stated[1] is None else stated[1]
    linear = Warp.learn(y, 1.0, -np.inf if stated[0] is None else stated[0], high)
    best, evidence = _settled(few, linear, extent or rows)
    low = stated[0] if stated[0] is not None else 0.0
    if y.min() > low > -np.inf and y.max() - low > WIDE * (y.min() - low):
        evidence += LOG_BAYES_FACTOR
        for power in (0.5, 0.0):
            found, value = _settled(few, Warp.learn(y, power, low, high), extent or rows)
            if value > evidence:
                best, evidence = found, value
    return best if len(few) == len(tuning) else _settled(tuning, best.warp, extent or rows, best)[0]


def _settled(
    rows: Rows, warp: Warp, extent: Rows, start: Choice | None = None
) -> tuple[Choice, float]:
    """Sites and hyperparameters in turn, and the log density of the results that they give."""
    limits = replace(rows, y=warp.of_measurements(rows.y))
    sides, scale = _sides(rows), TIME_SCALES[0] * rows.memory
    if start is None:
        values, variances = first_guess(limits.y, sides)
        sited = replace(rows, y=values, y_std=np.sqrt(variances))
        layout, at = input_scales(extent, sited, 0.0, scale)
        start = Choice(warp, layout, Problem.of(layout, sited, scale), sited, at[:-1], scale)
    for _ in range(_ROUNDS):
        sites = _sites(start.likeliest(), limits)
        sited = as_sites(_with_stand_ins(limits, sites))
        problem = Problem.of(start.layout, sited, scale)
        found = problem.mode(sited.y, np.append(start.mode, 0), 0.0)
        start = replace(start, problem=problem, tuning=sited, mode=found.at[:-1])
    return start, found.value + sites.evidence() + float(warp.log_slope(rows.y[sides == 0]).sum())


def completed(rows: Rows, gp: AveragedGP, rng: np.random.Generator) -> Rows:
    """The rows, whose y is warped, with `stand_ins` and a posterior draw in place of each limit.

    Members are fitted on the stand-ins. The draws are what their held-out errors are measured
    against, so that those errors are as large as they would be against the true values.
    """
    sides, sample = (
        _sides(rows),
        replace(rows, positions=np.arange(len(rows))).at_most(_MOST_ROWS, rng),
    )
    sites, out = _sites(gp, sample), np.flatnonzero(sides)
    if len(sample) < len(rows):
        mean, variance, noise = gp.given(as_sites(_with_stand_ins(sample, sites))).predict(
            rows.X.matrix[out]
        )
        std, inside = np.sqrt(variance + noise), np.isin(out, floats(sample.positions))
        mean[inside], std[inside] = sites.mean, sites.std
        sites = Sites(rows.y[out], sides[out], mean, std)
    y = rows.y.copy()
    y[out] = beyond(
        sites.mean,
        sites.std,
        sites.limits,
        sites.sides,
        (rng.permutation(len(out)) + 0.5) / len(out),
    )
    return replace(_with_stand_ins(rows, sites), y=y)


def as_sites(rows: Rows) -> Rows:
    """What a Gaussian process is fitted on."""
    if rows.stand_ins is None:
        return rows
    return replace(rows, y=rows.stand_ins[:, 1], y_std=rows.stand_ins[:, 2])


def as_expected(rows: Rows) -> Rows:
    """What a model is fitted on if it takes no known errors."""
    return rows if rows.stand_ins is None else replace(rows, y=rows.stand_ins[:, 0])


def _sides(rows: Rows) -> Array:
    return np.zeros(len(rows)) if rows.censored is None else rows.censored


def _sites(gp: AveragedGP, limits: Rows) -> Sites:
    return Sites.find(gp.prior_covariance(limits), limits.y, _sides(limits), gp.offset)


def _with_stand_ins(rows: Rows, sites: Sites) -> Rows:
    table = np.column_stack([rows.y, rows.y, np.zeros(len(rows))])
    table[_sides(rows) != 0] = np.column_stack([sites.expected, sites.values, sites.variances**0.5])
    return replace(rows, stand_ins=table)
