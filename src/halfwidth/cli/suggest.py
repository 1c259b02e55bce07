"""halfwidth suggest."""

import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from halfwidth.cli import choosing, cores, destination, goals, recipes, sheet, sheet_roles
from halfwidth.cli.flags import GoalFlags, SheetFlags, SpaceFlags, SuggestOptions
from halfwidth.cli.methods import METHODS
from halfwidth.cli.terminal import emit, tell
from halfwidth.core import names, vectors
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Estimator
from halfwidth.core.atomic import write_all
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.core.frames import quoted
from halfwidth.design.campaign.campaign import Campaign
from halfwidth.design.campaign.improving import Improver
from halfwidth.design.campaign.progress import Progress, progress_of
from halfwidth.design.campaign.runs import Runs
from halfwidth.design.campaign.suggest import checked_count, next_runs
from halfwidth.design.goal import Goal, other_names
from halfwidth.design.space import Space
from halfwidth.surrogate.selection import Stated
from halfwidth.tables.cells import Cells
from halfwidth.tables.dataset import require_within
from halfwidth.tables.output import frame_cells
from halfwidth.tables.reading import Reading
from halfwidth.tables.table import Table
from halfwidth.tables.target_roles import bounds_by_target

_PLOTS = ".png", ".svg", ".pdf"


@dataclass(frozen=True, eq=False)
class _Given:
    """What the files and flags say. `headers` are the candidates' columns in their own file."""

    table: Table | None
    listed: Table | None
    headers: Mapping[str, str]
    runs: Runs
    goal: Goal
    space: Space


def run(
    paths: Sequence[str],
    wanted: GoalFlags,
    allowed: SpaceFlags,
    flags: SheetFlags,
    options: SuggestOptions,
    reading: Reading,
) -> None:
    count, level = checked_count(options.runs), check_level(options.level)
    _check_places(options, [*paths, *filter(None, [allowed.candidates])])
    given = _read(paths, wanted, allowed, flags, reading)
    targets = list(given.runs.Y)
    if options.out is not None:
        settings = [name for name in (*given.runs.X, *given.headers) if name not in targets]
        sheet.refuse_to_lose_results(options.out, settings, reading)
    bounds = bounds_by_target(flags.least or (), flags.most or (), targets)
    if given.table is not None and len(given.table):
        for target, y in given.runs.Y.items():
            require_within(given.table, target, y, bounds[target])
    x_std = goals.assignments(options.x_std, "--x-std", list(given.runs.X)) or None
    margin, model = _margin(options.margin, given.goal), _model(options.method, bounds)
    with cores.limited():
        campaign = Campaign.of(
            given.runs, given.goal, given.space, model, x_std, options.seed, bounds
        )
        improver = Improver.of(campaign)
        found, warnings = next_runs(campaign, improver, count, level)
        so_far = progress_of(campaign, improver, margin, level)
    cells = frame_cells(found)
    if given.listed is not None:
        cells |= recipes.echoed(given.listed, given.headers, found)
    contents = {}
    if options.out is not None and len(found):
        contents[options.out] = _for_the_sheet(found, cells, campaign.beliefs.inputs, given)
    if options.plot is not None and so_far is not None:
        contents[options.plot] = _drawn(so_far, options.plot)
    write_all(contents)
    emit(recipes.as_csv(cells))
    _report(found, so_far, targets, level, given)
    for warning in warnings:
        tell(f"Warning: {warning}")
    if options.plot is not None and so_far is None:
        tell("There is no plot, as that takes a goal and a model of it.")
    if contents:
        tell(f"Wrote {', '.join(map(str, contents))}.")


def _check_places(options: SuggestOptions, sources: Sequence[str]) -> None:
    for path in filter(None, (options.out, options.plot)):
        destination.check_file(path, sources)
    if (plot := options.plot) is not None and (
        plot.suffix.lower() not in _PLOTS or plot == options.out
    ):
        raise InputError(f"--plot needs a file of its own that ends in {' or '.join(_PLOTS)}.")


def _read(
    paths: Sequence[str],
    wanted: GoalFlags,
    allowed: SpaceFlags,
    flags: SheetFlags,
    reading: Reading,
) -> _Given:
    words, table, listed = sheet_roles.failure_words(flags.failed), None, None
    if paths := [p for p in paths if not os.path.isfile(p) or os.path.getsize(p)]:
        table = Table.read(paths, replace(reading, na=[*reading.na, *words]), may_be_empty=True)
    columns, candidates, headers = [] if table is None else table.names, None, dict[str, str]()
    if allowed.candidates is not None:
        # These flags describe the sheet's layout, which the other file need not share.
        listed = Table.read(
            [allowed.candidates], replace(reading, sheet=None, header=None, text=())
        )
        candidates, headers = sheet.read_candidates(listed, columns)
    known = [*columns, *headers]
    goal = Goal(wanted.maximize or (), wanted.minimize or (), goals.ranges(wanted.spec, known))
    vary, fix = goals.varied(allowed.vary, known), goals.assignments(allowed.fix, "--fix", known)
    space = Space(
        vary=vary, fix=fix, step=goals.steps(allowed.step, known), rules=allowed.rule or ()
    )
    for note in (note for own in (table, listed) if own is not None for note in own.notes):
        tell(note)
    if table is None or not len(table):
        runs = _no_runs(table, goal, flags, [*vary, *fix], list(headers))
        vary, fix = (sheet.as_numbers(given, reading.text) for given in (vary, fix))  # type: ignore[assignment]
    else:
        choices = vary | fix
        roles = sheet_roles.roles_of(
            table,
            goal,
            flags.target or (),
            flags.ignore or (),
            space._names(),
            headers or None,
            words,
        )
        X = sheet.read_inputs(table, roles.inputs, choices, candidates)
        runs = Runs.read(X, {t: table.numbers(t) for t in roles.targets} or None, roles.failed)
        _describe(runs, roles, is_listed=listed is not None)
    if not runs.Y:
        raise InputError("Give a goal on a column of results, or name that column in --target.")
    return _Given(
        table,
        listed,
        headers,
        runs,
        goal,
        replace(space, vary=vary, fix=fix, candidates=candidates),
    )


