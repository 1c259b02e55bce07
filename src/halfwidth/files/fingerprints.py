"""One number for each row, by which a later check recognises rows that a model was trained on."""

import hashlib
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from halfwidth.core.tables import Column

Fingerprints: TypeAlias = NDArray[np.uint64]


def fingerprints(table: Sequence[Column]) -> Fingerprints:
    """Numbers count to nine digits, which survive being saved again by a spreadsheet."""
    texts = [[str(v) if c.dtype == object else f"{v + 0:.9g}" for v in c.tolist()] for c in table]
    rows = ("\0".join(row).encode() for row in zip(*texts, strict=True))
    return np.frombuffer(b"".join(hashlib.sha256(row).digest()[:8] for row in rows), dtype="<u8")
