"""Coverage taken apart: by level, by quantile, by size of error bar and by region."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Mask
from halfwidth.core.findings import figure
from halfwidth.core.frames import Column, gaps
from halfwidth.core.splits import count_groups
from halfwidth.metrics.claims import Claims
from halfwidth.metrics.scores import is_constant
from halfwidth.metrics.shares import Share

_GRID = np.array([0.01, *np.round(np.arange(0.05, 0.96, 0.05), 2), 0.99])
_MOST_CATEGORIES = 12


@dataclass(frozen=True)
class Region:
    """Some of the rows. `low` and `high` are NaN for a category."""

    column: str
    label: str
    low: float
    high: float
    rows: Mask


def _bins(name: str, values: Array, groups: int) -> list[Region]:
    """Thirds, or fifths when there are many groups. Equal values stay together."""
    count, known = 3 if groups < 300 else 5, values[~np.isnan(values)]
    tops = np.unique(known)
    if len(tops) > count:
        cuts = np.quantile(known, np.arange(1, count) / count, method="lower")
        tops = np.append(np.unique(np.minimum(cuts, tops[-2])), tops[-1])
    which, regions = np.searchsorted(tops, values), []
    for k, high in enumerate(tops):
        low = values[which == k].min()
        label = figure(low) if low == high else f"{figure(low)} to {figure(high)}"
        if low != high and figure(low) == figure(high):
            label = f"{low:.10g} to {high:.10g}"
        regions.append(Region(name, label, low, high, which == k))
    return regions


def input_regions(table: Sequence[Column], names: Sequence[str], groups: int) -> list[Region]:
    regions = []
    for name, column in zip(names, table, strict=True):
        empty = gaps(column)
        if column.dtype == object:
            common = sorted(pd.Series(column).value_counts().index[:_MOST_CATEGORIES])
            parts = [(label, column == label) for label in common]
            parts.append(("anything else", ~np.any([empty, *(r for _, r in parts)], axis=0)))
        else:
            regions += _bins(name, column, groups)
            parts = []
        parts.append(("empty", empty))
        regions += [
            Region(name, label, np.nan, np.nan, rows) for label, rows in parts if rows.any()
        ]
    return regions


def spread_regions(claims: Claims) -> list[Region]:
    spread = claims.spread
    values = np.full_like(spread, spread[0]) if is_constant(spread) else spread
    return _bins("spread", values, count_groups(claims.groups))


def _with_range(share: Share, name: str) -> dict[str, float]:
    low, high = share.range()
    return {name: share.value, "range_low": low, "range_high": high}


def reliability(claims: Claims) -> pd.DataFrame:
    """Bare intervals make a claim at one level only."""
    hits = {claims.level: claims.inside}
    if claims.prediction is not None:
        hits = {float(level): claims.first_level <= level for level in _GRID} | hits
    return pd.DataFrame(
        {"level": level, **_with_range(claims.share(hits[level]), "coverage")}
        for level in sorted(hits)
    )


def quantile_calibration(claims: Claims) -> pd.DataFrame:
    return pd.DataFrame(
        {"quantile": q, **_with_range(claims.share(claims.ranks[0] <= q), "below")} for q in _GRID
    )


def by_std(claims: Claims, regions: Sequence[Region]) -> pd.DataFrame:
    assert claims.error is not None
    return pd.DataFrame(
        {
            "rows": int(region.rows.sum()),
            "std": np.sqrt(np.mean(claims.spread[region.rows] ** 2)),
            "rmse": np.sqrt(np.mean(claims.error[region.rows] ** 2)),
            **_with_range(claims.share(claims.inside, region.rows), "coverage"),
        }
        for region in regions
    )


def by_region(claims: Claims, regions: Sequence[Region]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "column": region.column,
            "region": region.label,
            "low": region.low,
            "high": region.high,
            "rows": int(region.rows.sum()),
            "width": np.mean((claims.upper - claims.lower)[region.rows]),
            **_with_range(claims.share(claims.inside, region.rows), "coverage"),
        }
        for region in regions
    )
