"""The Gaussian process's view of a table: each input on a unit scale, and spectra condensed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from halfwidth.core.arrays import Array, Index, Mask, floats, spread
from halfwidth.data.rows import Rows
from halfwidth.surrogate import asinh
from halfwidth.trees.growing import grow_extra_trees

# Judgements of what a fit may cost, since each input brings four hyperparameters: the inputs that a
# long and a short table keep, and the cells in between. Choosing among the inputs of a short table
# would find some that fit by chance, and its intervals would be too narrow.
MOST_INPUTS, _MOST_CELLS = (30, 100), 30_000
# Judgements. A spectrum is a chain of this many columns, each this closely correlated with another.
_FEWEST_CHANNELS, _CHANNEL_CORRELATION = 20, 0.95
# It is replaced by at most so many principal components, with at least so many rows for each.
_MOST_COMPONENTS, _ROWS_FOR_A_COMPONENT = 20, 4
# Coordinates stay within this, so that their fourth powers are finite.
_FARTHEST = 1e30


@dataclass(frozen=True, eq=False)
class Coordinates:
    """(asinh(X) − `centre`) · `projection`, for some `columns` of the encoded rows.

    A number spans −1/2 to 1/2 on the training rows, and two categories lie 1 apart. Descriptors
    that form one whole vary as much together as one number does.

    Attributes:
        inputs: For each coordinate, the input that it belongs to. The coordinates of one text
            column belong to one input, and share its hyperparameters. Its descriptors are others.
        curved: The coordinates that have three values or more.
    """

    columns: Index
    asinh_scales: Array
    centre: Array
    projection: Array
    inputs: Index
    curved: Index

    @classmethod
    def learn(cls, rows: Rows, apart: Sequence[int] = ()) -> "Coordinates":
        """The encoded columns that are `apart` get no coordinate."""
        X, (sources, is_descriptor) = rows.X.matrix, rows.X.inputs.feature_sets()
        varies, is_described = np.ptp(X, axis=0) > 0, rows.X.inputs.is_described()
        # The indicator of a new level is 0 in every training row, and sets such a level apart.
        varies |= is_described & ~is_descriptor & np.isin(sources, sources[varies])
        varying = np.setdiff1d(np.flatnonzero(varies), np.array(apart, np.intp))
        plain = varying[~is_described[varying]]
        spectra = [plain[own] for own in _spectra(X[:, plain])]
        single = np.setdiff1d(varying, np.concatenate([varying[:0], *spectra]))
        single = single[_leading(X[:, single], rows.y, sources[single])]
        columns = np.concatenate([single, *spectra])
        scales = np.append(asinh.choose_scales(X[:, single]), np.zeros(len(columns) - len(single)))
        scales[rows.X.inputs.has_declared_scale()[columns]] = 0
        values = asinh.transform(X[:, columns], scales)
        _, inputs, sizes = np.unique(sources[single], return_inverse=True, return_counts=True)
        low, high = values.min(axis=0), values.max(axis=0)
        is_number = np.append(sizes[inputs] == 1, np.zeros(len(columns) - len(single), bool))
        centre = np.where(is_number, (low + high) / 2, values.mean(axis=0))
        factors = np.divide(1, high - low, out=np.full(len(low), 0.5**0.5), where=is_number)
        factors, is_whole = factors[: len(single)], is_descriptor[single] & (sizes[inputs] > 1)
        totals = np.bincount(inputs, values[:, : len(single)].var(axis=0))
        factors[is_whole] = (12 * totals[inputs[is_whole]]) ** -0.5
        projection = linalg.block_diag(np.diag(factors), *(_whitening(X[:, s]) for s in spectra))
        inputs = np.append(inputs, len(sizes) + np.arange(projection.shape[1] - len(single)))
        points = ((values - centre) @ projection).round(9)
        curved = np.flatnonzero([len(np.unique(own)) > 2 for own in points.T])
        curved = np.setdiff1d(curved, np.flatnonzero(is_whole))
        return cls(columns, scales, centre, floats(projection), inputs.astype(np.intp), curved)

    @property
    def numbers(self) -> list[int]:
        """The places in `columns` of those that have a coordinate of their own, and can curve."""
        return [int(k) for k in self.curved if np.count_nonzero(self.projection[:, k]) == 1]

    def rescaled(self, rows: Rows, k: int, scale: float) -> "Coordinates":
        """With another asinh scale for one of `numbers`."""
        scales, centre, projection = map(np.copy, (self.asinh_scales, self.centre, self.projection))
        values = asinh.transform(rows.X.matrix[:, self.columns[k]], floats(scale))
        scales[k], centre[k] = scale, (values.min() + values.max()) / 2
        projection[k, k] = 1 / np.ptp(values)
        return replace(self, asinh_scales=scales, centre=centre, projection=projection)

    def of(self, X: Array) -> Array:
        values = asinh.transform(X[:, self.columns], self.asinh_scales) - self.centre
        return floats(values @ self.projection).clip(-_FARTHEST, _FARTHEST)


def _leading(X: Array, y: Array, sources: Index) -> Mask:
    """The columns of the inputs that matter most to a forest, if there are too many inputs."""
    most = int(np.clip(_MOST_CELLS // len(y), *MOST_INPUTS))
    if len(np.unique(sources)) <= most:
        return np.ones(len(sources), bool)
    importance = np.bincount(sources, grow_extra_trees(X, y, 0, count=30)[1] + 1e-12)
    return np.isin(sources, np.argsort(-importance, kind="stable")[:most])


def _spectra(X: Array) -> list[Index]:
    """Long runs of columns, each of which nearly repeats the one before it or another channel."""
    if X.shape[1] < _FEWEST_CHANNELS or len(X) < 2 * _ROWS_FOR_A_COMPONENT:
        return []
    z = (X - X.mean(axis=0)) / spread(X)
    blocks = (z[:, start : start + 500].T @ z for start in range(0, X.shape[1], 500))
    links = [sparse.csr_array(np.abs(block) > _CHANNEL_CORRELATION * len(X)) for block in blocks]
    labels = csgraph.connected_components(sparse.vstack(links), directed=False)[1]
    large = np.flatnonzero(np.bincount(labels) >= _FEWEST_CHANNELS)
    return [np.flatnonzero(np.isin(labels, large))] if len(large) else []


def _whitening(X: Array) -> Array:
    """Leading principal components, each with the spread of a uniform number of unit range."""
    scale = spread(X)
    _, sizes, axes = linalg.svd((X - X.mean(axis=0)) / scale, full_matrices=False)
    count = min(_MOST_COMPONENTS, len(X) // _ROWS_FOR_A_COMPONENT, (sizes > 1e-7 * sizes[0]).sum())
    return floats(axes[:count].T / scale[:, None] / sizes[:count] * np.sqrt(len(X) / 12))
