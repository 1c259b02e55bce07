"""How large the stack's errors are inside the data, and what shape they have.

The variance is a non-negative combination of features that may grow with the errors: a constant,
the squared size of held-out errors nearby, the members' disagreement, and some members' own
variances. The coefficients are those under which the held-out errors are likeliest. A row's known
error is no part of that variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from halfwidth.core.arrays import Array, Index, draw_seed, floats, root_mean_square, spread
from halfwidth.data import splits
from halfwidth.data.rows import Rows
from halfwidth.distributions.shapes import Calibrated
from halfwidth.metrics.scores import rank_correlation
from halfwidth.surrogate import stacking
from halfwidth.surrogate.members import MemberPredictions
from halfwidth.surrogate.process.noise_trend import NoiseTrend
from halfwidth.surrogate.process.warping import known_variances
from halfwidth.trees.forest import Forest
from halfwidth.trees.growing import grow_extra_trees

# A log-normal prior on each feature's share of the variance. The figures are judgements, checked by
# benchmarks/surrogate_standard.py.
_PRIOR_SHARES = {
    "constant": 0.25,
    "local": 0.25,
    "gp": 0.15,
    "disagreement": 0.15,
    "extra_trees": 0.05,
    "networks": 0.2,
}
# A trend in the noise has been fitted already, and leaves little to the constant.
_SHARES_WITH_A_TREND = _PRIOR_SHARES | {"constant": 0.1, "local": 0.75}
_PRIOR_LOG_STD = 0.5
# A judgement: Student-t tails so heavy that one outlier cannot steer the fit.
_DEGREES = 5.0
# Judgements: a local size needs this many groups, and this many standard errors of correlation.
_LOCAL_GROUPS, _LOCAL_SCORE = 50, 1.0
_TREES = 40  # a budget of time for that size
# No table is quite a draw from the prior, so the GP's own errors are taken as a little larger and
# heavier-tailed than it says. Chosen on the design half of benchmarks/small_tables.py.
GP_FACTOR, _GP_DEGREES = 1.15, 5.0


@dataclass(frozen=True)
class Stacked:
    """The weighted mean of the members, their disagreement, and the size of errors nearby."""

    mean: Array
    disagreement: Array
    local_size: Array


@dataclass(frozen=True, eq=False)
class ErrorScale:
    """The variance of the stack's errors, and their `shape`, which has a variance of 1.

    Attributes:
        coefficients: The factor of each feature. Any name but "constant", "local" and
            "disagreement" is a member, and stands for that member's own variance.
        local_size: Predicts the absolute error from the inputs and the mean. It is None if the
            errors are of one size everywhere, as far as the data show. A trend gives the noise on
            top of the noise member's instead.
        usual_size: The root mean square of that prediction.
        noise_member: The member that says how much of the variance is noise.
    """

    coefficients: dict[str, float]
    local_size: Forest | NoiseTrend | None
    usual_size: float
    noise_member: str
    shape: Calibrated

    @classmethod
    def learn(
        cls,
        held: Rows,
        members: MemberPredictions,
        weights: Array,
        parts: Sequence[splits.Split],
        rng: np.random.Generator,
        trend: NoiseTrend | None = None,
    ) -> tuple["ErrorScale", Stacked]:
        """From the members' predictions for rows that they had not seen.

        Each row's `weights` and local size are cross-fitted on `parts`, so that no row helps to
        choose its own.
        """
        y, groups = held.y, held.groups
        mean, disagreement = stacking.combine(members.means, weights)
        error, inputs = y - mean, np.column_stack([held.X.matrix, mean])
        local_size: Forest | NoiseTrend | None
        if trend is None:
            local_size, sizes = _local_size(inputs, error, groups, parts, rng)
        else:
            local_size, sizes = trend, trend.predict(inputs)
        stacked = Stacked(mean, disagreement, sizes)
        available = _variance_features(members, stacked)
        used = [name for name in _PRIOR_SHARES if name in available]
        if not weights[:, members.names.index("extra_trees")].any():
            # The trees' scatter is a staircase too, and has to earn its place as their mean does.
            used.remove("extra_trees")
        features = np.column_stack([available[name] for name in used])
        known, weight = known_variances(held), splits.group_weights(groups)
        least = (1e-6 * float(spread(y))) ** 2
        if known.any():
            # Taking the known errors off may leave less than nothing, by chance.
            gp = members.only(["gp"])
            least = max(least, float(np.mean(gp.variances + gp.noise_vars)))
        size = max(float(np.average(error**2 - known, weights=weight)), least)
        fixed = members.gap_var + known
        shares = _PRIOR_SHARES if trend is None else _SHARES_WITH_A_TREND
        found = _coefficients(
            features, floats([shares[name] for name in used]), fixed, error, weight, size
        )
        shape = stacking.error_shape(error / np.sqrt(features @ found + fixed), groups)
        factor = shape.moments()[1]
        scale = cls(
            coefficients=dict(zip(used, (found * factor).tolist(), strict=True)),
            local_size=local_size,
            usual_size=root_mean_square(sizes),
            noise_member="gp",
            shape=Calibrated(shape.scores, shape.values / np.sqrt(factor)),
        )
        return scale, stacked

    @classmethod
    def of_gp_alone(cls, noise_var: float) -> "ErrorScale":
        """With no held-out errors at all."""
        empty = cls({"gp": 0.0, "constant": 0.0}, None, 0.0, "gp", stacking.normal_shape())
        return empty.toward_gp(noise_var, 0.0)

    def toward_gp(self, noise_var: float, trust: float) -> "ErrorScale":
        """A few held-out errors say little, so `1 − trust` of the variance is the GP's own."""
        own = {"gp": GP_FACTOR**2, "constant": GP_FACTOR**2 * noise_var}
        if isinstance(self.local_size, NoiseTrend):
            own["local"] = GP_FACTOR**2
        blended = {
            name: trust * value + (1 - trust) * own.get(name, 0)
            for name, value in self.coefficients.items()
        }
        shape = stacking.toward_student_t(self.shape, _GP_DEGREES, trust)
        return replace(self, coefficients=blended, shape=shape)

    def stack(self, members: MemberPredictions, weights: dict[str, float], X: Array) -> Stacked:
        shares = floats([weights[name] for name in members.names])
        mean, disagreement = stacking.combine(members.means, shares)
        if self.local_size is None:
            return Stacked(mean, disagreement, np.full(len(X), self.usual_size))
        return Stacked(mean, disagreement, self.local_size.predict(np.column_stack([X, mean])))

    def variances(self, members: MemberPredictions, stacked: Stacked) -> tuple[Array, Array]:
        """The whole variance, and the part of it that more rows would not remove.

        Held-out errors give the whole. The noise member gives the split, after its one noise level
        has been scaled by the local size of the errors.
        """
        features, k = _variance_features(members, stacked), members.names.index(self.noise_member)
        used = np.column_stack([features[name] for name in self.coefficients])
        variance = used @ floats(list(self.coefficients.values()))
        noise = members.noise_vars[:, k]
        if isinstance(self.local_size, NoiseTrend):
            noise = noise + stacked.local_size**2
        elif self.usual_size:
            noise = noise * (stacked.local_size / self.usual_size) ** 2
        whole = noise + members.variances[:, k] + stacked.disagreement
        share = np.divide(noise, whole, out=np.ones_like(whole), where=whole > 0)
        return variance + members.gap_var, share * variance

    def half_width(self, variance: Array | float, level: float) -> Array:
        return floats(self.shape.quantile(floats((1 + level) / 2)) * np.sqrt(variance))


