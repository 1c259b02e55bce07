"""From each format version to the next, as functions from a record to a record.

A step sees data only and imports no model, so it stays as it is however the code changes. It is
called on every record, the innermost first.
"""

from typing import Any

import numpy as np

from halfwidth.storage.migration_of_inputs import with_inputs
from halfwidth.storage.records import Record, map_records

_NETWORK_MODELS = ("deep-ensemble", "shallow-ensemble", "neural-linear", "llpr")
_RENAMED_IN_2 = {
    "conformal.bags": {"unseen": "out_of_bag"},
    "conformal.error-size": {"judge": "size_model"},
    "conformal.estimated-ratio": {"judges": "classifiers", "priors": "prior_log_odds"},
    "conformal.tracker": {"offers": "history"},
    "domain.reference": {"naming": "group_columns"},
    "forest": {"number": "value", "steps": "child_offsets"},
    "least-squares.solution": {"blind": "null_space"},
    "networks": {"size": "target_scale"},
    "surrogate.growth": {"centre": "target_mean", "size": "target_std"},
    "surrogate.reach": {"knees": "asinh_scales", "ordinary": "spacing"},
    "surrogate.smoother": {"knees": "asinh_scales", "shared": "group_var"},
}
# What version 1 left to the code.
_GROWTH_IN_1 = {
    "fallback_member": "extra_trees",
    "level": 0.9,
    "onset": 0.05,
    "power": 0.15,
    "widest": (2.5, 1.645),
    "prior_range": (2.5, 8.0),
}
_VARIANCE_FEATURES_IN_1 = ("constant", "local", "gp", "disagreement", "extra_trees", "networks")
_STACK_IN_2 = ("warp", "members", "weights", "error_scale", "distance", "growth", "rehearsal")
# The keys that version 7 added, with the values at which an earlier model predicts as it did.
_ADDED_IN_7: dict[str, dict[str, Any]] = {
    "surrogate.predictor": {"outliers": None, "horizon": None, "sources": None},
    "surrogate.stack": {
        "known_var": 0.0,
        "block_stds": [],
        "unrevealed": None,
        "novelty": None,
        "reach": None,
    },
    "file": dict.fromkeys(["units", "training", "success", "covariates", "advice"]),
}
_FITTED_IN_7: dict[str, dict[str, Any]] = {
    "bayesian-gp": {"places": None},
    "domain": {"molecules": []},
    "gp": {"places": None},
    "heteroscedastic-gp": {"places": None},
    "least-squares": {
        "mixed": None,
        "unresolved": None,
        "aliasing": Record("aliasing", {"pairs": [], "hidden": []}),
    },
    "noisy-input-gp": {"places": None},
    "recalibrated": {"keeps_lumps": False},
    "sparse-gp": {"places": None},
    "surrogate": {"y_std": 0.0},
    "variational-gp": {"places": None},
}


def _renamed(fields: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names.get(key, key): value for key, value in fields.items()}


def _from_1_to_2(record: Record) -> Record:
    fields = _renamed(record.fields, _RENAMED_IN_2.get(record.kind, {}))
    if record.kind in _NETWORK_MODELS and fields["fitted"]:
        fields["fitted"] = _renamed(fields["fitted"], {"seen": "training_inputs"})
    if record.kind == "surrogate" and fields["fitted"]:
        fields["fitted"] = _surrogate_as_parts(fields["fitted"])
    return Record(record.kind, fields)


