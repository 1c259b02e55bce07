"""From an empty folder to a pinned recipe, with each number compared with the command line's."""

import contextlib
import io
import re

import numpy as np
import pandas as pd
import pytest
from browsing import assert_accessible, chart_data, enter, settled
from playwright.sync_api import expect
from serving import MARKUP, opened, run_pasted, served, small_runs

import halfwidth as hw

pytestmark = pytest.mark.usefixtures("blank_pictures")

PASTE = """(box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


@pytest.fixture
def servers():
    """Asked for before `visit`, it stops each server only once its pages are closed."""
    with contextlib.ExitStack() as stack:
        yield stack


def press(page, name, within=None):
    place = within or page
    button, link = (place.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
    button.or_(link).first.click()
    settled(page)


def fill(place, values):
    for label, text in values.items():
        (box := place.get_by_role("textbox", name=label, exact=True)).fill(str(text))
        box.blur()
    settled(place.page)


def pick(place, label, option):
    place.get_by_role("combobox", name=label, exact=True).press("ArrowDown")
    place.page.get_by_role("option", name=option, exact=True).click()
    expect(place.page.get_by_role("listbox")).to_have_count(0)
    settled(place.page)


def last_row(page, part):
    return page.locator(f'.decide-row[data-part="{part}"]').last


def cells(page, label):
    """A table's rows, with the first line of each cell."""
    rows = settled(page).get_by_role("region", name=label, exact=True).locator("tbody tr")
    return rows.evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim().split('\\n')[0]))"
    )


def lines(page, label):
    """A comparison's cells, by the heading of their line."""
    return {row[0]: row[1:] for row in cells(page, label)}


def assert_shows(texts, numbers):
    """To the last digit that is shown."""
    for text, number in zip(texts, numbers, strict=True):
        decimals = len(text.rstrip("%").partition(".")[2])
        assert float(text.rstrip("%")) == pytest.approx(number, abs=1.0001 * 10**-decimals)


def from_the_command(page, folder=None, more=""):
    """The table that the command on the screen gives, with every digit if it goes to a folder."""
    command = page.locator(".hw-command code").inner_text() + more
    if folder is None:
        return pd.read_csv(io.StringIO(run_pasted(command)))
    run_pasted(f"{command} --out {folder / 'found.csv'}")
    return pd.read_csv(folder / "found.csv")


def downloaded(page, what, kind):
    press(page, f"Download the {what}")
    with page.expect_download() as download:
        page.get_by_role("menuitem", name=kind).click()
    return download.value.path()


