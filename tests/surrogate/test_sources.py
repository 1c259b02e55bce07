"""Real rows beside a simulator's: what is learnt, what is said, and what only real rows may do."""

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw
from halfwidth.core.errors import FindingWarning, InputError
from halfwidth.data.rows import checked_rows
from halfwidth.effects.study import Study
from halfwidth.estimators.only_tested import only_tested
from halfwidth.surrogate.process.over_space import SpaceGP
from halfwidth.surrogate.process.sources import related

pytestmark = pytest.mark.filterwarnings("ignore:.*the error bars are rough")

INPUTS, SIMULATED, REAL = {"origin": hw.Source(real="lab")}, 40, 10


def truth(X):
    return np.sin(9 * X["a"].to_numpy()) * (1 + X["b"].to_numpy())


def runs(count, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((count, 2)), columns=["a", "b"])
    return X, truth(X) + 0.05 * rng.normal(size=count)


def table(real=REAL):
    """A real result is half the simulator's, less 3. The real rows come last."""
    (settings, _), (X, y) = runs(SIMULATED, 0), runs(REAL, 1)
    both = pd.concat([settings.assign(origin="sim"), X[:real].assign(origin="lab")])
    return both.reset_index(drop=True), np.append(2 * truth(settings) + 6, y[:real])


def unfitted(**options):
    return hw.Surrogate(**{"inputs": INPUTS, "quick": True, "random_state": 0} | options)


def quickly(model, *arguments, **options):
    with only_tested():
        return model.fit(*arguments, **options)


def codes(findings):
    return [finding.code for finding in findings]


NEW, RESULTS = runs(200, 2)


@pytest.fixture(scope="module")
def model():
    return unfitted().fit(*table())


@pytest.fixture(scope="module")
def alone():
    return unfitted(inputs=None).fit(*runs(REAL, 1))


def test_a_simulator_cuts_the_error_and_the_intervals_hold(model, alone):
    found, without = (hw.check(RESULTS, own.predict_dist(NEW)) for own in (model, alone))
    assert found.rmse < 0.4 * without.rmse
    assert found.coverage > 0.8


def test_its_scale_offset_and_benefit_are_reported(model):
    row = model.sources_.loc["sim"]
    assert row["scale_lower"] < 0.5 < row["scale_upper"] < 0.6
    assert -3.6 < row["offset_lower"] < -3 < row["offset_upper"]
    assert (row["rows"], row["verdict"]) == (SIMULATED, "helped")
    assert row["rmse_with"] < 0.5 * row["rmse_alone"]
    assert codes(model.findings_) == ["source_helped"]


def test_measuring_the_benefit_changes_no_prediction_and_the_source_is_fitted_once(
    model, monkeypatch
):
    quickly(unfitted(), *table(5))
    monkeypatch.setattr(related, "_fitted", None)
    np.testing.assert_array_equal(quickly(unfitted(), *table()).predict(NEW), model.predict(NEW))


def test_a_useless_source_costs_little_and_does_not_widen_the_domain(alone):
    X, y = table()
    X.loc[: SIMULATED - 1, "b"] *= 9
    y[:SIMULATED] = np.random.default_rng(3).normal(size=SIMULATED)
    useless = unfitted().fit(X, y)
    found, without = (hw.check(RESULTS, own.predict_dist(NEW)) for own in (useless, alone))
    assert found.rmse < 1.15 * without.rmse
    assert useless.sources_.loc["sim", "verdict"] != "helped"
    assert np.isnan(useless.sources_.loc["sim", "scale"])
    assert not useless.domain_.contains(pd.DataFrame({"a": [0.5], "b": [6.0]}))[0]