def _no_runs(
    table: Table | None, goal: Goal, flags: SheetFlags, stated: list[str], listed: list[str]
) -> Runs:
    """A sheet that is only a header still gives the columns their full names."""
    inputs = [] if listed else stated
    targets = [*(flags.target or ())]
    targets += other_names(goal, [*stated, *listed, *targets])
    if table is not None:
        inputs = sorted((table.find(typed, "An input") for typed in inputs), key=table.names.index)
        targets = [table.find(typed, "A target") for typed in targets]
    return Runs.read(
        pd.DataFrame(columns=inputs) if inputs else None, dict.fromkeys(targets, ()), None
    )


def _describe(runs: Runs, roles: sheet_roles.SheetRoles, *, is_listed: bool) -> None:
    counts = runs.measured.sum(), runs.pending.sum(), runs.failed.sum()
    tell(
        "Read {}: {:,} with a result, {:,} pending and {:,} failed.".format(
            counted(len(runs), "run"), *counts
        )
    )
    for note in roles.notes:
        tell(note)
    tell(f"Targets: {quoted(names.short(roles.targets))}.")
    tell(f"Inputs: {quoted(names.short(roles.inputs), 30)}.")
    if roles.defaulted and not is_listed:
        tell(
            f"No flag names {quoted(names.short(roles.defaulted))}, so the sheet gives the "
            "values to try. Give --vary to go beyond, or --ignore a column that you do not set."
        )


def _margin(typed: Sequence[str] | None, goal: Goal) -> float | dict[str, float] | None:
    sizes = {}
    for item in typed or ():
        name, size = names.assignment(item, [*goal.maximize, *goal.minimize]) or ("", item)
        if not vectors.is_number(size):
            raise InputError(f'--margin takes a number such as 0.5, or GOAL=0.5; got "{item}".')
        sizes[name] = float(size)
    return sizes.get("", sizes or None)


def _model(method: str | None, bounds: Mapping[str, Stated]) -> dict[str, Estimator] | None:
    if method is None:
        return None
    choosing.method_named(method, "--method")
    models = {target: METHODS[method].build() for target in bounds}
    for target, model in models.items():
        if not hasattr(model, "sample_functions"):
            raise InputError(
                f"--method {method} gives no joint draws. Use surrogate or a kind of gp."
            )
        if bounds[target] != (None, None):
            if "bounds" not in model.get_params():
                raise InputError(f"--method {method} would ignore --min and --max.")
            model.set_params(bounds=bounds[target])
    return models


def _for_the_sheet(
    found: pd.DataFrame, cells: Mapping[str, Cells], inputs: list[str], given: _Given
) -> bytes:
    """An input may have been renamed in `found`, to keep it apart from the predictions."""
    own = list(dict.fromkeys([*given.headers, *inputs]))
    shown = {
        name: column for name, column in zip(own, found, strict=False) if name not in given.runs.Y
    }
    numeric = [name for name, column in shown.items() if found[column].dtype.kind in "if"]
    header = [*shown, *given.runs.Y] if given.table is None else given.table.names
    return sheet.as_rows({n: cells[c] for n, c in shown.items()}, numeric, header, given.table)


def _drawn(so_far: Progress, path: Path) -> bytes:
    from matplotlib.figure import Figure

    from halfwidth.report.recipe_plots import campaign, trade_off

    named, buffer = list(so_far.margins)[: 2 if len(so_far.best) else 1], io.BytesIO()
    figure = Figure((6.4 if len(named) == 1 else 10, 3.8), layout="constrained")
    campaign(so_far, figure.add_subplot(1, len(named), 1))
    if len(named) > 1:
        trade_off(so_far.best, named[0], named[1], figure.add_subplot(1, 2, 2))
    figure.savefig(buffer, format=path.suffix[1:].lower(), dpi=110)
    return buffer.getvalue()


def _report(
    found: pd.DataFrame, so_far: Progress | None, targets: list[str], level: float, given: _Given
) -> None:
    for note in found.attrs["notes"]:
        tell(note)
    if so_far is not None and given.table is not None:
        if len(best := so_far.best):
            places = given.table.places(np.ones(len(given.table), dtype=bool))
            tell(f"\nBest so far, by the model: {'; '.join(map(places.of, best.index[:5]))}.")
            recipes.summarise(best, targets, level, "best")
        tell(str(so_far))
    if len(found):
        tell("")
        recipes.summarise(found, targets, level, "next run")
        for k, note in enumerate(found["note"].head()):
            tell(f"{k + 1}: {note}")