def define_the_joint(page):
    for values in (
        {"Name": "oven", "Unit": "°C", "From": 80, "To": 160, "Step": 5},
        {"Name": "resin", "Unit": "%", "From": 60, "To": 90},
        {"Name": "hardener", "Unit": "%", "From": 10, "To": 40},
        {"Name": "surface"},
    ):
        press(page, "Add an input")
        fill(last_row(page, "inputs"), values)
    expect(page.get_by_text("Give both ends of its range.", exact=True)).to_be_visible()
    pick(last_row(page, "inputs"), "Values", "One of a list")
    (box := page.get_by_role("combobox", name="List")).fill(f"sanded; {MARKUP}")
    box.press("Enter")
    press(page, "Add a mixture")
    page.get_by_role("combobox", name="Parts of the mixture").press("ArrowDown")
    for part in ("resin (%)", "hardener (%)"):
        page.get_by_role("option", name=part).click()
    page.keyboard.press("Escape")
    press(page, "Add a result")
    fill(last_row(page, "results"), {"Name": "strength", "Unit": "MPa"})
    fill(last_row(page, "aims"), {"At least": 22})
    press(page, "Add a cost")
    fill(dialog := page.get_by_role("dialog"), {"Price of oven": 0.02, "Price of hardener": 0.3})
    press(page, "Add", dialog)
    press(page, "Add a rule")
    pick(
        dialog := page.get_by_role("dialog", name="Add a rule"),
        "Kind of rule",
        "A limit on a ratio",
    )
    pick(dialog, "This input", "oven (°C)")
    pick(dialog, "Divided by", "hardener (%)")
    fill(dialog, {"At most": 12})
    press(page, "Add", dialog)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_study_goes_from_an_empty_folder_to_a_pinned_recipe(servers, visit, tmp_path):
    (folder := tmp_path / "joints").mkdir()
    address = servers.enter_context(opened(folder))
    page = visit(address, "decide/plan")
    press(page, "Define the goal")
    define_the_joint(page)
    assert_accessible(page)

    press(page, "Plan a study of the effects")
    page.get_by_role("radio", name="Main effects").click()
    enter(page, {"Number of runs": 12, "Days or batches": 3})
    press(page, "Make the plan")
    planned = from_the_command(page)
    assert np.allclose(planned["resin (%)"] + planned["hardener (%)"], 100)
    assert (planned["oven (°C)"] <= 12 * planned["hardener (%)"]).all()
    shown = cells(page, "The plan")
    assert_shows([row[2] for row in shown], planned["oven (°C)"])
    assert [row[5] for row in shown] == planned["surface"].tolist()
    powers = [row[1] for row in cells(page, "Power of each effect")]
    assert_accessible(page)

    press(page, "Add to the sheet")
    command = page.locator(".hw-command code").inner_text().partition(" suggest ")[0]
    judged = run_pasted(f"{command} suggest runs.csv --config study.toml --assess")
    assert_shows(powers, 100 * pd.read_csv(io.StringIO(judged))["power"])
    noise = np.random.default_rng(0).normal(0, 0.3, 12)
    strength = (10 + planned["oven (°C)"] / 20 + planned["hardener (%)"] / 4 + noise).round(1)
    first = page.get_by_role("textbox", name="strength, line 2", exact=True)
    first.evaluate(PASTE, "\n".join(map(str, strength)).replace(".", ",") + "\n")
    press(page, "Save the results")
    assert pd.read_csv(folder / "runs.csv")["strength (MPa)"].tolist() == strength.tolist()
    expect(page.get_by_text("The planned runs are done.")).to_be_visible()

    run_pasted(f"{command} fit runs.csv --config study.toml --compare none --jobs 1")
    press(page, "Recipes")
    enter(page, {"Recipes to find": 2})
    press(page, "Find recipes")
    found, shown = from_the_command(page, tmp_path), lines(page, "Recipes found")
    for heading, column in (("cost", "cost"), ("strength (MPa)", "strength (MPa)_mean")):
        assert_shows(shown[heading], found[column])
    assert_shows(shown["Chance of meeting the specs"], 100 * found["p_spec"])
    assert downloaded(page, "recipes", "CSV").read_bytes() == (tmp_path / "found.csv").read_bytes()
    assert chart_data(page, "The recipes")[0]["x"] == pytest.approx(found["cost"].tolist())

    press(page, "Pin recipe 1")
    assert_shows(shown["strength (MPa)"][:1], from_the_command(page)["mean"])
    fill(page.locator("main"), {"Name of pin 1": MARKUP})
    press(page, f"Add {MARKUP} as a run")
    assert pd.read_csv(folder / "runs.csv")["hardener (%)"][12] == found["hardener (%)"][0]
    page.reload()
    pinned = lines(page, "Pinned recipes")
    assert all(pinned[name] == shown[name][:1] for name in pinned if name != "Notes")
    book = hw.read_table(downloaded(page, "pinned recipes", "Excel"))
    assert book.loc[0, ["pinned recipe", "cost"]].tolist() == [MARKUP, found["cost"][0]]
    page.set_viewport_size({"width": 390, "height": 800})
    assert_accessible(page)
    press(page, f"Explore {MARKUP}")
    box = page.get_by_role("textbox", name="oven")
    expect(box).to_have_value(str(found["oven (°C)"][0]))


