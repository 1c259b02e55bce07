"""The four models. Most share the contract suite's shapes, and so its compiled code."""

import functools
import subprocess
import sys

import numpy as np
import pytest
from models import MODELS
from scipy import stats
from sklearn.base import clone
from support import batches, covered, plant, sine

import halfwidth as hw

NAMES = ["deep-ensemble", "neural-linear", "shallow-ensemble", "llpr"]
X, y = plant(300)
NEW, NEW_Y = plant(2000, seed=1)


def small(name, **settings):
    return clone(MODELS[name]).set_params(**{"max_steps": 1000, "random_state": 0, **settings})


@functools.cache
def fitted(name):
    return small(name).fit(X, y)


@pytest.mark.parametrize("kind", [hw.DeepEnsemble, hw.NeuralLinear, hw.ShallowEnsemble, hw.LLPR])
def test_the_defaults_cover_and_are_sharp_on_unscaled_data(kind):
    grid, coverage, width = np.linspace(0, 1, 101)[:, None], [], []
    for seed in range(4):
        x, target = sine(160, seed)
        model = kind(random_state=seed).fit(500 + 1e3 * x, 1e-4 * target)
        interval = model.predict_interval(500 + 1e3 * grid, 0.95) / 1e-4
        coverage.append(np.diff(stats.norm.cdf(interval, np.sin(2 * np.pi * grid), 0.1)))
        width.append(np.diff(interval))
    assert 0.9 < np.mean(coverage) < 0.98
    assert np.mean(width) < 0.5


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in NAMES),
        ("llpr", {"activation": "tanh", "hidden": (6, 5, 4)}),
        ("llpr", {"activation": "relu", "hidden": 5}),
    ],
)
def test_the_gradient_matches_finite_differences(name, settings):
    model = small(name, **settings).fit(X, y) if settings else fitted(name)
    rows, steps = NEW[:20], np.diag(1e-6 * X.std())
    slopes = [(model.predict(rows + h) - model.predict(rows - h)) / (2 * h.sum()) for h in steps]
    np.testing.assert_allclose(model.predict_gradient(rows), np.transpose(slopes), rtol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_the_users_validation_rows_size_the_error_bars(name):
    rows, measured = plant(300, seed=2, noise=1.0)
    model = small(name).fit(X, y, X_val=rows.iloc[:, ::-1], y_val=measured)
    assert np.sqrt(np.mean(model.predict_dist(NEW).std ** 2)) == pytest.approx(1, rel=0.15)


def test_a_deep_ensemble_follows_noise_that_grows():
    x, target = sine(1500, noise=lambda x: 0.05 + 0.4 * x)
    model = small("deep-ensemble", max_steps=2000).fit(x, target)
    noise = np.sqrt(model.predict_dist([[0.1], [0.5], [0.9]]).noise_var)
    np.testing.assert_allclose(noise, [0.09, 0.25, 0.41], rtol=0.3)


def test_a_deep_ensembles_model_variance_is_its_members_disagreement():
    members, p = fitted(NAMES[0]).predict_members(NEW), fitted(NAMES[0]).predict_dist(NEW)
    np.testing.assert_allclose([members.mean(axis=0), members.var(axis=0)], [p.mean, p.model_var])
    assert p.model_var.min() > 0


@pytest.mark.parametrize("bootstrap", [False, True])
def test_the_spread_alone_is_no_prediction_interval(bootstrap):
    whole = small("deep-ensemble", bootstrap=bootstrap).fit(X, y)
    spread = small("deep-ensemble", bootstrap=bootstrap, add_noise=False).fit(X, y)
    assert covered(NEW_Y, spread.predict_interval(NEW)) < 0.6
    assert covered(NEW_Y, whole.predict_interval(NEW)) == pytest.approx(0.9, abs=0.05)
    assert spread.predict_dist(NEW).noise_var is None


@pytest.mark.parametrize("loss", ["crps", "nll"])
def test_a_shallow_ensembles_members_carry_its_whole_error(loss):
    model = small("shallow-ensemble", loss=loss).fit(X, y)
    members, p = model.predict_members(NEW), model.predict_dist(NEW)
    np.testing.assert_allclose([members.mean(axis=0), members.std(axis=0, ddof=1)], [p.mean, p.std])
    assert covered(NEW_Y, p.interval(0.9)) == pytest.approx(0.9, abs=0.07)


def last_layer(name):
    """The model, and the features of its training, validation and new rows."""
    model = small(name).fit(X[:200], y[:200], X[200:], y[200:])
    parts = (model.predict_embedding(rows) for rows in (X[:200], X[200:], NEW))
    return model, *(np.column_stack([part, np.ones(len(part))]) for part in parts)


def leverage(rows, training, ridge):
    gram = training.T @ training + ridge * np.eye(training.shape[1])
    return np.einsum("ij,ji->i", rows, np.linalg.solve(gram, rows.T))


def test_neural_linear_is_bayesian_regression_at_the_best_evidence():
    model, training, _, new = last_layer("neural-linear")
    target, ridge = y[:200] - y[:200].mean(), model.regularizer_

    def evidence(ridge):
        shape = np.eye(200) + training @ training.T / ridge
        size = target @ np.linalg.solve(shape, target)
        return -200 * np.log(size) - np.linalg.slogdet(shape)[1]

    weights = np.linalg.solve(training.T @ training + ridge * np.eye(9), training.T @ target)
    p = model.predict_dist(NEW)
    np.testing.assert_allclose(p.mean, y[:200].mean() + new @ weights, rtol=1e-6)
    np.testing.assert_allclose(p.model_var / p.noise_var, leverage(new, training, ridge), rtol=1e-5)
    assert evidence(ridge) > max(evidence(ridge / 3), evidence(ridge * 3))


def test_llpr_is_the_rigidity_at_the_best_validation_nll():
    model, training, held, new = last_layer("llpr")
    error, ridge = y[200:] - model.predict(X[200:]), model.regularizer_

    def nll(ridge):
        own = leverage(held, training, ridge)
        return np.log(np.mean(error**2 / own)) + np.log(own).mean()

    expected = model.scale_**2 * leverage(new, training, ridge)
    np.testing.assert_allclose(model.predict_dist(NEW).std ** 2, expected, rtol=1e-5)
    assert nll(ridge) <= min(map(nll, np.geomspace(1e-4, 100, 13))) + 0.01


def test_groups_keep_the_error_bars_honest_about_new_groups():
    inputs, target, groups = batches(150)
    new, measured, _ = batches(1000, seed=1)
    model = small("deep-ensemble").fit(inputs, target, groups=groups)
    assert covered(measured, model.predict_interval(new)) == pytest.approx(0.9, abs=0.05)


def test_few_validation_rows_give_a_warning():
    with pytest.warns(hw.HalfwidthWarning, match="sized on 2 validation groups"):
        small("llpr").fit(X[:10], y[:10])


@pytest.mark.parametrize(
    "setting",
    [
        {"hidden": ()},
        {"hidden": (8, 0)},
        {"activation": "step"},
        {"max_steps": 0},
        {"batch_size": 1.5},
        {"learning_rate": 0},
        {"learning_rate": 1e30},
        {"weight_decay": -1},
        {"validation_size": 20},
        {"n_members": 1},
        {"loss": "mse"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(hw.HalfwidthError, match=next(iter(setting))):
        small("shallow-ensemble", **setting).fit(X, y)


def test_bad_validation_rows_are_named():
    with pytest.raises(hw.HalfwidthError, match="both X_val and y_val"):
        small("llpr").fit(X, y, np.arange(len(y)))
    with pytest.raises(hw.HalfwidthError, match=r"X_val.*dose"):
        small("llpr").fit(X, y, NEW.drop(columns="dose"), NEW_Y)


def test_saved_networks_predict_without_jax(tmp_path):
    for name in NAMES:
        hw.save(fitted(name), tmp_path / f"{name}.hw")
    code = (
        "import sys, pathlib, halfwidth as hw\n"
        "for path in pathlib.Path().glob('*.hw'):\n"
        "    model, row = hw.load(path), [[400, 5e-4, 0]]\n"
        "    print(model.predict_interval(row).size + model.predict_gradient(row).size)\n"
        "print('jax' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == ["5", "5", "5", "5", "False"]
