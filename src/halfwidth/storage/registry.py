"""The stable names of what a model file can hold. A class may move; its name here may not."""

import importlib
from typing import Any

_HOMES = {
    "bayesian-gp": "gp.bayesian.BayesianGP",
    "boosted-trees": "trees.boosting.BoostedTrees",
    "calibrated-shape": "core.shapes.Calibrated",
    "climatology": "ensembles.climatology.Climatology",
    "conformal-quantile": "conformal.cqr.ConformalQuantile",
    "conformal.around-model": "conformal.bands.AroundModel",
    "conformal.bags": "conformal.fits.Bags",
    "conformal.calibration": "conformal.calibration.Calibration",
    "conformal.classes": "conformal.classes.Classes",
    "conformal.constant": "conformal.difficulty.Constant",
    "conformal.distance": "conformal.latent.Distance",
    "conformal.error-quantiles": "conformal.quantile_trees.ErrorQuantiles",
    "conformal.error-size": "conformal.difficulty.ErrorSize",
    "conformal.estimated-ratio": "conformal.ratio.EstimatedRatio",
    "conformal.folds": "conformal.fits.Folds",
    "conformal.left-out": "conformal.closed_form.LeftOut",
    "conformal.logistic": "conformal.ratio.Logistic",
    "conformal.overlap": "conformal.shift.Overlap",
    "conformal.own-spread": "conformal.difficulty.OwnSpread",
    "conformal.quantile-models": "conformal.bands.QuantileModels",
    "conformal.relative": "conformal.difficulty.Relative",
    "conformal.scaled": "conformal.difficulty.Scaled",
    "conformal.scores": "conformal.scores.Scores",
    "conformal.tracker": "conformal.tracker.Tracker",
    "cross-conformal": "conformal.cross.CrossConformal",
    "deep-ensemble": "neural.deep.DeepEnsemble",
    "domain": "domain.domain.Domain",
    "domain.column": "domain.ranges.ColumnRule",
    "domain.neighbours": "domain.neighbours.NeighbourRule",
    "domain.range": "domain.ranges.Range",
    "domain.ratio": "domain.ranges.RatioRule",
    "domain.reference": "domain.shift.Reference",
    "encoding": "core.encoding.Encoding",
    "ensemble": "ensembles.ensemble.Ensemble",
    "forest": "trees.forest.Forest",
    "gp": "gp.exact.GaussianProcess",
    "gp.component": "gp.component.Component",
    "gp.diagnostics": "gp.sampling.Diagnostics",
    "gp.exact-posterior": "gp.posterior.ExactPosterior",
    "gp.root-posterior": "gp.posterior.RootPosterior",
    "heteroscedastic-gp": "gp.varying.model.HeteroscedasticGP",
    "kernel.group-offset": "gp.kernels.offset.GroupOffset",
    "kernel.linear": "gp.kernels.linear.Linear",
    "kernel.matern": "gp.kernels.stationary.Matern",
    "kernel.periodic": "gp.kernels.periodic.Periodic",
    "kernel.product": "gp.kernels.base.Product",
    "kernel.rational-quadratic": "gp.kernels.stationary.RationalQuadratic",
    "kernel.rbf": "gp.kernels.stationary.RBF",
    "kernel.sum": "gp.kernels.base.Sum",
    "least-squares": "linear.least_squares.LeastSquares",
    "least-squares.basis": "linear.basis.Basis",
    "least-squares.solution": "linear.solution.Solution",
    "llpr": "neural.last_layer.LLPR",
    "networks": "neural.network.Networks",
    "neural-linear": "neural.last_layer.NeuralLinear",
    "noisy-input-gp": "gp.noisy.model.NoisyInputGP",
    "online-conformal": "conformal.online.OnlineConformal",
    "recalibrated": "recalibration.recalibrated.Recalibrated",
    "shallow-ensemble": "neural.shallow.ShallowEnsemble",
    "sparse-gp": "gp.sparse.SparseGP",
    "split-conformal": "conformal.split.SplitConformal",
    "surrogate": "surrogate.surrogate.Surrogate",
    "surrogate.error-model": "surrogate.error_model.ErrorModel",
    "surrogate.growth": "surrogate.growth.Growth",
    "surrogate.reach": "surrogate.reach.Reach",
    "surrogate.members": "surrogate.members.Members",
    "surrogate.smoother": "surrogate.smoother.Smoother",
    "variational-gp": "gp.noisy.variational.VariationalGP",
    "warp": "core.warps.Warp",
    "weighted-conformal": "conformal.weighted.WeightedConformal",
}
_NAMES = {f"halfwidth.{home}": name for name, home in _HOMES.items()}


def name_of(value: object) -> str | None:
    return _NAMES.get(f"{type(value).__module__}.{type(value).__qualname__}")


def class_named(name: str) -> Any:
    module, _, attribute = _HOMES[name].rpartition(".")
    return getattr(importlib.import_module(f"halfwidth.{module}"), attribute)
