import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import httpx
import numpy as np
import pandas as pd
import pytest
from serving import MARKUP, mixture, one_target, served, time_consuming
from support import halfwidth, plant

import halfwidth as hw
from halfwidth.web import limits, long_answers
from halfwidth.web.model_source import Served

ROW = {"heat": 400.5, "dose": 5e-4, "speed": 0.1, MARKUP: "north"}
BYTES = {"Content-Type": "application/octet-stream"}


def client(address):
    return httpx.Client(base_url=address, timeout=120, trust_env=False)


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    path = one_target(tmp_path_factory.mktemp("single") / "model.hw")
    with served(path) as address, client(address) as own:
        yield own, path


@pytest.fixture(scope="module")
def several(tmp_path_factory):
    path = mixture(tmp_path_factory.mktemp("several") / "model.hw")
    with served(path) as address, client(address) as own:
        yield own, path


def by_the_command(path, rows, *flags):
    pd.DataFrame(rows).to_csv(new := path.with_name("new.csv"), index=False)
    return pd.read_csv(io.StringIO(halfwidth("predict", path, new, *flags).out))


def assert_same(found, expected):
    found = pd.DataFrame(found)
    assert list(found) == list(expected)
    for name in expected:
        if expected[name].dtype.kind == "f" and name != "note":
            np.testing.assert_allclose(found[name].astype(float), expected[name], rtol=1e-12)
        else:
            assert found[name].tolist() == expected[name].astype(object).fillna("").tolist()


def test_the_model_is_described_with_the_ranges_of_its_data(single):
    found = single[0].get("/api/model").json()
    assert found["targets"] == ["yield"]
    assert found["ranges"]["heat"] == list(plant(60)[0]["heat"].agg(["min", "max"]))
    assert found["ranges"][MARKUP] == [f"={MARKUP}", "north", "south"]
    assert (
        single[0]
        .post("/api/predict", json={"rows": [found["start"]]})
        .json()["rows"][0]["in_domain"]
    )


def test_rows_get_the_columns_and_numbers_of_predict(single):
    rows = [ROW, ROW | {"heat": 900.0}, ROW | {"dose": None}, ROW | {MARKUP: "West"}]
    body = {"rows": rows, "level": 0.8, "specs": {"yield": [14, None]}}
    found = single[0].post("/api/predict", json=body).json()["rows"]
    assert_same(found, by_the_command(single[1], rows, "--level", 0.8, "--spec", "yield=14.."))
    assert [row["in_domain"] for row in found] == [True, False, False, False]


def test_several_targets_get_each_chance_and_the_joint_one(several):
    rows = [{"resin": 40.0, "filler": 30.0, "oil": 30.0, "cure": 130.0}]
    body = {"rows": rows, "specs": {"hardness": [32, None], "gloss": [47, 50]}}
    found = several[0].post("/api/predict", json=body).json()["rows"]
    flags = "--spec hardness=32.. --spec gloss=47..50"
    assert_same(found, by_the_command(several[1], rows, *flags.split()))


def test_many_rows_go_to_a_job_and_get_the_same_answer(single):
    alone = single[0].post("/api/predict", json={"rows": [ROW]}).json()["rows"][0]
    found = single[0].post("/api/predict", json={"rows": [ROW] * 2000}).json()["rows"]
    assert len(found) == 2000
    assert found[-1] == pytest.approx(alone)


def test_a_message_about_an_upload_names_the_pages_field(single):
    content = f"heat;dose;speed;{MARKUP}\n1,234;0;0;north\n".encode()
    error = single[0].post("/api/table", content=content, headers=BYTES).json()["error"]
    assert "“Decimal mark”" in error
    assert not re.search("--|decimal=", error)


def test_too_many_rows_are_refused_and_those_outside_are_counted_past_the_first(single):
    def sent(rows):
        content = pd.DataFrame(rows).to_csv(index=False)
        return single[0].post("/api/table/preview", content=content, headers=BYTES)

    found = sent([ROW] * 600 + [ROW | {"heat": 900}] * 3).json()
    assert (found["rows"], found["outside"]) == (603, 3)
    assert [own["position"] for own in found["shown"] if not own["in_domain"]] == [600, 601, 602]
    refused = sent({"heat": np.ones(limits.UPLOAD_ROWS + 1, int), "dose": 1})
    assert (refused.status_code, "200,000 rows" in refused.json()["error"]) == (413, True)


