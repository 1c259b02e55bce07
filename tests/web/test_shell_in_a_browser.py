"""What every screen relies on, tried with a small screen whose answers the test gives by hand."""

import httpx
import pytest
from browsing import enter, press, settled
from playwright.sync_api import expect
from serving import MARKUP

LINK = '<a href="https://example.invalid">a</a> &amp; <b>%{y}</b>'
SCREEN = """
import { ref, useAnswer, useLinked } from "../shell/kit.js";
const component = {
  setup() {
    const x = useLinked("x", 1), body = () => ({ x: x.value });
    window.setX = (value) => (x.value = value);
    const search = useAnswer("search", body, { manual: true });
    return { x, search, echo: useAnswer("echo", body), picked: ref("") };
  },
  template: `
    <hw-screen title="Trial">
      <hw-number v-model="x" label="Dose" unit="mg" :max="5000" />
      <hw-answer id="echo" :of="echo" v-slot="{ value }">
        <p>{{ value.x }}</p>
        <hw-chart v-if="value.text" label="Bars"
          :layout="{ xaxis: { title: { text: value.text } } }"
          :data="[{ type: 'bar', x: [value.text], y: [1] }]" @pick="picked = $event.x" />
      </hw-answer>
      <p id="picked">{{ picked }}</p>
      <q-btn label="Search" @click="search.ask" />
      <hw-answer id="search" :of="search" v-slot="{ value }">{{ value.x }} found</hw-answer>
    </hw-screen>`,
};
export default [{ id: "trial", label: "Trial", component }];
"""


@pytest.fixture
def trial(app, context, visit):
    """The page, whose list `held` has the requests that wait for the test while it `is_slow`."""

    def answer(route):
        if page is not None and page.is_slow:
            page.held.append(route)
        else:
            route.fulfill(json=route.request.post_data_json | extra)

    def opened(query="", **more):
        nonlocal page
        extra.update(more)
        page = visit(app.address, f"explore/trial{query}", refusals=[0, 400])
        page.is_slow, page.held = False, []
        return page

    page, extra = None, {}
    script = {"body": SCREEN, "content_type": "text/javascript"}
    context.route("**/static/explore/screens.js", lambda route: route.fulfill(**script))
    context.route("**/api/{echo,search}", answer)
    yield opened
    page.close()
    context.unroute_all(behavior="ignoreErrors")


def test_no_figure_outlives_its_question(trial):
    page = trial("?x=7")
    echo, search = page.locator("#echo"), page.locator("#search")
    press(page, "Search")
    expect(search).to_have_text("7 found")

    page.is_slow = True
    page.evaluate("setX(8)")
    expect(search).to_have_text("")
    expect(echo.locator(".hw-outdated")).to_have_text("7")
    expect(echo.get_by_role("status")).to_be_visible()
    with page.expect_request("**/api/echo"):
        page.evaluate("setX(9)")
    page.wait_for_timeout(50)
    earlier, later = page.held
    later.fulfill(json={"x": 9})
    earlier.fulfill(json={"x": 8})
    expect(settled(page).locator("#echo")).to_have_text("9")
    page.wait_for_url("**?x=9")

    with page.expect_request("**/api/echo"):
        page.evaluate("setX(10)")
    page.wait_for_timeout(50)
    page.held[-1].fulfill(status=400, json={"error": MARKUP})
    expect(echo.get_by_role("alert")).to_contain_text(MARKUP)
    expect(echo.locator("p")).to_have_count(0)

    page.is_slow = False
    page.route("**/api/*", lambda route: route.abort())
    page.evaluate("setX(11)")
    expect(page.locator(".hw-banners")).to_contain_text("The server does not answer.")
    page.unroute("**/api/*")
    expect(echo).to_have_text("11")
    expect(page.locator(".hw-banners")).to_have_text("")


def test_a_number_box_never_fights_the_typist(trial):
    page = trial("?x=%22text%22")
    box, echo = page.get_by_role("textbox", name="Dose"), page.locator("#echo")
    expect(box).to_have_value("1")
    box.select_text()
    page.evaluate("setX(40.1174)")
    page.keyboard.type("2")
    page.evaluate("setX(3)")
    page.keyboard.type("0,5\n")
    expect(echo).to_have_text("20.5")
    expect(box).to_have_value("20,5")
    for text, message in {
        "6000": "The most is 5000 mg.",
        "1,000": "Leave out the comma",
        "1O": "This is not a number.",
        "": "Type a number.",
    }.items():
        enter(page, {"Dose": text})
        expect(page.get_by_role("main")).to_contain_text(message)
        expect(box).to_have_value(text)
        expect(echo).to_have_text("20.5")
    box.press("Escape")
    expect(box).to_have_value("20.5")


def test_a_damaged_link_is_announced_and_text_in_a_chart_stays_text(trial):
    page = trial("?x=%7B%22cut", text=LINK)
    expect(page.get_by_text("Part of this link is damaged")).to_be_visible()
    chart = page.get_by_role("img", name="Bars")
    assert chart.locator(".xtick text, .xtitle").all_text_contents() == [LINK, LINK]
    assert chart.locator("a").count() == 0
    chart.locator(".nsewdrag").click()
    expect(page.locator("#picked")).to_have_text(LINK)


@pytest.mark.parametrize(
    ("function", "given", "expected"),
    [
        ("interval", [-0.004, 3.96, "MPa"], "0.00 to 3.96 MPa"),
        ("interval", [12.34, None, "%"], "12.34 to unbounded"),
        ("estimate", [51.26, 30.1, 75, "%"], {"value": "51%", "interval": "30 to 75%"}),
        ("plain", [0.00000122345, 4], "1.223e-6"),
        ("chance", [0.99999], "over 99.9%"),
        ("percent", [0.995], "99.5%"),
        ("nameAndUnit", ["k (dry) [W/(m K)]"], {"name": "k (dry)", "unit": "W/(m K)"}),
        ("nameAndUnit", ["(a)"], {"name": "(a)", "unit": ""}),
    ],
)
def test_numbers_have_their_units_and_no_more_digits_than_are_known(
    module_of, function, given, expected
):
    assert module_of("shell/format.js", function, *given) == expected


def test_a_library_is_loaded_when_it_is_needed_and_is_then_kept(app, visit):
    loaded = "performance.getEntriesByType('resource').map((own) => own.name).join()"
    names = visit(app.address).evaluate(loaded)
    assert "quasar.js" in names
    assert "plotly" not in names
    assert "ag-grid" not in names
    first = httpx.get(address := f"{app.address}/lib/vue.js")
    assert first.headers["cache-control"] == "private, no-cache"
    assert httpx.get(address, headers={"If-None-Match": first.headers["etag"]}).status_code == 304
    assert httpx.get(f"{app.address}/lib/nicegui.js").status_code == 404
