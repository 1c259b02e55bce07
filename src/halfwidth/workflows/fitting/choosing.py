"""Which methods `fit` runs, given its arguments and its table."""

import math
from collections.abc import Sequence
from typing import Any

from sklearn.utils import get_tags

from halfwidth.core import names
from halfwidth.core.arguments import generator
from halfwidth.core.arrays import Estimator
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding, quoted
from halfwidth.core.messages import argument
from halfwidth.data import frames
from halfwidth.data.contrasts import Contrasts
from halfwidth.data.inputs import Described
from halfwidth.data.kinds import recognised
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.category import MOST_CATEGORIES
from halfwidth.data.terms import powers_of
from halfwidth.estimators import dispatch
from halfwidth.estimators.indicators import taking_text
from halfwidth.surrogate.directions import read_signs
from halfwidth.tables.roles.by_target import AboutTarget
from halfwidth.tables.target_rows import TargetRows
from halfwidth.workflows.fitting.methods import EQUATION, EVERY_METHOD, METHODS, REAL_ALONE
from halfwidth.workflows.fitting.settings import FitSettings

_DEFAULT = "surrogate"


def method_named(typed: str, where: str) -> str:
    """`where` is the argument that it was given as."""
    name = typed.strip().lower().replace("_", "-")
    if name not in (*METHODS, EQUATION):
        raise InputError(where + f': there is no method "{typed}". There are {", ".join(METHODS)}.')
    return name


def compared(typed: Sequence[str]) -> list[str]:
    words = [word.strip() for item in typed for word in item.split(",")]
    if len(words) == 1 and words[0].lower() in ("all", "none"):
        return list(METHODS) if words[0].lower() == "all" else []
    return [method_named(word, argument("compare")) for word in words]


def main_method(data: TargetRows, about: AboutTarget, settings: FitSettings) -> str:
    """The method to save. It is refused if it would ignore something that was stated."""
    low, high = about.bounds
    if not (-math.inf if low is None else low) < (math.inf if high is None else high):
        both = argument("min") + " and " + argument("max")
        raise InputError(both + " must be numbers, and " + argument("min") + " the smaller.")
    if about.equation is None and EQUATION in (settings.method, *(settings.compare or ())):
        raise InputError(
            f'The method {EQUATION} needs one for "{data.target}", in ' + argument("equation") + "."
        )
    candidates = _defaults(data, about, settings) if settings.method is None else [settings.method]
    for method in candidates:
        reason = _why_unable(method, data, about, settings) or _why_unsuitable(method, data)
        if reason is None:
            return method
        refusal = f"The method {method} " + reason + "."
    raise InputError(refusal)


def _defaults(data: TargetRows, about: AboutTarget, settings: FitSettings) -> list[str]:
    """The methods that what was stated calls for. The first that suits the table is taken."""
    if about.equation is not None:
        return [EQUATION]
    if settings.terms or settings.mixture:
        return ["least-squares"]
    if settings.cover:
        return ["conditional-conformal"]
    if about.x_std:
        return ["noisy-input-gp"]
    # On few rows, a plain GP takes chance differences between categories for effects.
    if about.y_std is not None and not _text_inputs(data):
        return ["gp", _DEFAULT]
    return [_DEFAULT]


def _text_inputs(data: TargetRows) -> list[str]:
    kinds = zip(data.X, frames.kinds(data.X), strict=True)
    return [name for name, kind in kinds if not kind.is_numeric]


def _why_unable(
    method: str, data: TargetRows, about: AboutTarget, settings: FitSettings
) -> str | None:
    if about.equation is not None and method != EQUATION:
        compare = argument("compare", method)
        return "cannot use " + argument("equation") + ". To test it beside that, give " + compare
    if data.source_column is not None and not method.startswith(_DEFAULT):
        return (
            "cannot use " + argument("source") + f", as only {_DEFAULT} can. Leave one of them out"
        )
    for mention, parameter, is_given in (
        (argument("x_std"), "x_std", bool(about.x_std)),
        (argument("y_std"), "y_std", about.y_std is not None),
        (argument("min") + " or " + argument("max"), "bounds", about.bounds != (None, None)),
        (argument("increasing"), "increasing", bool(about.increasing)),
        (argument("decreasing"), "decreasing", bool(about.decreasing)),
        (argument("log"), "inputs", any(kind.is_log for kind in data.inputs.values())),
        (argument("cover"), "features", bool(settings.cover)),
        (argument("terms"), "terms", bool(settings.terms)),
        (argument("mixture"), "mixture", bool(settings.mixture)),
    ):
        if is_given and not _takes(method, parameter):
            able = [name for name in METHODS if _takes(name, parameter)]
            return "cannot use " + mention + ". Leave that out, or give " + _one_that_can(able)
    return None