def test_an_uploaded_table_comes_back_as_predict_writes_it(single):
    path = single[1].with_name("upload.csv")
    pd.DataFrame([ROW, ROW | {MARKUP: f"={MARKUP}"}]).to_csv(
        path, sep=";", decimal=",", index=False
    )
    found = single[0].post("/api/table", content=path.read_bytes(), headers=BYTES)
    assert found.text == halfwidth("predict", single[1], path).out
    assert "'=<img" in found.text
    own = single[0].post("/api/table?dialect=source", content=path.read_bytes(), headers=BYTES)
    halfwidth("predict", single[1], path, "--out", out := path.with_name("out.csv"))
    assert (own.content, b"400,5;" in own.content) == (out.read_bytes(), True)
    book = single[0].post("/api/table?format=xlsx", content=path.read_bytes(), headers=BYTES)
    assert pd.read_excel(io.BytesIO(book.content), engine="openpyxl")["heat"].tolist() == [
        400.5,
        400.5,
    ]


@pytest.mark.parametrize(
    ("route", "body", "status", "message"),
    [
        ("predict", "{", 400, "Invalid JSON"),
        ("predict", "[" * 5000, 400, "Invalid JSON"),
        ("predict", {"row": ROW}, 400, "row"),
        ("predict", {"rows": [ROW], "level": 90}, 400, "level"),
        ("predict", {"rows": [{"heat": 1}]}, 400, 'lacks the model\'s inputs "dose"'),
        ("predict", {"rows": [{}]}, 400, "names of its inputs"),
        ("predict", {"rows": [ROW, {"heat": 1}]}, 400, "Row 2 and row 1 differ"),
        ("predict", {"rows": [ROW, ROW | {"heat": "4OO"}]}, 400, 'row 2, column "heat"'),
        ("predict", {"rows": [ROW | {"heat": [1]}]}, 400, '"heat": give a number'),
        ("predict", {"rows": [ROW | {"heat": float("inf")}]}, 400, "heat"),
        ("predict", {"rows": [ROW], "specs": {"taste": [1, 2]}}, 400, 'no target "taste"'),
        ("predict", {"rows": [ROW], "specs": {"yield": [2, 1]}}, 400, "low end"),
        ("predict", {"rows": [{}] * (limits.JSON_ROWS + 1)}, 413, "5,000 rows"),
        ("predict", " " * (limits.JSON_BYTES + 1), 413, "4,000,000 bytes"),
        ("profile", {"row": ROW | {"heat": "hot"}}, 400, '"heat" must be a number'),
        ("profile", {"row": ROW | {MARKUP: "west"}}, 400, "must be one of"),
        ("profile", {"row": ROW, "moved": ["taste"]}, 400, 'no input "taste"'),
        ("contour", {"row": ROW, "axes": ["heat", MARKUP]}, 400, "a range of numbers"),
        ("table?header=x", {}, 400, "line of the names"),
        ("table", {}, 415, "Content-Type"),
        ("nothing", {}, 404, "Not Found"),
        ("model", {}, 405, "Method Not Allowed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_an_error_that_names_the_cause(single, route, body, status, message):
    content = body if isinstance(body, str) else json.dumps(body)
    found = single[0].post(
        f"/api/{route}", content=content, headers={"Content-Type": "application/json"}
    )
    assert (found.status_code, message in found.json()["error"]) == (status, True), found.text


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(single, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    assert (
        single[0].post("/api/table", content=iter([b"1" * 600] * 3), headers=BYTES).status_code
        == 413
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example:80"},
        {"Host": "192.0.2.1"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_sites_page_is_refused(single, headers):
    assert single[0].get("/api/model", headers=headers).status_code == 403
    assert single[0].post("/api/predict", json={"rows": [ROW]}, headers=headers).status_code == 403
    assert single[0].get("/", headers=headers).status_code == (403 if "Host" in headers else 200)


def test_a_form_cannot_post_and_no_page_may_frame_this_one(single):
    found = single[0].post(
        "/api/predict", content=json.dumps({"rows": [ROW]}), headers={"Content-Type": "text/plain"}
    )
    assert found.status_code == 415
    assert "frame-ancestors 'none'" in single[0].get("/").headers["content-security-policy"]
    assert not [name for name in found.headers if name.startswith("access-control")]
    assert (
        single[0].get("/static/..%2Fapp.py").status_code
        == single[0].get("/docs").status_code
        == 404
    )


def test_twenty_clients_get_their_own_answers_while_a_job_runs_into_its_limit(single, monkeypatch):
    monkeypatch.setattr(long_answers, "what_matters", time_consuming)
    monkeypatch.setattr(limits, "SECONDS", 600)
    rows = [ROW | {"heat": 310 + 9 * k} for k in range(20)]
    with ThreadPoolExecutor(21) as pool:
        job = pool.submit(single[0].post, "/api/importance", json={"target": "yield"})
        found = list(
            pool.map(lambda row: single[0].post("/api/predict", json={"rows": [row]}), rows)
        )
        assert not job.done()
        monkeypatch.setattr(limits, "SECONDS", 0)
        assert "limit of 0 seconds" in job.result().json()["error"]
    means = [answer.json()["rows"][0]["mean"] for answer in found]
    np.testing.assert_allclose(means, hw.load(single[1]).predict(pd.DataFrame(rows)))


def test_a_new_file_is_picked_up_and_a_damaged_one_is_not(tmp_path):
    path = one_target(tmp_path / "model.hw")
    with served(path) as address, client(address) as own:

        def mean():
            return own.post("/api/predict", json={"rows": [ROW]}).json()["rows"][0]["mean"]

        before = mean()
        one_target(path, shift=5)
        assert mean() == pytest.approx(before + 5)
        path.write_bytes(b"half a file")
        assert mean() == pytest.approx(before + 5)
        assert "earlier model" in own.get("/api/model").json()["problem"]
        one_target(path)
        assert (mean(), own.get("/api/model").json()["problem"]) == (pytest.approx(before), None)


def test_a_model_keeps_its_version_through_a_restart_and_a_copy(single, tmp_path):
    copy = shutil.copy(single[1], tmp_path / "copy.hw")
    version = single[0].get("/api/study").json()["versions"]["model"]
    assert Served.read(copy).version == version != Served.read(one_target(copy, shift=1)).version


@pytest.mark.parametrize("heat", [560, 400_000])
def test_no_chance_is_stated_far_outside_the_data(single, heat):
    question, row = {"specs": {"yield": [12, None]}}, ROW | {"heat": heat}
    [listed] = single[0].post("/api/predict", json=question | {"rows": [row]}).json()["rows"]
    shown = single[0].post("/api/profile", json=question | {"row": row}).json()
    assert (listed["in_domain"], listed["note"]) == (False, shown["note"])
    assert shown["here"]["chance"] == [pytest.approx(listed["p_spec"])]
    assert (
        (listed["p_spec"] is None)
        == ("too far out for any chance" in shown["note"])
        == (heat > 560)
    )


def test_a_model_without_a_domain_or_a_distribution_is_served_too(tmp_path):
    X, y = plant(80)
    hw.save(hw.CrossConformal(hw.LeastSquares(), 3).fit(X, y), tmp_path / "model.hw")
    with served(tmp_path / "model.hw") as address, client(address) as own:
        found = own.get("/api/model").json()
        assert (found["has_chances"], found["ranges"]["heat"]) == (
            False,
            [X.heat.min(), X.heat.max()],
        )
        here = own.post("/api/profile", json={"row": found["start"]}).json()["here"]
        assert here["in_domain"] == [None]


@pytest.mark.skipif(os.name != "posix", reason="It sends a signal.")
def test_the_command_listens_on_this_machine_only_and_stops_when_asked(single):
    command = [sys.executable, "-m", "halfwidth", "serve", single[1], "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            with client(address) as own:
                assert own.post("/api/importance", json={"target": "yield"}).status_code == 200
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.communicate(timeout=30)[1], server.returncode) == ("", 143)


def test_listening_for_others_warns_that_there_is_no_login(single, monkeypatch):
    listener = mock.MagicMock()
    listener.__enter__().getsockname.return_value = ("0.0.0.0", 8000)
    monkeypatch.setattr("halfwidth.web.server._listening", lambda host, port: listener)
    monkeypatch.setattr("uvicorn.Server.run", lambda self, sockets: None)
    assert "no login" in halfwidth("serve", single[1], "--host", "0.0.0.0").err


def test_a_port_in_use_is_one_plain_message(single):
    done = halfwidth("serve", single[1], "--port", single[0].base_url.port)
    assert (done.code, "Give another --host or --port" in done.err) == (2, True)
