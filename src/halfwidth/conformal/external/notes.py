"""What a calibration of another tool's predictions did and assumed, in sentences."""

from collections.abc import Iterator

import numpy as np

from halfwidth.conformal.external.records import HORIZON, Records
from halfwidth.conformal.external.scoring import Scored
from halfwidth.conformal.quantile import fewest_rows
from halfwidth.core.findings import Finding, counted, digits, figure, percent
from halfwidth.core.messages import argument
from halfwidth.metrics.check import Check

# A judgement: no tool predicts this share of new measurements to the last digit, unless those take
# only a few values.
_MOST_EXACT, _FEWEST_VALUES = 0.3, 5


def findings(
    records: Records, scored: Scored, level: float, check: Check | None, claimed: Check | None
) -> Iterator[Finding]:
    yield from _on_assumptions(records)
    yield from _on_the_centre(scored)
    yield from _on_the_widths(records, scored, claimed)
    if scored.periods is not None:
        yield Finding(
            "wandering_errors",
            "The errors stay alike for a while, so the intervals were sized on how far later "
            f"errors lay from earlier ones, and the record counts as {scored.periods} periods.",
            "note",
            {"periods": scored.periods},
            f"They are meant for the next {HORIZON:.0%} of its length. Calibrate again by then.",
        )
    count, unit = scored.periods or records.group_count, _unit(records, scored)
    if count < fewest_rows(level):
        yield Finding(
            "too_few_rows",
            f"A {percent(level)} interval needs {counted(fewest_rows(level), unit)}, and there "
            f"{'is' if count == 1 else 'are'} {count}, so it is infinite.",
            numbers={"needed": fewest_rows(level), "found": count},
            cure="Add measurements, or lower " + argument("level") + ".",
        )
    elif check is None:
        yield Finding("untested", "No rows could be spared to test the intervals.", "note")


def _unit(records: Records, scored: Scored) -> str:
    if scored.periods is not None:
        return "period"
    return "group" if records.group_count < len(records) else "row"


def _on_assumptions(records: Records) -> Iterator[Finding]:
    yield Finding(
        "assumptions",
        "This assumes that the tool was not fitted or tuned to these rows, that it has not been "
        "changed since, and that new rows are like them.",
        "note",
    )
    is_exact = records.y == records.prediction
    if is_exact.mean() > _MOST_EXACT and len(np.unique(records.y[is_exact])) > max(
        _FEWEST_VALUES, is_exact.sum() / 2
    ):
        yield Finding(
            "seen_rows",
            f"{is_exact.sum():,} of the {len(records):,} predictions equal their measurement "
            "exactly, so the tool has probably seen these rows, and the intervals are too narrow.",
            numbers={"rows": int(is_exact.sum())},
            cure="Give predictions that were made without those measurements.",
        )


def _on_the_centre(scored: Scored) -> Iterator[Finding]:
    own = scored.adjustment
    numbers = {"offset": own.offset, "slope": own.slope}
    if own.slope != 1:
        sign = "-" if own.offset < 0 else "+"
        line = f"{digits(own.slope)} * prediction {sign} {digits(abs(own.offset))}"
        message = f"The error depends on the prediction, so the mean is {line}."
    elif own.offset:
        way, cure = ("low", "added") if own.offset > 0 else ("high", "subtracted")
        message = f"The predictions run {way}, so {figure(abs(own.offset))} is {cure}."
    else:
        yield Finding("no_bias", "The predictions show no clear bias, and are kept.", "note")
        return
    if own.recent is not None:
        message += f" The bias drifts, so this is that of the latest {own.recent:.0%} of the rows."
    yield Finding("bias_corrected", message, "note", numbers)


def _on_the_widths(records: Records, scored: Scored, claimed: Check | None) -> Iterator[Finding]:
    basis = scored.adjustment.basis
    if claimed is not None:
        message = (
            f"Taken as normal, the claimed spread gave {percent(claimed.level)} intervals that "
            f"covered {claimed.coverage:.0%}. "
        )
        numbers = {"coverage": claimed.coverage}
        if basis == "std":
            message += "It does show which errors are large, so the widths follow it."
            yield Finding("std_used", message, "note", numbers)
        else:
            assert records.std is not None
            if not np.ptp(records.std):
                message += "It is the same in every row, so it is not used."
            elif basis == "constant":
                message += (
                    "These rows do not show larger errors where it is large, so it is not used."
                )
            else:
                message += "The size of the prediction tells more, so it is not used."
            yield Finding("std_unused", message, "note", numbers)
    if basis == "prediction":
        message = "The errors grow with the size of the prediction, and so do the widths."
        yield Finding("relative_errors", message, "note")
