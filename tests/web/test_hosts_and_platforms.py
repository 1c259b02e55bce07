"""The server behind a proxy, and where Windows and macOS behave otherwise than Linux."""

import multiprocessing
import os
import socket
import tempfile
from multiprocessing.connection import Connection

import httpx
import pytest
from serving import one_target, served
from support import halfwidth

import halfwidth as hw
from halfwidth.core.errors import InputError
from halfwidth.web import model_source
from halfwidth.web.guard import Hosts

BYTES = {"Content-Type": "application/octet-stream"}


@pytest.fixture
def path(tmp_path):
    return one_target(tmp_path / "model.hw")


def client(address):
    return httpx.Client(base_url=address, timeout=120, trust_env=False)


@pytest.mark.parametrize(
    ("alias", "headers", "status"),
    [
        ("lab.example:8000", {"Host": "lab.example:8000"}, 200),
        ("lab.example:8000", {"Origin": "http://lab.example:8000"}, 200),
        ("lab.example", {"Origin": "https://lab.example"}, 200),
        ("https://Lab.example:443/", {"Origin": "https://lab.example"}, 200),
        ("lab.example", {"Origin": "http://lab.example:9000"}, 403),
        ("lab.example", {"Origin": "https://other.example"}, 403),
        ("lab.example", {"Origin": "https://lab.example", "Sec-Fetch-Site": "cross-site"}, 403),
    ],
    ids=str,
)
def test_an_allowed_name_works_with_a_port_and_behind_a_proxy(path, alias, headers, status):
    with served(path, [alias]) as address, client(address) as own:
        assert own.get("/api/study", headers=headers).status_code == status


def test_an_alias_that_could_never_match_is_refused():
    with pytest.raises(hw.HalfwidthError, match="allow_host takes a name"):
        Hosts.of([], ["lab.example/models"], any_address=False)


def test_a_passing_failure_to_open_the_new_file_is_retried(path, monkeypatch):
    told, read = [], model_source.Served.read
    source = model_source.ModelSource(path, told.append)
    old = source.current()

    def locked(path):
        raise InputError("Cannot open it: Permission denied.")

    one_target(path, shift=5)
    monkeypatch.setattr(model_source, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(model_source.Served, "read", locked)
    assert [source.current(), source.current(), len(told)] == [old, old, 1]
    monkeypatch.setattr(model_source.Served, "read", read)
    assert (source.current() is old, source.problem) == (False, None)


def test_a_spawned_job_refuses_an_upload_and_leaves_no_file(path, monkeypatch, tmp_path):
    monkeypatch.setattr(multiprocessing, "get_all_start_methods", lambda: ["spawn"])
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with served(path) as address, client(address) as own:
        found = own.post("/api/table", content=b"heat,other\n1,2\n", headers=BYTES)
    assert (found.status_code, "dose" in found.json()["error"]) == (400, True)
    assert os.listdir(folder) == []


@pytest.mark.skipif(os.name != "posix", reason="It imitates Windows.")
def test_a_dead_job_is_reported_where_its_pipe_breaks_as_on_windows(path, monkeypatch):
    def broken(self, timeout=0):
        raise BrokenPipeError(32, "The pipe has been ended")

    monkeypatch.setattr(Connection, "poll", broken)
    with served(path) as address, client(address) as own:
        found = own.post("/api/importance", json={"target": "yield"})
    assert "ended without an answer" in found.json()["error"]


@pytest.mark.parametrize("code", [-2, 8, 11001], ids=["Linux", "macOS", "Windows"])
def test_a_mistyped_host_is_named_whatever_its_error_number(path, monkeypatch, code):
    def unknown(*_, **__):
        raise socket.gaierror(code, "getaddrinfo failed")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert "that name is not known" in halfwidth("serve", path, "--host", "lacolhost").err


def test_a_busy_port_is_explained_in_the_systems_own_words(path, monkeypatch):
    words = "Only one usage of each socket address is normally permitted"

    def busy(address, family):
        raise OSError(10048, f"{words} (while attempting to bind on address {address!r})")

    monkeypatch.setattr(socket, "create_server", busy)
    assert f":8000: {words}. Give another" in halfwidth("serve", path).err
