"""What `fit` does about a target of pass and fail, and about runs that failed."""

from halfwidth.auditing import holdouts, new_levels
from halfwidth.auditing.chances import ChancePlan, for_chances
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.core.messages import argument, joined
from halfwidth.data.kinds.source import Source
from halfwidth.passfail.classifier import PassFail
from halfwidth.tables.dataset import Dataset, holdout_columns
from halfwidth.tables.roles.role import Roles
from halfwidth.tables.target_rows import TargetRows
from halfwidth.workflows.fitting.settings import FitSettings


def plan_pass_fail(
    data: Dataset, roles: Roles, part: TargetRows, settings: FitSettings
) -> ChancePlan:
    if roles.source:
        raise InputError(
            f'"{part.target}" is a pass or a fail, whose model cannot learn from other sources. '
            "Fit it on the real rows alone, without " + argument("source") + "."
        )
    if unused := _for_numbers_only(roles, part, settings):
        said = f'"{part.target}" is a pass or a fail, whose model has no use for '
        message = said + joined(" or ", [argument(name) for name in unused]) + "."
        if all(own.is_pass_fail for own in data.parts):
            cure = " Leave that out, or give " + argument("numeric", part.target) + "."
            raise InputError(message + cure)
        part.findings.append(Finding("for_numbers_only", message, "note", column=part.target))
    if part.time is not None:
        note = f'The model of "{part.target}" takes no account of time. It is only tested by it.'
        part.findings.append(Finding("time_unused", note, "note"))
    columns = holdout_columns(roles, part.X, [part.target], part.inputs)
    specs = settings.holdout or ["random" if part.time is None else "last"]
    described = new_levels.described_among(part.inputs)
    if not settings.holdout and part.time is None:
        specs = [*specs, *new_levels.default_specs(columns, described)[:1]]
    tests = [holdouts.make(spec, columns, part.groups, settings.seed, described) for spec in specs]
    model = PassFail(data.inputs or None, random_state=settings.seed)
    return ChancePlan(model, part, [for_chances(own, part, settings.seed) for own in tests])


def plan_success(data: Dataset, settings: FitSettings) -> ChancePlan | None:
    """None if no run failed."""
    if (rows := data.attempts) is None:
        return None
    tests = [
        for_chances(holdouts.make("random", {}, rows.groups, settings.seed), rows, settings.seed)
    ]
    inputs = {name: kind for name, kind in data.inputs.items() if not isinstance(kind, Source)}
    model = PassFail(inputs or None, random_state=settings.seed)
    return ChancePlan(model, rows, tests, "worked")


def _for_numbers_only(roles: Roles, part: TargetRows, settings: FitSettings) -> list[str]:
    """The arguments that were given for this target, and that only a measured number can use."""
    about = roles.about[part.target]
    given = {
        "method": settings.method,
        "compare": settings.compare,
        "terms": settings.terms,
        "mixture": settings.mixture,
        "cover": settings.cover,
        "delay": settings.delay,
        "update_every": settings.update_every,
        "equation": about.equation,
        "x_std": about.x_std,
        "y_std": about.y_std,
        "increasing": about.increasing,
        "decreasing": about.decreasing,
    }
    return [name for name, value in given.items() if value]
