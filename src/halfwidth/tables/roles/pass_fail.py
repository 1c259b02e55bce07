"""Which targets are a pass or a fail, and which runs gave no result at all."""

import contextlib
from dataclasses import replace

import numpy as np

from halfwidth.core import names
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding, counted
from halfwidth.core.messages import argument
from halfwidth.data import frames
from halfwidth.data.blocks import Blocks, whole_blocks
from halfwidth.data.rows import Rows, checked_rows
from halfwidth.data.splits import identical_rows
from halfwidth.passfail.failed_runs import without_telling_gaps
from halfwidth.tables.groups import groups_by
from halfwidth.tables.roles.blocks import labels_of
from halfwidth.tables.roles.role import Role, Roles


def pass_fail_targets(roles: Roles, stated: frozenset[str] = frozenset()) -> dict[str, Finding]:
    """Each with the finding that says so. They are in words, or have both 0 and 1 and no more.

    A `stated` one, as by a spec, may have only one of those numbers so far.
    """
    where, found = argument("numeric"), {}
    numeric = [names.resolve(t, roles.targets, where, "target") for t in roles.declared.numeric]
    for target, results in roles.results().items():
        known = results.values[~np.isnan(results.values)]
        values, is_in_words = set(np.unique(known)), roles.table.says_pass_or_fail(target)
        is_binary = values <= {0, 1} and not results.sides.any()
        if target in numeric or not is_binary:
            continue
        if is_in_words or len(values) == 2 or target in stated:
            passes = int(known.sum())
            message = (
                f'Took "{target}" as pass or fail{"" if is_in_words else ", with 1 for a pass"}: '
                f"{passes:,} of {counted(len(known), 'result')} passed. Its prediction is the "
                "chance of passing."
            )
            finding = Finding("pass_fail", message, "note", {"passes": passes}, column=target)
            cure = "If it is a measured number, give " + argument("numeric", target) + "."
            found[target] = finding if is_in_words else replace(finding, cure=cure)
    return found


def attempted_runs(roles: Roles, keys: list[str], columns: list[str]) -> Rows | None:
    """The real runs that are done, with a y of 1 if they gave a result. It is None if they all did.

    A run has failed if it has for any target. `keys` are the columns whose values make a group,
    and `columns` those that a model takes.
    """
    results = roles.results().values()
    failed = np.any([own.failed for own in results], axis=0) & roles.is_real
    worked = np.any([~np.isnan(own.values) for own in results], axis=0) & roles.is_real & ~failed
    if not (failed.any() and worked.any()):
        return None
    done = failed | worked
    labels = {name: labels_of(roles.table, name) for name in roles.having(Role.BLOCK)}
    X = roles.inputs().assign(**labels)[done].reset_index(drop=True)
    X = without_telling_gaps(X, worked[done])
    groups = identical_rows(frames.columns(X[[name for name in keys if name in X] or list(X)]))
    if roles.blocks:
        groups = whole_blocks(Blocks.learn(X, roles.blocks).codes(X))
    elif roles.group is not None:
        # A run that failed may never have got its label.
        with contextlib.suppress(InputError):
            groups = groups_by(roles.table, roles.group, done)
    return checked_rows(
        X[[name for name in columns if name in X]], worked[done].astype(float), groups
    )
