"""Linear relations that the training rows obey."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw

DENSITIES = np.array([3150, 1000, 2650, 2300])


def shares(rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(100 * rng.dirichlet([4, 3, 2], rows), columns=["oil", "wax", "resin"])
    return table.assign(heat=rng.uniform(300, 500, rows))


def masses(rows, seed=0):
    """They fill a cubic metre, but for half a percent of air."""
    rng = np.random.default_rng(seed)
    volumes = rng.dirichlet([6, 8, 25, 5], rows) * rng.normal(1, 0.005, (rows, 1))
    return pd.DataFrame(volumes * DENSITIES, columns=["cement", "water", "sand", "ash"])


@pytest.mark.parametrize(("rows", "decimals"), [(12, 12), (200, 12), (40, 1)])
def test_shares_that_sum_to_100_are_found_and_a_row_that_breaks_the_sum_is_named(rows, decimals):
    domain = hw.Domain().fit(shares(rows).round(decimals))
    assert domain.relations_ == ["oil + wax + resin = 100"]
    (reason,) = domain.explain(pd.DataFrame([[46, 35, 23, 400]], columns=shares(1).columns))
    assert reason == "oil + wax + resin is 104, but in the data it is always 100"


def test_masses_that_nearly_fill_a_volume_flag_an_overfull_mix_and_few_real_ones():
    domain, new = hw.Domain().fit(masses(100)), masses(1000, seed=1)
    assert np.mean(["*" in reason for reason in domain.explain(new)]) <= 0.02
    (reason,) = domain.explain(1.07 * new.mean().to_frame().T)
    assert all(name in reason for name in new)
    (relation,) = domain._relations
    per_volume = relation.weights * DENSITIES
    np.testing.assert_allclose(per_volume, per_volume.mean(), rtol=0.05)


def test_a_slip_text_and_gaps_do_not_hide_a_relation():
    table = shares(60).assign(site=["north", "south"] * 30)
    table.loc[3, "oil"] += 9
    table.loc[[5, 9], "wax"] = np.nan
    domain = hw.Domain().fit(table)
    assert domain.relations_ == ["oil + wax + resin = 100"]
    assert np.flatnonzero(~domain.contains(table)).tolist() == [3]


def test_two_mixtures_in_one_table_give_two_relations():
    rng = np.random.default_rng(1)
    table = shares(80).join(pd.DataFrame(rng.dirichlet([2, 2], 80), columns=["air", "argon"]))
    assert sorted(hw.Domain().fit(table).relations_) == [
        "air + argon = 1",
        "oil + wax + resin = 100",
    ]


@pytest.mark.parametrize(("rows", "width"), [(3, 2), (6, 5), (8, 6), (12, 8), (30, 10), (9, 30)])
def test_independent_inputs_seldom_show_a_relation_however_few_the_rows(rows, width):
    tables = (np.random.default_rng(seed).random((rows, width)) for seed in range(100))
    assert sum(bool(hw.Domain().fit(table).relations_) for table in tables) <= 1


def test_a_factorial_grid_has_no_relation():
    assert hw.Domain().fit(np.array(list(product([0, 1, 2], repeat=3)), float)).relations_ == []
