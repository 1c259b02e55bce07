"""What `predict` gives for some settings, by target and not by the name of a column."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Mask
from halfwidth.design.dosing import Dosing
from halfwidth.design.undefined import is_defined_throughout, may_be_undefined
from halfwidth.passfail.failed_runs import WORKS
from halfwidth.workflows import applying
from halfwidth.workflows.exploring.explorer import Explorer
from halfwidth.workflows.predicting.batches import Asked, results
from halfwidth.workflows.predicting.columns import on_all_rows

_NO_VALUE = "the equation has no value here"


@dataclass(frozen=True, eq=False)
class Band:
    """One target's predictions. `chance` is that of meeting its spec, if it has one."""

    mean: Array
    lower: Array
    upper: Array
    chance: Array | None


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each setting.

    Attributes:
        chance: That of meeting all the specs, if there are any.
        works: The chance that a run works, if some training runs failed.
        in_domain: Its entries are None if the model does not remember its data.
    """

    targets: dict[str, Band]
    chance: Array | None
    works: Array | None
    in_domain: list[bool | None]

    def __getitem__(self, rows: slice) -> "Predictions":
        def part(values: Any) -> Any:
            return None if values is None else values[rows]

        bands = {t: Band(*map(part, vars(band).values())) for t, band in self.targets.items()}
        return Predictions(bands, part(self.chance), part(self.works), self.in_domain[rows])

    @property
    def is_inside(self) -> Mask:
        """It also holds where that is not known."""
        return np.array([own is not False for own in self.in_domain], dtype=bool)


def predicted(
    explorer: Explorer, points: Array, blocks: Mapping[str, str], asked: Asked
) -> tuple[Predictions, str]:
    """The predictions, and the note on the first of them."""
    bundle, frame = explorer.bundle, explorer.frame(points, blocks)
    defined = _is_defined(explorer, frame)
    columns = results(bundle, frame if defined.all() else frame[defined], asked)[0]

    def numbers(name: str) -> Any:
        if name not in columns:
            return None
        return on_all_rows(defined, columns[name].values.to_numpy(zero_copy_only=False))

    bands = {}
    for target in bundle.targets:
        prefix = applying.prefix_of(bundle, target)
        bands[target] = Band(*(numbers(prefix + p) for p in ("mean", "lower", "upper", "p_spec")))
    known = iter(columns["in_domain"].values.to_pylist())
    inside = [next(known) if is_defined else False for is_defined in defined]
    found = Predictions(bands, numbers("p_spec"), numbers(WORKS), inside)
    return found, columns["note"].values[0].as_py() if defined[0] else _NO_VALUE


def _is_defined(explorer: Explorer, frame: pd.DataFrame) -> Mask:
    """A curve may run to where an equation has no value, such as the logarithm of 0.

    If no row has one, they are all left for the model to say why.
    """
    model, everywhere = explorer.bundle.model, np.ones(len(frame), dtype=bool)
    if not may_be_undefined(model):
        return everywhere
    found = is_defined_throughout(model, frame, [], Dosing.read(None, explorer.names))
    return found if found.any() else everywhere
