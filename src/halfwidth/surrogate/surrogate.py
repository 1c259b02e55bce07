"""The default model."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from halfwidth.core import splits
from halfwidth.core.arguments import check_count, generator
from halfwidth.core.arrays import Array, Data, Seed, draw_seed, spread
from halfwidth.core.base import DistributionRegressor
from halfwidth.core.distributions import Distribution, LocationScale, Mixture
from halfwidth.core.encoding import Encoded
from halfwidth.core.errors import warn
from halfwidth.core.prediction import Prediction
from halfwidth.core.rows import Rows
from halfwidth.core.warped import Warped
from halfwidth.domain.domain import Domain
from halfwidth.surrogate import selection
from halfwidth.surrogate.distance import ExtrapolationDistance
from halfwidth.surrogate.effort import Effort
from halfwidth.surrogate.growth import WidthGrowth
from halfwidth.surrogate.rehearsal import CrossValidated, Refitter, summary
from halfwidth.surrogate.training import fit_members

# With fewer groups, not even two held-out errors are expected outside a 90% interval.
_FEW_GROUPS = 20


@dataclass(eq=False, repr=False)
class Surrogate(DistributionRegressor):
    """A stack of models, calibrated on folds of groups, and widened outside the data.

    Inside the data, its error bars come from cross-validated errors on groups that the members had
    not seen. For the outside, it is refitted without the edges of its own rows and tested on them,
    which shows how fast its errors grow in each direction. That test is called the rehearsal. Both
    are evidence, and no guarantee. No such test can foresee a change of regime beyond the data, so
    ask `domain_` before trusting a row.

    It takes text columns and gaps. A gap widens the interval. Far outside, at a new category, or
    at a new value of a column that was constant, it widens to span the training targets.

    Args:
        bounds: The least and the most that can be measured, such as (0, None). The whole
            distribution keeps within them. Without a lower one, a positive target with a long
            upper tail gets 0; `(-np.inf, None)` forbids that.
        quick: Fewer and smaller members, and fewer edges held out.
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

    _takes_text_and_gaps = _widens_for_gaps = True
    _fitted = (
        "_warp",
        "_members",
        "weights_",
        "_error_scale",
        "_distance",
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
        given, folds = self._training_rows(X, y, groups), check_count(self.cv, "cv", 2)
        bounds, rng = selection.bounds_in_force(self.bounds, given.y), generator(self.random_state)
        splits.require_two(given.groups)
        if (count := splits.count_groups(given.groups)) < _FEW_GROUPS:
            unit = "groups" if given.grouped else "rows"
            warn(f"Only {count} {unit} to learn from and calibrate on: the error bars are rough.")
        rows = replace(given, X=Encoded.learn(given.X))
        self._warp, kernel = selection.choose_warp_and_kernel(rows, *bounds, rng)
        rows = replace(rows, y=self._warp.of_measurements(rows.y))
        refitter = Refitter(kernel, Effort.of(len(rows), self.quick), folds, self.n_jobs, rng)
        inside = refitter.cross_validate(rows)
        self.weights_, self._error_scale = inside.weights, inside.error_scale
        self._members, importance = fit_members(rows, kernel, refitter.effort, draw_seed(rng))
        self._distance = ExtrapolationDistance.learn(rows, importance, rng)
        self._rehearse(rows, refitter, inside, importance)
        self.domain_ = Domain().fit(given.X, groups=given.groups)
        return self

    def _rehearse(
        self, rows: Rows, refitter: Refitter, inside: CrossValidated, importance: Array
    ) -> None:
        few = rows.at_most(refitter.effort.rehearsed_rows, refitter.rng)
        if not np.ptp(few.groups):
            few = replace(few, groups=np.arange(len(few)))
        if len(few) < len(rows):
            # A sample has larger errors everywhere, so its edges are compared with its own inside.
            refitter = replace(refitter, effort=Effort.of(len(few), self.quick))
            inside = refitter.cross_validate(few)
        edges = refitter.hold_out_edges(few, inside, importance)
        rates = np.zeros(2 * few.X.matrix.shape[1] + 1)
        growth = WidthGrowth(rates, float(rows.y.mean()), float(spread(rows.y)))
        self._growth = growth.learned(edges, float(np.median(inside.held_out.half_width)))
        self._rehearsal = summary(inside.held_out, edges, growth, self._warp)

    @property
    def bounds_(self) -> tuple[float, float]:
        self._require_fitted()
        return self._warp.low, self._warp.high

    @property
    def rehearsal_(self) -> pd.DataFrame:
        self._require_fitted()
        return pd.DataFrame(self._rehearsal)

    def _distribution(self, table: Data) -> Prediction:
        inputs, scale, growth = self._members.encoding.read(table), self._error_scale, self._growth
        members, distances = self._members.predict(inputs), self._distance.distances(inputs.matrix)
        stacked = scale.stack(members, self.weights_, inputs.matrix)
        inside_var, noise_var = scale.variances(members, stacked)
        mean, half_width = growth.widen(
            distances,
            stacked.mean,
            scale.half_width(inside_var, growth.level),
            members.mean_of(growth.fallback_member),
        )
        distance = distances.max(axis=1)
        distance[self.domain_._has_unseen_value(inputs.columns)] = np.inf
        variance = (half_width / scale.half_width(1, growth.level)) ** 2
        variance += growth.prior_variance(distance, mean)
        warp, std, shape = self._warp, np.sqrt(variance), scale.shape
        distribution: Distribution
        if warp.is_linear:
            distribution = LocationScale(warp.backward(mean), warp.size * std, shape)
        else:
            inner = Mixture(mean[:, None], std[:, None], np.ones(1), shape)
            distribution = Warped(inner, warp)
        total, share = distribution.moments()[1], np.minimum(noise_var / variance, 1)
        return Prediction(distribution, share * total, (1 - share) * total)
