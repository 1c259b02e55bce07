import numpy as np
import pandas as pd
import pytest
from support import plant

import halfwidth as hw
from halfwidth.domain.neighbours import nearest_beyond

X = plant(300)[0].assign(fluorine=0.0, supplier=["north", "south"] * 150)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"heat": 400_000}, "heat is 4e+05, but the data cover 3"),
        ({"fluorine": 1e-6}, "fluorine is 1e-06, but in the data it is always 0"),
        ({"supplier": "west"}, 'supplier is "west"'),
        ({"dose": np.nan}, "dose is empty"),
    ],
)
def test_a_row_outside_is_flagged_with_its_cause(change, cause):
    domain, rows = hw.Domain().fit(X), pd.concat([X[:1], X[:1].assign(**change)]).iloc[:, ::-1]
    assert domain.contains(rows).tolist() == [True, False]
    assert domain.explain(rows)[0] == ""
    assert domain.explain(rows)[1].startswith(cause)


def test_a_row_inside_every_range_can_be_far_from_the_data():
    rng = np.random.default_rng(0)
    a = rng.normal(size=400)
    frame = pd.DataFrame({"a": a, "b": a + 0.45 * rng.normal(size=400), "c": rng.normal(size=400)})
    (reason,) = hw.Domain().fit(frame).explain([[2, -2, 0]])
    assert reason.endswith(("a and b", "b and a"))


@pytest.mark.parametrize(("rows", "most"), [(100, 0.1), (500, 0.05)])
@pytest.mark.parametrize("law", ["normal", "uniform", "exponential"])
def test_ordinary_new_rows_are_seldom_flagged(rows, most, law):
    draw = getattr(np.random.default_rng(0), law)
    inside = [hw.Domain().fit(draw(size=(rows, 8))).contains(draw(size=(300, 8))) for _ in range(8)]
    assert 1 - np.mean(inside) < most


def test_a_concrete_mix_with_too_little_water_is_outside(data_dir):
    mixes = hw.read_table(data_dir / "Concrete_Data.xls").iloc[:, :8]
    (reason,) = hw.Domain().fit(mixes).explain([[540, 0, 0, 130, 10, 1040, 676, 28]])
    assert reason == "the ratio of Water to Cement is 0.241, but the data cover 0.267 to 1.88"


def batch(seed, rows=150):
    return plant(rows, seed)[0].assign(fluorine=0.0, supplier=["north", "south"] * (rows // 2))


def test_a_batch_of_ordinary_rows_can_be_shifted_as_a_whole():
    domain, rows = hw.Domain().fit(X), batch(1).query("heat > 400")
    assert domain.contains(rows).mean() > 0.95
    found = domain.shift(rows)
    assert (found.detected, found.columns) == (True, ("heat",))
    assert found.auc > 0.65
    assert domain.shift(batch(2).assign(supplier="north")).columns == ("supplier",)


def test_a_changed_relation_is_found_though_no_column_has_moved():
    rows = batch(1, 300)
    found = hw.Domain().fit(X).shift(rows.assign(dose=(rows["heat"] - 300) / 2e5))
    assert set(found.columns) == {"heat", "dose"}


def test_ordinary_batches_are_left_in_peace_also_when_their_rows_come_in_groups():
    def mixes(seed, count):
        rows = batch(seed, count).loc[np.repeat(np.arange(count), 4)]
        return rows.assign(age=np.tile([3, 7, 28, 90], count))

    domain = hw.Domain().fit(mixes(0, 200), groups=np.repeat(np.arange(200), 4))
    assert not any(domain.shift(mixes(seed, 30)).detected for seed in range(1, 16))
    assert not domain.shift(mixes(1, 30)[:3].assign(heat=900)).detected


def test_the_search_that_stops_early_is_exact_beyond_its_limit():
    A, B = np.random.default_rng(0).normal(size=(2, 300, 3))
    exact = np.linalg.norm(A[:, None] - B, axis=2).min(axis=1)
    found, at = nearest_beyond(A, B, 0.5)
    np.testing.assert_allclose(found, np.linalg.norm(A - B[at], axis=1))
    np.testing.assert_allclose(found[exact > 0.5], exact[exact > 0.5])
    assert (found[exact <= 0.5] <= 0.5).all()
