"""The runs that could be done next. Ranges and a list of candidates answer the same questions."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Mask
from halfwidth.design.campaign.scaling import Scaling


class Options(Protocol):
    """An option is a row of numbers, whose meaning only `frame` knows.

    Attributes:
        outline: A few hundred rows of inputs that span the space, with every category.
        past: The runs so far, with the columns that `frame` gives.
        past_keys: The `Scaling.keys` of those runs.
        allows_past: Which of them lie in today's space, or nearly.
        apart: Two runs are the same unless some input differs by more than this share of its range.
        is_listed: Whether `starts` gives every option, so that there is nothing `near` to find.
        per_batch: The inputs that the runs of one batch share.
        notes: What to tell the user about the space.
    """

    outline: pd.DataFrame
    scaling: Scaling
    past: pd.DataFrame
    past_keys: pd.Index
    allows_past: Mask
    apart: float
    is_listed: bool
    per_batch: list[str]
    notes: list[str]

    def frame(self, options: Array) -> pd.DataFrame: ...

    def settings(self, options: Array) -> pd.Index:
        """For each option a key, which is the same for those that can be in one batch."""
        ...

    def spread(self, count: int, rng: np.random.Generator, beside: Array | None = None) -> Array:
        """About `count` options that have not been run, from all over the space.

        If one option is given as `beside`, they are it and others that can be in its batch.
        """
        ...

    def brought_beside(self, option: Array, others: Array, rng: np.random.Generator) -> Array:
        """Options that can be in the batch of this one, each as like one of `others` as it can."""
        ...

    def starts(self, good: pd.DataFrame, count: int, rng: np.random.Generator) -> Array:
        """Options to search from: all there are, or about `count`, some near `good` runs."""
        ...

    def near(self, families: Sequence[Array], count: int, rng: np.random.Generator) -> Array:
        """Some families of good options, and about `count` new ones around them."""
        ...

    def keep_to(self, allows: Callable[[pd.DataFrame], Mask]) -> None:
        """From now on, offer only the options whose rows pass this test."""
        ...

    def repeatable(self) -> Mask:
        """Which past runs could be done again exactly as they were."""
        ...
