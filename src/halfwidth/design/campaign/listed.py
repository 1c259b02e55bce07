"""The options in a user's own table of candidates."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.arrays import Array, Index, Mask, floats
from halfwidth.data import frames, outliers, splits
from halfwidth.data.chemistry.names import are_names_of
from halfwidth.data.declarations import declared_kinds
from halfwidth.data.kinds import recognised
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.category import Category
from halfwidth.data.kinds.molecule import Molecule
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.campaign.scaling import Scaling
from halfwidth.design.candidates import Candidates
from halfwidth.design.goal import Aims
from halfwidth.design.space import Space

# Budgets of time: the rows of the outline drawn at random, and those for an input's categories.
_OUTLINE_ROWS, _MOST_CATEGORIES = 128, 256


class Listed:
    """See `Options`. An option is a candidate's position. None is ever suggested twice."""

    apart, is_listed = 0.0, True

    def __init__(
        self, space: Space, candidates: Candidates, aims: Aims, runs: Runs, rng: np.random.Generator
    ) -> None:
        self._table, inputs = candidates.frame, candidates.inputs
        allowed, self.per_batch = candidates.usable(space, aims), space._per_batch(inputs)
        usual = _without_absurd(self._table[inputs], np.flatnonzero(allowed), runs)
        self._ends = _ends(self._table[inputs], usual)
        drawn = usual[splits.subsample(len(usual), _OUTLINE_ROWS, rng)]
        self.outline = self._table[inputs].iloc[np.union1d(self._ends, drawn)]
        kinds = {name: _kind_of(self._table, name, space) for name in inputs}
        described = {name: kind for name, kind in kinds.items() if kind.is_described}
        for name, kind in described.items():
            where = f'The candidates, column "{name}"'
            kind.require_valid(kind.read(self._table[name], where), where)
        self.scaling = Scaling.of(self.outline, described | declared_kinds(space.inputs, inputs))
        self.notes = list[str]()
        keys = self.scaling.keys(self._table)
        self.past_keys = own = self.scaling.keys(runs.X) if len(runs) else keys[:0]
        matches, is_free = _positions(keys, own), allowed & ~keys.isin(own)
        # A run that was not done quite as listed is still known by its label.
        for name in (n for n in runs.X if n in self._table and is_label(self._table, n, space)):
            labels = pd.Index(frames.columns(runs.X[[name]], [Category()])[0])
            by_label = _positions(
                pd.Index(frames.columns(self._table[[name]], [Category()])[0]), labels
            )
            matches = np.where(matches < 0, by_label, matches)
        is_free[matches[matches >= 0]] = False
        self._free = np.flatnonzero(is_free)[~keys[is_free].duplicated()]
        self.allows_past = np.where(matches >= 0, allowed[matches], True)
        known = pd.Series(matches >= 0, runs.X.index)
        self.past = self._table.iloc[matches].set_axis(runs.X.index).where(known, axis=0)
        self.past = self.past.assign(**{n: runs.X[n] for n in runs.X if n in self._table})
        if (
            (named := space._names(list(self._table)))
            and all(names.matches(name, list(runs.X)) for name in named)
            and len(runs)
        ):
            self.allows_past &= (matches >= 0) | Candidates(self.past, inputs).obeying(space, aims)

    def frame(self, options: Array) -> pd.DataFrame:
        return self._table.iloc[options[:, 0].astype(int)]

    def settings(self, options: Array) -> pd.Index:
        return self._settings[options[:, 0].astype(int)]

    def spread(self, count: int, rng: np.random.Generator, beside: Array | None = None) -> Array:
        free = self._free
        if beside is not None:
            free = free[self._settings[free] == self._settings[int(beside[0])]]
        drawn = free[splits.subsample(len(free), count, rng)]
        return floats(np.union1d(drawn, np.intersect1d(self._ends, free)))[:, None]

    def brought_beside(self, option: Array, others: Array, rng: np.random.Generator) -> Array:
        """A candidate cannot be changed, so this only leaves some out."""
        return floats(others[self.settings(others) == self._settings[int(option[0])]])

    def starts(self, good: pd.DataFrame, count: int, rng: np.random.Generator) -> Array:
        return floats(self._free)[:, None]

    def near(self, families: Sequence[Array], count: int, rng: np.random.Generator) -> Array:
        return np.vstack(families)

    def keep_to(self, allows: Callable[[pd.DataFrame], Mask]) -> None:
        self._free = self._free[allows(self._table.iloc[self._free])]
        self.allows_past = self.allows_past & allows(self.past)

    def repeatable(self) -> Mask:
        return np.zeros(len(self.past), dtype=bool)

    @cached_property
    def _settings(self) -> pd.Index:
        return self.scaling.keys(self._table, self.per_batch)


def is_label(table: pd.DataFrame, name: str, space: Space) -> bool:
    """Whether a column of the candidates is text that only names each of them."""
    if len(table) <= 2 or not table[name].is_unique:
        return False
    kind = _kind_of(table, name, space)
    return not kind.is_numeric and not kind.is_described


def names_of_molecules(table: pd.DataFrame, inputs: list[str], space: Space) -> list[str]:
    """Those of the `inputs` that only give names to the molecules in another."""
    kinds = {name: _kind_of(table, name, space) for name in inputs if name in table}
    plain = [name for name, kind in kinds.items() if not kind.is_numeric and not kind.is_described]
    found = []
    for own, kind in kinds.items():
        if isinstance(kind, Molecule):
            molecules = kind.read(table[own], f'The candidates, column "{own}"')
            labels = {name: Category().read(table[name]) for name in plain}
            found += [name for name in plain if are_names_of(name, labels[name], own, molecules)]
    return found


def _kind_of(table: pd.DataFrame, name: str, space: Space) -> Kind:
    declared = (space.inputs or {}).items()
    own = (kind for typed, kind in declared if name in names.matches(str(typed), list(table)))
    return next(own, None) or recognised(table[name])


def _positions(among: pd.Index, wanted: pd.Index) -> Index:
    """The first position of each wanted value, or -1."""
    first = np.flatnonzero(among.isin(wanted.dropna()))
    first = first[~among[first].duplicated()]
    return np.asarray(np.append(first, -1)[among[first].get_indexer(wanted)], dtype=np.intp)


def _without_absurd(table: pd.DataFrame, rows: Index, runs: Runs) -> Index:
    """A value in the wrong unit would stretch the space until a model saw all runs as one point."""
    is_absurd = np.zeros(len(rows), dtype=bool)
    for name, column in zip(table, frames.columns(table.iloc[rows]), strict=True):
        past = frames.columns(runs.X[[name]])[0] if len(runs) and name in runs.X else column[:0]
        if frames.is_numeric(column) and frames.is_numeric(past):
            known = (both := np.append(column, past))[~np.isnan(both)]
            rest = np.delete(known, far := outliers.far_values(known))
            is_absurd |= np.isin(column, [v for v in known[far] if outliers.is_absurd(v, rest)])
    return rows if is_absurd.all() else rows[~is_absurd]


def _ends(table: pd.DataFrame, rows: Index) -> Index:
    """Those `rows` with an input's least or greatest value, or its first of a category."""
    found = []
    for column in frames.columns(table.iloc[rows]):
        if not frames.is_numeric(column):
            found += np.flatnonzero(~pd.Index(column).duplicated())[:_MOST_CATEGORIES].tolist()
        elif not np.isnan(column).all():
            found += [np.nanargmin(column), np.nanargmax(column)]
    return rows[np.unique(np.array(found, dtype=np.intp))]
