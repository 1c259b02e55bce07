"""What the forms of a study save, and what they refuse to."""

import io
import tomllib

import numpy as np
import pandas as pd
import pytest
from serving import SMALL_SETTINGS, run_pasted, small_runs, small_study

import halfwidth as hw
from web.tabs import tab_on


@pytest.fixture
def folder(tmp_path):
    return small_study(tmp_path, fitted=False)


def settings(folder):
    return tomllib.loads((folder / "study.toml").read_text("utf-8"))


def test_only_what_was_edited_is_written_and_a_wrong_form_is_not(folder):
    written = '# Mine.\nrule = ["temp + time <= 150"] # Fumes.\n' + SMALL_SETTINGS
    (folder / "study.toml").write_text(written, "utf-8")
    with tab_on(folder) as tab:
        form = tab.get("decide/question")["question"]
        form["inputs"][0] |= {"low": 90, "high": 50}
        found = tab.post("decide/question", question=form)
        assert (found["is_saved"], found["problems"][0]["index"]) == (False, 0)
        assert (folder / "study.toml").read_text("utf-8") == written
        form["inputs"][0] |= {"low": 45, "error": "2%"}
        assert tab.post("decide/question", question=form | {"confidence": 0.8})["is_saved"]
    assert '"temp + time <= 150"] # Fumes.' in (folder / "study.toml").read_text("utf-8")
    found, error = settings(folder), {"temp (°C)": "2%"}
    assert found["vary"] == {"temp (°C)": "45..50"}
    assert (found["suggest"], "x_std" in found["fit"]) == ({"x_std": error}, False)
    assert found["optimize"] == {"x_std": error, "confidence": 0.8}


def test_a_goal_a_result_and_a_pin_never_overwrite_a_change_from_elsewhere(folder):
    pins = [{"name": "a", "row": {"x": -1.5, "lot": "007", "group": "-OH"}}]
    with tab_on(folder) as tab:
        form = tab.get("decide/question")["question"]
        kept = tab.post("decide/pins", version="", pins=pins)["pins"]
        assert kept[0]["row"] == {"x": "-1.5", "lot": "007", "group": "-OH"}
        for name, more in (("study.toml", "seed = 3\n"), ("runs.csv", "41,50,20,Pd,\n")):
            with (folder / name).open("a") as file:
                file.write(more)
        before = {path: path.read_bytes() for path in folder.glob("*.*") if path.is_file()}
        form["aims"][0]["low"] = 50
        tab.post("decide/question", 409, question=form)
        tab.post("decide/results", 409, cells=[{"row": 0, "column": "yield (%)", "text": "1"}])
        tab.post("decide/pins", 409, version="", pins=[])
    assert before == {path: path.read_bytes() for path in before}


def test_goals_that_a_file_keeps_apart_are_named_and_can_be_joined(folder):
    with (folder / "study.toml").open("a") as file:
        file.write('[optimize]\nspec = { yield = "50.." }\n[suggest]\nterms = "linear"\n')
    with tab_on(folder) as tab:
        found = tab.get("decide/question")
        assert (found["apart"], found["plan"]) == (["specs"], {"terms": ["linear"]})
        assert not tab.post("decide/question", question=found["question"], everywhere=True)["apart"]
    assert settings(folder)["spec"] == {"yield (%)": "50.."}


def test_an_input_that_a_cost_names_is_not_taken_for_a_result(tmp_path):
    runs = small_runs()
    dose = runs["temp (°C)"] / 10 + np.random.default_rng(1).normal(0, 1.5, len(runs))
    runs.insert(2, "dose", dose.round(2))
    with tab_on(small_study(tmp_path, fitted=False, runs=runs)) as tab:
        form = tab.get("decide/question")["question"]
        form["quantities"] = [{"name": "cost", "formula": "2*dose"}]
        form["aims"] = [{"what": "cost", "direction": "minimize"}]
        assert tab.post("decide/question", question=form)["known"]["results"] == ["yield (%)"]
    assert settings(tmp_path)["keep"] == ["dose"]


