"""The one trainer: members advance together in compiled blocks, and each stops on its own rows.

On a CPU a small network's step runs on one core, so the members are dealt to a thread for each
core. An accelerator takes them all at once.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event
from typing import Any, TypeAlias

import joblib
import numpy as np

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.core.errors import InputError
from halfwidth.core.splits import Split
from halfwidth.neural import compiled
from halfwidth.neural.recipe import BLOCK, Design, Schedule

Criterion: TypeAlias = Callable[[Array, Array], float]
"""From held-out errors and claimed variances to a figure in nats. Lower is better."""

# Judging rows are padded to a multiple of this. BLAS starts no threads for so few.
_CHUNK = 32
_MOST_JUDGING_ROWS = 2048
_LEAST_PATIENCE = 400
# A gain below this many nats is kept, but is no reason to train on.
_WORTHWHILE = 2e-3
# Inputs are padded with zeros to a multiple of this, so that similar tables share compiled code.
_COLUMN_STEP = 8
# Training is chaotic. On this grid, the rounding of a change of units leaves its input the same.
_GRID = 2.0**-20


@dataclass(frozen=True)
class Trained:
    """Each layer's weights (members, before, after) and biases, and each member's best step."""

    layers: list[tuple[Array, Array]]
    steps: Index


@dataclass
class _Member:
    batches: Iterator[Index]
    judging: Index
    best: Any
    figure: float = np.inf
    step: int = 0
    last_gain: tuple[int, float] = (0, np.inf)
    stopped: bool = False

    def review(self, weights: Any, figure: float, step: int, patience: int) -> None:
        if figure < self.figure:
            self.best, self.figure, self.step = weights, figure, step
        if figure < self.last_gain[1] - _WORTHWHILE:
            self.last_gain = step, figure
        self.stopped = step - self.last_gain[0] >= max(patience, self.last_gain[0])


def train(
    design: Design,
    schedule: Schedule,
    criterion: Criterion,
    X: Array,
    y: Array,
    splits: Sequence[Split],
    rng: np.random.Generator,
) -> Trained:
    """Train a member on each split's first rows, and keep its weights that did best on the second.

    X and y are standardised. What is judged and kept is a running average of the weights.
    """
    width = -(-X.shape[1] // _COLUMN_STEP) * _COLUMN_STEP
    padded = Design((width, *design.sizes[1:]), design.activation, design.read, design.loss)
    inputs, target = _single(np.pad(X, [(0, 0), (0, width - X.shape[1])])), _single(y)
    members = []
    for (fitting, held), own in zip(splits, rng.spawn(len(splits)), strict=True):
        judging = own.permutation(held)[:_MOST_JUDGING_ROWS]
        start = _initial_weights(padded, X.shape[1], own)
        members.append(_Member(_batches(fitting, schedule.batch_size, own), judging, start))
    _Run(padded, schedule, criterion, inputs, target).all(members)
    if not all(np.isfinite(member.figure) for member in members):
        raise InputError("Training diverged. Lower learning_rate.")
    layers = padded.layers(floats([member.best for member in members]))
    layers[0] = layers[0][0][:, : X.shape[1]], layers[0][1]
    return Trained(layers, np.array([member.step for member in members]))


@dataclass(frozen=True)
class _Run:
    design: Design
    schedule: Schedule
    criterion: Criterion
    X: Any
    y: Any
    cancelled: Event = field(default_factory=Event)

    def all(self, members: Sequence[_Member]) -> None:
        lanes = -(-len(members) // (_cores() if compiled.on_cpu() else 1))
        # Members that judge on more rows do so less often. All keep one pace, whoever is beside.
        rows = max(len(member.judging) for member in members)
        first, *rest = (members[at : at + lanes] for at in range(0, len(members), lanes))
        # JAX's settings belong to a thread, so a lone share stays with the caller's.
        with ThreadPoolExecutor(len(rest) + 1) as pool:
            try:
                others = [pool.submit(self._together, share, lanes, rows) for share in rest]
                self._together(first, lanes, rows)
                for other in others:
                    other.result()
            finally:
                self.cancelled.set()

    def _together(self, members: Sequence[_Member], lanes: int, rows: int) -> None:
        """A short share repeats its members, so that all shares run the same compiled code."""
        fill = np.arange(lanes) % len(members)
        judging = np.array([np.resize(m.judging, -(-rows // _CHUNK) * _CHUNK) for m in members])
        chunks = self.X[judging[fill].reshape(lanes, -1, _CHUNK)]
        state = compiled.start(np.array([member.best for member in members])[fill])
        paces, every = self.schedule.paces(), 1 + rows // 512
        patience = max(_LEAST_PATIENCE, len(paces) * BLOCK // 5)
        for block, pace in enumerate(paces, start=1):
            at = np.stack([next(member.batches) for member in members], axis=1)[:, fill]
            X, y = self.X.take(at, axis=0), self.y.take(at)
            state = compiled.advance(self.design, state, X, y, pace)
            if block % every and block < len(paces):
                continue
            weights = np.asarray(state.average)
            outputs = floats(compiled.outputs(self.design, state.average, chunks))
            for k, member in enumerate(members):
                if not member.stopped:
                    figure = self._figure(outputs[k], member.judging)
                    member.review(weights[k], figure, block * BLOCK, patience)
            if self.cancelled.is_set() or all(member.stopped for member in members):
                return

    def _figure(self, outputs: Array, rows: Index) -> float:
        if not np.isfinite(outputs).all():
            return np.inf
        mean, variance = self.design.read(np, outputs.reshape(-1, outputs.shape[-1])[: len(rows)])
        return self.criterion(self.y[rows] - mean, variance)


def _cores() -> int:
    """joblib tells each of its workers its share of the cores through OMP_NUM_THREADS."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(joblib.cpu_count())
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores


def _single(values: Array) -> Any:
    return (np.round(values.clip(-1e6, 1e6) / _GRID) * _GRID).astype(np.float32)


def _batches(rows: Index, size: int, rng: np.random.Generator) -> Iterator[Index]:
    """Blocks of batches, cut from one shuffled pass after another. Few rows repeat in a batch."""
    need, queue = BLOCK * size, rows[:0]
    while True:
        if len(queue) < need:
            passes = np.tile(rows, (-(-need // len(rows)), 1))
            queue = np.append(queue, rng.permuted(passes, axis=1))
        yield queue[:need].reshape(BLOCK, size)
        queue = queue[need:]


def _initial_weights(design: Design, inputs: int, rng: np.random.Generator) -> Any:
    """Normal weights of variance 1 / inputs, and first biases that spread the bends out."""
    parts = []
    for depth, (before, after) in enumerate(zip(design.sizes, design.sizes[1:], strict=False)):
        parts.append(rng.normal(size=before * after) / np.sqrt(before if depth else inputs))
        parts.append(np.zeros(after) if depth else rng.uniform(-1, 1, after))
    return np.concatenate(parts).astype(np.float32)
