"""Cross-validation of the stack: on random folds for the inside, and on edges for the outside."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from halfwidth.core import splits
from halfwidth.core.arrays import Array, concatenated, draw_seed, floats
from halfwidth.core.rows import Rows
from halfwidth.core.splits import Split
from halfwidth.core.warps import Warp
from halfwidth.surrogate.copies import groups_with_copies_joined
from halfwidth.surrogate.distance import ExtrapolationDistance
from halfwidth.surrogate.edges import edge_splits
from halfwidth.surrogate.effort import Effort
from halfwidth.surrogate.error_scale import ErrorScale, Stacked
from halfwidth.surrogate.growth import LEVEL, HeldOut, WidthGrowth
from halfwidth.surrogate.members import MemberPredictions
from halfwidth.surrogate.stacking import stack_weights
from halfwidth.surrogate.training import fit_members

# As many points as a small plot can show, each of enough rows for a rough coverage.
_MOST_BINS, _ROWS_IN_A_BIN = 5, 20
# A budget of time for each fold.
_MOST_HELD_OUT = 10_000


@dataclass(frozen=True)
class CrossValidated:
    """What random folds teach, and the held-out rows that taught it."""

    weights: dict[str, float]
    error_scale: ErrorScale
    held_out: HeldOut


@dataclass(frozen=True)
class Refitter:
    kernel: str
    effort: Effort
    folds: int
    n_jobs: int | None
    rng: np.random.Generator

    def cross_validate(self, rows: Rows) -> CrossValidated:
        parts = splits.folds(groups_with_copies_joined(rows), self.folds, self.rng)
        enough = np.cumsum([len(held) for _, held in parts]).searchsorted(self.effort.held_out_rows)
        parts = [
            (fitting, held[splits.subsample(len(held), _MOST_HELD_OUT, self.rng)])
            for fitting, held in parts[: int(enough) + 1]
        ]
        members = concatenated([found for found, _ in self._refit(rows, parts, edges=False)])
        held = rows.take(np.concatenate([held for _, held in parts]))
        scale, stacked = ErrorScale.learn(held, members, self.rng)
        weights = stack_weights(members.means, held.y, held.groups).tolist()
        held_out = _held_out(-1, np.zeros(len(held)), held, members, stacked, scale)
        return CrossValidated(dict(zip(members.names, weights, strict=True)), scale, held_out)

    def hold_out_edges(
        self, rows: Rows, inside: CrossValidated, importance: Array
    ) -> list[HeldOut]:
        found = edge_splits(rows, importance, self.effort.rehearsed_columns, self.rng)
        results = self._refit(rows, [split for _, split in found], edges=True)
        edges, scale = [], inside.error_scale
        for (direction, (_, tested)), (members, distance) in zip(found, results, strict=True):
            if distance.any():
                held = rows.take(tested)
                stacked = scale.stack(members, inside.weights, held.X.matrix)
                edges.append(_held_out(direction, distance, held, members, stacked, scale))
        return edges

    def _refit(
        self, rows: Rows, parts: Sequence[Split], *, edges: bool
    ) -> list[tuple[MemberPredictions, Array]]:
        # Arrays travel in the partial: Dask would scatter a bare one, and lose it with a worker.
        settings = self.kernel, self.effort, edges
        jobs = [
            partial(_predict_held_out, rows.take(fitting), rows.take(held), *settings)
            for fitting, held in parts
        ]
        return list(Parallel(self.n_jobs)([delayed(job)(draw_seed(self.rng)) for job in jobs]))


def _predict_held_out(
    fitting: Rows, held: Rows, kernel: str, effort: Effort, is_edge: bool, seed: int
) -> tuple[MemberPredictions, Array]:
    """The members' predictions, and at an edge each row's distance from the fitting rows."""
    (members, importance), distance = fit_members(fitting, kernel, effort, seed), np.empty(0)
    if is_edge:
        measure = ExtrapolationDistance.learn(fitting, importance, np.random.default_rng(seed))
        distance = measure.distances(held.X.matrix).max(axis=1)
    return members.predict(held.X), distance


def _held_out(
    direction: int,
    distance: Array,
    rows: Rows,
    members: MemberPredictions,
    stacked: Stacked,
    scale: ErrorScale,
) -> HeldOut:
    half_width = scale.half_width(scale.variances(members, stacked)[0], LEVEL)
    fallback, error = members.mean_of(WidthGrowth.fallback_member), rows.y - stacked.mean
    weight = splits.group_weights(rows.groups)
    return HeldOut(direction, distance, stacked.mean, fallback, error, half_width, weight)


def summary(
    inside: HeldOut, edges: Sequence[HeldOut], growth: WidthGrowth, warp: Warp
) -> dict[str, Array]:
    """Coverage and width by distance. Each edge is widened by what the others alone taught."""
    widened, usual = [(inside.mean, inside.half_width)], float(np.median(inside.half_width))
    for edge in edges:
        others = growth.learned([other for other in edges if other is not edge], usual)
        distances = np.outer(edge.distance, np.arange(len(growth.rates)) == edge.direction)
        widened.append(others.widen(distances, edge.mean, edge.half_width, edge.fallback))
    every = concatenated([inside, *edges])
    values = {"distance": every.distance}
    plain = every.mean, every.half_width
    for prefix, (centre, half) in (("", np.hstack(widened)), ("plain_", plain)):
        values[f"{prefix}coverage"] = floats(np.abs(every.mean + every.error - centre) <= half)
        values[f"{prefix}width"] = warp.backward(centre + half) - warp.backward(centre - half)
    beyond = np.flatnonzero(every.distance > 0)
    beyond = beyond[np.argsort(every.distance[beyond], kind="stable")]
    parts = np.array_split(beyond, int(np.clip(len(beyond) // _ROWS_IN_A_BIN, 1, _MOST_BINS)))
    bins = [np.arange(len(inside.mean)), *(part for part in parts if len(part))]
    means = {name: floats([own[rows].mean() for rows in bins]) for name, own in values.items()}
    return {"distance": means.pop("distance"), "rows": np.array(list(map(len, bins))), **means}