def test_among_several_sources_one_that_falls_in_other_units_is_found():
    X, y = table()
    noise = np.random.default_rng(4).normal(size=SIMULATED)
    X = pd.concat([X, X[:SIMULATED].assign(origin="junk"), X[:2].assign(origin="tiny")])
    y = np.concatenate([-1e4 * y[:SIMULATED], y[SIMULATED:], noise, [1, 2]])
    fitted = quickly(unfitted(), X, y)
    assert fitted.sources_.loc["sim", "likeness"] < -0.9
    assert abs(fitted.sources_.loc["junk", "likeness"]) < 0.5
    assert "source_unused" in codes(fitted.findings_)
    assert hw.check(RESULTS, fitted.predict_dist(NEW)).rmse < 0.3
    with pytest.raises(InputError, match='"tiny", which had too few rows'):
        fitted.predict(X[-1:])


def test_a_row_is_predicted_as_its_own_source_gives_it(model):
    asked = NEW[:3].assign(origin=["sim", None, "lab"])
    found, expected = model.predict_dist(asked), truth(asked) * [2, 1, 1] + [6, 0, 0]
    np.testing.assert_allclose(found.mean, expected, atol=0.4)
    np.testing.assert_allclose(found[1:].interval(), model.predict_interval(NEW[1:3]))
    with pytest.raises(InputError, match="knows only the results of the real source"):
        model.sample_functions(asked)


def test_a_saved_model_predicts_and_reports_the_same(model, tmp_path):
    hw.save(model, tmp_path / "model.hw")
    opened, X = hw.load(tmp_path / "model.hw"), table()[0]
    np.testing.assert_array_equal(opened.predict_interval(X), model.predict_interval(X))
    pd.testing.assert_frame_equal(opened.sources_, model.sources_)


def test_with_no_real_row_it_follows_the_source_and_says_what_it_cannot_know():
    with pytest.warns(FindingWarning, match="cannot know how real results differ"):
        fitted = unfitted().fit(*table(0))
    found = fitted.predict_dist(NEW)
    assert codes(fitted.findings_) == ["no_real_rows"]
    assert np.corrcoef(found.mean, RESULTS)[0, 1] > 0.9
    assert found.std.min() > table(0)[1].std()


@pytest.mark.parametrize("real", [1, 2])
def test_one_or_two_real_rows_in_other_units_give_no_narrow_interval(real):
    X, y = table(real)
    y[:SIMULATED] += 1000
    with pytest.warns(FindingWarning, match="too few or too alike"):
        fitted = unfitted().fit(X, y)
    assert hw.check(RESULTS, fitted.predict_dist(NEW)).coverage > 0.8


def test_with_only_real_rows_it_is_the_usual_model(alone):
    X, y = runs(REAL, 1)
    fitted = unfitted().fit(X.assign(origin="lab"), y)
    np.testing.assert_array_equal(fitted.predict_interval(NEW), alone.predict_interval(NEW))


def test_a_slip_is_named_by_its_place_in_the_whole_table_and_a_failed_simulation_is_harmless():
    X, y = table()
    y[0], y[45] = -9999, 100 * y[45]
    with pytest.warns(FindingWarning, match="Left out 1 row"):
        fitted = quickly(unfitted(), X, y)
    assert fitted.suspects_.tolist() == [45]
    assert "source_far_values" in codes(fitted.findings_)
    assert hw.check(RESULTS, fitted.predict_dist(NEW)).rmse < 0.6 * RESULTS.std()


def test_a_campaigns_model_ignores_an_input_that_the_source_lacks():
    X, y = table()
    outline = NEW.assign(oven=["old", "new"] * 100)
    X["oven"] = [None] * SIMULATED + ["old", "new"] * 5
    fitted = SpaceGP(outline, random_state=0, inputs=INPUTS).fit(X, y)
    assert hw.check(RESULTS, fitted.predict_dist(outline)).rmse < 0.3
    assert np.isnan(fitted._pit_values).tolist() == [True] * SIMULATED + [False] * REAL


