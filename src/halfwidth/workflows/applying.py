"""Applying a saved model to the rows of a table: finding its inputs, and asking it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from halfwidth.core import names
from halfwidth.core.arrays import Data, Estimator, Index, Mask
from halfwidth.core.errors import InputError
from halfwidth.core.findings import figure, quoted
from halfwidth.core.messages import argument
from halfwidth.data.blocks import new_blocks_whole
from halfwidth.data.kinds.base import LARGEST
from halfwidth.data.kinds.category import Category
from halfwidth.data.kinds.molecule import Molecule
from halfwidth.data.source_column import SourceColumn, are_real
from halfwidth.data.times import are_dates
from halfwidth.estimators import dispatch
from halfwidth.estimators.dispatch import Answer
from halfwidth.storage.model_file import Bundle
from halfwidth.tables import time_column
from halfwidth.tables.groups import groups_as_in_fit
from halfwidth.tables.inputs import find_headers, header_for, read_inputs
from halfwidth.tables.reading import Reading
from halfwidth.tables.replicates import stacked
from halfwidth.tables.results import Results
from halfwidth.tables.survey import all_at_once
from halfwidth.tables.table import Table
from halfwidth.workflows.arguments import Sources

# A judgement: so many times an input's range away, an interval's width means nothing.
_ABSURD_RANGES = 1e4
_LONG_AGO = pd.Timestamp("1700-01-01", tz="UTC")
NO_CHANCES = (
    "This model gives intervals only, so it has no chance of meeting a limit. Fit with "
    + argument("method", "surrogate")
    + "."
)
ONE_TARGET_ONLY = "Several targets need a " + argument("model") + " that was fitted on them all."


def as_in_fit(reading: Reading, bundle: Bundle) -> Reading:
    """Add the training data's codes for a gap, its units, and its order of day and month."""
    codes, order = bundle.missing_codes or (), bundle.timing.date_order if bundle.timing else None
    said = bundle.result_codes or {}
    failed, limits = ([*said.get(key, ()), *getattr(reading, key)] for key in ("failed", "limits"))
    return replace(
        reading,
        na=[*reading.na, *codes],
        failed=failed,
        limits=limits,
        _usual_dates=order,
        _for_model=True,
        _usual_units=bundle.units,
    )


def read_results(data: Sources, reading: Reading, bundle: Bundle | None) -> Table:
    """A table of measurements. Any replicates in it are stacked as the training file's were."""
    how = reading if bundle is None else as_in_fit(reading, bundle)
    if bundle is not None and (column := source_column(bundle)) is not None:
        known = [column.kind.real, *column.kind.others]
        how = replace(how, _source_column=column.name, _known_sources=known)
    table, specs = Table.read(data, how, find_codes=True), []
    for spec in (bundle.result_codes or {}).get("replicates", ()) if bundle else ():
        name, _, listed = spec.partition("=")
        own = [c for c in table.names if f",{names.fold(c)}," in f",{names.fold(listed)},"]
        if own and (name in own or name not in table.names):
            specs.append(f"{name}={','.join(own)}")
    return stacked(table, reading.replicates or specs)


def inputs_and_results(
    bundle: Bundle, table: Table, headers: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, Results]]:
    reads = [partial(inputs, bundle, table), *(partial(table.results, h) for h in headers)]
    with all_at_once(lambda: reads):
        return inputs(bundle, table), {header: table.results(header) for header in headers}


def input_names(bundle: Bundle) -> list[str]:
    if bundle.columns is None:
        raise InputError("This model was fitted without column names. Fit it on a data frame.")
    return bundle.columns


def has_molecules(bundle: Bundle) -> bool:
    return bundle.inputs is not None and bool(bundle.inputs.of_kind(Molecule))


def numeric_inputs(bundle: Bundle) -> list[str]:
    """Where the model does not know an input's kind, it is taken for a number."""
    kinds = dict(bundle.inputs or {})
    return [name for name in input_names(bundle) if name not in kinds or kinds[name].is_numeric]


def inputs(bundle: Bundle, table: Table) -> pd.DataFrame:
    """The model's columns under their training names, each read as the kind that it was then."""
    return some_inputs(bundle, table, optional=())[0]


def with_labels(bundle: Bundle, table: Table, X: pd.DataFrame) -> pd.DataFrame:
    """The inputs X, and then those columns of the model's blocks and sources that the table has."""
    return X.join(_block_labels(bundle, table)).join(_source_labels(bundle, table))


def real_rows(bundle: Bundle, table: Table) -> Mask:
    """All but those that name another of the model's sources."""
    return are_real(_source_labels(bundle, table), source_column(bundle))


def source_column(bundle: Bundle) -> SourceColumn | None:
    known = dispatch.inputs_of(bundle.model)
    return None if known is None else known.source_column


