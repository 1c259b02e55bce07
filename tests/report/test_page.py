import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import plant

import halfwidth as hw
from halfwidth.effects.study import Study
from halfwidth.report import verdict
from halfwidth.report.answers import AnsweredQuestion
from halfwidth.report.contents import Report, TargetReport
from halfwidth.report.glance import glance_at
from halfwidth.report.page import report_page
from halfwidth.tables.target_rows import TargetRows

ODD = '<script>document.title="broken"</script> $\\frac{ 強度 $'
PROBE = """<script>onload = () => { document.body.textContent = JSON.stringify({
  title: document.title, first: document.querySelector("#verdict").textContent,
  sections: [...document.querySelectorAll("section")].map(s => s.id),
  widths: [...document.images].map(image => image.naturalWidth),
  height: document.documentElement.scrollHeight,
  fetched: performance.getEntriesByType("resource").length,
  overflow: document.documentElement.scrollWidth > innerWidth}); }</script>"""


@pytest.fixture(scope="module")
def result():
    X, y = plant(200)
    X.iloc[:5] = X.iloc[5:10]
    methods = {
        "gp": hw.GaussianProcess(),
        "split": hw.SplitConformal(hw.GaussianProcess()),
        "no": None,
    }
    return hw.audit(methods, X.rename(columns={"speed": ODD}), y, holdouts=["random", "high:dose"])


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
@pytest.mark.parametrize("width", [500, 1200])
def test_the_page_draws_in_a_browser_from_itself_alone(result, tmp_path, width):
    X, y = plant(200)
    about = {
        "target": ODD,
        "group_columns": [],
        "missing_codes": [],
        "findings": [hw.Finding("odd", ODD)],
    }
    data = TargetRows(X, y, np.arange(200), **about)
    report = Report({ODD: TargetReport.of(result, "gp", data, None, Study())})
    page = report_page(report, {"gp": "", "split": "", "no": ""}, {})
    (tmp_path / "page.html").write_text(page + PROBE, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += f" --disable-component-update --disable-sync --dump-dom --window-size={width},900"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        "chromium",
        *flags.split(),
        f"--user-data-dir={tmp_path}/profile",
        (tmp_path / "page.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))
    assert seen["title"] == f"Error bars for {ODD}"
    assert [name for name in seen["sections"] if name != "diagnoses"][:9] == [
        "glance",
        "answers",
        "verdict",
        "comparison",
        "reliability",
        "parity",
        "regions",
        "noise",
        "assumptions",
    ]
    assert "narrower than knowing nothing" in seen["first"]
    assert len(seen["widths"]) >= 13
    assert seen["height"] < 1500
    assert min(seen["widths"]) > 0
    assert (seen["fetched"], seen["overflow"]) == (0, False)
    assert not re.search(r'(src|href)="(?!data:|#)', page)


def test_plots_draw_their_numbers_on_the_given_axes(result):
    check, ax = result.trial("gp", "random").check, Figure().subplots()
    assert hw.plots.reliability(check, ax) is ax
    np.testing.assert_array_equal(
        ax.lines[-1].get_xydata(), check.reliability[["level", "coverage"]]
    )
    ax = hw.plots.comparison(result, Figure().subplots(), holdout="random")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["gp", "split", "no (failed)"]
    with pytest.raises(hw.HalfwidthError, match="distribution"):
        hw.plots.error_against_std(hw.check([1, 2, 3], lower=0, upper=4), ax)


@pytest.mark.parametrize(
    ("hits", "rows", "word"),
    [(90, 100, "Held"), (70, 100, "Did not hold"), (4, 4, "Unclear"), (24, 30, "Unclear")],
)
def test_few_rows_do_not_earn_a_pass(hits, rows, word):
    check = hw.check(2.0 * (np.arange(rows) >= hits), lower=-1, upper=1)
    assert verdict.evaluate(check, "here").word == word


def judged(hits, where="here", half_width=1.0):
    """The verdict on 100 rows, where knowing nothing takes a half-width of 3."""
    y = 9.0 * (np.arange(100) >= hits)
    check = hw.check(y, lower=-half_width, upper=half_width)
    return verdict.evaluate(check, where, hw.check(y, lower=-3, upper=3))


def test_intervals_that_are_wider_than_knowing_nothing_earn_no_green():
    found = judged(90, half_width=4)
    assert (found.tone, found.word) == ("unsure", "Held by width alone")


@pytest.mark.parametrize(
    ("predicts", "main", "edge", "tone", "where"),
    [
        ("good", 90, 90, "good", "Within its data"),
        ("good", 90, 50, "unsure", "Only within its data"),
        ("good", 50, 90, "bad", "Nowhere yet"),
        ("bad", 90, 90, "bad", "Nowhere yet"),
    ],
)
def test_only_the_main_test_and_the_accuracy_make_a_model_red(predicts, main, edge, tone, where):
    answers = {"predicts": AnsweredQuestion("", predicts, "Yes. They do.")}
    found = glance_at(answers, [judged(main), judged(edge, "the hottest runs")], "intervals")
    assert (found.tone, found.statements[2].lead) == (tone, where)
    assert ("the hottest runs" in found.statements[2].text) == (edge < main)
