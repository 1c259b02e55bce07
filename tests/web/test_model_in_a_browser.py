"""From pasted cells to a model that is tested, remedied and updated, driven in Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from browsing import assert_accessible, cell, chart_data, press, settled, shown_command, type_in
from playwright.sync_api import expect
from serving import run_pasted, small_runs, small_study, time_consuming

from halfwidth.web import fitting

STALE = "The model is out of date."


def stat(page, label):
    text = page.get_by_role("group", name=label).locator(".hw-stat-value").inner_text()
    assert text.endswith("%")
    return float(text[:-1])


def paste(page, runs):
    page.get_by_role("textbox", name="Or paste cells").fill(runs.to_csv(sep="\t", index=False))
    press(page, "Use these cells")


def fitted(page):
    expect(page.get_by_role("progressbar")).to_have_count(0)
    expect(page.locator(".model-verdict")).to_be_visible()
    settled(page)


def test_a_fit_says_what_the_command_says_and_takes_in_new_results(app, visit):
    runs = small_runs(46)
    runs.loc[9, "yield (%)"] += 15
    small_study(app.folder, fitted=False, runs=runs[:30])
    page = visit(app.address, "data")
    press(page, "Add data")
    paste(page, runs[30:40])
    press(page, "Fit the model")
    command = shown_command(page)
    fitted(page)
    assert_accessible(page)

    said = run_pasted(command.replace("--out .", "--out again"))
    covered, width = re.search(r"covered ([\d.]+)% of 40.*?are ([\d.]+) wide", said, re.S).groups()
    assert stat(page, "Rows inside their 90% interval") == float(covered)
    assert stat(page, "Width of an interval") == float(width)
    assert f"typical error was {stat(page, 'Typical error'):.3g}." in " ".join(said.split())
    advice = page.locator(".model-verdict h2").inner_text().rpartition(": ")[2]
    assert advice in (app.folder / "again" / "report.html").read_text("utf-8").lower()
    _, inside, outside = chart_data(page, "Predicted against measured")
    assert sorted(inside["x"] + outside["x"]) == pytest.approx(sorted(runs["yield (%)"][:40]))
    assert 100 * len(inside["x"]) / 40 == float(covered)
    errors = np.subtract(inside["x"] + outside["x"], inside["y"] + outside["y"])
    assert stat(page, "Typical error") == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.005)

    report = page.request.get(
        f"{app.address}/{page.get_by_role('link', name='Full report').get_attribute('href')}"
    )
    assert report.body() == (app.folder / "report.html").read_bytes()

    # The row that the fit doubts is marked in the sheet. Correcting it outdates the model.
    press(page, "Show the row")
    expect(cell(page, 9, 4)).to_have_class(re.compile("data-outlier"))
    type_in(page, 9, 4, f"{runs['yield (%)'][9] - 15:.1f}")
    for section in "Decide", "Knowledge", "Model":
        press(page, section)
        expect(page.get_by_text(STALE)).to_be_visible()
    press(page, "Fit again")
    expect(page.get_by_text(STALE)).to_have_count(0)
    fitted(page)
    assert stat(page, "Width of an interval") < 0.7 * float(width)

    (earlier := app.folder / "again" / "model.hw").write_bytes(
        (app.folder / "model.hw").read_bytes()
    )
    page.set_viewport_size({"width": 380, "height": 800})
    press(page, "Add new results")
    paste(page, runs[40:])
    expect(page.get_by_text("The model has taken in the new results")).to_be_visible()
    expect(page.get_by_text(STALE)).to_have_count(0)
    assert_accessible(page)
    said = run_pasted(shown_command(page).replace("model.hw", f"again/{earlier.name}"))
    expect(page.get_by_role("main")).to_contain_text(re.search(r"covered .*? of 6", said)[0])


def test_a_remedy_and_an_option_reach_the_settings_and_a_fit_can_be_cancelled(
    app, visit, monkeypatch
):
    monkeypatch.setattr(fitting, "fit", time_consuming)
    runs = small_runs().assign(day=np.repeat(pd.date_range("2025-03-03", periods=8), 5))
    small_study(app.folder, fitted=False, runs=runs)
    page = visit(app.address, "data/columns")
    press(page, "Use “day” as an input")
    assert re.search(r"day +input", run_pasted(shown_command(page)))
    press(page, "Undo")
    assert re.search(r"day +block", run_pasted(shown_command(page)))

    press(page, "Model")
    press(page, "Options")
    page.get_by_role("radio", name="Response surface").click()
    page.get_by_role("textbox", name="Coverage of the intervals").fill("95")
    page.keyboard.press("Enter")
    settings = settled(page).request.get(f"{app.address}/api/settings").json()["settings"]
    assert (settings["level"], settings["terms"]) == (0.95, ["quadratic"])
    assert "method" not in settings

    press(page, "Fit the model")
    expect(page.get_by_role("progressbar", name="Fitting the model")).to_be_visible()
    press(page, "Data")
    press(page, "Cancel")
    press(page, "Model")
    expect(page.get_by_text("Nothing in the study was changed.")).to_be_visible()
    assert not (app.folder / "model.hw").exists()
