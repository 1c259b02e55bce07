"""The combinations of constants that some rows determine, and those that they leave open."""

from dataclasses import dataclass

import numpy as np

from halfwidth.core.arrays import Array, Mask, floats

# On columns of unit length, a singular value below this is rounding. NIST's least is about 1e-5.
_SINGULAR = 1e-9
# A constant with more than this part in an open combination is not determined.
_PART = 1e-5


@dataclass(frozen=True, eq=False)
class Directions:
    """From the singular values of a Jacobian J, whose columns are first scaled to unit length.

    Attributes:
        root: J·root has orthonormal columns, so root·rootᵀ is the inverse of JᵀJ if it has one.
        null: J·null is 0.
        undetermined: The constants that have a part in `null`.
    """

    root: Array
    null: Array
    undetermined: Mask

    @classmethod
    def of(cls, slopes: Array) -> "Directions":
        lengths = np.linalg.norm(slopes, axis=0)
        has_effect, lengths = lengths > 0, np.where(lengths > 0, lengths, 1)
        count = len(lengths)
        triangle = np.linalg.qr(np.vstack([slopes / lengths, np.zeros((count, count))]), "r")
        _, sizes, axes = np.linalg.svd(triangle)
        kept = sizes > _SINGULAR
        root = axes[kept].T / sizes[kept] * (has_effect / lengths)[:, None]
        undetermined = np.linalg.norm(axes[~kept], axis=0) > _PART
        null = axes[~kept].T * (undetermined / lengths)[:, None]
        return cls(floats(root), floats(null), undetermined)

    @property
    def rank(self) -> int:
        return int(self.root.shape[1])
