"""Tables with a column that says which rows are real."""

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw
from halfwidth import workflows
from halfwidth.core.errors import InputError

LAB = {"origin": "lab"}


def rows(count, seed, **more):
    rng = np.random.default_rng(seed)
    heat, hours = rng.uniform(20, 80, count).round(1), rng.uniform(1, 9, count).round(2)
    gloss = (heat / 10 + hours + rng.normal(0, 0.1, count)).round(3)
    return pd.DataFrame({**more, "heat": heat, "hours": hours, "gloss": gloss})


@pytest.fixture
def both():
    return pd.concat([rows(30, 0, origin="sim"), rows(8, 1, origin="lab")], ignore_index=True)


def saved(tmp_path, **frames):
    for name, frame in frames.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    return [tmp_path / f"{name}.csv" for name in frames]


def test_the_source_ends_the_inputs_and_is_none_of_them(both):
    data = hw.read_dataset(both, "gloss", source={"orig": "LAB"})
    assert list(data.X) == ["heat", "hours", "origin"]
    assert data.inputs["origin"].real == "lab"
    assert data.is_real.tolist() == [False] * 30 + [True] * 8
    assert "Inputs: heat, hours." in data.notes
    assert any('8 real rows of "lab", and 30 of "sim"' in note for note in data.notes)


def test_a_source_may_be_named_by_a_number(both):
    both["origin"] = both["origin"].map({"sim": 90, "lab": 120})
    assert hw.read_dataset(both, "gloss", source={"origin": 120.0}).is_real.sum() == 8


def test_one_setting_in_two_sources_is_two_groups():
    table = pd.concat([rows(8, 0, origin="sim"), rows(8, 0, origin="lab")], ignore_index=True)
    assert len(set(hw.read_dataset(table, "gloss", source=LAB).groups)) == 16


def test_files_are_sources_by_their_names_and_keep_their_own_columns(tmp_path):
    lab = rows(8, 1, date=pd.date_range("2024-03-01", periods=8), firing=list("aabbccdd"))
    files = saved(tmp_path, lab=lab, sim=rows(30, 0, mesh=[200, 400, 800] * 10))
    data = hw.read_dataset(files, "gloss", source=LAB, time="date", group_by="firing")
    assert list(data.X) == ["heat", "hours", "origin"]
    assert data.X["origin"].tolist() == ["lab"] * 8 + ["sim"] * 30
    assert len(set(data.groups[:8])) == 4
    assert not set(data.groups[:8]) & set(data.groups[8:])
    assert 'Left out "mesh", which the real rows lack.' in data.notes


def test_an_input_under_two_names_is_not_taken_for_two_inputs(tmp_path):
    files = saved(tmp_path, lab=rows(8, 1), sim=rows(30, 0).rename(columns={"heat": "temp"}))
    with pytest.raises(InputError, match='"sim" lack "heat", and the real rows lack "temp"'):
        hw.read_dataset(files, "gloss", source=LAB)
    data = hw.read_dataset(files, "gloss", source=LAB, ignore=["temp"])
    assert "source_lacks_inputs" in [finding.code for finding in data.findings]


@pytest.mark.parametrize(
    ("change", "arguments", "said"),
    [
        ({}, {"source": {"origin": "lba"}}, 'no row of the real source "lba".*Did you mean "lab"'),
        ({}, {"source": {"orgin": "lab"}}, 'no column "orgin"'),
        ({}, {"source": {"gloss": "lab"}}, "was named as a target"),
        ({}, {"source": LAB, "group_by": "origin"}, "can have no other role"),
        ({}, {"source": LAB | {"heat": 1}}, "takes one column"),
        ({3: None}, {"source": LAB}, 'column "origin".*names no source'),
        (dict.fromkeys(range(31, 38), "sim"), {"source": LAB}, "only real rows can test"),
    ],
)
def test_a_source_that_cannot_be_right_is_refused(both, change, arguments, said):
    for row, label in change.items():
        both.loc[row, "origin"] = label
    with pytest.raises(InputError, match=said):
        hw.read_dataset(both, "gloss", **arguments)


def test_describe_gives_the_source_its_role_and_its_argument(both):
    found = workflows.describe(both, target="gloss", source=LAB)
    assert found.table.set_index("column")["role"]["origin"] == "source"
    assert found.arguments["source"] == LAB
    assert workflows.describe(both, **found.arguments).arguments == found.arguments
