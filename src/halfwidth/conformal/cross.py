"""CV+ and the jackknife+ (Barber, Candès, Ramdas and Tibshirani, 2021)."""

from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from halfwidth.conformal import resampling
from halfwidth.conformal.base import Conformal
from halfwidth.conformal.closed_form import LeaveOneGroupOut, NoClosedFormError
from halfwidth.conformal.difficulty import Conformity
from halfwidth.conformal.fits import Bags, Folds
from halfwidth.conformal.smoothers import may_be_smoother
from halfwidth.core import frames
from halfwidth.core.arguments import Side, check_choice, check_level, generator
from halfwidth.core.arrays import Array, Data, Estimator, Seed
from halfwidth.core.dispatch import fit_copy, refuse_frozen
from halfwidth.core.errors import InputError
from halfwidth.core.rows import Rows


@dataclass(eq=False, repr=False)
class CrossConformal(Conformal):
    """Conformal intervals in which every row both fits and calibrates.

    For exchangeable rows or groups, coverage is at least 1 − 2·(1 − level), for CV+ less a term
    that shrinks with the data, and is usually near `level`. Extrapolation or drift voids that, and
    so does tuning the estimator on the same rows. `predict` gives the mean of the fits.

    Args:
        estimator: Any scikit-learn regressor or pipeline.
        cv: A number of folds of groups (CV+). "loo" leaves out each group in turn (the
            jackknife+), from one fit if the estimator is least squares, ridge, or a Gaussian
            process with every setting given. "bootstrap" is the jackknife+ after bootstrap. A
            splitter or a list of splits must part no group, and either hold out each row once or
            draw with replacement.
        conformity, embed, n_neighbors, distance_offset, difficulty, symmetric: As in
            `SplitConformal`.
        method: "minmax" spans all the fits' intervals. It is wider, and with "loo" and the
            absolute score it guarantees `level` itself.
        n_resamples: How many resamples "bootstrap" draws on average.
        n_jobs: How many fits to run at once, as in joblib.
        random_state: Seeds the folds, and the estimator if it has no seed.

    Attributes:
        estimators_: The model of each fold or resample, or the one fit of a closed form.
    """

    _fitted = ("_fits",)
    _fits: Folds | LeaveOneGroupOut = field(init=False)

    estimator: Estimator
    cv: Any = 10
    _: KW_ONLY
    conformity: str = "absolute"
    embed: Any = None
    n_neighbors: int = 10
    distance_offset: float = 1.0
    difficulty: Any = None
    symmetric: bool = True
    method: str = "plus"
    n_resamples: int = 30
    n_jobs: int | None = None
    random_state: Seed = None

    def fit(self, X: Data, y: Data, groups: Data = None) -> Self:
        refuse_frozen(self.estimator, "CrossConformal")
        rows, rng = self._training_rows(X, y, groups), generator(self.random_state)
        conformity = Conformity(
            self.conformity, self.difficulty, self.embed, self.n_neighbors, self.distance_offset
        )
        check_choice(self.method, "method", ("plus", "minmax"))
        word = self.cv if isinstance(self.cv, str) else None
        if word is not None:
            check_choice(word, "cv, unless it is a number or a splitter,", ("loo", "bootstrap"))
        if word == "loo" and (closed := self._closed_form(rows, rng)) is not None:
            self._fits = closed
            return self
        if word == "bootstrap":
            made = resampling.resamples(rows.groups, self.n_resamples, rng)
        else:
            made = resampling.make_splits(self.cv, rows, rng)
        bagged = word == "bootstrap" or resampling.are_resamples(made)
        # Copies of a row in a resample must stay together in any split that the model makes.
        rows = replace(rows, grouped=rows.grouped or bagged)
        fit = partial(conformity.fit, self.estimator)
        members = resampling.fit_each(fit, rows, made, rng, self.n_jobs)
        if bagged:
            self._fits = Bags.of_resamples(members, made, rows)
        else:
            self._fits = Folds.calibrate(members, [rows.take(held) for _, held in made])
        return self

    def _closed_form(self, rows: Rows, rng: np.random.Generator) -> LeaveOneGroupOut | None:
        plain = self.conformity != "distance" and self.difficulty is None
        with_spread = self.conformity == "normalized"
        if not plain or not may_be_smoother(self.estimator, with_spread=with_spread):
            return None
        ordered = rows.take(np.argsort(rows.groups, kind="stable"))
        try:
            X = frames.numeric_matrix(frames.as_table(ordered.X))
        except InputError:
            return None
        # A kernel of ours may name its columns. Other models would warn of arrays ever after.
        ours = hasattr(self.estimator, "_match_columns")
        model = fit_copy(self.estimator, ordered if ours else replace(ordered, X=X), rng)
        try:
            return LeaveOneGroupOut(model, X, ordered.y, ordered.groups, self.conformity)
        except NoClosedFormError:
            return None

    @property
    def estimators_(self) -> list[Estimator]:
        self._require_fitted()
        fits = self._fits
        return (
            [fits.model] if isinstance(fits, LeaveOneGroupOut) else [m.model for m in fits.members]
        )

    def _mean(self, table: Data) -> Array:
        return self._fits.mean(table)

    def predict_interval(
        self, X: Data, level: float | None = None, *, side: Side = "both"
    ) -> Array:
        """Intervals for a new measurement, shape (n, 2). `level` is the coverage, 0.9 if None."""
        table, minmax = self._match_columns(X), self.method == "minmax"
        return self._fits.intervals(
            table, check_level(level), side, symmetric=self.symmetric, minmax=minmax
        )