def _local_size(
    X: Array, error: Array, groups: Index, parts: Sequence[splits.Split], rng: np.random.Generator
) -> tuple[Forest | None, Array]:
    """A forest and its cross-fitted sizes, if these follow the errors by more than chance."""
    sizes, count = np.empty(len(error)), splits.count_groups(groups)
    if count >= _LOCAL_GROUPS:
        for others, own in parts:
            sizes[own] = _size_forest(X[others], error[others], _TREES // 2, rng).predict(X[own])
        if (rank_correlation(sizes, np.abs(error)) or 0) * np.sqrt(count) > _LOCAL_SCORE:
            return _size_forest(X, error, _TREES, rng), sizes
    return None, np.full(len(error), np.abs(error).mean())


def _size_forest(X: Array, error: Array, trees: int, rng: np.random.Generator) -> Forest:
    leaf = max(8, int(np.sqrt(len(error)) / 2))
    return grow_extra_trees(X, np.abs(error), draw_seed(rng), count=trees, leaf=leaf)[0]


def _variance_features(members: MemberPredictions, stacked: Stacked) -> dict[str, Array]:
    return dict(zip(members.names, members.variances.T, strict=True)) | {
        "constant": np.ones(len(stacked.mean)),
        "local": stacked.local_size**2,
        "disagreement": stacked.disagreement,
    }


def _coefficients(
    features: Array, shares: Array, fixed: Array, error: Array, weight: Array, size: float
) -> Array:
    """The posterior mode, for Student-t errors with the variance features·coefficients + fixed.

    The prior gives the features these `shares` of the variance `size`.
    """
    prior = np.log(shares)
    # A feature that was next to nothing on all these rows must not be blown up to explain them.
    units = np.append(1, np.maximum(features[:, 1:].mean(axis=0), 0.02 * size))
    features, squares = features / units, error**2 / size

    def loss(theta: Array) -> tuple[float, Array]:
        terms = features * np.exp(theta)
        variance = terms.sum(axis=1) + fixed / size
        ratio, z = squares / variance / _DEGREES, (theta - prior) / _PRIOR_LOG_STD
        value = weight @ (np.log(variance) + (_DEGREES + 1) * np.log1p(ratio)) + z @ z
        slope = weight * (1 - (_DEGREES + 1) * ratio / (1 + ratio)) / variance
        return float(value) / 2, slope @ terms / 2 + z / _PRIOR_LOG_STD

    bounds = [(-12, 5)] * len(prior)
    found = optimize.minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12)
    return floats(np.exp(found.x) * size / units)
