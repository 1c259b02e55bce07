"""The stable names of what a model file can hold. A class may move; its name here may not."""

import importlib
from typing import Any

_HOMES = {
    "boosted-trees": "trees.boosting.BoostedTrees",
    "calibrated-shape": "core.shapes.Calibrated",
    "climatology": "ensembles.climatology.Climatology",
    "cross-conformal": "conformal.cross.CrossConformal",
    "domain": "domain.domain.Domain",
    "domain.column": "domain.ranges.ColumnRule",
    "domain.neighbours": "domain.neighbours.NeighbourRule",
    "domain.range": "domain.ranges.Range",
    "domain.ratio": "domain.ranges.RatioRule",
    "encoding": "core.encoding.Encoding",
    "ensemble": "ensembles.ensemble.Ensemble",
    "forest": "trees.forest.Forest",
    "gp": "gp.exact.GaussianProcess",
    "gp.exact-posterior": "gp.posterior.ExactPosterior",
    "kernel.group-offset": "gp.kernels.offset.GroupOffset",
    "kernel.matern": "gp.kernels.stationary.Matern",
    "kernel.product": "gp.kernels.base.Product",
    "kernel.rbf": "gp.kernels.stationary.RBF",
    "kernel.sum": "gp.kernels.base.Sum",
    "recalibrated": "recalibration.recalibrated.Recalibrated",
    "split-conformal": "conformal.split.SplitConformal",
    "surrogate": "surrogate.surrogate.Surrogate",
    "surrogate.members": "surrogate.members.Members",
    "surrogate.smoother": "surrogate.smoother.Smoother",
}
_NAMES = {f"halfwidth.{home}": name for name, home in _HOMES.items()}


def name_of(value: object) -> str | None:
    return _NAMES.get(f"{type(value).__module__}.{type(value).__qualname__}")


def class_named(name: str) -> Any:
    module, _, attribute = _HOMES[name].rpartition(".")
    return getattr(importlib.import_module(f"halfwidth.{module}"), attribute)
