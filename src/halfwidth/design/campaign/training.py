"""The rows that a campaign's models are fitted on: the real runs, then those of other sources."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Estimator
from halfwidth.core.errors import FitError, HalfwidthWarning, InputError
from halfwidth.core.findings import quoted
from halfwidth.core.messages import message_of
from halfwidth.data import splits
from halfwidth.data.kinds.base import Column, Kind
from halfwidth.data.kinds.source import Source
from halfwidth.design.campaign.options import Options
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.campaign.sources import Sources
from halfwidth.design.conditions import under
from halfwidth.design.goal import Aims
from halfwidth.multitarget.model import MultiTarget

FEWEST_RESULTS = 4
"""A judgement: with results from fewer settings, filling the space teaches more than a model."""


@dataclass(frozen=True, eq=False)
class Training:
    """X has the inputs, and the columns of the `kinds`, which are blocks and the source.

    `settings` has a key for each row. `recipes` has one that the rows of one recipe share under
    several conditions. `origins` are the rows' sources.
    """

    X: pd.DataFrame
    Y: Mapping[str, Array]
    sides: Mapping[str, Array]
    kinds: Mapping[str, Kind]
    settings: pd.Index
    recipes: pd.Index
    origins: Column

    @classmethod
    def of(cls, runs: Runs, sources: Sources | None, options: Options, aims: Aims) -> "Training":
        scaling = options.scaling
        X, settings, origins = options.past[scaling.inputs], options.past_keys, np.zeros(len(runs))
        is_joined = sources is not None and bool(sources.related.measured.any() or sources.cheaper)
        if sources is not None and is_joined and len(sources.related):
            origins = np.append([sources.real] * len(runs), sources.labels)
            runs = _joined(runs, X, sources.related)
            X, settings = runs.X, scaling.keys(runs.X)
        recipes = settings
        if len(aims.conditions) > 1:
            alike = dict(setting for conditions in aims.conditions for setting in conditions)
            recipes = scaling.keys(under(X, tuple(alike.items())))
        table, blocks = runs.for_a_model(X)
        kinds: dict[str, Kind] = dict(blocks)
        if sources is not None and is_joined:
            table = sources.labelled(table, origins if len(sources.related) else sources.real)
            kinds[sources.column] = sources.kind
        return cls(table, runs.Y, runs.sides, kinds, settings, recipes, origins)

    def is_enough(self, target: str) -> bool:
        """Whether some source has results that differ, from settings enough."""
        y = self.Y[target]
        for origin in pd.unique(self.origins):
            known = ~np.isnan(y) & (self.origins == origin)
            differ = len(np.unique(y[known & (self.sides.get(target, 0) == 0)])) > 1
            if self.settings[known].nunique() >= FEWEST_RESULTS and differ:
                return True
        return False

    def fit(self, unfitted: Mapping[str, Estimator]) -> MultiTarget:
        """The rows of one recipe form a group, for a model that tests itself on held-out rows."""
        Y = pd.DataFrame(self.Y)[list(unfitted)]
        kept = Y.notna().any(axis=1).to_numpy()
        keys = self.recipes[kept]
        groups = None if keys.is_unique else splits.identical_rows([keys.to_numpy()])
        censored = {target: self.sides[target][kept] for target in unfitted if target in self.sides}
        with warnings.catch_warnings():
            # Every campaign begins with few rows.
            warnings.filterwarnings("ignore", ".*the error bars are rough", HalfwidthWarning)
            # The campaign has its own note on a far result.
            warnings.filterwarnings(
                "ignore", ".*Left out .* with what looks like", HalfwidthWarning
            )
            # Each model has its seed. This one only deals out the folds that tie the targets.
            model = MultiTarget(dict(unfitted), random_state=0)
            return model.fit(self.X[kept], Y[kept], groups, censored=censored)

    def failures(self, unfitted: Mapping[str, Estimator]) -> dict[str, str]:
        """For each of these models that the rows do not determine, why."""
        found = {}
        for target, model in unfitted.items():
            try:
                with warnings.catch_warnings(action="ignore", category=HalfwidthWarning):
                    self.fit({target: model})
            except FitError as error:
                found[target] = message_of(error)
        return found


def with_kinds(model: Estimator, kinds: Mapping[str, Kind]) -> Estimator:
    """The model, told of the columns that are no inputs."""
    if not kinds:
        return model
    if "inputs" not in model.get_params():
        if any(isinstance(kind, Source) for kind in kinds.values()):
            raise InputError(
                "The runs come from several sources, which this model cannot use. Use the default, "
                "or Surrogate."
            )
        raise InputError(
            f"The runs are in blocks ({quoted(list(kinds))}), which this model cannot use. "
            "Use the default, Surrogate or LeastSquares."
        )
    return model.set_params(inputs={**(model.inputs or {}), **kinds})


def _joined(real: Runs, X: pd.DataFrame, related: Runs) -> Runs:
    """X has the real runs' inputs. A pass or a fail is learnt from those runs alone."""
    others = related.X[list(X)]
    labels = None if real.labels is None else pd.concat([real.labels, related.labels])
    Y = {
        target: np.append(y, related.Y[target] * (np.nan if target in real.pass_fail else 1))
        for target, y in real.Y.items()
    }
    return Runs(
        pd.concat([X, others] if len(X) else [others], ignore_index=True),
        Y,
        np.append(real.failed, related.failed),
        {target: np.append(own, related.sides[target]) for target, own in real.sides.items()},
        real.blocks,
        labels,
        real.pass_fail,
    )
