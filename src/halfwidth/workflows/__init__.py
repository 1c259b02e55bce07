"""Whatever a command does, as a function.

Each takes files or frames, and the command's flags as keyword arguments with Python values. It
returns a result with its `findings`, prints nothing, and writes files only if it is given `out`.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from halfwidth.workflows.calibrating import CalibrateResult as CalibrateResult
    from halfwidth.workflows.calibrating import calibrate as calibrate
    from halfwidth.workflows.checking.workflow import CheckResult as CheckResult
    from halfwidth.workflows.checking.workflow import check as check
    from halfwidth.workflows.describing.of_model import ModelDescription as ModelDescription
    from halfwidth.workflows.describing.of_table import TableDescription as TableDescription
    from halfwidth.workflows.describing.workflow import describe as describe
    from halfwidth.workflows.fitting.result import FitResult as FitResult
    from halfwidth.workflows.fitting.workflow import fit as fit
    from halfwidth.workflows.log import Result as Result
    from halfwidth.workflows.log import Stage as Stage
    from halfwidth.workflows.optimizing import OptimizeResult as OptimizeResult
    from halfwidth.workflows.optimizing import optimize as optimize
    from halfwidth.workflows.predicting.workflow import PredictResult as PredictResult
    from halfwidth.workflows.predicting.workflow import predict as predict
    from halfwidth.workflows.suggesting.workflow import SuggestResult as SuggestResult
    from halfwidth.workflows.suggesting.workflow import suggest as suggest
    from halfwidth.workflows.updating.workflow import UpdateResult as UpdateResult
    from halfwidth.workflows.updating.workflow import update as update

# Names load on first use, so that a command imports only what it needs. No module here may have a
# workflow's name, since importing it would replace the function.
_HOMES = {
    "CalibrateResult": "calibrating",
    "CheckResult": "checking.workflow",
    "FitResult": "fitting.result",
    "ModelDescription": "describing.of_model",
    "OptimizeResult": "optimizing",
    "PredictResult": "predicting.workflow",
    "Result": "log",
    "Stage": "log",
    "SuggestResult": "suggesting.workflow",
    "TableDescription": "describing.of_table",
    "UpdateResult": "updating.workflow",
    "calibrate": "calibrating",
    "check": "checking.workflow",
    "describe": "describing.workflow",
    "fit": "fitting.workflow",
    "optimize": "optimizing",
    "predict": "predicting.workflow",
    "suggest": "suggesting.workflow",
    "update": "updating.workflow",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(__all__)
