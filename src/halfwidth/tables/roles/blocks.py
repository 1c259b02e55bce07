"""Columns that say which rows share a day, a batch or a whole plot."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from halfwidth.core import names
from halfwidth.core.arrays import Array
from halfwidth.core.errors import InputError
from halfwidth.core.findings import Finding
from halfwidth.core.messages import argument
from halfwidth.data.inputs import Described
from halfwidth.data.kinds.block import Block
from halfwidth.tables.roles.draft import Draft
from halfwidth.tables.roles.identifiers import key_of
from halfwidth.tables.roles.role import MODEL_INPUTS, Role
from halfwidth.tables.table import Table

_NAME = re.compile(r"(day|batch|(?:random)?blocks?|wholeplots?|firing)(?:no|nr|id|number|#)?")
_UNLABELLED = "(empty)"
# A judgement: the p-value at which the days' means rise or fall too steadily for chance.
_STEADY = 0.05


def labels_of(table: Table, header: str, known: Sequence[str] = ()) -> pd.Series:
    """A block's column, in which a number is only a label. `known` labels keep their spelling."""
    if table.kind(header) == "date":
        return table.dates(header)
    return pd.Series(table.text(header, list(known)), dtype="category")


def training_labels(table: Table, header: str) -> pd.Series:
    """Rows with no label, as pasted suggestions have, form one further block."""
    return pd.Series(Block().read(labels_of(table, header))).fillna(_UNLABELLED).astype("category")


def named_as_blocks(draft: Draft) -> None:
    """Of "A:B", the first column holds labels too, unless either is a block by itself."""
    given = [_parts(draft, typed) for typed in draft.declared.block]
    alone = [parts[0] for parts in given if len(parts) == 1]
    for parts in sorted(given, key=len):
        if len(parts) > 1 and {*parts} & {*alone, *draft.blocks}:
            draft.blocks[":".join(parts)] = Block(within=parts)
        else:
            _require_free(draft, parts[0])
            draft.decide(parts[0], Role.BLOCK, "was named as a block")
            draft.blocks[parts[0]] = Block(within=parts[1:])
    for name in dict.fromkeys(name for parts in given for name in parts):
        if name in draft.having(Role.TARGET, Role.LEFT_OUT):
            _require_free(draft, name)
        if name in draft.undecided():
            draft.decide(name, Role.INPUT, "is a factor within which there are blocks")


def _parts(draft: Draft, typed: str) -> list[str]:
    """A name may itself hold a colon."""
    parts = [typed] if names.matches(typed, draft.table.names) else typed.split(":")
    return list(dict.fromkeys(draft.find(part.strip(), argument("block")) for part in parts))


def _require_free(draft: Draft, name: str) -> None:
    if name in draft.having(Role.TARGET, Role.LEFT_OUT, Role.SOURCE, *MODEL_INPUTS):
        raise InputError(
            f'"{name}" {draft.decisions[name].reason}, so it cannot be in '
            + argument("block")
            + " too."
        )


def named_like_blocks(draft: Draft) -> None:
    """A day or a batch, if several rows share each and it is not a quantity."""
    if draft.declared.group_by is not None or draft.declared.block:
        return
    for name in draft.undecided():
        if (found := _NAME.fullmatch(key_of(name))) and can_be_block(draft, name):
            if found[1] == "day" and _is_a_duration(draft, name):
                continue
            take_as_block(draft, name)


def can_be_block(draft: Draft, name: str) -> bool:
    """Whether most real results have a label, and the labels have two rows on average."""
    if draft.search is not None and name in (draft.search.candidates or ()):
        return False
    try:
        labels = labels_of(draft.table, name)
    except InputError:
        return False
    labels, has_result = labels[draft.is_real], ~draft.lacks_result[draft.is_real]
    is_filled = 2 * labels[has_result].isna().sum() <= has_result.sum()
    return bool(is_filled and 2 <= labels.nunique() <= labels.notna().sum() / 2)


def take_as_block(draft: Draft, name: str) -> None:
    draft.decide(name, Role.BLOCK, "tells which rows were made together")
    draft.blocks[name] = Block()
    message = f'Took "{name}" for blocks, whose rows share an offset.'
    cure = "If it is an input, give " + argument("keep", name) + "."
    draft.say(Finding("block", message, "note", cure=cure, column=name))


def _is_a_duration(draft: Draft, name: str) -> bool:
    """Days 7, 14 and 28 are an age. So are days 1 to 6, if a result rises or falls along them."""
    if draft.table.kind(name) != "number" or (values := draft.values(name)) is None:
        return False
    days = values.to_numpy(float)
    if (np.diff(np.unique(days[~np.isnan(days)])) != 1).any():
        return True
    others = draft.inputs().drop(columns=name)
    return any(_has_a_trend(days, others, y) for y in draft.measured().values())


def _has_a_trend(days: Array, others: pd.DataFrame, y: Array) -> bool:
    """Each day counts once, by its offset in a linear model with the other inputs."""
    known = ~np.isnan(y)
    levels, codes = np.unique(days[known], return_inverse=True)
    if len(levels) < 3:
        return False
    design = np.eye(len(levels))[codes]
    if others.shape[1]:
        X = Described.learn(others[known]).matrix
        design = np.column_stack([design, X - X.mean(axis=0)])
    offsets = np.linalg.lstsq(design, y[known])[0][: len(levels)]
    return bool(np.ptp(offsets) and stats.spearmanr(levels, offsets).pvalue < _STEADY)
