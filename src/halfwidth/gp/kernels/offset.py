"""A random intercept: an offset that the rows of one group share."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.gp.kernels.base import Block, Blocks
from halfwidth.gp.kernels.leaf import Bounds, Columns, Fixed, Leaf


@dataclass(eq=False, repr=False)
class GroupOffset(Leaf):
    """amplitude² between rows that agree in the first of `columns`, and 0 between others."""

    _settings = ("amplitude",)

    amplitude: Any = None
    _: KW_ONLY
    columns: Columns = None
    fixed: Fixed = ()
    bounds: Bounds = None

    def _blocks(self, A: Array, B: Array) -> Blocks:
        a, b = self._active_columns(A)[:, :1], self._active_columns(B)[:, 0]

        def block(rows: slice, columns: slice) -> Block:
            K = (a[rows] == b[columns]) * self.amplitude**2
            return K, lambda W: self._gradient(amplitude=2 * np.einsum("ij,ij->", W, K))

        return block
