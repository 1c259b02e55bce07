"""The examples, and every Python block of the docs, run as a reader would run them."""

import inspect
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import halfwidth, leave_pictures_blank

import halfwidth as hw
from halfwidth.auditing import holdouts
from halfwidth.report import verdict
from halfwidth.trees import growing
from halfwidth.workflows.fitting.methods import METHODS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These take arguments, and are run by the pages that use them.
HELPERS = {
    ROOT / f"examples/{name}.py"
    for name in (
        "adhesive_lab",
        "concrete_study",
        "demo_data",
        "lab_sheet",
        "ligand_screen",
        "plant_data",
        "reaction_lab",
    )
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


def text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_api_page_lists_all_that_is_public():
    public = {name for name in hw.__all__ if not inspect.ismodule(getattr(hw, name))}
    for module in set(hw.__all__) - public:
        public |= {f"{module}.{name}" for name in getattr(hw, module).__all__}
    assert public <= set(re.findall(r"^::: halfwidth\.(\S+)", text("api.md"), re.M))


def test_every_method_has_one_row_that_says_when_to_use_it():
    assert sorted(re.findall(r"^\| `([a-z][\w-]*)` \|", text("choosing.md"), re.M)) == sorted(
        METHODS
    )


@pytest.mark.parametrize(
    "name",
    [
        "ensemble",
        *(
            n
            for n in METHODS
            if n.split("-")[0] in ("split", "residual", "cross", "conformal", "mondrian")
        ),
    ],
)
def test_the_counts_of_fits_are_true(name, monkeypatch):
    fits, boost = [], growing._boost
    monkeypatch.setattr(growing, "_boost", lambda *given: fits.append(1) or boost(*given))
    X = np.random.default_rng(0).uniform(size=(150, 2))
    METHODS[name].build().fit(X, X.sum(axis=1))
    assert re.search(rf"^\| `{name}` .*\| {len(fits)} fits? \|$", text("choosing.md"), re.M)


def test_every_verdict_is_explained():
    source = inspect.getsource(verdict)
    words = set(re.findall(r'\("(?:good|unsure|bad)", "([^"]+)"', source))
    words.add(verdict.TOO_WIDE)
    assert len(words) >= 8
    assert [word for word in words if f"\n| {word} |" not in text("report.md")] == []


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda p: p.name)
def test_an_example_runs_and_shows_something(script, tmp_path, monkeypatch, capsys, request):
    if "HALFWIDTH_DATA" in script.read_text(encoding="utf-8"):
        request.getfixturevalue("data_dir")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [script.name])
    runpy.run_path(str(script), run_name="__main__")
    assert list(tmp_path.glob("*.png")) or capsys.readouterr().out


# The tutorial and the planned study have tests of their own, which run them unchanged.
WITH_COMMANDS = [p for p in PAGES if blocks(p, "sh") and p.name not in ("tutorial.md", "plans.md")]
LIGHTER = ["--jobs", "1", "--compare", "none"]
CONCRETE_FIT = (
    "fit demo/concrete.csv --target compressive --group-except age --holdout random "
    "--out demo/strength"
)


@pytest.fixture(scope="module")
def concrete_fit(tmp_path_factory):
    """Many pages begin with this command. It runs once, and the later pages get its files."""
    kept = tmp_path_factory.mktemp("concrete")

    def run():
        if not any(kept.iterdir()):
            done = halfwidth(*CONCRETE_FIT.split(), *LIGHTER, "--method", "surrogate-quick")
            assert done.code == 0, done.err
            shutil.copytree("demo/strength", kept, dirs_exist_ok=True)
        shutil.copytree(kept, "demo/strength", dirs_exist_ok=True)

    return run


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda p: p.name)
def test_a_pages_commands_run(page, concrete_fit, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    leave_pictures_blank(monkeypatch)
    monkeypatch.setattr(holdouts, "_FOLD_BUDGET", 0)  # A small table gets the fewest folds.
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
        if not line.startswith("halfwidth") or command[0] in ("serve", "app"):
            continue
        if command[0] == "fit":
            if page.name == "README.md":
                out = command.index("--out")
                command[out:out] = ["--holdout", "random"]
            if command == CONCRETE_FIT.split():
                concrete_fit()
                continue
            command += LIGHTER
            if not {"--x-std", "--terms", "--equation"} & set(command):
                command += ["--method", "surrogate-quick"]
        done = halfwidth(*command)
        assert done.code == 0, done.err
        if "campaign.png" in line:
            assert re.search("More runs may pay|so go on", done.err)
            rounds = [
                pd.read_csv(path)["yield"] for path in ["runs.csv", *sorted(Path().glob("round*"))]
            ]
            quoted = re.search(
                r"rises from (\d+) to (\d+)", page.read_text(encoding="utf-8")
            ).groups()
            best = [pd.to_numeric(own, errors="coerce").max() for own in rounds]
            assert [float(rounds[0][0]), max(best)] == pytest.approx(
                list(map(float, quoted)), abs=4
            )
        if "new_mixes.csv" in line:
            assert [row.count(",false,") for row in done.out.splitlines()] == [0, 0, 1, 1]
