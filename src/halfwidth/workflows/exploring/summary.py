"""What someone who explores a model has to know about it first."""

from typing import Any

from halfwidth.core.arguments import check_level
from halfwidth.estimators import dispatch
from halfwidth.storage.model_file import Bundle
from halfwidth.updating.model import stale_notes
from halfwidth.workflows import applying
from halfwidth.workflows.exploring.explorer import Explorer
from halfwidth.workflows.exploring.labels import labels_of
from halfwidth.workflows.exploring.profiles import by_swing


def summary(explorer: Explorer) -> dict[str, Any]:
    bundle, controls, ties = explorer.bundle, explorer.controls, explorer.ties
    pass_fail = dispatch.pass_fail_targets(bundle.model)
    at_start, point = explorer.at(explorer.start)
    level = check_level(bundle.level)
    return {
        "targets": bundle.targets,
        "outputs": [
            {"name": name, "label": own.text, "unit": own.unit, "is_pass_fail": name in pass_fail}
            for name, own in zip(bundle.targets, labels_of(bundle.targets, bundle), strict=True)
        ],
        "inputs": controls,
        "ranges": {
            own.name: own.categories or (None if own.low is None else [own.low, own.high])
            for own in controls
        },
        "start": explorer.start,
        "relations": ties.describe(),
        "mixtures": [[explorer.names[j] for j in own.columns] for own in ties.mixtures],
        "tied": [name for j, name in enumerate(explorer.names) if ties.touches(j)],
        "followers": [name for j, name in enumerate(explorer.names) if ties.follows(j)],
        "blocks": explorer.blocks,
        "by_swing": by_swing(explorer, level),
        "level": level,
        "has_chances": applying.has_distribution(bundle, at_start.frame(point[None], {})),
        "has_domain": bundle.domain is not None,
        "pass_fail": pass_fail,
        "covariates": explorer.covariates,
        "notes": _notes(bundle),
        "stale": stale_notes(bundle.model),
    }


def _notes(bundle: Bundle) -> list[str]:
    """What the predictions are about, where that does not go without saying."""
    found, known = [], dispatch.inputs_of(bundle.model)
    if known is not None and (source := known.source_column) is not None:
        found.append(f'The predictions are for runs whose {source.name} is "{source.kind.real}".')
    if dispatch.takes_time(bundle.model):
        found.append("The intervals are for no particular time, and allow for no further drift.")
    if bundle.domain is None:
        found.append("The model was saved without its data, so it cannot say what lies outside.")
    return found
