import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import codes, coverage_tolerance, plant

import halfwidth as hw

pytestmark = pytest.mark.filterwarnings("ignore::halfwidth.HalfwidthWarning")


class Known:
    """A known function, which remembers every row that it is asked about."""

    def __init__(self, function):
        self.function, self.asked = function, []

    def predict(self, X):
        self.asked.append(X)
        return np.asarray(self.function(X), dtype=float)

    def rows(self):
        return pd.concat(self.asked)


def uniform(rows, columns, seed=0):
    values = np.random.default_rng(seed).uniform(size=(rows, len(columns)))
    return pd.DataFrame(values, columns=list(columns))


def ishigami(X):
    return np.sin(X["a"]) * (1 + 0.1 * X["c"] ** 4) + 7 * np.sin(X["b"]) ** 2


def test_the_default_model_finds_ishigamis_shares_from_300_rows():
    X = np.pi * (2 * uniform(300, "abc") - 1)
    found = hw.sensitivity(hw.Surrogate(random_state=0).fit(X, ishigami(X)), X)
    table = found.importance.sort_index()
    np.testing.assert_allclose(table["share"], [0.314, 0.442, 0], atol=0.05)
    np.testing.assert_allclose(table["total"], [0.558, 0.442, 0.244], atol=0.05)
    assert table["important"].all()
    assert found.interactions["important"].to_dict() == {
        ("a", "c"): True,
        ("a", "b"): False,
        ("b", "c"): False,
    }
    assert found.interactions["share"].iloc[0] == pytest.approx(0.244, abs=0.05)


def test_on_a_full_factorial_the_shares_are_those_of_the_analysis_of_variance():
    X = pd.DataFrame(itertools.product([-1, 1], [-1, 0, 1], "pq"), columns=list("abs"))
    model = Known(lambda X: 2 * X.a + 3 * X.b + X.a * X.b + (X.s == "q"))
    found, parts = hw.sensitivity(model, X), np.array([4, 6, 0.25, 2 / 3])
    shares = [*found.importance["share"].sort_index(), found.interactions["share"]["a", "b"]]
    np.testing.assert_allclose(shares, parts / parts.sum())
    assert found.effects["s"].set_index("value")["effect"].to_dict() == pytest.approx(
        {"p": -0.5, "q": 0.5}
    )
    assert codes(found) == ["no_effect_intervals"]
    assert found.importance[["lower", "upper", "important"]].isna().all(axis=None)


def test_three_inputs_that_act_only_together_each_have_the_whole_variation():
    X = pd.DataFrame(itertools.product([-1, 1], repeat=3), columns=list("abc"))
    table = hw.sensitivity(Known(lambda X: X.a * X.b * X.c), X).importance
    np.testing.assert_allclose(table[["share", "total"]], [[0, 1]] * 3, atol=1e-9)


def test_a_lines_effect_has_the_interval_of_its_coefficient():
    X, y = plant(40)
    model = hw.LeastSquares().fit(X, y)
    table, slope = hw.sensitivity(model, X).effects["heat"], model.coefficients().loc["heat"]
    distance = table["value"] - X["heat"].mean()
    np.testing.assert_allclose(table["effect"], slope["coefficient"] * distance)
    half = (slope["upper"] - slope["coefficient"]) * distance.abs()
    np.testing.assert_allclose(table["upper"] - table["effect"], half, rtol=0.1)


def test_intervals_cover_and_an_inert_input_is_seldom_called_important():
    covered, called, held = [], [], []
    for seed in range(60):
        X = uniform(30, "abcd", seed)
        y = 2 * X.a + X.b + 0.3 * np.random.default_rng([1, seed]).normal(size=30)
        found = hw.sensitivity(hw.LeastSquares().fit(X, y), X, random_state=seed)
        for name, slope in zip("abcd", [2, 1, 0, 0], strict=True):
            end = found.effects[name].iloc[-1]
            covered.append(end.lower <= slope * (end.value - X[name].mean()) <= end.upper)
        share, own = 4 * X.a.var() / (4 * X.a.var() + X.b.var()), found.importance.loc["a"]
        held.append(own.lower <= share <= own.upper)
        called += list(found.importance["important"][["c", "d"]])
    assert 0.85 <= np.mean(covered) <= 0.95
    assert np.mean(held) >= 0.9 - coverage_tolerance(60)
    assert np.mean(called) <= 0.07


