"""The constants and their errors, against SciPy, NIST and the linear models."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import halfwidth as hw
from halfwidth.core.errors import FindingWarning, FitError, InputError

pytestmark = pytest.mark.filterwarnings("ignore::halfwidth.HalfwidthWarning")

LAW = "top * conc / (half + conc)"
X = pd.DataFrame({"conc": np.tile([0, 0.05, 0.1, 0.2, 0.5, 1], 4)})
DAY = np.repeat(list("abcd"), 6)
ERRORS = 4 * np.random.default_rng(0).normal(size=len(X))


def law(conc, top, half):
    return top * conc / (half + conc)


y = law(X["conc"], 200, 0.1) + ERRORS


def bare(formula=LAW, **settings):
    return hw.Equation(formula, discrepancy=False, **settings)


def codes(model):
    return [finding.code for finding in model.findings_]


def test_without_a_discrepancy_it_is_classical_least_squares():
    theta, covariance = optimize.curve_fit(law, X["conc"], y, [200, 0.1])
    model, t = bare().fit(X, y), stats.t.ppf(0.95, len(y) - 2)
    std = np.sqrt(covariance.diagonal())
    expected = np.column_stack([theta, std, theta - t * std, theta + t * std])
    np.testing.assert_allclose(model.parameters_, expected, rtol=1e-4)
    assert list(model.parameters_) == ["estimate", "std", "lower", "upper"]
    np.testing.assert_allclose(model.correlation_, covariance / np.outer(std, std), rtol=1e-4)
    slope = np.array([2 / (theta[1] + 2), -theta[0] * 2 / (theta[1] + 2) ** 2])
    half = t * np.sqrt(model.noise_**2 + slope @ covariance @ slope)
    found = model.predict_interval(pd.DataFrame({"conc": [2.0]}))
    np.testing.assert_allclose(found[0] - law(2, *theta), [-half, half], rtol=1e-4)


@pytest.mark.parametrize("name", ["BoxBOD", "MGH17", "Lanczos1"])
def test_nists_certified_values_are_met_from_the_far_start(name, data_dir):
    text = (data_dir / f"nist/nonlinear/{name}.dat").read_text(encoding="utf-8")
    formula = re.search(r"\n\s*(y\s+=.*?)\+\s+e\s", text)[1].replace("[", "(").replace("]", ")")
    rows = re.findall(r"(b\d) =\s+(\S+)\s+\S+\s+(\S+)\s+(\S+)", text)
    known = pd.DataFrame(rows, columns=["name", "start", "estimate", "std"])
    known = known.set_index("name").astype(float)
    table = pd.DataFrame(np.loadtxt(text.splitlines()[60:]), columns=["y", "x"])
    found = bare(formula, start=known["start"].to_dict()).fit(table[["x"]], table["y"]).parameters_
    np.testing.assert_allclose(found.loc[known.index, "estimate"], known["estimate"], rtol=1e-6)
    np.testing.assert_allclose(found.loc[known.index, "std"], known["std"], rtol=1e-2)


def test_each_state_of_puromycin_has_its_constants(data_dir):
    table = pd.read_csv(data_dir / "lab/puromycin.csv")
    model = bare("top[state] * conc / (half[state] + conc)")
    found = model.fit(table[["conc", "state"]], table["rate"]).parameters_["estimate"]
    for state, own in table.groupby("state"):
        expected = optimize.curve_fit(law, own["conc"], own["rate"], [200, 0.1])[0]
        labels = [f"top[state={state}]", f"half[state={state}]"]
        np.testing.assert_allclose(found[labels], expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("formula", "truth", "constants", "ends"),
    [
        (
            "a * exp(-E / (8.314 * x))",
            lambda x: 1e11 * np.exp(-8e4 / 8.314 / x),
            [1e11, 8e4],
            (300, 380),
        ),
        (
            "10^(A - B / (x + C))",
            lambda x: 10 ** (7.7 - 3000 / (x + 260)),
            [7.7, 3000, 260],
            (0, 360),
        ),
        (
            "h * exp(-(x - m)^2 / w^2)",
            lambda x: 5 * np.exp(-((x - 505) ** 2) / 4),
            [5, 505, 2],
            (498, 512),
        ),
        ("a * sqrt(x - c)", lambda x: 3 * np.sqrt(x - 9), [3, 9], (10, 30)),
        ("a + b * max(x - c, 0)", lambda x: 2 + 3 * np.maximum(x - 41, 0), [2, 3, 41], (10, 80)),
    ],
)
def test_no_start_is_needed(formula, truth, constants, ends):
    x = np.linspace(*ends, 15)
    model = bare(formula).fit(pd.DataFrame({"x": x}), truth(x))
    np.testing.assert_allclose(model.parameters_["estimate"], constants, rtol=1e-6)
    assert [finding for finding in model.findings_ if finding.severity == "warning"] == []


def test_a_start_says_which_rate_is_which():
    x = pd.DataFrame({"x": np.linspace(0, 10, 20)})
    results = 3 * np.exp(-0.2 * x["x"]) + 7 * np.exp(-2 * x["x"])
    for k, m in ((0.1, 3), (3, 0.1)):
        model = bare("a * exp(-k * x) + b * exp(-m * x)", start={"k": k, "m": m}).fit(x, results)
        assert model.parameters_.loc["k", "estimate"] == pytest.approx(0.2 if k < m else 2)


def test_a_hopeless_start_is_replaced_and_that_is_said():
    model = bare(start={"top": 1, "half": -0.1}).fit(X, y)
    assert "start_replaced" in codes(model)
    assert model.parameters_.loc["top", "estimate"] == pytest.approx(200, abs=6)


def test_a_bound_holds_and_is_reported():
    model = bare(bounds={"half": (0.15, None)}).fit(X, y)
    shape = law(X["conc"], 1, 0.15)
    top, half = shape @ y / (shape @ shape), model.parameters_.loc["half"]
    assert half["estimate"] == half["lower"] == 0.15 < half["upper"]
    np.testing.assert_allclose(model.predict(X), top * shape, atol=1e-4)
    assert "constant_at_bound" in codes(model)


def test_a_bound_at_which_two_constants_merge_is_no_failure():
    model = bare("a * conc^2 / (b + conc) + c", bounds={"b": (0, None)})
    assert model.fit(X[X["conc"] > 0], y[X["conc"] > 0]).parameters_.loc["b", "estimate"] == 0


def test_constants_that_cannot_be_told_apart_get_no_error_and_still_predict():
    with pytest.warns(FindingWarning, match='"a", "b" cannot be told apart'):
        model = bare("a * b * conc / (half + conc)").fit(X, y)
    plain = bare().fit(X, y)
    assert np.isinf(model.parameters_["std"]).tolist() == [True, True, False]
    np.testing.assert_allclose(model.parameters_.loc["half"], plain.parameters_.loc["half"], 1e-5)
    np.testing.assert_allclose(model.predict_interval(X), plain.predict_interval(X), rtol=1e-5)


def test_constants_that_a_narrow_range_hardly_separates_are_named():
    model = bare().fit(X / 20, law(X["conc"] / 20, 1000, 0.5) + ERRORS)
    assert "constants_confounded" in codes(model)


def test_a_constant_that_no_row_shows_widens_the_rows_that_need_it():
    model = bare(LAW + " * exp(b * (heat - 25))").fit(X.assign(heat=25.0), y)
    usual, hot = np.diff(model.predict_interval(pd.DataFrame({"conc": 1, "heat": [25, 35]})))
    assert hot > 5 * usual


def test_a_new_category_is_as_uncertain_as_the_categories_differ():
    results = y * np.repeat([0.7, 1, 1.1, 1.3], 6)
    model = bare("top[day] * conc / (half + conc)").fit(X.assign(day=DAY), results)
    new = pd.DataFrame({"conc": 1.0, "day": ["a", "d", "new", "new"]})
    interval, draws = model.predict_interval(new), model.sample_functions(new, 50, 0)
    assert interval[2, 0] < interval[0].mean() < interval[1].mean() < interval[2, 1]
    np.testing.assert_allclose(draws[:, 2], draws[:, 3])


def test_numbered_categories_and_comparisons_mean_the_same():
    table = X.assign(lot=np.repeat([1, 2], 12))
    first = bare("top[lot] * conc / (half + conc)", start={"top[lot=2]": 150}).fit(table, y)
    words = X.assign(lot=np.repeat(["old", "new"], 12))
    second = bare("(top + more * count(lot == 'new')) * conc / (half + conc)").fit(words, y)
    assert isinstance(first.inputs_["lot"], hw.Category)
    np.testing.assert_allclose(first.predict_interval(table), second.predict_interval(words), 1e-5)


def test_errors_in_proportion_are_least_squares_on_logarithms():
    x = np.linspace(0, 8, 20)
    results = 3 * np.exp(0.7 * x + 0.1 * np.random.default_rng(1).normal(size=20))
    line, table = stats.linregress(x, np.log(results)), pd.DataFrame({"x": x})
    stated, chosen = bare("log(y) = c + k * x"), hw.Equation("a * exp(k * x)")
    for model in (stated.fit(table, results), chosen.fit(table, results)):
        assert model.relative_
        np.testing.assert_allclose(model.parameters_.loc["k"][:2], [line.slope, line.stderr], 1e-6)
    on_logs = hw.LeastSquares().fit(table, np.log(results)).predict_interval(table)
    np.testing.assert_allclose(stated.predict_interval(table), np.exp(on_logs), rtol=1e-4)
    assert "relative_errors" in codes(bare("a * exp(k * x)").fit(table, results))


def test_blocks_agree_with_the_linear_mixed_model():
    rng, blocks = np.random.default_rng(2), {"day": hw.Block()}
    table = pd.DataFrame({"x": rng.random(60), "day": np.repeat(np.arange(12), 5)})
    results = 3 * table["x"] + rng.normal(size=12)[table["day"]] + 0.2 * rng.normal(size=60)
    model = bare("a + b * x", inputs=blocks).fit(table, results)
    mixed = hw.LeastSquares(inputs=blocks).fit(table, results)
    expected = mixed.coefficients()[["coefficient", "std", "lower", "upper"]]
    np.testing.assert_allclose(model.parameters_, expected, atol=0.02)
    assert model.block_std_["day"] == pytest.approx(mixed.block_std_["day"], rel=0.05)
    for rows in (table[:3], table[["x"]][:3]):
        found, expected = model.predict_interval(rows), mixed.predict_interval(rows)
        np.testing.assert_allclose(found, expected, atol=0.1)


def test_known_errors_weigh_the_rows():
    errors = np.tile([1.0, 30.0], 12)
    results = law(X["conc"], 200, 0.1) + errors * ERRORS / 4
    model = bare().fit(X, results, y_std=errors)
    total = np.hypot(errors, model.noise_)
    theta, covariance = optimize.curve_fit(law, X["conc"], results, [200, 0.1], total, True)
    np.testing.assert_allclose(model.parameters_["estimate"], theta, rtol=1e-3)
    np.testing.assert_allclose(model.parameters_["std"], covariance.diagonal() ** 0.5, rtol=0.03)
    assert model.noise_ < 3


def test_repeats_that_share_no_error_give_the_ordinary_constants():
    told = bare().fit(X, y, groups=X["conc"])
    pd.testing.assert_frame_equal(told.parameters_, bare().fit(X, y).parameters_)


@pytest.mark.parametrize(("given", "together"), [("groups", 10), ("time", 1)])
def test_shared_errors_blur_an_intercept_and_not_a_slope(given, together):
    rng, order = np.random.default_rng(4), np.arange(80)
    table, shared = pd.DataFrame({"x": rng.random(80)}), rng.normal(size=8)[order // 10]
    results = table["x"] + shared + 0.2 * rng.normal(size=80)
    told = bare("a + b * x").fit(table, results, **{given: order // together}).parameters_["std"]
    unaware = bare("a + b * x").fit(table, results).parameters_["std"]
    assert told["a"] > 1.3 * unaware["a"]
    assert told["b"] < 0.7 * unaware["b"]


@pytest.mark.parametrize(
    ("formula", "settings", "results"),
    [
        (LAW, {"bounds": {"half": (0, None)}}, 10 * X["conc"] + 3 * X["conc"] ** 2),
        ("1 / (1 + exp(-k * (conc - m)))", {}, 1.0 * (X["conc"] > 0.3)),
    ],
)
def test_constants_that_run_away_give_no_number(formula, settings, results):
    model = bare(formula, **settings)
    with pytest.raises(FitError, match=r"does not converge: .* never settle"):
        model.fit(X, results)
    assert not hasattr(model, "parameters_")


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (bare("a * log(conc)"), 'undefined at 4 rows of 24. The first is row 0, where "conc" is 0'),
        (bare("a / conc"), "divides by zero"),
        (bare("a * day"), r"top\[day\]"),
        (bare("a * count(day == 'z')"), 'category "z"'),
        (bare("a[day] * conc", inputs={"day": hw.Block()}), "declared a block"),
        (bare(inputs={"day": hw.Source(real="a")}), "other sources"),
        (bare(start={"tpo": 1}), "no constant of the equation"),
        (bare(start={"top": "big"}), "needs a number"),
        (bare(start=[200, 0.1]), "by the constants' names"),
        (bare(start={"half": -1}, bounds={"half": (0, 1)}), "outside its bounds"),
        (bare(bounds={"half": (1, 0)}), "below its upper"),
        (bare(bounds={"half": 0}), "needs a pair"),
        (bare("a[day] * conc", start={"a[day=z]": 1}), '"day" holds'),
        (bare(relative=True), "positive results"),
        (hw.Equation(LAW, discrepancy="no"), "True or False"),
    ],
)
def test_bad_input_is_named(model, said):
    with pytest.raises(InputError, match=said):
        model.fit(X.assign(day=DAY), y)


def test_censored_results_and_too_few_rows_are_refused():
    with pytest.raises(InputError, match="censored"):
        bare().fit(X, y, censored=1 * (y > 180))
    with pytest.raises(FitError, match="2 constants"):
        bare().fit(X[1:3], y[1:3])
