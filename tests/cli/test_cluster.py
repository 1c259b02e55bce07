"""A real scheduler and two worker processes, on loopback."""

import json
import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from support import halfwidth, plant

import halfwidth as hw
from halfwidth.estimators.only_tested import only_tested
from halfwidth.runtime import cluster
from halfwidth.runtime.jobs import run_jobs

pytestmark = pytest.mark.usefixtures("blank_pictures")
distributed = pytest.importorskip("distributed")

LOOPBACK = "127.0.0.1"
LIGANDS = pd.DataFrame({"angle": [118, 145, 170, 132], "pka": [9, 3, 10, 6]}, list("ABCD"))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=0,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False, "allowed_failures": 1},
        ) as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        address, folder = scheduler.scheduler_address, tmp_path_factory.mktemp("workers")
        found = SimpleNamespace(address=address, client=client, workers=[], folder=folder)
        try:
            yield found
        finally:
            for worker in found.workers:
                worker.kill()
                worker.wait()


@pytest.fixture
def dask(shared):
    """Two workers of two threads. They have no nanny, so one that is killed stays dead."""
    flags = f"--host {LOOPBACK} --dashboard-address {LOOPBACK}:0 --no-dashboard --no-nanny"
    command = [sys.executable, "-m", "dask", "worker", shared.address, "--nthreads", "2"]
    for _ in range(2 - len(shared.client.nthreads())):
        arguments = [*command, *flags.split(), "--name", str(len(shared.workers))]
        shared.workers.append(subprocess.Popen(arguments, cwd=shared.folder))
    shared.client.wait_for_workers(2, timeout=120)
    return shared


def study(rows):
    rng, order = np.random.default_rng(0), np.arange(rows)
    conc, coats = 10 ** rng.uniform(-2, 1, rows), rng.integers(1, 6, rows)
    return pd.DataFrame(
        {
            "conc": conc,
            "coats": coats,
            "ligand": rng.choice(LIGANDS.index, rows),
            "solvent": rng.choice(["CO", "CCO", "CC(C)=O", "c1ccccc1"], rows),
            "day": rng.choice(["Mon", "Tue", "Wed"], rows),
            "load": rng.choice(["first", "second"], rows),
            "origin": np.where(order % 4 == 1, "simulator", "lab"),
            "hour": order,
            "gloss": np.log10(conc) + 0.3 * coats + rng.normal(0, 0.2, rows),
            "rate": 20 * conc / (0.5 + conc) + rng.normal(0, 0.5, rows),
            "clear": np.where(coats + rng.normal(size=rows) < 3, "pass", "fail"),
        }
    )


def to_six_digits(text):
    return json.loads(text, parse_float=lambda number: pytest.approx(float(number), rel=1e-6))


def test_a_cluster_gives_the_local_model_of_every_kind_of_input(dask):
    pytest.importorskip("rdkit")
    inputs = {
        "conc": hw.Number(log=True),
        "coats": hw.Number(whole=True),
        "ligand": hw.Category(descriptors=LIGANDS),
        "solvent": hw.Molecule(),
        "day": hw.Block(),
        "load": hw.Block(within=["day"]),
        "origin": hw.Source(real="lab"),
    }
    table, model = study(20), hw.Surrogate(inputs=inputs, quick=True, random_state=0)
    X, y = table[list(inputs)], table["gloss"]
    # To measure what the simulator was worth takes seconds, and happens in this process.
    with only_tested(), warnings.catch_warnings(action="ignore", category=hw.HalfwidthWarning):
        local = model.fit(X, y).predict_interval(X)
        with distributed.get_task_stream(dask.client) as tasks, hw.on_cluster(dask.address):
            remote = model.fit(X, y).predict_interval(X)
    assert len(tasks.data) >= 2
    np.testing.assert_allclose(remote, local, rtol=1e-6)


def test_a_cluster_gives_the_local_report_of_an_equation_and_a_pass_or_fail_in_time(dask):
    table, law = study(24)[["conc", "coats", "hour", "rate", "clear"]], "rate = a*conc / (b+conc)"
    fit = partial(
        hw.workflows.fit, table, target=["rate", "clear"], equation=law, time="hour", compare="none"
    )
    here = fit(jobs=1)
    with distributed.get_task_stream(dask.client) as tasks:
        there = fit(scheduler=dask.address)
    assert len(tasks.data) >= 2
    assert not any(trial.has_failed for trial in here.audit.trials)
    assert json.loads(there.json) == to_six_digits(here.json)
    local, remote = (hw.workflows.predict(own.model, table).table for own in (here, there))
    pd.testing.assert_frame_equal(remote, local, rtol=1e-6)


