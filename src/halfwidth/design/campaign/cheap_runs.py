"""Which options can still be run in a cheaper way, and the runs of that kind that are under way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import spatial

from halfwidth.core.arrays import Mask
from halfwidth.design.campaign.options import Options
from halfwidth.design.campaign.posterior import Posterior
from halfwidth.design.campaign.sources import Sources

# A judgement: a source that failed is not tried again within this share of every input's range.
_NEAR_A_FAILURE = 0.15
LIKELY_RELATED = 0.5
"""A judgement: nothing is spent on a source that is more likely unrelated than not."""


@dataclass(frozen=True, eq=False)
class CheapSource:
    """`cost` is a run's, as a share of a real one's. `past` are its runs, of which some `failed`.

    `targets` are those that it has results for, or all of them while it has none.
    """

    label: str
    cost: float
    past: pd.DataFrame
    failed: Mask
    pending: Mask
    targets: list[str]
    options: Options

    @classmethod
    def all_of(cls, sources: Sources, options: Options) -> list["CheapSource"]:
        """The cheapest comes first."""
        found = []
        for label in sources.cheaper:
            runs, cost = sources.runs_of(label), sources.costs[label] / sources.costs[sources.real]
            past = runs.X if len(runs) else options.outline[:0]
            targets = [t for t, y in runs.Y.items() if not np.isnan(y).all()] or list(runs.Y)
            targets = [target for target in targets if target not in runs.pass_fail]
            found.append(cls(label, cost, past, runs.failed, runs.pending, targets, options))
        return found

    @property
    def results(self) -> int:
        return int((~self.failed & ~self.pending).sum())

    def tells_of(self, posterior: Posterior, target: str) -> bool:
        """Whether it measures this target, and has not shown itself unrelated to the real one."""
        chance = posterior.chances_related.get((target, self.label), 1.0)
        return target in self.targets and chance >= LIKELY_RELATED

    def is_open(self, frame: pd.DataFrame) -> Mask:
        """The settings that it has not run, and near which it has not failed."""
        scaling = self.options.scaling
        found = ~scaling.keys(frame).isin(scaling.keys(self.past))
        near = ((self.past, self.options.apart), (self.past[self.failed], _NEAR_A_FAILURE))
        for runs, least in near:
            if len(runs) and least:
                gaps = spatial.KDTree(scaling.points(runs)).query(scaling.points(frame), p=np.inf)
                found &= gaps[0] > least
        return np.asarray(found)
