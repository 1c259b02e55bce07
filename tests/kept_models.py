"""The models of which the tests keep a file, their training rows, and what they are asked.

This module uses public names alone, so that it also runs under an earlier release. For a new format
version or a new model, `python tests/kept_models.py` adds the files that are missing. It never
rewrites one.
"""

import json
import tempfile
import warnings
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from file_layout import layout
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

import halfwidth as hw
from halfwidth.workflows.fitting.methods import METHODS

SAVED = Path(__file__).parent / "storage/saved"
COLUMNS = ["heat", "dose", "speed"]
ORDINARY = pd.DataFrame([[350, 2e-4, 0], [420, 6e-4, 0.2], [560, 9e-4, -0.3]], columns=COLUMNS)
FAR = pd.DataFrame([[700, 5e-4, 0], [-300, 3e-3, 2], [4e5, 5e-4, 0]], columns=COLUMNS)
WITH_TEXT = pd.concat([ORDINARY] * 2 + [FAR], ignore_index=True).assign(
    site=["north", "south", "north", "west", None, "south", "north", "south", "north"],
    dose=[2e-4, 6e-4, 9e-4, 2e-4, 6e-4, np.nan, 5e-4, 3e-3, np.nan],
    pressure=[1, 1, 1, 1, 1, 1, 1, 1.5, 1],
)


def table(rows=48, levels=None):
    """With `levels`, the inputs lie on a grid, which keeps the file of a large table small."""
    rng = np.random.default_rng(0)
    u = rng.uniform(size=(rows, 3))
    u = u if levels is None else np.floor(u * levels) / (levels - 1)
    X = pd.DataFrame([300, 0, -0.5] + u * [200, 1e-3, 1], columns=COLUMNS)
    return X, 10 + 2 * np.sin(3 * u[:, 0]) + 3 * u[:, 1] + 0.2 * rng.normal(size=rows)


def _small_methods():
    """The command line's methods, with settings that keep their files small."""
    shrunk = {"hidden": (4,), "max_steps": 60, "n_draws": 10, "n_inducing": 8, "n_members": 2}
    shrunk |= {"n_resamples": 4, "calibration_size": 0.5, "random_state": 0}
    kernels = hw.kernels
    composed = kernels.RationalQuadratic() * kernels.Periodic(columns=[0]) + kernels.Linear()
    models = {name: method.build() for name, method in METHODS.items()}
    models["surrogate-quick"].set_params(bounds=(0, None))
    models["cross-conformal"].set_params(cv=2)
    models["mondrian-conformal"].set_params(bins=2)
    if "conditional-conformal" in models:  # benchmarks/release.py runs this with older sources.
        models["conditional-conformal"].set_params(bins=2)
    models["composed-gp"] = hw.GaussianProcess(composed)
    models["relative-conformal"] = hw.SplitConformal(hw.LeastSquares(), "relative")
    models["quantile-pair"] = hw.ConformalQuantile([hw.LeastSquares(), hw.LeastSquares(2)])
    for model in models.values():
        known = {key: key.rpartition("__")[2] for key in model.get_params()}
        model.set_params(**{key: shrunk[last] for key, last in known.items() if last in shrunk})
    return {name: lambda model=model: model.fit(*table()) for name, model in models.items()}


def _surrogate(X, y, groups=None, bounds=None):
    return hw.Surrogate(bounds, random_state=0).fit(X, y, groups)


def _with_groups():
    X, y = table(60)
    groups = np.arange(60) // 3
    return _surrogate(X, y + 0.5 * np.random.default_rng(1).normal(size=20)[groups], groups)


def _with_text_and_gaps():
    X, y = table()
    north = np.arange(48) % 3 == 0
    X = X.assign(site=np.where(north, "north", "south"), pressure=1.0)
    X.loc[::11, "speed"], X.loc[5, "site"] = np.nan, None
    return _surrogate(X, y + 2 * north)


def _with_bounds():
    X, y = table()
    return _surrogate(X, (25 * (y - 10)).clip(30, 100), bounds=(0, 100))


def _skewed():
    X, y = table()
    return _surrogate(X.assign(dose=1e-5 * np.exp(5e3 * X["dose"])), np.exp(y - 10))


def _with_ratios():
    """The domain keeps the ratio of two columns only if both are well above zero."""
    X, y = table(40)
    return hw.Surrogate(quick=True, random_state=0).fit(X.assign(dose=X["dose"] + 1e-4), y)


def _designed_with_a_slip():
    X, y = table(levels=4)
    y[3] *= 10
    return hw.Surrogate(increasing=["dose"], decreasing=[2], random_state=0).fit(X, y)


