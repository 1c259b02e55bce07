"""What every kind of input must do, and that each layer reads the kinds that `fit` settled."""

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw
from halfwidth.data.inputs import Described
from halfwidth.data.kinds import KINDS, recognised
from halfwidth.data.kinds.block import Block
from halfwidth.data.kinds.source import Source

_DAYS = np.array([3, 1, np.nan, 8, 5, 1])
# Each has a gap in its third row. A new kind is tested by being listed here.
EXAMPLES = {
    "number": pd.Series(_DAYS / 4),
    "text": pd.Series(["oak", "ash", None, "elm", "oak", "ash"]),
    "molecule": pd.Series(["c1ccccc1O", "CC(C)=O", None, "CC(C)Cl", "CC(=O)O", "CC(C)=O"]),
    "date": pd.Series(pd.Timestamp("2024-05-01", tz="Europe/Oslo") + pd.to_timedelta(_DAYS, "D")),
    "duration": pd.Series(pd.to_timedelta(_DAYS, "h")),
}


@pytest.fixture(
    params=[kind for kind in KINDS if kind not in (Block, Source)], ids=lambda kind: kind.name
)
def case(request):
    series = EXAMPLES[request.param.name]
    [(kind, column)] = Described.learn(series.to_frame("x"))
    assert type(kind) is type(recognised(series)) is request.param
    return kind, column, series


def test_codes_lead_back_to_the_users_own_cells(case):
    kind, column, series = case
    back = pd.Series(kind.cells(kind.codes(column), series))
    assert back.dropna().tolist() == series.dropna().tolist()
    assert back.isna().tolist() == series.isna().tolist()


def test_features_are_finite_and_equal_only_for_equal_values(case):
    kind, column, _ = case
    features = np.column_stack(kind.encode(column)).astype(float)
    assert features.shape == (6, kind.width)
    assert np.isfinite(features).all()
    assert (features[1] == features[5]).all()
    assert (features[1] != features[3]).any()
    assert kind.had_gaps
    # Where training rows had no molecule, an empty cell is known to mean that.
    unknown = [] if isinstance(kind, hw.Molecule) else [2]
    assert np.flatnonzero(kind.is_unknown(column)).tolist() == unknown


def test_distance_is_zero_only_to_an_equal_value(case):
    kind, column, _ = case
    assert np.flatnonzero(kind.distance(column, column[1]) == 0).tolist() == [1, 5]


def test_draws_span_the_data_and_stay_inside(case):
    kind, _, _ = case
    codes = kind.draw(np.arange(1000) / 1000, *kind.ends)
    drawn = kind.read(pd.Series(kind.cells(codes)), "x")
    assert not kind.is_outside(drawn, 1e-6).any()
    assert np.ptp(codes) == pytest.approx(np.ptp(kind.ends), rel=0.002)


def test_a_value_that_the_data_lack_is_outside_and_is_shown(case):
    kind, column, _ = case
    fewer = kind.settled(np.delete(column, 3))
    assert np.flatnonzero(fewer.is_outside(column)).tolist() == [3]
    assert fewer.show_outside(column[3]).startswith(fewer.show(column[3]))


def test_a_typed_value_is_read_like_a_cell(case):
    kind, column, series = case
    assert kind.typed(series[0], "x") == column[0]


def test_the_matrix_is_one_hot_by_frequency_with_medians_in_the_gaps():
    table = pd.DataFrame({"wood": ["b", "c", "c", None, "a"], "load": [1, np.nan, 2, 9, 4]})
    expected = [
        [0, 0, 1, 0, 1, 0],
        [1, 0, 0, 0, 3, 1],
        [1, 0, 0, 0, 2, 0],
        [0, 0, 0, 1, 9, 0],
        [0, 1, 0, 0, 4, 0],
    ]
    assert Described.learn(table).matrix.tolist() == expected


@pytest.fixture(scope="module")
def runs():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "heat": rng.uniform(300, 500, 40),
            "lot": pd.Categorical(rng.choice([7, 12, 30], 40)),
            "day": pd.Timestamp("2024-05-01") + pd.to_timedelta(rng.integers(0, 30, 40), "D"),
            "cure": pd.to_timedelta(rng.integers(1, 9, 40), "h"),
        }
    )
    y = X["heat"] / 100 + 2 * (X["lot"] == 12) + 0.1 * rng.normal(size=40)
    return X, y.rename("y")


@pytest.mark.parametrize(
    "model", [hw.LeastSquares(), hw.Surrogate(quick=True), hw.Recalibrated(hw.LeastSquares())]
)
def test_inputs_are_settled_at_the_fit_and_kept_in_the_file(model, runs, tmp_path):
    inputs = model.fit(*runs).inputs_
    assert [type(kind) for kind in inputs.values()] == [
        hw.Number,
        hw.Category,
        hw.Date,
        hw.Duration,
    ]
    assert inputs["lot"].levels == ["12", "30", "7"]
    assert (inputs["heat"].low, inputs["heat"].high) == (runs[0].heat.min(), runs[0].heat.max())
    hw.save(model, tmp_path / "model.hw")
    assert hw.load(tmp_path / "model.hw").inputs_ == inputs


def test_a_category_that_comes_back_as_numbers_stays_one_in_every_layer(runs):
    X, y = runs
    model, plain = hw.LeastSquares().fit(X, y), X.astype({"lot": int})
    np.testing.assert_array_equal(model.predict(plain), model.predict(X))
    assert sorted(hw.sensitivity(model, plain).effects["lot"]["value"]) == [7, 12, 30]
    best = hw.optimize(model, hw.Goal(maximize="y"), hw.Space(plain))
    assert best["lot"].iloc[0] == "12"
    with pytest.raises(hw.HalfwidthError, match='"lot" holds text'):
        hw.propagate(model, plain, {"lot": 1})


def test_a_model_from_the_library_knows_its_dates_in_recipes_and_in_reasons(runs):
    X, y = runs
    model = hw.Surrogate(quick=True, random_state=0).fit(X, y)
    assert (hw.optimize(model, hw.Goal(maximize="y"), n=2)["day"] == X["day"].max()).all()
    [reason] = model.domain_.explain(X[:1].assign(day=pd.Timestamp("2025-01-01")))
    assert reason.startswith("day is 2025-01-01, but the data cover 2024-05-0")
