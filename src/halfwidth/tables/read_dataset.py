"""Files to a dataset in one call, for the library's users."""

from collections.abc import Mapping, Sequence
from typing import Any

from halfwidth.core.errors import InputTypeError, warn
from halfwidth.core.findings import quoted
from halfwidth.tables.dataset import read_with_roles
from halfwidth.tables.reading import Reading
from halfwidth.tables.roles.declared import Declared
from halfwidth.tables.sources import Source


def read_dataset(
    path: Source | Sequence[Source],
    target: str | Sequence[str],
    *,
    ignore: Sequence[str] = (),
    group_by: str | None = None,
    group_except: Sequence[str] = (),
    x_std: Mapping[str, float | str] | None = None,
    y_std: float | str | Mapping[str, float | str] | None = None,
    time: str | None = None,
    time_as_input: bool = False,
    keep: Sequence[str] = (),
    covariate: Sequence[str] = (),
    log: Sequence[str] = (),
    linear: Sequence[str] = (),
    whole: Sequence[str] = (),
    molecule: Sequence[str] = (),
    descriptors: Mapping[str, Source] | None = None,
    block: Sequence[str] = (),
    source: Mapping[str, str] | None = None,
    numeric: Sequence[str] = (),
    replicates: Mapping[str, Sequence[str]] | None = None,
    failed: Sequence[str] = (),
    limits: Mapping[str, float] | None = None,
    **reading: Any,
) -> Any:
    """Read files or frames, and give each column its role, as `halfwidth fit` does.

    Every column is an input unless an argument names it, or it is empty, keeps the sheet's books,
    has a different text in most rows, or proves to be a second result, which a warning announces.
    Any unique start of a name will do.

    The result has the inputs `X`, the target `y`, the `groups`, and `x_std` and `y_std` if given,
    all without the rows that lack a target. It also has the `target`'s full name, and `notes` on
    what was read, left out and used, which `findings` holds as data.

    With a list of targets, for `MultiTarget`, `y` is a frame with gaps, a row is left out only if
    it has no target at all, and `parts` lists each target's own dataset. `y_std` can then be a dict
    by target.

    Args:
        ignore: Columns that are no inputs.
        group_by: Rows with one value in this column form a group.
        group_except: Rows that agree in all inputs but these form a group. With neither argument,
            rows with the same inputs do.
        x_std, y_std: Standard errors of inputs, by column, and of the target. Each is a number, a
            percentage of the reading such as "2%", or the column that holds it.
        time: The column of dates or numbers that says when each row was measured, or "row" for
            their order. The result's `time` holds it as numbers, with dates as seconds. Unless an
            argument says otherwise, rows then form a group only if they have the same time too.
        time_as_input: Whether that column is an input as well.
        keep: Columns that are inputs, though they look like bookkeeping or like results.
        covariate: The same for inputs that nobody can set. A fit treats them like the others.
        log, linear, whole: Inputs with that scale, and those that take whole numbers only. The
            result's `inputs` holds them as kinds, for a model's `inputs`.
        molecule: Columns of SMILES that are not recognised, as short ones are not.
        descriptors: For a column of categories, a file or a frame with a row of numbers for each.
            The categories stand in its column of that name, or else in the first.
        block: Columns whose rows share an offset, or "A:B" for a block of each pair. They end `X`,
            and are in `inputs` too. A block that is only recognised just gives the `groups`.
        source: The column that names each row's source, and the real one, as in
            `{"origin": "lab"}`. Among several files, one without that column has its own name
            there, less the ending. The result's `inputs` holds the `Source`.
        numeric: Targets that are measured numbers, though they hold only 0 and 1. Any other such
            target, and one of words such as pass and fail, has `is_pass_fail`.
        replicates: For a target's name, the columns that each hold a measurement of it. The result
            has a row for each, and those of one run form a group.
        failed: Words besides "failed" and "fail" that mark a failed run. Those rows are left out,
            and `failed` counts them.
        limits: The value of each limit that a cell only names, such as `{"LOD": 0.5}`. The result's
            `censored` is for `fit`, and is None unless some result is a limit, such as "<0.5".
            It may also be given as `limit`, as the workflows and the messages call it.
        reading: The options of `read_table`.

    Returns:
        An object with the inputs `X`, the results `y`, the `groups`, and `notes` on what was read.

    Examples:
        >>> pd.DataFrame(X, columns=["oil", "wax"]).assign(gloss=y).to_csv("runs.csv", index=False)
        >>> list(hw.read_dataset("runs.csv", "gloss").X)
        ['oil', 'wax']
    """
    if unknown := sorted(reading.keys() - {*vars(Reading()), "limit"}):
        raise InputTypeError(f"read_dataset has no argument {quoted(unknown)}.")
    if not isinstance(x_std, Mapping | None):
        raise InputTypeError(f'x_std must name its columns, as in {{"heat": 2}}; got {x_std!r}.')
    if limits is not None:
        reading["limit"] = limits
    how = Reading.from_arguments(failed=failed, replicates=replicates, source=source, **reading)
    declared = Declared.from_arguments(
        target=target,
        ignore=ignore,
        keep=keep,
        covariate=covariate,
        log=log,
        linear=linear,
        whole=whole,
        molecule=molecule,
        descriptors=descriptors,
        block=block,
        source=source,
        numeric=numeric,
        group_by=group_by,
        group_except=group_except,
        x_std=x_std,
        y_std=y_std,
        time=time,
        time_as_input=time_as_input,
    )
    data, _ = read_with_roles(path, how, declared, with_inferred_blocks=False)
    for finding in data.parts[0]._warnings:
        warn(finding.text)
    return data.parts[0] if isinstance(target, str) and len(data.parts) == 1 else data
