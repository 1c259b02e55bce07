"""What a fitted equation has to say about itself."""

import numpy as np

from halfwidth.core.arrays import Array, root_mean_square
from halfwidth.core.findings import Finding, figure, quoted
from halfwidth.core.messages import argument
from halfwidth.equations.choice import Chosen
from halfwidth.equations.constants import Constants
from halfwidth.equations.fitting import EVIDENT, EquationFit
from halfwidth.equations.formula import Formula
from halfwidth.equations.misfit import Misfit
from halfwidth.gp.terms.groups import GroupOffsets

# Judgements. Constants whose errors are this closely correlated are told apart poorly, if one of
# them also has a standard error of this share of its size.
_CORRELATED, _VAGUE = 0.98, 0.25
# A judgement: the gain in log likelihood from which errors in proportion are advised.
_CLEAR_GAIN = 5.0
# Judgements. The equation helps if it gains this much log score, and cuts the error to this share.
_HELPFUL_GAIN, _HELPFUL_SHARE = 1.0, 0.95
# A judgement: from this chance of a discrepancy the data hint at one. Its prior chance is a half.
_HINTED = 0.6
# The chance that a table of sound rows has one named, by Bonferroni's bound.
_FALSE_ALARMS = 0.005
# A judgement: with fewer degrees of freedom or held-out rows, a comparison shows next to nothing.
_FEWEST = 4


def findings_of(chosen: Chosen, constants: Constants) -> tuple[Finding, ...]:
    """The warnings come first."""
    formula = chosen.fit.curve.law.formula
    found = (
        _terms(formula),
        _fit(chosen, formula),
        *_help(chosen),
        *_outlier(chosen),
        *_confounded(constants),
        *_at_bounds(chosen, constants),
        *_scale(chosen, formula),
        *_shared_errors(chosen),
        *_start(chosen),
    )
    return tuple(sorted(found, key=lambda finding: finding.severity != "warning"))


def _terms(formula: Formula) -> Finding:
    message = f"The equation takes {quoted(formula.columns)} from the data"
    message += f", and estimates {quoted(formula.constants)}." if formula.constants else "."
    if formula.left_out:
        message += f" It leaves out {quoted(formula.left_out)}."
    return Finding("equation_terms", message, "note")


def _fit(chosen: Chosen, formula: Formula) -> Finding:
    fit = chosen.fit
    chance = fit.discrepancy.chance
    if chance < EVIDENT:
        code, message = "equation_unclear", "The data hint that the equation misses something."
        if fit.estimate.df < _FEWEST:
            message = "The rows are too few to show whether the equation fits."
        elif chance < _HINTED:
            code, message = "equation_fits", "The data show no departure from the equation."
        return Finding(code, message, "note", {"chance_of_misfit": chance})
    misfit = Misfit.of(fit)
    size = misfit.size if fit.warp is None else float(np.expm1(misfit.size))
    where = "" if misfit.column is None else f' where "{misfit.column}" is {misfit.place}'
    message = (
        f"The equation does not fit{where}: the results lie up to {_amount(fit, abs(size))} "
        f"{'above' if size > 0 else 'below'} it, against a noise of {_amount(fit, misfit.noise)}."
    )
    if misfit.column in formula.left_out:
        message += " The equation leaves that input out."
    if chosen.has_discrepancy:
        message += " Predictions allow for this, and the constants' errors are widened."
        cure = "Mend the equation before you rely on its constants, or on it beyond the data."
    else:
        message += " Its intervals do not allow for this."
        cure = "Mend the equation, or give " + argument("discrepancy", True) + "."
    numbers = {"chance_of_misfit": chance, "misfit": size, "noise": misfit.noise} | misfit.ends
    return Finding("equation_misfit", message, numbers=numbers, cure=cure, column=misfit.column)


def _help(chosen: Chosen) -> list[Finding]:
    fit, tested = chosen.fit, chosen.tested
    if tested.sum() < _FEWEST:
        return []
    y = fit.rows.y[fit.tuning]

    def error(errors: Array) -> float:
        if fit.warp is not None:
            errors = fit.warp.backward(y) - fit.warp.backward(y - errors)
        return root_mean_square(errors[tested])

    own, other = chosen.held_out.mean_errors, chosen.held_out_without.mean_errors
    numbers = {"rmse": error(own), "rmse_without": error(other), "trust": chosen.trust}
    sizes = [root_mean_square(errors[tested]) for errors in (own, other)]
    said = [_amount(fit, size) for size in sizes]
    compared = (
        f"on rows left out in turn, the error is {said[0]} with it, and {said[1]} for a Gaussian "
        "process without it."
    )
    if chosen.gain > _HELPFUL_GAIN and sizes[0] < _HELPFUL_SHARE * sizes[1]:
        return [Finding("equation_helps", f"The equation helps: {compared}", "note", numbers)]
    message = f"The equation does not clearly help within the data: {compared}"
    if chosen.trust < 0.5:
        message += " Predictions follow mostly the latter."
    return [Finding("equation_no_help", message, "note", numbers)]


