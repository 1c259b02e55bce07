"""Error bars for regression models, and the checks that say whether to believe them.

The examples in the docstrings share this set-up, in which the true value at `new` is 2.

    >>> import numpy as np
    >>> import pandas as pd
    >>> import halfwidth as hw
    >>> rng = np.random.default_rng(0)
    >>> X, new = rng.uniform(size=(60, 2)), [[0.5, 0.5]]
    >>> y = 3 * X[:, 0] + X[:, 1] + 0.1 * rng.normal(size=60)
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from halfwidth import conformal as conformal
    from halfwidth import kernels as kernels
    from halfwidth import plots as plots
    from halfwidth import workflows as workflows
    from halfwidth.auditing.audit import Audit as Audit
    from halfwidth.auditing.audit import audit as audit
    from halfwidth.conformal.conditional import ConditionalConformal as ConditionalConformal
    from halfwidth.conformal.cqr import ConformalQuantile as ConformalQuantile
    from halfwidth.conformal.cross import CrossConformal as CrossConformal
    from halfwidth.conformal.external.calibrate import ExternalCalibration as ExternalCalibration
    from halfwidth.conformal.external.calibrate import calibrate as calibrate
    from halfwidth.conformal.online import OnlineConformal as OnlineConformal
    from halfwidth.conformal.split import SplitConformal as SplitConformal
    from halfwidth.conformal.weighted import WeightedConformal as WeightedConformal
    from halfwidth.core.errors import HalfwidthError as HalfwidthError
    from halfwidth.core.errors import HalfwidthWarning as HalfwidthWarning
    from halfwidth.core.findings import Finding as Finding
    from halfwidth.data.kinds.block import Block as Block
    from halfwidth.data.kinds.category import Category as Category
    from halfwidth.data.kinds.date import Date as Date
    from halfwidth.data.kinds.duration import Duration as Duration
    from halfwidth.data.kinds.molecule import Molecule as Molecule
    from halfwidth.data.kinds.number import Number as Number
    from halfwidth.data.kinds.source import Source as Source
    from halfwidth.design.campaign.progress import Progress as Progress
    from halfwidth.design.campaign.progress import progress as progress
    from halfwidth.design.campaign.suggest import suggest as suggest
    from halfwidth.design.goal import Goal as Goal
    from halfwidth.design.optimize import optimize as optimize
    from halfwidth.design.plans.assess import assess_plan as assess_plan
    from halfwidth.design.plans.assessment import PlanAssessment as PlanAssessment
    from halfwidth.design.space import Space as Space
    from halfwidth.distributions.joint import JointPrediction as JointPrediction
    from halfwidth.distributions.prediction import Prediction as Prediction
    from halfwidth.domain.domain import Domain as Domain
    from halfwidth.effects.sensitivity import Sensitivity as Sensitivity
    from halfwidth.effects.sensitivity import sensitivity as sensitivity
    from halfwidth.ensembles.climatology import Climatology as Climatology
    from halfwidth.ensembles.ensemble import Ensemble as Ensemble
    from halfwidth.equations.model import Equation as Equation
    from halfwidth.estimators.dispatch import predict_dist as predict_dist
    from halfwidth.estimators.dispatch import predict_interval as predict_interval
    from halfwidth.gp.bayesian import BayesianGP as BayesianGP
    from halfwidth.gp.exact import GaussianProcess as GaussianProcess
    from halfwidth.gp.noisy.model import NoisyInputGP as NoisyInputGP
    from halfwidth.gp.noisy.variational import VariationalGP as VariationalGP
    from halfwidth.gp.sparse import SparseGP as SparseGP
    from halfwidth.gp.varying.model import HeteroscedasticGP as HeteroscedasticGP
    from halfwidth.linear.least_squares import LeastSquares as LeastSquares
    from halfwidth.metrics.check import Check as Check
    from halfwidth.metrics.check import check as check
    from halfwidth.metrics.joint import JointCheck as JointCheck
    from halfwidth.metrics.joint import check_joint as check_joint
    from halfwidth.metrics.watching.watch import Watch as Watch
    from halfwidth.metrics.watching.watch import watch as watch
    from halfwidth.multitarget.model import MultiTarget as MultiTarget
    from halfwidth.neural.deep import DeepEnsemble as DeepEnsemble
    from halfwidth.neural.last_layer import LLPR as LLPR
    from halfwidth.neural.last_layer import NeuralLinear as NeuralLinear
    from halfwidth.neural.shallow import ShallowEnsemble as ShallowEnsemble
    from halfwidth.passfail.classifier import PassFail as PassFail
    from halfwidth.propagation.propagate import propagate as propagate
    from halfwidth.recalibration.recalibrated import Recalibrated as Recalibrated
    from halfwidth.report.saving import save_report as save_report
    from halfwidth.runtime.cluster import on_cluster as on_cluster
    from halfwidth.storage.model_file import load as load
    from halfwidth.storage.model_file import save as save
    from halfwidth.surrogate.surrogate import Surrogate as Surrogate
    from halfwidth.tables.read_dataset import read_dataset as read_dataset
    from halfwidth.tables.read_table import read_table as read_table
    from halfwidth.updating.update import Update as Update
    from halfwidth.updating.update import update as update

__version__ = "0.2.0"

# Names load on first use, so that `halfwidth --help` does not wait for scikit-learn.
_MODULES = ("conformal", "kernels", "plots", "workflows")
_HOMES = {
    "Audit": "auditing.audit",
    "BayesianGP": "gp.bayesian",
    "Block": "data.kinds.block",
    "Category": "data.kinds.category",
    "Check": "metrics.check",
    "Climatology": "ensembles.climatology",
    "ConditionalConformal": "conformal.conditional",
    "ConformalQuantile": "conformal.cqr",
    "CrossConformal": "conformal.cross",
    "Date": "data.kinds.date",
    "DeepEnsemble": "neural.deep",
    "Domain": "domain.domain",
    "Duration": "data.kinds.duration",
    "Ensemble": "ensembles.ensemble",
    "Equation": "equations.model",
    "Finding": "core.findings",
    "ExternalCalibration": "conformal.external.calibrate",
    "GaussianProcess": "gp.exact",
    "Goal": "design.goal",
    "HalfwidthError": "core.errors",
    "HalfwidthWarning": "core.errors",
    "HeteroscedasticGP": "gp.varying.model",
    "JointCheck": "metrics.joint",
    "JointPrediction": "distributions.joint",
    "LLPR": "neural.last_layer",
    "LeastSquares": "linear.least_squares",
    "Molecule": "data.kinds.molecule",
    "MultiTarget": "multitarget.model",
    "NeuralLinear": "neural.last_layer",
    "NoisyInputGP": "gp.noisy.model",
    "Number": "data.kinds.number",
    "OnlineConformal": "conformal.online",
    "PassFail": "passfail.classifier",
    "Prediction": "distributions.prediction",
    "PlanAssessment": "design.plans.assessment",
    "Progress": "design.campaign.progress",
    "Recalibrated": "recalibration.recalibrated",
    "Sensitivity": "effects.sensitivity",
    "ShallowEnsemble": "neural.shallow",
    "Source": "data.kinds.source",
    "Space": "design.space",
    "SparseGP": "gp.sparse",
    "SplitConformal": "conformal.split",
    "Surrogate": "surrogate.surrogate",
    "Update": "updating.update",
    "VariationalGP": "gp.noisy.variational",
    "Watch": "metrics.watching.watch",
    "WeightedConformal": "conformal.weighted",
    "audit": "auditing.audit",
    "calibrate": "conformal.external.calibrate",
    "check": "metrics.check",
    "check_joint": "metrics.joint",
    "load": "storage.model_file",
    "on_cluster": "runtime.cluster",
    "optimize": "design.optimize",
    "predict_dist": "estimators.dispatch",
    "predict_interval": "estimators.dispatch",
    "assess_plan": "design.plans.assess",
    "progress": "design.campaign.progress",
    "propagate": "propagation.propagate",
    "read_dataset": "tables.read_dataset",
    "read_table": "tables.read_table",
    "save": "storage.model_file",
    "save_report": "report.saving",
    "sensitivity": "effects.sensitivity",
    "suggest": "design.campaign.suggest",
    "update": "updating.update",
    "watch": "metrics.watching.watch",
}

if not TYPE_CHECKING:
    __all__ = [*_HOMES, *_MODULES]

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return importlib.import_module(f"halfwidth.{name}")
        if name in _HOMES:
            return getattr(importlib.import_module(f"halfwidth.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'halfwidth' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(__all__)
