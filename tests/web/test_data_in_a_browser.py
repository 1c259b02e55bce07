"""From an empty folder to a checked sheet, driven in Chromium."""

import re

import pandas as pd
import xlsxwriter
from browsing import assert_accessible, cell, choose, press, settled, shown_command, type_in
from playwright.sync_api import expect
from serving import MARKUP, run_pasted, small_runs, small_study


def stored(app):
    return pd.read_csv(app.folder / "runs.csv", dtype=str, keep_default_na=False)


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)
    settled(page)


def untidy_workbook(path):
    """The runs under a title, with a typing error, beside a second table."""
    runs = small_runs(12)
    rows = [["Second series"], [], list(runs), *runs.to_numpy().tolist()]
    rows[7][1] = "6O.5"
    with xlsxwriter.Workbook(path) as book:
        for name, own in {
            "Prices": [["item", "price"], ["Pd", 9], ["Ni", 2]],
            "Runs": rows,
        }.items():
            sheet = book.add_worksheet(name)
            for k, row in enumerate(own):
                sheet.write_row(k, 0, row)
    return path


def test_an_untidy_workbook_becomes_a_study_that_the_command_reads_alike(app, visit, tmp_path):
    page, book = visit(app.address, refusals=[400]), untidy_workbook(tmp_path / "series 2.xlsx")
    assert_accessible(page)
    page.locator("input[type=file]").set_input_files(book)
    press(page, "Set “Sheet”")
    choose(page, "Sheet", "Runs")
    press(page, "Apply")
    assert (app.folder / "originals" / book.name).read_bytes() == book.read_bytes()

    press(page, "Correct the first bad cell")
    expect(cell(page, 4, 1)).to_have_class(re.compile("data-bad"))
    expect(page.get_by_label("The selected column")).to_contain_text('"6O.5" is not a number')
    assert_accessible(page)
    keys(page, *"60.5", "Enter")
    expect(page.locator(".data-bad")).to_have_count(0)
    expect(page.get_by_role("button", name="Fit the model")).to_be_disabled()
    press(page, "Yes, that one")
    expect(page.get_by_role("button", name="Fit the model")).to_be_enabled()

    page.set_viewport_size({"width": 380, "height": 800})
    press(page, "Columns")
    choose(page, "Kind of time (min)", "Number on a log scale")
    choose(page, "Role of catalyst", "Left out")
    assert_accessible(page)
    said = run_pasted(shown_command(page))
    assert re.search(r"catalyst +left out", said)
    assert re.search(r"yield \(%\) +target", said)
    assert re.search(r"log scale.*time \(min\)|time \(min\).*log", said)
    for name in stored(app):
        row = page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=name))
        values = row.locator("td").nth(2).inner_text()
        assert re.search(f"{re.escape(name)} .* {re.escape(values)} ", said)

    press(page, "Files")
    with page.expect_download() as arriving:
        press(page, "Download runs.csv")
    assert arriving.value.path().read_bytes() == (app.folder / "runs.csv").read_bytes()


