"""Variances as shares of the whole, with intervals.

With independent inputs these are Sobol's (1993) indices. With dependent ones the effects overlap,
so the whole is taken as the sum of its parts, and the shares still add up to 1.
"""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, floats
from halfwidth.effects import parts
from halfwidth.effects.dependence import Dependence
from halfwidth.effects.parts import Effect, Part

# A judgement: below this share nothing is called important, however sure the model is of it.
_LEAST_SHARE = 0.002
_MOST_PAIRED = 12  # a budget of time: the inputs among which pairs are sought


def decompose(
    effects: Sequence[Effect], dependence: Dependence, labels: Sequence[str], level: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The frames `importance`, in the order of the inputs, and `interactions`."""
    by_input = {effect.sweep.j: effect for effect in effects}
    alone = {j: effect.alone() for j, effect in by_input.items()}
    factors = _factors(alone, dependence)
    alone = {j: part.times(factors[j]) for j, part in alone.items()}
    joint = {j: effect.joint().times(factors[j]) for j, effect in by_input.items()}
    # Each interaction is counted once by every input in it.
    counted = _counted(by_input, joint, dependence)
    everything = [*alone.values(), *(part.times(1 / counted) for part in joint.values())]
    whole = _summed(everything)
    rows = []
    for j in range(len(labels)):
        if j not in by_input:
            rows.append([0.0] * 6 + [False])
            continue
        total = _summed([alone[j], joint[j]])
        ends = floats([_share(part, whole, level) for part in (alone[j], total)])
        if len(tied := dependence.tied_to(j)):  # Any one of them could be the cause of it all.
            ends[:, 1:] = (ends[:, 1:] * [0, 1 + len(tied)]).clip(0, 1)
        is_important = total.is_real and ends[1, 0] >= _LEAST_SHARE * factors[j]
        ends[:, 1] *= is_important
        rows.append([*ends.ravel(), bool(is_important)])
    columns = ["share", "lower", "upper", "total", "total_lower", "total_upper", "important"]
    importance = pd.DataFrame(rows, pd.Index(labels, name="input"), columns)
    leading, found = sorted(joint, key=lambda j: -joint[j].variance)[:_MOST_PAIRED], []
    for j, k in itertools.combinations(sorted(leading), 2):
        if dependence.ties[j] != dependence.ties[k]:
            part = parts.pair(by_input[j], by_input[k], dependence, (joint[j], joint[k]))
            share, low, high = _share(part.times(factors[j] * factors[k]), whole, level)
            is_important = part.is_real and share >= _LEAST_SHARE and rows[j][-1] and rows[k][-1]
            found.append([labels[j], labels[k], share, low * is_important, high, is_important])
    pairs = pd.DataFrame(found, columns=["first", "second", *columns[:3], "important"])
    pairs = pairs.astype(dict.fromkeys(columns[:3], float))
    return importance, pairs.set_index(["first", "second"])


def _factors(alone: Mapping[int, Part], dependence: Dependence) -> dict[int, float]:
    """Inputs that move together would each claim the same variation, so they split it."""
    found, in_relation = {}, (dependence.relations != 0).any(axis=0)
    for j in alone:
        sizes = [alone[k].variance for k in (j, *dependence.tied_to(j).tolist()) if k in alone]
        found[j] = max(sizes) / sum(sizes) if sum(sizes) else 1.0
        if in_relation[j]:
            found[j] *= 1 - len(dependence.relations) / in_relation.sum()
    return found


def _counted(
    effects: Mapping[int, Effect], joint: Mapping[int, Part], dependence: Dependence
) -> float:
    """How many inputs take part in an interaction, on average: at least 2.

    It is their summed variance over that which the single curves leave unexplained.
    """
    sizes = floats([part.variance for part in joint.values()])
    if len(sizes) < 3 or not sizes.any():
        return 2.0
    curves = {
        j: np.interp(dependence.values[:, j], e.sweep.grid, e.curve) for j, e in effects.items()
    }
    additive, left = np.sum(list(curves.values()), axis=0), []
    for j, effect in effects.items():
        sweep = effect.sweep
        rest = effect.values - effect.curve - (additive - curves[j])[sweep.rows, None]
        weights = sweep.cell_weights
        left.append(((rest - (rest * weights).sum() / (weights.sum() or 1)) ** 2 * weights).sum())
    unexplained = max(float(np.average(left, weights=sizes)), sizes.max())
    return max(float(sizes.sum() / unexplained), 2.0)


def _summed(every: Sequence[Part]) -> Part:
    low, high = (np.sum([getattr(part, end) for part in every], axis=0) for end in ("low", "high"))
    return Part(sum(part.variance for part in every), low, high, any(p.is_real for p in every))


def _share(part: Part, whole: Part, level: float) -> tuple[float, float, float]:
    """A share is lowest where the others are highest, and the other way round."""

    def ratio(own: Array, others: Array) -> Array:
        return floats(own / (own + others.clip(0)).clip(1e-300))

    share, tail = min(part.variance / (whole.variance or 1), 1.0), (1 - level) / 2
    low = np.quantile(ratio(part.low, whole.high - part.high), tail)
    high = np.quantile(ratio(part.high, whole.low - part.low), 1 - tail)
    return share, min(float(low), share), max(float(high), share)
