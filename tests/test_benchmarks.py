"""Every benchmark runs in its quick form, so that none falls behind the library."""

import os
import runpy
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent.parent / "benchmarks"
SCRIPTS = sorted(FOLDER.glob("[a-z]*.py"))


@pytest.mark.benchmark
@pytest.mark.usefixtures("data_dir", "blank_pictures", "small_budgets")
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_benchmark_runs_and_prints_its_figures(script, monkeypatch, capsys):
    if script.stem in ("grid", "what_if") and not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    monkeypatch.setenv("HALFWIDTH_QUICK", "1")
    monkeypatch.setattr(sys, "argv", [str(script)])
    monkeypatch.syspath_prepend(FOLDER)
    with warnings.catch_warnings(action="ignore"):
        runpy.run_path(str(script), run_name="__main__")
    assert any(character.isdigit() for character in capsys.readouterr().out)


def test_the_manual_names_every_benchmark():
    page = (FOLDER.parent / "docs/benchmarks.md").read_text(encoding="utf-8")
    assert [script.name for script in SCRIPTS if f"`{script.name}" not in page] == []


def test_a_peers_saved_results_are_used_again_until_the_script_changes(tmp_path):
    for name in ("_common.py", "_resume.py"):
        shutil.copy(FOLDER / name, tmp_path)
    script = tmp_path / "peer.py"

    def run(value):
        script.write_text(
            "from _resume import resumable\n"
            f"jobs = {{'case': lambda: print('ran') or {{'value': {value}}}}}\n"
            "print(resumable('peer', jobs, is_ours=False)['value'].item())\n"
        )
        one_core = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
        return subprocess.check_output([sys.executable, script], env=one_core, text=True).split()

    assert [run(1), run(1), run(2)] == [["ran", "1"], ["1"], ["ran", "2"]]