def _one_that_can(able: Sequence[str]) -> str:
    return "as " + argument("method") + f" one that can: {', '.join(able)}"


def _takes(method: str, parameter: str) -> bool:
    model = EVERY_METHOD[method].build()
    if (method, parameter) == (EQUATION, "bounds"):
        return False  # Those are its constants', and not the target's.
    if parameter in ("x_std", "y_std"):
        return dispatch.route(model, parameter) is not None
    return parameter in model.get_params()


def models(
    method: str, data: TargetRows, about: AboutTarget, settings: FitSettings
) -> dict[str, Estimator]:
    """The unfitted, seeded models: that of `method`, and those to compare it with."""
    others, alone = settings.compare, data.real_alone()
    if others is not None and len(others) < len(METHODS):  # Of "all", any may fail and say so.
        for name in others:
            if (reason := _too_many_rows(name, alone)) is not None:
                raise InputError(argument("compare") + f": the method {name} " + reason + ".")
    built, stated = dict[str, Estimator](), _stated(data, about, settings)
    if data.time is not None and dispatch.assumes_independence(EVERY_METHOD[method].build()):
        message = f"The method {method} takes no account of time. It is only tested by it."
        _note(data, "time_unused", message)
    if settings.method is None and about.x_std:
        _note_text(data, method)
    if data.blocks and not _takes(method, "inputs"):
        able = [name for name in METHODS if _takes(name, "inputs")]
        message = (
            f"The method {method} takes no account of blocks, so its intervals may be too narrow "
            "for a new one. It is only tested on whole blocks."
        )
        data.findings.append(
            Finding("blocks_unused", message, cure="Give " + _one_that_can(able) + ".")
        )
    if not method.startswith((_DEFAULT, EQUATION)):
        _warn_of_pooled_categories(data, method)
    for name in [method, *(_default_comparisons(data, method) if others is None else others)]:
        model = dispatch.seeded(EVERY_METHOD[name].build(), generator(settings.seed))
        rows = data if name.startswith(_DEFAULT) else alone
        own = stated | {"inputs": rows.inputs or None}
        model.set_params(**{key: value for key, value in own.items() if _takes(name, key)})
        if name == REAL_ALONE:
            model.set_params(quick=built[method].quick)
        if name == EQUATION and about.equation is not None:
            model.set_params(**about.equation.parameters)
        built[name] = taking_text(model, rows.X, _unshown_texts(rows))
    return built


def _unshown_texts(data: TargetRows) -> dict[str, Kind]:
    """The kinds of text that a model would not recognise by itself."""
    return {
        name: kind
        for name, kind in data.inputs.items()
        if not kind.is_numeric and (name not in data.X or kind != recognised(data.X[name]))
    }


def _stated(data: TargetRows, about: AboutTarget, settings: FitSettings) -> dict[str, Any]:
    """What was stated about the target, as the models' parameters. It is checked before any fit."""
    X = data.proper_inputs
    inputs, stated = list(X), dict[str, Any](keep_suspects=about.keep_suspects)
    for way, typed in (("increasing", about.increasing), ("decreasing", about.decreasing)):
        stated[way] = tuple(names.resolve(name, inputs, argument(way), "input") for name in typed)
        if stated[way]:
            _note(data, "direction", f"Taken as {way} in {quoted(names.short(stated[way]))}.")
    read_signs(stated["increasing"], stated["decreasing"], inputs, frames.columns(X))
    if about.bounds != (None, None):
        stated["bounds"] = about.bounds
    if settings.cover:
        where = argument("cover")
        stated["features"] = [names.resolve(t, inputs, where, "input") for t in settings.cover]
    if settings.mixture:
        is_none = [name.lower() for name in settings.mixture] == ["none"]
        stated["mixture"] = False if is_none else list(settings.mixture)
    if settings.terms:
        stated["terms"] = list(settings.terms)
        is_text = [not kind.is_numeric for kind in frames.kinds(X)]
        powers_of(0, stated["terms"], inputs, range(len(inputs)), is_text)  # It refuses bad ones.
    return stated


