"""What the conformal wrappers share: checked rows, and taking over a model fitted elsewhere."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from halfwidth.conformal.columns import listed
from halfwidth.conformal.rows import Rows, fitted_names
from halfwidth.core import frames
from halfwidth.core.arguments import check_level, check_share
from halfwidth.core.arrays import Data, Estimator
from halfwidth.core.errors import InputError
from halfwidth.core.findings import percent
from halfwidth.core.wrapper import Wrapper


class Conformal(Wrapper):
    def __sklearn_tags__(self) -> Any:
        """Every model that reads the inputs must take gaps or text, for the wrapper to."""
        tags = super().__sklearn_tags__()
        for part in (getattr(self, name, None) for name in ("embed", "difficulty")):
            if hasattr(part, "__sklearn_tags__") and not isinstance(part, type):
                for name in ("allow_nan", "string", "categorical", "sparse"):
                    both = all(getattr(t.input_tags, name) for t in (tags, get_tags(part)))
                    setattr(tags.input_tags, name, both)
        return tags

    def _rows(self, X: Data, y: Data, groups: Data) -> Rows:
        return Rows(*self._training_rows(X, y, groups), grouped=groups is not None)

    def _unseen_rows(
        self, model: Estimator, X: Data, y: Data, groups: Data, settings: Sequence[Any] = ()
    ) -> Rows:
        """Rows for a fitted model: its own columns, and any others that the `settings` read."""
        table = self._table(X)
        require_fitted(model)
        names, have = fitted_names(model), frames.column_names(table)
        if names is not None and have is not None:
            given = [setting for setting in settings if setting is not None]
            if any(callable(setting) or hasattr(setting, "fit") for setting in given):
                others = have
            else:
                others = [c for setting in given for c in listed(setting) if isinstance(c, str)]
            table = frames.select(table, list(dict.fromkeys([*names, *others])))
        return self._rows(table, y, groups)

    def _other_inputs(self, X: Data, name: str) -> Data:
        try:
            return self._in_training_order(X)
        except InputError as error:
            raise InputError(f"In {name}: {error}") from error

    def _in_training_order(self, X: Data) -> Data:
        """An array takes the training names, since a setting may point to a column by name."""
        table, names = super()._in_training_order(X), self._names()
        if names is None or not isinstance(table, np.ndarray):
            return table
        return pd.DataFrame(table, columns=names).infer_objects()


def require_fitted(model: Estimator) -> None:
    if hasattr(model, "__sklearn_tags__"):
        try:
            check_is_fitted(model)
        except NotFittedError as error:
            raise InputError(
                "calibrate needs a fitted estimator. Fit it first, or call fit instead."
            ) from error


def calibration_share(value: Any) -> float:
    return check_share(value, "calibration_size", "0.25")


def require_own_level(asked: float | None, own: float, owner: str) -> None:
    if asked is not None and abs(check_level(asked) - own) > 1e-12:
        raise InputError(
            f"This {owner} was fitted for a level of {percent(own)}, and cannot give "
            f"{percent(asked)}. Fit it again with level={asked}."
        )
