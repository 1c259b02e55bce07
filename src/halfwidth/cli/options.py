"""Flags that travel together."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Reading:
    sheet: str | None
    encoding: str | None
    na: list[str]
    decimal: str | None


@dataclass(frozen=True)
class Grouping:
    by: str | None
    excepting: list[str]


@dataclass(frozen=True)
class FitOptions:
    holdouts: list[str]
    method: str
    compare: str | None
    level: float
    seed: int
    jobs: int
    out: Path


@dataclass(frozen=True)
class Source:
    """Where the error bars of a check come from: columns, or a model."""

    mean: str | None
    std: str | None
    lower: str | None
    upper: str | None
    model: Path | None
