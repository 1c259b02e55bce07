"""The profiler on concrete: the time of a redraw in Chromium, and many clients beside a job."""

import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
from _common import QUICK, concrete, few, show, sized, timed
from _processes import ROOT, started
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

import halfwidth as hw

# From a key on a slider until the browser has painted the frame that has the new curves.
REDRAW = """async (slider, keyCode) => {
    const {plot} = document.querySelector(".ex-curve");
    const drawn = new Promise((resolve) => (plot.hooks.draw = [resolve]));
    const start = performance.now();
    slider.dispatchEvent(new KeyboardEvent("keydown", {keyCode, bubbles: true}));
    await drawn;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return (performance.now() - start) / 1000;
}"""
PAGE_UP, PAGE_DOWN = 33, 34


def post(route, body):
    return client.post(f"/api/{route}", json=body).raise_for_status().json()


def over_http(row):
    return timed(partial(post, "profile", {"row": row}))[0]


def is_right(row):
    found = post("profile", {"row": row})["here"]["targets"]["strength"]
    expected = model.predict_interval(pd.DataFrame([row]))[0]
    return np.allclose(found["lower"] + found["upper"], expected, rtol=1e-8)


def redraws(page):
    """Each redraw is timed next to the same predictions in this process, so both see one load."""
    row = client.get("/api/model").json()["start"]
    curves = post("profile", {"row": row})["curves"]
    points = pd.concat(
        pd.DataFrame(row | {name: curve["values"]}) for name, curve in zip(X, curves, strict=True)
    )
    page.goto(str(client.base_url))
    page.locator(".ex-curve canvas").first.wait_for()
    slider, turns = page.get_by_role("slider", name="water"), []
    with threadpool_limits(1):  # As in the server.
        for key in few([PAGE_UP, PAGE_DOWN] * 20):
            plain = timed(partial(model.predict_dist, points))[0]
            turns.append((plain, over_http(row), slider.evaluate(REDRAW, key)))
    turns = np.array(turns)
    rows = [
        {
            "what": what,
            "median, s": np.median(own),
            "over predict_dist": np.median(own / turns[:, 0]),
        }
        for what, own in zip(("predict_dist", "over HTTP", "painted"), turns.T, strict=True)
    ]
    show(f"A moved input, whose curves have {len(points)} points", rows)


def many_clients(rows):
    with ThreadPoolExecutor(20) as pool:
        right = list(pool.map(is_right, rows * sized(5, 1)))
        job, beside = pool.submit(timed, partial(post, "importance", {"target": "strength"})), []
        while not beside or not job.done():
            beside.append(over_http(rows[0]))
    row = {"answers": len(right), "right": sum(right), "a job, s": job.result()[0]}
    row |= {"curves beside it, s": np.median(beside), "slowest, s": max(beside)}
    show("Twenty clients at once, and then a job that works out what matters", [row])


X, y, mixes = (part[:: sized(1, 40)] for part in concrete())
X = X[sized(list(X), ["cement", "water"])]
model = hw.Surrogate(quick=QUICK, random_state=0).fit(X, y, mixes)
with tempfile.TemporaryDirectory() as folder:
    hw.save(model, path := Path(folder) / "model.hw")
    server = started(ROOT / "src", "serve", path, "--port", 0, stderr=subprocess.PIPE, text=True)
    try:
        address = next(word for word in server.stderr.readline().split() if "://" in word)
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
            if chromium := shutil.which("chromium"):
                with sync_playwright() as driver:
                    redraws(driver.chromium.launch(executable_path=chromium).new_page())
            else:
                print("chromium is not on the PATH, so no redraw is timed.")
            many_clients(few(X.sample(20, random_state=0).to_dict("records"), 2))
    finally:
        server.terminate()
        server.communicate()
