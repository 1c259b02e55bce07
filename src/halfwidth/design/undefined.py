"""Where a model has no value, as an equation has none at the logarithm of a negative number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Estimator, Mask
from halfwidth.design.conditions import Conditions, under
from halfwidth.design.dosing import Dosing
from halfwidth.estimators import dispatch
from halfwidth.estimators.protocols import HasUndefinedRows

UNDEFINED = "The equation has no value in part of the space, which was left out."
NOWHERE_DEFINED = (
    "The equation has no value at any recipe that was found. It may divide by zero, or take the "
    "root or the logarithm of a negative number."
)
# A judgement: no draw of the errors in setting the inputs goes beyond so many standard errors.
_FURTHEST = 8.0


def may_be_undefined(model: Estimator) -> bool:
    return model is not None and any(
        isinstance(dispatch.last_step(own), HasUndefinedRows)
        for own in dispatch.by_target(model).values()
    )


def is_defined(model: Estimator, table: pd.DataFrame) -> Mask:
    """Whether every target has a value in each row."""
    found = np.ones(len(table), dtype=bool)
    for own in dispatch.by_target(model).values():
        if isinstance(dispatch.last_step(own), HasUndefinedRows):
            inner, rows = dispatch.innermost(own, table)
            found &= inner._is_defined(rows)
    return found


def is_defined_throughout(
    model: Estimator, table: pd.DataFrame, conditions: Sequence[Conditions], dosing: Dosing
) -> Mask:
    """Whether every target has a value for each row, as it is and under each of the conditions,
    wherever the errors in setting the inputs may take it.
    """
    if not len(table):
        return np.zeros(0, dtype=bool)
    each = (under(table, own) for own in dict.fromkeys([(), *conditions]))
    return np.asarray(np.all([_is_defined_around(model, own, dosing) for own in each], axis=0))


def _is_defined_around(model: Estimator, table: pd.DataFrame, dosing: Dosing) -> Mask:
    found = is_defined(model, table)
    if dosing.is_exact:
        return found
    directions = np.vstack([np.eye(table.shape[1]), dosing.errors(16)])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    moved = dosing.as_set(table, _FURTHEST * np.vstack([directions, -directions]))
    return found & is_defined(model, moved).reshape(len(table), -1).all(axis=1)
