"""The models that the arguments of `suggest` ask for in place of the default."""

from collections.abc import Mapping

from halfwidth.core.arrays import Estimator
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.core.messages import argument
from halfwidth.data.declarations import without_blocks
from halfwidth.estimators.dispatch import takes_censored
from halfwidth.estimators.indicators import taking_text
from halfwidth.tables.roles.declared import Declared
from halfwidth.tables.roles.equations import equations_by_target, formula_of
from halfwidth.workflows.arguments import Range
from halfwidth.workflows.fitting.choosing import method_named
from halfwidth.workflows.fitting.methods import EQUATION, EVERY_METHOD, METHODS
from halfwidth.workflows.suggesting.reading import Given


def models_for(
    given: Given, declared: Declared, method: str | None, bounds: Mapping[str, Range]
) -> dict[str, Estimator] | None:
    """By target, or None if all get the default. `bounds` has every target."""
    chosen = None if method is None else method_named(method, argument("method"))
    if declared.equation:
        if chosen not in (None, EQUATION):
            raise InputError(
                argument("method", chosen) + " cannot use " + argument("equation") + "."
            )
        return _equations(given, declared, bounds)
    if chosen == EQUATION:
        raise InputError(argument("method", chosen) + " needs " + argument("equation") + ".")
    return None if chosen is None else _of_method(chosen, bounds, given)


def _equations(
    given: Given, declared: Declared, bounds: Mapping[str, Range]
) -> dict[str, Estimator]:
    runs, space, models = given.runs, given.space, {}
    inputs = list(runs.X) or [*space.vary, *space.fix, *given.headers]
    columns = list(dict.fromkeys([*inputs, *runs.Y, *(given.table.names if given.table else ())]))
    if given.listed is not None and len(runs):
        inputs = [name for name in inputs if name in (*given.headers, *space.fix)] or inputs
    for target, stated in equations_by_target(declared, list(runs.Y), columns).items():
        if target in runs.pass_fail:
            raise InputError(f'"{target}" is a pass or a fail, which no equation can describe.')
        if bounds[target] != (None, None):
            both = argument("min") + " and " + argument("max")
            raise InputError(argument("equation") + " would ignore " + both + ".")
        # Among the inputs alone, such a column would pass for a constant.
        used = formula_of(stated.text, declared, columns).columns
        if len(runs) and (unset := [name for name in used if name not in (*inputs, *runs.Y)]):
            raise InputError(
                f"The equation needs {quoted(unset)}, which the new runs would lack. Give its "
                "value with " + argument("fix") + "."
            )
        kinds = without_blocks(space.inputs) or None
        models[target] = (
            EVERY_METHOD[EQUATION].build().set_params(**stated.parameters, inputs=kinds)
        )
    return models


def _of_method(method: str, bounds: Mapping[str, Range], given: Given) -> dict[str, Estimator]:
    runs, kinds = given.runs, without_blocks(given.space.inputs) or {}
    described = {name: kind for name, kind in kinds.items() if kind.is_described}
    models = {t: METHODS[method].build() for t in bounds if t not in runs.pass_fail}
    chosen = argument("method", method)
    if not models:
        cure = "Leave it out, or give " + argument("numeric") + "."
        raise InputError(chosen + " is for measured numbers, and no target is one. " + cure)
    for target, model in models.items():
        if not hasattr(model, "sample_functions"):
            raise InputError(chosen + " gives no joint draws. Use surrogate or a kind of gp.")
        if bounds[target] != (None, None):
            if "bounds" not in model.get_params():
                both = argument("min") + " and " + argument("max")
                raise InputError(chosen + " would ignore " + both + ".")
            model.set_params(bounds=bounds[target])
        if "inputs" in model.get_params():
            model.set_params(inputs=kinds or None)
        elif any(kind.is_log for kind in kinds.values()):
            raise InputError(chosen + " would ignore " + argument("log") + ".")
        if target in runs.sides and not takes_censored(model):
            raise InputError(chosen + " cannot use results beyond a limit. Leave it out.")
    return {target: taking_text(model, runs.X, described) for target, model in models.items()}
