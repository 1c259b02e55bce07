"""The columns that a goal and a space may name, as a sheet or a model has them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.category import Category
from halfwidth.data.kinds.date import Date
from halfwidth.data.kinds.molecule import Molecule
from halfwidth.design.holding import covariates_of
from halfwidth.estimators.dispatch import pass_fail_targets
from halfwidth.storage.model_file import Bundle
from halfwidth.tables.notation.units import as_read
from halfwidth.workflows import applying

_MOST_CATEGORIES = 200  # a judgement: as many as anyone would look through in a list


@dataclass(frozen=True)
class KnownInput:
    """What the data show of an input: its ends if it is a number, or some of its categories."""

    name: str
    kind: Literal["number", "date", "text", "molecule"] = "number"
    low: float | None = None
    high: float | None = None
    categories: Sequence[str] = ()
    is_covariate: bool = False

    @classmethod
    def of(cls, name: str, kind: Kind | None, *, is_covariate: bool = False) -> "KnownInput":
        if isinstance(kind, Category):
            levels = list(map(str, kind.possible_levels[:_MOST_CATEGORIES]))
            if isinstance(kind, Molecule):
                return cls(name, "molecule", categories=levels, is_covariate=is_covariate)
            return cls(name, "text", categories=levels, is_covariate=is_covariate)
        if isinstance(kind, Date):
            return cls(name, "date", is_covariate=is_covariate)
        low, high = (None, None) if kind is None or kind.ends is None else kind.ends
        return cls(name, "number", low, high, is_covariate=is_covariate)


@dataclass(frozen=True)
class KnownColumns:
    """With no data there are none, and a question names its own.

    Attributes:
        pass_fail: Those of the `results` that are no measured numbers.
        others: Further columns that a goal may name, such as the price of each candidate.
        units: By column, the unit that its cells are typed in, as in "12 kg".
        sources: The ways in which a run can be made, such as a simulator. The real one is first.
    """

    inputs: Sequence[KnownInput] = ()
    results: Sequence[str] = ()
    pass_fail: Sequence[str] = ()
    others: Sequence[str] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    sources: Sequence[str] = ()

    @classmethod
    def of_model(cls, bundle: Bundle) -> "KnownColumns":
        kinds, covariates = dict(bundle.inputs or {}), covariates_of(bundle.model)
        inputs = [
            KnownInput.of(name, kinds.get(name), is_covariate=name in covariates)
            for name in applying.input_names(bundle)
        ]
        pass_fail = list(pass_fail_targets(bundle.model))
        return cls(inputs, bundle.targets, pass_fail, units=as_read(bundle.units or {}))

    @property
    def has_data(self) -> bool:
        return bool(self.inputs or self.results)

    @property
    def input_names(self) -> list[str]:
        return [own.name for own in self.inputs]
