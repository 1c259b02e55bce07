"""Flags that travel together."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

Bounds: TypeAlias = tuple[float | None, float | None]


@dataclass(frozen=True)
class Roles:
    """What the columns are for, as it was typed."""

    target: str
    ignore: list[str]
    group_by: str | None
    group_except: list[str]
    x_std: list[str]
    y_std: str | None


@dataclass(frozen=True)
class FitOptions:
    holdouts: list[str]
    method: str | None
    compare: str | None
    level: float
    bounds: Bounds
    seed: int
    jobs: int
    scheduler: str | None
    out: Path


@dataclass(frozen=True)
class PredictOptions:
    level: float | None
    above: float | None
    below: float | None
    x_std: list[str]
    out: Path | None


@dataclass(frozen=True)
class CheckOptions:
    level: float | None
    by: list[str]
    group_by: str | None
    x_std: list[str]
    as_json: bool
    out: Path | None


@dataclass(frozen=True)
class Source:
    """Where the error bars of a check come from: columns, or a model."""

    mean: str | None
    std: str | None
    lower: str | None
    upper: str | None
    model: Path | None
