"""The roles that a column can have, and those of a table once they are settled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from halfwidth.core.arrays import Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.data.kinds.block import Block
from halfwidth.data.kinds.source import Source
from halfwidth.tables.results import Results
from halfwidth.tables.roles.by_target import AboutTarget
from halfwidth.tables.roles.declared import Declared
from halfwidth.tables.table import Table


class Role(StrEnum):
    """What a column is for."""

    INPUT = "input"
    """It is set for each run."""
    COVARIATE = "covariate"
    """A fitted model takes it as an input, but nobody can set it, as with the weather."""
    TARGET = "target"
    """A result that is modelled."""
    RESULT = "result"
    """It is known only after a run, and is not modelled."""
    STANDARD_ERROR = "standard error"
    BLOCK = "block"
    """Rows with one label here share an offset, which nobody can set."""
    SOURCE = "source"
    """Says which rows are real, and which come from a simulator or a related study."""
    GROUP = "group"
    TIME = "time"
    ID = "id"
    BOOKKEEPING = "bookkeeping"
    LEFT_OUT = "left out"


MODEL_INPUTS = Role.INPUT, Role.COVARIATE
"""The roles of the columns from which a fitted model predicts."""


@dataclass(frozen=True)
class Decision:
    """A column's `role`. The `reason` goes on from its name, as "numbers the rows" does."""

    role: Role
    reason: str


PLAIN_INPUT = Decision(Role.INPUT, "")
"""For a column about which no rule had anything to say."""


@dataclass(frozen=True, eq=False)
class Roles:
    """What `settle` found.

    Attributes:
        columns: The decision on each column, in the table's order.
        about: What was said about each target, in the order in which they were named.
        group, time: The columns that give those. Either may be an input too.
        blocks: Each block's kind. One that is a combination of columns is no column itself.
        source: The kind of the column that names each row's source, if there is one.
        is_real: The rows of the real source, which are all if there is no other.
        molecules: The inputs that hold structures.
        molecule_names: For each column that only names molecules, the input that holds those.
        findings: What was left out and why, and what the data leave in doubt.
        unreadable: The error of each input or target that has a bad cell.
    """

    table: Table
    declared: Declared
    columns: Mapping[str, Decision]
    about: Mapping[str, AboutTarget]
    group: str | None
    time: str | None
    blocks: Mapping[str, Block]
    source: Mapping[str, Source]
    is_real: Mask
    molecules: Sequence[str]
    molecule_names: Mapping[str, str]
    findings: Sequence[Finding]
    unreadable: Mapping[str, InputError]
    _values: Mapping[str, pd.Series]
    _results: Mapping[str, Results]

    @property
    def targets(self) -> list[str]:
        return list(self.about)

    def having(self, *roles: Role) -> list[str]:
        return [name for name, decision in self.columns.items() if decision.role in roles]

    def inputs(self) -> pd.DataFrame:
        """The columns that a fitted model takes, with every row. Text comes as categories."""
        names = self.having(*MODEL_INPUTS)
        self._require_readable(names)
        return pd.DataFrame({name: self._values[name] for name in names}, range(len(self.table)))

    def results(self) -> dict[str, Results]:
        """By target, for every row."""
        self._require_readable(self.targets)
        return {target: self._results[target] for target in self.targets}

    def _require_readable(self, names: Sequence[str]) -> None:
        for name in (name for name in names if name in self.unreadable):
            raise self.unreadable[name]
