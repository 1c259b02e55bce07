"""Suspects in words."""

from collections.abc import Sequence

from halfwidth.core.findings import Finding, counted, figure
from halfwidth.surrogate.slips.search import Suspect

# A judgement of how many values one warning can quote.
_MOST_QUOTED = 3


def finding(suspect: Suspect, labels: Sequence[str], *, kept: bool) -> Finding:
    """Its message starts with "Row N: ", which a caller who knows the file may replace."""
    column = None if suspect.column is None else labels[suspect.column]
    opening = f"Row {suspect.row}: {_oddity(suspect, labels)}."
    numbers = {"row": suspect.row, "value": suspect.value}
    if not suspect.is_slip:
        message = f"{opening} It may well be right, so the row was kept."
        return Finding("far_value", message, "note", numbers, "Check it.", column)
    if kept:
        message, cure = f"{opening} It looks like a slip, and was kept as asked.", "Check it."
    else:
        message = f"{opening} It looks like a slip, so the model leaves this row out."
        cure = "Correct it. If it is right, give --keep-suspects (keep_suspects=True in Python)."
    return Finding("suspect_row", message, "warning", numbers, cure, column)


def warning(slips: Sequence[Suspect], labels: Sequence[str]) -> str:
    """It gives no positions, which would mislead where the model was fitted on part of a table."""
    quoted = "; ".join(_oddity(suspect, labels) for suspect in slips[:_MOST_QUOTED])
    return (
        f"Left out {counted(len(slips), 'row')} with what looks like a slip: {quoted}"
        f"{'; and more' * (len(slips) > _MOST_QUOTED)}. See suspects_ and findings_."
    )


def _oddity(suspect: Suspect, labels: Sequence[str]) -> str:
    if suspect.column is None:
        expected = figure(suspect.instead)
        return f"the target is {suspect.value:g}, where the other rows predict {expected}"
    stated = f'"{labels[suspect.column]}" is {suspect.value:g}'
    if suspect.is_slip and suspect.instead == suspect.instead:
        return f"{stated}, where {suspect.instead:g} would fit the other rows"
    return f"{stated}, far from its other values"
