"""Files saved by each release must go on giving the predictions recorded with them.

Never rewrite one. For a new format version or a new model, `python tests/files/test_saved.py` adds
the files that are missing.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import halfwidth as hw
from halfwidth.files import container

SAVED = Path(__file__).parent / "saved"
NEW = pd.DataFrame({"heat": [350.0, 420, 560], "dose": [2e-4, 6e-4, 9e-4], "speed": [0, 0.2, -0.3]})


def claim(model):
    with warnings.catch_warnings(action="ignore", category=hw.HalfwidthWarning):
        return np.column_stack([model.predict(NEW), model.predict_interval(NEW)])


def small_models():
    """The command line's methods, and the parts that those do not have."""
    from halfwidth.cli.methods import METHODS

    shrunk = {"hidden": (4,), "max_steps": 60, "n_draws": 10, "n_inducing": 8, "n_members": 2}
    shrunk |= {"n_resamples": 4, "calibration_size": 0.5, "random_state": 0}
    kernels = hw.kernels
    composed = kernels.RationalQuadratic() * kernels.Periodic(columns=[0]) + kernels.Linear()
    models = {name: method.build() for name, method in METHODS.items() if name != "surrogate"}
    models["surrogate-quick"].set_params(bounds=(0, None))
    models["cross-conformal"].set_params(cv=2)
    models["mondrian-conformal"].set_params(bins=2)
    models["composed-gp"] = hw.GaussianProcess(composed)
    for model in models.values():
        known = {key: key.rpartition("__")[2] for key in model.get_params()}
        model.set_params(**{key: shrunk[last] for key, last in known.items() if last in shrunk})
    return models


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.hw")), ids=lambda p: p.stem)
def test_a_file_of_an_earlier_release_predicts_what_it_did(path):
    expected = json.loads(path.with_name("predictions.json").read_text())[path.stem]
    np.testing.assert_allclose(claim(hw.load(path)), expected, rtol=1e-5)


def test_every_format_version_and_every_method_has_its_file():
    assert len(list(SAVED.iterdir())) == container.VERSION
    assert set(small_models()) <= {path.stem for path in SAVED.glob("*/*.hw")}


if __name__ == "__main__":
    folder = SAVED / f"v{container.VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    record, rng = folder / "predictions.json", np.random.default_rng(0)
    recorded = json.loads(record.read_text()) if record.exists() else {}
    u = rng.uniform(size=(48, 3))
    X = pd.DataFrame([300, 0, -0.5] + u * [200, 1e-3, 1], columns=NEW.columns)
    y = 10 + 2 * np.sin(3 * u[:, 0]) + 3 * u[:, 1] + 0.2 * rng.normal(size=48)
    for name, model in small_models().items():
        if name not in recorded:
            hw.save(model.fit(X, y), folder / f"{name}.hw", domain=hw.Domain().fit(X))
            recorded[name] = claim(model).tolist()
    lines = (f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in recorded.items())
    record.write_text("{\n" + ",\n".join(lines) + "\n}\n")