def test_the_grid_edits_like_a_spreadsheet_and_undoes_every_step(app, visit):
    small_study(app.folder, fitted=False, runs=small_runs(8))
    page, before = visit(app.address), stored(app)
    type_in(page, 0, 3, MARKUP)
    expect(cell(page, 0, 3)).to_have_text(MARKUP)

    # Two rows pasted on the last one make a new row.
    page.evaluate(
        """navigator.clipboard.writeText('55\\t11\\t"two\\nlines"\\r\\n66\\t22\\tNi\\r\\n')"""
    )
    cell(page, 7, 1).click()
    keys(page, "Control+v")
    assert stored(app).iloc[7:, 1:4].to_numpy().tolist() == [
        ["55", "11", "two\nlines"],
        ["66", "22", "Ni"],
    ]

    cell(page, 1, 1).click()
    keys(page, "Shift+ArrowDown", "Shift+ArrowRight", "Control+c")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "\n".join(map("\t".join, before.iloc[1:3, 1:3].to_numpy()))
    keys(page, "Delete")
    assert (stored(app).iloc[1:3, 1:3] == "").all(axis=None)
    press(page, "Delete 2 rows")
    assert stored(app)["Run"].tolist() == ["1", "4", "5", "6", "7", "8", ""]
    expect(cell(page, 1, 0)).to_have_text("4")

    heading = page.get_by_role("textbox", name="Heading, with its unit")
    heading.fill("hold (min)")
    keys(page, "Enter")
    choose(page, "Role", "Left out")
    expect(page.get_by_role("columnheader", name="hold (min)")).to_contain_text("Left out")
    after = stored(app)

    cell(page, 0, 0).click()
    keys(page, *["Control+z"] * 6)
    pd.testing.assert_frame_equal(stored(app), before)
    expect(page.get_by_role("columnheader", name="time (min)")).to_contain_text("Input")
    expect(cell(page, 0, 3)).to_have_text(before["catalyst"][0])
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    keys(page, *["Control+y"] * 6)
    pd.testing.assert_frame_equal(stored(app), after)

    # A new run is typed along the empty last row, without waiting for the server.
    cell(page, 7, 0).click()
    keys(page, "9", "Tab", *"70", "Tab", *"30", "Enter")
    assert stored(app).iloc[7:].to_numpy().tolist() == [["9", "70", "30", "", ""]]
    keys(page, "Tab")
    expect(page.locator(".data-grid :focus")).to_have_count(0)


def test_a_change_made_elsewhere_is_shown_and_never_overwritten(app, visit):
    small_study(app.folder, fitted=False, runs=small_runs(8))
    page = visit(app.address, refusals=[409])
    type_in(page, 0, 1, "41")

    # The page does not learn of this change before it sends its own.
    unchanged = page.request.get(f"{app.address}/api/study").json()
    page.route("**/api/study", lambda route: route.fulfill(json=unchanged))
    stored(app)[::-1].to_csv(app.folder / "runs.csv", index=False)
    outside = (app.folder / "runs.csv").read_bytes()
    type_in(page, 1, 1, "42")
    expect(page.get_by_role("alert")).to_contain_text("Your last change was not saved")
    page.unroute("**/api/study")
    expect(cell(page, 0, 0)).to_have_text("8")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert (app.folder / "runs.csv").read_bytes() == outside
    press(page, "Close")

    # Now it learns of one while a cell is being typed, whose row has become another run.
    cell(page, 2, 1).click()
    page.keyboard.type("43")
    stored(app)[1:].to_csv(app.folder / "runs.csv", index=False)
    expect(page.get_by_role("alert")).to_contain_text("while you were typing")
    expect(cell(page, 0, 0)).to_have_text("7")
    assert "43" not in stored(app)["temp (°C)"].tolist()


def test_a_long_sheet_of_molecules_is_drawn_and_fetched_as_it_is_scrolled(app, visit):
    runs = small_runs(1500).drop(columns="catalyst")
    runs.insert(1, "smiles", (["CCO", "c1ccccc1O", "CC(=O)N", "CCCCCl", "OCCN"] * 300))
    runs.loc[1400, "yield (%)"] = 5000
    runs.to_csv(app.folder / "screen.csv", index=False)
    page = visit(app.address)
    press(page, "screen.csv")
    expect(cell(page, 1, 1).locator("img")).not_to_have_js_property("naturalWidth", 0)
    assert cell(page, 1, 1).locator("img").evaluate("picture => picture.naturalWidth") > 50
    press(page, "1 to check")
    expect(cell(page, 1400, 4)).to_have_class(re.compile("data-outlier"))
    expect(cell(page, 1400, 4)).to_have_text("5000.0")
    expect(cell(page, 1400, "row")).to_have_text("1402")
    assert page.locator(".ag-row").count() < 100
