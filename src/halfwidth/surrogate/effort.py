"""How much work a fit does. These are judgements of what it may cost: see benchmarks/scale.py."""

from dataclasses import dataclass

FEW_ROWS = 30
"""Up to this many rows, the Gaussian process averages over its hyperparameters."""
MANY_ROWS = 2000
"""From this many rows, the Gaussian process is sparse and networks join the stack."""


@dataclass(frozen=True)
class Effort:
    """The defaults are those of `quick=True`.

    Attributes:
        averaged, networks: Whether the GP is averaged, and whether networks are a member.
        tuning_rows: How many rows choose the GP's hyperparameters.
        inducing: The number of inducing points of a sparse GP.
        trees, rounds: The number of extra trees, and of rounds of boosting.
        held_out_rows: No further fold is run once this many rows have been held out.
        rehearsed_rows, rehearsed_columns: The most rows and columns that rehearse extrapolation.
    """

    averaged: bool = False
    networks: bool = False
    tuning_rows: int = 250
    inducing: int = 300
    trees: int = 30
    rounds: int = 150
    held_out_rows: int = 1000
    rehearsed_rows: int = 600
    rehearsed_columns: int = 2

    @classmethod
    def of(cls, rows: int, quick: bool) -> "Effort":
        if quick:
            return cls()
        return cls(
            averaged=rows <= FEW_ROWS,
            networks=rows >= MANY_ROWS,
            tuning_rows=700,
            inducing=800,
            trees=60,
            rounds=600 if rows >= MANY_ROWS else 250,
            held_out_rows=3000,
            rehearsed_rows=MANY_ROWS - 1,
            rehearsed_columns=4,
        )
