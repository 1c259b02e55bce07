"""The rows of a dataset that have a result for one target."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Mask
from halfwidth.core.findings import Finding
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.block import Block
from halfwidth.data.kinds.source import Source
from halfwidth.data.rows import Rows
from halfwidth.data.source_column import SourceColumn, are_real
from halfwidth.tables.grid import Places
from halfwidth.tables.reading import Reading

# The codes of the findings that a column is a second result, or may be one.
_ON_SECOND_RESULTS = "second_result", "possible_result", "replicate_input"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TargetRows(Rows):
    """See `read_dataset`. `findings` tell what was read, left out and used."""

    target: str
    group_columns: list[str]
    missing_codes: list[str]
    findings: list[Finding]
    time_column: str | None = None
    _times: pd.Series | None = None
    """`time` as it was read, which may be dates."""
    inputs: dict[str, Kind] = field(default_factory=dict)
    """The kinds that were declared, the blocks and the source, for a model's `inputs`."""
    covariates: list[str] = field(default_factory=list)
    """The inputs that nobody can set."""
    failed: int = 0
    """How many runs were marked as failed."""
    is_pass_fail: bool = False
    """Whether y is 1 for a pass and 0 for a fail."""
    _how: Reading = field(default_factory=Reading)
    _date_order: str | None = None
    _units: dict[str, str] | None = None
    _places: Places | None = None

    @property
    def blocks(self) -> dict[str, Block]:
        return {name: kind for name, kind in self.inputs.items() if isinstance(kind, Block)}

    @cached_property
    def source_column(self) -> SourceColumn | None:
        return SourceColumn.learn(self.X, self.inputs)

    @cached_property
    def is_real(self) -> Mask:
        return are_real(self.X, self.source_column)

    def real_alone(self) -> Self:
        """The real rows, as if there were no other source. They share these rows' `findings`."""
        if (column := self.source_column) is None:
            return self
        real = self.take(np.flatnonzero(self.is_real))
        inputs = {name: kind for name, kind in self.inputs.items() if name != column.name}
        X = real.X.drop(columns=column.name)
        return replace(real, X=X, inputs=inputs, _times=None, _places=None)

    @property
    def proper_inputs(self) -> pd.DataFrame:
        """X without the labels of blocks and sources."""
        labels = [name for name, kind in self.inputs.items() if isinstance(kind, Block | Source)]
        return self.X.drop(columns=labels, errors="ignore")

    @property
    def notes(self) -> list[str]:
        return [finding.text for finding in self.findings]

    @property
    def _warnings(self) -> tuple[Finding, ...]:
        """The findings that bear on how far a model of these rows can be trusted."""
        return tuple(finding for finding in self.findings if finding.code in _ON_SECOND_RESULTS)
