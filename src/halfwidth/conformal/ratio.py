"""How much likelier a row is in the target than in the source, from a cross-fitted classifier.

No row is weighed by a classifier that saw it. A source row's fold is its group's. Any other row's
fold follows from its values, so that holds for the target's rows whenever they come back.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from halfwidth.core import splits
from halfwidth.core.arrays import Array, Data, Estimator, Index, Mask, chunks, floats, spread
from halfwidth.core.dispatch import seeded
from halfwidth.core.encoding import Encoding
from halfwidth.core.errors import InputError
from halfwidth.core.frames import Column

FEWEST_TARGET_ROWS = 20
MOST_ROWS = 10_000
_FOLDS = 5
_MOST_PAIRED = 12
# Degree and inverse penalty. Degree 1 is exact for a moved normal, and 2 for any normal.
_CANDIDATES = ((1, 1e-6), (1, 0.02), (1, 1.0), (2, 0.02), (2, 1.0))


@dataclass(frozen=True, eq=False)
class Logistic:
    degree: int
    coefficients: Array
    intercept: float

    @classmethod
    def learn(cls, Z: Array, in_target: Mask, degree: int, freedom: float) -> "Logistic":
        terms = _terms(Z, degree)
        solver = "newton-cholesky" if terms.shape[1] < 40 else "lbfgs"
        with warnings.catch_warnings():
            # A fit that stops early is judged on held-out rows like any other.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model = LogisticRegression(C=freedom, solver=solver).fit(terms, in_target)
        return cls(degree, model.coef_[0], float(model.intercept_[0]))

    def log_odds(self, Z: Array) -> Array:
        blocks = chunks(len(Z), len(self.coefficients))
        parts = [_terms(Z[rows], self.degree) @ self.coefficients for rows in blocks]
        return self.intercept + np.concatenate(parts)


def _terms(Z: Array, degree: int) -> Array:
    if degree == 1:
        return Z
    count = Z.shape[1]
    left, right = np.triu_indices(count) if count <= _MOST_PAIRED else np.diag_indices(count)
    return np.hstack([Z, Z[:, left] * Z[:, right] / 2])


def _log_odds(classifier: Any, Z: Array) -> Array:
    if isinstance(classifier, Logistic):
        return classifier.log_odds(Z)
    chances = floats(classifier.predict_proba(Z)).clip(1e-6, 1)
    return floats(np.log(chances[:, 1] / chances[:, 0]))


@dataclass(frozen=True, eq=False)
class EstimatedRatio:
    """Each of the `classifiers` left out one fold, and has `prior_log_odds` in its own rows."""

    encoding: Encoding
    centre: Array
    scale: Array
    classifiers: list[Any]
    prior_log_odds: Array

    @classmethod
    def learn(
        cls,
        source: Sequence[Column],
        groups: Index,
        target: Sequence[Column],
        classifier: Estimator | None,
        rng: np.random.Generator,
    ) -> tuple["EstimatedRatio", Array]:
        """The estimate, and the ratio at each source row."""
        encoding = Encoding.learn([np.concatenate(p) for p in zip(source, target, strict=True)])
        old, new = encoding.encode(source), encoding.encode(target)
        new = new[splits.subsample(len(new), MOST_ROWS, rng)]
        X, in_target = np.vstack([old, new]), np.arange(len(old) + len(new)) >= len(old)
        own = rng.permutation(groups.max() + 1)[groups] % _FOLDS
        folds = np.append(own, _fold_of(new))
        if len(np.unique(own)) < 2 or len(np.unique(folds[in_target])) < 2:
            raise InputError("X and X_target need more distinct rows for a ratio to be estimated.")
        centre, scale = X.mean(axis=0), spread(X)
        Z, best = (X - centre) / scale, None
        used = in_target | np.isin(np.arange(len(X)), splits.subsample(len(old), MOST_ROWS, rng))
        seen = [used & (folds != k) for k in range(_FOLDS)]
        prior_log_odds = floats(
            [np.log(in_target[rows].sum() / (~in_target[rows]).sum()) for rows in seen]
        )
        for setting in _CANDIDATES if classifier is None else [None]:
            classifiers = [
                seeded(classifier, rng).fit(Z[rows], in_target[rows])
                if setting is None
                else Logistic.learn(Z[rows], in_target[rows], *setting)
                for rows in seen
            ]
            candidate = cls(encoding, centre, scale, classifiers, prior_log_odds)
            logs = candidate._log_ratio(Z, folds)
            odds = logs + prior_log_odds.mean()
            loss = np.logaddexp(0, np.where(in_target, -odds, odds))[used].sum()
            # A freer model must be clearly better, since noise in the weights costs rows.
            if best is None or loss < best[0] - 2:
                best = loss, candidate, logs
        assert best is not None
        return best[1], np.exp(best[2][: len(old)])

    def _log_ratio(self, Z: Array, folds: Index) -> Array:
        logs = np.empty(len(Z))
        for k in np.unique(folds):
            logs[folds == k] = (
                _log_odds(self.classifiers[k], Z[folds == k]) - self.prior_log_odds[k]
            )
        return logs.clip(-100, 100)

    def __call__(self, table: Data) -> Array:
        X = self.encoding.read(table).matrix
        return floats(np.exp(self._log_ratio((X - self.centre) / self.scale, _fold_of(X))))


def _fold_of(X: Array) -> Index:
    """A hash of each row in single precision, so that a trip through a text file keeps it."""
    mixed = np.zeros(len(X), dtype=np.uint64)
    for bits in (X.clip(-1e38, 1e38).astype(np.float32) + np.float32(0)).T.copy().view(np.uint32):
        mixed = (mixed ^ bits) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return ((mixed >> np.uint64(20)) % np.uint64(_FOLDS)).astype(np.intp)