def _source_labels(bundle: Bundle, table: Table) -> pd.DataFrame:
    found = pd.DataFrame(index=range(len(table)))
    if (column := source_column(bundle)) is None:
        return found
    trained, kind = [*input_names(bundle), *bundle.targets, column.name], column.kind
    if header := header_for(column.name, trained, table):
        known = [kind.real, *kind.others]
        labels = pd.Series(table.text(header, known), dtype=object).fillna(kind.real)
        labels = labels.map({label: kind.typed(label, "") for label in labels.unique()})
        complaint = (
            f"is none of the model's sources, {quoted(known)}. Leave it empty if it is real."
        )
        table.require(header, labels.isin(known).to_numpy(), complaint)
        found[column.name] = labels.astype("category")
    return found


def _block_labels(bundle: Bundle, table: Table) -> pd.DataFrame:
    found = pd.DataFrame(index=range(len(table)))
    if (known := dispatch.inputs_of(bundle.model)) is not None:
        for name in known.blocks.own_columns:
            if header := header_for(name, [*known, *bundle.targets], table):
                # It brings all the rules of roles, which a plain prediction does without.
                from halfwidth.tables.roles.blocks import labels_of

                kind = known.blocks.kinds[name]
                found[name] = labels_of(table, header, () if kind.within else kind.levels)
    return found