def _outlier(chosen: Chosen) -> list[Finding]:
    """Only the farthest row, since it distorts the fit at the others."""
    if not chosen.has_discrepancy and chosen.fit.discrepancy.chance >= EVIDENT:
        return []  # The equation is at fault, and not the row.
    pit_values = chosen.pit_values
    tails = np.nan_to_num(np.minimum(pit_values, 1 - pit_values), nan=0.5)
    row = int(tails.argmin())
    if 2 * tails[row] * len(chosen.fit.tuning) >= _FALSE_ALARMS:
        return []
    message = (
        f"Row {row} lies far {'above' if pit_values[row] > 0.5 else 'below'} what the other rows "
        "predict for it. It pulls at the constants, and widens every interval."
    )
    cure = "If it is a mistake, correct it or leave it out."
    return [Finding("equation_outlier", message, numbers={"row": row}, cure=cure)]


def _confounded(constants: Constants) -> list[Finding]:
    labels, found = np.array(constants.labels), []
    if not constants.determined.all():
        open_ones = labels[~constants.determined].tolist()
        if len(open_ones) == 1:
            message = f'"{open_ones[0]}" has no effect on these rows, so its value is arbitrary.'
        else:
            message = (
                f"{quoted(open_ones)} cannot be told apart: other values fit these rows just as "
                "well, so their estimates are arbitrary."
            )
        cure = "Write a number for one of them, or drop it. A misspelt column has this effect too."
        found.append(Finding("constants_confounded", message, cure=cure))
    is_vague = constants.stds > _VAGUE * np.abs(constants.estimates)
    strength = np.nan_to_num(np.abs(constants.correlation)) - np.eye(len(labels))
    strength *= is_vague[:, None] & is_vague
    if (tied := (strength > _CORRELATED).any(axis=0)).any():
        most = float(strength.max())
        message = (
            f"{quoted(labels[tied].tolist())} can hardly be told apart: their errors have a "
            f"correlation of up to {min(most, 0.9999):.4g}, and a change in one makes up for a "
            "change in another. Their intervals are rough."
        )
        cure = "Measure over a wider range, or write a number for one of them."
        found.append(
            Finding("constants_confounded", message, numbers={"correlation": most}, cure=cure)
        )
    return found


def _at_bounds(chosen: Chosen, constants: Constants) -> list[Finding]:
    return [
        Finding(
            "constant_at_bound",
            f'"{constants.labels[k]}" is held at its bound of {figure(constants.estimates[k])}, '
            "and the data would take it further.",
            numbers={"bound": float(constants.estimates[k])},
        )
        for k in np.flatnonzero(chosen.fit.estimate.at_bound)
    ]


def _scale(chosen: Chosen, formula: Formula) -> list[Finding]:
    if chosen.fit.warp is not None and not formula.is_logarithmic:
        message = "The errors are taken to grow in proportion to the result, so logs are fitted."
        return [Finding("relative_errors", message, "note")]
    if not chosen.has_discrepancy and chosen.relative_gain > _CLEAR_GAIN:
        message = (
            "The errors seem to grow with the result, but are fitted as all of one size. Intervals "
            "are then too narrow for large results."
        )
        cure = "Give " + argument("relative", True) + "."
        return [
            Finding("relative_errors", message, numbers={"gain": chosen.relative_gain}, cure=cure)
        ]
    return []


def _shared_errors(chosen: Chosen) -> list[Finding]:
    fit = chosen.fit
    if not (sizes := fit.errors.sizes_of(GroupOffsets)):
        return []
    message = (
        f"The rows of a group miss the equation together, by about {_amount(fit, sizes[0])}. So "
        "they count for less than independent rows would in ordinary least squares."
    )
    return [Finding("shared_errors", message, "note", {"group_std": sizes[0]})]


def _amount(fit: EquationFit, value: float) -> str:
    return figure(value) if fit.warp is None else f"{figure(100 * value)}%"


def _start(chosen: Chosen) -> list[Finding]:
    if not chosen.start_replaced:
        return []
    message = (
        "The given start led to no fit, or to a clearly worse one, so another was searched for."
    )
    cure = "If these constants make no sense, hold them with " + argument("bounds") + "."
    return [Finding("start_replaced", message, "note", cure=cure)]
