"""The slope of the mean: exact for the formula, and by differences for what is added to it."""

from dataclasses import replace

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.data.inputs import Described
from halfwidth.equations.predictor import EquationPredictor

# A judgement between truncation and rounding: the step, as a share of the input's range.
_STEP = 1e-4


def mean_gradient(predictor: EquationPredictor, table: Described) -> Array:
    """Shape (n, d). At the edge of where the formula is defined, a difference is one-sided."""
    curve = predictor.curve

    def added(rows: Described) -> Array:
        return predictor.predict(rows).mean - curve.result(rows)

    added(table)  # This refuses a row at which the formula is undefined.
    found = curve.gradient(table)
    for j, (kind, column) in enumerate(table):
        if not kind.is_numeric:
            continue
        step = np.full(len(column), _STEP * kind.span)
        if kind.is_log:
            step = np.where(column > 0, np.minimum(step, 10 * _STEP * column), step)
        ends = []
        for moved in (column - step, column + step):
            ends.append(np.where(curve.is_defined(_with(table, j, moved)), moved, column))
        below, above = (added(_with(table, j, end)) for end in ends)
        span = ends[1] - ends[0]
        found[:, j] += np.divide(above - below, span, out=np.zeros(len(span)), where=span > 0)
    return found


def _with(table: Described, j: int, column: Array) -> Described:
    return replace(table, columns=[*table.columns[:j], column, *table.columns[j + 1 :]])
