from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import halfwidth as hw
from halfwidth.conformal import threshold


def test_known_values():
    assert threshold(range(1, 8), 0.8) == 7
    assert threshold(range(1, 75), 0.68) == 51
    assert threshold([1, 2, 3, 4], 0.8, [1, 1, 1, 1], test_weight=0.25) == 4


def test_too_few_scores_give_infinity_and_say_how_many_are_needed():
    with pytest.warns(hw.HalfwidthWarning, match="needs 9 calibration rows"):
        assert threshold(range(1, 9), 0.9) == np.inf
    with pytest.warns(hw.HalfwidthWarning, match="needs 9 calibration groups"):
        assert threshold(range(80), 0.9, groups=np.arange(80) // 10) == np.inf
    with pytest.warns(hw.HalfwidthWarning, match="outweighs"):
        assert threshold([1, 2, 3, 4], 0.8, [1, 1, 1, 1], test_weight=6) == np.inf


@pytest.mark.filterwarnings("ignore::halfwidth.HalfwidthWarning")
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 12)), max_size=40), st.integers(1, 99))
def test_equals_exact_fractions_with_ties_and_unequal_groups(rows, percent):
    scores, groups = [s for s, _ in rows], [g for _, g in rows]
    mass = [Fraction(1, (len(set(groups)) + 1) * groups.count(g)) for g in groups]
    enough = [
        v
        for v in scores
        if sum(m for s, m in zip(scores, mass, strict=True) if s <= v) >= Fraction(percent, 100)
    ]
    assert threshold(scores, percent / 100, groups=groups) == min(enough, default=np.inf)


def test_a_missing_score_is_named():
    with pytest.raises(hw.HalfwidthError, match="scores, row 1"):
        threshold([1, np.nan, 3], 0.5)
