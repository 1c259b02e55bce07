"""Array types, and small operations on arrays that several layers need."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Index: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Data: TypeAlias = Any
"""What users hand in: an array, a list, or a pandas or polars frame or series."""
Estimator: TypeAlias = Any
"""Any scikit-learn regressor, pipeline or search."""
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None

# Work on many rows goes in chunks of about this many numbers: 8 MB to bound the memory, or 512 kB
# to stay within a core's cache. Neither changes a result.
CHUNK_CELLS, CACHE_CELLS = 1 << 20, 1 << 16
# Rounding alone makes a constant column vary by up to this share: a few units in the last place.
ROUNDING = 8 * np.finfo(float).eps
_Rows = TypeVar("_Rows")


def floats(values: Any) -> Array:
    return np.asarray(values, dtype=np.float64)


def chunks(rows: int, width: int, cells: int = CHUNK_CELLS) -> Iterator[slice]:
    """Slices over `rows`, sized so that a slice times `width` holds about `cells` numbers."""
    step = max(cells // max(width, 1), 1)
    for start in range(0, rows, step):
        yield slice(start, min(start + step, rows))


def concatenated(parts: Sequence[_Rows]) -> _Rows:
    """One dataclass whose arrays hold the rows of all the parts. Other fields are the first's."""
    fields = vars(parts[0])
    arrays = [name for name, value in fields.items() if isinstance(value, np.ndarray)]
    joined = {name: np.concatenate([vars(part)[name] for part in parts]) for name in arrays}
    return type(parts[0])(**fields | joined)


def root_mean_square(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def spread(values: Array) -> Array:
    """A positive scale for each column: its standard deviation, or its size if it is constant."""
    size = np.abs(values).max(axis=0)
    std = values.std(axis=0)
    varies = std > ROUNDING * size
    return floats(np.where(varies, std, np.where(size > 0, size, 1.0)))


def draw_seed(rng: np.random.Generator) -> int:
    """A seed that scikit-learn and LightGBM accept."""
    return int(rng.integers(2**31 - 1))


def skewness(values: Array) -> float:
    return float(np.mean(((values - values.mean()) / spread(values)) ** 3))
