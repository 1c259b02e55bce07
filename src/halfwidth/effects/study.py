"""What a fitted model itself shows: what matters to it, and its coefficients if it has any."""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Estimator
from halfwidth.core.errors import HalfwidthError
from halfwidth.core.messages import message_of
from halfwidth.data import frames
from halfwidth.data.rows import Rows
from halfwidth.effects.sensitivity import Sensitivity, sensitivity
from halfwidth.effects.stretches import set_in_stretches
from halfwidth.effects.structures import Structures
from halfwidth.estimators import dispatch
from halfwidth.estimators.sources import informative_rows
from halfwidth.linear.lenth import Screening

_MOST_ROWS = 200  # enough for an average that is quoted in round figures
_SIGNIFICANCE = 0.05  # the customary one
# Judgements for a model that cannot tell an effect from chance: the least share that counts.
_LEAST_FOR_AN_INPUT, _LEAST_FOR_A_PAIR = 0.01, 0.02


@runtime_checkable
class _HasCoefficients(Protocol):
    lack_of_fit_: Any
    noise_: float
    mixture_: list[str]
    _is_saturated: bool

    def screening(self) -> Screening: ...

    def coefficients(self, level: float, *, centred: bool = False) -> pd.DataFrame: ...


@dataclass(frozen=True, eq=False)
class Study:
    """What the model cannot give is None. If that is its `sensitivity`, `problem` says why.

    Attributes:
        rows: The real training rows that it was studied on.
        coefficients: The table of least squares, with the centred coefficients beside the others.
        screening: Its effects by Lenth's method, if it is saturated.
        mixture: The components of its mixture.
        noise_std: Its standard deviation within any blocks.
        block_std: For any model with blocks, the standard deviation between those of each.
        noise_share: The part of the predicted variance at the training rows that is noise.
        input_errors: Each input's error, if the model told any from its noise. Any other model has
            absorbed that error, and would count it twice if it were propagated.
        x_std: For such a model, the rows' known errors, or else those.
        has_rehearsed: Whether the model was refitted without the edges of its rows.
        structures: What it says about each input that is a molecule or has descriptors.
    """

    rows: Rows | None = None
    sensitivity: Sensitivity | None = None
    problem: str = "No fitted model was given."
    coefficients: pd.DataFrame | None = None
    lack_of_fit: Any = None
    screening: Screening | None = None
    mixture: list[str] = field(default_factory=list)
    noise_std: float | None = None
    block_std: dict[str, float] = field(default_factory=dict)
    noise_share: float | None = None
    input_errors: Array | None = None
    x_std: Array | None = None
    has_rehearsed: bool = False
    structures: list[Structures] = field(default_factory=list)

    @classmethod
    def of(cls, model: Estimator, rows: Rows, level: float, seed: int = 0) -> "Study":
        """Effects are on the real result, over the settings of the real and the related rows."""
        inner, kinds = dispatch.last_step(model), dispatch.inputs_of(model)
        source, settings = None if kinds is None else kinds.source_column, rows.X
        if source is not None:
            kept = informative_rows(dispatch.unwrapped(model), rows.X, source)
            settings, rows = frames.take_rows(rows.X, np.flatnonzero(kept)), rows.real_apart(source)
        learned, x_std = dispatch.learned_input_errors(model), None
        if learned is not None and learned.any():
            x_std = learned if rows.x_std is None else rows.x_std
        try:
            found, problem = sensitivity(model, settings, x_std, level=level, random_state=seed), ""
        except HalfwidthError as error:
            found, problem = None, message_of(error)
        has_blocks = kinds is not None and bool(kinds.blocks)
        if found is not None and not has_blocks:
            asked = set_in_stretches(rows, leading_inputs(found))
            found = replace(found, findings=(*found.findings, *asked))
        return cls(
            rows=rows,
            sensitivity=found,
            problem=problem,
            **(_of_least_squares(inner, level) if isinstance(inner, _HasCoefficients) else {}),
            block_std=getattr(inner, "block_std_", {}),
            noise_share=_noise_share(model, rows.at_most(_MOST_ROWS, np.random.default_rng(seed))),
            input_errors=None if x_std is None else learned,
            x_std=x_std,
            has_rehearsed=len(getattr(model, "rehearsal_", ())) > 1,
            structures=Structures.of_all(model, rows, found),
        )

    @property
    def lacks_fit(self) -> bool:
        return self.lack_of_fit is not None and self.lack_of_fit.p_value < _SIGNIFICANCE

    @property
    def recentred(self) -> pd.DataFrame | None:
        """The coefficients that depend on where the inputs are measured from."""
        if (table := self.coefficients) is None:
            return None
        is_same = np.isclose(table["std"], table["centred_std"], rtol=1e-9, atol=0, equal_nan=True)
        return table[~is_same]

    @property
    def has_higher_terms(self) -> bool:
        """Whether any but the intercept does, or in a mixture any at all."""
        if self.coefficients is None or self.recentred is None:
            return False
        return bool((self.recentred.index != "intercept").any())


def _of_least_squares(model: _HasCoefficients, level: float) -> dict[str, Any]:
    centred = model.coefficients(level, centred=True).drop(columns="aliases")
    return {
        "coefficients": model.coefficients(level).join(centred.add_prefix("centred_")),
        "lack_of_fit": model.lack_of_fit_,
        "screening": model.screening() if model._is_saturated else None,
        "mixture": model.mixture_,
        "noise_std": model.noise_,
    }


def leading_inputs(found: Sensitivity) -> list[str]:
    """The important inputs, or if the model cannot tell which those are, the large ones."""
    table = found.importance
    is_leading = table["important"].fillna(table["total"] >= _LEAST_FOR_AN_INPUT)
    return list(table.index[is_leading.to_numpy(bool)])


def leading_pairs(found: Sensitivity) -> pd.DataFrame:
    """The same among the interactions."""
    table = found.interactions
    return table[table["important"].fillna(table["share"] > _LEAST_FOR_A_PAIR)]


def _noise_share(model: Estimator, rows: Rows) -> float | None:
    p = dispatch.distribution_or_none(model, rows.X)
    if p is None or p.noise_var is None or not 0 < (total := (p.std**2).sum()) < np.inf:
        return None
    return float(p.noise_var.sum() / total)
