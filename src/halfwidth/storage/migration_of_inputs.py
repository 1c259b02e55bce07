"""The part of the step to format version 7 that gathers what a file knew about its inputs.

Up to version 6, each model, its domain and the file itself described them in ways of their own.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from halfwidth.data.inputs import Described
from halfwidth.domain.relations import find_relations
from halfwidth.storage.records import Record, map_records

_MOST_ENCODED = 32
_NUMBER: dict[str, Any] = {
    "had_gaps": False,
    "low": math.inf,
    "high": -math.inf,
    "median": 0.0,
    "spread": 1.0,
}
_NUMBER |= {"log": False, "whole": False, "inferred": ("log", "whole")}


def with_inputs(record: Record) -> Record:
    """Every fitted estimator gets `inputs`, which are null if the file says nothing of them."""
    fields = record.fields
    if record.kind == "encoding":
        return _of_encoding(**fields)
    if record.kind in ("conformal.error-quantiles", "conformal.estimated-ratio"):
        fields = fields | {"inputs": fields["encoding"]}
    if record.kind == "conformal.features":
        fields = fields | {"inputs": _of_features(fields["categories"], fields["scales"])}
    if record.kind == "domain.relation":
        fields = fields | {"flags": True}
    if record.kind in ("surrogate", "least-squares", "indicators"):
        fields = fields | {"settings": fields["settings"] | {"inputs": None}}
    if "settings" in fields and (fitted := fields["fitted"]):
        kinds = _KINDS_OF[record.kind](fitted) if record.kind in _KINDS_OF else None
        added = {"inputs": None if kinds is None else _inputs(kinds, fitted["columns"])}
        if record.kind == "domain":
            fitted = fitted | _rest_of_domain(fitted)
            del fitted["rules"]
        fields = fields | {"fitted": fitted | added}
    if record.kind == "file":
        fields = _with_dates(fields | {"model": _described_by(fields["model"], fields["domain"])})
    return Record(record.kind, fields)


def _inputs(kinds: list[Record], names: list[str] | None = None) -> Record:
    names = names or [f"x{j}" for j in range(len(kinds))]
    return Record(
        "inputs",
        {
            "names": names,
            "kinds": kinds,
            "blocks": Record("blocks", {"kinds": {}, "sources": {}}),
            "source_column": None,
        },
    )


def _number(**known: Any) -> Record:
    return Record("input.number", _NUMBER | known)


def _text(ranked: list[str], **known: Any) -> Record:
    fields = {"had_gaps": False, "levels": sorted(ranked), "counts": []}
    fields |= {"descriptors": None, "scaling": None}
    return Record("input.text", fields | {"encoded": ranked[:_MOST_ENCODED]} | known)


def _of_encoding(categories: list[Any], medians: list[float], had_gaps: list[bool]) -> Record:
    return _inputs(
        [
            _number(median=median, had_gaps=gaps)
            if ranked is None
            else _text(ranked, had_gaps=gaps)
            for ranked, median, gaps in zip(categories, medians, had_gaps, strict=True)
        ]
    )


def _of_features(categories: list[Any], scales: list[float]) -> Record:
    pairs = zip(categories, scales, strict=True)
    return _inputs([_number(spread=scale) if own is None else _text(own) for own, scale in pairs])


def _of_domain(fitted: dict[str, Any]) -> list[Record]:
    kinds = []
    for rule in (record.fields for record in fitted["rules"]):
        if rule["categories"] is not None:
            kinds.append(_text(rule["categories"], had_gaps=rule["had_gaps"]))
            continue
        ends = (
            {} if rule["range"] is None else {e: rule["range"].fields[e] for e in ("low", "high")}
        )
        kinds.append(_number(had_gaps=rule["had_gaps"], **ends))
    return kinds


def _of_indicators(fitted: dict[str, Any]) -> list[Record]:
    return [
        _number() if own is None else _text(list(own), counts=[own[key] for key in sorted(own)])
        for own in fitted["shares"]
    ]


def _of_least_squares(fitted: dict[str, Any]) -> list[Record]:
    if fitted["indicators"] is None:
        return [_number() for _ in range(fitted["n_columns"])]
    return _of_indicators(fitted["indicators"].fields["fitted"])


def _of_surrogate(fitted: dict[str, Any]) -> list[Record]:
    """Its members knew the encoding, and its domain the ranges and the rare categories."""
    predictor = fitted["predictor"].fields
    encoding = predictor["stack"].fields["members"].fields["encoding"]
    seen = predictor["domain"].fields["fitted"]["inputs"].fields["kinds"]
    kinds = []
    for own, other in zip(encoding.fields["kinds"], seen, strict=True):
        added: dict[str, Any] = {
            key: other.fields[key] for key in ("low", "high") if key in other.fields
        }
        if own.kind == other.kind == "input.text":
            added = {"levels": sorted({*own.fields["levels"], *other.fields["levels"]})}
        kinds.append(Record(own.kind, own.fields | added))
    return kinds


_KINDS_OF: dict[str, Callable[[dict[str, Any]], list[Record]]] = {
    "boosted-trees": lambda fitted: fitted["encoding"].fields["kinds"],
    "domain": _of_domain,
    "indicators": _of_indicators,
    "least-squares": _of_least_squares,
    "surrogate": _of_surrogate,
}


def _rest_of_domain(fitted: dict[str, Any]) -> dict[str, Any]:
    ranges = (rule.fields["range"] for rule in fitted["rules"])
    slacks = [0.0 if own is None else own.fields["slack"] for own in ranges]
    if (relations := fitted["relations"]) is None:
        relations = _relations_of(fitted["reference"].fields["table"])
    return {"slacks": slacks, "relations": relations, "gaps": [], "properties": []}


def _relations_of(sample: list[Any]) -> list[Record]:
    """Up to version 3, a domain had not looked for relations, so its sample has to show them.

    They guide a search and flag no row, so a later change to their finder changes no prediction.
    """
    found = find_relations(Described.of_columns(sample), np.arange(len(sample[0])), 0.0)
    return [
        Record(
            "domain.relation",
            vars(relation)
            | {"range": Record("domain.range", vars(relation.range)), "flags": False},
        )
        for relation in found
    ]


def _described_by(model: Any, domain: Record | None) -> Any:
    """A model that kept nothing about its inputs takes what the file's domain knows."""
    fitted = model.fields.get("fitted")
    if not fitted or fitted["inputs"] is not None or domain is None:
        return model
    known = domain.fields["fitted"]
    if not known or any(known[key] != fitted[key] for key in ("columns", "n_columns")):
        return model
    return Record(model.kind, model.fields | {"fitted": fitted | {"inputs": known["inputs"]}})


def _with_dates(file: dict[str, Any]) -> dict[str, Any]:
    """Only the file knew which numbers were dates, and only if it was saved with its table."""
    dates = file["date_columns"]

    def dated(record: Record) -> Record:
        if record.kind != "inputs":
            return record
        names = record.fields["names"]
        kinds = [
            Record("input.date", kind.fields) if name in dates else kind
            for name, kind in zip(names, record.fields["kinds"], strict=True)
        ]
        return _inputs(kinds, names)

    return (map_records(file, dated) if dates else file) | {"knows_dates": dates is not None}
