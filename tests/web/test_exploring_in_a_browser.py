"""Exploring a study's model, and one that is served alone, in Chromium as a visitor would."""

import http.server
import io
import json
import re
import threading

import numpy as np
import pandas as pd
import pytest
from browsing import assert_accessible, chart_data, choose, enter, settled
from chemistry import library
from playwright.sync_api import expect
from serving import MARKUP, mixture, one_target, opened, run_pasted, served, small_study, structured
from support import halfwidth

import halfwidth as hw

PARTS = "resin", "filler", "oil"
PROFILE = "**/api/profile"


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    with served(path := one_target(tmp_path_factory.mktemp("single") / "model.hw")) as address:
        yield address, path


@pytest.fixture(scope="module")
def several(tmp_path_factory):
    with served(path := mixture(tmp_path_factory.mktemp("several") / "model.hw")) as address:
        yield address, path


def box(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def values(page, *labels):
    return [float(box(settled(page), label).input_value()) for label in labels]


def panel(page):
    return page.get_by_role("complementary", name="The prediction")


def stated(page, label):
    """A result's mean and the two ends of its interval, and its last line."""
    lines = panel(settled(page)).get_by_role("group", name=label, exact=True).inner_text()
    mean, interval = lines.splitlines()[1:3]
    numbers = re.findall(r"-?[\d.]+", mean + " " + interval.partition(":")[2])
    return [float(own) for own in numbers], lines.splitlines()[-1]


def predicted(path, rows, *flags):
    pd.DataFrame(rows).to_csv(new := path.parent.parent / "new.csv", index=False)
    return pd.read_csv(io.StringIO(halfwidth("predict", path, new, *flags).out))


def curve(page, label):
    """What a curve's chart holds: its axis, and the values of each series."""
    chart = settled(page).get_by_role("img", name=label, exact=True)
    axis, data = chart.evaluate("({plot}) => [[plot.scales.y.min, plot.scales.y.max], plot.data]")
    return axis, np.array(data, dtype=float)


def click_chart(page, across, up):
    plot = settled(page).locator(".js-plotly-plot .nsewdrag")
    plot.scroll_into_view_if_needed()
    area = plot.bounding_box()
    page.mouse.click(area["x"] + across * area["width"], area["y"] + (1 - up) * area["height"])


def are_legible(page):
    figures = page.locator(".ex-figures").all()
    return {own.evaluate("own => getComputedStyle(own).filter") == "none" for own in figures}


def test_a_study_is_explored_with_the_numbers_of_the_command_line(visit, tmp_path):
    folder = small_study(tmp_path / "study")
    model, spec = folder / "model.hw", ["--spec", "yield=55.."]
    with opened(folder) as address:
        page = visit(address, "explore/profiler")
        enter(page, {"temp": 80, "time": "30,5", "yield at least": 55})
        row = {"temp (°C)": 80, "time (min)": 30.5}
        expected = predicted(model, [row | {"catalyst": own} for own in ("Pd", "Ni", "Cu")], *spec)
        expected = expected.sort_values("mean", ascending=False)
        listed = [own.split()[:2] for own in page.get_by_role("option").all_inner_texts()]
        assert [name for name, _ in listed] == expected["catalyst"].tolist()
        assert [float(own) for _, own in listed] == pytest.approx(list(expected["mean"]), abs=0.051)
        page.get_by_role("option", name="Pd").click()
        (numbers, chance), best = stated(page, "yield"), expected.iloc[0]
        assert numbers == pytest.approx(list(best[["mean", "lower", "upper"]]), abs=0.051)
        assert chance == f"Chance of at least 55%: {best['p_spec']:.1%}"
        assert "55.." in (folder / "study.toml").read_text("utf-8")

        page.get_by_role("link", name="Contour").click()
        means, region = chart_data(page, "Contours of yield")[:2]
        assert (region["name"], region["contours"]["value"]) == ("Meets the specs", 0.9)
        grid = [(temp, time) for time in means["y"] for temp in means["x"]]
        expected = predicted(
            model, pd.DataFrame(grid, columns=list(row)).assign(catalyst="Pd"), *spec
        )
        np.testing.assert_allclose(np.ravel(means["z"]), expected["mean"], atol=0.006)
        np.testing.assert_allclose(np.ravel(region["z"]), expected["p_spec"], atol=0.0006)
        click_chart(page, 0.25, 0.75)
        assert values(page, "temp", "time") == pytest.approx([52, 50], abs=4)
        page.get_by_role("button", name="Move to the best chance").click()
        assert stated(page, "yield")[1].endswith("over 99.9%")

        page.get_by_role("link", name="What matters").click()
        reported = json.loads((folder / "report.json").read_bytes())["sensitivity"]["importance"]
        assert chart_data(page, "share of the variation")[0]["x"] == [r["total"] for r in reported]
        expect(page.get_by_role("heading", name="yield depends most on temp")).to_be_visible()
        page.set_viewport_size({"width": 360, "height": 700})
        assert_accessible(page)

        page.get_by_role("link", name="Predict a table").click()
        plans = pd.DataFrame([row | {"catalyst": "Pd"}])
        plans.to_csv(folder / "my plans.csv", index=False)
        page.locator("input[type=file]").set_input_files(folder / "my plans.csv")
        expect(page.get_by_role("gridcell", name=f"{numbers[0]:.2f}", exact=True)).to_be_visible()
        pasted = pd.read_csv(io.StringIO(run_pasted(page.locator(".hw-command code").inner_text())))
        for name in ("mean", "p_spec"):
            assert pasted[name][0] == pytest.approx(best[name])

        with (folder / "runs.csv").open("a", encoding="utf-8") as sheet:
            sheet.write("41,70,30,Ni,44.1\n")
        expect(page.get_by_text("The model is out of date.")).to_be_visible()
        page.close()


def test_a_served_mixture_is_typed_slid_mapped_and_shared(visit, several):
    page, row = visit(several[0]), {"resin": 20, "filler": 30, "oil": 50, "cure": 130}
    enter(page, row | {"hardness at least": 23, "gloss at most": 48.5})
    assert values(page, *row) == list(row.values())
    flags = ["--spec", "hardness=23..", "--spec", "gloss=..48.5"]
    expected = predicted(several[1], [row], *flags).iloc[0]
    for target in ("hardness", "gloss"):
        numbers, chance = stated(page, target)
        columns = [f"{target}_{part}" for part in ("mean", "lower", "upper")]
        assert numbers == pytest.approx(list(expected[columns]), abs=0.051)
        assert chance.endswith(f"{expected[f'{target}_p_spec']:.1%}")
    expect(panel(page)).to_contain_text(f"Chance of meeting all specs{expected['p_spec']:.1%}")

    enter(page, {"resin": 150})
    assert values(page, *PARTS) == [150, 30, 50]
    expect(panel(page)).to_contain_text("add up to 230, but in the data they always make 100")
    (_, top), data = curve(page, "gloss against filler")
    above = data[6][data[6] > top]
    assert len(np.unique(above)) == len(above) > 2, (
        "What leaves the axis is clipped, not flattened."
    )
    page.get_by_role("button", name="Scale it to the total").click()
    assert values(page, *PARTS) == pytest.approx(np.array([150, 30, 50]) / 2.3, abs=0.01)

    enter(page, {"oil": 40})
    page.get_by_role("button", name="Hold oil").click()
    page.get_by_role("slider", name="resin").press("PageUp")
    assert sum(values(page, *PARTS)) == pytest.approx(100)
    page.get_by_role("slider", name="resin").click(position={"x": 150, "y": 10})
    assert [box(settled(page), name).input_value() for name in PARTS] == ["60", "0", "40"]

    page.get_by_role("link", name="Contour").click()
    click_chart(page, 0.5, 0.5)
    assert values(page, *PARTS) == pytest.approx([50, 25, 25], abs=3)
    assert sum(values(page, *PARTS)) == pytest.approx(100)
    choose(page, "Contours of", "gloss")
    assert_accessible(page)

    page.get_by_role("link", name="Profiler").click()
    choose(page, "Coverage of the intervals", "80%")
    page.get_by_role("button", name="Pin this recipe").click()
    settled(page).get_by_role("button", name="Copy a link").click()
    other = visit(page.evaluate("navigator.clipboard.readText()"))
    labels = *row, "hardness at least", "gloss at most"
    assert values(other, *labels) == values(page, *labels)
    assert panel(other).inner_text() == panel(page).inner_text()
    expect(panel(other)).to_contain_text(re.compile("80% interval.*Compare 1 pinned recipe"))
    assert "colour=%22gloss%22" in other.url
    expect(other.get_by_role("button", name="Hold oil")).to_have_attribute("aria-pressed", "true")


def test_no_figure_outlives_its_question_and_no_reply_spoils_what_is_typed(visit, several):
    page, held_back = visit(several[0]), []
    page.route(PROFILE, lambda route: held_back.append(route))
    box(page, "resin").fill("41.3")
    box(page, "resin").press("Enter")
    box(page, "filler").select_text()
    expect(panel(page).get_by_role("status")).to_have_text("Predicting…")
    assert are_legible(page) == {False}
    held_back[0].continue_()
    page.unroute(PROFILE)
    assert are_legible(settled(page)) == {True}
    page.keyboard.type("20\n")
    assert values(page, *PARTS) == [41.3, 20, 38.7]

    page.route(PROFILE, lambda route: held_back.append(route))
    for label, text in (("resin", "10"), ("cure", "111"), ("filler", "70")):
        box(page, label).fill(text)
        box(page, label).press("Enter")
    with page.expect_request(PROFILE):
        held_back[1].continue_()
    assert box(page, "cure").input_value() == "111"
    box(page, "oil").fill("20")
    box(page, "oil").press("Enter")
    held_back[2].continue_()
    page.unroute(PROFILE)
    assert values(page, *PARTS, "cure") == [10, 70, 20, 111]

    enter(page, {"cure": "1,250"})
    expect(page.get_by_text("Leave out the comma")).to_be_visible()
    assert are_legible(page) == {False}
    enter(page, {"cure": 125, "gloss at least": 50, "gloss at most": 45})
    assert are_legible(page) == {False}
    enter(page, {"gloss at least": 40})
    assert are_legible(page) == {True}
    assert stated(page, "gloss")[1].startswith("Chance of 40 to 45:")


def test_leaving_the_data_is_in_sight_on_a_phone_and_names_stay_text(visit, single):
    page = visit(single[0], width=360, height=640)
    strip = page.get_by_role("region", name="The prediction in short")
    page.get_by_role("option", name="north").focus()
    page.keyboard.press("ArrowDown")
    chosen = page.evaluate("document.activeElement.innerText")
    page.keyboard.press("Enter")
    expect(page.get_by_role("option", selected=True)).to_have_text(chosen, use_inner_text=True)
    expect(page.get_by_role("option", name=f"={MARKUP}")).to_be_visible()
    assert (page.title() != "1", page.locator("main img").count()) == (True, 0)

    before = curve(page, "yield against speed")[1]
    box(page, "heat").focus()
    for key in ("Tab", "PageUp", "PageUp"):
        page.keyboard.press(key)
    assert not np.array_equal(curve(page, "yield against speed")[1], before, equal_nan=True)

    expect(strip).not_to_contain_text("Outside")
    enter(page, {"heat": 900})
    expect(strip).to_contain_text(re.compile("Outside the data.*heat is 900, but the data cover"))
    expect(strip).to_be_in_viewport()
    assert_accessible(page)


def test_every_level_has_its_row_and_a_long_name_keeps_its_unit(visit, tmp_path):
    levels = [f"P(OMe)3 ligand number {k}" for k in range(12)]
    heat = "The temperature of the second oven at the end of the cure (°C)"
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"ligand": levels * 4, heat: rng.uniform(20, 90, 48)})
    X["made"] = pd.to_datetime("2025-01-06") + pd.to_timedelta(rng.permutation(48), unit="D")
    y = pd.Series(rng.normal(np.tile(5 * np.arange(12) % 12, 4), 0.01), name="yield (%)")
    hw.save(hw.LeastSquares().fit(X, y), path := tmp_path / "model.hw", domain=hw.Domain().fit(X))
    with served(path) as address:
        page = visit(address)
        rows = [own.splitlines() for own in page.get_by_role("option").all_inner_texts()]
        assert [own[0] for own in rows] == [levels[5 * k % 12] for k in range(11, -1, -1)]
        assert [round(float(own[-2])) for own in rows] == list(range(11, -1, -1))
        page.get_by_role("option", name=levels[7]).click()
        assert stated(page, "yield")[0][0] == pytest.approx(11, abs=0.1)
        heading = page.get_by_role("heading", name=heat)
        assert heading.evaluate("own => own.scrollWidth <= own.clientWidth")
        box(page, "made").fill("2026-03-01")
        expect(panel(page)).to_contain_text("made is 2026-03-01, but the data cover 2025-01-06")
        page.close()


