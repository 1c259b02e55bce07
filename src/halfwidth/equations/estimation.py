"""The constants that fit best, from the user's start and from a search."""

from dataclasses import replace

import numpy as np

from halfwidth.core.arrays import Array
from halfwidth.core.errors import FitError, InputError
from halfwidth.core.findings import quoted
from halfwidth.core.messages import argument
from halfwidth.data.inputs import Described
from halfwidth.equations.least_squares import Estimate, LeastSquaresProblem
from halfwidth.equations.starts import candidates, has_pole
from halfwidth.equations.undefined import undefined_error

# A judgement, in log likelihood: a fit from the user's start gives way only to one so much better.
_CLEARLY_BETTER = 5.0
# A budget of time: so many of the search's candidates are tried, until one converges.
_MOST_TRIED = 3
# A judgement, in log likelihood: optima this close are one fit, with the constants in other roles.
_TIE = 1e-3


def estimate(problem: LeastSquaresProblem, table: Described) -> tuple[Estimate, bool]:
    """The best fit, and whether the user's start had to be given up for it."""
    given = problem.hints.start
    is_given = ~np.isnan(given)
    if is_given.all():
        own = _first_converged(problem, given[None])
    else:
        own = _first_converged(problem, _searched(problem))
    found = own
    if is_given.any():
        unhinted = replace(problem.hints, start=np.full(len(given), np.nan))
        rivals = _nearest_first(problem, _searched(replace(problem, hints=unhinted)))
        found = _preferred(own, _first_converged(problem, rivals))
    if found is None:
        raise _nowhere_defined(problem, table)
    require_converged(found)
    return found, found is not own


def require_converged(found: Estimate) -> None:
    if not found.unsettled.any():
        return
    labels = found.problem.law.labels
    moving = [label for label, own in zip(labels, found.unsettled, strict=True) if own]
    raise FitError(
        f"The equation's fit does not converge: {quoted(moving)} never settle"
        f"{'s' if len(moving) == 1 else ''}. The fit goes on improving toward a limit, such as "
        "infinity or the edge of where the formula is defined. Drop a constant that the data do "
        "not show, hold it with " + argument("bounds") + ", or give a " + argument("start") + "."
    )


def _searched(problem: LeastSquaresProblem) -> Array:
    """Errors in proportion are searched for by weights, which leave linear constants linear."""
    y = np.exp(problem.y) if problem.takes_log else problem.y
    weights = 1 / y if problem.takes_log else np.full(len(y), 1 / problem.size)
    return candidates(problem.law, problem.cases, y, weights, problem.hints)


def _first_converged(problem: LeastSquaresProblem, starts: Array) -> Estimate | None:
    """One that has not converged is kept, unless one that has is nearly as good."""
    best = None
    usable = (start for start in starts if not problem.undefined(start).any())
    for start, _ in zip(usable, range(_MOST_TRIED), strict=False):
        found = problem.solved(start)
        best = best or found
        if (
            not found.unsettled.any()
            and found.log_likelihood > best.log_likelihood - _CLEARLY_BETTER
        ):
            return found
    return best


def _nearest_first(problem: LeastSquaresProblem, starts: Array) -> Array:
    """Two peaks or two rates can swap their names. The user's start says which is which."""
    starts = starts[[not problem.undefined(start).any() for start in starts]]
    if len(starts) < 2:
        return starts
    values = np.array([Estimate(problem, start).log_likelihood for start in starts])
    given = problem.hints.start
    with np.errstate(invalid="ignore"):
        distances = np.nansum(np.abs(starts - given) / (np.abs(starts) + np.abs(given)), axis=1)
    distances[np.abs(values - values[0]) > _TIE] = np.inf
    return starts[np.argsort(distances, kind="stable")]


def _preferred(own: Estimate | None, rival: Estimate | None) -> Estimate | None:
    if own is None or rival is None:
        return own or rival
    gain = rival.log_likelihood - own.log_likelihood
    if own.unsettled.any():
        return rival if gain > -_CLEARLY_BETTER else own
    if own.directions.rank < rival.directions.rank and gain > _TIE and not rival.unsettled.any():
        return rival  # The start lay on a plateau, where some constant has no effect.
    law, cases = own.problem.law, own.problem.cases
    if rival.unsettled.any() or has_pole(law, rival.theta, cases) > has_pole(law, own.theta, cases):
        return own
    return rival if gain > _CLEARLY_BETTER else own


def _nowhere_defined(problem: LeastSquaresProblem, table: Described) -> InputError:
    """The rows are those that fail at the plainest values, be they positive or negative."""
    hints, law = problem.hints, problem.law
    plain = [hints.clipped(factor * problem.sizes) for factor in (1, -1, 1e-3, -1e-3)]
    tried = [np.where(np.isnan(hints.start), own, hints.start) for own in plain]
    theta = min(tried, key=lambda own: int(problem.undefined(own).sum()))
    bad = problem.undefined(theta)
    if problem.takes_log and np.isfinite(law.value(theta, problem.cases)).all():
        return InputError(
            f"Errors in proportion need an equation that is positive, and at row {bad.argmax()} no "
            "constants were found that make it so. Leave " + argument("relative") + " out."
        )
    return undefined_error(law, theta, table, bad, is_fitted=False)
