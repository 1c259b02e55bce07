"""Whether a batch as a whole is drawn like the training rows. It needs no measurements."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from halfwidth.core import splits
from halfwidth.core.arrays import Array, Index, Mask, floats
from halfwidth.core.encoding import Encoding
from halfwidth.core.frames import Column, gaps

_MOST_ROWS = 1000
_FEWEST_ROWS = 10
_FALSE_ALARMS = 0.01
# With many rows any difference is significant, so it must also be of some size.
_LEAST_AUC, _LEAST_GAP = 0.6, 0.15


@dataclass(frozen=True)
class Shift:
    """How a batch compares with the training rows.

    Attributes:
        detected: Whether it differs beyond chance (1%), and by enough to matter.
        auc: How well a classifier tells its rows from training rows, on rows that it has not
            seen: 0.5 is not at all, and 1 is always. With under 10 groups nothing is tested.
        columns: The inputs that differ, most clearly first. Empty unless `detected`.
        p_value: The chance of a difference this clear in a batch drawn like the training rows.
    """

    detected: bool
    auc: float
    columns: tuple[str, ...]
    p_value: float


@dataclass(frozen=True, eq=False)
class Reference:
    """One row from each of many training groups.

    `group_columns` lists the columns that tell the groups apart, and so find those of a batch.
    """

    table: list[Column]
    group_columns: list[int]

    @classmethod
    def learn(cls, table: Sequence[Column], groups: Index) -> "Reference":
        first = np.unique(groups, return_index=True)[1]
        shared = [j for j, c in enumerate(table) if _same(c, c[first[groups]]).all()]
        rows = _one_each(groups)
        kept = [column[rows] for column in table]
        named = shared and splits.identical_rows([kept[j] for j in shared]).max() > 0.8 * len(rows)
        reference = cls(kept, shared if named else list(range(len(table))))
        distinct = _one_each(reference.groups_of(kept))
        return cls([column[distinct] for column in kept], reference.group_columns)

    def groups_of(self, table: Sequence[Column]) -> Index:
        return splits.identical_rows([table[j] for j in self.group_columns])

    def compare(self, table: Sequence[Column], groups: Index, labels: Sequence[str]) -> Shift:
        """A test of each column alone, and a classifier for what they show only together."""
        rows, old = _one_each(groups), len(self.table[0])
        if min(len(rows), old) < _FEWEST_ROWS:
            return Shift(False, 0.5, (), 1.0)
        both = [np.append(a, b[rows]) for a, b in zip(self.table, table, strict=True)]
        is_new = np.arange(old + len(rows)) >= old
        encoded = [Encoding.learn([column]).encode([column]) for column in both]
        sizes, chances = floats([_largest_gap(part, is_new) for part in encoded]).T
        chances = 2 * len(both) * chances
        auc, chance, importance = _classify(encoded, is_new)
        alone = np.flatnonzero((chances < _FALSE_ALARMS) & (sizes > _LEAST_GAP))
        blamed = alone[np.argsort(-sizes[alone], kind="stable")]
        if not len(alone) and 2 * chance < _FALSE_ALARMS and auc > _LEAST_AUC:
            leading = np.argsort(-importance, kind="stable")[:3]
            blamed = leading[importance[leading] >= importance.mean()]
        p_value = float(min(2 * chance, chances.min(), 1))
        return Shift(bool(len(blamed)), auc, tuple(labels[j] for j in blamed), p_value)


def _same(a: Column, b: Column) -> Mask:
    return np.asarray((a == b) | (gaps(a) & gaps(b)))


def _one_each(groups: Index) -> Index:
    """Rows of one group resemble each other, which a test would take for a shift."""
    order = np.random.default_rng(0).permutation(len(groups))
    return order[np.sort(np.unique(groups[order], return_index=True)[1])[:_MOST_ROWS]]


def _largest_gap(encoded: Array, is_new: Mask) -> tuple[float, float]:
    """Kolmogorov and Smirnov's distance and its chance, over the numbers that encode a column."""
    found = stats.ks_2samp(encoded[is_new], encoded[~is_new], method="asymp")
    return float(found.statistic.max()), float(found.pvalue.min()) * encoded.shape[1]


def _classify(encoded: Sequence[Array], is_new: Mask) -> tuple[float, float, Array]:
    """A random forest's out-of-bag AUC, its chance, and each column's importance."""
    from sklearn.ensemble import RandomForestClassifier

    # Ranks, because the forest works in single precision, where time stamps would all be equal.
    X = stats.rankdata(np.hstack(encoded), axis=0)
    forest = RandomForestClassifier(64, min_samples_leaf=4, oob_score=True, random_state=0)
    ranks = stats.rankdata(forest.fit(X, is_new).oob_decision_function_[:, 1])
    new, old = int(is_new.sum()), int((~is_new).sum())
    auc = float(ranks[is_new].mean() - (new + 1) / 2) / old
    # Each row's score depends on the others' labels, which doubles Mann and Whitney's variance.
    chance = float(special.ndtr((0.5 - auc) / np.sqrt((new + old + 1) / (6 * new * old))))
    owner = np.repeat(np.arange(len(encoded)), [part.shape[1] for part in encoded])
    return auc, chance, floats(np.bincount(owner, forest.feature_importances_))
