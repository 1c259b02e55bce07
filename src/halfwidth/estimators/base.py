"""What every fitted object shares: its columns, and the regressor interface."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Literal, overload

import numpy as np
from scipy import sparse
from sklearn import exceptions
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import column_or_1d

from halfwidth.core import vectors
from halfwidth.core.arguments import Side
from halfwidth.core.arrays import Array, Data, Index
from halfwidth.core.errors import HalfwidthError, InputError, UnavailableError, warn
from halfwidth.data import frames
from halfwidth.data.blocks import Blocks, whole_blocks
from halfwidth.data.censoring import USERS
from halfwidth.data.declarations import declared_kinds
from halfwidth.data.inputs import Described, Inputs
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.molecule import Molecule
from halfwidth.data.kinds.source import Source
from halfwidth.data.pairing import warn_of_other_order
from halfwidth.data.rows import Rows, checked_rows
from halfwidth.data.source_column import SourceColumn
from halfwidth.data.targets import name_of
from halfwidth.distributions.levelling import measurable_range
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators.sources import sources_among
from halfwidth.estimators.training import Training, remember

# What a new fit must forget besides `_fitted`. Opening a file gives any model the last five.
_OF_THE_ROWS = (
    "n_features_in_",
    "feature_names_in_",
    "inputs_",
    "_measurable",
    "_target_name",
    "domain_",
    "success_",
    "_covariates",
    "_training",
)


class NotFittedError(HalfwidthError, exceptions.NotFittedError):  # type: ignore[misc]
    """The model was used before `fit`."""


class Fittable(BaseEstimator):  # type: ignore[misc]
    """An estimator that remembers its columns, and knows whether it is fitted.

    Attributes:
        inputs_: Each column's kind, as `fit` settled it. Every later table is read by these.
    """

    _fitted: ClassVar[tuple[str, ...]] = ()
    """The attributes that `fit` sets. The estimator counts as fitted once it has them all."""
    _takes_text_and_gaps: ClassVar[bool] = False
    _takes_sources: ClassVar[bool] = False
    """Whether it knows what to do with the rows of other sources."""
    _reads_inputs: ClassVar[bool] = True
    """False if it only hands X on to other models, which may take anything."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = self._takes_text_and_gaps
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for name in (*self._fitted, "n_features_in_"))

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _table(self, X: Data) -> Data:
        return frames.as_table(X)

    def _learn_columns(self, X: Data, known: Mapping[str, Kind] | None = None) -> Data:
        """Forget any earlier fit, and settle what the columns of X are, unless that is `known`."""
        table = self._table(X)
        for name in (*self._fitted, *_OF_THE_ROWS):
            self.__dict__.pop(name, None)
        self.n_features_in_: int = table.shape[1]
        if (names := frames.column_names(table)) is not None:
            table = frames.select(table, names)
            self.feature_names_in_ = np.array(names, dtype=object)
        declared = declared_kinds(getattr(self, "inputs", None), self._labels())
        if self._takes_sources and not self._reads_inputs:
            declared |= sources_among(self, self._labels())
        self.inputs_: Inputs = self._settled(table, known or declared)
        if self._source_column is not None and not self._takes_sources:
            raise InputError(
                f"{type(self).__name__} cannot use the rows of other sources, which "
                f'"{self._source_column.name}" marks. Use Surrogate, or leave those rows out.'
            )
        if not self._label_columns:
            return table
        self.feature_names_in_ = np.array(self.inputs_.names, dtype=object)
        self.n_features_in_ = len(self.inputs_.names)
        return self._in_training_order(table)

    @property
    def _blocks(self) -> Blocks:
        inputs = getattr(self, "inputs_", None)
        return Blocks() if inputs is None else inputs.blocks

    @property
    def _source_column(self) -> SourceColumn | None:
        inputs = getattr(self, "inputs_", None)
        return None if inputs is None else inputs.source_column

    @property
    def _label_columns(self) -> list[str]:
        inputs = getattr(self, "inputs_", None)
        return [] if inputs is None else inputs.label_columns

    def _settled(self, table: Data, known: Mapping[str, Kind] | None) -> Any:
        """None for a table that only the model inside a wrapper can read."""
        if not self._reads_inputs and sparse.issparse(table):
            return None
        try:
            return Described.learn(table, known).inputs
        except InputError:
            if self._reads_inputs or any(isinstance(own, Source) for own in (known or {}).values()):
                raise
            return None

    def _names(self) -> list[str] | None:
        return list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def _labels(self) -> list[str]:
        return frames.labels(self._names(), self.n_features_in_)

    def _match_columns(self, X: Data) -> Data:
        """X with the training columns: by name if both have names, else by position.

        The columns of any blocks and of the source follow, as far as X has them.
        """
        self._require_fitted()
        return self._in_training_order(X)

    def _in_training_order(self, X: Data) -> Data:
        table, names = self._table(X), self._names()
        if names is not None and any(isinstance(c, str) for c in getattr(table, "columns", ())):
            labels = [name for name in self._label_columns if name in table.columns]
            return frames.select(table, [*names, *labels])
        if table.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table


