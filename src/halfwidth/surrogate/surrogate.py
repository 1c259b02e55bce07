"""The default model."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from halfwidth.core import frames, splits
from halfwidth.core.arguments import check_count, generator
from halfwidth.core.arrays import Data, Seed, draw_seed, spread
from halfwidth.core.base import DistributionRegressor
from halfwidth.core.distributions import Distribution, LocationScale, Mixture
from halfwidth.core.encoding import Encoding
from halfwidth.core.errors import warn
from halfwidth.core.prediction import Prediction
from halfwidth.core.warped import Warped
from halfwidth.domain.domain import Domain
from halfwidth.surrogate import form
from halfwidth.surrogate.growth import Growth
from halfwidth.surrogate.members import NAMES, Members
from halfwidth.surrogate.plan import Plan
from halfwidth.surrogate.reach import Reach
from halfwidth.surrogate.rehearsal import Trainer, half_width, summary
from halfwidth.surrogate.sample import Sample

_FEW_GROUPS = 20


@dataclass(eq=False, repr=False)
class Surrogate(DistributionRegressor):
    """A stack of models, calibrated on folds of groups, and widened outside the data.

    Inside the data, its error bars come from errors on groups that the members had not seen.
    For the outside it rehearses: it refits without the edges of its own rows, and learns how fast
    its errors grow in each direction. Both are evidence, and no guarantee. No rehearsal can
    foresee a change of regime beyond the data, so ask `domain_` before trusting a row.

    It takes text columns and gaps. A gap widens the interval. Far outside, at a new category, or
    at a new value of a column that was constant, it falls back towards knowing nothing.

    Args:
        bounds: The least and the most that can be measured, such as (0, None). The whole
            distribution keeps within them. Without a lower one, a positive target with a long
            upper tail gets 0; `(-np.inf, None)` forbids that.
        quick: Fewer and smaller members and rehearsals.
        cv: The number of random folds.
        n_jobs: How many folds to fit at once, as in joblib.
        random_state: Seeds the folds and the members.

    Attributes:
        weights_: Each member's weight, by name.
        bounds_: The bounds in force, infinite where there is none.
        rehearsal_: A frame on the held-out rows, by their `distance` outside the fitting rows:
            their count `rows`, the `coverage` and `width` of 90% intervals, and `plain_coverage`
            and `plain_width` without the widening. The first row, at 0, did the calibrating.
        domain_: A `Domain` of the training rows.
    """

    _takes_text_and_gaps = True
    _fitted = (
        "_warp",
        "_members",
        "_errors",
        "_reach",
        "_growth",
        "_rehearsal",
        "domain_",
    )

    bounds: tuple[float | None, float | None] | None = None
    _: KW_ONLY
    quick: bool = False
    cv: int = 5
    n_jobs: int | None = None
    random_state: Seed = None

    def fit(self, X: Data, y: Data, groups: Data = None) -> Self:
        """Fit on at least two groups. Without `groups`, each row is its own."""
        table, target, codes = self._training_rows(X, y, groups)
        folds, limits = check_count(self.cv, "cv", 2), form.limits(self.bounds, target)
        splits.require_two(codes)
        if (count := splits.count_groups(codes)) < _FEW_GROUPS:
            unit = "rows" if groups is None else "groups"
            warn(f"Only {count} {unit} to learn from and calibrate on: the error bars are rough.")
        columns, rng = frames.columns(table), generator(self.random_state)
        sample = Sample(Encoding.learn(columns), columns, target, codes)
        self._warp, kernel = form.choose(sample, *limits, rng)
        sample = replace(sample, y=self._warp.of_measurements(target))
        trainer = Trainer(kernel, Plan.of(len(sample), self.quick), folds, self.n_jobs, rng)
        self._errors, inside = trainer.inside(sample)
        self._members = Members.fit(sample, kernel, trainer.plan, draw_seed(rng))
        self._reach = Reach.learn(sample, self._members.importance, rng)

        few, errors = sample.at_most(trainer.plan.rehearsed_rows, rng), self._errors
        if not np.ptp(few.groups):
            few = replace(few, groups=np.arange(len(few)))
        if len(few) < len(sample):
            # A sample's edges must be judged against that sample's own inside.
            trainer = replace(trainer, plan=Plan.of(len(few), self.quick))
            errors, inside = trainer.inside(few)
        edges = trainer.outside(few, errors, self._members.importance)
        learn = partial(
            Growth.learn,
            ways=2 * few.X.shape[1] + 1,
            half=float(np.median(inside.half)),
            centre=float(sample.y.mean()),
            size=float(spread(sample.y)),
        )
        self._growth, self._rehearsal = learn(edges), summary(inside, edges, learn, self._warp)
        self.domain_ = Domain().fit(table, groups=codes)
        return self

    @property
    def weights_(self) -> dict[str, float]:
        self._require_fitted()
        return dict(zip(NAMES, self._errors.weights.tolist(), strict=False))

    @property
    def bounds_(self) -> tuple[float, float]:
        self._require_fitted()
        return self._warp.low, self._warp.high

    @property
    def rehearsal_(self) -> pd.DataFrame:
        self._require_fitted()
        return pd.DataFrame(self._rehearsal)

    def _distribution(self, table: Data) -> Prediction:
        columns = self._members.encoding.read(table)
        X, said = self._members.encoding.encode(columns), self._members.opinions(columns)
        view, steps, shape = self._errors.inside(said, X), self._reach.steps(X), self._errors.shape
        half = np.hypot(half_width(self._errors, view.variance), self._growth.added_half(steps))
        distance = steps.max(axis=1)
        mean, half = self._growth.restrained(distance, view.mean, half, said.flat)
        distance[self.domain_._unprecedented(columns)] = np.inf
        ignorance = self._growth.ignorance(distance, mean)
        variance = (half / half_width(self._errors, 1)) ** 2 + ignorance
        warp, std = self._warp, np.sqrt(variance)
        distribution: Distribution
        if warp.is_straight:
            distribution = LocationScale(warp.backward(mean), warp.size * std, shape)
        else:
            inner = Mixture(mean[:, None], std[:, None], np.ones(1), shape)
            distribution = Warped(inner, warp)
        total, share = distribution.moments()[1], np.minimum(view.noise_var / variance, 1)
        return Prediction(distribution, share * total, (1 - share) * total)
