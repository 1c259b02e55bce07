"""The findings of a check.

Each is a test with its own false-alarm rate, divided among the bins that it looks at. The rates
add up to 5%, the most that honest error bars get any finding. A gap must also be large enough to
matter, which keeps a million rows from complaining of 89.9%.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from halfwidth.core.findings import Finding, counted, figure, percent
from halfwidth.core.names import short
from halfwidth.metrics.breakdowns import Region
from halfwidth.metrics.claims import Claims
from halfwidth.metrics.shares import Share

_ALARM = {
    "undercoverage": 0.025,  # so that it fires when the 95% sampling range lies below the level
    "overcoverage": 0.005,
    "bias": 0.005,
    "shape": 0.0025,
    "spread": 0.005,
    "region": 0.0075,
}
_OTHER_LEVELS = (0.5, 0.8, 0.95, 0.99)
_MOST_REGIONS = 3


def _too_low(share: Share, claim: float, alarm: float) -> bool:
    return claim - share.value > 0.1 * (1 - claim) and share.chance_so_low(claim) < alarm


def _too_high(share: Share, claim: float, alarm: float) -> bool:
    return share.value - claim > 0.1 * (1 - claim) and share.chance_so_high(claim) < alarm


def _numbers(share: Share, level: float) -> dict[str, float]:
    low, high = share.range()
    return {"level": level, "coverage": share.value, "range_low": low, "range_high": high}


def _covered(share: Share, level: float) -> str:
    digits = 0 if level <= 0.95 else 1
    value, low, high = (f"{v:.{digits}%}" for v in (share.value, *share.range()))
    return f"the {percent(level)} intervals covered {value} (sampling range {low} to {high})"


def findings(
    claims: Claims, spreads: Sequence[Region], regions: Sequence[Region]
) -> tuple[Finding, ...]:
    found = [*_coverage(claims)]
    if claims.prediction is not None:
        found += _bias(claims)
        # A wrong size or centre already shows at every level.
        found = found or [*_shape(claims)]
    return (*found, *_spread(claims, spreads), *_regions(claims, regions), *_notes(claims))


def _coverage(claims: Claims) -> Iterator[Finding]:
    share, level = claims.share(claims.inside), claims.level
    if _too_low(share, level, _ALARM["undercoverage"]):
        above, below = int((claims.y > claims.upper).sum()), int((claims.y < claims.lower).sum())
        yield Finding(
            "undercoverage",
            f"Too many misses: {_covered(share, level)}, with {above:,} of {len(claims.y):,} "
            f"measurements above and {below:,} below.",
            numbers=_numbers(share, level) | {"above": above, "below": below},
            cure="Add rows like these to the data, or calibrate on them, before relying on it.",
        )
    elif _too_high(share, level, _ALARM["overcoverage"]):
        message = f"Wider than needed: {_covered(share, level)}."
        yield Finding("overcoverage", message, "note", _numbers(share, level))


def _bias(claims: Claims) -> Iterator[Finding]:
    below, at_most = claims.ranks
    for hits, side, verdict in ((below > 0.5, "above", "low"), (at_most < 0.5, "below", "high")):
        share = claims.share(hits)
        if _too_high(share, 0.5, _ALARM["bias"] / 2):
            assert claims.error is not None
            offset = float(claims.error.mean())
            yield Finding(
                "bias",
                f"The predictions run {verdict}: {share.value:.0%} of the measurements lie {side} "
                f"the predicted median, and measured minus predicted averages {figure(offset)}.",
                numbers={f"share_{side}": share.value, "mean_error": offset},
                cure="Wider intervals would only hide this. Refit with rows like these.",
            )


def _shape(claims: Claims) -> Iterator[Finding]:
    alarm = _ALARM["shape"] / (2 * len(_OTHER_LEVELS))
    tied = (claims.ranks[1] - claims.ranks[0] > 1e-6).any()
    for level in reversed(_OTHER_LEVELS):
        share = claims.share(claims.first_level <= level)
        if _too_low(share, level, alarm) or (not tied and _too_high(share, level, alarm)):
            yield Finding(
                "shape",
                f"The distribution has the wrong shape: {_covered(share, level)}.",
                "warning" if share.value < level else "note",
                _numbers(share, level),
                "Check each level that you use, and distrust probabilities in the tails.",
            )
            return


def _worst(claims: Claims, regions: Sequence[Region], alarm: float) -> list[tuple[Region, Share]]:
    """Regions that cover less than the level and than the whole, the least likely first."""
    usual = min(claims.level, float(claims.inside.mean()))
    shares = [(region, claims.share(claims.inside, region.rows)) for region in regions]
    low = [pair for pair in shares if _too_low(pair[1], usual, alarm / len(regions))]
    return sorted(low, key=lambda pair: pair[1].chance_so_low(usual))


def _spread(claims: Claims, bins: Sequence[Region]) -> Iterator[Finding]:
    what = "half-width" if claims.prediction is None else "standard deviation"
    for region, share in _worst(claims, bins, _ALARM["spread"])[:1]:
        yield Finding(
            "inconsistent_spread",
            f"The error bars do not follow the errors: where the {what} is {region.label}, "
            f"{_covered(share, claims.level)}.",
            numbers=_numbers(share, claims.level) | {"low": region.low, "high": region.high},
            cure="No single factor mends this. Do not rank rows by their error bars.",
        )


def _regions(claims: Claims, regions: Sequence[Region]) -> Iterator[Finding]:
    worst: dict[str, tuple[Region, Share]] = {}
    for region, share in _worst(claims, regions, _ALARM["region"]):
        worst.setdefault(region.column, (region, share))
    for region, share in list(worst.values())[:_MOST_REGIONS]:
        yield Finding(
            "region_undercoverage",
            f"Where {short([region.column])[0]} is {region.label}, "
            f"{_covered(share, claims.level)}, against {claims.inside.mean():.0%} overall.",
            numbers=_numbers(share, claims.level) | {"rows": int(region.rows.sum())},
            cure="Distrust the intervals there, or use a method whose width follows the inputs.",
            column=region.column,
        )


def _notes(claims: Claims) -> Iterator[Finding]:
    if unbounded := int((np.isinf(claims.lower) & np.isinf(claims.upper)).sum()):
        message = f"The interval is infinite, and useless, on {counted(unbounded, 'row')}."
        yield Finding("infinite_intervals", message, numbers={"rows": unbounded})
    if skipped := int((~claims.kept).sum()):
        yield unmeasured(skipped)


def unmeasured(rows: int) -> Finding:
    message = f"Left out {counted(rows, 'row')} with no measurement."
    return Finding("missing_target", message, "note", {"rows": rows})
