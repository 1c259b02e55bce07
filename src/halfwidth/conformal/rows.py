"""Checked rows, kept together so that a signature can say which of them fit and which calibrate."""

from dataclasses import dataclass, replace

import numpy as np

from halfwidth.core import frames, splits
from halfwidth.core.arrays import Array, Data, Estimator, Index
from halfwidth.core.dispatch import fit_copy, predict_mean, seeded

_INNER_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Rows:
    """`grouped` says whether the groups mean anything, and so should reach an inner model."""

    table: Data
    y: Array
    groups: Index
    grouped: bool

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Index) -> "Rows":
        table = frames.take_rows(self.table, rows)
        return replace(self, table=table, y=self.y[rows], groups=self.groups[rows])

    def split(self, share: float, rng: np.random.Generator) -> tuple["Rows", "Rows"]:
        """The rest, and a random share of the groups."""
        rest, held = splits.random_split(self.groups, share, rng)
        return self.take(rest), self.take(held)

    def fit(self, model: Estimator, rng: np.random.Generator) -> Estimator:
        groups = self.groups if self.grouped else None
        return fit_copy(seeded(model, rng), self.table, self.y, groups, np.arange(len(self)))

    def errors_of(self, fitted: Estimator) -> "Rows":
        """The same rows, with y − prediction as their target."""
        return replace(self, y=self.y - predict_mean(fitted, own_columns(fitted, self.table)))

    def unseen_errors_of(self, model: Estimator, rng: np.random.Generator) -> "Rows":
        """As `errors_of`, but each from a copy of the model that did not see the row's group."""
        errors = np.empty(len(self))
        for fitting, held in splits.folds(self.groups, _INNER_FOLDS, rng):
            errors[held] = self.take(held).errors_of(self.take(fitting).fit(model, rng)).y
        return replace(self, y=errors)


def fitted_names(model: Estimator) -> list[str] | None:
    names = getattr(model, "feature_names_in_", None)
    return None if names is None else list(np.asarray(names).tolist())


def own_columns(model: Estimator, table: Data) -> Data:
    """Without the columns that only the wrapper uses, such as a class or an embedding."""
    names = None if frames.column_names(table) is None else fitted_names(model)
    return table if names is None else frames.select(table, names)
