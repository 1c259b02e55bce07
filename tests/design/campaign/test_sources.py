"""Campaigns with runs from other sources, with costs, and with an equation as their model."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import halfwidth as hw
from halfwidth.core.errors import InputError
from halfwidth.design.campaign.screening import Screen

INPUTS, GOAL = {"origin": hw.Source(real="lab")}, hw.Goal(maximize="y")
SPACE, COST = hw.Space(vary={"a": (0, 1), "b": (0, 1)}), {"sim": 1, "lab": 15}
GRID = pd.DataFrame(np.mgrid[0:1:8j, 0:1:8j].reshape(2, -1).T, columns=["a", "b"])


def truth(X):
    return 10 * np.exp(-((X["a"] - 0.75) ** 2 + (X["b"] - 0.3) ** 2) / 0.1) + 3 * X["a"]


def sheet(real, simulated, *, is_useless=False, seed=0):
    """The simulator's rows come first, and read far higher than any real one."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(size=(simulated + real, 2)), columns=["a", "b"])
    X["origin"] = ["sim"] * simulated + ["lab"] * real
    y = truth(X).to_numpy()
    other = 100 + 2 * (rng.permutation(y) if is_useless else y)
    return X, pd.Series(np.where(X["origin"] == "lab", rng.normal(y, 0.1), other), name="y")


def suggested(X, y, space=SPACE, runs=3, goal=GOAL, **more):
    return hw.suggest(X, y, goal, space, runs, random_state=0, inputs=INPUTS, **more)


def test_a_related_source_leads_to_the_peak_and_predictions_are_for_real_runs():
    found = suggested(*sheet(5, 40))
    assert list(found)[:4] == ["a", "b", "origin", "y_mean"]
    assert set(found["origin"]) == {"lab"}
    assert truth(found).max() > 11.5
    assert found["y_mean"].to_numpy() == pytest.approx(truth(found), abs=3)


def test_progress_counts_real_runs_only_and_keeps_their_places():
    X, y = sheet(6, 30)
    found = hw.progress(X, y, GOAL, GRID, inputs=INPUTS, random_state=0)
    assert found.history["run"].tolist() == list(range(31, 37))
    assert found.best.index.tolist() == [y[30:].idxmax()]
    assert not found.should_stop


def test_a_candidate_that_was_only_simulated_or_is_pending_there_can_still_be_run():
    X, y = sheet(4, 8)
    y[[0, 11]] = np.nan
    with pytest.warns(hw.HalfwidthWarning, match="only 8 runs could be new"):
        found = suggested(X, y, X[["a", "b"]], runs=12)
    assert sorted(found.index) == list(range(8))


@pytest.mark.parametrize(("real", "said"), [(0, "no real result yet"), (1, "only 1 setting")])
def test_with_too_few_real_runs_it_suggests_but_predicts_nothing(real, said):
    goal = hw.Goal(maximize="y", specs={"y": (5, None)})
    found = suggested(*sheet(real, 30), GRID, goal=goal)
    assert truth(found).max() > 11
    assert found[["y_mean", "y_lower", "p_spec"]].isna().all(axis=None)
    assert any(said in note for note in found.attrs["notes"])


def test_an_input_that_only_tells_the_sources_apart_stays_at_its_real_value():
    X, y = sheet(5, 20)
    found = suggested(X.assign(heat=np.where(X["origin"] == "lab", 120, 90)), y, None)
    assert set(found["heat"]) == {120}


def test_a_pass_or_a_fail_and_failed_runs_are_learnt_from_the_real_runs():
    X, y = sheet(10, 20)
    Y, failed = y.to_frame().assign(clear=X["b"] < 0.6), np.isin(np.arange(30), [0, 1, 29])
    found = suggested(X, Y, GRID, goal=hw.Goal(maximize="y", specs={"clear": True}), failed=failed)
    assert found["p_spec"].between(0, 1).all()
    assert "real runs alone" in " ".join(found.attrs["notes"])


def test_with_costs_a_campaign_begins_cheaply():
    found = suggested(None, None, cost=COST)
    assert (found["origin"].tolist(), found.attrs["cost"]) == (["sim"] * 3, 3)


