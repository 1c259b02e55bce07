"""Saved models, and a real server for each, on a free port of this machine."""

import contextlib
import re
import shlex
import socket
import threading
import warnings

import numpy as np
import pandas as pd
import uvicorn
from support import halfwidth, plant

import halfwidth as hw
from halfwidth.web.app import application, study_application
from halfwidth.web.guard import Hosts
from halfwidth.web.model_source import ModelSource
from halfwidth.web.study import Study

MARKUP = '<img src=x onerror="document.title=1">'
SMALL_SETTINGS = """\
target = ["yield (%)"]

[study]
data = "runs.csv"

[fit]
method = "least-squares"
compare = "none"
holdout = ["random"]
jobs = 1
"""


def one_target(path, shift=0.0):
    """A text input whose name and one of whose categories look like markup."""
    X, y = plant(60)
    X[MARKUP] = np.resize(["north", "south", f"={MARKUP}"], 60)
    y = pd.Series(y + 2 * (X[MARKUP] == "north") + shift, name="yield")
    hw.save(hw.LeastSquares(2).fit(X, y), path, domain=hw.Domain().fit(X))
    return path


def mixture(path):
    """Three parts that add up to 100, a temperature, and two targets."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(100 * rng.dirichlet([3, 3, 3], 60), columns=["resin", "filler", "oil"])
    X["cure"] = rng.uniform(100, 160, 60)
    Y = pd.DataFrame({"hardness": 0.5 * X.resin + 0.1 * X.cure, "gloss": 60 - 0.4 * X.filler})
    with warnings.catch_warnings(action="ignore", category=hw.HalfwidthWarning):
        model = hw.MultiTarget(hw.LeastSquares(), random_state=0)
        hw.save(model.fit(X, Y + rng.normal(size=Y.shape)), path)
    return path


def structured(path):
    """Six decades of dose, whole numbers of coats, a covariate, a pass or a fail, failed runs."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": 10 ** rng.uniform(-6, 0, 40), "coats": rng.integers(1, 6, 40)})
    X["humidity"] = rng.permutation(np.arange(30.5, 70))
    mean = np.log10(X["dose"]) + X["coats"] + X["humidity"] / 20
    Y = pd.DataFrame({"gloss": rng.normal(mean, 0.2)})
    Y["clear"] = X["dose"] < 1e-3
    model = hw.MultiTarget(hw.LeastSquares(inputs={"dose": hw.Number(log=True)}), random_state=0)
    model.fit(X, Y, failed=(X["coats"] == 5) & (X["dose"] > 1e-4))
    model._covariates = ["humidity"]
    hw.save(model, path)
    return path


def small_runs(rows=40, seed=0):
    rng = np.random.default_rng(seed)
    runs = pd.DataFrame({"Run": np.arange(1, rows + 1)})
    runs["temp (°C)"] = rng.uniform(40, 100, rows).round(1)
    runs["time (min)"] = rng.uniform(10, 60, rows).round(1)
    runs["catalyst"] = rng.permutation(np.resize(["Pd", "Ni", "Cu"], rows))
    mean = 0.5 * runs["temp (°C)"] + 0.3 * runs["time (min)"] + 8 * (runs["catalyst"] == "Pd")
    return runs.assign(**{"yield (%)": rng.normal(mean, 1.0).round(1)})


def small_study(folder, *, fitted=True, runs=None):
    """A study whose model, by least squares, is quick to fit."""
    folder.mkdir(exist_ok=True)
    (small_runs() if runs is None else runs).to_csv(folder / "runs.csv", index=False)
    (folder / "study.toml").write_text(SMALL_SETTINGS, "utf-8")
    if fitted:
        run_pasted(Study(folder).command("fit"))
    return folder


def run_pasted(command, code=0):
    """The output of a command that the app showed, run in this process."""
    move, line = re.split(r"(?: && |\n)halfwidth ", command, maxsplit=1)
    with contextlib.chdir(shlex.split(move)[1]):
        done = halfwidth(*shlex.split(line))
    assert done.code == code, done.err
    return done.out


def served(path, aliases=()):
    hosts = Hosts.of([], aliases, any_address=False)
    return _running(application(ModelSource(path, lambda message: None), hosts))


def opened(folder, token=None):
    """The app on a study, as a context that gives its address."""
    return _running(study_application(Study(folder), Hosts.of([], any_address=False), token))


@contextlib.contextmanager
def _running(app):
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def time_consuming(*_, **__):
    """It stands in for a search that never ends."""
    while True:
        sum(range(1000))
