import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import PolynomialFeatures
from support import plant

import halfwidth as hw


def coefficients(model):
    return np.array([[model.intercept_, *model.coef_], [model.intercept_std_, *model.coef_std_]])


def test_a_line_gives_the_textbooks_intervals():
    model = hw.LeastSquares().fit(np.arange(5)[:, None], [1, 3, 2, 5, 4])
    p = model.predict_dist([[2], [6]])
    np.testing.assert_allclose(p.mean, [3, 6.2])
    np.testing.assert_allclose(p.interval(0.95)[:, 1] - p.mean, [3.819, 5.83], atol=4e-3)
    assert p.latent().interval(0.95)[0, 1] - 3 == pytest.approx(1.559, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "degree", "digits"), [("Norris", 1, 9), ("Longley", 1, 9), ("Filip", 10, 7)]
)
def test_matches_nists_certified_values(data_dir, name, degree, digits):
    lines = (data_dir / "nist" / f"{name}.dat").read_text().splitlines()
    certified = [line.split()[1:] for line in lines[30:60] if line.strip().startswith("B")]
    data = np.loadtxt(lines[60:])
    model = hw.LeastSquares(degree).fit(data[:, 1:], data[:, 0])
    np.testing.assert_allclose(coefficients(model).T, np.array(certified, float), rtol=0.1**digits)


@given(st.integers(1, 3), st.integers(0, 3), st.integers(0, 999))
def test_matches_statsmodels(inputs, degree, seed):
    rng = np.random.default_rng(seed)
    X, new = rng.normal(1, 2, (2, 40, inputs))
    y, terms = np.sin(X).sum(axis=1) + rng.normal(size=40), PolynomialFeatures(degree).fit(X)
    ours, theirs = hw.LeastSquares(degree).fit(X, y), sm.OLS(y, terms.transform(X)).fit()
    np.testing.assert_allclose(coefficients(ours), [theirs.params, theirs.bse], rtol=1e-7)
    p, expected = ours.predict_dist(new), theirs.get_prediction(terms.transform(new))
    np.testing.assert_allclose(p.interval(0.9), expected.conf_int(obs=True, alpha=0.1), rtol=1e-7)
    np.testing.assert_allclose(p.latent().interval(0.9), expected.conf_int(alpha=0.1), rtol=1e-7)


def test_many_rows_are_factored_in_blocks_to_the_same_answer():
    X, y = plant(40_000)
    theirs = sm.OLS(y, sm.add_constant(X)).fit()
    ours = coefficients(hw.LeastSquares().fit(X, y))
    np.testing.assert_allclose(ours, [theirs.params, theirs.bse], rtol=1e-8)


def test_a_cubic_in_time_stamps_is_recovered():
    u = np.linspace(0, 1, 50)
    stamps = (1.7e9 + 4900 * u)[:, None]
    model = hw.LeastSquares(3).fit(stamps, u**3 - u)
    assert model.rank_ == 4
    np.testing.assert_allclose(model.predict(stamps), u**3 - u, atol=1e-9)


def test_dependent_columns_are_named_and_the_others_keep_their_errors():
    X, y = plant()
    tangled = X.assign(celsius=X["heat"] - 273.15)
    with pytest.warns(hw.HalfwidthWarning, match='only 4 of its 5 terms.*"celsius" from "heat"\\.'):
        model = hw.LeastSquares().fit(tangled, y)
    clean = hw.LeastSquares().fit(X, y)
    assert np.isinf([model.intercept_std_, *model.coef_std_[[0, 3]]]).all()
    np.testing.assert_allclose(model.coef_std_[1:3], clean.coef_std_[1:])
    np.testing.assert_allclose(model.predict_interval(tangled), clean.predict_interval(X))


def test_a_constant_column_hides_the_intercept_and_nothing_else():
    X, y = plant()
    with pytest.warns(hw.HalfwidthWarning, match='"dose" from "intercept"'):
        model = hw.LeastSquares().fit(X.assign(dose=0.1), y)
    assert np.isinf(coefficients(model)[1]).tolist() == [True, False, True, False]


def test_the_gradient_matches_finite_differences():
    X, y = plant()
    model, steps = hw.LeastSquares(3).fit(X, y), np.diag(1e-5 * X.std())
    slopes = [(model.predict(X + h) - model.predict(X - h)) / (2 * h.sum()) for h in steps]
    np.testing.assert_allclose(model.predict_gradient(X), np.transpose(slopes), rtol=1e-5)


def test_a_fit_through_every_row_or_with_too_many_terms_is_refused():
    with pytest.raises(hw.HalfwidthError, match="nothing to measure the noise by"):
        hw.LeastSquares(2).fit(pd.DataFrame({"x": [0, 1, 2]}), [1, 0, 4])
    with pytest.raises(hw.HalfwidthError, match="more than 5,000 terms"):
        hw.LeastSquares(3).fit(np.eye(50), np.arange(50))