def _why_unsuitable(method: str, data: TargetRows) -> str | None:
    model = EVERY_METHOD[method].build()
    if data.has_limits and not dispatch.takes_censored(model):
        able = [name for name in METHODS if dispatch.takes_censored(EVERY_METHOD[name].build())]
        return "cannot use results beyond a limit. Give " + _one_that_can(able)
    if data.has_limits and data.blocks and method == "least-squares":
        return "cannot use both blocks and results beyond a limit. Give " + argument(
            "method", _DEFAULT
        )
    for name, column in data.X.items():
        if column.isna().any() and not get_tags(model).input_tags.allow_nan:
            cure = "Mend it, give " + argument("ignore", name) + f", or use {_DEFAULT}"
            return f'takes no empty cells, and "{name}" has some. ' + cure
    return _too_many_rows(method, data)


def _too_many_rows(method: str, data: TargetRows) -> str | None:
    """Of the method, or of the one that it wraps, which is fitted on a share of the rows."""
    model, rows = EVERY_METHOD[method].build(), len(data)
    if hasattr(model, "calibration_size") and model.estimator is not None:
        model, rows = model.estimator, round(rows * (1 - model.calibration_size))
    most = getattr(model, "_most_rows", getattr(model, "max_rows", None))
    if most is None or rows <= most:
        return None
    others = argument("method", _DEFAULT) + " or " + argument("method", "sparse-gp")
    cure = "Give " + others + ", or a sample of the rows"
    return f"takes at most {most:,} rows, and would get {rows:,}. " + cure


def _why_slow(name: str, data: TargetRows) -> str | None:
    if len(data) > METHODS[name].compared_up_to:
        return "is slow on this many rows"
    is_wide = _columns_needed(data) > METHODS[name].compared_inputs
    return "is slow on this many inputs" if is_wide else None


def _columns_needed(data: TargetRows) -> int:
    """Each descriptor that a method is given counts as an input."""
    described = {name: kind for name, kind in data.inputs.items() if kind.is_described}
    if not described:
        return int(data.X.shape[1])
    inputs = Described.learn(data.X[list(described)], described).inputs
    return int(data.X.shape[1]) - len(described) + len(Contrasts(inputs).owners())


def _default_comparisons(data: TargetRows, method: str) -> list[str]:
    if method == EQUATION:
        # The question is then whether the equation does better than knowing no law.
        return [_DEFAULT, "climatology"]
    if data.source_column is not None:
        return [REAL_ALONE] if data.has_limits else [REAL_ALONE, "climatology"]
    if data.has_limits:
        # The other defaults cannot use such results.
        usual = [name for name in ("gp", "least-squares") if _why_unsuitable(name, data) is None]
        return [name for name in usual if name != "gp" or _why_slow(name, data) is None]
    chosen = []
    for name in (name for name, own in METHODS.items() if own.compared_up_to):
        if (reason := _why_unsuitable(name, data) or _why_slow(name, data)) is None:
            chosen.append(name)
        else:
            why = reason.split(". ")[0]
            _note(data, "not_compared", f"Not compared by default: {name}, which {why}.")
    return chosen


def _note_text(data: TargetRows, method: str) -> None:
    """Nobody chose this method for its way with text, and no other can stand in for it."""
    for name in _text_inputs(data):
        message = f'The method {method} takes the text in "{name}" as a column for each category.'
        cure = (
            "If it has no effect, give " + argument("ignore", name) + ": on few rows, needless "
            "columns make the intervals too narrow."
        )
        _note(data, "text_as_indicators", message, cure=cure, column=name)


def _warn_of_pooled_categories(data: TargetRows, method: str) -> None:
    for name in _text_inputs(data):
        if name in data.inputs and data.inputs[name].is_described:
            message = f'The method {method} does not widen its intervals for a new "{name}".'
            cure = "For those, give " + argument("method", _DEFAULT) + "."
            data.findings.append(Finding("novelty_unused", message, cure=cure, column=name))
        elif name not in data.blocks and (count := data.X[name].nunique()) > MOST_CATEGORIES:
            message = (
                f"The method {method} tells only the {MOST_CATEGORIES} commonest of the {count:,} "
                f'values of "{name}" apart, and gives all the others one prediction.'
            )
            cure = "For an effect of each, give " + argument("method", _DEFAULT) + "."
            data.findings.append(Finding("pooled_categories", message, cure=cure, column=name))


def _note(data: TargetRows, code: str, message: str, **more: Any) -> None:
    """The report lists it under what was read."""
    data.findings.append(Finding(code, message, "note", **more))
