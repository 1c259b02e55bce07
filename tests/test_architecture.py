"""The examples of docs/architecture.md, each applied to a copy of the source and then used."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from kept_models import SAVED

ROOT = Path(__file__).parent.parent
USES = {
    "Adding a model": """
hw.save(hw.TrimmedMean(0.25).fit([[0]] * 4, [1, 2, 4, 100]), "model.hw")
assert hw.load("model.hw").predict([[7]]) == [3]
""",
    "Adding a file format": """
import pandas as pd
table = pd.DataFrame({"heat": [300.5, 410.0], "site": ["north", "south"]})
table.to_feather("runs.feather")
assert hw.read_table("runs.feather").to_dict() == table.to_dict()
""",
    "Adding a stored field": f"""
hw.save(hw.Climatology().fit([[0]] * 4, [1, 2, 4, 9], groups=[1, 1, 2, 2]), "model.hw")
assert hw.load("model.hw").n_groups_ == 2
assert hw.load({str(SAVED / "v1/climatology.hw")!r}).n_groups_ == 48
""",
}


def apply(patch, folder):
    for path, changes in re.findall(r"^--- (.*)\n((?:[-+ @](?!--).*\n|\+\n)+)", patch, re.M):
        text = (folder / path).read_text(encoding="utf-8") if (folder / path).exists() else ""
        for lines in (change.splitlines(keepends=True) for change in changes.split("@@\n")):
            old, new = ("".join(line[1:] for line in lines if line[0] != cut) for cut in "+-")
            assert text.count(old) == 1, path
            text = text.replace(old, new)
        (folder / path).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("heading", USES)
def test_an_example_works_as_it_is_written(heading, tmp_path):
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    shutil.copytree(ROOT / "src", tmp_path / "src")
    apply(re.search(rf"## {heading}\n.*?```diff\n(.*?)```", page, re.S)[1], tmp_path)
    code, paths = "import halfwidth as hw" + USES[heading], {"PYTHONPATH": str(tmp_path / "src")}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | paths, check=True)