def test_the_targets_are_fitted_on_the_cluster_with_the_local_result(dask):
    X, y = plant(40)
    Y, model = np.column_stack([y, y**2]), hw.MultiTarget(hw.GaussianProcess(), random_state=0)
    local = model.fit(X, Y).predict_dist(X).box()
    with distributed.get_task_stream(dask.client) as tasks, hw.on_cluster(dask.address):
        remote = model.fit(X, Y).predict_dist(X).box()
    assert len(tasks.data) >= 2
    np.testing.assert_allclose(remote, local, rtol=1e-6)


def test_fits_in_the_threads_of_one_worker_keep_their_own_warnings(dask):
    def own_warnings(name):
        with warnings.catch_warnings(record=True, action="always") as caught:
            time.sleep(0.05)
            warnings.warn(name, hw.HalfwidthWarning, stacklevel=1)
            time.sleep(0.05)
        return [str(own.message) for own in caught if own.category is hw.HalfwidthWarning]

    told = []
    with hw.on_cluster(dask.address, report=told.append):
        found = run_jobs([partial(own_warnings, name) for name in "abcd"])
    assert found == [["a"], ["b"], ["c"], ["d"]]
    assert "one for each core, with one thread" in told[0]


def test_a_worker_with_another_release_is_refused(dask):
    def pretend(version):
        import halfwidth

        halfwidth.__version__ = version

    dask.client.run(pretend, "0.1.0", workers=list(dask.client.nthreads())[:1])
    message = rf"halfwidth {hw.__version__} .*which has 0\.1\.0"
    try:
        with pytest.raises(hw.HalfwidthError, match=message), cluster.on_cluster(dask.address):
            pass
    finally:
        dask.client.run(pretend, hw.__version__)


def kill_a_busy_worker(dask):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        if busy := [address for address, tasks in dask.client.processing().items() if tasks]:
            name = dask.client.scheduler_info()["workers"][busy[0]]["name"]
            dask.workers[int(name)].kill()
            return True
        time.sleep(0.01)
    return False


def test_a_cluster_gives_the_local_figures_though_a_worker_is_killed(dask, tmp_path):
    X, y = plant(60)
    X.assign(y=y).to_csv(tmp_path / "data.csv", index=False)
    flags = "--target y --compare cross-conformal,ensemble --holdout last --holdout low:heat"
    command = ["fit", tmp_path / "data.csv", *flags.split(), "--jobs", 1]
    assert halfwidth(*command, "--out", tmp_path / "here").code == 0
    with ThreadPoolExecutor() as pool:
        killed = pool.submit(kill_a_busy_worker, dask)
        done = halfwidth(*command, "--out", tmp_path / "there", "--scheduler", dask.address)
    assert (done.code, killed.result(), len(dask.client.nthreads())) == (0, True, 1), done.err

    here, there = (tmp_path / name for name in ("here", "there"))
    rows = (json.loads((place / "report.json").read_text())["results"] for place in (here, there))
    for local, remote in zip(*rows, strict=True):
        assert local["error"] is None
        for key, value in local.items():
            near = isinstance(value, float)
            assert remote[key] == (pytest.approx(value, rel=1e-6) if near else value), key
    intervals = (hw.load(place / "model.hw").predict_interval(X) for place in (here, there))
    np.testing.assert_allclose(*intervals, rtol=1e-6)


def test_a_task_that_kills_every_worker_ends_in_a_message(dask):
    with cluster.on_cluster(dask.address):
        assert joblib.Parallel()([joblib.delayed(os.getpid)()])[0] in [w.pid for w in dask.workers]
        with pytest.raises(hw.HalfwidthError, match="killed each worker"):
            joblib.Parallel(timeout=120)([joblib.delayed(os._exit)(1)])


def test_a_scheduler_that_is_gone_ends_in_a_message(monkeypatch):
    options = {"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0"}
    with distributed.LocalCluster(n_workers=0, **options) as scheduler:
        address = scheduler.scheduler_address
    with (
        distributed.client.dask.config.set({"distributed.comm.timeouts.connect": 0.2}),
        pytest.raises(hw.HalfwidthError, match="No Dask scheduler answers"),
        cluster.on_cluster(address),
    ):
        pass
