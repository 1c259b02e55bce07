"""A study from an empty folder to an updated model, through the routes alone."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from serving import MARKUP, SMALL_SETTINGS, run_pasted, small_runs, small_study

import halfwidth as hw
from halfwidth import workflows
from web.tabs import Tab, tab_on

pytestmark = pytest.mark.usefixtures("blank_pictures", "small_budgets")


@pytest.fixture
def tab(tmp_path):
    with tab_on(small_study(tmp_path, fitted=False)) as own:
        yield own


@pytest.fixture
def empty(tmp_path):
    with tab_on(tmp_path) as own:
        yield own


def untidy_workbook(sheets=("Runs",)):
    """A title, a row of units, a typo in row 5, and a row of totals."""
    file, runs = io.BytesIO(), small_runs(12).astype(object)
    runs.iloc[4, 1] = "7O.5"
    with xlsxwriter.Workbook(file) as book:
        for name in sheets:
            page = book.add_worksheet(name)
            page.write(0, 0, "Coupling screen, March")
            page.write_row(2, 0, runs.columns)
            for k, row in enumerate(runs.to_numpy().tolist()):
                page.write_row(3 + k, 0, row)
            page.write_row(15, 0, ["Total", "", "", "", runs["yield (%)"].sum()])
    return file.getvalue()


def test_an_untidy_workbook_in_the_folder_opens_and_is_mended_in_place(tmp_path):
    (tmp_path / "screen.xlsx").write_bytes(workbook := untidy_workbook())
    with tab_on(tmp_path) as tab:
        assert (tab.study["sheet"], tab.study["files"]) == (None, ["screen.xlsx"])
        assert [path.name for path in tmp_path.iterdir()] == ["screen.xlsx"]
        tab.post("sheet/adopt", file="screen.xlsx")
        [total] = tab.get("sheet/columns")["marks"]
        assert (total["row"], "summary of the rows" in total["message"]) == (12, True)
        tab.post("sheet/edit", edits=[{"op": "delete", "rows": [12]}])
        [typo] = tab.get("sheet/columns")["marks"]
        assert (typo["row"], typo["line"], typo["column"]) == (4, 6, "temp (°C)")
        assert typo["remedies"][0]["arguments"] == {"na": "7O.5"}
        command = tab.set(4, "temp (°C)", "70.5")["command"]
        found = tab.get("sheet/columns")
        assert (found["problem"], found["marks"]) == (None, [])
        assert [(own["role"], own["kind"]) for own in found["columns"]][1:] == [
            ("input", "number"),
            ("input", "number"),
            ("input", "category"),
            ("target", "number"),
        ]
    assert found["columns"][1]["values"] in run_pasted(command)
    assert (tmp_path / "screen.xlsx").read_bytes() == workbook
    assert (tmp_path / "originals/screen.xlsx").read_bytes() == workbook


def test_a_workbook_with_two_tables_asks_which(empty):
    workbook = untidy_workbook(["March", "April"])
    [remedy] = empty.upload("a.xlsx", workbook, 400)["remedies"]
    assert remedy["ask"]["choices"] == ["March", "April"]
    assert empty.upload("a.xlsx", workbook, sheet="April")["study"]["sheet"]["rows"] == 13


def test_pasted_rows_join_the_sheet_in_its_own_decimal_mark(empty, tmp_path):
    empty.post("sheet/paste", text="a\tb\ty\n1,5\t2\t3,25\n2,5\t1\t4,5\n")
    empty.post("sheet/paste", text="Y\ta\tnote\n1.234\t0.5\tlate\n", mode="append")
    assert (tmp_path / "runs.csv").read_text().splitlines()[-1] == "0,5;;1,234;late"
    assert hw.read_table(tmp_path / "runs.csv")["y"].tolist() == [3.25, 4.5, 1.234]


def test_a_row_of_units_joins_the_names_and_later_rows_need_none(empty):
    empty.post("sheet/paste", text="Run,Temp,y\n,°C,[g/L]\n1,20,3.5\n2,30,4.5\n")
    empty.post("sheet/paste", text="y,Temp (K)\n5.5,313\n", mode="append")
    page = empty.get("sheet/rows")
    assert page["names"] == ["Run", "Temp (°C)", "y (g/L)", "Temp (K)"]
    assert page["rows"][2] == ["", "", "5.5", "313"]


def test_every_edit_can_be_undone_and_redone(tab, tmp_path):
    tab.post("sheet/column", column="time (min)", kind="log")
    tab.set(0, "Run", "1")

    def files():
        return (tmp_path / "runs.csv").read_bytes(), tab.get("settings")["settings"]

    before = files()
    edits = [
        {"op": "set", "row": 3, "column": "catalyst", "text": f'={MARKUP}, "a"\nb'},
        {"op": "insert", "row": 1, "rows": [[], ["x"]]},
        {"op": "delete", "rows": [0, 9, 10, 41]},
        {"op": "add_column", "column": "Notes", "at": 0},
        {"op": "rename", "column": "yield (%)", "to": "y"},
        {"op": "delete_column", "column": "time (min)"},
    ]
    undo = tab.post("sheet/edit", edits=edits)["undo"]
    after, page = files(), tab.get("sheet/rows", stop=6)
    assert (page["rows"][0], page["rows"][4][3]) == ([""] * 5, edits[0]["text"])
    assert page["lines"] == [2, 3, 4, 5, 6, 8]
    assert (after[1]["target"], "log" in after[1], b"\"'=<img" in after[0]) == (["y"], False, True)
    redo = tab.post("sheet/edit", edits=undo)["undo"]
    assert files() == before
    tab.post("sheet/edit", edits=redo)
    assert files() == after


def test_roles_and_kinds_reach_the_command_line_and_comments_stay(tab, tmp_path):
    mine = '# Mine.\nignore = [\n    "Run",  # a counter\n    "cat",  # for now\n]\n'
    (tmp_path / "study.toml").write_text(mine + SMALL_SETTINGS, "utf-8")
    tab.look()
    tab.post("sheet/column", column="catalyst", role="block")
    command = tab.post("sheet/column", column="time (min)", kind="log")["command"]
    columns = tab.columns()
    assert (columns["catalyst"]["role"], columns["time (min)"]["scale"]) == ("block", "log")
    assert (
        '# Mine.\nignore = [\n    "Run",  # a counter\n]' in (tmp_path / "study.toml").read_text()
    )
    assert "block" in run_pasted(command)
    tab.post("sheet/column", column="time (min)", role="left out")
    assert tab.get("sheet/columns")["problem"] is None


def test_a_remedy_is_applied_as_it_is_given(tab):
    dates = pd.date_range("2024-03-01", periods=40).strftime("%Y-%m-%d").tolist()
    tab.post("sheet/edit", edits=[{"op": "add_column", "column": "Date", "at": 0, "cells": dates}])
    tab.set(2, "time (min)", "0")
    tab.post("sheet/column", column="time (min)", kind="log")
    [mark] = tab.get("sheet/columns")["marks"]
    tab.post("remedy", arguments=mark["remedies"][0]["arguments"])
    found = tab.get("sheet/columns")
    assert (found["problem"], "--" in json.dumps(found["findings"])) == (None, False)
    remedy = next(own for own in found["findings"] if own["column"] == "Date")["remedies"][0]
    assert remedy["label"] == "Use “Date” as an input"
    tab.post("remedy", arguments=remedy["arguments"])
    assert tab.columns()["Date"]["role"] in ("input", "covariate")


def test_a_column_that_was_deleted_outside_can_be_forgotten(tab, tmp_path):
    tab.post("sheet/column", column="catalyst", role="input")
    small_runs().drop(columns="catalyst").to_csv(tmp_path / "runs.csv", index=False)
    tab.look()
    [remedy] = tab.get("sheet/columns")["problem"]["remedies"]
    tab.post("remedy", arguments=remedy["arguments"])
    assert tab.get("sheet/columns")["problem"] is None


def test_a_change_from_another_tab_or_program_is_never_overwritten(tab, tmp_path):
    other = Tab(tab.client)
    tab.set(0, "catalyst", "Pt")
    assert other.set(1, "catalyst", "Au", 409)["code"] == "conflict"
    assert other.post("fit", 409)["code"] == "conflict"
    for name in ("runs.csv", "study.toml"):
        with (tmp_path / name).open("a") as file:
            file.write("\n")
    outside = [(tmp_path / name).read_bytes() for name in ("runs.csv", "study.toml")]
    tab.set(1, "catalyst", "Au", 409)
    tab.post("sheet/column", 409, column="Run", role="input")
    tab.upload("new.csv", b"a,b\n1,2\n", 409)
    assert [(tmp_path / name).read_bytes() for name in ("runs.csv", "study.toml")] == outside


@pytest.mark.filterwarnings("ignore:The model of .* has been stale")
def test_a_fit_and_an_update_give_the_command_lines_model_and_staleness_follows(tab, tmp_path):
    rows = small_runs(5, seed=1)

    def predictions():
        return hw.load(tmp_path / "model.hw").predict_interval(rows.iloc[:, 1:4])

    tab.set(7, "yield (%)", "640")
    job = tab.run("fit")
    assert (job["state"], job["error"], tab.reasons()) == ("done", None, [])
    [target] = tab.get("verdicts")["targets"]
    report = json.loads((tmp_path / "report.json").read_text("utf-8"))
    assert target["figures"]["coverage"] == report["results"][0]["coverage"]
    assert target["held_out"]["measured"][target["held_out"]["line"].index(9)] == 640

    tab.post("sheet/edit", edits=[{"op": "insert", "row": 0, "rows": [["0", "50", "20", "Pd"]]}])
    assert tab.reasons() == []
    [mark] = tab.get("sheet/columns")["marks"]
    assert (mark["row"], mark["kind"], "predict" in mark["message"]) == (8, "outlier", True)
    tab.set(8, "yield (%)", "64")
    assert (tab.reasons(), tab.get("sheet/columns")["marks"]) == ([("changed_rows", "fit")], [])

    job, fitted = tab.run("fit"), predictions()
    shown = run_pasted(job["command"])
    np.testing.assert_array_equal(predictions(), fitted)
    assert (tab.reasons(), tab.get("verdicts")["targets"][0]["verdicts"][0]["word"] in shown) == (
        [],
        True,
    )
    tab.post("sheet/column", column="catalyst", role="input")
    tab.post("sheet/edit", edits=[{"op": "add_column", "column": "Notes"}])
    tab.set(3, "Notes", "cloudy")
    assert tab.reasons() == []
    undo = tab.set(3, "time (min)", "2O")["undo"]
    assert tab.reasons() == [("unreadable", None)]
    tab.post("sheet/edit", edits=undo)
    undo = tab.post("sheet/column", column="catalyst", role="left out")["undo"]
    assert tab.reasons() == [("settings", "fit")]
    tab.post("sheet/edit", edits=undo)

    later = small_runs(30, seed=2).assign(Run=np.arange(41, 71))
    later["yield (%)"] += 25
    tab.upload("later.csv", later.to_csv(index=False).encode(), mode="append")
    assert tab.reasons() == [("new_results", "update")]
    files = {name: (tmp_path / name).read_bytes() for name in ("model.hw", "summary.json")}
    job, updated = tab.run("update"), predictions()
    assert (job["result"]["targets"][0]["rows"], tab.reasons()) == (30, [("drift", "fit")])
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    run_pasted(job["command"], code=1)
    np.testing.assert_array_equal(predictions(), updated)
    assert tab.reasons() == [("drift", "fit")]


def test_a_fit_that_cannot_start_says_why_with_a_remedy(empty):
    empty.upload("a.csv", small_runs().to_csv(index=False).encode())
    assert empty.columns()["yield (%)"]["guessed"]
    error = empty.run("fit")["error"]
    assert ("--" in error["error"], error["remedies"][0]["ask"]["name"]) == (False, "target")


def test_a_sheet_that_only_plans_runs_opens(tmp_path):
    runs = small_runs().assign(**{"yield (%)": np.nan})
    with tab_on(small_study(tmp_path, fitted=False, runs=runs)) as tab:
        assert tab.columns()["temp (°C)"]["role"] == "input"
        assert "at least 2 measurements" in tab.get("sheet/columns")["problem"]["message"]


def test_a_long_sheet_comes_in_pages(tmp_path):
    runs = small_runs(5000)
    with tab_on(small_study(tmp_path, fitted=False, runs=runs)) as tab:
        page = tab.get("sheet/rows", start=4990, stop=5100)
        assert tab.client.get("/api/sheet/rows?stop=2001").status_code == 413
    expected = pd.read_csv(tmp_path / "runs.csv", dtype=str)[4990:].to_numpy().tolist()
    assert (page["total"], page["rows"]) == (5000, expected)


def test_the_example_fills_only_an_empty_folder(empty):
    empty.post("example")
    found = empty.get("sheet/columns")
    assert (found["problem"], [mark["row"] for mark in found["marks"]]) == (None, [16])
    empty.post("example", 400)


def test_a_file_of_roles_from_describe_becomes_the_studys_settings(tmp_path):
    small_runs().to_csv(tmp_path / "mine.csv", index=False)
    workflows.describe(tmp_path / "mine.csv", target="yield", out=tmp_path / "study.toml")
    comments = re.findall("#.*", (tmp_path / "study.toml").read_text("utf-8"))
    with tab_on(tmp_path) as tab:
        tab.post("sheet/adopt", file="mine.csv")
        goal = {"maximize": ["yield"], "vary": {"temp": "50..90"}, "runs": 2}
        tab.post("settings", command="suggest", settings=goal)
        command = tab.set(0, "catalyst", "Pd")["command"]
        assert tab.get("settings", command="optimize")["settings"]["vary"] == goal["vary"]
    assert re.findall("#.*", (tmp_path / "study.toml").read_text("utf-8")) == comments
    assert "mine.csv" in command
    assert "yield (%)" in run_pasted(command)
