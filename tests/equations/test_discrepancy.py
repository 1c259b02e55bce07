"""What stands beside the equation, and the uses of a fitted one."""

import functools

import numpy as np
import pandas as pd
import pytest
from support import exact_coverage

import halfwidth as hw
from halfwidth.core.errors import InputError
from halfwidth.equations.tangent import VaryingConstants
from halfwidth.gp.terms.points import Points

pytestmark = pytest.mark.filterwarnings("ignore::halfwidth.HalfwidthWarning")

RIGHT, WRONG, NOISE = "a * x * exp(-k * x)", "a * x / (b + x)", 0.1
RNG = np.random.default_rng(0)
X = pd.DataFrame({"x": np.linspace(0, 5, 25), "heat": RNG.uniform(20, 40, 25)})
NEW = pd.DataFrame({"x": np.linspace(0.1, 7, 30), "heat": 30.0})


def truth(table):
    return (8 * table["x"] * np.exp(-0.4 * table["x"])).rename("yield")


y = truth(X) + NOISE * RNG.normal(size=len(X))


@functools.cache
def fitted(formula=RIGHT, discrepancy=True):
    return hw.Equation(formula, discrepancy=discrepancy).fit(X, y)


def findings(model):
    return {finding.code: finding for finding in model.findings_}


def coverage(model):
    return exact_coverage(model.predict_interval(NEW), truth(NEW).to_numpy(), NOISE)


def test_a_right_equation_keeps_its_constants_and_its_narrow_intervals():
    model, bare = fitted(), fitted(discrepancy=False)
    pd.testing.assert_frame_equal(model.parameters_, bare.parameters_)
    width, bare_width = (np.diff(own.predict_interval(NEW)).mean() for own in (model, bare))
    assert width < 1.25 * bare_width
    assert list(findings(model)) == ["equation_terms", "equation_fits", "equation_helps"]


def test_a_wrong_equation_still_covers_beyond_the_data():
    model, bare = fitted(WRONG), fitted(WRONG, discrepancy=False)
    # Coverage is an average over tables, since each has its own estimate of the noise.
    errors = (np.random.default_rng(seed).normal(0, NOISE, len(X)) for seed in range(10))
    found = [coverage(hw.Equation(WRONG).fit(X, truth(X) + own)) for own in errors]
    assert coverage(bare) < 0.75 < 0.85 < np.mean(found)
    assert model.noise_ == pytest.approx(NOISE, rel=0.35)
    assert (model.parameters_["std"] > bare.parameters_["std"]).all()
    assert findings(bare)["equation_misfit"].remedy == {"discrepancy": True}


def test_the_finding_says_where_and_which_way():
    found = findings(hw.Equation(RIGHT).fit(X, y + 2 * np.exp(-((X["x"] - 3.5) ** 2) / 0.3)))
    misfit = found["equation_misfit"]
    assert (misfit.column, misfit.severity) == ("x", "warning")
    assert 2.8 < misfit.numbers["low"] < 3.5 < misfit.numbers["high"] < 4.2
    assert 1 < misfit.numbers["misfit"] < 2.2


def test_an_input_that_the_formula_leaves_out_is_learned_and_named():
    model = hw.Equation(RIGHT).fit(X, y + 0.1 * (X["heat"] - 30))
    assert findings(model)["equation_misfit"].column == "heat"
    cold, hot = model.predict(pd.DataFrame({"x": 2.0, "heat": [22, 38]}))
    assert hot - cold == pytest.approx(1.6, abs=0.25)


def test_an_absurd_equation_costs_little_and_is_said_not_to_help():
    model = fitted("100 * sin(9 * heat)")
    assert np.abs(model.predict(NEW[:20]) - truth(NEW[:20])).max() < 3 * NOISE
    assert findings(model)["equation_no_help"].numbers["trust"] < 0.01


def test_on_a_log_scale_the_mean_stays_within_the_interval(data_dir):
    table = pd.read_csv(data_dir / "lab/mercury_pressure.csv")
    model = hw.Equation("log10(pressure) = A - B / (temperature + C)")
    p = model.fit(table[["temperature"]][1:], table["pressure"][1:]).predict_dist(table[:1])
    assert p.quantile(0.05) < p.mean < p.quantile(0.95)


def test_logarithms_are_not_chosen_for_an_equation_that_soon_turns_negative():
    x = pd.DataFrame({"x": np.linspace(0.1, 4, 30)})
    results = x["x"] * (5 - x["x"]) * np.random.default_rng(0).lognormal(0, 0.1, 30)
    model = hw.Equation("a * x + b * x^2").fit(x, results)
    assert np.diff(model.predict_interval(pd.DataFrame({"x": [4.9, 5, 5.1]}))).max() < 10


