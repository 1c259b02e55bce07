"""Files saved by each release must go on giving the answers that were recorded with them."""

import json
import warnings

import kept_models
import numpy as np
import pytest
from kept_models import ORDINARY, SAVED
from support import halfwidth

import halfwidth as hw

FILES = sorted(SAVED.glob("*/*.hw"))


def recorded(path, record="answers.json"):
    return json.loads(path.with_name(record).read_text())[path.stem]


def assert_same_answers(found, expected):
    assert list(found) == list(expected)
    for key, values in expected.items():
        np.testing.assert_allclose(found[key], values, rtol=1e-9, err_msg=key)


@pytest.mark.parametrize("path", FILES, ids=lambda p: f"{p.parent.name}/{p.stem}")
def test_a_file_of_an_earlier_release_predicts_what_it_did_and_so_does_its_copy(path, tmp_path):
    model = hw.load(path)
    assert_same_answers(kept_models.answers(model), recorded(path))
    hw.save(model, tmp_path / "again.hw")
    assert_same_answers(kept_models.answers(hw.load(tmp_path / "again.hw")), recorded(path))


@pytest.mark.parametrize("name", json.loads((SAVED / "v1/predictions.json").read_text()))
def test_a_file_predicts_what_its_model_did_before_it_was_saved(name):
    path = SAVED / f"v1/{name}.hw"
    model = hw.load(path)
    with warnings.catch_warnings(action="ignore", category=hw.HalfwidthWarning):
        found = np.column_stack([model.predict(ORDINARY), model.predict_interval(ORDINARY)])
    np.testing.assert_allclose(found, recorded(path, "predictions.json"), rtol=1e-9)


def test_a_file_from_the_command_line_still_knows_its_table(monkeypatch):
    monkeypatch.chdir(SAVED / "v1/command-line")
    done = halfwidth("predict", "model.hw", "tests.csv", "--above", 12)
    with open("predicted.csv") as expected:
        for line, before in zip(done.out.splitlines(), expected, strict=True):
            for cell, was in zip(line.split(","), before.strip().split(","), strict=True):
                assert cell == was or float(cell) == pytest.approx(float(was), rel=1e-9)
    done = halfwidth("check", "tests.csv", "--target", "y", "--model", "model.hw", "--json")
    result = json.loads(done.out)
    assert (result["level"], result["groups"]) == (0.8, 12)
    assert result["findings"][0]["numbers"] == {"rows": 24}


def test_every_format_version_and_every_method_has_its_file():
    assert len(list(SAVED.iterdir())) == kept_models.written_version()
    assert set(kept_models.CASES) <= {path.stem for path in FILES}
