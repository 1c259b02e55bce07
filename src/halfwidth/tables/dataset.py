"""A table's rows as the models take them, once each column has its role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from halfwidth.core import names
from halfwidth.core.arrays import Array, Index, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.core.messages import argument
from halfwidth.data import frames, splits
from halfwidth.data.blocks import Blocks, whole_blocks
from halfwidth.data.declarations import without_blocks
from halfwidth.data.frames import Column
from halfwidth.data.inputs import Described
from halfwidth.data.kinds.base import Kind
from halfwidth.data.outcomes import as_booleans, require_both
from halfwidth.data.rows import Rows, checked_rows
from halfwidth.data.source_column import SourceColumn, are_real
from halfwidth.data.times import checked_times
from halfwidth.tables import dataset_notes, standard_errors, survey, time_column
from halfwidth.tables.groups import any_column, groups_as_in_fit, groups_by
from halfwidth.tables.reading import Reading
from halfwidth.tables.replicates import stacked
from halfwidth.tables.results import Results
from halfwidth.tables.roles.blocks import training_labels
from halfwidth.tables.roles.declared import Declared
from halfwidth.tables.roles.declared_kinds import kinds_of, require_as_declared
from halfwidth.tables.roles.pass_fail import attempted_runs, pass_fail_targets
from halfwidth.tables.roles.planned import PlannedSheet
from halfwidth.tables.roles.role import Role, Roles
from halfwidth.tables.roles.settle import settle
from halfwidth.tables.roles.source import source_labels
from halfwidth.tables.sources import Source
from halfwidth.tables.table import Table
from halfwidth.tables.target_rows import TargetRows


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The rows that have a result for at least one target. There may be just one target.

    It keeps none of the table's cells, which take several times the memory of its rows.

    Attributes:
        y: A column for each target, with NaN where a row lacks it. A pass or a fail is a boolean.
        group_columns: Rows that agree in these form a group. If there are none, those do that
            agree in every input and in time.
        x_std, y_std: Known standard errors. `y_std` is by target, with 0 where a row lacks it.
        censored: For each target with limits among its results: −1 below a limit, 1 above, else 0.
        inputs: The kinds that were declared, the blocks and the source, for a model's `inputs`.
            The columns of the last two end X.
        parts: Each target's own rows, which are taken from these.
        attempts: The real runs and those that failed, whose y is 0; or None if none did.
        _times: `time` as it was read, which may be dates.
    """

    X: pd.DataFrame
    y: pd.DataFrame
    groups: Index
    group_columns: list[str]
    missing_codes: list[str]
    x_std: Array | None
    y_std: dict[str, Array] | None
    censored: dict[str, Array]
    time: Array | None
    _times: pd.Series | None
    inputs: dict[str, Kind]
    parts: list[TargetRows] = field(default_factory=list)
    attempts: Rows | None = None

    @classmethod
    def of(cls, roles: Roles, *, with_inferred_blocks: bool = True) -> "Dataset":
        """Without them, such blocks are only kept whole by the `groups`."""
        table, declared, results = roles.table, roles.declared, _checked_results(roles)
        X, y = roles.inputs(), pd.DataFrame({t: own.values for t, own in results.items()})
        if not X.shape[1]:
            refusal = f"{table.source} has no column left to use as an input."
            findings = [*dataset_notes.on_table(table), *roles.findings]
            raise dataset_notes.no_inputs_left(refusal, findings)
        kinds = kinds_of(roles, list(X))
        require_as_declared(table, kinds)
        for name in (name for name, kind in kinds.items() if kind.is_described):
            X[name] = pd.Series(table.text(name), dtype="category")
        if (planned := PlannedSheet.of(table)) is not None:
            kinds = planned.with_whole_numbers(kinds, list(X))
        rows = y.notna().any(axis=1).to_numpy()
        x_std, y_std = _standard_errors(roles, X, y, rows)
        X, y = X[rows].reset_index(drop=True), y[rows].reset_index(drop=True)
        real = roles.is_real[rows]
        times = None if declared.time is None else _times(roles, rows)
        keys = _group_columns(roles, list(X))
        if roles.group is None:
            when = None if times is None else times[real]
            groups = groups_as_in_fit(table, X[real], keys, rows & roles.is_real, when, kinds)
        else:
            groups = groups_by(table, roles.group, rows & roles.is_real)
        inputs: dict[str, Kind] = dict(kinds)
        labelled = _with_labels(roles, X, rows)
        of_real_rows = labelled[real]
        if blocks := _usable_blocks(roles, of_real_rows):
            is_stated = roles.group is not None or declared.group_except
            of_blocks = whole_blocks(blocks.codes(of_real_rows), groups if is_stated else None)
            # Without one of two blocks no model of them can be fitted, so runs are held out then.
            if splits.count_groups(of_blocks) > 2:
                groups, keys = of_blocks, keys if roles.group else roles.having(Role.BLOCK)[:1]
            if with_inferred_blocks or declared.block:
                X, inputs = labelled, inputs | dict(roles.blocks)
        for name, labels in source_labels(roles).items():
            X = X.assign(**{name: labels[rows].reset_index(drop=True)})
            groups, inputs = _with_other_sources(groups, X, real), inputs | dict(roles.source)
        if x_std is not None:
            x_std = np.pad(x_std, [(0, 0), (0, X.shape[1] - x_std.shape[1])])
        censored = {target: own.sides[rows] for target, own in results.items() if own.sides.any()}
        time = None if times is None else checked_times(times, len(X))
        whole = cls(
            X, y, groups, keys, table.missing_codes, x_std, y_std, censored, time, times, inputs
        )
        pass_fail = pass_fail_targets(roles)
        parts = [_part(whole, roles, target, pass_fail.get(target)) for target in results]
        for target in pass_fail:
            require_both(results[target].values, target)
            y[target] = as_booleans(y[target].to_numpy())
        return replace(whole, parts=parts, attempts=attempted_runs(roles, keys, list(X)))

    @property
    def findings(self) -> list[Finding]:
        """What was read, left out and used. What the targets share is said once."""
        return list({f.text: f for part in self.parts for f in part.findings}.values())

    @property
    def is_real(self) -> Mask:
        return are_real(self.X, SourceColumn.learn(self.X, self.inputs))

    @property
    def notes(self) -> list[str]:
        return [finding.text for finding in self.findings]


