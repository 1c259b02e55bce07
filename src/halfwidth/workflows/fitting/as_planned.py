"""Fitting the sheet of a planned study with the terms that it was planned for."""

import warnings
from dataclasses import replace

import numpy as np

from halfwidth.core.errors import HalfwidthWarning, InputError
from halfwidth.core.findings import Finding, counted, quoted
from halfwidth.core.messages import argument, message_of
from halfwidth.tables.dataset import Dataset
from halfwidth.tables.roles.planned import PlannedSheet
from halfwidth.tables.roles.role import Role, Roles
from halfwidth.workflows.fitting import choosing
from halfwidth.workflows.fitting.settings import FitSettings

_METHOD = "least-squares"


def as_planned(
    data: Dataset, roles: Roles, settings: FitSettings
) -> tuple[Dataset, Roles, FitSettings]:
    """The same with the plan's terms and scales, unless something else was asked for.

    Nobody typed them, so they must not stop a fit. Where least squares cannot use them, and where
    the sheet goes beyond its plan, the default method stays.
    """
    planned = PlannedSheet.of(roles.table)
    has_numbers = not all(part.is_pass_fail for part in data.parts)
    is_plain = has_numbers and not (roles.source or roles.declared.equation)
    if planned is None or settings.method not in (None, _METHOD) or not is_plain:
        return data, roles, settings
    is_chosen = settings.method is not None or settings.terms
    if not is_chosen and (departure := _departure(planned, data, roles)) is not None:
        _tell_unused(data, departure + " To fit them, give " + argument("method", _METHOD) + ".")
        return data, roles, settings
    inputs = [name for name in data.X if name not in roles.having(Role.BLOCK)]
    own_roles = replace(roles, declared=planned.with_scales(roles.declared, inputs))
    own_data = Dataset.of(own_roles)
    if settings.terms:
        return own_data, own_roles, settings
    try:
        own_settings = replace(settings, terms=planned.terms_for(inputs))
        _try_least_squares(own_data, own_roles, own_settings)
    except InputError as error:
        _tell_unused(data, message_of(error))
        return data, roles, settings
    message = f"Fitting the terms that the sheet was planned for: {planned.summary()}."
    cure = "For others give " + argument("terms") + ", or " + argument("method", "surrogate")
    _tell(own_data, Finding("planned_terms", message, "note", cure=cure + "."))
    return own_data, own_roles, own_settings


def _departure(planned: PlannedSheet, data: Dataset, roles: Roles) -> str | None:
    """How the sheet goes beyond what the terms were meant for, if it does."""
    has_result = np.any([~np.isnan(own.values) for own in roles.results().values()], axis=0)
    if others := int((has_result & ~planned.is_planned).sum()):
        return f"It has {counted(others, 'run')} of no plan."
    held = [name for name in planned.columns("inputs") if name not in planned.columns("factors")]
    if varied := [name for name in held if name in data.X and data.X[name].nunique() > 1]:
        return f"They leave out {quoted(varied)}, which varies in it."
    return None


def _try_least_squares(data: Dataset, roles: Roles, settings: FitSettings) -> None:
    """It takes milliseconds, and meets whatever the real fit would refuse."""
    for part in (part for part in data.parts if not part.is_pass_fail):
        about, own = roles.about[part.target], replace(part, findings=[])
        method = choosing.main_method(own, about, settings)
        model = choosing.models(method, own, about, replace(settings, compare=[]))[method]
        with warnings.catch_warnings(action="ignore", category=HalfwidthWarning):
            model.fit(part.X, part.y, censored=part.censored)


def _tell(data: Dataset, finding: Finding) -> None:
    for part in data.parts:
        part.findings.append(finding)


def _tell_unused(data: Dataset, reason: str) -> None:
    message = "Did not fit the terms that the sheet was planned for. " + reason
    _tell(data, Finding("planned_terms_unused", message, "note"))
