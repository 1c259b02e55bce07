"""Driving the app in Chromium, as a visitor would. The fixture `visit` is in web/conftest.py."""

from axe_playwright_python.sync_playwright import Axe

# The count must stay at 0 through a frame, since an answer starts the drawing of its charts.
_IS_SETTLED = """async () => {
    const deadline = performance.now() + 120_000;
    const isIdle = () => document.querySelector(".hw-frame")?.dataset.pending === "0";
    for (let frames = 0; frames < 3; frames = isIdle() ? frames + 1 : 0) {
        await new Promise((go) => (isIdle() ? requestAnimationFrame(go) : setTimeout(go, 30)));
        if (performance.now() > deadline) throw new Error("The page is still busy.");
    }
}"""


def settled(page):
    """Waits until nothing is being asked, loaded or drawn."""
    page.evaluate(_IS_SETTLED)
    return page


def enter(page, values):
    """Types each value into the box with its label."""
    for label, text in values.items():
        box = page.get_by_role("textbox", name=label, exact=True)
        box.fill(str(text))
        box.press("Enter")
        settled(page)


def choose(page, label, option, within=None):
    """Picks an option from the list with that label, which may lie `within` a part of the page."""
    (within or page).get_by_role("combobox", name=label, exact=True).press("ArrowDown")
    page.get_by_role("option", name=option, exact=True).click()
    settled(page)


def chart_data(page, label):
    """The traces of the chart whose label holds that text."""
    plot = settled(page).get_by_role("img", name=label).locator(".js-plotly-plot")
    return plot.evaluate("plot => JSON.parse(JSON.stringify(plot.data))")


def assert_accessible(page):
    """axe-core finds nothing serious, and nothing is wider than the window."""
    found = Axe().run(settled(page)).response["violations"]
    serious = [
        (own["id"], node["html"][:200], node["failureSummary"])
        for own in found
        for node in own["nodes"]
        if own["impact"] in ("serious", "critical")
    ]
    assert not serious, serious
    overflow = page.evaluate("document.documentElement.scrollWidth - window.innerWidth")
    assert overflow <= 0, f"The page is {overflow} pixels wider than its window."


def press(page, label):
    """Presses the button, or follows the link that looks like one."""
    named = {"name": label, "exact": True}
    page.get_by_role("button", **named).or_(page.get_by_role("link", **named)).first.click()
    settled(page)


def shown_command(page):
    return page.get_by_label("The same on the command line").locator("code").inner_text()


def cell(page, row, column):
    """A cell of the sheet's grid. Both count from 0."""
    return page.locator(f'.ag-row[row-index="{row}"] [col-id="{column}"]')


def type_in(page, row, column, text):
    cell(page, row, column).click()
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    settled(page)