def _times(roles: Roles, rows: Mask) -> pd.Series:
    """A simulator's rows need no time. They count as known from the first real row on."""
    times = time_column.read(roles.table, roles.time, rows & roles.is_real)
    return times.where(roles.is_real, times[rows & roles.is_real].min())[rows]


def _with_other_sources(of_real: Index, X: pd.DataFrame, real: Mask) -> Index:
    """The groups of all the rows. Those of other sources are in no group with a real one."""
    groups = np.empty(len(X), dtype=np.intp)
    groups[real] = of_real
    if not real.all():
        groups[~real] = of_real.max() + 1 + splits.identical_rows(frames.columns(X[~real]))
    return groups


def _with_labels(roles: Roles, X: pd.DataFrame, rows: Mask) -> pd.DataFrame:
    labels = {name: training_labels(roles.table, name)[rows] for name in roles.having(Role.BLOCK)}
    return X.assign(**{name: own.reset_index(drop=True) for name, own in labels.items()})


def _usable_blocks(roles: Roles, labelled: pd.DataFrame) -> Blocks | None:
    """A recognised block may have results from one level so far. A declared one is refused."""
    blocks = Blocks.learn(labelled, roles.blocks)
    try:
        blocks.require_informative()
    except InputError:
        if roles.declared.block:
            raise
        return None
    return blocks or None


def read_with_roles(
    sources: Source | Sequence[Source],
    how: Reading,
    declared: Declared,
    *,
    with_inferred_blocks: bool = True,
) -> tuple[Dataset, Roles]:
    table = stacked(Table.read(sources, how), how.replicates)
    with survey.whole_sheet(table, declared):
        roles = settle(table, declared, only_to_fit=True)
        return Dataset.of(roles, with_inferred_blocks=with_inferred_blocks), roles


def holdout_columns(
    roles: Roles, X: pd.DataFrame, targets: Sequence[str], kinds: Mapping[str, Kind]
) -> dict[str, Column]:
    """What a hold-out may name: the inputs X and the unused columns, in the rows with a target."""
    table, results = roles.table, roles.results()
    kept = ~np.all([np.isnan(results[target].values) for target in targets], axis=0)
    unused = (name for name in table.names if name not in (*X, *targets))
    known = frames.kinds_by_name(X, without_blocks(kinds))
    inputs = dict(zip(X, frames.columns(X, known), strict=True))
    columns = inputs | {name: any_column(table, name)[kept] for name in unused}
    return {name: column for name, column in columns.items() if name not in roles.source}


