"""Asking about the other sources themselves, alone or jointly with the real one."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.data.inputs import Described
from halfwidth.data.rows import Rows
from halfwidth.data.source_column import REAL
from halfwidth.distributions.families import Mixture
from halfwidth.distributions.pooled import pooled_prediction
from halfwidth.distributions.prediction import Prediction
from halfwidth.distributions.shapes import StudentT
from halfwidth.distributions.warped import Warped
from halfwidth.distributions.warps import Warp
from halfwidth.gp.likelihood import factorize
from halfwidth.gp.solvers.exact import ExactSolution
from halfwidth.gp.terms.sum import Features, TermSum
from halfwidth.numerics import linalg
from halfwidth.surrogate.labels import with_labels
from halfwidth.surrogate.process.member import AveragedGP
from halfwidth.surrogate.process.sources.term import AtRows, RelatedSource
from halfwidth.surrogate.process.specification import new_points

# A judgement: the tails of a prediction of another source, which no held-out row has tested.
_DEGREES = 6.0
# A judgement: a source that has not been run yet correlates by about 0.85 with the real one.
_UNKNOWN_SOURCE = 0.6
# A budget of time: as many draws of the hyperparameters are used as give this many entries.
_MOST_CELLS = 3_000_000
# The share of the prior variance that rounding can take from a posterior covariance.
_ROUNDING = 1e-10


def source_terms(gp: AveragedGP) -> dict[int, RelatedSource]:
    """By the source's code. A source with too few rows has none."""
    return {term.emulator.code: term for term in gp.terms if isinstance(term, RelatedSource)}


def unexplained(gp: AveragedGP, rows: Rows) -> Array:
    """The warped real results, less what any other sources explain."""
    return rows.y - gp.offsets(with_labels(rows.X)) if source_terms(gp) else rows.y


def by_source(
    table: Described, gp: AveragedGP, of_real: Callable[[Described], Prediction]
) -> Prediction:
    """Each row as its own source gives it. One with too few rows is taken for the real one."""
    codes = _with_a_term(table, gp)
    places = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    parts = [
        of_real(table.take(at))
        if codes[at[0]] == REAL
        else _predict_source(gp, int(codes[at[0]]), with_labels(table.take(at)))
        for at in places
    ]
    return parts[0] if len(parts) == 1 else pooled_prediction(parts, places)


def _with_a_term(table: Described, gp: AveragedGP) -> Index:
    """Each row's code, or that of the real source if its own has no term."""
    assert table.source_codes is not None
    return np.where(np.isin(table.source_codes, list(source_terms(gp))), table.source_codes, REAL)


def _predict_source(gp: AveragedGP, code: int, X: Array) -> Prediction:
    """The distribution of a new result of that source, as its own rows show it."""
    term = source_terms(gp)[code]
    theta, emulator = gp.thetas[gp.terms.index(term)], term.emulator
    mean, std = emulator.moments(X)
    _, results, count = emulator.settings.at(X)
    known, repeatable = term.known_share(theta, count), term.repeatable_var(theta)
    means = mean + known * (results - mean)
    model_var = ((1 - known) ** 2 * std**2 + (1 - known) * repeatable).mean(axis=0)
    noise_var = emulator.noise_var - float(repeatable.mean())
    variance = model_var + means.var(axis=0) + noise_var
    centre, size = means.mean(axis=0)[:, None], np.sqrt(variance)[:, None]
    whole = Warped(Mixture(centre, size, np.ones(1), StudentT(_DEGREES)), emulator.warp)
    total, share = whole.moments()[1], noise_var / variance
    return Prediction(whole, share * total, (1 - share) * total)


