"""A long sheet in the browser: the time until its grid is complete, and the cost of scrolling."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from _common import show, sized
from _processes import ROOT, made_up, started, written
from playwright.sync_api import sync_playwright

ROWS = sized(100_000, 1000)
# Pixels in a frame: a turn of the wheel, a fling, and a drag of the scroll bar through the sheet.
SPEEDS = {"wheel": 20, "fling": 150, "drag": 32 * ROWS // 200}
FRAMES = sized(180, 3)
SCROLL = """async ([step, frames]) => {
    const isScrolled = (own) => own.scrollHeight > 10 * own.clientHeight;
    const viewport = [...document.querySelectorAll(".hw-grid [class*=viewport]")].find(isScrolled);
    const times = [], start = viewport.scrollTop;
    for (let frame = 0; frame <= frames; frame += 1) {
        viewport.scrollTop += step;
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
    }
    const rows = (viewport.scrollTop - start) / 32;
    while ([...document.querySelectorAll('.ag-cell[col-id="0"]')].some((own) => !own.textContent)) {
        await new Promise(requestAnimationFrame);
    }
    return [times, rows, performance.now() - times.at(-1)];
}"""


def processor_seconds():
    """Of every process that this script has started: the server, the browser or the command."""
    own = psutil.Process()
    living = sum(sum(child.cpu_times()[:4]) for child in own.children(recursive=True))
    return living + sum(own.cpu_times()[2:4])


def cost(step, work):
    start, used = time.perf_counter(), processor_seconds()
    work()
    seconds = {"clock, s": time.perf_counter() - start, "processor, s": processor_seconds() - used}
    return {"step": step, **seconds}


def opening(page, address, sheet):
    """Each round has new rows. The first one finds a new server, and a browser with no cache."""

    def open_it():
        page.goto(address)
        page.locator('.ag-row[row-index="9"] [col-id="0"]', has_text=".").wait_for()
        page.locator(".data-how .hw-tag").first.wait_for()

    def describe():
        started(ROOT / "src", "describe", sheet, "--target", "y").wait()

    found = []
    for seed in range(sized(4, 1)):
        page.goto("about:blank")
        written(made_up(ROWS, 9, seed), sheet)
        found += [cost("open it again" if seed else "open it first", open_it)]
        found += [cost("halfwidth describe", describe) for _ in range(sized(1, 0))]
    show(f"A sheet of {ROWS:,} rows and 10 columns", found)


def scrolling(page):
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def of_the_page():
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(own["value"] for own in metrics if own["name"] == "ThreadTime")

    found = []
    for name, step in SPEEDS.items():
        used = of_the_page()
        times, rows, wait = page.evaluate(SCROLL, [step, FRAMES])
        found.append(
            {
                "scrolling": name,
                "rows": round(rows),
                "page's processor, ms a frame": 1000 * (of_the_page() - used) / FRAMES,
                "median frame, ms": np.median(np.diff(times)),
                "95% within, ms": np.quantile(np.diff(times), 0.95),
                "then filled after, ms": wait,
            }
        )
    show(f"{FRAMES} frames of scrolling. At 60 a second, a frame has 16.7 ms", found)


if not (chromium := shutil.which("chromium")):
    sys.exit("This needs chromium on the PATH.")
with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    Path(folder, "study.toml").write_text('target = ["y"]\n[study]\ndata = "runs.csv"\n')
    server = started(ROOT / "src", "app", folder, "--port", 0, stderr=subprocess.PIPE, text=True)
    try:
        address = next(word for word in server.stderr.readline().split() if "://" in word)
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(120_000)
        time.sleep(sized(30, 0))  # Both go on starting up for a while, which is not to be counted.
        opening(page, address, Path(folder, "runs.csv"))
        scrolling(page)
    finally:
        server.terminate()
        server.communicate()
