import re
import subprocess
import sys

import pytest
import typer
from support import halfwidth

from halfwidth.cli.app import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_stands_once_under_a_heading_with_few_others(name):
    sections = re.split(r"^[A-Z][\w ]+:$", halfwidth(name, "--help").out, flags=re.M)[1:]
    listed = [re.findall(r"^  (?:-\w, )?(--[\w-]+)", section, re.M) for section in sections]
    flags = [max(own.opts, key=len) for own in COMMANDS[name].params if own.opts[0][0] == "-"]
    assert sorted(flag for own in listed for flag in own) == sorted([*flags, "--help"])
    assert max(map(len, listed)) <= 8


def test_fit_says_where_to_choose_a_method():
    assert "docs/choosing.md" in halfwidth("fit", "--help").out


def test_a_postponed_library_is_not_run_until_it_is_used_and_then_works():
    code = """
import sys
from halfwidth.cli import startup
startup.postpone_imports()
from scipy import stats
assert "scipy.stats._distn_infrastructure" not in sys.modules
from scipy.stats import qmc
from scipy.optimize import brentq
assert stats.norm.cdf(0) == 0.5 and qmc.Sobol and abs(brentq(lambda x: x - 1, 0, 3) - 1) < 1e-9
"""
    subprocess.run([sys.executable, "-c", code], check=True)
