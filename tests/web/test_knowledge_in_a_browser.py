"""A related table and an equation, from the page to the command line's figures."""

import json

import numpy as np
import pandas as pd
import pytest
from browsing import assert_accessible, choose, enter, settled
from playwright.sync_api import expect
from serving import MARKUP, opened, run_pasted

from halfwidth.web.study import Study

pytestmark = pytest.mark.usefixtures("blank_pictures")
RATE, CONC = "Rate (µM/s)", "Conc (mM)"
SETTINGS = f"""\
target = ["{RATE}"]

[study]
data = "runs.csv"

[fit]
compare = "none"
holdout = ["high:Conc"]
jobs = 1
"""


def kinetics(folder, rows, truth):
    rng = np.random.default_rng(0)
    conc = rng.permutation(np.linspace(0.1, 3, rows)).round(3)
    runs = pd.DataFrame({CONC: conc, RATE: rng.normal(truth(conc), 3).round(1)})
    runs.to_csv(folder / "runs.csv", index=False)
    (folder / "study.toml").write_text(SETTINGS, "utf-8")


def by_the_command_line(folder):
    """The report of the command that the app shows, made afresh."""
    (folder / "report.json").unlink()
    run_pasted(Study(folder).command("fit"))
    return json.loads((folder / "report.json").read_text("utf-8"))


def figure(page, label):
    return float(page.get_by_role("group", name=label).inner_text().split("\n")[1].split()[0])


def test_an_equation_is_typed_fitted_and_taken_back(visit, tmp_path):
    kinetics(tmp_path, 16, lambda conc: 200 * conc / (0.4 + conc))
    with opened(tmp_path) as address:
        page = visit(address, "knowledge/equation")
        box = page.get_by_role("textbox", name="Equation", exact=True)
        box.fill("top * Conc / (half + Conk")
        expect(page.locator(".hw-findings")).to_contain_text("equation")
        expect(page.get_by_role("button", name="Save and fit")).to_be_disabled()
        box.fill("top * Conc / (half + ")
        page.get_by_role("button", name=CONC).click()
        page.keyboard.type(")")
        expect(page.get_by_text("It has 2 constants")).to_be_visible()
        enter(page, {"First guess at top": 150, "Least value of half": 0})
        page.get_by_role("button", name="Save and fit").click()

        table = page.get_by_role("group", name="Fitted constants")
        expect(table).to_be_visible()
        shown = [row.split("\t") for row in table.locator("tbody tr").all_inner_texts()]
        assert_accessible(page)
        assert "--" not in page.locator(".hw-screen").inner_text()
        page.set_viewport_size({"width": 390, "height": 800})
        assert_accessible(page)

        box.fill("top * Conc")
        expect(table).to_be_hidden()
        expected = by_the_command_line(tmp_path)["constants"]
        stated = Study(tmp_path).now().stated("fit")
        page.get_by_role("button", name="Do without an equation").click()
        expect(box).to_have_value("")
        settled(page).close()
    assert (stated["start"], stated["bound"]) == ({"top": 150}, {"half": (0, None)})
    assert len(shown) == len(expected) == 2
    for (_, estimate, interval), row in zip(shown, expected, strict=True):
        found = list(map(float, [estimate, *interval.split(" to ")]))
        wanted = [row[name] for name in ("estimate", "lower", "upper")]
        np.testing.assert_allclose(found, wanted, atol=row["std"] / 10)
    assert Study(tmp_path).now().stated("fit").keys() == {"target", "compare", "holdout", "jobs"}


def test_a_related_table_is_matched_fitted_and_removed(visit, tmp_path):
    def truth(conc):
        return 100 + 40 * np.sin(5 * conc) + 10 * conc

    kinetics(tmp_path, 10, truth)
    with (tmp_path / "study.toml").open("a") as file:
        file.write('method = "surrogate-quick"\n')
    conc = np.linspace(0, 3.1, 30)
    simulated = pd.DataFrame({"conc (mM)": conc, MARKUP: 0.8 * truth(conc) - 15})
    content = simulated.to_csv(index=False).encode()
    with opened(tmp_path) as address:
        page = visit(address, "knowledge/related")
        file = {"name": "simulator.csv", "mimeType": "text/csv", "buffer": content}
        page.locator("input[type=file]").set_input_files(file)
        expect(page.get_by_text("has none of the sheet's results")).to_be_visible()
        assert_accessible(page)
        choose(page, f"Column for {RATE}", MARKUP)
        page.get_by_role("button", name="Fit and find out").click()
        expect(page.get_by_role("group", name="simulator", exact=True)).to_be_visible()
        shown = [figure(page, f"Typical error {way} it") for way in ("without", "with")]
        assert_accessible(page)

        [expected] = by_the_command_line(tmp_path)["sources"]
        page.get_by_role("button", name="Remove simulator").click()
        expect(page.get_by_text("Not known yet")).to_be_visible()
        settled(page).close()
    np.testing.assert_allclose(shown, [expected["rmse_alone"], expected["rmse_with"]], rtol=5e-3)
    assert (shown[1] < shown[0], (tmp_path / "originals/simulator.csv").read_bytes()) == (
        True,
        content,
    )
    assert "source" not in Study(tmp_path).now().stated("fit")