def test_correlated_inputs_are_moved_only_as_far_as_the_data_go():
    X = uniform(300, "abc")
    X["b"] = X.a + 0.2 * X.b
    model = Known(lambda X: X.a**2 + X.c + 100 * ((X.b - X.a - 0.1).abs() > 0.13))
    found = hw.sensitivity(model, X)
    assert (model.rows().b - model.rows().a).between(-0.03, 0.23).all()
    table = found.effects["a"]
    np.testing.assert_allclose(table["effect"], table["value"] ** 2 - (X.a**2).mean(), atol=0.01)
    assert found.importance["total"]["b"] == pytest.approx(0, abs=1e-9)
    assert '"a", "b" can hardly be told apart' in str(found)


def test_a_ring_is_not_crossed():
    u = uniform(600, "ab")
    X = pd.DataFrame({"a": np.cos(6.283 * u.a), "b": np.sin(6.283 * u.a)}).mul(
        0.8 + 0.2 * u.b, axis=0
    )
    hw.sensitivity(model := Known(lambda X: X.a), X)
    assert np.hypot(model.rows().a, model.rows().b).min() > 0.4


def test_a_category_is_not_tried_where_it_was_never_run():
    X = uniform(200, "tu")
    X["catalyst"] = np.where(X.t > 0.7, "hot", np.where(X.u > 0.5, "p", "q"))
    hw.sensitivity(model := Known(lambda X: X.t), X)
    assert model.rows().query("catalyst == 'hot'").t.min() > 0.55


def test_a_mixture_keeps_its_sum_and_its_parts_do_not_seem_to_interact():
    X = pd.DataFrame(np.random.default_rng(0).dirichlet([2, 2, 2], 80), columns=list("abc"))
    found = hw.sensitivity(model := Known(lambda X: 6 * X.a), X)
    np.testing.assert_allclose(model.rows().sum(axis=1), 1)
    assert model.rows().min(axis=None) >= 0
    np.testing.assert_allclose(
        found.effects["a"]["effect"], 6 * (found.effects["a"]["value"] - X.a.mean()), atol=1e-9
    )
    assert (found.importance.index[0], "mixture" in codes(found)) == ("a", True)
    assert found.interactions["share"].max() < 1e-9


@pytest.mark.parametrize("copy", [lambda a: 273.15 + a, np.exp, lambda a: (a - 0.4) ** 2])
def test_inputs_that_follow_from_each_other_move_together_and_are_named(copy):
    X = uniform(120, "ab").assign(c=lambda X: copy(X.a))
    found = hw.sensitivity(model := Known(lambda X: X.a + X.b), X)
    np.testing.assert_allclose(model.rows().c, copy(model.rows().a))
    assert '"a", "c" cannot be told apart' in str(found.findings[0])
    assert found.importance["share"][["a", "c"]].sum() == pytest.approx(0.5, abs=0.12)


def test_a_categorys_own_descriptor_cannot_be_told_from_it():
    X = uniform(60, "t").assign(solvent=np.resize(["water", "DMF", "THF"], 60))
    X["boiling"] = X.solvent.map({"water": 100, "DMF": 153, "THF": 66})
    found = hw.sensitivity(model := Known(lambda X: X.boiling / 100 + X.t), X)
    assert len(model.rows().groupby(["solvent", "boiling"])) == 3
    assert "inseparable_inputs" in codes(found)


def test_replicates_and_composite_designs_make_no_inputs_dependent():
    star = [(1.41, 0), (-1.41, 0), (0, 1.41), (0, -1.41), (0, 0)]
    composite = pd.DataFrame([*itertools.product([-1, 1], repeat=2), *star] * 6, columns=list("ab"))
    for X in (composite, pd.concat([uniform(12, "ab")] * 4)):
        found = hw.sensitivity(Known(lambda X: X.a**2 + X.b), X)
        table = found.effects["a"]
        np.testing.assert_allclose(
            table["effect"], table["value"] ** 2 - (X.a**2).mean(), atol=1e-9
        )
        assert codes(found) == ["no_effect_intervals"]


