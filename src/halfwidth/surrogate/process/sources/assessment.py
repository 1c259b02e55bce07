"""What a fit found out about the other sources, as a table and in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from halfwidth.core.findings import Finding, counted, figure
from halfwidth.data.kinds.source import Source
from halfwidth.data.source_column import SourceColumn
from halfwidth.surrogate.process.sources.benefit import FEWEST_GROUPS, Benefit
from halfwidth.surrogate.process.sources.likeness import Likeness, likeness_table
from halfwidth.surrogate.process.sources.related import FEWEST_ROWS, Related


@dataclass(frozen=True, eq=False)
class Assessment:
    """The `likeness` and the `benefit` of each of a `Source`'s `others`."""

    likeness: list[Likeness]
    benefit: list[Benefit]

    def probably_related(self, related: Sequence[Related]) -> list[Related]:
        return [own for own in related if self.likeness[own.emulator.code - 1].is_related]

    def table(self, kind: Source | None) -> pd.DataFrame:
        return likeness_table(kind, self.likeness).assign(
            rmse_alone=np.array([own.alone for own in self.benefit], dtype=float),
            rmse_with=np.array([own.beside for own in self.benefit], dtype=float),
            verdict=np.array([own.verdict for own in self.benefit], dtype=object),
        )

    def findings(self, column: SourceColumn, related: Sequence[Related]) -> list[Finding]:
        kind, found = column.kind, []
        counts, used = dict(zip(kind.levels, kind.counts, strict=True)), {}
        for own in related:
            used[kind.others[own.emulator.code - 1]] = own
        for label, likeness, benefit in zip(kind.others, self.likeness, self.benefit, strict=True):
            if label not in used:
                found += [_unused(label, int(counts[label]))] if counts[label] else []
                continue
            if kind.real_count:
                found.append(_of_benefit(label, likeness, benefit))
            if used[label].trimmed:
                found.append(_trimmed(label, used[label].trimmed))
        return [replace(finding, column=column.name) for finding in found]


def _unused(label: str, rows: int) -> Finding:
    message = (
        f'The source "{label}" was not used. It has {counted(rows, "row")}, and needs '
        f"{FEWEST_ROWS} or more whose results differ."
    )
    return Finding("source_unused", message, "note", {"rows": rows})


def _trimmed(label: str, rows: int) -> Finding:
    message = (
        f'The source "{label}" has {counted(rows, "result")} far from all its others. The model '
        "takes such a result as the nearest of those."
    )
    return Finding("source_far_values", message, "note", {"rows": rows}, "Check its results.")


def _of_benefit(label: str, likeness: Likeness, benefit: Benefit) -> Finding:
    if np.isnan(benefit.alone):
        message = (
            f'It is unclear whether the source "{label}" helps: too few real rows can test it.'
        )
        cure = f"That takes {FEWEST_GROUPS} separate real runs, and ten say much more."
        return Finding("source_unclear", message, "note", {}, cure)
    numbers = {"rmse_alone": benefit.alone, "rmse_with": benefit.beside}
    errors = (
        f"on held-out real rows the error is {figure(benefit.beside)} with it, and "
        f"{figure(benefit.alone)} without."
    )
    if benefit.verdict == "did not help":
        message = f'The source "{label}" did not help: {errors}'
        return Finding("source_did_not_help", message, "note", numbers)
    if benefit.verdict == "unclear":
        message = f'It is unclear whether the source "{label}" helps: {errors}'
        return Finding("source_unclear", message, "note", numbers, "More real runs would tell.")
    message = f'The source "{label}" helped: {errors}'
    if likeness.is_related:
        offset = likeness.offset[0]
        message += (
            f" A real result is about {figure(likeness.scale[0])} times the source's, "
            f"{'less' if offset < 0 else 'plus'} {figure(abs(offset))}."
        )
    return Finding("source_helped", message, "note", numbers)


def untested_finding(column: SourceColumn) -> Finding:
    """For a model that had too few real rows to hold any out."""
    real, count = column.kind.real, column.kind.real_count
    if not count:
        message = (
            f'No row is of the real source, "{real}". So the model cannot know how real results '
            "differ from the others in offset, scale or shape, or whether they are related at all. "
            "Its predictions and their intervals are assumptions, which nothing has tested."
        )
        return Finding("no_real_rows", message, cure="Make a few real runs.", column=column.name)
    message = (
        f'The real source, "{real}", has {counted(count, "row")}, too few or too alike to hold any '
        "out. So nothing has tested the intervals, or how well the other sources predict it."
    )
    numbers = {"rows": count}
    return Finding(
        "few_real_rows", message, "warning", numbers, "Make more real runs.", column.name
    )