def _surrogate_as_parts(fitted: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had five members in fixed places, and arrays in their order."""
    old, errors = fitted["members"].fields, fitted["errors"].fields
    models = {
        "gp": Record("member.gp", old["gp"].fields),
        "extra_trees": Record("member.forest", {"forest": old["extra_trees"], "averaged": True}),
        "boosted_trees": Record(
            "member.forest", {"forest": old["boosted_trees"], "averaged": False}
        ),
        "linear": Record("member.linear", {k: old[k] for k in ("centre", "slopes", "offset")}),
    }
    if old["networks"] is not None:
        models["networks"] = Record("member.model", {"model": old["networks"]})
    members = {"encoding": old["encoding"], "models": models, "fill_values": old["donors"]}
    error_scale = {
        "coefficients": dict(zip(_VARIANCE_FEATURES_IN_1, errors["mix"].tolist(), strict=False)),
        "local_size": errors["local"],
        "usual_size": errors["usual"],
        "noise_member": "gp",
        "shape": errors["shape"],
    }
    return {key: fitted[key] for key in ("warp", "rehearsal", "domain", "n_columns", "columns")} | {
        "members": Record("surrogate.members", members),
        "weights": dict(zip(models, errors["weights"].tolist(), strict=True)),
        "error_scale": Record("surrogate.error-scale", error_scale),
        "distance": Record("surrogate.distance", fitted["reach"].fields),
        "growth": Record("surrogate.growth", fitted["growth"].fields | _GROWTH_IN_1),
    }


def _from_2_to_3(record: Record) -> Record:
    """In version 2 the default model was one stack, which obeyed nothing and left out no row."""
    fields = record.fields
    if record.kind == "surrogate.growth":
        fields = fields | {"unseen_variance": None, "fallback_share": 0.0, "flattening": 0.0}
    if record.kind == "surrogate":
        added = {"increasing": (), "decreasing": (), "keep_suspects": False}
        fields = fields | {"settings": fields["settings"] | added}
        if old := fields["fitted"]:
            stack = Record("surrogate.stack", {k: old[k] for k in _STACK_IN_2} | {"between": None})
            parts = {"stack": stack, "lumps": [], "monotone": None, "domain": old["domain"]}
            fields["fitted"] = {key: old[key] for key in ("n_columns", "columns")} | {
                "predictor": Record("surrogate.predictor", parts),
                "suspects": np.empty(0, np.intp),
                "findings": (),
            }
    return Record(record.kind, fields)


def _from_3_to_4(record: Record) -> Record:
    """Up to version 3 a domain had one target, and had not looked for linear relations."""
    if record.kind != "domain" or not (fitted := record.fields["fitted"]):
        return record
    added: dict[str, Any] = {"relations": None, "by_target": {}}
    return Record(record.kind, record.fields | {"fitted": fitted | added})


def _from_4_to_5(record: Record) -> Record:
    """Up to version 4, nothing knew of time or of limits, and a wrapper not where it had gaps."""
    added: dict[str, dict[str, Any]] = {
        "file": dict.fromkeys(["timing", "updates", "result_codes", "verdicts"]),
        "member.averaged-gp": {"time": None, "time_scale": 0.0, "y_std": None},
    }
    if "settings" in record.fields and (fitted := record.fields["fitted"]):
        added[record.kind] = {"fitted": fitted | {"had_gaps": None}}
    return Record(record.kind, record.fields | added.get(record.kind, {}))


def _from_5_to_6(record: Record) -> Record:
    """Up to version 5, least squares took numbers only, and had all the terms of its degree."""
    if record.kind != "least-squares":
        return record
    settings, fitted = record.fields["settings"] | {"terms": None}, record.fields["fitted"]
    added = {"indicators": None, "lack_of_fit": None}
    return Record(record.kind, {"settings": settings, "fitted": fitted and fitted | added})


def _updates_in_7(record: Record) -> Record:
    """Up to version 6, a correction held everywhere, and a result was known by its values alone."""
    fields = record.fields
    if record.kind == "updated" and (fitted := fields["fitted"]):
        learnt = {"correction": fitted["correction"], "local": None, "lumps": None}
        added = {"learnt": Record("update.learnt", learnt), "stale_since": None}
        fields = fields | {"fitted": fitted | added}
    if record.kind == "update.results":
        rows, batches = len(fields["time"]), fields["batches"]
        fields = fields | {
            "shares": np.full(rows, np.nan),
            "odds": np.empty((rows, 0)),
            "hits": np.empty((rows, 0)),
            "y": np.full(rows, np.nan),
            "ids": np.zeros(rows, np.uint64),
            "blocks": np.zeros(rows, np.uint64),
            "sources": np.repeat(np.arange(len(batches)), batches)[-rows:],
            "digests": np.empty(0, np.uint64),
        }
    return Record(record.kind, fields)


def _gp_as_terms(old: dict[str, Any]) -> dict[str, Any]:
    """Up to version 6, the averaged GP had one kernel, with its hyperparameters in fixed places.

    Groups and time had one size between them, and half of its variance each if both applied.
    """
    thetas, layout, scale = old["thetas"], old["layout"].fields, old["scale"]
    lengths, curves = np.split(thetas[:, 5:], [(thetas.shape[1] - 5) // 4], axis=1)
    joint = Record("term.joint", {"inputs": layout["inputs"], "designed": False})
    drifts = old["time"] is not None and old["time_scale"] > 0
    size, shared = thetas[:, 3:4] - (np.log(2) / 2 if drifts and old["grouped"] else 0), []
    if old["grouped"]:
        shared.append((Record("term.groups", {}), size))
    if drifts:
        drift = Record("term.drift", {"time_scale": old["time_scale"]})
        shared.append((drift, np.hstack([size, np.zeros_like(size)])))
    terms = [
        (joint, np.hstack([thetas[:, :3], lengths])),
        (Record("term.curves", {key: layout[key] for key in ("inputs", "curved")}), curves),
        (Record("term.mean", {}), thetas[:, :0]),
        *shared,
        (Record("term.noise", {}), thetas[:, 4:5]),
        (Record("term.known-errors", {}), thetas[:, :0]),
    ]
    points = {key: old[key] for key in ("coordinates", "groups", "time")}
    points |= {"columns": {}, "y_std": None if old["y_std"] is None else old["y_std"] / scale}
    rows = {"points": Record("solution.points", points), "y": (old["y"] - old["offset"]) / scale}
    return {key: old[key] for key in ("layout", "offset", "scale")} | {
        "terms": [term for term, _ in terms],
        "thetas": [own for _, own in terms],
        "solutions": [Record("solution.exact", rows)] * len(thetas),
    }


def _from_6_to_7(record: Record) -> Record:
    if record.kind == "member.averaged-gp":
        return Record(record.kind, _gp_as_terms(record.fields))
    record = with_inputs(_updates_in_7(record))
    fields = record.fields | _ADDED_IN_7.get(record.kind, {})
    if record.kind == "least-squares":
        fields["settings"] = fields["settings"] | {"mixture": None}
    if "settings" in fields and fields["fitted"]:
        fields["fitted"] = (
            fields["fitted"] | {"measurable": None} | _FITTED_IN_7.get(record.kind, {})
        )
    return Record(record.kind, fields)


_STEPS = [_from_1_to_2, _from_2_to_3, _from_3_to_4, _from_4_to_5, _from_5_to_6, _from_6_to_7]
VERSION = len(_STEPS) + 1


def migrated(data: Any, version: int) -> Any:
    """Data of this format version, as data of the current one."""
    for step in _STEPS[version - 1 :]:
        data = map_records(data, step)
    return data
