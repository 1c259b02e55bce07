"""Profiles and contours, against the model's own predictions and the truths that made the data."""

import math
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import plant

import halfwidth as hw
from halfwidth.storage.model_file import Bundle
from halfwidth.workflows.exploring.contours import contour
from halfwidth.workflows.exploring.explorer import Explorer
from halfwidth.workflows.exploring.importance import importance
from halfwidth.workflows.exploring.labels import Label, labels_of
from halfwidth.workflows.exploring.profiles import profile
from halfwidth.workflows.exploring.summary import summary
from halfwidth.workflows.predicting.batches import Asked

PLAIN = Asked(0.9, {})
PARTS = ["a", "b", "c", "d"]
EVEN = dict.fromkeys(PARTS, 0.25) | {"heat": 50.0}


def explored(X, y, model=None):
    with warnings.catch_warnings(action="ignore", category=hw.HalfwidthWarning):
        model = (model or hw.LeastSquares()).fit(X, pd.Series(y, name="y"))
    return Explorer.of(Bundle(model, hw.Domain().fit(X, inputs=model.inputs_)))


@pytest.fixture(scope="module")
def plain():
    return explored(*plant(60), hw.LeastSquares(2))


@pytest.fixture(scope="module")
def blend():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.dirichlet([2] * 4, 80), columns=PARTS).assign(heat=rng.uniform(0, 99, 80))
    return explored(X, X @ [10, 20, 30, 40, 0.1] + rng.normal(0, 0.1, 80))


def parts(found):
    return [found.row[name] for name in PARTS]


def test_every_point_of_a_curve_is_the_models_prediction_there(plain):
    found, bundle = profile(plain, plain.start, PLAIN), plain.bundle
    for name, curve in zip(plain.names, found.curves, strict=True):
        assert plain.start[name] in curve.values
        rows = pd.DataFrame([plain.start | {name: value} for value in curve.values])
        band = curve.predictions.targets["y"]
        np.testing.assert_allclose(
            np.transpose([band.lower, band.upper]), bundle.model.predict_interval(rows)
        )
        assert curve.predictions.in_domain == bundle.domain.contains(rows).tolist()
        assert {True, False} == {*curve.predictions.in_domain}


@pytest.mark.parametrize("share", [0, 0.2, 0.55, 0.95, 1.4, -0.05])
@pytest.mark.parametrize("held", [[], ["d"], ["b", "c", "d"]])
def test_a_slid_part_keeps_the_sum_and_leaves_no_part_negative(blend, share, held):
    found = profile(blend, EVEN | {"a": share}, PLAIN, moved=["a"], held=held)
    assert sum(parts(found)) == pytest.approx(1, abs=1e-12)
    assert min(parts(found)) >= 0
    assert all(found.row[name] == EVEN[name] for name in ("heat", *held))
    room = 1 - 0.25 * len(held)
    assert found.row["a"] == (room if len(held) == 3 else np.clip(share, 0, room))
    # No share is 1.11022e-16, or 0.30000000000000004.
    assert parts(found) == [round(own, 4) for own in parts(found)]
    assert not found.imbalances


@pytest.mark.parametrize("recipe", [(0.1, 0.2, 0.3, 0.4), (0.7, 0.1, 0, 0.2)])
@pytest.mark.parametrize("kept", [[], PARTS], ids=["first", "after another"])
def test_a_recipe_that_is_typed_part_by_part_ends_as_typed(blend, recipe, kept):
    row, kept = EVEN, list(kept)
    for name, share in zip(PARTS, recipe, strict=True):
        found = profile(blend, row | {name: share}, PLAIN, moved=[name], change="typed", kept=kept)
        row, kept = found.row, [*kept, name]
        assert row[name] == share
    assert (tuple(parts(found)), found.imbalances) == (recipe, [])


@pytest.mark.parametrize("share", [1.5, -0.1])
def test_a_typed_share_that_cannot_be_is_left_and_named(blend, share):
    found = profile(blend, EVEN | {"a": share}, PLAIN, moved=["a"], change="typed")
    assert found.row == EVEN | {"a": share}
    [imbalance] = found.imbalances
    assert (imbalance.inputs, imbalance.value, imbalance.expected) == (PARTS, share + 0.75, 1)
    assert found.here.in_domain == [False]
    curve = found.curves[1]
    here = curve.predictions.targets["y"].mean[curve.values == 0.25]
    assert here == pytest.approx(found.here.targets["y"].mean)


def test_a_recipe_is_rescaled_in_its_own_proportions(blend):
    row = EVEN | dict(zip(PARTS, [1, 2, 3, 4], strict=True))
    assert parts(profile(blend, row, PLAIN, change="rescaled")) == [0.1, 0.2, 0.3, 0.4]
    with pytest.raises(hw.HalfwidthError, match="Release one"):
        profile(blend, row, PLAIN, change="rescaled", held=["d"])