def draws_by_source(
    table: Described, gp: AveragedGP, warp: Warp, size: int, rng: np.random.Generator
) -> Array:
    """Joint draws (size, n) of the function of each row's source, in that source's units.

    The process has the exact solver, and sees the real results through the `warp`. A source with
    too few rows is guessed to be the real function, with a further error that is like its own.
    """
    codes, X = _with_a_term(table, gp), with_labels(table)
    distinct, places = np.unique(np.column_stack([codes, X]), axis=0, return_inverse=True)
    draws = _joint_draws(gp, distinct[:, 1:], distinct[:, 0].astype(np.intp), size, rng)[:, places]
    assert table.source_codes is not None
    for code in np.unique(table.source_codes[codes != table.source_codes]):
        at = np.flatnonzero(table.source_codes == code)
        settings, places = np.unique(X[at], axis=0, return_inverse=True)
        errors = gp.draws(settings, size, rng) - gp.predict(settings)[0]
        draws[:, at] += _UNKNOWN_SOURCE * errors[:, places]
    warps = {code: term.emulator.warp for code, term in source_terms(gp).items()} | {REAL: warp}
    for code in np.unique(codes).tolist():
        draws[:, codes == code] = warps[code].backward(draws[:, codes == code])
    return draws


def _joint_draws(
    gp: AveragedGP, X: Array, codes: Index, size: int, rng: np.random.Generator
) -> Array:
    """At distinct rows, each on its own source's warped scale."""
    solution, terms = gp.solutions[0], source_terms(gp)
    assert isinstance(solution, ExactSolution)
    places = {code: np.flatnonzero(codes == code) for code in np.unique(codes).tolist()}
    seen = Features.read(gp.terms, solution.points)
    asked = {}
    for code, at in places.items():
        own = gp.terms if code == REAL else [terms[code]]
        asked[code] = Features.read(own, new_points(gp.layout, own, X[at]))
    used = min(max(_MOST_CELLS // len(X) ** 2, 3), len(gp.solutions))
    found = np.empty((size, len(X)))
    for k in range(used):
        draw = TermSum({term: theta[k] for term, theta in zip(gp.terms, gp.thetas, strict=True)})
        mean, covariance, with_seen = _prior(draw, terms, places, asked, seen)
        solved = factorize(partial(draw.fill, seen), solution.y - draw.mean(seen))
        mean += linalg.matvec(with_seen, solved.alpha)
        np.fill_diagonal(covariance, covariance.diagonal() * (1 + _ROUNDING))
        covariance -= linalg.gram(linalg.whiten(solved.factor, with_seen).T)
        # The sources' scales may differ by any factor, and jitter is a share of the mean variance.
        std = np.sqrt(covariance.diagonal().clip(1e-300))
        root = np.tril(linalg.cholesky((covariance / np.outer(std, std)).copy)[0])
        own_draws = found[k::used]
        own_draws[:] = mean + std * (rng.standard_normal(own_draws.shape) @ root.T)
    return floats(np.where(codes == REAL, gp.offset + gp.scale * found, found))


def _prior(
    draw: TermSum,
    terms: Mapping[int, RelatedSource],
    places: Mapping[int, Index],
    asked: Mapping[int, Features],
    seen: Features,
) -> tuple[Array, Array, Array]:
    """Before the real rows: the mean, the covariance, and that with the `seen` real rows."""
    count = sum(map(len, places.values()))
    mean, covariance = np.empty(count), np.zeros((count, count))
    with_seen = np.empty((count, seen.count))
    for code, at in places.items():
        x = asked[code]
        if code == REAL:
            mean[at], with_seen[at] = draw.function.mean(x), draw.function.covariance(x, seen)
            covariance[np.ix_(at, at)] = draw.function.covariance(x, x)
            continue
        term = terms[code]
        theta, rows = draw.thetas[term], AtRows.of(x.of[term])
        mean[at] = rows.mean + term.known_share(theta, rows.repeats) * rows.residual
        covariance[np.ix_(at, at)] = sum(term.error_parts(theta, rows, rows))
        with_seen[at] = term.with_real(theta, rows, AtRows.of(seen.of[term]))
        if REAL in places:
            between = term.with_real(theta, rows, AtRows.of(asked[REAL].of[term]))
            covariance[np.ix_(at, places[REAL])] = between
            covariance[np.ix_(places[REAL], at)] = between.T
    return mean, covariance, with_seen