def test_a_plan_in_blocks_joins_a_sheet_that_had_none(tmp_path):
    with tab_on(small_study(tmp_path, fitted=False, runs=small_runs(6))) as tab:
        asked = {"terms": ["linear"], "runs": 4, "n_blocks": 2}
        plan = tab.client.post("/api/decide/plan", json=asked).json()
        tab.post("decide/add", csv=plan["sheets"]["csv"], fill=plan["fill"])
        waiting = tab.get("decide/runs")
    sheet = pd.read_csv(tmp_path / "runs.csv")
    assert sheet["block"].tolist() == [1] * 6 + [2, 2, 3, 3]
    assert sheet["Run"].tolist() == list(range(1, 11))
    assert [own["line"] for own in waiting["runs"]] == [8, 9, 10, 11]


def test_with_costs_a_cheap_run_joins_the_sheet_under_its_source(tmp_path):
    real = small_runs(6).drop(columns="catalyst")
    cheap = small_runs(12, seed=1).drop(columns=["catalyst", "Run"]).assign(mesh=3)
    with tab_on(small_study(tmp_path, fitted=False, runs=real)) as tab:
        tab.upload("model.csv", cheap.to_csv(index=False).encode(), route="knowledge/table")
        form = tab.get("decide/question")["question"]
        assert form["costs"] == {"runs": None, "model": None}
        form["aims"][0]["direction"] = "maximize"
        tab.post("decide/question", question=form | {"costs": {"runs": 50, "model": 1}})
        found = tab.client.post("/api/decide/next", json={"runs": 2}).json()
        expected = pd.read_csv(io.StringIO(run_pasted(found["command"])))
        tab.post("decide/add", csv=found["sheets"]["csv"], fill=found["fill"])
        assert tab.get("decide/runs")["waiting"] == 2
    sheet = pd.read_csv(tmp_path / "runs.csv")
    assert list(sheet) == [*real, "source"]
    assert sheet["source"].tolist() == ["runs"] * 6 + expected["source"].tolist()
    assert sheet["temp (°C)"][6:].tolist() == expected["temp (°C)"].tolist()
    assert found["cost"] == expected["source"].map({"runs": 50, "model": 1}).sum()


def test_an_empty_study_takes_its_first_runs_from_candidates(tmp_path):
    stock = "Name,dose,price\n" + "".join(f"00{k},{k * k % 7},{k}.5\n" for k in range(1, 8))
    with tab_on(tmp_path) as tab:
        tab.upload("stock.csv", stock.encode(), route="decide/candidates")
        form = tab.get("decide/question")["question"] | {"results": ["clear"]}
        form["aims"] = [{"what": "clear", "passes": True}]
        assert tab.post("decide/question", question=form)["is_saved"]
        found = tab.client.post("/api/decide/next", json={"runs": 2}).json()
        tab.post("decide/add", csv=found["sheets"]["csv"], fill=found["fill"])
        assert not tab.get("decide/question")["problems"]
        cells = [{"row": 0, "column": "clear", "text": "nearly"}]
        assert '"pass" or "fail"' in tab.post("decide/results", 400, cells=cells)["error"]
    added = (tmp_path / "runs.csv").read_text().splitlines()[1:]
    assert len({line.rstrip(",") for line in added} & set(stock.splitlines())) == 2


def test_recipes_do_not_wait_for_a_sheet_with_a_bad_cell(folder):
    runs = small_runs()
    hw.save(hw.LeastSquares().fit(runs[["temp (°C)"]], runs["yield (%)"]), folder / "model.hw")
    with tab_on(folder) as tab:
        tab.set(0, "temp (°C)", "7O")
        assert tab.get("decide/question")["known"]["results"] == ["yield (%)"]
        assert '"7O"' in tab.client.get("/api/decide/runs").json()["error"]
