"""A command's flags are its workflow's arguments, and every value can be typed and filed."""

import inspect
import shlex
import sys

import pytest

from halfwidth import workflows
from halfwidth.core.errors import InputError
from halfwidth.options import commands, config
from halfwidth.options.commands import COMMANDS
from halfwidth.options.syntax import Switch
from halfwidth.options.wording import command_line
from halfwidth.workflows.toml_text import as_toml

WITH_WORKFLOWS = [name for name in COMMANDS if name not in ("serve", "app")]
EXAMPLES = [
    (
        commands.FIT,
        {
            "data": ["my runs.csv", "more.xlsx"],
            "target": ["slump", 'pipe 2" (n=3)'],
            "x_std": {"T (n=3)": 2.0, "OD=600": "2%", "OD=700": 0.5, "age": "sd (n=3)"},
            "y_std": {None: "sd (n=3)", "slump": 0.125},
            "min": 0.0,
            "max": {"OD=600": 1e-07, "OD=700": 2},
            "increasing": {None: ["age"], "slump": ["water", "fly ash"]},
            "decreasing": ["sand"],
            "replicates": {"y": ["y1", "y2"]},
            "limit": {"n.d.": 0.2},
            "compare": ["gp", "ensemble"],
            "time_as_input": True,
            "header": 0,
            "jobs": -1,
            "out": "C:\\new\\study",
        },
    ),
    (
        commands.OPTIMIZE,
        {
            "model": "model.hw",
            "spec": {"strength": (40.0, None), "slump": (-1.5, 20.0), "a=b": (None, 3.0)},
            "vary": {
                "heat": (0.0, 1.0),
                "rpm": ["1", "2"],
                "kind": ["1,2-diol", 'a "b"', "c..d", "e=f"],
            },
            "fix": {"lot": "007", "größe µm": "(n=1)"},
            "rule": ["a + b = 100", "a / b >= 0.3"],
            "recipes": 3,
        },
    ),
]


@pytest.mark.parametrize("name", WITH_WORKFLOWS)
def test_the_flags_are_the_workflows_arguments_with_its_defaults(name):
    command, parameters = COMMANDS[name], inspect.signature(getattr(workflows, name)).parameters
    # Printing JSON is the terminal's business, and progress is shown there without being asked for.
    flags = [flag for flag in command.flags if flag.name != "json"]
    assert {own.name for own in (*command.operands, *flags)} == set(parameters) - {"progress"}
    assert [own.name for own in command.operands] == list(parameters)[: len(command.operands)]
    for flag in (flag for flag in flags if flag.name != "out" and flag.default is not None):
        assert parameters[flag.name].default == flag.default, flag.name


@pytest.mark.skipif(sys.platform == "win32", reason="shlex splits as a POSIX shell does")
@pytest.mark.parametrize(("command", "arguments"), EXAMPLES)
def test_a_command_line_gives_back_the_arguments_that_it_was_made_from(command, arguments):
    program, name, *words = shlex.split(command_line(command, arguments))
    flags, texts, rest = {flag.spelling: flag for flag in command.flags}, {}, iter(words)
    for word in rest:
        if word not in flags:
            texts.setdefault(command.operands[0].name, []).append(word)
        else:
            text = "true" if isinstance(flags[word].syntax, Switch) else next(rest)
            texts.setdefault(flags[word].name, []).append(text)
    assert (program, name, command.parse(texts)) == ("halfwidth", command.name, arguments)


@pytest.mark.parametrize(("command", "arguments"), EXAMPLES)
def test_a_file_gives_back_the_arguments_that_it_was_made_from(command, arguments, tmp_path):
    text = as_toml(arguments, {"target": "Two lines,\nand a bell\x07."})
    (tmp_path / "flags.toml").write_text(text, "utf-8")
    assert config.read(tmp_path / "flags.toml", command) == arguments


def test_a_files_table_keeps_both_sides_of_an_entry_whole(tmp_path):
    arguments = {"y_std": {"OD=600": "OD=600 err", "OD=700": 0.25}}
    (tmp_path / "flags.toml").write_text(as_toml(arguments))
    assert config.read(tmp_path / "flags.toml", commands.FIT) == arguments


def test_a_duration_is_a_number_of_seconds():
    parsed = commands.OPTIMIZE.parse({"spec": ["cure=..1:30:00"], "step": ["cure=0:10:00"]})
    assert parsed == {"spec": {"cure": (None, 5400)}, "step": {"cure": 600}}


@pytest.mark.parametrize(
    ("name", "texts", "message"),
    [
        ("spec", ["strength>=40"], "--spec takes TARGET=LOW..HIGH"),
        ("spec", ["strength=40"], "--spec strength=40: a range is LOW..HIGH"),
        ("spec", ["strength=4,5.."], '"4,5" is not a number'),
        ("spec", ["a=1..", "a=2.."], '--spec is given twice for "a"'),
        ("fix", ["age"], "--fix takes COL=VALUE"),
        ("seed", ["-1"], "--seed -1: it must be 0 or more"),
        ("recipes", ["2.5"], '"2.5" is not a whole number'),
    ],
)
def test_a_bad_value_is_refused_under_its_flag(name, texts, message):
    with pytest.raises(InputError, match=message):
        commands.OPTIMIZE.parse({name: texts})
