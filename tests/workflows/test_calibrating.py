"""The workflow and the command that calibrate a column of predictions."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from support import halfwidth

import halfwidth as hw

NAMED = "calibrate", "old.csv", "--target", "meas", "--prediction", "sim", "--std", "std"


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"sim": rng.uniform(10, 50, 60), "std": rng.lognormal(0, 1, 60)})
    table["measured"] = rng.normal(table["sim"] + 4, table["std"])
    table.assign(lot=np.arange(60) // 2).to_csv("old.csv", index=False)
    (tmp_path / "new.csv").write_text("name,sim,std\na,30,1\nb,300,1\nc,,1\n")
    return table


def test_new_rows_get_what_the_library_gives(old):
    done = halfwidth(*NAMED, "--apply", "new.csv", "--above", "35", "--group-by", "lot")
    assert done.code == 0, done.err
    assert "was not fitted or tuned to these rows" in done.err
    found = pd.read_csv(io.StringIO(done.out))
    own = hw.calibrate(old["measured"], old["sim"], old["std"], old.index // 2).apply([30], [1])
    assert found.loc[0, ["lower", "upper", "p_spec"]].tolist() == pytest.approx(
        [*own.interval(0.9)[0], *own.sf(35)]
    )
    assert found["in_domain"].tolist() == [True, False, False]
    assert found["note"][2] == "sim is empty"
    assert np.isnan(found["mean"][2])


def test_the_figures_go_beside_a_file_and_no_input_is_overwritten(old):
    done = halfwidth(*NAMED, "--apply", "new.csv", "--out", "bars.xlsx", "--json", "--time", "row")
    assert json.loads(done.out)["check"]["rows"] == 30
    assert halfwidth(*NAMED, "--apply", "new.csv", "--out", "old.csv").code == 2
    assert "Give --apply" in halfwidth(*NAMED, "--out", "bars.csv").err


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [("measured", "<5", "is a limit"), ("sim", "", "gives no"), ("std", "-1", "negative")],
)
def test_a_bad_cell_is_named_by_its_line(old, column, cell, message):
    table = old.astype(str)
    table.loc[4, column] = cell
    table.to_csv("old.csv", index=False)
    done = halfwidth(*NAMED)
    assert done.code == 2
    assert "line 6" in done.err
    assert message in done.err
