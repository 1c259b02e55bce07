"""What a model, or one inside it, has been told about the sources of its rows."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from halfwidth.core import names
from halfwidth.core.arrays import Data, Estimator, Mask
from halfwidth.core.errors import InputError
from halfwidth.data import frames
from halfwidth.data.declarations import declared_kinds
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.source import Source
from halfwidth.data.source_column import REAL, SourceColumn


def declared_sources(model: Estimator) -> dict[Any, Kind]:
    """Any `Source` among the `inputs` of the model or of those inside it, by its key as given.

    The model may also be several, in a mapping.
    """
    if isinstance(model, FrozenEstimator):
        return declared_sources(model.estimator)
    settings: Mapping[str, object] = {}
    if isinstance(model, Mapping):
        settings = model
    elif hasattr(model, "get_params") and not isinstance(model, type):
        settings = model.get_params()
    found: dict[Any, Kind] = {}
    for name, value in settings.items():
        if str(name).rpartition("__")[2] == "inputs" and isinstance(value, Mapping):
            found |= {key: kind for key, kind in value.items() if isinstance(kind, Source)}
        elif isinstance(model, Mapping) or isinstance(value, Mapping | FrozenEstimator):
            found |= declared_sources(value)
    return found


def sources_among(model: Estimator, columns: Sequence[str]) -> dict[str, Kind]:
    """The same by the column's full name, if it is among these."""
    present = {
        key: kind
        for key, kind in declared_sources(model).items()
        if isinstance(key, Integral) or names.matches(str(key), columns)
    }
    return declared_kinds(present, columns)


def source_column_of(model: Estimator, table: Data) -> SourceColumn | None:
    """The column of this table that the unfitted model will take for the source, if any."""
    return SourceColumn.learn(table, sources_among(model, frames.labels_of(table)))


def only_real(table: Data, source: SourceColumn | None, owner: str) -> Data:
    """The table without the source's column, for an `owner` that knows only real results."""
    columns = frames.column_names(table) or []
    if source is None or source.name not in columns:
        return table
    if not (is_real := source.is_real(table)).all():
        raise InputError(
            f'{owner} knows only the results of the real source, "{source.kind.real}", and row '
            f'{is_real.argmin()} of X is of another. Leave out the column "{source.name}" to ask '
            "about real runs."
        )
    return frames.select(table, [name for name in columns if name != source.name])


def informative_rows(model: Estimator, table: Data, source: SourceColumn | None) -> Mask:
    """The real rows, and those of the sources that this fitted model has not found unrelated."""
    if source is None:
        return np.ones(table.shape[0], dtype=bool)
    labels = getattr(model, "_related_sources", source.kind.others)
    related = [k for k, label in enumerate(source.kind.others, start=1) if label in labels]
    return np.isin(source.codes(table), [REAL, *related])
