"""A model with a control for each input, and settings of them all as rows for it.

A setting is held as a point: a code for each input.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Mask, floats
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.data import frames
from halfwidth.data.inputs import Described
from halfwidth.data.kinds.molecule import Molecule
from halfwidth.data.kinds.number import Number
from halfwidth.design.holding import typical_covariates
from halfwidth.estimators import dispatch
from halfwidth.storage.model_file import Bundle
from halfwidth.workflows import applying
from halfwidth.workflows.exploring.controls import Control
from halfwidth.workflows.exploring.labels import labels_of
from halfwidth.workflows.exploring.ties import Ties


@dataclass(frozen=True, eq=False)
class Explorer:
    """All that is worked out once for a model.

    Attributes:
        start: The most central row of the data, with the `covariates` at the typical values at
            which a search holds them.
    """

    bundle: Bundle
    controls: list[Control]
    ties: Ties
    start: dict[str, Any]
    covariates: list[str]

    @classmethod
    def of(cls, bundle: Bundle) -> "Explorer":
        columns, domain = applying.input_names(bundle), bundle.domain
        known = dict(bundle.inputs or {})
        kinds = [known.get(name, Number()) for name in columns]
        if domain is None:
            sample, first = [np.empty(0)] * len(columns), [kind.typical for kind in kinds]
        else:
            sample, first = domain._sample().columns, _most_central(domain._sample())
        parts = zip(columns, labels_of(columns, bundle), kinds, sample, strict=True)
        controls = [Control.of(*part) for part in parts]
        start = {
            control.name: entry if control.categories else float(entry or 0)
            for control, entry in zip(controls, first, strict=True)
        }
        found = cls(bundle, controls, Ties.of(controls, domain), start, [])
        with_molecules, point = found.at(start)
        rounded = with_molecules.row(found.ties.rounded(point, np.full(len(point), np.nan)))
        typical = typical_covariates(bundle.model, columns, domain)
        return replace(found, start=rounded | typical, covariates=list(typical))

    @property
    def names(self) -> list[str]:
        return [control.name for control in self.controls]

    @property
    def molecules(self) -> dict[str, Molecule]:
        return {} if self.bundle.inputs is None else self.bundle.inputs.of_kind(Molecule)

    @property
    def blocks(self) -> dict[str, list[str]]:
        """The labels of each block that a single column names."""
        known = dispatch.inputs_of(self.bundle.model)
        kinds = {} if known is None else known.blocks.kinds
        return {name: kind.levels for name, kind in kinds.items() if not kind.within}

    def positions(self, names: Sequence[str]) -> list[int]:
        if unknown := [name for name in names if name not in self.names]:
            raise InputError(f"The model has no input {quoted(unknown)}.")
        return [self.names.index(name) for name in names]

    def mask(self, names: Sequence[str]) -> Mask:
        return np.isin(np.arange(len(self.controls)), self.positions(names))

    def at(self, row: Mapping[str, Any]) -> tuple["Explorer", Array]:
        """The row's point, and an explorer that has a code for any new molecule in the row."""
        if missing := [name for name in self.names if name not in row]:
            raise InputError(f"row lacks the model's inputs {quoted(missing)}.")
        controls, values = list(self.controls), dict(row)
        for name, kind in self.molecules.items():
            if not isinstance(row[name], str):
                raise InputError(f'"{name}" must be a SMILES.')
            values[name], j = kind.typed(row[name], f'"{name}"'), self.names.index(name)
            offered = [*(controls[j].categories or ()), values[name]]
            controls[j] = replace(controls[j], categories=list(dict.fromkeys(offered)))
        point = floats([control.code(values[control.name]) for control in controls])
        return replace(self, controls=controls), point

    def row(self, point: Array) -> dict[str, Any]:
        pairs = zip(self.controls, point.tolist(), strict=True)
        return {control.name: control.value(code) for control, code in pairs}

    def frame(self, points: Array, blocks: Mapping[str, str]) -> pd.DataFrame:
        """The model's table. Without a label in `blocks`, its rows are of a new block."""
        columns: dict[str, Any] = {}
        for control, codes in zip(self.controls, points.T, strict=True):
            if control.categories is not None:
                levels = pd.Index(control.categories)
                columns[control.name] = pd.Categorical.from_codes(codes.astype(int), levels)
            elif control.kind == "date":
                columns[control.name] = pd.to_datetime(codes, unit="s")
            else:
                columns[control.name] = codes
        for name, label in blocks.items():
            if label not in self.blocks.get(name, ()):
                raise InputError(f'The data have no block "{label}" of "{name}".')
            columns[name] = label
        return pd.DataFrame(columns)


def _most_central(sample: Described) -> list[Any]:
    """The entries of the most central row. A gap in it gets the value of another row."""
    row, found = int(sample.squared_distances().argmin()), []
    for column in sample.columns:
        is_known = ~frames.gaps(column)
        found.append(column[row] if is_known[row] else next(iter(column[is_known]), 0.0))
    return found