def some_inputs(
    bundle: Bundle, table: Table, optional: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The same, less any `optional` ones that the table lacks, and each one's header there."""
    targets = bundle.targets if bundle.has_several_targets or bundle.target else []
    headers = find_headers(table, input_names(bundle), targets, optional)
    categories, molecules = None, []
    if (kinds := bundle.inputs) is not None:
        categories = {n: kind.possible_levels for n, kind in kinds.of_kind(Category).items()}
        molecules = list(kinds.of_kind(Molecule))
    return read_inputs(table, headers, categories, bundle.date_columns, molecules), headers


def by_target(bundle: Bundle) -> list[Bundle]:
    """Each target as if its model had been saved alone."""
    return list(map(bundle.of, bundle.targets)) if bundle.has_several_targets else [bundle]


def prefix_of(bundle: Bundle, target: str) -> str:
    """What stands before the names of a target's result columns. A single target needs nothing."""
    return f"{target}_" if bundle.has_several_targets else ""


def models_by_header(table: Table, typed: Sequence[str], bundle: Bundle) -> dict[str, Bundle]:
    """The columns of results, each with its model. One of a single target can take any column."""
    headers = list(dict.fromkeys(table.find(name, argument("target")) for name in typed))
    if headers and not bundle.has_several_targets:
        if len(headers) > 1:
            raise InputError(ONE_TARGET_ONLY)
        return {headers[0]: bundle}
    trained = [*input_names(bundle), *bundle.targets]
    own = zip(bundle.targets, by_target(bundle), strict=True)
    found = {h: part for target, part in own if (h := header_for(target, trained, table))}
    if unknown := [header for header in headers if header not in found]:
        raise InputError(
            argument("target") + f": the model predicts {quoted(bundle.targets)}, and not "
            f'"{unknown[0]}". Give the column one of those names.'
        )
    if not (headers := headers or [h for h in found if not table.is_empty(h)]):
        raise InputError(
            f"{table.source} holds no measurement of {quoted(bundle.targets)}. Give "
            + argument("target")
            + "."
        )
    return {header: found[header] for header in headers}


def time_header(bundle: Bundle, table: Table) -> str | None:
    """The table's column for the times that the model was fitted with, if there is one."""
    if bundle.timing is None or bundle.timing.column is None:
        return None
    trained = [*input_names(bundle), *bundle.targets, bundle.timing.column]
    return header_for(bundle.timing.column, list(dict.fromkeys(trained)), table)


def times(bundle: Bundle, table: Table, typed: str | None, first: int = 0) -> pd.Series | None:
    """When each row is to be measured, if the model has a use for that. A row may have no time.

    The column is the one that is `typed`, or else the model's own. In the order of the rows, the
    table goes on from the last result, after `first` rows.
    """
    if not dispatch.takes_time(bundle.model):
        if typed is None:
            return None
        raise InputError(dispatch.NO_HORIZON)
    header = time_header(bundle, table) if typed is None else time_column.find(table, typed)
    if header is not None:
        if typed is None and table.is_empty(header):
            return None
        return time_column.read(table, header, np.zeros(len(table), dtype=bool))
    if typed is None:
        return None
    if bundle.timing is None or bundle.timing.column is not None:
        raise InputError(
            "This model was not fitted in the order of the rows, so "
            + argument("time")
            + " must name a column of times."
        )
    models = map(dispatch.last_step, dispatch.by_target(bundle.model).values())
    end = max(getattr(own, "_last_time", 0.0) for own in models if dispatch.takes_time(own))
    return pd.Series(end + 1.0 + first + np.arange(len(table)))


def groups(bundle: Bundle, table: Table, X: pd.DataFrame, rows: Mask) -> Index:
    """The groups among these rows, formed as the training rows' were.

    The rows of a new block share its offset, and so do those that have no label for it.
    """
    time, kinds = None, dispatch.inputs_of(bundle.model)
    if kinds is not None and kinds.blocks:
        labelled = with_labels(bundle, table, X)[rows]
        settings = groups_as_in_fit(table, X[rows], None, rows)
        return new_blocks_whole(kinds.blocks, labelled, settings)
    if bundle.group_columns == []:
        time = time_column.read(table, time_header(bundle, table), rows)[rows]
    return groups_as_in_fit(table, X[rows], bundle.group_columns, rows, time, kinds)


def training_errors(bundle: Bundle) -> dict[str, float]:
    if (sizes := dispatch.learned_input_errors(bundle.model)) is None:
        return {}
    return {name: size for name, size in zip(bundle.columns or (), sizes, strict=False) if size}


def as_x_std(errors: Mapping[str, float]) -> str:
    """The mention of the argument that states these errors."""
    pairs = zip(names.short(list(errors)), errors.values(), strict=True)
    return argument("x_std", {name: float(figure(size)) for name, size in pairs})


def apply(
    bundle: Bundle,
    X: pd.DataFrame,
    level: float,
    x_std: pd.DataFrame,
    skipped: Mask | None = None,
    time: pd.Series | None = None,
) -> tuple[Mask, Answer]:
    """Which rows the model can answer, and its answer for those.

    `x_std` has a column for each input that is in error. `time` is as from `times`.
    """
    model, answered = bundle.model, answerable(bundle, X)
    answered = answered if skipped is None else answered & ~skipped
    if not answered.any():
        return answered, Answer(np.empty(0), np.empty((0, 2)))
    when = _known_times(model, None if time is None else time[answered])
    if not x_std.size:
        return answered, dispatch.ask(model, X[answered], level, when)
    if not has_distribution(bundle, X[answered]):
        raise InputError(
            "This model gives intervals only, to which no input error can be added. Leave out "
            + argument("x_std")
            + ", or fit with "
            + argument("method", "surrogate")
            + "."
        )
    if when is not None:
        raise InputError(
            "A prediction can allow for its time or for errors in its inputs, but not for both. "
            "Leave out " + argument("x_std") + " or " + argument("time") + "."
        )
    from halfwidth.propagation.propagate import propagate  # A plain prediction does without it.

    return answered, Answer.of(propagate(model, X[answered], x_std[answered]), level)


def _known_times(model: Estimator, time: pd.Series | None) -> Data:
    """A row with no time gets one before every training row, which changes nothing."""
    if time is None or time.isna().all() or not dispatch.takes_time(model):
        return None
    if are_dates(time):
        return pd.to_datetime(time, utc=True).fillna(_LONG_AGO)
    return time.fillna(-LARGEST)


def has_distribution(bundle: Bundle, X: pd.DataFrame) -> bool:
    """Whether the model gives more than intervals. It is tried on the first of these rows."""
    models = (own.model for own in by_target(bundle))
    return all(dispatch.distribution_or_none(model, X[:1]) is not None for model in models)


def absurdly_far(bundle: Bundle, X: pd.DataFrame) -> Mask:
    """Rows with a number so far from the data that it must be in other units, or a typing error."""
    far = np.zeros(len(X), dtype=bool)
    for kind, column in () if bundle.domain is None else bundle.domain._read(X):
        if kind.is_numeric and kind.interpolates:
            far |= kind.is_outside(column, (_ABSURD_RANGES - 0.5) * kind.span)
    return far


def widens_for_gaps(bundle: Bundle) -> bool:
    return all(getattr(own.model, "_widens_for_gaps", False) for own in by_target(bundle))


def answerable(bundle: Bundle, X: pd.DataFrame) -> Mask:
    """A model that imputes a gap without widening is trusted only if it trained on such gaps."""
    return np.asarray(np.all([_answerable(own, X) for own in by_target(bundle)], axis=0))


def _answerable(bundle: Bundle, X: pd.DataFrame) -> Mask:
    if widens_for_gaps(bundle):
        return np.ones(len(X), dtype=bool)
    allowed = []
    if bundle.domain is not None and get_tags(bundle.model).input_tags.allow_nan:
        allowed = [name for name, kind in bundle.domain.inputs_.items() if kind.had_gaps]
    needed = [name for name in input_names(bundle) if name in X and name not in allowed]
    return np.asarray(X[needed].notna().all(axis=1))