def test_a_category_takes_its_properties_along_and_every_level_is_listed():
    rng, levels = np.random.default_rng(0), [f"solvent {k}" for k in range(40)]
    boiling = dict(zip(levels, rng.uniform(40, 160, 40), strict=True))
    X = pd.DataFrame({"solvent": levels * 3, "heat": rng.uniform(size=120)})
    X["boils"] = X["solvent"].map(boiling)
    explorer = explored(X, X["boils"] + rng.normal(size=120))
    found = profile(explorer, explorer.start | {"solvent": "solvent 7"}, PLAIN, moved=["solvent"])
    assert found.row["boils"] == boiling["solvent 7"]
    assert found.curves[0].predictions.in_domain == [True] * 40
    expected = [boiling[name] for name in explorer.controls[0].categories]
    np.testing.assert_allclose(found.curves[0].predictions.targets["y"].mean, expected, atol=3)


def test_a_ratio_and_its_parts_follow_each_other():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"water": rng.uniform(120, 240, 60), "cement": rng.uniform(150, 500, 60)})
    X["ratio"] = X["water"] / X["cement"]
    explorer, row = explored(X, -40 * X["ratio"]), {"water": 180, "cement": 400, "ratio": 0.6}
    assert profile(explorer, row, PLAIN, moved=["cement"]).row["ratio"] == 0.45
    assert profile(explorer, row, PLAIN, moved=["ratio"]).row["water"] == 240


def test_a_negative_age_is_outside_however_wide_the_range():
    X = pd.DataFrame({"age": np.linspace(1, 365, 50)})
    found = profile(explored(X, X["age"]), {"age": -15}, PLAIN)
    assert (found.here.in_domain, found.note[:10]) == ([False], "age is -15")


def test_dates_are_iso_text_and_move_by_whole_days():
    X = pd.DataFrame({"made": pd.date_range("2024-05-01", periods=30, freq="2D")})
    explorer = explored(X, np.arange(30.0))
    found = profile(explorer, {"made": "2024-05-21"}, PLAIN)
    assert (found.row, explorer.controls[0].step) == ({"made": "2024-05-21T00:00:00"}, 86_400)
    assert found.here.targets["y"].mean == pytest.approx([10])
    assert "2031-01-01, but the data" in profile(explorer, {"made": "2031-01-01"}, PLAIN).note


def test_a_known_block_gives_its_own_offset():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"heat": rng.uniform(size=48), "day": np.arange(48) // 8})
    y = X["heat"] + 3 * X["day"] + rng.normal(0, 0.1, 48)
    explorer = explored(X, y, hw.LeastSquares(inputs={"day": hw.Block()}))
    new, known = (profile(explorer, {"heat": 0.5}, PLAIN, blocks=b) for b in ({}, {"day": "5"}))
    means = [own.here.targets["y"].mean[0] for own in (new, known)]
    assert means == pytest.approx([8, 15.5], abs=0.15)
    with pytest.raises(hw.HalfwidthError, match='no block "9"'):
        profile(explorer, {"heat": 0.5}, PLAIN, blocks={"day": "9"})


def test_each_cell_of_a_contour_has_the_prediction_and_the_chance_of_its_place(plain):
    found = contour(plain, plain.start, ["dose", "heat"], Asked(0.9, {"y": (13, math.inf)}))
    dose, heat = np.meshgrid(found.x, found.y)
    rows = pd.DataFrame(plain.start | {"dose": dose.ravel(), "heat": heat.ravel()})
    expected, cells = plain.bundle.model.predict_dist(rows), found.cells.ravel()
    np.testing.assert_allclose(found.predictions.targets["y"].mean[cells], expected.mean)
    # Student's t, with the 50 degrees of freedom that a quadratic in three inputs leaves.
    scale = np.diff(expected.interval(0.9))[:, 0] / (2 * stats.t.ppf(0.95, 50))
    chances = stats.t.sf(13, 50, expected.mean, scale)
    np.testing.assert_allclose(found.predictions.chance[cells], chances, atol=1e-9)
    inside = plain.bundle.domain.contains(rows)
    assert found.predictions.chance[found.likeliest] == pytest.approx(chances[inside].max())
    assert not inside.all()