@pytest.mark.parametrize(
    ("is_useless", "cost", "goal"),
    [(False, 1, GOAL), (False, 1, None), (True, 0.01, GOAL), (True, 0.01, None), (False, 15, GOAL)],
)
def test_cheap_runs_are_bought_only_if_they_are_cheaper_and_tell_something(is_useless, cost, goal):
    X, y = sheet(12, 14, is_useless=is_useless)
    if not is_useless:  # Only the simulator has looked at where the real runs found nothing.
        X, y = X[:14].assign(origin="lab")[:8], truth(X)[:8].rename("y")
        X, y = pd.concat([X, X.assign(origin="sim")]), pd.concat([y, 100 + 2 * y])
    found = suggested(X, y, GRID, goal=goal, cost={"sim": cost, "lab": 15})
    assert ("sim" in set(found["origin"])) == (cost == 1)


def test_the_best_of_the_screened_candidates_is_run_for_real_and_none_is_screened_twice():
    X, y = sheet(0, 30)
    real = X[:6].assign(origin="lab")
    X, y = pd.concat([X, real]), pd.concat([y, truth(real).rename("y")])
    found = suggested(X, y, X[:30], cost=COST)
    assert set(found["origin"]) == {"lab"}
    assert found.index[0] == truth(X[6:30]).idxmax()


@pytest.mark.parametrize("correlation", [0, 0.6, 0.95])
def test_a_screens_advantage_is_that_of_the_best_threshold(correlation):
    shown, rest = np.random.default_rng(0).normal(size=(2, 200_000))
    gains = correlation * shown + (1 - correlation**2) ** 0.5 * rest - 1.5
    kept = np.cumsum(gains.clip(0)[np.argsort(-shown)]) / gains.clip(0).sum()
    counted = (kept / (0.05 + np.arange(1, len(kept) + 1) / len(kept))).max()
    screen = Screen(0.05, special.expit(shown)[None], np.ones(1, dtype=bool))
    expected = counted if correlation else 0
    assert screen.advantage(gains[None, :, None])[0] == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"cost": {"sim": 1}}, "compared with that of a real run"),
        ({"cost": {"simm": 1, "lab": 9}}, 'Did you mean "sim"'),
        ({"cost": {"sim": 0, "lab": 9}}, "must be a positive number"),
        ({"cost": COST, "model": hw.Surrogate()}, "cost needs the default model"),
        ({"cost": COST, "terms": "linear"}, "plans a study of real runs"),
        ({"space": hw.Space(fix={"origin": "sim"})}, "not set like an input"),
        ({"model": hw.GaussianProcess()}, "several sources, which this model cannot use"),
    ],
)
def test_what_cannot_be_done_is_refused(more, message):
    with pytest.raises(InputError, match=message):
        suggested(*sheet(4, 4), **more)


def test_a_cost_needs_a_source():
    with pytest.raises(InputError, match="cost needs the column"):
        hw.suggest(None, None, GOAL, SPACE, cost=COST)


def test_the_workflow_writes_each_runs_source_into_the_sheet(tmp_path):
    X, y = sheet(5, 20)
    path = tmp_path / "next.csv"
    result = hw.workflows.suggest(
        X.assign(y=y),
        maximize="y",
        source={"origin": "lab"},
        cost=COST,
        candidates=GRID,
        runs=2,
        out=path,
    )
    written = pd.read_csv(path)
    assert list(written) == ["a", "b", "origin", "y"]
    assert written["origin"].tolist() == result.table["origin"].tolist()
    assert len(result.so_far.history) == 5
    assert next(f for f in result.findings if f.code == "runs").numbers["done"] == 5


def test_optimize_answers_for_the_real_source():
    X, y = sheet(10, 30)
    with pytest.warns(hw.HalfwidthWarning, match="rough"):
        model = hw.Surrogate(inputs=INPUTS, quick=True, random_state=0).fit(X, y)
    found = hw.optimize(model, GOAL, X[:30], n=1)
    assert found["y_mean"].to_numpy() == pytest.approx(truth(found), abs=2)
