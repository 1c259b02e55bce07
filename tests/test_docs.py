"""The examples, and every Python block of the docs, run as a reader would run them."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import halfwidth

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These take arguments, and are run by the pages that use them.
HELPERS = {
    ROOT / f"examples/{name}.py"
    for name in ("demo_data", "lab_sheet", "plant_data", "reaction_lab")
}
EXAMPLES = sorted(set((ROOT / "examples").glob("*.py")) - HELPERS)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_a_pages_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_api_page_is_what_the_docstrings_say():
    built = runpy.run_path(str(ROOT / "docs/build_api.py"))["page"]()
    assert (ROOT / "docs/api.md").read_text(encoding="utf-8") == built, "Run `make docs`."


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda p: p.name)
def test_an_example_runs_and_shows_something(script, tmp_path, monkeypatch, capsys, request):
    if "HALFWIDTH_DATA" in script.read_text(encoding="utf-8"):
        request.getfixturevalue("data_dir")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [script.name])
    runpy.run_path(str(script), run_name="__main__")
    assert list(tmp_path.glob("*.png")) or capsys.readouterr().out


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda p: p.name)
def test_a_pages_commands_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["demo_data.py", "demo"])
    runpy.run_path(str(ROOT / "examples/demo_data.py"))
    tests = pd.read_csv("demo/concrete.csv")
    later = tests.index % 10 == 0
    tests[~later].to_csv("demo/concrete.csv", index=False)
    tests[later].to_csv("new_tests.csv", index=False)
    Path("their_predictions.csv").write_text("measured,predicted,sigma\n41,40,2\n38,39,2\n")
    Path("goal.toml").write_text("".join(blocks(page, "toml")))
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    if "NYC.csv" in script:
        shutil.copy(request.getfixturevalue("data_dir") / "NYC.csv", ".")
    for line in script.splitlines():
        command = shlex.split(line)[1:]
        if line.startswith("python examples/"):
            monkeypatch.setattr(sys, "argv", command)
            runpy.run_path(str(ROOT / command[0]))
        if not line.startswith("halfwidth"):
            continue
        if command[0] == "fit":
            command += ["--jobs", "1", "--compare", "none"]
            command += [] if "--x-std" in command else ["--method", "surrogate-quick"]
        done = halfwidth(*command)
        assert done.code == 0, done.err
        if "campaign.png" in line:
            assert "More runs may pay" in done.err
        if "new_mixes.csv" in line:
            assert [row.count(",false,") for row in done.out.splitlines()] == [0, 0, 1, 1]
