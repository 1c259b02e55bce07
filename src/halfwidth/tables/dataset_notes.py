"""What a user is told about the rows and columns that were read."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.arrays import Array, Index
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding, counted, quoted
from halfwidth.core.messages import argument, joined
from halfwidth.data import splits
from halfwidth.data.inputs import Described, Inputs
from halfwidth.data.kinds.base import Kind
from halfwidth.data.kinds.category import Category
from halfwidth.data.kinds.molecule import Molecule
from halfwidth.data.kinds.number import Number
from halfwidth.data.times import are_dates, checked_times, time_text
from halfwidth.domain.properties import find_properties
from halfwidth.tables import codes
from halfwidth.tables.results import Results
from halfwidth.tables.roles import identifiers
from halfwidth.tables.roles.role import Roles
from halfwidth.tables.table import Table

# Judgements: the failed runs and the inputs that one sentence lists.
_MOST_RUNS, _MOST_INPUTS = 10, 100


def on_table(table: Table) -> list[Finding]:
    typed = table.as_typed
    size = f"Read {counted(len(typed), 'row')} and {len(typed.names)} columns."
    numbers = {"rows": len(typed), "columns": len(typed.names)}
    return [Finding("table_size", size, "note", numbers), *table.findings]


def no_inputs_left(refusal: str, findings: Sequence[Finding]) -> InputError:
    """The error has to say where the columns went, since there will be no result to say it."""
    return InputError(joined(" ", [refusal, *(finding.text for finding in findings)]))


def on_results(table: Table, target: str, results: Results, *, several: bool) -> Iterator[Finding]:
    # A result that has no replicates is not lacking in the further rows of its run.
    runs = np.ones(len(table), dtype=bool)
    if target not in table.replicates:
        runs = np.diff(table.runs(), prepend=-1) > 0
    if count := int((np.isnan(results.values) & ~results.failed & runs).sum()):
        what = f'"{target}", for that target only' if several else "target"
        message = f"Left out {counted(count, 'row')} with no {what}."
        yield Finding("no_result", message, "note", {"rows": count}, column=target)
    if count := int(results.failed.sum()):
        places = table.places(results.failed)
        lines = "; ".join(dict.fromkeys(map(places.of, range(min(count, _MOST_RUNS)))))
        if count > _MOST_RUNS:
            lines += " and more"
        what = "failed replicate" if target in table.replicates else "failed run"
        message = f'Left out {counted(count, what)} of "{target}": {lines}.'
        yield Finding("failed_runs", message, "note", {"rows": count}, column=target)
    yield from on_limits(target, results)


def on_limits(target: str, results: Results) -> Iterator[Finding]:
    for side, word in ((-1, "below"), (1, "above")):
        if count := int((results.sides == side).sum()):
            message = f'Took {counted(count, "result")} of "{target}" as lying {word} a limit.'
            yield Finding("censored_results", message, "note", {"rows": count}, column=target)


def on_inputs(table: Table, X: pd.DataFrame, inputs: Inputs) -> Finding:
    parts = []
    for name, stem in zip(X.columns[:_MOST_INPUTS], names.short(list(X.columns)), strict=False):
        details = []
        if isinstance(kind := inputs[name], Molecule):
            details.append(kind.show_range())
        elif table.kind(name) == "text":
            details.append(f"text, {counted(X[name].nunique(), 'value')}")
        if gaps := X[name].isna().sum():
            details.append(f"{gaps:,} empty")
        parts.append(f"{stem} ({'; '.join(details)})" if details else stem)
    more = f" and {X.shape[1] - len(parts)} more" if X.shape[1] > len(parts) else ""
    return Finding("inputs", f"Inputs: {', '.join(parts)}{more}.", "note")


def on_sources(roles: Roles, X: pd.DataFrame) -> Iterator[Finding]:
    for name, kind in roles.source.items():
        counts = X[name].value_counts(sort=False)
        others = counts[(counts > 0) & (counts.index != kind.real)]
        message = f'Sources in "{name}": {counted(counts[kind.real], "real row")} of "{kind.real}"'
        if others.empty:
            yield Finding("sources", message + ", and no other.", "note", column=name)
            continue
        listed = ", ".join(f'{count:,} of "{label}"' for label, count in others.items())
        message += f", and {listed}. Only the real rows test and calibrate the model."
        yield Finding("sources", message, "note", column=name)


def on_scales(inputs: Inputs) -> Iterator[Finding]:
    """The inputs that are taken by decades, and those that are taken as whole numbers."""
    stems = dict(zip(inputs.names, names.short(inputs.names), strict=True))
    numbers = {stems[name]: kind for name, kind in inputs.of_kind(Number).items()}
    if declared := [n for n, kind in numbers.items() if kind.log and kind.is_declared("log")]:
        yield Finding("log_scale", f"On a log scale: {quoted(declared)}.", "note")
    if found := [n for n, kind in numbers.items() if kind.log and not kind.is_declared("log")]:
        message = f"Searched and drawn by decades, which the values span: {quoted(found)}."
        cure = "To overrule that, give " + argument("linear", found[0]) + "."
        yield Finding("log_scale", message, "note", cure=cure)
    if whole := [name for name, kind in numbers.items() if kind.whole]:
        yield Finding(
            "whole_numbers", f"Recipes will keep to whole numbers in {quoted(whole)}.", "note"
        )


def on_descriptors(inputs: Mapping[str, Kind]) -> Iterator[Finding]:
    for name, kind in inputs.items():
        if isinstance(kind, Category) and (own := kind.descriptors) is not None:
            message = f'"{name}" has {len(own.levels):,} values described by {quoted(own.names)}.'
            yield Finding("descriptors", message, "note", column=name)


def on_properties(table: Described) -> Iterator[Finding]:
    """The columns that a category determines."""
    if found := find_properties(table):
        said = "; ".join(own.describe(names.short(table.inputs.names)) for own in found)
        yield Finding("properties", f"In these rows, and so in every recipe, {said}.", "note")


def on_odd_values(table: Table, X: pd.DataFrame, y: dict[str, Array]) -> Iterator[Finding]:
    """Values that are probably no measurements, though only the user can know."""
    for name, column in X.items():
        if (kind := table.kind(name)) == "text":
            yield from _on_spellings(name, column)
        elif kind == "number":
            if len(column) and column.iloc[0] in (0, 1) and identifiers.counts_up(column):
                cure = "If it only numbers the rows, give " + argument("ignore", name)
                message = f'"{name}" counts up by one.'
                yield Finding("possible_counter", message, "note", cure=cure, column=name)
            yield from _on_codes(name, column.to_numpy())
    for target, values in y.items():
        yield from _on_codes(target, values)


def _on_codes(name: str, values: Array) -> Iterator[Finding]:
    if (code := codes.possible_code(values[~np.isnan(values)])) is not None:
        message = f'"{name}" holds {code:g}, unlike its other values.'
        cure = "If a gap, give " + argument("na", f"{code:g}")
        yield Finding("possible_gap_code", message, "note", cure=cure, column=name)


def _on_spellings(name: str, column: pd.Series) -> Iterator[Finding]:
    labels = pd.Series(column.dropna().unique(), dtype=str)
    keys = labels.str.casefold().str.rstrip(".,;:")
    if (twice := keys.duplicated(keep=False)).any():
        alike = labels[keys == keys[twice].iloc[0]].tolist()
        message = f'"{name}" has {quoted(alike)} as different values.'
        cure = "If one, spell them alike."
        yield Finding("near_spellings", message, "note", cure=cure, column=name)


def on_errors(roles: Roles, target: str) -> Iterator[Finding]:
    given = list(roles.declared.x_std)
    if (size := roles.about[target].y_std) is not None:
        given.append(f"{target}={size}")
    if given:
        yield Finding("standard_errors", f"Standard errors: {', '.join(given)}.", "note")


def on_time(roles: Roles, time: pd.Series | None) -> Iterator[Finding]:
    if time is None:
        return
    message = "Time: the order of the rows."
    if roles.time is not None:
        ends = checked_times(time.agg(["min", "max"]), 2)
        first, last = (time_text(end, dated=are_dates(time)) for end in ends)
        use = "It is an input too" if roles.declared.time_as_input else "It is no input"
        message = f'Time: "{roles.time}", from {first} to {last}. {use}.'
    yield Finding("time", message, "note", column=roles.time)


def on_groups(roles: Roles, keys: Sequence[str], X: pd.DataFrame, groups: Index) -> Finding:
    count = splits.count_groups(groups)
    if roles.blocks and (roles.group is not None or {*keys} & {*roles.blocks}):
        message = (
            f"Blocks: {quoted(list(roles.blocks))}. Tests keep them whole, in {count:,} groups."
        )
        if not {*roles.blocks} & {*X}:
            message += " The model is not given them."
        return Finding("groups", message, "note", {"groups": count})
    if roles.group is not None:
        rule = f'the same "{roles.group}"'
    elif not keys:
        rule = "the same inputs and time"
    elif loose := [name for name in X if name not in keys]:
        rule = f"the same inputs but for {quoted(names.short(loose))}"
    elif count < len(X.drop_duplicates()):
        rule = "nearly the same inputs"
    else:
        rule = "the same inputs"
    if count < len(groups):
        message = f"Groups: {count:,}, each of rows with {rule}."
    else:
        message = f"Groups: each row is its own, since no two have {rule}."
    if roles.blocks:
        message += " There are too few blocks to hold one out, so nothing tests a new block."
    return Finding("groups", message, "note", {"groups": count})
