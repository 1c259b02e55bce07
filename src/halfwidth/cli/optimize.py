"""halfwidth optimize."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from halfwidth.cli import applying, cores, destination, goals
from halfwidth.cli.flags import GoalFlags, OptimizeOptions, SpaceFlags
from halfwidth.cli.terminal import emit, show_table, tell
from halfwidth.core import names
from halfwidth.core.atomic import write_all
from halfwidth.core.errors import InputError, UnavailableError
from halfwidth.core.findings import counted, figure, percent
from halfwidth.design.goal import CHANCE, Goal
from halfwidth.design.optimize import Memory, best_recipes
from halfwidth.design.results import share
from halfwidth.design.space import Space
from halfwidth.storage.model_file import Bundle, unpack
from halfwidth.tables.cells import Cells
from halfwidth.tables.output import frame_cells, text_cells, to_csv
from halfwidth.tables.reading import Reading
from halfwidth.tables.table import Table

_MOST_SHOWN = 5  # as many as fit side by side in a terminal


def run(
    model: Path, wanted: GoalFlags, allowed: SpaceFlags, options: OptimizeOptions, reading: Reading
) -> None:
    out, bundle = options.out, unpack(model)
    if out is not None:
        destination.check_file(out, [model, allowed.candidates or model])
    inputs, table, candidates = applying.input_names(bundle), None, None
    if allowed.candidates is not None:
        table = Table.read([allowed.candidates], applying.as_in_fit(reading, bundle))
    known = [*bundle.targets, *inputs, *([] if table is None else table.names)]
    fix = goals.assignments(allowed.fix, "--fix", known)
    if table is not None:
        candidates, headers = _candidates(bundle, table, list(fix))
    goal = Goal(wanted.maximize or (), wanted.minimize or (), goals.ranges(wanted.spec, known))
    space = Space(
        vary=goals.varied(allowed.vary, known),
        fix=fix,
        step=goals.steps(allowed.step, known),
        rules=allowed.rule or (),
        candidates=candidates,
    )
    x_std = goals.assignments(options.x_std, "--x-std", inputs) or None
    level = options.level if options.level is not None else bundle.level or 0.9
    memory = Memory(bundle.domain, bundle.date_columns or ())
    try:
        with cores.limited():
            found, warnings = best_recipes(
                bundle.model,
                goal,
                space,
                options.confidence,
                options.recipes,
                x_std,
                level,
                options.seed,
                memory,
            )
    except UnavailableError as error:
        raise InputError(applying.NO_CHANCES) from error
    cells = frame_cells(found)
    if table is not None:
        cells |= _echoed(table, headers, found)
    content = to_csv([text_cells([name]) for name in cells]) + to_csv(list(cells.values()))
    if out is None:
        emit(content)
    else:
        write_all({out: content})
    _summarise(found, bundle.targets, level)
    for note in (*found.attrs["notes"], *(f"Warning: {warning}" for warning in warnings)):
        tell(note)
    if out is not None:
        tell(f"Wrote {out}.")


def _candidates(
    bundle: Bundle, table: Table, fixed: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The rows that the model can answer, and each column's header in the file."""
    inputs = applying.input_names(bundle)
    filled = [name for typed in fixed for name in names.matches(typed, inputs)]
    X, headers = applying.some_inputs(bundle, table, optional=filled)
    for name in (name for name in table.names if name not in headers.values()):
        headers[name], X[name] = name, pd.Series(table.text(name))
        # A column that no model reads may hold anything. If a goal names it, that is refused there.
        with contextlib.suppress(InputError):
            X[name] = table.column(name)
    answered = applying.answerable(bundle, X[[name for name in inputs if name in X]])
    for note in table.notes:
        tell(note)
    if skipped := int((~answered).sum()):
        message = f"Left out {counted(skipped, 'candidate')} with an empty input."
        if not answered.any():
            raise InputError(f"{message} None is left.")
        tell(message)
    in_file_order = sorted(headers, key=lambda name: table.names.index(headers[name]))
    return X.loc[answered, in_file_order], headers


def _echoed(table: Table, headers: Mapping[str, str], found: pd.DataFrame) -> dict[str, Cells]:
    """A candidate's cells are written as they came, so that a label such as 007 stays whole."""
    rows, own = np.asarray(found.index), sorted(headers.values(), key=table.names.index)
    return {
        name: text_cells(table.echo(header).take(rows))
        for name, header in zip(found, own, strict=False)
    }


def _summarise(found: pd.DataFrame, targets: Sequence[str], level: float) -> None:
    """The first recipes side by side, for a person to read."""
    shown, first = found.head(_MOST_SHOWN), list(found).index(f"{targets[0]}_mean")
    rows = [["recipe", *(str(k + 1) for k in range(len(shown)))]]
    for name, stem in zip(found, names.short(list(found)[:first]), strict=False):
        rows.append([stem, *(f"{v:.7g}" if isinstance(v, float) else str(v) for v in shown[name])])
    for target, stem in zip(targets, names.short(targets), strict=True):
        mean, lower, upper = (shown[f"{target}_{part}"] for part in ("mean", "lower", "upper"))
        rows.append([stem, *map(figure, mean)])
        spans = (f"{figure(low)} to {figure(high)}" for low, high in zip(lower, upper, strict=True))
        rows.append([f"  {percent(level)} interval", *spans])
    if shown[CHANCE].notna().all():
        rows.append(["chance of meeting the specs", *map(share, shown[CHANCE])])
    if shown["in_domain"].notna().all():
        rows.append(["inside the data", *("yes" if v else "no" for v in shown["in_domain"])])
    show_table(rows, write=tell)
