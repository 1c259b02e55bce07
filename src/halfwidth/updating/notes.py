"""What an update has to say about the rows that it was given."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from halfwidth.core.arrays import Array, Estimator, Index, Mask
from halfwidth.core.findings import Finding, counted, figure
from halfwidth.data import serial
from halfwidth.estimators.dispatch import inputs_of
from halfwidth.updating.identity import MOST_CORRECTED, NewRows, Sorting
from halfwidth.updating.results import PastResults

_MOST_NAMED = 10
# Judgements: the rows that show serial correlation, and the correlation time at which it matters.
_FEWEST_ROWS, _LONG_CORRELATION = 50, 5


def of_outliers(
    results: PastResults, is_outlier: Mask, places: Index | None, rows: Index
) -> list[Finding]:
    """Those among the given rows. `places` are the results' positions in `rows`, or −1."""
    if places is None:
        return []
    at, found = np.flatnonzero(is_outlier & (places >= 0)), []
    for k in at[np.argsort(places[at])][:_MOST_NAMED]:
        row, error = int(rows[places[k]]), float(results.residuals[k])
        side = "above" if error > 0 else "below"
        found.append(
            Finding(
                "outlier",
                f"Row {row}: the result is {figure(abs(error))} {side} its prediction, and no "
                "other bears that out, so it is left out.",
                numbers={"row": row, "error": error},
                cure="If it is wrong, correct it and give the rows again. If it is real, it "
                "counts as soon as a repeat or the next results agree with it.",
            )
        )
    if (more := len(at) - _MOST_NAMED) > 0:
        message = f"{counted(more, 'further result')} of that kind had to be left out."
        found.append(Finding("outliers", message, numbers={"rows": more}))
    return found


def placed(finding: Finding, place: Callable[[int], str]) -> Finding:
    """With any row that it names called by its `place`, such as a line in a file."""
    if finding.code != "outlier":
        return finding
    rest = finding.message.partition(":")[2]
    return replace(finding, message=f"{place(int(finding.numbers['row']))}:{rest}")


def of_identity(given: NewRows, sorting: Sorting, old: PastResults | None) -> tuple[Finding, ...]:
    """Wherever the rows could also be read in another way."""
    found, replaced = [], int(sorting.is_replacing.sum())
    if sorting.is_restarted:
        message = (
            "The runs' ids begin again, with other settings and results, so these are new runs."
        )
        found.append(Finding("ids_restarted", message, "note"))
    if replaced > MOST_CORRECTED * (replaced + sorting.is_repeated.sum()):
        same = "id" if given.ids[sorting.is_replacing].any() else "time and inputs"
        found.append(
            Finding(
                "replaced",
                f"{counted(replaced, 'earlier result')} with the same {same} had to give way.",
                numbers={"rows": replaced},
                cure="If these are further measurements and no corrections, give the earlier and "
                "the new ones together, and from now on give each run an id of its own.",
            )
        )
    if old is not None and (equal := int(sorting.lookalikes().sum())):
        found.append(
            Finding(
                "equal_rows",
                f"{counted(equal, 'new row')} had the very values of an earlier one, and counted "
                "again, since nothing says that it is the same run.",
                numbers={"rows": equal},
                cure="With an id or a time for each run, a row that is given twice counts once.",
            )
        )
    return tuple(found)


def of_unknown_delay(scores: Array) -> list[Finding]:
    """No results can show how old they are when the model is next used."""
    if len(scores) < _FEWEST_ROWS or len(scores) < _LONG_CORRELATION * serial.effective_count(
        scores
    ):
        return []
    message = "These errors wander, and the intervals take the latest result to be from just now."
    cure = "If results always come late, give their delay once; a delay of 0 says that they do not."
    return [Finding("unknown_delay", message, "note", cure=cure)]


def of_sources(model: Estimator, passed_over: int, results: int) -> list[Finding]:
    """The model was given so many results of other sources, and now has so many real ones."""
    inputs, found = inputs_of(model), []
    if inputs is None or (source := inputs.source_column) is None:
        return []
    if passed_over:
        message = (
            f"Passed over {counted(passed_over, 'result')} of other sources, since only real "
            "results test and correct a model."
        )
        cure = "If they are new, fit again with all the rows to use them."
        found.append(
            Finding("other_sources", message, "note", {"rows": passed_over}, cure, source.name)
        )
    if source.kind.others and results > source.kind.real_count:
        message = (
            "Most of the real results have come since the fit. An update corrects the bias and the "
            "width, but does not learn the other sources' scale and likeness again."
        )
        cure, numbers = "Fit again with all the rows.", {"rows": results}
        found.append(Finding("refit_sources", message, "note", numbers, cure, source.name))
    return found
