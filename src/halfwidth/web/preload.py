"""Importing this imports what a study's jobs need. JAX is left out, as it starts threads."""

import contextlib
import gc
import importlib

from halfwidth.core.errors import MissingLibraryError
from halfwidth.runtime.libraries import require_lightgbm

_MODULES = (
    "halfwidth.web.app",
    "halfwidth.workflows.fitting.workflow",
    "halfwidth.workflows.updating.workflow",
    "halfwidth.surrogate.surrogate",
)

for _name in _MODULES:
    importlib.import_module(_name)
with contextlib.suppress(MissingLibraryError):  # A method that needs it will say so.
    require_lightgbm()
# A collection would write to every object, and so make each job copy the memory that they share.
gc.freeze()
