"""Who can reach a study, where it reads and writes, and what a crash or a crowd does to it."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import httpx
import numpy as np
import pytest
from serving import MARKUP, opened, small_runs, small_study, time_consuming
from support import halfwidth

import halfwidth as hw
from halfwidth.web import fitting, limits
from halfwidth.web.study import Study
from halfwidth.workflows.studies.folder import ConflictError, plain_name
from halfwidth.workflows.studies.intake import taken_in
from web.tabs import BYTES, Tab, tab_on

pytestmark = pytest.mark.usefixtures("blank_pictures", "small_budgets")
on_posix = pytest.mark.skipif(os.name != "posix", reason="It needs links or signals.")


@pytest.fixture(scope="module")
def fitted_once(tmp_path_factory):
    return small_study(tmp_path_factory.mktemp("fitted"))


@pytest.fixture
def folder(fitted_once, tmp_path):
    return shutil.copytree(fitted_once, tmp_path / "study")


@pytest.fixture
def tab(folder):
    with tab_on(folder) as own:
        yield own


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".halfwidth" not in str(path))
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "rebound.example"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
    ids=str,
)
def test_another_page_can_neither_change_nor_read_the_study(tab, folder, headers, status):
    before = contents(folder)
    body = {"versions": tab.study["versions"], "edits": [{"op": "delete", "rows": [0]}]}
    assert tab.client.post("/api/sheet/edit", json=body, headers=headers).status_code == status
    if status == 403:
        assert tab.client.get("/api/files/runs.csv", headers=headers).status_code == 403
    assert contents(folder) == before


def test_with_a_token_nothing_is_answered_without_it(folder):
    with opened(folder, "abc") as address, httpx.Client(base_url=address, trust_env=False) as own:
        for route in ("/", "/?token=abd", "/?token=é", "/api/study?token=abc", "/lib/vue.js"):
            assert own.get(route).status_code == 401
        assert own.get("/api/study", headers={"Authorization": "Bearer abc"}).status_code == 200
        welcome = own.get("/?token=abc")
        assert (welcome.headers["location"], "HttpOnly" in welcome.headers["set-cookie"]) == (
            "./",
            True,
        )
        assert own.get("/api/study").status_code == 200


@pytest.mark.parametrize(("address", "has_token"), [("127.0.0.1", False), ("0.0.0.0", True)])
def test_only_a_loopback_address_goes_without_a_token(folder, monkeypatch, address, has_token):
    listener, apps = mock.MagicMock(), []
    listener.__enter__().getsockname.return_value = (address, 8000)
    monkeypatch.setattr("halfwidth.web.server._listening", lambda host, port: listener)
    monkeypatch.setattr("halfwidth.web.server._run", lambda app, listener: apps.append(app))
    shown = re.search(r"\?token=([\w-]{40,})", halfwidth("app", folder, "--host", address).err)
    assert (shown is not None) == has_token
    assert apps[0].user_middleware[0].kwargs["token"] == (shown and shown[1])


@on_posix
@pytest.mark.parametrize("way", ["../outside.csv", "absolute", "link.csv", "linked/outside.csv"])
def test_no_setting_leads_out_of_the_folder(tab, folder, way):
    (outside := folder.parent / "outside.csv").write_text("catalyst,hidden\nPd,1\nNi,2\nCu,3\n")
    (folder / "link.csv").symlink_to(outside)
    (folder / "linked").symlink_to(folder.parent)
    name, settings = str(outside) if way == "absolute" else way, (folder / "study.toml").read_text()
    tab.post("settings", 400, settings={"descriptors": {"catalyst": name}})
    tab.post("settings", 400, command="suggest", settings={"candidates": name})
    tab.post("settings", 400, settings={"out": name})
    tab.post("sheet/adopt", 400, file=name)
    assert tab.look()["files"] == []
    for text in (
        settings.replace('"runs.csv"', json.dumps(name)),
        settings.replace('"runs.csv"', json.dumps(["runs.csv", name])),
        f"{settings}descriptors = {{ catalyst = {json.dumps(name)} }}\n",
    ):
        (folder / "study.toml").write_text(text)
        tab.look()
        assert "outside the folder" in tab.post("fit", 400)["error"]
        for route in ("sheet/rows", "sheet/columns", f"files/{name}"):
            assert "hidden" not in tab.client.get(f"/api/{route}").text


@on_posix
@pytest.mark.parametrize("name", ["runs.csv", "study.toml", "model.hw", "originals", ".halfwidth"])
def test_nothing_is_written_through_a_link(tab, folder, name):
    (outside := folder.parent / "outside").mkdir()
    (folder / "originals").mkdir()
    (folder / name).rename(outside / name)
    (folder / name).symlink_to(outside / name)
    before = sorted(outside.rglob("*")), contents(outside)
    tab.look()
    assert "outside the folder" in tab.upload("new.csv", b"a,b\n1,2\n", 400)["error"]
    assert (sorted(outside.rglob("*")), contents(outside)) == before


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("../../x.csv", "x.csv"),
        ("C:\\data\\x.csv", "x.csv"),
        ("..", "table"),
        ("nul.csv", "_nul.csv"),
        (MARKUP, "_img src=x onerror=_document.title=1__"),
    ],
)
def test_an_uploads_name_is_only_a_name(sent, kept):
    assert plain_name(sent) == kept


def test_every_original_is_kept_and_only_the_studys_files_are_given_out(tab, folder):
    first = (folder / "runs.csv").read_bytes()
    tab.upload("runs.csv", second := b"Title\n\na;b\n1;2\n3;4\n")
    kept = contents(folder / "originals")
    assert sorted(kept.values()) == sorted([first, second])
    (folder / "private.txt").write_text("mine")
    assert tab.client.get("/api/files/private.txt").status_code == 404
    assert "sandbox" in tab.client.get("/api/files/report.html").headers["content-security-policy"]


def test_an_upload_past_a_limit_is_refused_before_it_is_read(tab, folder):
    before, url = contents(folder), tab.client.base_url
    with socket.create_connection((url.host, url.port), timeout=30) as connection:
        head = (
            f"POST /api/sheet/upload HTTP/1.1\r\nHost: {url.host}\r\n"
            f"Content-Type: {BYTES['Content-Type']}\r\n"
            f"Content-Length: {limits.UPLOAD_BYTES + 1}\r\n\r\n"
        )
        connection.sendall(head.encode())
        assert b" 413 " in connection.recv(100)
    long = b"a,b\n" + b"1,2\n" * (limits.UPLOAD_ROWS + 1)
    assert "limit of 200,000 rows" in tab.upload("long.csv", long, 400)["error"]
    assert "damaged" in tab.upload("x.xlsx", b"PK\x03\x04 and no more", 400)["error"]
    assert contents(folder) == before


def test_a_model_that_was_replaced_during_a_fit_is_not_overwritten(folder):
    study = Study(folder)
    versions = fitting.replaceable(study.now())
    (folder / "model.hw").write_bytes(b"another")
    before = contents(folder)
    with pytest.raises(ConflictError):
        fitting.save(study.folder, versions, fitting.Made(dict.fromkeys(versions, b"new")))
    assert contents(folder) == before


def test_of_twenty_edits_from_one_version_exactly_one_is_saved(tab, folder):
    def edit(k):
        edits = [{"op": "set", "row": k, "column": "catalyst", "text": "mine"}]
        body = {"versions": tab.study["versions"], "edits": edits}
        return tab.client.post("/api/sheet/edit", json=body).status_code

    with ThreadPoolExecutor(20) as pool:
        statuses = list(pool.map(edit, range(20)))
    assert sorted(statuses) == [200] + [409] * 19
    saved = [row[3] for row in tab.get("sheet/rows")["rows"]]
    assert (saved.count("mine"), saved.index("mine")) == (1, statuses.index(200))


def test_twenty_clients_get_their_own_answers_during_a_fit_which_is_then_cancelled(
    tab, folder, monkeypatch
):
    monkeypatch.setattr(fitting, "fit", time_consuming)
    before, rows = contents(folder), small_runs(20, seed=3).iloc[:, 1:4]
    job = tab.post("fit")["job"]
    assert tab.post("update", 409)["code"] == "busy"

    def ask(k):
        found = tab.client.post("/api/predict", json={"rows": rows[k : k + 1].to_dict("records")})
        return found.json()["rows"][0]["mean"], tab.get("sheet/rows", start=k)["rows"][0][0]

    with ThreadPoolExecutor(20) as pool:
        means, runs = zip(*pool.map(ask, range(20)), strict=True)
    np.testing.assert_allclose(means, hw.load(folder / "model.hw").predict(rows))
    assert list(map(int, runs)) == list(range(1, 21))
    assert tab.look()["job"]["state"] == "running"
    assert tab.client.post(f"/api/jobs/{job['id']}/cancel", json={}).json()["state"] == "cancelled"
    assert (contents(folder), list(folder.glob(".halfwidth/work-*"))) == (before, [])


def test_the_files_make_sense_at_every_step_of_saving(folder, tmp_path, monkeypatch):
    """Each copy is what a kill just before a file moves in would have left."""
    study, copies, replace = Study(folder), [], os.replace
    made = {name: (folder / name).read_bytes() for name in fitting.replaceable(study.now())}
    (folder / "summary.json").unlink()
    (folder / "model.hw").unlink()

    def copying(source, target):
        copies.append(shutil.copytree(folder, tmp_path / f"copy {len(copies)}"))
        replace(source, target)

    monkeypatch.setattr(os, "replace", copying)
    fitting.save(study.folder, fitting.replaceable(study.now()), fitting.Made(made))
    study.edit([{"op": "delete", "rows": [0]}], study.now().versions)
    longer = small_runs(50).to_csv(index=False).encode()
    study.replace_sheet(taken_in("new.csv", longer, {}), study.now().versions)
    assert len(copies) >= 8
    for copy in copies:
        now = Study(copy).now()
        assert (len(now.sheet) in (39, 40, 50), now.reading.problem) == (True, None)
        assert not now.versions["model"] or bool(now.staleness) == (len(now.sheet) != 40)


@on_posix
def test_a_server_that_is_killed_in_a_fit_and_an_edit_loses_nothing_and_leaves_no_job(folder):
    settings = (folder / "study.toml").read_text().replace("least-squares", "surrogate")
    (folder / "study.toml").write_text(settings)
    model, saved = (folder / "model.hw").read_bytes(), []
    command = [sys.executable, "-m", "halfwidth", "app", folder, "--port", "0"]

    def keep_editing(tab):
        with pytest.raises(httpx.TransportError):  # noqa: PT012
            while True:
                tab.set(0, "Run", str(1000 + len(saved)))
                saved.append(1000 + len(saved))

    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server,
        ThreadPoolExecutor(1) as pool,
    ):
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            tab = Tab(httpx.Client(base_url=address, timeout=120, trust_env=False))
            tab.post("fit")
            while tab.look()["job"]["stage"] is None:
                assert tab.study["job"]["state"] == "running"
                time.sleep(0.1)
            editing = pool.submit(keep_editing, tab)
            while len(saved) < 3 and not editing.done():
                time.sleep(0.01)
        finally:
            server.kill()
        editing.result()
        server.communicate(timeout=60)  # It returns once no child holds the pipe either.
    tab.client.close()
    with tab_on(folder) as tab:
        [[run, *_], *rest] = tab.get("sheet/rows")["rows"]
        assert (int(run) - saved[-1] in (0, 1), len(rest), tab.study["problem"]) == (True, 39, None)
        tab.set(0, "Run", "1")
    assert (folder / "model.hw").read_bytes() == model
    assert tomllib.loads((folder / "study.toml").read_text()) == tomllib.loads(settings)