def test_a_table_is_predicted_counted_corrected_and_downloaded(visit, several, tmp_path):
    page, path = visit(several[0], "explore/table", refusals=[400]), tmp_path / "plans.csv"
    path.write_text("Resin;filler;oil;cure\n40,5;29,5;30;130\n10;20;30;120\n40;30;30;13O\n")
    enter(page, {"gloss at least": 45})
    page.locator("input[type=file]").set_input_files(path)
    refusal = page.get_by_role("alert").filter(has_text='line 4, column "cure"')
    expect(refusal).to_contain_text("“Codes for an empty cell”")
    assert not re.search("--|na=|not on this page", refusal.inner_text())

    path.write_text(path.read_text().replace("13O", "130,0"))
    enter(page, {"gloss at least": 46})
    expect(page.get_by_text("Choose it again.")).to_be_visible()
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_text("1 of 3 rows is outside the data.")).to_be_visible()
    expect(page.get_by_role("gridcell", name="resin + filler + oil is 60")).to_be_attached()
    assert_accessible(page)
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="CSV").click()
    halfwidth("predict", several[1], path, "--spec", "gloss=46..", "--out", tmp_path / "out.csv")
    assert download.value.path().read_bytes() == (tmp_path / "out.csv").read_bytes()


def test_an_open_page_follows_the_models_file_and_tells_no_false_news(visit, tmp_path):
    with served(path := one_target(tmp_path / "model.hw")) as address:
        page = visit(address, refusals=[0])
        enter(page, {"heat": 420})
        before, news = stated(page, "yield")[0], page.get_by_text("The model has been updated")
        page.route("**/api/**", lambda route: route.abort())
        expect(page.get_by_text("The server does not answer.")).to_be_visible()
        expect(page.locator(".hw-content")).to_have_class(re.compile("hw-outdated"))
        path.write_bytes(path.read_bytes())
        page.unroute("**/api/**")
        expect(page.get_by_text("The server does not answer.")).to_be_hidden()
        assert (stated(page, "yield")[0], news.count()) == (before, 0)

        one_target(path, shift=5)
        expect(news).to_be_visible()
        assert stated(page, "yield")[0] == pytest.approx(np.add(before, 5))
        assert values(page, "heat") == [420]

        structured(path)
        expect(
            page.get_by_text("no value that suits this model for coats and humidity")
        ).to_be_visible()
        enter(page, {"dose": "1e-3", "coats": 2})
        page.get_by_role("slider", name="coats").press("ArrowRight")
        page.get_by_role("slider", name="dose").press("PageUp")
        assert values(page, "dose", "coats") == [0.00126, 3]
        choose(page, "clear", "Must pass")
        row = dict(zip(names := ("dose", "coats", "humidity"), values(page, *names), strict=True))
        expected = predicted(path, [row], "--spec", "clear=pass").iloc[0]
        assert stated(page, "Chance that clear passes")[1].endswith(f"{expected['p_spec']:.1%}")
        expect(panel(page)).to_contain_text(f"Chance that the run works{expected['p_works']:.1%}")
        page.close()


