"""The README's blocks run in order and as printed, each in a fresh shell of a fresh clone."""

import os
import re
import signal
import tomllib
import urllib.request

import pandas as pd
import pytest
from manual import README, ROOT, blocks, commands, fresh_shell, paste, pasted_clone, starts_a_server
from scipy.spatial.distance import cdist


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return pasted_clone(tmp_path_factory)


def test_the_commands_run_and_the_check_is_of_mixes_that_the_model_has_not_seen(clone):
    said = (clone / "said.txt").read_text(encoding="utf-8")
    assert re.search(r"^(Held|Unclear): these rows\. .* of 75 measurements", said, re.M), said
    first, later = (pd.read_csv(clone / f"demo/{own}_tests.csv") for own in ("first", "later"))
    assert cdist(first.iloc[:, :-1], later.iloc[:, :-1], "chebyshev").min() > 5


def test_the_servers_answer_and_stop_at_ctrl_c(clone):
    """One test for all, since they take the same port. The tutorial names the targets of make."""
    scripts = [own for own in blocks(README, "sh") if starts_a_server(own)]
    assert [commands(own)[-1][1] for own in scripts] == ["app", "serve"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for script in [*scripts, "make serve", "make app"]:
        with fresh_shell(script, clone) as shell:
            try:
                said, address = "", None
                while not address and (line := shell.stdout.readline()):
                    said, address = said + line, re.search(r"http://127\.0\.0\.1:\d+/", line)
                if "Cannot listen" in said:
                    pytest.skip("another program has the README's port")
                assert address, said
                with direct.open(address[0], timeout=120) as page:
                    assert "halfwidth" in page.read().decode()
            finally:
                os.killpg(shell.pid, signal.SIGINT)
            shell.communicate(timeout=120)
    assert (clone / "demo/study/model.hw").exists()


def test_each_target_of_make_that_it_names_exists(clone):
    targets = set(re.findall(r"`make ([\w-]+)`", README.read_text(encoding="utf-8")))
    assert {"demo", "test"} <= targets
    paste(f"make --dry-run {' '.join(targets)}", clone)


def test_the_halfwidth_commands_mean_the_same_in_every_shell():
    """Windows has other quotes and continuations, and zsh takes a pasted # for a command."""
    for line in "".join(blocks(README, "sh")).splitlines():
        assert re.fullmatch(r"[\w ./=-]+", line)


def test_the_lines_for_windows_prepare_what_make_demo_does():
    [script] = blocks(README, "bat")
    *_, install, write_tables = script.splitlines()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert install == 'pip install ".[demo]"'
    assert "halfwidth[web]" in project["optional-dependencies"]["demo"]
    assert f"$(BIN)/{write_tables}\n" in (ROOT / "Makefile").read_text(encoding="utf-8")
