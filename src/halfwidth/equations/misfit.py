"""Where an equation misses the results most, in the terms of one input."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array
from halfwidth.data.kinds.base import Column, Kind
from halfwidth.equations.fitting import EquationFit
from halfwidth.surrogate.labels import in_new_blocks, with_labels

# Judgements: an input is cut into bins of at least so many rows, and into at most so many bins.
_ROWS_OF_A_BIN, _MOST_BINS = 3, 8


@dataclass(frozen=True)
class Misfit:
    """The `column` that explains most of the discrepancy, and the `place` in it where that is
    largest. For a number, `ends` has the same as "low" and "high".

    `size` is the results less the equation there, and `noise` is their scatter about the truth.
    """

    column: str | None
    place: str
    ends: dict[str, float]
    size: float
    noise: float

    @classmethod
    def of(cls, fit: EquationFit) -> "Misfit":
        likeliest = fit.discrepancy.likeliest
        residuals = likeliest.residuals
        table = in_new_blocks(residuals.rows.X)
        missed = likeliest.gp.predict(np.hstack([with_labels(table), residuals.tangent]))[0]
        known_var = 0 if fit.rows.y_std is None else np.mean(fit.rows.y_std**2)
        noise = float(np.sqrt(likeliest.gp.noise_var + known_var))
        shares, means = zip(*(_binned(kind, column, missed) for kind, column in table), strict=True)
        if not np.isfinite(shares[j := int(np.argmax(shares))]):
            return cls(None, "", {}, float(missed[np.abs(missed).argmax()]), noise)
        name, kind = table.inputs.names[j], table.inputs.kinds[j]
        is_known = ~pd.isna(table.columns[j])
        column, missed = table.columns[j][is_known], missed[is_known]
        # Where the bins show it too, so that one row's own peculiarity does not set the place.
        peak = int((missed * means[j][is_known]).argmax())
        if not kind.is_numeric:
            return cls(name, kind.show(column[peak]), {}, float(missed[peak]), noise)
        low, high = _stretch(column, missed, peak)
        place = kind.show(low) if low == high else f"{kind.show(low)} to {kind.show(high)}"
        return cls(name, place, {"low": low, "high": high}, float(missed[peak]), noise)


def _binned(kind: Kind, column: Column, missed: Array) -> tuple[float, Array]:
    """The adjusted share of the variance that lies between this input's bins, and their means."""
    codes = pd.factorize(column)[0]
    most = int(np.clip(len(column) // _ROWS_OF_A_BIN, 2, _MOST_BINS))
    if kind.is_numeric and codes.max() >= most:
        ranks = pd.Series(column).rank(method="min", na_option="bottom").to_numpy() - 1
        codes = (ranks * most // len(column)).astype(np.intp)
    means = pd.Series(missed).groupby(codes).transform("mean").to_numpy()
    if not 1 < (count := len(np.unique(codes))) < len(column) or not np.ptp(missed):
        return -np.inf, means
    within = ((missed - means) ** 2).sum() / (len(column) - count)
    return float(1 - within / missed.var(ddof=1)), means


def _stretch(column: Array, missed: Array, peak: int) -> tuple[float, float]:
    """The values around the peak's, as far as the discrepancy keeps half of its size there."""
    by_value = pd.Series(missed * np.sign(missed[peak])).groupby(column).mean()
    values, middle = by_value.index.to_numpy(), float(column[peak])
    small = values[by_value.to_numpy() < by_value.loc[middle] / 2]
    below, above = (
        small[small < middle].max(initial=-np.inf),
        small[small > middle].min(initial=np.inf),
    )
    kept = values[(values > below) & (values < above)]
    return float(kept.min()), float(kept.max())
