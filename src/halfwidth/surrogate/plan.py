"""How much work a fit does, by the size of the data."""

from dataclasses import dataclass

FEW_ROWS = 30
"""Up to here the Gaussian process averages over its settings."""
MANY_ROWS = 2000
"""From here the Gaussian process is sparse, and networks join the stack."""


@dataclass(frozen=True)
class Plan:
    """The sizes of one fit.

    Attributes:
        averaged, networks: Whether the GP averages over its settings, and networks are members.
        tuning_rows: How many rows choose the GP's settings.
        inducing: The inducing points of a sparse GP.
        trees, rounds: Of the extra trees, and of boosting.
        judged_rows: No further fold is run once this many rows have been held out.
        rehearsed_rows, rehearsed_columns: The sample that rehearses, and along how many columns.
    """

    averaged: bool
    networks: bool
    tuning_rows: int
    inducing: int
    trees: int
    rounds: int
    judged_rows: int
    rehearsed_rows: int
    rehearsed_columns: int

    @classmethod
    def of(cls, rows: int, quick: bool) -> "Plan":
        many = rows >= MANY_ROWS
        if quick:
            return cls(False, False, 250, 300, 30, 150, 1000, 600, 2)
        return cls(
            rows <= FEW_ROWS, many, 700, 800, 60, 600 if many else 250, 3000, MANY_ROWS - 1, 4
        )
