"""What every method is given, a model at uncertain inputs, and the moments that it returns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from halfwidth.core import vectors
from halfwidth.core.arrays import Array, Data, Index, chunks, floats
from halfwidth.core.errors import InputError, UnavailableError
from halfwidth.core.findings import figure
from halfwidth.data import frames
from halfwidth.data.input_errors import InputErrors
from halfwidth.data.kinds.base import Kind
from halfwidth.distributions.prediction import Prediction
from halfwidth.estimators import dispatch
from halfwidth.estimators.protocols import HasClosedForms, HasUndefinedRows


@dataclass(frozen=True)
class Moments:
    """The prediction's mean and the parts of its variance, for n rows and r uncertain inputs.

    `own` is the model's own variance as `own_variances` splits it, and `inputs` is what the inputs'
    error adds. `by_input`, of shape (n, r), is what each input's error would add alone. Only the
    full second-order expansion gives the `third` central moment.
    """

    mean: Array
    own: Array
    inputs: Array
    by_input: Array
    third: Array | None = None

    @property
    def variance(self) -> Array:
        return floats(self.own.sum(axis=1) + self.inputs)


@dataclass(frozen=True)
class Propagation:
    """A model or a function, the readings at which to evaluate it, and their errors."""

    model: Any
    table: Data
    errors: InputErrors
    has_distribution: bool

    def __len__(self) -> int:
        return int(self.table.shape[0])

    @property
    def is_function(self) -> bool:
        return not hasattr(self.model, "predict")

    @property
    def has_derivatives(self) -> bool:
        return isinstance(self.model, HasClosedForms) and self.model._is_differentiable()

    def take(self, rows: Index | slice) -> "Propagation":
        table = frames.take_rows(self.table, np.arange(len(self))[rows])
        return replace(self, table=table, errors=self.errors.take(rows))

    def in_chunks(self) -> Iterator["Propagation"]:
        """Up to 512 rows at a time, and fewer if many inputs are in error, to bound the memory."""
        for rows in chunks(len(self), max(len(self.errors.inputs), 8) ** 2, 1 << 15):
            yield self.take(rows)

    def by_errors(self) -> Iterator[tuple[Index, "Propagation"]]:
        """The rows that have errors in the same inputs, each set as a problem in just those.

        Draws depend on the number of inputs, which must not depend on the other rows of a call.
        """
        errors, in_error = self.errors, self.errors.std > 0
        if in_error.all():
            yield np.arange(len(self)), self
            return
        in_error[~in_error.any(axis=1), 0] = True
        patterns, codes = np.unique(in_error, axis=0, return_inverse=True)
        for code, used in enumerate(patterns):
            rows = np.flatnonzero(codes == code)
            unit = errors.correlation
            unit = None if unit is None else unit[np.ix_(rows, used, used)]
            own = InputErrors(
                np.compress(used, errors.inputs).tolist(), errors.std[rows][:, used], unit
            )
            yield rows, replace(self.take(rows), errors=own)

    @cached_property
    def matrix(self) -> Array:
        return frames.numeric_matrix(self.table)

    @cached_property
    def _kinds(self) -> list[Kind]:
        return frames.kinds_by_name(self.table, dispatch.inputs_of(self.model))

    @cached_property
    def readings(self) -> Array:
        """The columns that are in error, (n, r)."""
        labels, columns = frames.labels_of(self.table), frames.columns(self.table, self._kinds)
        for j in self.errors.inputs:
            if not self._kinds[j].is_numeric:
                raise InputError(f'"{labels[j]}" holds text, which cannot have an error.')
        return np.column_stack([columns[j] for j in self.errors.inputs])

    def predict(self, offsets: Array | None = None) -> Prediction:
        """Predict at the readings, or at k shifted copies of each in turn: `offsets` (n, k, r)."""
        if not self.has_distribution:
            exact = 0.0 if self.is_function else None
            std = None if self.is_function else 0.0
            return Prediction.normal(self.mean(offsets), std, noise_var=exact, model_var=exact)
        return dispatch.predict_dist(self.model, self.moved(offsets))

    def mean(self, offsets: Array | None = None) -> Array:
        table = self.moved(offsets)
        if not self.is_function:
            return dispatch.predict_mean(self.model, table)
        values = vectors.numbers(self.model(floats(table).copy()), "The function's result")
        if values.shape not in ((len(table),), (len(table), 1)):
            raise InputError(
                f"The function must map an array (m, d) to (m,); for {table.shape} it gave "
                f"{values.shape}."
            )
        if not (good := np.isfinite(values.ravel())).all():
            raise InputError(
                f"The function is not finite at {table[good.argmin()].tolist()}. It must be "
                "defined wherever the inputs' error can lead."
            )
        return values.ravel()

    def moved(self, offsets: Array | None) -> Data:
        if offsets is None:
            return self.table
        table = self._shifted(offsets)
        if (
            isinstance(self.model, HasUndefinedRows)
            and not (good := self.model._is_defined(table)).all()
        ):
            row, shift = divmod(int(good.argmin()), offsets.shape[1])
            labels, values = (
                frames.labels_of(self.table),
                (self.readings[:, None] + offsets)[row, shift],
            )
            each = zip(self.errors.inputs, self.readings[row], values, strict=True)
            said = " and ".join(
                f'"{labels[j]}" from {figure(a)} to {figure(b)}' for j, a, b in each
            )
            raise InputError(
                f"The inputs' error can take {said}, where the model's equation is undefined. It "
                "must be defined wherever that error can lead."
            )
        return table

    def _shifted(self, offsets: Array) -> Data:
        values = (self.readings[:, None] + offsets).reshape(-1, offsets.shape[-1])
        rows, inputs = np.repeat(np.arange(len(self)), offsets.shape[1]), self.errors.inputs
        if isinstance(self.table, np.ndarray):
            moved = self.table[rows].astype(np.result_type(self.table, float))
            moved[:, inputs] = values
            return moved
        is_pandas = isinstance(self.table, pd.DataFrame)
        frame = self.table if is_pandas else self.table.to_pandas()
        frame = frame.iloc[rows].reset_index(drop=True)
        for k, j in enumerate(inputs):
            frame.isetitem(j, self._kinds[j].cells(values[:, k], frame.iloc[:, j]))
        return frame if is_pandas else type(self.table)(frame)


def own_variances(prediction: Prediction) -> Array:
    """The noise and model variances, shape (n, 2). Variance of unknown origin counts as noise."""
    total = prediction.std**2
    if not np.isfinite(total).all():
        raise UnavailableError("This model's variance is infinite, so no input error can widen it.")
    model = np.zeros_like(total) if prediction.model_var is None else prediction.model_var
    noise = np.maximum(total - model, 0) if prediction.noise_var is None else prediction.noise_var
    return np.column_stack([noise, model])