class Regressor(RegressorMixin, Fittable):  # type: ignore[misc]
    """A regressor. Subclasses give `fit` and `_mean`."""

    # Without this, metadata routing would hand `groups` to a search's splitter alone.
    __metadata_request__fit: ClassVar[dict[str, bool]] = dict.fromkeys(
        ("groups", "time", "censored"), True
    )
    _takes_censored: ClassVar[bool] = False
    _assumes_independence: ClassVar[bool] = False
    """Whether the fit holds no rows out, so that it can make no use of `time`."""

    def _training_rows(
        self,
        X: Data,
        y: Data,
        groups: Data,
        y_std: Data = None,
        time: Data = None,
        censored: Data = None,
    ) -> Rows:
        """With a `Source` these are the real rows, which carry the `others`."""
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        table, target = self._learn_columns(X), vectors.numbers(y, "y")
        if (name := name_of(y)) is not None:
            self._target_name = name
        if target.ndim == 0:
            raise InputError("y must hold one value for each row, and is a single number.")
        if target.ndim == 2 and target.shape[1] == 1:
            target = column_or_1d(target, warn=True)
        if target.ndim == 2:
            raise InputError(
                f"y must hold one value for each row; its shape is {target.shape}. "
                "For several targets, use MultiTarget."
            )
        target = vectors.finite(target, "y", table.shape[0])
        rows = checked_rows(table, target, groups, y_std=y_std, time=time, censored=censored)
        rows = rows.real_apart(self._source_column)
        table, target = rows.X, rows.y
        if not len(rows):
            if not self._reads_inputs:
                raise InputError(
                    f"{type(self).__name__} learns from real rows alone, and there are none yet. "
                    "Use Surrogate by itself until there are."
                )
            remember(self, Training())
            return rows
        if rows.has_limits and not self._takes_censored:
            raise InputError(f"{type(self).__name__} cannot use censored results. Use {USERS}.")
        if rows.has_limits and len(np.unique(target[rows.exact()])) < 2:
            raise InputError("Nearly every result is censored. Two that differ must be measured.")
        if (measurable := measurable_range(target, rows.censored)) is not None:
            self._measurable = measurable
        warn_of_other_order(X, y=y, groups=groups, time=time, censored=censored)
        if self._blocks:
            self._blocks.require_informative()
            whole = whole_blocks(self._blocks.codes(table), rows.groups if rows.grouped else None)
            rows, table = (
                replace(rows, groups=whole, grouped=True),
                frames.select(table, self._labels()),
            )
        elif (
            not rows.grouped and time is None and (same := self._same_molecules(table)) is not None
        ):
            rows = replace(rows, groups=same, grouped=True)
        remember(self, Training.of(table, target, rows.time, self.inputs_))
        rows = rows.with_autocorrelation_time()
        if self._assumes_independence and rows.autocorrelation_time:
            warn(
                f"{type(self).__name__} takes its errors as independent, and these seem correlated "
                "in time. Use Surrogate, or wrap it in Recalibrated, and give time to that.",
                depth=1,
            )
        return rows

    def _same_molecules(self, table: Data) -> Index | None:
        """No split may fit a molecule in one spelling and test it in another."""
        if self.inputs_ is None or not self.inputs_.of_kind(Molecule):
            return None
        return self.inputs_.read(table).same_molecules()

    @overload
    def predict(self, X: Data, return_std: Literal[False] = False) -> Array: ...
    @overload
    def predict(self, X: Data, return_std: Literal[True]) -> tuple[Array, Array]: ...
    def predict(self, X: Data, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The means, shape (n,), and on request the standard deviations, noise included."""
        table = self._match_columns(X)
        if not return_std:
            return self._mean(table)
        prediction = self._distribution(table)
        return prediction.mean, prediction.std

    def _mean(self, table: Data) -> Array:
        return self._distribution(table).mean

    def _distribution(self, table: Data) -> Prediction:
        raise UnavailableError(f"{type(self).__name__} has no distribution, and so no std.")


class DistributionRegressor(Regressor):
    """A regressor with a whole distribution."""

    # Subclasses give `fit` and `_distribution`.

    def predict_dist(self, X: Data) -> Prediction:
        """The distribution of a new measurement at each row."""
        found = self._distribution(self._match_columns(X))
        if hasattr(self, "_measurable"):
            return replace(found, _measurable=self._measurable)
        return found

    def predict_interval(
        self, X: Data, level: float | None = None, *, side: Side = "both"
    ) -> Array:
        """Intervals for a new measurement, shape (n, 2). `level` is the coverage, 0.9 if None."""
        return self.predict_dist(X).interval(level, side=side)
