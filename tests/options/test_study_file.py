"""A study's TOML file: what each command reads from it, and what rewriting it keeps."""

import pytest

from halfwidth.core.errors import InputError
from halfwidth.options import config, shell, study_file
from halfwidth.options.commands import FIT, OPTIMIZE, SUGGEST, UPDATE

TEXT = """\
# Mine.
targets = ["y"]  # in g/L
vary.b = "0..1"

[spec]
y = "40.."  # the customer's
z = "..3"

[study]
data = ["runs.csv", "simulator.csv"]

[optimize]
fix = { a = 1 }
"""


def read(text, command):
    return config.parsed(text, command, "study.toml")


def test_each_command_takes_the_keys_that_it_has():
    assert read(TEXT, FIT) == {"data": ["runs.csv", "simulator.csv"], "target": ["y"]}
    assert read(TEXT, UPDATE) == {"data": ["runs.csv"], "target": ["y"]}
    assert read(TEXT, OPTIMIZE).keys() == {"vary", "spec", "fix"}


@pytest.mark.parametrize("text", ["targte = 1\n[study]", 'maximize = "y"', "[study]\nsheet = 1"])
def test_a_typo_is_still_refused_and_so_is_anothers_key_outside_a_study(text):
    with pytest.raises(InputError):
        read(text, FIT)


def test_a_change_keeps_comments_and_spelling():
    changes = {"target": ["y", "z"], "spec": {"y": (40, None)}, "vary": {"b": (0, 2), "c": ["x"]}}
    text = study_file.changed(TEXT, SUGGEST, changes)
    assert {name: read(text, SUGGEST)[name] for name in changes} == changes
    for kept in ("# Mine.", 'targets = ["y", "z"]  # in g/L', 'y = "40.."  # the customer\'s'):
        assert kept in text


def test_a_shared_setting_reaches_every_command_and_another_only_its_own():
    text = study_file.changed(TEXT, SUGGEST, {"fix": {"a": 2}, "terms": ["linear"]})
    assert read(text, OPTIMIZE)["fix"] == read(text, SUGGEST)["fix"] == {"a": "2"}
    assert ("terms" in read(text, SUGGEST), "terms" in read(text, FIT)) == (True, False)
    assert "fix" not in read(study_file.changed(text, SUGGEST, {"fix": None}), OPTIMIZE)


def test_no_is_a_value_but_a_switch_that_is_off_is_none():
    text = study_file.changed(TEXT, FIT, {"discrepancy": False, "keep_suspects": False})
    assert (read(text, FIT)["discrepancy"], "keep_suspects" in text) == (False, False)


@pytest.mark.parametrize("changes", [{"runs": "many"}, {"vary": {"a": [None]}}, {"colour": 1}])
def test_a_value_that_the_command_would_refuse_is_not_written(changes):
    with pytest.raises(InputError):
        study_file.changed(TEXT, SUGGEST, changes)


def test_the_move_to_the_folder_suits_each_shell(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    assert shell.in_folder("/my study", "run") == "cd '/my study' && run"
    monkeypatch.setattr("sys.platform", "win32")
    assert shell.in_folder("D:\\my study", "run") == 'pushd "D:\\my study"\nrun'
