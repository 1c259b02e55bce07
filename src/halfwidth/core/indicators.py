"""Text as 0/1 columns, in front of a model that takes numbers only."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from halfwidth.core import frames
from halfwidth.core.arrays import Data, Estimator
from halfwidth.core.base import Fittable
from halfwidth.core.encoding import MOST_CATEGORIES


@dataclass(eq=False, repr=False)
class Indicators(TransformerMixin, Fittable):  # type: ignore[misc]
    """A column "name=category" for each category but the commonest, and one for all rare ones.

    A category that was never seen gets the average of the training rows. Gaps stay gaps.
    """

    _keeps_numbers = True
    _fitted = ("_shares",)

    def fit(self, X: Data, y: Data = None) -> Self:
        table = frames.columns(self._learn_columns(X))
        # For each input that holds text, the share of the rows in each category, commonest first.
        self._shares: list[dict[str, float] | None] = [
            None
            if c.dtype != object
            else pd.Series(c)
            .value_counts(normalize=True)
            .sort_index()
            .sort_values(ascending=False, kind="stable")
            .to_dict()
            for c in table
        ]
        return self

    def transform(self, X: Data) -> pd.DataFrame:
        table = frames.columns(self._match_columns(X), [s is not None for s in self._shares])
        found: dict[str, Any] = {}
        for name, column, shares in zip(self._labels(), table, self._shares, strict=True):
            if shares is None:
                found[name] = column
                continue
            labels, cells = list(shares), pd.Series(column)
            groups = {label: [label] for label in labels[1:MOST_CATEGORIES]}
            groups |= {"(rare)": labels[MOST_CATEGORIES:]} if labels[MOST_CATEGORIES:] else {}
            for label, members in groups.items():
                own = np.where(
                    cells.isin(labels), cells.isin(members), sum(map(shares.__getitem__, members))
                )
                found[f"{name}={label}"] = np.where(cells.isna(), np.nan, own)
        return pd.DataFrame(found)


def taking_text(model: Estimator, X: pd.DataFrame) -> Estimator:
    """The model as it is, unless it has to be given indicators for the text in X."""
    if get_tags(model).input_tags.string or all(dtype.kind != "O" for dtype in X.dtypes):
        return model
    return Pipeline([("text", Indicators()), ("model", model)])
