"""A table's roles while the rules are settling them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.arrays import Array, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.data.kinds.block import Block
from halfwidth.data.kinds.source import Source
from halfwidth.tables.results import Results
from halfwidth.tables.roles.by_target import AboutTarget, about_targets
from halfwidth.tables.roles.declared import Declared, Search
from halfwidth.tables.roles.equations import equations_by_target
from halfwidth.tables.roles.role import MODEL_INPUTS, PLAIN_INPUT, Decision, Role, Roles
from halfwidth.tables.table import Table


class Draft:
    """Each rule looks at the columns that are still `undecided`, and decides those that it can.

    What no rule decides is an input, or a covariate if some rule found that it cannot be set. A
    bad cell stops nothing here: its column is passed over, and whoever needs it gets the error.
    """

    def __init__(self, table: Table, declared: Declared, search: Search | None) -> None:
        self.table, self.declared, self.search = table, declared, search
        self.place = {name: j for j, name in enumerate(table.names)}
        self.decisions, self.targets = dict[str, Decision](), list[str]()
        self.group: str | None = None
        self.time: str | None = None
        self.blocks, self.source = dict[str, Block](), dict[str, Source]()
        self.is_real: Mask = np.ones(len(table), dtype=bool)
        # The inputs that hold structures, and by column the input whose molecules it names.
        self.molecules, self.molecule_names = list[str](), dict[str, str]()
        # The columns of a search's goal, while each may still be an input or a target.
        self.sought = list[str]()
        # Why a column cannot be set. It stays undecided, since it may yet prove to be no input.
        self.unsettable = dict[str, str]()
        self._findings = list[Finding]()
        self._values = dict[str, pd.Series]()
        self._unreadable = dict[str, InputError]()

    def undecided(self) -> list[str]:
        return [n for n in self.table.names if n not in self.decisions and n not in self.sought]

    def settable(self) -> list[str]:
        """The undecided columns that may be settings, for all that is known so far."""
        return [name for name in self.undecided() if name not in self.unsettable]

    def having(self, *roles: Role) -> list[str]:
        return self.in_order(name for name, own in self.decisions.items() if own.role in roles)

    def in_order(self, columns: Iterable[str]) -> list[str]:
        return sorted(set(columns), key=self.place.__getitem__)

    def find(self, typed: str, where: str) -> str:
        """A pasted prediction, such as "Yield_mean", does not make "Yie" ambiguous."""
        found = names.matches(self.table.alias(typed), self.table.names)
        own = [name for name in found if name not in self.having(Role.BOOKKEEPING)]
        return own[0] if len(own) == 1 else self.table.find(typed, where)

    def decide(self, name: str, role: Role, reason: str) -> None:
        """It overrules any earlier decision, and withdraws what was said about that."""
        if name in self.decisions:
            self._findings = [finding for finding in self._findings if finding.column != name]
        self.decisions[name] = Decision(role, reason)
        if role is Role.TARGET and name not in self.targets:
            self.targets.append(name)

    def leave_out(
        self, name: str, role: Role, reason: str, cure: str | None = None, code: str = "left_out"
    ) -> None:
        """Decide that a column is no input, and say so."""
        self.decide(name, role, reason)
        message = f'Left out "{name}", which {reason}.'
        self.say(Finding(code, message, "note", cure=cure, column=name))

    def cannot_be_set(self, name: str, reason: str) -> None:
        self.unsettable.setdefault(name, reason)

    def say(self, finding: Finding) -> None:
        self._findings.append(finding)

    def has_said_of(self, name: str) -> bool:
        return any(finding.column == name for finding in self._findings)

    def values(self, name: str) -> pd.Series | None:
        """The column as an input, or None if it cannot be read as one.

        Text comes as categories, so that it stays text in whichever rows a split picks.
        """
        if name not in self._values and name not in self._unreadable:
            is_text = self.table.kind(name) == "text"
            try:
                if is_text and name not in self.having(*MODEL_INPUTS):
                    self.table.require_categories(name)
                column = self.table.column(name)
                self._values[name] = column.astype("category") if is_text else column
            except InputError as error:
                self._unreadable[name] = error
        return self._values.get(name)

    def frame(self, columns: Iterable[str]) -> pd.DataFrame:
        """Those of the columns that can be read as inputs, in the table's order."""
        found = {name: self.values(name) for name in self.in_order(columns)}
        readable = {name: values for name, values in found.items() if values is not None}
        return pd.DataFrame(readable, range(len(self.table)), copy=False)

    def inputs(self) -> pd.DataFrame:
        """The columns that a model would take if no further rule left one out."""
        return self.frame([*self.having(*MODEL_INPUTS, Role.SOURCE), *self.undecided()])

    @cached_property
    def results(self) -> dict[str, Results]:
        """Of the targets that can be read. No rule may ask before all the targets are decided."""
        found = {}
        for target in self.targets:
            self._unreadable.pop(target, None)
            try:
                found[target] = self.table.results(target)
            except InputError as error:
                self._unreadable[target] = error
        return found

    def measured(self) -> dict[str, Array]:
        """The targets that have a measured result, with NaN for a result that is only a limit."""
        found = {t: np.where(r.sides == 0, r.values, np.nan) for t, r in self.results.items()}
        return {target: y for target, y in found.items() if not np.isnan(y).all()}

    @cached_property
    def lacks_result(self) -> Mask:
        gaps = (np.isnan(own.values) for own in self.results.values())
        return np.asarray(np.all([np.ones(len(self.table), dtype=bool), *gaps], axis=0))

    @cached_property
    def failed_elsewhere(self) -> Mask:
        """The rows without a result in which a column besides the targets says that they failed."""
        found = np.zeros(len(self.table), dtype=bool)
        if self.lacks_result.any():
            for name in (name for name in self.table.names if name not in self.targets):
                found |= self.table.marks_failure(name)
        return found & self.lacks_result

    def pending(self) -> Mask:
        """The rows that have no result, and have not failed."""
        failed = [self.failed_elsewhere, *(own.failed for own in self.results.values())]
        return np.asarray(self.lacks_result & ~np.any(failed, axis=0))

    def _about_targets(self) -> dict[str, AboutTarget]:
        about = about_targets(self.declared, self.targets, self.table.names)
        if self.targets:
            columns = self.having(*MODEL_INPUTS, Role.TARGET)
            for target, own in equations_by_target(self.declared, self.targets, columns).items():
                about[target] = replace(about[target], equation=own)
        return about

    def finished(self) -> Roles:
        inputs = list(self.inputs())
        for name in self.undecided():
            if name in self.unsettable:
                self.decide(name, Role.COVARIATE, self.unsettable[name])
            else:
                self.decisions[name] = PLAIN_INPUT
        results = {
            target: replace(own, failed=own.failed | self.failed_elsewhere)
            for target, own in self.results.items()
        }
        needed = self.having(*MODEL_INPUTS, Role.TARGET)
        return Roles(
            self.table,
            self.declared,
            {name: self.decisions[name] for name in self.table.names},
            self._about_targets(),
            self.group,
            self.time,
            self.blocks,
            self.source,
            self.is_real,
            [name for name in self.molecules if name in needed],
            self.molecule_names,
            self._findings,
            {name: self._unreadable[name] for name in needed if name in self._unreadable},
            {name: self._values[name] for name in inputs},
            results,
        )