def test_any_molecule_can_be_typed_and_is_drawn_beside_the_nearest(visit, tmp_path):
    table = library(64)
    table = table[~table["smiles"].str.contains("F")].assign(heat=lambda own: own["truth"] % 1)
    model = hw.Surrogate(quick=True, random_state=0).fit(table[["smiles", "heat"]], table["y"])
    hw.save(model, tmp_path / "model.hw")
    with served(tmp_path / "model.hw") as address:
        page = visit(address, refusals=[400])
        smiles = page.get_by_role("combobox", name="smiles")
        smiles.fill("FCc1ccccc1")
        smiles.press("Enter")
        expect(panel(page)).to_contain_text("no training molecule has fluorine")
        drawing = page.get_by_alt_text("The structure of FCc1ccccc1")
        assert drawing.evaluate("own => own.decode().then(() => own.naturalWidth)")
        nearest = page.get_by_role("button", name="% alike").first
        known = nearest.get_attribute("title")
        nearest.click()
        expect(smiles).to_have_value(known)
        expect(nearest).to_contain_text("100% alike")
        smiles.fill("c1cc")
        smiles.press("Enter")
        expect(panel(page)).to_contain_text("is not a SMILES")
        assert page.locator(".ex-curve").count() == 0
        page.close()


class Elsewhere(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"<html>Another site</html>")


def test_another_sites_page_reads_nothing(browser, single):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as site:
        threading.Thread(target=site.serve_forever).start()
        try:
            page = browser.new_page()
            page.goto(f"http://127.0.0.1:{site.server_port}/")
            script = "address => fetch(address).then(answer => answer.text(), () => 'refused')"
            assert "Another site" in page.evaluate(script, "/")
            assert page.evaluate(script, f"{single[0]}/api/model") == "refused"
            page.close()
        finally:
            site.shutdown()