def test_a_campaign_gets_runs_takes_their_results_and_shows_its_progress(servers, visit, tmp_path):
    runs = small_runs(9).drop(columns="catalyst")
    runs.to_csv(tmp_path / "runs.csv", index=False)
    (tmp_path / "study.toml").write_text('target = ["yield"]\n[study]\ndata = "runs.csv"\n')
    address = servers.enter_context(opened(tmp_path))
    page = visit(address, "decide/goal", refusals=[400])
    pick(last_row(page, "aims"), "Goal", "As high as possible")
    page.goto(f"{address}/#/decide/runs?runs=2")
    expect(page.get_by_role("heading", name="Suggested runs")).to_be_visible()
    found, shown = from_the_command(page), cells(page, "Suggested runs")
    for k, column in enumerate(["temp (°C)", "time (min)", "yield (%)_mean"], 1):
        assert_shows([row[k] for row in shown], found[column])
    measured = chart_data(page, "Each run's result")[-1]
    assert measured["y"] == runs["yield (%)"].tolist()
    so_far = hw.workflows.suggest(runs, target="yield", maximize="yield", runs=2).so_far
    expect(page.get_by_text(str(so_far))).to_be_visible()
    assert_shows([cells(page, "The best so far")[0][3]], so_far.best["yield (%)_mean"])

    # The progress that follows each change of the sheet is not what this part is about.
    page.route("**/api/decide/next", lambda route: route.fulfill(status=400, json={}))
    press(page, "Add to the sheet")
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("checkbox", name="Line 12 failed").press("Space")
    (box := page.get_by_role("textbox", name="yield, line 11")).fill("7O")
    press(page, "Save the results")
    expect(page.get_by_text('Line 11, "yield (%)": "7O" is no result.')).to_be_visible()
    assert_accessible(page)
    box.fill("70")
    press(page, "Save the results")
    expect(page.get_by_text("1 failed")).to_be_visible()
    added = pd.read_csv(tmp_path / "runs.csv")[9:]
    assert added[["Run", "yield (%)"]].to_numpy().tolist() == [[10, "70"], [11, "failed"]]
    assert added["temp (°C)"].tolist() == found["temp (°C)"].tolist()


def save_model(path, inputs):
    runs = small_runs()
    X = runs[inputs]
    hw.save(hw.LeastSquares().fit(X, runs["yield (%)"]), path, domain=hw.Domain().fit(X))
    return path


def test_under_serve_no_recipe_outlives_its_question_and_a_link_restores_it(
    servers, visit, tmp_path
):
    path = save_model(tmp_path / "model.hw", ["temp (°C)", "time (min)"])
    address = servers.enter_context(served(path))
    page = visit(address, "decide/recipes?recipes=1")
    found = page.get_by_role("region", name="Recipes found")
    fill(last_row(page, "aims"), {"At least": 40})
    press(page, "Add a cost")
    fill(dialog := page.get_by_role("dialog"), {"Price of temp": 2, "Price of time": 1})
    press(page, "Add", dialog)
    press(page, "Find recipes")
    given = {"minimize": "2*temp + time", "spec": {"yield": (40, None)}, "recipes": 1}
    cheapest = hw.workflows.optimize(path, **given).table
    assert_shows(lines(page, "Recipes found")["cost"], cheapest["2*temp + time"])
    page.get_by_role("button", name="Pin recipe 1").press("Enter")
    pinned = lines(page, "Pinned recipes")
    press(page, "Copy a link")
    link = page.evaluate("navigator.clipboard.readText()")

    fill(spec := page.get_by_role("group", name="Goal for yield"), {"At least": "6O"})
    expect(page.locator(".decide-figures").first).to_have_css("filter", "blur(5px)")
    fill(spec, {"At least": 60})
    expect(found).to_have_count(0)
    assert lines(page, "Pinned recipes")["Chance of meeting the specs"] == ["under 0.1%"]

    page = visit(link)
    found = page.get_by_role("region", name="Recipes found")
    assert lines(page, "Pinned recipes") == pinned
    expect(last_row(page, "aims").get_by_text("As low as possible")).to_be_visible()

    held = []
    page.route("**/api/recipes/search", lambda route: held.append(route))
    page.get_by_role("button", name="Find recipes").click()
    expect(page.get_by_text("Searching…")).to_be_visible()
    save_model(path, ["temp (°C)", "time (min)", "catalyst"])
    expect(page.get_by_text("The question or the model has changed")).to_be_visible()
    expect(page.get_by_text(re.compile('no value for "catalyst"'))).to_be_visible()
    expect(found).to_have_count(0)
    after = lines(page, "Pinned recipes")
    assert (after["temp (°C)"], after["catalyst"]) == (pinned["temp (°C)"], ["–"])
    assert "yield (%)" not in after
    assert [own.name for own in tmp_path.iterdir()] == ["model.hw"]
