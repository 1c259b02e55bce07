"""The sources of a campaign: which runs are real, what the others show, and what a run costs."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.core.messages import argument
from halfwidth.data.declarations import Declarations, declared_kinds
from halfwidth.data.kinds.base import Column
from halfwidth.data.kinds.source import Source
from halfwidth.data.source_column import SourceColumn
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.candidates import as_frame
from halfwidth.design.holding import REPLACED
from halfwidth.design.space import Space

# A judgement: a label this like one of the column's is taken for a typing error.
_NEAR_MISS = 0.75


@dataclass(frozen=True, eq=False)
class Sources:
    """What a campaign knows beside its real runs.

    Attributes:
        column: The name of the column of sources.
        real: The label of the real one.
        related: The runs of all the others.
        labels: The source of each of those.
        costs: What one run costs, for the sources that can be run. It is empty if only real runs
            are to be made.
    """

    column: str
    real: str
    related: Runs
    labels: Column
    costs: Mapping[str, float]

    @property
    def others(self) -> list[str]:
        return sorted({*self.labels, *self.costs} - {self.real})

    @property
    def cheaper(self) -> list[str]:
        """The sources that can be run for less than a real run, the cheapest first."""
        found = [label for label, cost in self.costs.items() if cost < self.costs[self.real]]
        return sorted(found, key=self.costs.__getitem__)

    @property
    def kind(self) -> Source:
        """For a model. One target may have no real result, though others do."""
        return Source(real=self.real, allow_absent=True)

    def runs_of(self, label: str) -> Runs:
        return self.related.take(self.labels == label)

    def labelled(self, table: pd.DataFrame, labels: Column | str) -> pd.DataFrame:
        """With the column of sources, whose type also lists those that have no run yet."""
        cells = np.broadcast_to(np.asarray(labels, dtype=object), len(table))
        return table.assign(**{self.column: pd.Categorical(cells, [self.real, *self.others])})

    def mark(self, found: pd.DataFrame, place: int, labels: Sequence[str] | None) -> None:
        """Give a result its column of sources, which are real unless there are `labels`."""
        cells = [self.real] * len(found) if labels is None else list(labels)
        if self.column in found:
            found[self.column] = cells
            found.attrs[REPLACED] = [*found.attrs.get(REPLACED, ()), self.column]
        else:
            found.insert(place, self.column, cells)


@dataclass(frozen=True, eq=False)
class Origins:
    """The source of each run, once its column has been taken out of the inputs."""

    column: str
    real: str
    labels: Column

    @classmethod
    def taken_from(
        cls, runs: Runs, declared: Declarations, cost: object
    ) -> "tuple[Runs, Origins | None]":
        given = declared.items() if isinstance(declared, Mapping) else ()
        if not (kinds := {name: kind for name, kind in given if isinstance(kind, Source)}):
            if cost:
                raise InputError(
                    argument("cost") + " needs the column that gives each run's source. Name it "
                    "with " + argument("source") + ", or for hw.suggest as a hw.Source in inputs."
                )
            return runs, None
        if not len(runs):
            if len(kinds) > 1:
                raise InputError(f"Only one column can give the source; got {quoted(list(kinds))}.")
            [(typed, kind)] = kinds.items()
            column = next(iter(names.matches(str(typed), list(runs.X))), str(typed))
            without = replace(runs, X=runs.X.drop(columns=column, errors="ignore"))
            return without, cls(column, kind.real, np.empty(0, dtype=object))
        found = SourceColumn.learn(runs.X, declared_kinds(kinds, list(runs.X)))
        assert found is not None
        labels = np.array([found.kind.real, *found.kind.others], dtype=object)[found.codes(runs.X)]
        without = replace(runs, X=runs.X.drop(columns=found.name))
        return without, cls(found.name, found.kind.real, labels)

    def outside(self, space: Space) -> Space:
        """The space without the source, which is no input."""
        assert space.inputs is not None
        named = (*space.vary, *space.fix, *space.step, *space.per_batch)
        if any(names.matches(typed, [self.column], by_start=False) for typed in named):
            raise InputError(
                f'"{self.column}" gives each run\'s source, and is not set like an input. To have '
                "it chosen, give " + argument("cost") + "."
            )
        data = None if space.X is None else as_frame(space.X, None)
        return replace(
            space,
            X=None if data is None else data.drop(columns=self.column, errors="ignore"),
            inputs={n: kind for n, kind in space.inputs.items() if not isinstance(kind, Source)},
        )

    def parted(self, runs: Runs, cost: Mapping[str, float] | None) -> tuple[Runs, Sources]:
        """The real ones of these runs, and all the rest."""
        is_real = np.asarray(self.labels == self.real, dtype=bool)
        related, costs = runs.take(~is_real), self._costs(cost)
        return runs.take(is_real), Sources(
            self.column, self.real, related, self.labels[~is_real], costs
        )

    def spanned_by(self, X: pd.DataFrame) -> pd.DataFrame:
        """The runs as data that show what may be tried.

        An input that each source keeps at a value of its own only tells them apart, as another
        campaign's temperature does. It stays at the real runs' value.
        """
        is_real, found = self.labels == self.real, X.copy()
        if len(X[is_real].drop_duplicates()) > 1:
            for name in X:
                values = X[name].groupby(self.labels).nunique()
                if values.max() == values[self.real] == 1:
                    found[name] = X[name][is_real].dropna().iloc[[0] * len(X)].set_axis(X.index)
        return found

    def _costs(self, given: Mapping[str, float] | None) -> dict[str, float]:
        if not given:
            return {}
        if not isinstance(given, Mapping):
            example = argument("cost", {"simulation": 1, self.real: 15})
            raise InputError("Give each source's cost by its name, as in " + example + ".")
        found = dict[str, float]()
        for typed, size in given.items():
            label = self._label(Source(real=typed).real)
            if not isinstance(size, Real) or isinstance(size, bool) or not 0 < float(size) < np.inf:
                raise InputError(f'The cost of "{label}" must be a positive number; got {size!r}.')
            if label in found:
                raise InputError(argument("cost") + f' names "{label}" twice.')
            found[label] = float(size)
        if self.real not in found:
            raise InputError(
                "Costs are compared with that of a real run. Give "
                + argument("cost", {self.real: "COST"})
                + " too."
            )
        return found

    def _label(self, typed: str) -> str:
        """As the column spells it. A source that has no run yet keeps its spelling."""
        known = list(dict.fromkeys([self.real, *self.labels]))
        if found := names.matches(typed, known):
            if len(found) > 1:
                raise InputError(argument("cost") + f': "{typed}" could be {quoted(found)}.')
            return found[0]
        digits = [*filter(str.isdigit, typed)]
        # Labels with other digits, such as "mesh 1" and "mesh 2", are meant to differ.
        alike = [label for label in known if [*filter(str.isdigit, label)] == digits]
        if close := difflib.get_close_matches(typed, alike, n=1, cutoff=_NEAR_MISS):
            raise InputError(
                argument("cost") + f': "{self.column}" has no "{typed}". Did you mean "{close[0]}"?'
            )
        return typed
