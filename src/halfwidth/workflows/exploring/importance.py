"""What matters to a saved model."""

import json
from typing import Any

from halfwidth.core.arguments import check_choice, check_level
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.effects.sensitivity import sensitivity
from halfwidth.storage.model_file import Bundle
from halfwidth.workflows import applying


def importance(bundle: Bundle, target: str) -> dict[str, Any]:
    """As in the report's JSON, over the `rows` of its data that the model remembers."""
    check_choice(target, "target", bundle.targets)
    own, level = applying.by_target(bundle)[bundle.targets.index(target)], check_level(bundle.level)
    if own.domain is None:
        raise InputError("This model was saved without its data, over which inputs are compared.")
    sample = own.domain._sample()
    found = sensitivity(own.model, sample.inputs.frame(sample.codes), level=level)
    return {
        "importance": found.importance.reset_index(),
        "effects": found.effects,
        "interactions": found.interactions.reset_index(),
        "findings": found.findings,
        "rows": sample.n_rows,
        "level": level,
    }


def reported_importance(report: bytes, target: str) -> dict[str, Any] | None:
    """The same as `fit` found it over all the rows, if its report.json holds that."""
    try:
        whole = json.loads(report)
        own = whole["by_target"][target] if "by_target" in whole else whole
        findings = [Finding(**finding) for finding in own["sensitivity"]["findings"]]
        more = {"findings": findings, "rows": own["rows"], "level": own["level"]}
        return dict(own["sensitivity"], **more) if own["target"] == target else None
    except (ValueError, KeyError, TypeError):
        return None
