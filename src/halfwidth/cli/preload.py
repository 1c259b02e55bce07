"""Importing this imports what nearly every worker needs. JAX is left out, as it starts threads."""

import gc
import importlib

from halfwidth.cli import startup

_MODULES = (
    "halfwidth.auditing.audit",
    "halfwidth.cli.app",
    "halfwidth.cli.cores",
    "halfwidth.surrogate.surrogate",
    "lightgbm",
    "sklearn.cluster",
    "sklearn.tree",
)

startup.collect_less_often()
for _name in _MODULES:
    importlib.import_module(_name)
# A collection would write to every object, and so make each worker copy the memory that they share.
gc.freeze()
