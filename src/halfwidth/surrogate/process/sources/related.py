"""Fitting each other source by itself, which is done once for any number of fits to real rows."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Index, floats, spread
from halfwidth.core.errors import InputError
from halfwidth.data import frames, splits
from halfwidth.data.blocks import NEW
from halfwidth.data.inputs import Described, Inputs
from halfwidth.data.outliers import far_values
from halfwidth.data.rows import OtherSources, Rows
from halfwidth.gp.terms.prior import Key
from halfwidth.surrogate.copies import without_copies
from halfwidth.surrogate.effort import MOST_GP_ROWS, Effort
from halfwidth.surrogate.labels import with_labels
from halfwidth.surrogate.process.censored import completed
from halfwidth.surrogate.process.fitting import choose, conditioned
from halfwidth.surrogate.process.sources.emulator import Emulator
from halfwidth.surrogate.process.warping import warped
from halfwidth.surrogate.selection import Stated, bounds_in_force

FEWEST_ROWS = 3
"""A judgement: a source with fewer rows shows neither a trend nor its scatter."""
# A budget of time: the rows of each source that are kept, to say where it lies and what it gave.
_SAMPLE = 2000
# An error of so many spreads leaves a result a millionth of its weight.
_AS_GOOD_AS_INFINITE = 1e3
# A budget of memory: the fits that are remembered. An audit asks for each again in every fold.
_MOST_REMEMBERED = 6

_Fit: TypeAlias = tuple[Emulator, dict[Key, Array]]
_LATEST: dict[bytes, _Fit] = {}


@dataclass(frozen=True, eq=False)
class Related:
    """One other source.

    Attributes:
        sample: Some of its rows.
        departures: How far each of its hyperparameters lies from the centre of its prior.
        trimmed: How many of its results lay so far out that they were moved to the others' range.
    """

    emulator: Emulator
    sample: Rows
    departures: dict[Key, Array]
    trimmed: int


def related_sources(
    others: OtherSources | None,
    inputs: Inputs,
    effort_for: Callable[[int], Effort],
    outline: Described | None = None,
) -> list[Related]:
    """Those with rows enough, each with the effort for their number.

    A source's inputs are scaled to its own rows, and to any `outline` of a space. Nothing of the
    real rows has a part in its fit, so no hold-out of those needs another.
    """
    if others is None or not len(others.rows):
        return []
    every, found = _read(others.rows, inputs), []
    for code in np.unique(others.codes).tolist():
        rows = without_copies(every.take(np.flatnonzero(others.codes == code)))
        if len(rows) < FEWEST_ROWS or len(np.unique(rows.y[rows.exact()])) < 2:
            continue
        # A failed simulation's -9999 would otherwise be all that the process sees.
        usual = np.delete(rows.y, far := _far_results(rows.y))
        rows = replace(rows, y=rows.y.clip(usual.min(), usual.max()))
        emulator, departures = _remembered(code, rows, outline, effort_for(len(rows)))
        sample = rows.at_most(_SAMPLE, np.random.default_rng(0))
        found.append(Related(emulator, sample, departures, len(far)))
    return found


def _far_results(y: Array) -> Index:
    """The long tail of positive results that span decades is not far on a logarithmic scale."""
    far = far_values(y)
    return np.intersect1d(far, far_values(np.log(y))) if y.min() > 0 else far


def _read(rows: Rows, inputs: Inputs) -> Rows:
    """Blocks and times are of the real rows. Here the rows of one block are only a group."""
    groups = rows.groups
    if inputs.blocks.own_columns:
        labels = frames.series_by_name(frames.select(rows.X, inputs.blocks.own_columns))
        columns = [cells.to_numpy() for cells in labels.values()]
        has_none = np.all([frames.gaps(column) for column in columns], axis=0)
        alone = np.where(has_none, np.arange(len(rows)), -1)
        groups = splits.joined_groups(groups, splits.identical_rows([*columns, alone]))
    table = Described(inputs, frames.columns(frames.select(rows.X, inputs.names), inputs.kinds))
    return replace(
        rows, X=table, groups=pd.factorize(groups)[0], time=None, autocorrelation_time=0.0
    )


def _remembered(code: int, rows: Rows, outline: Described | None, effort: Effort) -> _Fit:
    """`_fitted`, unless this process has just made that very fit."""
    inputs, digest = rows.X.inputs, hashlib.sha256(repr((code, effort)).encode())
    given = [with_labels(rows.X), rows.y, rows.groups, rows.y_std, rows.censored]
    given += [None if outline is None else outline.matrix, *inputs.feature_sets()]
    given += [
        inputs.sources(),
        inputs.is_described(),
        inputs.has_declared_scale(),
        inputs.is_numeric,
    ]
    for own in given:
        digest.update(b"none" if own is None else repr(own.shape).encode() + own.tobytes())
    found = _LATEST.pop(digest.digest(), None) or _fitted(code, rows, outline, effort)
    _LATEST[digest.digest()] = found
    for oldest in list(_LATEST)[:-_MOST_REMEMBERED]:
        _LATEST.pop(oldest, None)
    return found


def _fitted(code: int, rows: Rows, outline: Described | None, effort: Effort) -> _Fit:
    """Its seed is fixed, so that the result depends on the arguments alone."""
    rng = np.random.default_rng(0)
    seen = rows.at_most(MOST_GP_ROWS, rng)
    extent = None if outline is None else spanning(seen, [_where_it_varies(outline, rows.X)])
    choice = choose(seen, (None, None), effort, rng, extent)
    fitting = warped(seen, choice.warp)
    if fitting.has_limits:
        fitting = completed(fitting, choice, rng)
    gp = conditioned(choice.averaged(effort, rng), fitting, effort, rng)
    return Emulator.around(code, gp, choice.warp, warped(rows, choice.warp)), choice.departures()


def _where_it_varies(outline: Described, source: Described) -> Described:
    """An input that the source lacks or keeps constant must not set the real rows apart from it."""
    columns = [
        own if len(pd.unique(theirs)) > 1 else theirs[:1].repeat(len(own))
        for own, theirs in zip(outline.columns, source.columns, strict=True)
    ]
    return Described(outline.inputs, columns)


def telling_nothing(related: Sequence[Related], stated: Stated) -> Rows:
    """What stands for no real rows at all: one result, whose known error is as good as infinite.

    The posterior is then the prior, around the mean of the largest source.
    """
    if not related:
        raise InputError(
            f"No row is real, and no other source has {FEWEST_ROWS} rows whose results differ. "
            "That leaves nothing to learn from."
        )
    sample = max((own.sample for own in related), key=len)
    y = floats([sample.y.mean()]).clip(*bounds_in_force(stated, sample.y))
    row = sample.X.take(np.zeros(1, np.intp))
    return Rows(row, y, np.zeros(1, np.intp), y_std=_AS_GOOD_AS_INFINITE * spread(sample.y)[None])


def spanning(rows: Rows, elsewhere: Sequence[Described]) -> Rows:
    """The rows, and after them further settings, which have the mean result."""
    tables = [rows.X, *elsewhere]
    columns = [np.concatenate(own) for own in zip(*(t.columns for t in tables), strict=True)]
    added, blocks = len(columns[0]) - len(rows), rows.X.block_codes
    if blocks is not None:
        blocks = np.vstack([blocks, np.full((added, blocks.shape[1]), NEW)])
    y = floats(np.append(rows.y, np.full(added, rows.y.mean() if len(rows) else 0.0)))
    return Rows(Described(rows.X.inputs, columns, blocks), y, np.arange(len(y)))
