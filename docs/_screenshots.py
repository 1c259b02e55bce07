"""Make the manual's pictures of the app, from its example study: python docs/_screenshots.py.

It needs the dev extra and chromium. Given a folder, it keeps the study there, and so the next run
need not fit the model again.
"""

import contextlib
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests"))

from browsing import cell, choose, enter, press, settled, type_in  # noqa: E402

WIDE, NARROW = {"width": 1440, "height": 880}, {"width": 390, "height": 880}
SLIP = 16, 5  # the example's strength that lacks its decimal point
GAP = 24


def picture(page, size=WIDE):
    """Without the last command, which names the folder."""
    page.set_viewport_size(size)
    if page.get_by_role("button", name="Hide the command").count():
        press(page, "Hide the command")
    page.mouse.move(0, 0)
    settled(page)
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def save(name, *pictures):
    """Side by side, and with a palette, which makes the file a third of the size."""
    width = sum(own.width + GAP for own in pictures) - GAP
    whole, left = Image.new("RGB", (width, pictures[0].height), "white"), 0
    for own in pictures:
        whole.paste(own, (left, 0))
        left += own.width + GAP
    small = whole.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)
    small.save(DOCS / "img" / f"{name}.png", optimize=True)


def from_the_sheet_to_a_model(page):
    press(page, "Open the example")
    press(page, "1 to check")
    save("app_data", picture(page))
    type_in(page, *SLIP, f"{float(cell(page, *SLIP).inner_text()) / 10:g}")
    press(page, "Fit the model")
    page.locator(".model-verdict").wait_for()


def from_the_model_to_a_recipe(page):
    save("app_model", picture(page))
    press(page, "Explore")
    press(page, "Contour")
    press(page, "Move to the best chance")
    save("app_contour", picture(page), picture(page, NARROW))
    page.set_viewport_size(WIDE)
    press(page, "Decide")
    press(page, "Recipes")
    choose(page, "Goal", "As high as possible", page.get_by_label("Goal for Strength"))
    press(page, "Find recipes")
    found = page.get_by_role("heading", name="Recipes found")
    found.evaluate("heading => scrollBy(0, heading.getBoundingClientRect().top - 36)")
    save("app_recipes", picture(page))


@contextlib.contextmanager
def page_of(browser, *command):
    """The page of a halfwidth command that serves one."""
    line = [sys.executable, "-m", "halfwidth", *command, "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(word for word in server.stderr.readline().split() if "://" in word)
            with browser.new_page(viewport=WIDE, reduced_motion="reduce") as page:
                page.set_default_timeout(600_000)
                page.goto(address)
                page.add_style_tag(content="html { scrollbar-width: none; }")
                yield settled(page)
        finally:
            server.terminate()


with tempfile.TemporaryDirectory() as temporary, sync_playwright() as driver:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(temporary, "Glued joints")
    chromium = driver.chromium.launch(
        executable_path=shutil.which("chromium"),
        args=["--disable-gpu"],
        ignore_default_args=["--hide-scrollbars"],
    )
    with page_of(chromium, "app", folder) as app:
        if not (folder / "model.hw").exists():
            from_the_sheet_to_a_model(app)
        from_the_model_to_a_recipe(app)
    with page_of(chromium, "serve", folder / "model.hw") as served:
        enter(served, {"Strength at least": 22})
        save("what_if", picture(served))
