"""How large the stack's errors are inside the data, and what shape they have.

The variance is a non-negative combination of features that may grow with the errors: a constant,
the squared size of held-out errors nearby, the members' disagreement, and some members' own
variances. The coefficients are those under which the held-out errors are likeliest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from halfwidth.core import splits
from halfwidth.core.arrays import Array, Index, draw_seed, floats, root_mean_square, spread
from halfwidth.core.rows import Rows
from halfwidth.core.shapes import Calibrated
from halfwidth.surrogate import stacking
from halfwidth.surrogate.members import MemberPredictions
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
_PRIOR_LOG_STD = 0.5
# A judgement: Student-t tails so heavy that one outlier cannot steer the fit.
_DEGREES = 5.0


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
        local_size: Predicts the absolute error from the inputs and the mean.
        usual_size: The root mean square of that prediction.
        noise_member: The member that says how much of the variance is noise.
    """

    coefficients: dict[str, float]
    local_size: Forest
    usual_size: float
    noise_member: str
    shape: Calibrated

    @classmethod
    def learn(
        cls, held: Rows, members: MemberPredictions, rng: np.random.Generator
    ) -> tuple["ErrorScale", Stacked]:
        """From the members' predictions for rows that they had not seen.

        Each row's weights and local size are cross-fitted, so that no row helps to choose its own.
        """
        y, groups, count = held.y, held.groups, len(held)
        parts = splits.folds(groups if np.ptp(groups) else np.arange(count), 5, rng)
        weights = np.empty(members.means.shape)
        for others, own in parts:
            weights[own] = stacking.stack_weights(members.means[others], y[others], groups[others])
        mean, disagreement = stacking.combine(members.means, weights)
        error, inputs, sizes = y - mean, np.column_stack([held.X.matrix, mean]), np.empty(count)
        for others, own in parts:
            sizes[own] = _size_forest(inputs[others], error[others], rng).predict(inputs[own])
        stacked = Stacked(mean, disagreement, sizes)
        available = _variance_features(members, stacked)
        used = [name for name in _PRIOR_SHARES if name in available]
        features = np.column_stack([available[name] for name in used])
        least = 1e-6 * float(spread(y))
        found = _coefficients(features, used, members.gap_var, error, groups, least)
        shape = stacking.error_shape(error / np.sqrt(features @ found + members.gap_var), groups)
        factor = shape.moments()[1]
        scale = cls(
            coefficients=dict(zip(used, (found * factor).tolist(), strict=True)),
            local_size=_size_forest(inputs, error, rng),
            usual_size=root_mean_square(sizes),
            noise_member="gp",
            shape=Calibrated(shape.scores, shape.values / np.sqrt(factor)),
        )
        return scale, stacked

    def stack(self, members: MemberPredictions, weights: dict[str, float], X: Array) -> Stacked:
        mean, disagreement = stacking.combine(members.means, floats(list(weights.values())))
        return Stacked(mean, disagreement, self.local_size.predict(np.column_stack([X, mean])))

    def variances(self, members: MemberPredictions, stacked: Stacked) -> tuple[Array, Array]:
        """The whole variance, and the part of it that more rows would not remove.

        Held-out errors give the whole. The noise member gives the split, after its one noise level
        has been scaled by the local size of the errors.
        """
        features, k = _variance_features(members, stacked), members.names.index(self.noise_member)
        used = np.column_stack([features[name] for name in self.coefficients])
        variance = used @ floats(list(self.coefficients.values()))
        local = (stacked.local_size / self.usual_size) ** 2 if self.usual_size else 1
        noise = members.noise_vars[:, k] * local
        whole = noise + members.variances[:, k] + stacked.disagreement
        share = np.divide(noise, whole, out=np.ones_like(whole), where=whole > 0)
        return variance + members.gap_var, share * variance

    def half_width(self, variance: Array | float, level: float) -> Array:
        return floats(self.shape.quantile(floats((1 + level) / 2)) * np.sqrt(variance))


def _size_forest(X: Array, error: Array, rng: np.random.Generator) -> Forest:
    leaf = max(8, int(np.sqrt(len(error)) / 2))
    return grow_extra_trees(X, np.abs(error), draw_seed(rng), count=40, leaf=leaf)[0]


def _variance_features(members: MemberPredictions, stacked: Stacked) -> dict[str, Array]:
    return dict(zip(members.names, members.variances.T, strict=True)) | {
        "constant": np.ones(len(stacked.mean)),
        "local": stacked.local_size**2,
        "disagreement": stacked.disagreement,
    }


def _coefficients(
    features: Array, names: Sequence[str], fixed: Array, error: Array, groups: Index, least: float
) -> Array:
    """The posterior mode, for Student-t errors with the variance features·coefficients + fixed."""
    weight, prior = splits.group_weights(groups), np.log([_PRIOR_SHARES[name] for name in names])
    size = max(float(np.average(error**2, weights=weight)), least**2)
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