def test_a_slip_is_named():
    model = hw.Equation(RIGHT).fit(X, y.mask(X.index == 9, 10 * y))
    assert findings(model)["equation_outlier"].numbers["row"] == 9


def test_the_varying_constants_have_the_covariance_and_slopes_that_they_claim():
    rng, term, theta = np.random.default_rng(1), VaryingConstants(2), np.array([-0.5, 0.2])
    points = Points(rng.uniform(-0.5, 0.5, (6, 3)), term.read_columns(rng.normal(size=(6, 5))))
    x = term.features(points)
    matrix = term.covariance(theta, x, x)
    np.testing.assert_allclose(matrix.diagonal(), term.variance(theta, x))
    np.testing.assert_allclose(term.covariance(np.stack([theta, theta]), x, x)[1], matrix)
    assert np.linalg.eigvalsh(matrix).min() > -1e-12
    for step, slope in zip(1e-6 * np.eye(2), term.slopes(theta, x), strict=True):
        change = term.covariance(theta + step, x, x) - matrix
        np.testing.assert_allclose(change / 1e-6, slope, rtol=1e-4)


@pytest.mark.parametrize("formula", [RIGHT, WRONG])
def test_draws_follow_the_prediction(formula):
    model, rows = fitted(formula), NEW[::10]
    p = model.predict_dist(rows)
    for noise, expected in ((True, p), (False, p.latent())):
        draws = model.sample_functions(rows, 4000, 0, noise=noise)
        for level in (0.1, 0.5, 0.9):
            np.testing.assert_allclose((draws < expected.quantile(level)).mean(0), level, atol=0.03)


def test_the_gradient_is_that_of_the_mean_and_carries_input_errors():
    model, rows = fitted(WRONG), NEW[::10]
    slopes = model.predict_gradient(rows)
    for j, name in enumerate(rows):
        up, down = (model.predict(rows.assign(**{name: rows[name] + h})) for h in (1e-3, -1e-3))
        np.testing.assert_allclose(slopes[:, j], (up - down) / 2e-3, rtol=1e-3, atol=1e-5)
    p = hw.propagate(model, rows, {"x": 0.01}, method="taylor1")
    np.testing.assert_allclose(p.input_var, (0.01 * slopes[:, 0]) ** 2, rtol=1e-6)


def test_a_row_at_which_the_formula_is_undefined_gets_no_number():
    model, rows = fitted("a * sqrt(x)"), NEW[:2].assign(x=[1.0, -1.0])
    assert model._is_defined(rows).tolist() == [True, False]
    for ask in (model.predict, model.sample_functions, model.predict_gradient):
        with pytest.raises(InputError, match='row 1, where "x" is -1: it takes the sqrt of -1'):
            ask(rows)
    with pytest.raises(InputError, match='error can take "x" from 1 to -'):
        hw.propagate(model, rows[:1], {"x": 0.5})


def test_a_gap_is_taken_only_where_the_data_had_gaps():
    with pytest.raises(InputError, match='"heat", row 0 is missing'):
        fitted().predict(NEW.assign(heat=np.nan))
    model = hw.Equation(RIGHT).fit(X.assign(heat=X["heat"].mask(X.index < 4)), y)
    np.testing.assert_allclose(model.predict(NEW.assign(heat=np.nan)), truth(NEW), atol=0.2)


def test_a_search_finds_the_peak():
    found = hw.optimize(fitted(), hw.Goal(maximize="yield"), hw.Space(X), random_state=0)
    assert found["x"].iloc[0] == pytest.approx(2.5, abs=0.2)


def test_it_is_one_target_of_several_and_is_saved_with_its_constants(tmp_path):
    table = X.assign(lot=["a", "b"] * 12 + ["a"])
    equation = hw.Equation("a[lot] * x / (b + x)", start={"b": 1}, bounds={"b": (0, None)})
    model = hw.MultiTarget({"yield": equation, "cost": hw.LeastSquares()})
    model.fit(table, pd.DataFrame({"yield": y, "cost": X["heat"] + y}))
    hw.save(model, tmp_path / "model.hw")
    own, loaded = model.estimators_["yield"], hw.load(tmp_path / "model.hw").estimators_["yield"]
    pd.testing.assert_frame_equal(loaded.parameters_, own.parameters_)
    assert loaded.findings_ == own.findings_
    np.testing.assert_allclose(loaded.predict_interval(table), own.predict_interval(table))


def test_it_is_audited_and_updated():
    audit = hw.audit({"law": hw.Equation(RIGHT)}, X, y, holdouts=["high:x"], n_jobs=1)
    assert audit.table["rmse"].item() < 2 * NOISE
    updated = hw.update(fitted(), NEW[:20], truth(NEW[:20]) + 1).model
    assert (updated.predict(NEW[:20]) - truth(NEW[:20])).mean() > 0.5