def test_an_audit_tests_real_rows_only_and_gives_the_others_only_to_a_method_that_knows_them():
    X, y = table()
    methods = {"with": unfitted(), "line": hw.LeastSquares()}
    held = {"last": np.arange(len(y)) >= 47}
    found = hw.audit(methods, X, y, holdouts=held, n_jobs=1)
    assert (found.rows, found.holdouts[0].test.tolist()) == (REAL, [47, 48, 49])
    line = hw.LeastSquares().fit(X[["a", "b"]][SIMULATED:47], y[SIMULATED:47])
    np.testing.assert_allclose(found.trial("line", "last").mean, line.predict(X[47:]))
    assert found.trial("with", "last").check.rmse < 0.5 * found.trial("line", "last").check.rmse
    climatology = np.sqrt(np.mean((y[47:] - y[SIMULATED:47].mean()) ** 2))
    assert found.baseline["last"].rmse == pytest.approx(climatology, rel=0.1)
    with pytest.raises(InputError, match="needs real rows"):
        hw.audit(methods, X, y, holdouts={"first": [0, 1]}, n_jobs=1)


def test_a_wrapper_calibrates_on_real_rows_only(model):
    X, y = table()
    later, results = runs(19, 5)
    both = pd.concat([X[:SIMULATED], later.assign(origin="lab")])
    wrapped = hw.SplitConformal(model).calibrate(both, np.append(y[:SIMULATED], results))
    # The 18th of 19 errors, as for any 90% conformal interval.
    threshold = np.sort(np.abs(results - model.predict(later)))[17]
    np.testing.assert_allclose(np.diff(wrapped.predict_interval(NEW)) / 2, threshold)
    with pytest.raises(InputError, match="knows only the results of the real source"):
        wrapped.predict(X)


def test_several_targets_may_differ_in_their_sources(model):
    X, y = table()
    passed = pd.array([None] * SIMULATED + list(y[SIMULATED:] > 0), dtype="boolean")
    Y = pd.DataFrame({"gloss": y, "haze": -y, "clear": passed})
    several = hw.MultiTarget({"gloss": unfitted(), "haze": hw.LeastSquares()})
    found = quickly(several, X, Y).predict(NEW)
    np.testing.assert_allclose(found[:, 0], model.predict(NEW))
    line = hw.LeastSquares().fit(X[["a", "b"]][SIMULATED:], -y[SIMULATED:])
    np.testing.assert_allclose(found[:, 1], line.predict(NEW))


def test_an_update_learns_from_real_results_only(model):
    (X, y), (later, results) = table(), runs(12, 6)
    both = pd.concat([X[:5], later.assign(origin="lab"), X[5:9]])
    mixed = hw.update(model, both, np.concatenate([y[:5], results + 0.3, y[5:9]]))
    plain = hw.update(model, later, results + 0.3)
    np.testing.assert_allclose(mixed.model.predict_interval(NEW), plain.model.predict_interval(NEW))
    assert {"other_sources", "refit_sources"} <= {*codes(mixed.by_target["y"].findings)}
    only_others = hw.update(model, X[:5], y[:5] + 1)
    np.testing.assert_allclose(only_others.model.predict(NEW), model.predict(NEW))


def test_the_source_is_nothing_to_vary_and_only_real_rows_are_shown_as_data(model):
    study = Study.of(model, checked_rows(*table()), 0.9)
    assert sorted(study.sensitivity.importance.index) == ["a", "b"]
    assert len(study.rows) == REAL


def test_results_that_span_decades_are_related_by_a_factor():
    X, y = table()
    y = np.append(1e4 * np.exp(y[:SIMULATED] - 6), np.exp(2 * y[SIMULATED:]))
    fitted = quickly(unfitted(), X, y)
    assert "source_far_values" not in codes(fitted.findings_)
    errors = np.log(fitted.predict(NEW)) - 2 * RESULTS
    assert np.sqrt(np.mean(errors**2)) < 0.5


def test_three_real_results_that_agree_by_chance_do_not_set_the_scale():
    X, y = table(0)
    X = pd.concat([X, NEW[:3].assign(origin="lab")])
    with pytest.warns(FindingWarning, match="too few or too alike"):
        fitted = unfitted().fit(X, np.append(y, [6.0, 6.1, 6.2]))
    assert np.median(np.diff(fitted.predict_interval(NEW))) > y.std()
