"""Keeping exact relations, such as a mixture's sum, when one input is changed."""

from collections.abc import Sequence

import numpy as np

from halfwidth.core.arrays import Array, Mask, floats
from halfwidth.domain.relations import Relation


def balanced(
    points: Array, moved: int, free: Mask, relations: Sequence[Relation], low: Array, high: Array
) -> Array:
    """The rows of `points`, with the `free` inputs changed so that the relations hold again.

    Each gives way in proportion to how far it is above its least value, as in Piepel's (1982)
    direction. They stay within the data's range `low` to `high` while they can, and after that an
    amount stays at or above 0. If that is not enough either, the `moved` input gives way too.
    """
    weights, constants = (
        np.zeros((len(relations), len(low))),
        floats([r.usual[0] for r in relations]),
    )
    for row, relation in zip(weights, relations, strict=True):
        row[relation.columns] = relation.weights
    used, points = weights.any(axis=0), points.copy()
    weights, span, own = weights[:, used], (high - low)[used], points[:, used]
    is_moved, floor = (np.arange(len(low)) == moved)[used], np.where(low >= 0, 0, -np.inf)[used]
    others, ceiling = free[used] & ~is_moved, np.full(len(span), np.inf)
    own = np.where(is_moved, np.maximum(own, floor), own)
    for movable, least, most in (
        (others, low[used], high[used]),
        (others, floor, ceiling),
        (is_moved, floor, ceiling),
    ):
        ease = movable * (np.abs(own - low[used]) + 1e-9 * span)
        least, most = np.minimum(least, own), np.maximum(most, own)
        # Each pass either restores the relations, or brings one more input to a bound.
        for _ in range(movable.sum()):
            missing = constants - own @ weights.T
            if not (np.abs(missing) > 1e-12 * np.abs(weights) @ span).any():
                break
            pushes = (
                np.linalg.pinv((weights * ease[:, None]) @ weights.T, 1e-14) @ missing[..., None]
            )
            wanted = own + ease * (pushes[..., 0] @ weights)
            own = wanted.clip(least, most)
            ease = ease * (own == wanted)
    points[:, used] = own
    return points
