"""A few lines of Python do what `halfwidth fit` does."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from support import halfwidth, plant

import halfwidth as hw

pytestmark = pytest.mark.usefixtures("small_budgets")


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = plant(60)
    table = X.assign(batch=np.arange(60) // 2, error=0.1, operator="A", Strength=y)
    table.loc[3, "Strength"], table.loc[7, "Strength"] = np.nan, -999
    table.to_csv("runs.csv", sep=";", decimal=",")
    return table.drop(index=[3, 7]).reset_index(drop=True)


def test_each_column_gets_its_role_and_rows_without_a_target_are_left_out(runs):
    data = hw.read_dataset(
        "runs.csv",
        "stren",
        ignore="operator",
        group_by="batch",
        x_std={"heat": "2%", "speed": 0.01},
        y_std="error",
        na=-999,
    )
    pd.testing.assert_frame_equal(data.X, runs[["heat", "dose", "speed"]])
    np.testing.assert_allclose([data.y, data.y_std], [runs["Strength"], runs["error"]])
    np.testing.assert_array_equal(data.groups, runs["batch"])
    np.testing.assert_allclose(data.x_std, [[0.02 * heat, 0, 0.01] for heat in runs["heat"]])
    assert data.target == "Strength"
    assert "Left out 2 rows with no target." in data.notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ignore": ["operater"]}, 'no column "operater". Did you mean "operator"'),
        ({"group_by": "Strength"}, "is the target"),
        ({"group_by": "batch", "group_except": ["heat"]}, "not both"),
        ({"x_std": [0.1, 0.2]}, "x_std must"),
        ({"sep": ";"}, 'no argument "sep"'),
    ],
)
def test_a_wrong_role_is_named(runs, arguments, message):
    with pytest.raises(hw.HalfwidthError, match=message):
        hw.read_dataset("runs.csv", "Strength", **arguments)


def test_the_library_writes_the_files_that_the_command_line_does(runs, tmp_path):
    flags = "--target Strength --group-by batch --ignore operator --ignore error --na -999"
    flags += " --method gp --compare none --holdout random --level 0.8 --jobs 1 --out cli"
    assert halfwidth("fit", "runs.csv", *flags.split()).code == 0

    data = hw.read_dataset(
        "runs.csv", "Strength", group_by="batch", ignore=["operator", "error"], na=[-999]
    )
    model = hw.GaussianProcess(random_state=0)
    audit = hw.audit(
        {"gp": model}, data.X, data.y, data.groups, holdouts=["random"], level=0.8, random_state=0
    )
    hw.save(model.fit(data.X, data.y, groups=data.groups), "model.hw", dataset=data, level=0.8)
    hw.save_report(audit, "report.json", dataset=data, model=model)
    hw.save_report(audit, "report.html", dataset=data, model=model)

    ours, theirs = (zipfile.ZipFile(tmp_path / f) for f in ("model.hw", "cli/model.hw"))
    assert ours.namelist() == theirs.namelist()
    for name in set(ours.namelist()) - {"model.json"}:
        assert ours.read(name) == theirs.read(name)
    # Only the command line keeps its audit's verdicts and advice in the file.
    ours, theirs = (
        json.loads(file.read("model.json")) | dict.fromkeys(["verdicts", "advice", "checksum"])
        for file in (ours, theirs)
    )
    assert ours == theirs
    ours, theirs = (
        json.loads((tmp_path / f).read_text()) for f in ("report.json", "cli/report.json")
    )
    assert ours == theirs
    ours, theirs = ((tmp_path / f).read_text("utf-8") for f in ("report.html", "cli/report.html"))
    assert ours.count("<img") == theirs.count("<img") > 5
