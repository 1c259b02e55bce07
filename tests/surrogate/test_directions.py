"""`increasing` and `decreasing`."""

import numpy as np
import pandas as pd
import pytest
from support import exact_coverage, plant

import halfwidth as hw


def truth(X):
    return np.tanh(6 * X["age"]) - X["water"] ** 2 + np.sin(5 * X["sand"]) + (X["kind"] == "a")


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(size=(rows, 3)), columns=["age", "water", "sand"])
    X["kind"] = rng.choice(["a", "b"], rows)
    return X, rng.normal(truth(X), 0.2)


def sweep(column, lines=8):
    """Some rows, each with `column` going from far below its range to far above it."""
    values = np.concatenate([[-50, -3], np.linspace(-0.3, 1.3, 41), [4, 50]])
    rows = table(lines, 1)[0].loc[np.arange(lines).repeat(len(values))]
    return rows.assign(**{column: np.tile(values, lines)})


TARGETS = {"plain": lambda y: y, "skewed": np.exp, "with a lump": lambda y: y.clip(0.7)}


@pytest.mark.parametrize("target", TARGETS)
def test_the_mean_and_every_drawn_function_obey_inside_and_beyond_the_data(target):
    X, y = table(60)
    model = hw.Surrogate(increasing="age", decreasing=[1], quick=True, random_state=0)
    model.fit(X, TARGETS[target](y))
    assert "direction_contradicted" not in [finding.code for finding in model.findings_]
    for column, sign in (("age", 1), ("water", -1)):
        new = sweep(column)
        curves = np.vstack([model.predict(new), model.sample_functions(new, 20, 0)])
        steps = sign * np.diff(curves.reshape(21, 8, -1))
        assert steps.min() > -1e-9
        assert steps[0].sum(axis=1).min() > 0


def test_a_true_direction_costs_neither_accuracy_nor_coverage():
    errors, coverage, new = [], [], table(200, 99)[0]
    for seed in range(4):
        free, told = (
            hw.Surrogate(quick=True, random_state=0, **stated)
            .fit(*table(40, seed))
            .predict_dist(new)
            for stated in ({}, {"increasing": ["age"], "decreasing": ["water"]})
        )
        errors.append([np.mean((p.mean - truth(new)) ** 2) for p in (free, told)])
        coverage.append(exact_coverage(told.interval(), truth(new).to_numpy(), 0.2))
    free, told = np.mean(errors, axis=0)
    assert told < 1.03 * free
    assert np.mean(coverage) > 0.87


def test_a_row_is_predicted_the_same_alone_and_a_gap_is_taken():
    model = hw.Surrogate(increasing=["age"], quick=True, random_state=0).fit(*table(30))
    new = table(5, 1)[0].assign(age=[0.2, np.nan, 0.5, 2, 0.9])
    alone = [model.predict(new[k : k + 1])[0] for k in range(5)]
    np.testing.assert_allclose(model.predict(new), alone, equal_nan=False)


@pytest.mark.parametrize("column", ["water", "sand"])
def test_a_direction_that_the_data_contradict_is_obeyed_with_a_finding(column):
    with pytest.warns(hw.HalfwidthWarning, match=f'"{column}" was given as increasing.*falls'):
        model = hw.Surrogate(increasing=[column], quick=True, random_state=0).fit(*table(80))
    (finding,) = model.findings_
    assert (finding.code, finding.column) == ("direction_contradicted", column)
    assert np.diff(model.predict(sweep(column, 1))).min() > -1e-9


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"increasing": ["agee"]}, "agee"),
        ({"increasing": [4]}, "positions from 0 to 3"),
        ({"decreasing": ["kind"]}, "text"),
        ({"increasing": ["age"], "decreasing": [0]}, "both"),
    ],
)
def test_a_direction_that_makes_no_sense_is_refused(stated, message):
    with pytest.raises(ValueError, match=message):
        hw.Surrogate(**stated).fit(*table(30))


def test_too_many_directions_are_refused_and_a_constant_input_needs_none():
    X = np.random.default_rng(0).uniform(size=(30, 9))
    with pytest.raises(ValueError, match="at most 8"):
        hw.Surrogate(increasing=range(9)).fit(X, X[:, 0])
    X, y = plant(30)
    model = hw.Surrogate(increasing=["p"], quick=True, random_state=0).fit(X.assign(p=1.0), y)
    np.testing.assert_allclose(
        *(model.predict_dist(X.assign(p=p)).quantile(0.5) for p in (1.0, 2.0))
    )
