"""A simulator's file beside the laboratory's, from the fit to later results."""

import json

import numpy as np
import pandas as pd
import pytest
from support import halfwidth

from halfwidth import workflows
from halfwidth.core.errors import InputError

pytestmark = [
    pytest.mark.usefixtures("blank_pictures", "small_budgets"),
    pytest.mark.filterwarnings("ignore::halfwidth.HalfwidthWarning"),
]


def truth(heat):
    return 60 + 20 * np.sin(heat / 9)


def measured(count, seed):
    rng = np.random.default_rng(seed)
    heat = rng.uniform(20, 120, count).round(1)
    return pd.DataFrame({"heat": heat, "gloss": (truth(heat) + rng.normal(0, 0.5, count)).round(2)})


@pytest.fixture(scope="module")
def folder(tmp_path_factory, blank_pictures, small_budgets):
    folder = tmp_path_factory.mktemp("sources")
    measured(12, 0).to_csv(folder / "lab.csv", index=False)
    heat = np.linspace(20, 120, 40)
    simulated = pd.DataFrame({"heat": heat, "mesh": 200, "gloss": 0.5 * truth(heat) + 10})
    simulated.to_csv(folder / "sim.csv", index=False)
    flags = (
        "--target gloss --source origin=lab --holdout high:heat --method surrogate-quick --jobs 1"
    )
    files = [str(folder / name) for name in ("lab.csv", "sim.csv")]
    done = halfwidth("fit", *files, *flags.split(), "--out", str(folder / "study"))
    assert done.code == 0, done.err
    assert "Did the related data help? Yes." in done.out
    return folder


def test_only_real_rows_test_and_the_report_says_what_the_source_was_worth(folder):
    figures = json.loads((folder / "study/report.json").read_text())
    assert (figures["rows"], figures["inputs"]) == (12, ["heat"])
    errors = {own["method"]: own["rmse"] for own in figures["results"]}
    assert errors["surrogate-quick"] < 0.3 * errors["real-rows-alone"]
    [source] = figures["sources"]
    assert (source["source"], source["rows"]) == ("sim", 40)
    assert source["scale"] == pytest.approx(2, rel=0.05)
    assert "<h2>Related data</h2>" in (folder / "study/report.html").read_text(encoding="utf-8")


def test_a_row_is_predicted_as_real_unless_it_names_another_source(folder):
    new = pd.DataFrame({"heat": 70.0, "origin": ["lab", None, "SIM"]})
    table = workflows.predict(folder / "study/model.hw", new).table
    expected = [truth(70), truth(70), 0.5 * truth(70) + 10]
    np.testing.assert_allclose(table["mean"], expected, atol=1)
    assert ["not a real result" in note for note in table["note"]] == [False, False, True]
    with pytest.raises(InputError, match="none of the model's sources"):
        workflows.predict(folder / "study/model.hw", new.assign(origin="plant"))


def test_the_simulators_file_is_never_taken_for_new_real_results(folder):
    model, later = folder / "study/model.hw", folder / "later.csv"
    measured(5, 1).to_csv(later, index=False)
    assert workflows.update(model, [later, folder / "sim.csv"]).by_target["gloss"].rows == 5
    with pytest.raises(InputError, match="no real result"):
        workflows.update(model, folder / "sim.csv")
    with pytest.raises(InputError, match="no row of the real source"):
        workflows.check(folder / "sim.csv", model=model)
    both = pd.concat([measured(5, 1).assign(origin="lab"), measured(7, 2).assign(origin="sim")])
    assert workflows.check(both, model=model).by_target["gloss"].rows == 5


def test_a_method_that_would_ignore_the_other_sources_is_refused(folder):
    files = [folder / "lab.csv", folder / "sim.csv"]
    with pytest.raises(InputError, match="cannot use source"):
        workflows.fit(files, target="gloss", source={"origin": "lab"}, method="gp")
