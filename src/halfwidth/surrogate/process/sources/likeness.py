"""How each source is related to the real function: its likeness, scale and offset."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, floats
from halfwidth.data.kinds.source import Source
from halfwidth.distributions.warps import Warp
from halfwidth.surrogate.labels import with_labels
from halfwidth.surrogate.process.member import AveragedGP
from halfwidth.surrogate.process.sources.related import Related

# Budgets of time: the settings at which the two are compared, and the draws of the real function.
_SETTINGS, _DRAWS = 100, 240
# The median, and the ends of an interval at the default level of 90%.
_QUANTILES = (0.5, 0.05, 0.95)
# A judgement: a source counts as related if the size of its likeness is probably beyond this.
_RELATED = 0.5
_UNKNOWN = (np.nan, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class Likeness:
    """Each triple is a median and a 90% interval, over the settings at which the source was run.

    All is NaN for a source with too few rows.

    Attributes:
        chance: That the model needs it. Beside a better source that is small, however alike it is.
        correlation: Of the real function with the source's results, as far as the inputs explain
            those.
        scale, offset: Of the line that best gives the real function from the source's.
    """

    chance: float = np.nan
    correlation: tuple[float, float, float] = _UNKNOWN
    scale: tuple[float, float, float] = _UNKNOWN
    offset: tuple[float, float, float] = _UNKNOWN

    @classmethod
    def of(
        cls, related: Related, chance: float, gp: AveragedGP, warp: Warp, rng: np.random.Generator
    ) -> "Likeness":
        """`gp` is the real rows' process, on the scale of `warp`."""
        rows, emulator = related.sample.at_most(_SETTINGS, rng), related.emulator
        X, places = np.unique(with_labels(rows.X), axis=0, return_inverse=True)
        real = warp.backward(gp.draws(X, _DRAWS, rng))[:, places]
        source = emulator.warp.backward(emulator.moments(X)[0])[places]
        products = (real - real.mean(axis=1, keepdims=True)) @ (source - source.mean()) / len(rows)
        sizes = real.std(axis=1) * max(float(rows.y.std()), float(source.std()))
        correlation = np.divide(products, sizes, out=np.zeros(_DRAWS), where=sizes > 0)
        scale = products / (float(source.var()) or np.inf)
        offset = real.mean(axis=1) - scale * source.mean()
        return cls(chance, _summary(correlation), _summary(scale), _summary(offset))

    @property
    def is_related(self) -> bool:
        return bool(abs(self.correlation[0]) > _RELATED)


def _summary(draws: Array) -> tuple[float, float, float]:
    median, lower, upper = floats(np.quantile(draws, _QUANTILES)).tolist()
    return median, lower, upper


def likenesses(
    kind: Source,
    related: Sequence[Related],
    chances: Array,
    gp: AveragedGP,
    warp: Warp,
    rng: np.random.Generator,
) -> list[Likeness]:
    """One for each of the kind's `others`. Those that are `related` have the `chances`."""
    found = [Likeness()] * len(kind.others)
    for own, chance in zip(related, chances.tolist(), strict=True):
        found[own.emulator.code - 1] = Likeness.of(own, chance, gp, warp, rng)
    return found


def likeness_table(kind: Source | None, found: Sequence[Likeness]) -> pd.DataFrame:
    """A row for each other source. One that is not related has no scale and no offset."""
    labels = [] if kind is None else kind.others
    counts = {} if kind is None else dict(zip(kind.levels, kind.counts, strict=True))
    rows = [
        [
            own.chance,
            *own.correlation,
            *((*own.scale, *own.offset) if own.is_related else 2 * _UNKNOWN),
        ]
        for own in found
    ]
    ends = ("", "_lower", "_upper")
    columns = [name + end for name in ("likeness", "scale", "offset") for end in ends]
    index = pd.Index(labels, name="source", dtype=object)
    table = pd.DataFrame(rows, index, ["chance_related", *columns], dtype=float)
    table.insert(0, "rows", np.array([counts[label] for label in labels], dtype=int))
    return table