def _part(whole: Dataset, roles: Roles, target: str, pass_fail: Finding | None) -> TargetRows:
    table, results = roles.table, roles.results()[target]
    in_table, own = ~np.isnan(results.values), whole.y[target].notna().to_numpy()
    X, y, groups = whole.X[own].reset_index(drop=True), results.values[in_table], whole.groups[own]
    if roles.group is None:
        groups = pd.factorize(groups)[0]  # As they first appear, like those of a table alone.
    times = None if whole._times is None else whole._times[own]
    x_std = None if whole.x_std is None else whole.x_std[own]
    y_std = whole.y_std[target][own] if whole.y_std and target in whole.y_std else None
    proper = X.drop(columns=[*roles.blocks, *roles.source], errors="ignore")
    real = roles.is_real[in_table]
    described = Described.learn(X, whole.inputs)
    findings = [
        *dataset_notes.on_table(table),
        *dataset_notes.on_results(table, target, results, several=whole.y.shape[1] > 1),
        *roles.findings,
        Finding("target", f'Target: "{target}".', "note", column=target),
        *filter(None, [pass_fail]),
        dataset_notes.on_inputs(table, proper, described.inputs),
        *dataset_notes.on_sources(roles, X),
        *dataset_notes.on_scales(described.inputs),
        *dataset_notes.on_properties(described),
        *dataset_notes.on_descriptors(described.inputs),
        *dataset_notes.on_odd_values(table, proper.drop(columns=roles.molecules), {target: y}),
        *dataset_notes.on_errors(roles, target),
        *dataset_notes.on_time(roles, times),
        dataset_notes.on_groups(
            roles, whole.group_columns, X[real].drop(columns=list(roles.source)), groups[real]
        ),
    ]
    stacks = [f"{name}={','.join(columns)}" for name, columns in table.replicates.items()]
    return TargetRows(
        **vars(checked_rows(X, y, groups, x_std, y_std, times, results.sides[in_table])),
        target=target,
        group_columns=whole.group_columns,
        missing_codes=table.missing_codes,
        findings=findings,
        time_column=roles.time,
        inputs=whole.inputs,
        covariates=[name for name in roles.having(Role.COVARIATE) if name in X],
        failed=int(results.failed.sum()),
        is_pass_fail=pass_fail is not None,
        _times=times,
        _how=replace(table.how, replicates=stacks),
        _units=table.units(),
        _date_order=None if roles.time is None else table.date_order(roles.time),
        _places=table.places(in_table),
    )


def require_within_bounds(roles: Roles) -> None:
    for target, results in roles.results().items():
        ends = zip(roles.about[target].bounds, (np.less, np.greater), ("min", "max"), strict=True)
        for limit, is_beyond, name in ends:
            if limit is not None:
                stated = argument(name, int(limit) if limit.is_integer() else limit)
                complaint = "is past " + stated + ". Correct one of them."
                roles.table.require(target, ~is_beyond(results.values, limit), complaint)


def _checked_results(roles: Roles) -> Mapping[str, Results]:
    if not (results := roles.results()):
        either = argument("target") + " or " + argument("replicates")
        raise InputError("Name at least one target, with " + either + ".")
    for target, own in results.items():
        if np.count_nonzero(~np.isnan(own.values) & roles.is_real) >= 2:
            continue
        refusal = f'{roles.table.source}: "{target}" needs at least 2 measurements'
        for name, kind in roles.source.items():
            refusal += (
                f' whose "{name}" is "{kind.real}", since only real rows can test a model. '
                "Choose the first real runs with suggest"
            )
        raise InputError(refusal + ".")
    require_within_bounds(roles)
    return results


def _standard_errors(
    roles: Roles, X: pd.DataFrame, y: pd.DataFrame, rows: Mask
) -> tuple[Array | None, dict[str, Array] | None]:
    x_std, y_std = None, {}
    if roles.declared.x_std:
        stated = standard_errors.of_inputs(roles.declared.x_std, roles.table, X, rows)
        x_std = stated.reindex(columns=X.columns, fill_value=0.0).to_numpy(float)[rows]
    for target, about in roles.about.items():
        if about.y_std is not None:
            y_std[target] = standard_errors.of_results(about.y_std, roles.table, y[target])[rows]
    return x_std, y_std or None


def _group_columns(roles: Roles, inputs: list[str]) -> list[str]:
    declared, where = roles.declared, argument("group_except")
    if roles.group is not None:
        return [roles.group]
    if declared.time is not None and not declared.group_except:
        return []  # A setting that a plant returns to is a new case each time.
    loose = [names.resolve(typed, inputs, where, "input") for typed in declared.group_except]
    if not (keys := [name for name in inputs if name not in loose]):
        raise InputError(where + " names every input, which leaves one group.")
    return keys