def _with_many_copies():
    """Enough rows to count as a large table, and so few distinct ones that its GP is exact."""
    (X, y), rows = table(40), np.tile(np.arange(40), 50)
    model = hw.Surrogate(quick=True, random_state=0)
    return model.fit(X.iloc[rows], y[rows], rows // 2)


def _with_outliers():
    X, y = table(60)
    y[3] *= 10
    y[20:26] -= 3 * np.ptp(y[4:])
    return hw.Surrogate(quick=True, random_state=0).fit(X, y)


def _with_lumps():
    X, y = table(60)
    return hw.Surrogate(increasing="dose", quick=True, random_state=0).fit(X, y.clip(12, 13.8))


def _with_a_relation():
    X, y = table(40)
    model = hw.Surrogate(quick=True, random_state=0)
    return model.fit(
        X.assign(speed=X["heat"] / 200 - 1e3 * X["dose"] - 1.5), pd.Series(y, name="y")
    )


def _two_targets(estimator):
    X, y = table(30)
    other = y + np.random.default_rng(1).normal(size=30) - X["speed"]
    Y = pd.DataFrame({"y": y, "other": other.mask(X["heat"] > 440)})
    return hw.MultiTarget(estimator, random_state=0).fit(X, Y)


def _in_time():
    X, y = table(60)
    drift = np.random.default_rng(1).normal(size=60).cumsum() / 5
    return hw.Surrogate(quick=True, random_state=0).fit(X, y + drift, time=np.arange(60))


def _censored():
    X, y = table()
    return hw.Surrogate(quick=True, random_state=0).fit(X, y.clip(12), censored=-1 * (y < 12))


def _censored_with_growing_noise():
    X, y = table(90)
    y = y + 0.3 * (y - y.min()) * np.random.default_rng(1).normal(size=90)
    return hw.Surrogate(quick=True, random_state=0).fit(
        X, y.clip(None, 13.5), censored=1 * (y > 13.5)
    )


def _with_known_errors():
    X, y = table()
    return hw.Surrogate(quick=True, random_state=0).fit(X, y, y_std=np.resize([0.05, 0.15], 48))


def _with_blocks_and_many_categories(rows):
    """A large table has the other solver. The sites of `WITH_TEXT` are among the categories."""
    X, y = table(rows, levels=3)
    sites = np.resize(["north", "south", *(f"site {k}" for k in range(33))], rows)
    X, days = X.assign(site=sites, pressure=1.0), np.arange(rows) % 6
    model = hw.Surrogate(inputs={"day": hw.Block()}, quick=True, random_state=0)
    return model.fit(X.assign(day=days), y + np.sin(days) + (sites == "north"))


def _with_sources():
    X, y = table(40)
    is_real = np.arange(40) % 4 == 0
    model = hw.Surrogate(inputs={"origin": hw.Source(real="lab")}, quick=True, random_state=0)
    return model.fit(
        X.assign(origin=np.where(is_real, "lab", "sim")), np.where(is_real, y, 2 * y - 9)
    )


def _with_a_saturating_source():
    """Results that crowd at both ends are fitted on the scale of their logit."""
    X = table(70)[0]
    drive = ((X - X.mean()) / X.std()).sum(axis=1).to_numpy()
    y, is_real = 100 / (1 + np.exp(-(3**0.5) * drive)), np.arange(70) % 7 == 0
    model = hw.Surrogate(inputs={"origin": hw.Source(real="lab")}, quick=True, random_state=0)
    return model.fit(X.assign(origin=np.where(is_real, "lab", "sim")), y)


def _aliased():
    X, y = table(levels=2)
    half = np.flatnonzero((X.min() < X).sum(axis=1) % 2)
    return hw.Surrogate(quick=True, random_state=0).fit(X.iloc[half], y[half])


def _with_indicators():
    from halfwidth.estimators.indicators import taking_text

    X, y = table()
    X = X.assign(site=np.resize(["north", "south"], 48))
    return taking_text(hw.GaussianProcess(), X).fit(X, y)


def _with_terms():
    X, y = table(levels=2)
    X = X.assign(site=np.resize(["south", "south", "north"], 48))
    return hw.LeastSquares(terms=["heat*site", "dose^2"]).fit(X, y)


def _with_random_blocks():
    X, y = table()
    day, oven = np.arange(48) // 8, np.arange(48) % 4
    inputs = {"day": hw.Block(), "oven": hw.Block()}
    y = y + np.sin(day) + np.cos(oven)
    return hw.LeastSquares(inputs=inputs).fit(X.assign(day=day, oven=oven), y)


def _with_a_mixture():
    X, y = table()
    shares = (X - X.min()) / (X.max() - X.min())
    return hw.LeastSquares(2).fit(shares.div(shares.sum(axis=1), axis=0), y)


def _with_a_gap_and_a_property():
    X, y = table(80)
    site = np.resize(["north", "south"], 80)
    X = X.assign(
        heat=X["heat"] + 900 * (X.index % 4 < 2), site=site, pressure=1 + (site == "south")
    )
    return hw.Surrogate(quick=True, random_state=0).fit(X, y)


def _with_aliases():
    X, y = table()
    signs = 2 * (np.arange(48)[:, None] >> np.arange(2) & 1) - 1
    runs = X.mean().to_numpy() + X.std().to_numpy() * np.column_stack([signs, signs.prod(axis=1)])
    return hw.LeastSquares(terms="heat*dose").fit(pd.DataFrame(runs, columns=X.columns), y)


def _with_times():
    X, y = table()
    times = {"heat": pd.to_datetime(X["heat"], unit="s"), "speed": pd.to_timedelta(X["speed"], "s")}
    return hw.LeastSquares().fit(X.assign(**times), y)


def _updated(model):
    X, y = table(90)
    Y = pd.DataFrame({"y": y + 0.5, "other": y})[60:]
    given = Y if hasattr(model, "targets_") else Y["y"]
    return hw.update(model, X[60:], given, time=np.arange(30), delay=1).model


def _weighted_toward_a_target():
    X, y = table(120)
    model = hw.WeightedConformal(hw.LeastSquares(), calibration_size=0.5, random_state=0)
    return model.fit(X, y, X_target=X[X["heat"] > 340])


def _frozen_pipeline():
    X, y = table()
    inner = Pipeline([("only", hw.GaussianProcess())]).fit(X[:24], y[:24])
    return hw.Recalibrated(FrozenEstimator(inner)).fit(X[24:], y[24:])


def _with_failed_runs():
    X, y = table(20)
    model = hw.LeastSquares().fit(X[y < 14], y[y < 14])
    model.success_ = hw.PassFail().fit(X, y < 14)
    return model


def _with_molecules():
    X, y = table(16)
    rings = ["c1ccccc1", "c1ccncc1", "C1CCCCC1", "C1CCOC1"]
    ligands = [group + ring for ring in rings for group in ("C", "OCC", "ClC", "N")]
    X = X.assign(ligand=ligands, metal=["zinc", "tin", "lead", "iron"] * 4)
    sizes = pd.DataFrame({"radius": [134, 140, 175, 126, 128]}, [*X["metal"][:4], "copper"])
    inputs = {"metal": hw.Category(descriptors=sizes)}
    return hw.Surrogate(inputs=inputs, quick=True, random_state=0).fit(X, y + np.arange(16) // 4)


def _updated_pass_fail():
    X, y = table(20)
    return hw.update(hw.PassFail().fit(X[:14], y[:14] > 13), X[14:], y[14:] > 13).model


CASES = _small_methods() | {
    "surrogate-few-rows": lambda: _surrogate(*table(14)),
    "surrogate-groups": _with_groups,
    "surrogate-text-and-gaps": _with_text_and_gaps,
    "surrogate-bounds": _with_bounds,
    "surrogate-skewed": _skewed,
    "surrogate-ratios": _with_ratios,
    "surrogate-many-rows": lambda: _surrogate(*table(2100, levels=3)),
    "surrogate-designed": _designed_with_a_slip,
    "surrogate-outliers": _with_outliers,
    "surrogate-lumps": _with_lumps,
    "surrogate-many-copies": _with_many_copies,
    "surrogate-relation": _with_a_relation,
    "multi-target": lambda: _two_targets(hw.LeastSquares()),
    "multi-target-mixed": lambda: _two_targets({"y": hw.LeastSquares(), "other": hw.Climatology()}),
    "pass-fail": lambda: hw.PassFail().fit(table(20)[0], table(20)[1] > 13),
    "pass-fail-updated": _updated_pass_fail,
    "failed-runs": _with_failed_runs,
    "surrogate-in-time": _in_time,
    "surrogate-censored": _censored,
    "surrogate-noise-trend": _censored_with_growing_noise,
    "surrogate-known-errors": _with_known_errors,
    "surrogate-blocks": lambda: _with_blocks_and_many_categories(70),
    "surrogate-blocks-many-rows": lambda: _with_blocks_and_many_categories(2100),
    "surrogate-sources": _with_sources,
    "surrogate-sources-saturating": _with_a_saturating_source,
    "equation": lambda: hw.Equation("a + b * dose", bounds={"b": (0, None)}).fit(*table(20)),
    "equation-relative": lambda: hw.Equation("log(y) = a + b * dose", discrepancy=False).fit(
        *table(20)
    ),
    "surrogate-aliased": _aliased,
    "surrogate-saved-again": lambda: hw.load(SAVED / "v2/surrogate-quick.hw"),
    "surrogate-groups-saved-again": lambda: hw.load(min(SAVED.glob("v[2-6]/surrogate-groups.hw"))),
    "surrogate-gap-and-property": _with_a_gap_and_a_property,
    "surrogate-molecules": _with_molecules,
    "indicators": _with_indicators,
    "least-squares-terms": _with_terms,
    "least-squares-blocks": _with_random_blocks,
    "least-squares-mixture": _with_a_mixture,
    "least-squares-aliases": _with_aliases,
    "dates-and-durations": _with_times,
    "updated": lambda: _updated(hw.LeastSquares().fit(*table())),
    "updated-multi-target": lambda: _updated(_two_targets(hw.LeastSquares())),
    "updated-lumps": lambda: _updated(_with_lumps()),
    "weighted-toward-target": _weighted_toward_a_target,
    "frozen-pipeline": _frozen_pipeline,
}


@cache
def fitted(name):
    with warnings.catch_warnings(action="ignore", category=hw.HalfwidthWarning):
        return CASES[name]()


def answers(model):
    """All that the model says about rows inside the data, just outside it, and far outside."""
    has_text = "site" in model.feature_names_in_
    rows = WITH_TEXT if has_text else pd.concat([ORDINARY, FAR], ignore_index=True)
    if "ligand" in model.feature_names_in_:
        ligands = ["C1=CC=CC=C1C", "CCc1ccncc1", "FC1CC1"]
        rows = ORDINARY.assign(ligand=ligands, metal=["tin", "copper", "gold"])
    if has_text and isinstance(model, Pipeline | hw.LeastSquares):
        return {"interval": hw.predict_interval(model, rows.dropna()).tolist()}
    with warnings.catch_warnings(action="ignore", category=hw.HalfwidthWarning):
        if hasattr(model, "targets_"):
            return _joint_answers(model, rows)
        if hasattr(model, "predict_proba"):
            p = model.predict_dist(rows)
            return {"mean": p.mean.tolist(), "interval": p.latent().interval().tolist()}
        found = {"mean": model.predict(rows), "interval": model.predict_interval(rows)}
        if hasattr(model, "predict_dist"):
            p = model.predict_dist(rows)
            found |= {"std": p.std, "noise_var": p.noise_var, "model_var": p.model_var}
            found |= {"quantile": p.quantile(0.999), "crps": p.crps(12.0)}
    if isinstance(model, hw.Surrogate):
        found |= {"weights": list(model.weights_.values()), "rehearsal": model.rehearsal_}
        found |= {"inside": model.domain_.contains(rows), "bounds": model.bounds_}
    known = {key: values for key, values in found.items() if values is not None}
    return {key: np.asarray(values, dtype=float).tolist() for key, values in known.items()}


def _joint_answers(model, rows):
    p = model.predict_dist(rows)
    found = {"mean": p.mean, "box": p.box(), "inside": model.domain_.contains(rows)}
    found["chance"] = p.probability({"y": (12, None), "other": (10, 13)})
    return {key: values.astype(float).tolist() for key, values in found.items()}


def save(name, path):
    model = fitted(name)
    domain, dataset = getattr(model, "domain_", None) or hw.Domain().fit(table()[0]), {}
    if name == "surrogate-in-time":
        X, y = table(60)
        with tempfile.TemporaryDirectory() as folder:
            X.assign(y=y, hour=range(60)).to_csv(f"{folder}/t.csv", index=False)
            dataset = {"dataset": hw.read_dataset(f"{folder}/t.csv", "y", time="hour")}
    hw.save(model, path, domain=domain, **dataset)


def written_version():
    with tempfile.TemporaryDirectory() as folder:
        save("climatology", Path(folder) / "model.hw")
        with zipfile.ZipFile(Path(folder) / "model.hw") as archive:
            return json.loads(archive.read("model.json"))["version"]


def add_missing_files(folder):
    """A case gets a file if it has none of any version, or if its layout is new to this one."""
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / "answers.json"
    recorded = json.loads(record.read_text()) if record.exists() else {}
    for name in (name for name in CASES if name not in recorded):
        path, known = folder / f"{name}.hw", set().union(*map(layout, folder.glob("*.hw")))
        has_file = any(SAVED.glob(f"*/{name}.hw"))
        save(name, path)
        if has_file and layout(path) <= known:
            path.unlink()
        else:
            recorded[name] = answers(hw.load(path))
    lines = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in recorded.items())
    record.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    add_missing_files(SAVED / f"v{written_version()}")
