"""The blocks of the manual's pages, and a clone into which the README's commands were pasted."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from unittest import mock

import pytest
from filelock import FileLock

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(script):
    """The words of each command in the text of a shell script."""
    return [shlex.split(line) for line in script.replace("\\\n", "").splitlines()]


def run_example(script, *arguments):
    with mock.patch.object(sys, "argv", [str(script), *arguments]):
        runpy.run_path(str(ROOT / script), run_name="__main__")


def starts_a_server(script):
    return any(words[1:2] in (["app"], ["serve"]) for words in commands(script))


def fresh_shell(script, clone):
    """A shell that knows nothing of the environment in which the tests are installed."""
    inherited = ("VIRTUAL_ENV", "VENV", "PYTHON", "MAKEFLAGS", "MAKELEVEL")
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    environment["PATH"] = os.pathsep.join([os.defpath, os.path.dirname(shutil.which("make"))])
    environment["LOKY_MAX_CPU_COUNT"] = "1"  # The other tests fill the other cores.
    return subprocess.Popen(
        ["sh", "-ec", script],
        cwd=clone,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        start_new_session=True,
    )


def paste(script, clone):
    """All that the script printed. Each of its commands must succeed."""
    with fresh_shell(script, clone) as shell:
        said = shell.stdout.read()
    assert shell.returncode == 0, f"{script}\n{said}"
    return said


def pasted_clone(tmp_path_factory):
    """A clone in which the README's blocks have run, with their output in `said.txt`.

    It is made once for all the test processes, since its fits are real. Servers are not started.
    """
    if os.name != "posix" or not shutil.which("make"):
        pytest.skip("the README's commands need sh and make")
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    clone = folder / "clone"
    with FileLock(folder / "clone.lock"):
        if not (clone / "said.txt").exists():
            _make_clone(clone)
            scripts = [own for own in blocks(README, "sh") if not starts_a_server(own)]
            said = "".join(paste(script, clone) for script in scripts)
            (clone / "said.txt").write_text(said, encoding="utf-8")
    return clone


def bring_the_demo(tmp_path_factory):
    """Copy demo/ as the README's blocks leave it, and give each halfwidth command that ran."""
    clone = pasted_clone(tmp_path_factory)
    shutil.copytree(clone / "demo", "demo", ignore=shutil.ignore_patterns("my-study", "study"))
    # make shows each of its commands.
    scripts = "".join([*blocks(README, "sh"), (clone / "said.txt").read_text(encoding="utf-8")])
    lines = re.findall(r"^(?:\.venv/bin/)?halfwidth (.*)", scripts.replace("\\\n", ""), re.M)
    return [shlex.split(line) for line in lines]


def _make_clone(clone):
    """The packages that run the tests stand in for those that pip would download."""
    shutil.rmtree(clone, ignore_errors=True)
    shutil.copytree(ROOT / "examples", clone / "examples")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy2(ROOT / name, clone)
    (clone / "src").symlink_to(ROOT / "src")
    venv.create(clone / ".venv", symlinks=True)
    [packages] = clone.glob(".venv/lib/*/site-packages")
    installed = sysconfig.get_path("purelib")
    (packages / "tests.pth").write_text(f"import site; site.addsitedir({installed!r})\n")
    (clone / ".venv/bin/halfwidth").symlink_to(Path(sysconfig.get_path("scripts"), "halfwidth"))
    (clone / ".venv/demo.installed").touch()
