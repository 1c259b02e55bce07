"""Chosen recipes as the frame that a user gets, and what has to be said about them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from halfwidth.core import names, specs
from halfwidth.core.arrays import Array
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted, percent
from halfwidth.core.formulas.tree import Name
from halfwidth.core.messages import argument
from halfwidth.design.assessing import Assessor
from halfwidth.design.conditions import short_labels
from halfwidth.design.forecast import Estimate, Forecast
from halfwidth.design.goal import CHANCE, Aims
from halfwidth.design.quantities import value_of
from halfwidth.design.undefined import UNDEFINED
from halfwidth.domain.domain import TOO_FAR, Domain
from halfwidth.estimators import dispatch
from halfwidth.estimators.correlation import knows_correlation
from halfwidth.passfail.failed_runs import WORKS
from halfwidth.propagation.chances import bound_remark

PARTS = "mean", "lower", "upper"
# A judgement: a margin that takes less than this off a chance is not worth a note.
_NOTABLE = 0.01


@dataclass(frozen=True, eq=False)
class Chosen:
    """The best recipes.

    Attributes:
        kept, broken: The relations of the data that they keep to, and that they cannot.
        left_out: How many candidates broke a relation.
        is_near: Whether the search kept inside the domain.
        are_blends: Whether they are blends of the training rows, or None if that does not matter.
        on_scales: What was inferred about the inputs' scales, as notes.
        remarks: For each recipe, how it compares with the first.
        is_partly_undefined: Whether the model has no value at some recipes, which were left out.
    """

    recipes: pd.DataFrame
    kept: list[str]
    broken: list[str]
    left_out: int = 0
    is_near: bool = False
    are_blends: bool | None = None
    on_scales: Sequence[str] = ()
    remarks: Sequence[str] = ()
    is_partly_undefined: bool = False


def table(
    chosen: Chosen, assessor: Assessor, domain: Domain | None, confidence: float, level: float
) -> tuple[pd.DataFrame, list[str]]:
    """The frame, and the warnings."""
    recipes, aims = chosen.recipes, assessor.aims
    forecaster = assessor.forecaster
    found, cautious = assessor.chances(forecast := forecaster.at(recipes))
    _require_values(forecast)
    reasons = [""] * len(recipes) if domain is None else forecaster.explain(domain, recipes)
    spec_texts = list(map(specs.describe, short_labels(list(aims.specs)), aims.specs.values()))
    works = None if dispatch.success_model(assessor.model) is None else found.each[:, -1]
    if works is not None:
        spec_texts.append("that the run works")
    far = assessor.too_far(recipes)
    stated = np.where(far, np.nan, found.joint)
    reasons = [f"{r}; {TOO_FAR}" if is_far else r for r, is_far in zip(reasons, far, strict=True)]

    has_plain_specs = bool(aims.specs) and not any(name in aims.uncertain for name in aims.specs)
    may_be_bound = has_plain_specs and not assessor.dosing.is_exact

    def in_the_way(each: Array) -> str:
        return _in_the_way(spec_texts, each) if aims.specs else "it may well fail"

    remarks = [
        [
            comparison,
            in_the_way(each) if left < confidence and not np.isnan(chance) else "",
            bound_remark(CHANCE, chance) if may_be_bound else "",
            f"allowing for the search, count on {share(left)}" if chance - left >= _NOTABLE else "",
            reason,
            outlier,
            *(
                f"keeps to the data, in which {relation}"
                for relation in chosen.kept
                if _is_exact(relation)
            ),
            "" if all(map(_is_exact, chosen.kept)) else "keeps to a near relation of the data",
        ]
        for chance, left, each, reason, outlier, comparison in zip(
            stated,
            cautious,
            found.each,
            reasons,
            forecaster.outlier_notes(recipes),
            chosen.remarks or [""] * len(recipes),
            strict=True,
        )
    ]
    frame = frame_of(
        recipes,
        aims,
        forecast.estimates(level),
        forecast.misses(),
        stated if aims.specs else None,
        None if domain is None else [not reason for reason in reasons],
        ["; ".join(filter(None, parts)) for parts in remarks],
        None if works is None else np.where(far, np.nan, works),
    )
    frame.attrs["notes"] = (
        _notes(chosen)
        + _unmeasurable(forecast)
        + _on_correlation(assessor)
        + _margin(np.nan_to_num(stated), cautious)
        + _caution(assessor)
        + _on_failures(assessor, confidence)
    )
    frame.attrs["comparisons"] = list(chosen.remarks)
    warnings = [f"These recipes cannot keep to the data, in which {r}." for r in chosen.broken]
    if far.all():
        warnings.append("Every recipe lies too far outside the data for any chance to be stated.")
    elif cautious.max() < confidence and not aims.specs:
        warnings.append("No recipe is as likely to work as the usual run. These are the nearest.")
    elif cautious.max() < confidence:
        best = np.where(far, -1, cautious).argmax()
        has = share(cautious[best])
        if has != share(found.joint[best]):
            has += (
                f" once the search is allowed for ({share(found.joint[best])} by the model alone)"
            )
        warnings.append(
            f"No recipe has a {percent(confidence)} chance of meeting the specs. These are the "
            f"nearest: the best has {has}, and "
            f"{_in_the_way(spec_texts, found.each[best])}."
        )
    return frame, warnings


def frame_of(
    recipes: pd.DataFrame,
    aims: Aims,
    estimates: Mapping[str, Estimate | None],
    misses: Mapping[str, Array],
    chance: Array | None,
    inside: Sequence[bool] | None,
    notes: Sequence[str],
    works: Array | None = None,
) -> pd.DataFrame:
    """What is not known is left empty, but only runs that can fail have a chance of working."""
    columns: dict[str, object] = {}
    for name, formula in aims.known.items():
        columns[name] = [float(f"{number:.12g}") for number in value_of(formula, recipes)]
    for objective in (own for own in aims.objectives if own.match is not None):
        miss = objective.known_value(recipes) if objective.is_known else np.nan
        columns[objective.column] = misses.get(objective.column, miss)
    for name, own in estimates.items():
        parts = [np.nan] * 3 if own is None else own.parts.T
        columns |= dict(zip((f"{name}_{part}" for part in PARTS), parts, strict=True))
    columns |= {CHANCE: np.nan if chance is None else chance, "in_domain": inside, "note": notes}
    if works is not None:
        columns[WORKS] = works
    frame = recipes.set_axis(names.apart_from(list(recipes), list(columns)), axis=1)
    added = pd.DataFrame(columns, pd.RangeIndex(len(frame)))
    frame = pd.concat([frame.reset_index(drop=True), added], axis=1).set_axis(recipes.index)
    if pass_fail := [name for name, own in estimates.items() if own and own.is_chance]:
        frame.attrs["pass_fail"] = pass_fail
    if aims.uncertain:
        frame.attrs["quantities"] = list(aims.uncertain)
    return frame


def predicted_targets(columns: Sequence[str]) -> list[str]:
    """The targets of which `frame_of` would have written these columns."""
    stems = (name.removesuffix("_mean") for name in columns if name.endswith("_mean"))
    return [stem for stem in stems if all(f"{stem}_{part}" in columns for part in PARTS)]


def share(chance: float) -> str:
    """Rounded down, so that a chance just short of the confidence does not read as reaching it."""
    return "under 0.1%" if chance < 0.001 else f"{np.floor(1000 * chance) / 10:g}%"


def rounded_chance(chance: float) -> str:
    """For a chance from a few hundred draws, which cannot show that anything is certain."""
    return "under 1%" if chance < 0.01 else f"{min(chance, 0.99):.0%}"


def _is_exact(relation: str) -> bool:
    return " = " in relation or " goes with " in relation


def _in_the_way(texts: Sequence[str], each: Array) -> str:
    worst = int(each.argmin())
    alone = f" (alone: {share(each[worst])})" if len(texts) > 1 else ""
    return f"the spec in the way is {texts[worst]}{alone}"


def _require_values(forecast: Forecast) -> None:
    for objective in forecast.source.aims.objectives:
        is_formula = objective.is_known or objective.name in forecast.source.aims.uncertain
        if is_formula and np.isnan(forecast.value(objective)).all():
            raise InputError(
                f'"{objective.name}" has no value at any recipe that was found. Its formula may '
                "divide by zero, or take the root or the logarithm of a negative number."
            )


def _on_correlation(assessor: Assessor) -> list[str]:
    measurements, models = assessor.aims.measurements(), dispatch.by_target(assessor.model)
    counts = Counter(own.typed for own in measurements)
    if all(knows_correlation(models[target]) for target, count in counts.items() if count > 1):
        return []
    return [
        "This model cannot tell how its errors go together between conditions, so they were taken "
        "as independent."
    ]


def _unmeasurable(forecast: Forecast) -> list[str]:
    aims, notes = forecast.source.aims, []
    limits = aims.specs
    for target, name in zip(limits, short_labels(list(limits)), strict=True):
        if not isinstance(measurement := aims.expression(target), Name):
            continue
        measurable = forecast.exact(measurement)._measurable or (-np.inf, np.inf)
        for side, word, edge in zip((-1, 1), ("below", "above"), measurable, strict=True):
            if any(side * (end - edge) > 0 for end in limits[target] if np.isfinite(end)):
                notes.append(
                    f"No {name} could be measured {word} {edge:.12g}, so no result can confirm "
                    f"{specs.describe(name, limits[target])}. The mean continues the trend, and "
                    "the chance allows for its levelling off."
                )
    return notes


def _margin(own: Array, cautious: Array) -> list[str]:
    if (own - cautious).max() < _NOTABLE:
        return []
    return [
        "A search goes where a model is most hopeful, so these recipes were judged by less than "
        f"the model's own chance. Count on {share(cautious[0])} for the first."
    ]


def _caution(assessor: Assessor) -> list[str]:
    models = dispatch.by_target(assessor.model)
    own = (dispatch.last_step(models[target]) for target in assessor.targets_with_specs)
    if all(getattr(model, "_is_honest_on_picks", False) for model in own):
        return []
    return [
        "Only the default model's chances are known to survive a search. This model's may be too "
        "high."
    ]


def _on_failures(assessor: Assessor, confidence: float) -> list[str]:
    if dispatch.success_model(assessor.model) is None:
        return []
    if not assessor.aims.specs:
        least = share(confidence * assessor.usual_success)
        return [f"Some runs failed, so a recipe needs a chance of {least} that it works."]
    note = "Some runs failed, so the chance of meeting the specs includes that of working."
    if assessor.usual_success < confidence:
        note += f" That is {share(assessor.usual_success)} for a usual run, so give a lower "
        return [note + argument("confidence") + " if no recipe reaches this one."]
    return [note]


def _notes(chosen: Chosen) -> list[str]:
    notes = list(chosen.on_scales)
    notes += [f"Kept to a relation of the data: {relation}." for relation in chosen.kept]
    if chosen.is_partly_undefined:
        notes.append(UNDEFINED)
    if chosen.left_out:
        notes.append(f"Left out {counted(chosen.left_out, 'candidate')} for breaking one.")
    if chosen.are_blends:
        notes.append("A near relation is an estimate, so each recipe is a blend of training rows.")
    elif chosen.are_blends is not None:
        notes.append(
            "No blend of the training rows would do, and a relation's weights are only estimates. "
            "If you know the exact one, such as the volume, give it as a rule."
        )
    if chosen.is_near:
        notes.append("Kept near the data. To search beyond, give the ranges yourself.")
    return notes
