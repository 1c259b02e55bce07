"""A formula as a function of rows and of one vector of constants."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from halfwidth.core.arrays import Array, Index, floats
from halfwidth.core.errors import InputError
from halfwidth.core.findings import quoted
from halfwidth.core.formulas.derivatives import Slopes, differentiate, is_linear_in
from halfwidth.core.formulas.evaluation import Values, evaluate
from halfwidth.core.formulas.tree import (
    ZERO,
    Comparison,
    Expression,
    Name,
    Node,
    Text,
    names_in,
    rewritten,
)
from halfwidth.data.inputs import Described
from halfwidth.equations.formula import Formula


@dataclass(frozen=True, eq=False)
class Cases:
    """Some rows, as a formula reads them.

    Attributes:
        numbers: Each column that it uses. `state == "treated"` is a column of 0 and 1.
        shares: For each constant, the share that each row has of each of its values: (n, values).
            That is 1 for the row's own category. A new category has their average.
    """

    count: int
    numbers: dict[Name, Array]
    shares: dict[Name, Array]

    def take(self, rows: Index) -> "Cases":
        numbers = {name: own[rows] for name, own in self.numbers.items()}
        return Cases(len(rows), numbers, {name: own[rows] for name, own in self.shares.items()})


@dataclass(frozen=True, eq=False)
class Law:
    """`levels` has the categories of each column in the formula's square brackets.

    `theta` holds the constants in the order of `labels`, on its last axis. It may have a leading
    axis of candidates, and then so do the results.
    """

    formula: Formula
    levels: dict[str, list[str]]

    @classmethod
    def learn(cls, formula: Formula, table: Described) -> "Law":
        columns = dict(zip(table.inputs.names, table.columns, strict=True))
        levels = {
            own: sorted(pd.Series(columns[own]).dropna().unique()) for own in formula.per.values()
        }
        law = cls(formula, levels)
        for name in law._column_names:
            _require_readable(name, table)
        return law

    @cached_property
    def expression(self) -> Expression:
        """The formula's, with a name of its own for each comparison with a category."""

        def indicator(node: Node) -> Node | None:
            match node:
                case Comparison(Name(column), sign, Text(level)):
                    marks = Name(column, ((column, level),))
                    return Comparison(marks, "!=" if sign == "==" else "==", ZERO)
            return None

        return rewritten(self.formula.expression, indicator)

    @cached_property
    def _column_names(self) -> list[Name]:
        return [name for name in names_in(self.expression) if name not in self.places]

    @cached_property
    def places(self) -> dict[Name, slice]:
        """Where each constant's values stand in `theta`."""
        found, start = {}, 0
        for constant in self.formula.constants:
            column = self.formula.per.get(constant)
            count = 1 if column is None else len(self.levels[column])
            found[Name(constant)], start = slice(start, start + count), start + count
        return found

    @cached_property
    def labels(self) -> list[str]:
        found = []
        for constant in self.formula.constants:
            if (column := self.formula.per.get(constant)) is None:
                found.append(constant)
            else:
                found += [f"{constant}[{column}={level}]" for level in self.levels[column]]
        return found

    def linear(self, among: Collection[Name]) -> list[Name]:
        """As many of these constants as can be solved for at once, once the others are known."""
        found = list[Name]()
        for name in among:
            if is_linear_in(self.expression, [*found, name]):
                found.append(name)
        return found

    def read(self, table: Described) -> Cases:
        columns = dict(zip(table.inputs.names, table.columns, strict=True))
        numbers = {}
        for name in self._column_names:
            column = columns[name.typed]
            if name.at:
                level = table.inputs[name.typed].typed(name.at[0][1], "The equation")
                column = np.where(pd.isna(column), np.nan, column == level)
            numbers[name] = floats(column)
        shares = {name: np.ones((table.n_rows, 1)) for name in self.places}
        for constant, own in self.formula.per.items():
            found = floats(columns[own][:, None] == np.array(self.levels[own], dtype=object))
            found[~found.any(axis=1)] = 1 / found.shape[1]
            shares[Name(constant)] = found
        return Cases(table.n_rows, numbers, shares)

    def lookup(self, theta: Array, cases: Cases) -> Values:
        """The value of each name, for `evaluate`."""
        values = dict(cases.numbers)
        for name, places in self.places.items():
            own, shares = theta[..., places], cases.shares[name]
            values[name] = own if shares.shape[1] == 1 else own @ shares.T
        return values.__getitem__

    def value(self, theta: Array, cases: Cases) -> Array:
        """Not finite where the formula is undefined."""
        found = evaluate(self.expression, self.lookup(theta, cases))
        return floats(found + np.zeros((*theta.shape[:-1], cases.count)))

    def slopes(self, theta: Array, cases: Cases, by: Collection[Name]) -> tuple[Array, Slopes]:
        """The value, and the derivatives by any of its names, each in the value's shape."""
        value, slopes = differentiate(self.expression, self.lookup(theta, cases), by)
        zeros = np.zeros((*theta.shape[:-1], cases.count))
        return value + zeros, {name: slopes.get(name, 0.0) + zeros for name in by}

    def jacobian(
        self, theta: Array, cases: Cases, by: Collection[Name] | None = None
    ) -> tuple[Array, Array]:
        """The value, and its derivatives by the values of these constants: (..., n, values)."""
        value, slopes = self.slopes(theta, cases, self.places if by is None else by)
        with np.errstate(invalid="ignore"):
            parts = [slope[..., None] * cases.shares[name] for name, slope in slopes.items()]
        return value, np.concatenate([np.empty((*value.shape, 0)), *parts], axis=-1)


def _require_readable(name: Name, table: Described) -> None:
    column = name.typed
    if column not in table.inputs.names:
        raise InputError(f'The equation compares "{column}" with a category, but it is no column.')
    kind = table.inputs[column]
    if name.at:
        level = kind.typed(name.at[0][1], f'The equation\'s "{column}"')
        if level not in (levels := getattr(kind, "possible_levels", [level])):
            raise InputError(
                f'The equation has the category "{level}", but "{column}" holds {quoted(levels)}.'
            )
    elif not kind.is_numeric:
        raise InputError(
            f'The equation takes "{column}" as a number, but it holds categories. For a constant '
            f"with a value for each of them, write it like top[{column}]."
        )
