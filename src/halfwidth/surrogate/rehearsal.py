"""Refitting the stack on inner folds: random ones for the inside, and edges for the outside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from halfwidth.core import splits
from halfwidth.core.arrays import Array, concatenated, draw_seed, floats
from halfwidth.core.splits import Split
from halfwidth.core.warps import Warp
from halfwidth.surrogate.edges import edge_splits
from halfwidth.surrogate.error_model import ErrorModel, Inside
from halfwidth.surrogate.growth import LEVEL, Edge, Growth
from halfwidth.surrogate.members import Members, Opinions
from halfwidth.surrogate.plan import Plan
from halfwidth.surrogate.reach import Reach
from halfwidth.surrogate.sample import Sample

_BINS = 5
_MOST_JUDGED = 10_000


def half_width(errors: ErrorModel, variance: Array | float) -> Array:
    return floats(errors.shape.quantile(floats((1 + LEVEL) / 2)) * np.sqrt(variance))


@dataclass(frozen=True)
class Trainer:
    kernel: str
    plan: Plan
    folds: int
    n_jobs: int | None
    rng: np.random.Generator

    def inside(self, sample: Sample) -> tuple[ErrorModel, Edge]:
        """The model of errors, and the held-out rows that it came from, at a distance of 0."""
        parts = splits.folds(sample.inseparable(), self.folds, self.rng)
        enough = np.cumsum([len(held) for _, held in parts]).searchsorted(self.plan.judged_rows)
        parts = [
            (fitting, held[splits.subsample(len(held), _MOST_JUDGED, self.rng)])
            for fitting, held in parts[: max(int(enough) + 1, 1)]
        ]
        said = concatenated(self._each(_opinions, sample, parts))
        held = sample.take(np.concatenate([held for _, held in parts]))
        errors, view = ErrorModel.learn(held, said, self.rng)
        return errors, _edge(-1, np.zeros(len(held)), held, said, view, errors)

    def outside(self, sample: Sample, errors: ErrorModel, importance: Array) -> list[Edge]:
        found = edge_splits(sample, importance, self.plan.rehearsed_columns, self.rng)
        results = self._each(_opinions_and_distance, sample, [split for _, split in found])
        edges = []
        for (way, (_, rows)), (said, distance) in zip(found, results, strict=True):
            held = sample.take(rows)
            if distance.any():
                edges.append(_edge(way, distance, held, said, errors.inside(said, held.X), errors))
        return edges

    def _each(self, work: Callable[..., Any], sample: Sample, parts: Sequence[Split]) -> list[Any]:
        # Arrays travel in the partial: Dask would scatter a bare one, and lose it with a worker.
        jobs = [
            partial(work, sample.take(fitting), sample.take(held), self.kernel, self.plan)
            for fitting, held in parts
        ]
        return list(Parallel(self.n_jobs)([delayed(job)(draw_seed(self.rng)) for job in jobs]))


def _opinions(fitting: Sample, held: Sample, kernel: str, plan: Plan, seed: int) -> Opinions:
    return Members.fit(fitting, kernel, plan, seed).opinions(held.table)


def _opinions_and_distance(
    fitting: Sample, held: Sample, kernel: str, plan: Plan, seed: int
) -> tuple[Opinions, Array]:
    members = Members.fit(fitting, kernel, plan, seed)
    reach = Reach.learn(fitting, members.importance, np.random.default_rng(seed))
    return members.opinions(held.table), reach.steps(held.X).max(axis=1)


def _edge(
    way: int, distance: Array, held: Sample, said: Opinions, view: Inside, errors: ErrorModel
) -> Edge:
    half, mass = half_width(errors, view.variance), splits.group_weights(held.groups)
    return Edge(way, distance, view.mean, said.flat, held.y - view.mean, half, mass)


def summary(
    inside: Edge, edges: Sequence[Edge], learn: Callable[[Sequence[Edge]], Growth], warp: Warp
) -> dict[str, Array]:
    """Coverage and width by distance. Each edge is widened by what the others alone taught."""
    every, widened = [inside, *edges], [(inside.mean, inside.half)]
    for edge in edges:
        growth = learn([other for other in edges if other is not edge])
        steps = np.outer(edge.distance, np.arange(len(growth.rates)) == edge.way)
        half = np.hypot(edge.half, growth.added_half(steps))
        widened.append(growth.restrained(edge.distance, edge.mean, half, edge.flat))
    distance, mean, error, half = (
        np.concatenate([getattr(edge, name) for edge in every])
        for name in ("distance", "mean", "error", "half")
    )
    values = {"distance": distance}
    for prefix, (centre, own) in (("", np.hstack(widened)), ("plain_", (mean, half))):
        values[f"{prefix}coverage"] = floats(np.abs(mean + error - centre) <= own)
        values[f"{prefix}width"] = warp.backward(centre + own) - warp.backward(centre - own)
    beyond = np.flatnonzero(distance > 0)
    beyond = beyond[np.argsort(distance[beyond], kind="stable")]
    parts = np.array_split(beyond, int(np.clip(len(beyond) // 20, 1, _BINS)))
    bins = [np.arange(len(inside.half)), *(part for part in parts if len(part))]
    means = {name: floats([own[rows].mean() for rows in bins]) for name, own in values.items()}
    return {"distance": means.pop("distance"), "rows": np.array(list(map(len, bins))), **means}
