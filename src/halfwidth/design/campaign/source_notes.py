"""What a campaign with several sources has to say about them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from halfwidth.core.findings import counted, figure, quoted
from halfwidth.design.campaign.cheap_runs import LIKELY_RELATED
from halfwidth.design.campaign.posterior import Posterior
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.campaign.sources import Sources
from halfwidth.design.campaign.training import FEWEST_RESULTS
from halfwidth.design.results import rounded_chance


def on_sources(
    runs: Runs, settings: pd.Index, sources: Sources, posterior: Posterior
) -> Iterator[str]:
    """`runs` are the real ones, and `settings` has a key for each."""
    related, real = sources.related, f'"{sources.real}"'
    others = quoted(sorted(set(sources.labels[related.measured])))
    if others and runs.measured.any():
        yield f"The results of {others} teach the model, but only a run of {real} can be the best."
    for target in posterior.by_target:
        count = settings[~np.isnan(runs.Y[target])].nunique()
        if target in runs.pass_fail or np.isnan(related.Y[target]).all():
            continue
        if count < FEWEST_RESULTS:
            has = (
                f"real results from only {counted(count, 'setting')}"
                if count
                else "no real result yet"
            )
            yield (
                f'"{target}" has {has}. The runs assume that it probably rises and falls as in '
                f"{others}. Whether it does, and its real size, cannot be known yet, so it is not "
                f"predicted until there are {FEWEST_RESULTS}."
            )
        else:
            for label in sources.others:
                if (chance := posterior.chances_related.get((target, label))) is not None:
                    yield _on_likeness(target, label, chance)
    for target in (own for own in runs.pass_fail if not np.isnan(related.Y[own]).all()):
        yield f'"{target}" is a pass or a fail, which is learnt from the real runs alone.'
    if failed := int(related.failed.sum()):
        yield f"Left out {counted(failed, 'failed run')} of other sources than {real}."
    if sources.costs:
        yield from _on_costs(sources)


def _on_likeness(target: str, label: str, chance: float) -> str:
    said = (
        f'The chance that "{label}" is related to the real "{target}" is {rounded_chance(chance)}'
    )
    return f"{said}." if chance >= LIKELY_RELATED else f"{said}, so it counts for little."


def _on_costs(sources: Sources) -> Iterator[str]:
    if new := [label for label in sources.cheaper if label not in sources.labels]:
        yield f"There is no run of {quoted(new)} yet. It is assumed to be like the real source."
    if dear := [own for own in sources.costs if own not in (sources.real, *sources.cheaper)]:
        yield f"A run of {quoted(dear)} costs no less than a real one, so none is suggested."
    if priceless := [label for label in sources.others if label not in sources.costs]:
        yield f"No cost was given for {quoted(priceless)}, so none of its runs is suggested."


def on_spending(runs: Runs, sources: Sources, chosen: Sequence[str]) -> str:
    """What the `chosen` runs cost, each of which is given by its source."""
    costs = sources.costs
    parts = [f'{list(chosen).count(label):,} of "{label}"' for label in costs if label in chosen]
    spent = len(runs) * costs[sources.real] + sum(costs.get(own, 0) for own in sources.labels)
    said = (
        f"These runs cost {figure(sum(costs[label] for label in chosen))}: {' and '.join(parts)}."
    )
    if spent:
        said += f" Those so far cost {figure(spent)}."
    if set(chosen) != {sources.real}:
        said += " Every prediction is for a real run."
    return said
