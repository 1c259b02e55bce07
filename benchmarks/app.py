"""The app: opening a long sheet, twenty clients during a fit, and a server that is killed."""

import contextlib
import itertools
import os
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
from _common import few, parts, show, sized
from _processes import ROOT, started

import halfwidth as hw
from halfwidth import workflows

INPUTS = ["a", "b", "c", "d", "e", "f", "line"]
SETTINGS = (
    'target = ["y"]\n[study]\ndata = "runs.csv"\n[fit]\ncompare = "none"\nholdout = "random"\n'
)
QUICKLY = 'method = "least-squares"\n'


def plant(rows, seed):
    rng = np.random.default_rng(seed)
    runs = pd.DataFrame(rng.uniform(0, 100, (rows, 6)).round(2), columns=INPUTS[:6])
    runs.insert(0, "Run", np.arange(1, rows + 1))
    runs["line"] = rng.choice(["north", "south", "east"], rows)
    runs["y"] = rng.normal(runs.a + 20 * np.sin(runs.b / 20), 3).round(2)
    return runs.assign(Notes=np.where(rng.random(rows) < 0.02, "checked, twice", ""))


class App:
    def __init__(self, folder):
        arguments = "app", folder, "--port", 0
        self.process = started(ROOT / "src", *arguments, stderr=subprocess.PIPE, text=True)
        address = next(word for word in self.process.stderr.readline().split() if "://" in word)
        self.client = httpx.Client(base_url=address + "api/", timeout=600, trust_env=False)

    def get(self, route, **query):
        return self.client.get(route, params=query).raise_for_status().json()

    def post(self, route, **body):
        return self.client.post(route, json=body).raise_for_status().json()

    def change(self, route, **body):
        return self.post(route, versions=self.get("study")["versions"], **body)

    def upload(self, content):
        query = {"name": "plant.csv", "sheet_version": self.get("study")["versions"]["sheet"]}
        headers = {"Content-Type": "application/octet-stream"}
        found = self.client.post("sheet/upload", params=query, content=content, headers=headers)
        found.raise_for_status()

    def look(self):
        """All that the page asks for to show the sheet."""
        self.get("study")
        self.get("sheet/rows", start=0, stop=200)
        return self.get("sheet/columns")

    def set(self, row, column, text):
        edit = {"op": "set", "row": row, "column": column, "text": text}
        self.change("sheet/edit", edits=[edit])

    def is_fitting(self):
        return self.get("study")["job"]["state"] == "running"

    def close(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            self.process.terminate()
        self.process.communicate()
        self.client.close()


def processor_seconds(process):
    """Of a process and all below it, living or ended."""
    return sum(sum(own.cpu_times()[:4]) for own in (process, *process.children(recursive=True)))


def cost(work, clock):
    start, used = time.perf_counter(), clock()
    work()
    return time.perf_counter() - start, clock() - used


def opening(folder):
    """Each round has new rows, so nothing is remembered. The first one imports, and is left out."""
    rows, sheet, found = sized(100_000, 300), folder / "runs.csv", []
    (folder / "study.toml").write_text(SETTINGS)
    with contextlib.closing(App(folder)) as app:

        def of_the_app():
            return processor_seconds(app.process)

        for seed in range(sized(6, 2)):
            plant(rows, seed).to_csv(sheet, index=False)
            other = plant(rows, 100 + seed).to_csv(index=False).encode()
            steps = {
                "describe, in a running Python": (
                    lambda: workflows.describe(sheet, target="y"),
                    time.process_time,
                ),
                "open the study's sheet": (app.look, of_the_app),
                "200 rows from the middle": (
                    lambda: app.get("sheet/rows", start=rows // 2, stop=rows // 2 + 200),
                    of_the_app,
                ),
                "save one cell": (lambda: app.set(5, "a", "1"), of_the_app),
                "upload a file and open it": (
                    lambda other=other: (app.upload(other), app.look()),
                    of_the_app,
                ),
            }
            found += [(seed, name, *cost(*step)) for name, step in steps.items()]

    def command():
        started(ROOT / "src", "describe", sheet, "--target", "y").wait()

    for seed in range(1, sized(4, 1)):
        found.append((seed, "halfwidth describe", *cost(command, lambda: sum(os.times()[2:4]))))
    table = pd.DataFrame(found, columns=["round", "step", "clock, s", "processor, s"])
    table = table[table["round"] > 0].drop(columns="round").groupby("step", sort=False).median()
    show(f"A sheet of {rows:,} rows and 10 columns", table.reset_index())


def crowd(folder):
    """An answer is right if it is that of the model which it names: the old one, or the new."""
    plant(sized(300, 30), 0).to_csv(folder / "runs.csv", index=False)
    (folder / "study.toml").write_text(SETTINGS + sized("", QUICKLY))
    quick = {"method": "least-squares", "compare": "none", "holdout": "random", "jobs": 1}
    workflows.fit(folder / "runs.csv", target="y", out=folder, **quick)
    old, new = hw.load(folder / "model.hw"), plant(20, 1)[INPUTS]
    with contextlib.closing(App(folder)) as app, ThreadPoolExecutor(20) as pool:
        first, is_over = app.get("study")["versions"]["model"], threading.Event()

        def client(k):
            answers = []
            while not answers or not is_over.wait(0.5):
                start = time.perf_counter()
                found = app.post("predict", rows=new[k : k + 1].to_dict("records"))
                seconds = time.perf_counter() - start
                is_its_row = app.get("sheet/rows", start=k, stop=k + 1)["rows"][0][0] == str(k + 1)
                answers.append((k, found["version"], found["rows"][0]["mean"], is_its_row, seconds))
            return answers

        app.change("fit")
        clients = [pool.submit(client, k) for k in range(20)]
        while app.is_fitting():
            time.sleep(0.2)
        is_over.set()
        answers, job = [own for one in clients for own in one.result()], app.get("study")["job"]
    expected = {True: old.predict(new), False: hw.load(folder / "model.hw").predict(new)}
    right = [own and np.isclose(mean, expected[v == first][k]) for k, v, mean, own, _ in answers]
    seconds = [own[-1] for own in answers]
    row = {
        "fit": job["state"],
        "fit, s": job["seconds"],
        "answers": len(right),
        "right": sum(right),
    }
    row |= {"median, s": np.median(seconds), "slowest, s": max(seconds)}
    show("Twenty clients during a fit", [row])


def kills(folder):
    """Cells are saved one after another while models are fitted, until a kill at a random time."""
    rng, rows, saved, found = np.random.default_rng(0), sized(2000, 200), {}, []
    plant(rows, 0).to_csv(folder / "runs.csv", index=False)
    (folder / "study.toml").write_text(SETTINGS + QUICKLY)
    texts, app = itertools.count(), App(folder)

    def work():
        with contextlib.suppress(httpx.TransportError):
            for count in texts:
                saved.pop(count % rows, None)  # A change that was not confirmed may be either.
                app.set(count % rows, "Notes", f"note {count}")
                saved[count % rows] = f"note {count}"
                if not app.is_fitting():
                    app.change("fit")
                time.sleep(0.02)

    app.change("fit")
    while app.is_fitting():
        time.sleep(0.1)
    for _ in range(sized(8, 1)):
        app.change("fit")
        enough, worker = len(saved) + rng.integers(2, sized(40, 3)), threading.Thread(target=work)
        worker.start()
        while len(saved) < enough and worker.is_alive():
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.1))
        app.process.kill()
        worker.join()
        app.close()  # It returns once the jobs are gone too, since they share its pipe.
        app = App(folder)
        notes, study = [row[-1] for row in app.get("sheet/rows")["rows"]], app.get("study")
        is_whole = len(notes) == rows and study["problem"] is None and not study["model"]["stale"]
        lost = sum(notes[row] != text for row, text in saved.items())
        found.append({"saved so far": len(saved), "lost": lost, "sheet and model whole": is_whole})
    app.close()
    show("After each kill", found)


for part in few(parts("opening", "crowd", "kills")):
    with tempfile.TemporaryDirectory() as temporary:
        globals()[part](Path(temporary))
