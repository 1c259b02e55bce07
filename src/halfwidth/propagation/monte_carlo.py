"""Quasi-random draws of the true inputs, with the whole distribution kept."""

from dataclasses import replace

import numpy as np

from halfwidth.core import reshaping
from halfwidth.core.arrays import Array, chunks, concatenated
from halfwidth.core.distributions import Distribution
from halfwidth.propagation.points import one_at_a_time
from halfwidth.propagation.result import Moments
from halfwidth.propagation.subject import Subject, own_variances

_CELLS = 1 << 18


def monte_carlo(subject: Subject, standard: Array) -> tuple[Moments, Distribution]:
    """All rows use the same `standard` normal points, so a row depends on no other."""
    draws, moments, mixtures = len(standard), [], []
    for rows in chunks(len(subject), draws * max(subject.table.shape[1], 8), _CELLS):
        part = subject.take(rows)
        at = part.predict(part.errors.offsets(standard))
        means, own = at.mean.reshape(-1, draws), own_variances(at).reshape(-1, draws, 2)
        # Measured from one draw, so that an input without effect adds exactly nothing.
        found = Moments(
            means.mean(axis=1), own.mean(axis=1), (means - means[:, :1]).var(axis=1), means
        )
        moments.append(replace(found, alone=one_at_a_time(part)))
        mixtures.append(reshaping.pooled(at._distribution, draws))
    return concatenated(moments), reshaping.joined(mixtures, np.arange(len(subject)))