def test_a_contour_of_two_parts_has_no_cell_that_is_no_recipe(blend):
    found = contour(blend, EVEN, ["a", "b"], PLAIN, held=["d"])
    a, b = np.meshgrid(found.x, found.y)
    is_recipe = found.cells >= 0
    assert is_recipe[a + b < 0.749].all()
    assert not is_recipe[a + b > 0.76].any()
    truth = 10 * a + 20 * b + 30 * (0.75 - a - b) + 40 * 0.25 + 5
    means = found.predictions.targets["y"].mean[found.cells]
    np.testing.assert_allclose(means[is_recipe], truth[is_recipe], atol=0.2)
    with pytest.raises(hw.HalfwidthError, match="no other part is free"):
        contour(blend, EVEN, ["a", "b"], PLAIN, held=["c", "d"])


def test_a_triangle_shares_what_the_other_parts_leave(blend):
    found = contour(blend, EVEN, ["b", "a", "d"], PLAIN)
    b, a, d = found.settings
    np.testing.assert_allclose(a + b + d, 0.75)
    corners = [found.cells[-1, len(found.x) // 2], found.cells[0, 0], found.cells[0, -1]]
    np.testing.assert_allclose(np.array(found.settings)[:, corners], 0.75 * np.eye(3))
    truth = 10 * a + 20 * b + 30 * 0.25 + 40 * d + 5
    np.testing.assert_allclose(found.predictions.targets["y"].mean, truth, atol=0.2)


@pytest.mark.parametrize(
    ("axes", "message"),
    [(["a", "a"], "different"), (["a", "b", "heat"], "one mixture"), (["a", "z"], 'no input "z"')],
)
def test_axes_that_make_no_plane_are_refused(blend, axes, message):
    with pytest.raises(hw.HalfwidthError, match=message):
        contour(blend, EVEN, axes, PLAIN)


def test_what_matters_is_each_inputs_share_of_a_plane():
    X = pd.DataFrame(np.random.default_rng(0).uniform(size=(300, 3)), columns=["u", "v", "w"])
    found = importance(explored(X, X @ [3, 1, 0] + np.resize([0.01, -0.01], 300)).bundle, "y")
    assert found["importance"]["input"].tolist() == ["u", "v", "w"]
    assert found["importance"]["total"].tolist() == pytest.approx([0.9, 0.1, 0], abs=0.03)


def test_a_unit_is_parted_from_its_name_however_long_that_is():
    names = ["Cement (component 1)(kg in a m^3 mixture)", "k (W/(m K))", "T (°C)", "T (K)", "y (2)"]
    found = labels_of(
        [*names, "mass", "cure"], Bundle(None, units={"mass": "g", "cure": "h:mm:ss"})
    )
    assert found == [
        Label("Cement (component 1)", "kg in a m^3 mixture"),
        Label("k", "W/(m K)"),
        Label("T (°C)", ""),
        Label("T (K)", ""),
        Label("y (2)", ""),
        Label("mass", "g"),
        Label("cure", "s"),
    ]


def test_a_curve_has_a_gap_where_its_equation_has_no_value():
    X = pd.DataFrame({"conc": np.linspace(0.1, 5, 30), "heat": np.resize([20.0, 30.5, 40], 30)})
    law = hw.Equation("a + b * log(conc) + c * heat", discrepancy=False)
    explorer = explored(X, 3 * np.log(X["conc"]) + np.resize([0.01, -0.01], 30), law)
    found = profile(explorer, {"conc": 0, "heat": 30}, Asked(0.9, {"y": (1, math.inf)}))
    assert (found.note, found.here.in_domain) == ("the equation has no value here", [False])
    conc, means = found.curves[0].values, found.curves[0].predictions.targets["y"].mean
    assert np.isnan([means[0], *found.here.chance]).all()
    np.testing.assert_allclose(means[1:], 3 * np.log(conc[1:]), atol=0.02)


@pytest.mark.filterwarnings("ignore:Only 10 real rows")
def test_a_model_with_another_source_is_explored_for_the_real_one():
    heat = np.linspace(0, 1, 30)
    X = pd.DataFrame({"heat": [*heat[::3], *heat], "origin": ["lab"] * 10 + ["sim"] * 30})
    y = np.random.default_rng(0).normal(4 * X["heat"] + 10 * (X["origin"] == "sim"), 0.05)
    model = hw.Surrogate(quick=True, inputs={"origin": hw.Source(real="lab")}, random_state=0)
    explorer = Explorer.of(Bundle(model.fit(X, pd.Series(y, name="y")), model.domain_))
    assert summary(explorer)["notes"] == ['The predictions are for runs whose origin is "lab".']
    here = profile(explorer, {"heat": 0.5}, PLAIN).here
    assert here.targets["y"].mean == pytest.approx([2], abs=0.2)


def test_inputs_are_ranked_by_how_far_they_move_the_prediction(blend):
    assert summary(blend)["by_swing"][:2] in (["a", "d"], ["d", "a"])