def test_the_budget_of_a_plane_is_the_textbooks():
    X = uniform(200, "abc")
    model = hw.LeastSquares().fit(
        X, 3 * X.a + 5 * X.b + 0.2 * np.random.default_rng(1).normal(size=200)
    )
    budget, p = hw.sensitivity(model, X, {"a": 0.1, "b": 0.02}).budget, model.predict_dist(X)
    expected = [*(model.coef_[:2] * [0.1, 0.02]) ** 2, p.noise_var.mean(), p.model_var.mean()]
    assert list(budget.index) == ["a", "b", "noise", "model"]
    np.testing.assert_allclose(budget["std"] ** 2, expected, rtol=1e-3, atol=3e-5)
    assert budget["share"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("model", "has_intervals"),
    [
        (hw.GaussianProcess(), True),
        (hw.Recalibrated(hw.GaussianProcess(), random_state=0), True),
        (hw.SplitConformal(hw.LeastSquares(), random_state=0), True),
        (hw.Ensemble(LinearRegression(), bootstrap=True, random_state=0), True),
        (hw.NeuralLinear((8,), max_steps=300, random_state=0), True),
        (hw.CrossConformal(LinearRegression(), 3, random_state=0), False),
        (LinearRegression(), False),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_model_finds_the_input_that_matters(model, has_intervals):
    X = uniform(80, "ab").to_numpy()
    found = hw.sensitivity(model.fit(X, 5 * X[:, 1] + np.sin(99 * X[:, 0]) / 9), X)
    assert found.importance["share"]["x1"] > 0.95
    assert (found.effects["x1"]["upper"] > found.effects["x1"]["lower"]).all() == has_intervals


def test_a_foreign_pipeline_gets_its_text_and_dates_as_they_were_given():
    X = uniform(60, "a").assign(
        s=pd.Categorical(np.resize([3, 7], 60)), day=pd.date_range("2024", periods=60, tz="CET")
    )
    steps = make_column_transformer((OneHotEncoder(), ["s"]), ("passthrough", ["a"]))
    found = hw.sensitivity(make_pipeline(steps, LinearRegression()).fit(X, X.a + 2 * (X.s == 7)), X)
    assert found.effects["s"]["value"].tolist() == [3, 7]
    assert found.effects["day"]["value"].iloc[0] == X.day[0]
    assert list(found.importance.index) == ["s", "a", "day"]


def test_gaps_constants_a_slip_and_polars_change_nothing_much():
    X, y = plant(60)
    X = X.assign(fixed=1.0, site=np.resize(["n", "s", None], 60))
    X.loc[::7, "speed"], X.loc[3, "heat"] = np.nan, 10 * X.heat[3]
    model = hw.Surrogate(quick=True, random_state=0).fit(X, y)
    found = hw.sensitivity(model, X)
    assert found.effects["heat"]["value"].max() < 500
    assert (found.importance.index[0], found.importance["total"]["fixed"]) == ("dose", 0)
    pd.testing.assert_frame_equal(
        hw.sensitivity(model, pl.from_pandas(X)).importance, found.importance
    )


def test_among_many_inputs_the_few_that_matter_are_found():
    X = np.random.default_rng(0).uniform(size=(150, 40))
    y = 3 * X[:, 7] - 2 * X[:, 31] + 0.1 * np.random.default_rng(1).normal(size=150)
    table = hw.sensitivity(hw.LeastSquares().fit(X, y), X).importance
    assert (list(table.index[:2]), table["important"].sum(), len(table)) == (["x7", "x31"], 2, 40)


def test_one_of_several_targets_has_to_be_named():
    X = uniform(30, "ab")
    model = hw.MultiTarget(hw.LeastSquares()).fit(X, uniform(30, "pq", 1) / 9 + X.to_numpy())
    assert hw.sensitivity(model, X, target="q").importance.index[0] == "b"
    with pytest.raises(hw.HalfwidthError, match="Name one as target="):
        hw.sensitivity(model, X)
    with pytest.raises(hw.HalfwidthError, match="at least 2 rows"):
        hw.sensitivity(model, X[:1], target="p")
