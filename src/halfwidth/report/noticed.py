"""What the saved model noticed in its rows, placed in the user's files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from halfwidth.auditing.audit import Audit
from halfwidth.auditing.outliers import ABOUT_A_ROW, discordant_repeats, screening_findings
from halfwidth.core.arrays import Estimator
from halfwidth.core.findings import Finding
from halfwidth.data import frames
from halfwidth.metrics import order
from halfwidth.report.places import places_of
from halfwidth.tables.target_rows import TargetRows

# A judgement: the rows that get a sentence each. Any others are listed in one more.
_MOST_TOLD = 8


def with_model_findings(
    audit: Audit, model: Estimator, data: TargetRows, told: Sequence[Finding] = ()
) -> Audit:
    """The audit, led by the findings of `model`, which was fitted on all of `data`.

    Those that are `told` elsewhere are left out.
    """
    audit = replace(
        audit, findings=(*data._warnings, *(_with_repeats(f, data) for f in audit.findings))
    )
    known = {finding.message for finding in (*audit.findings, *told)}
    own = [finding for finding in model_findings(model, data) if finding.message not in known]
    if any(finding.code == order.CODE for finding in audit.findings):
        own = [finding for finding in own if finding.code != order.CODE]
    if others := [finding for finding in own if finding.code in ABOUT_A_ROW][_MOST_TOLD:]:
        rows = np.array([finding.numbers["row"] for finding in others], dtype=np.intp)
        message = f"{places_of(data, rows)}: These stand out too, and the JSON says how."
        at = own.index(others[0])
        own = [finding for finding in own if finding not in others]
        own.insert(at, Finding("more_suspects", message, "note", {"rows": len(rows)}))
    return replace(audit, findings=(*own, *audit.findings))


def model_findings(model: Estimator, data: TargetRows) -> list[Finding]:
    """Those of a model that screens its rows. What holds for all its outliers is said once."""
    values = dict(zip(data.X, frames.columns(data.X), strict=True)) | {data.target: data.y}
    found = [_placed(finding, data, values) for finding in screening_findings(model)]
    outliers = [k for k, finding in enumerate(found) if finding.code == "suspect_row"]
    for k in outliers[:1]:
        # No row is taken out of a test on the word of the model that is being tested.
        caveat = "The tests on held-out rows still count it, which may spoil their figures."
        found[k] = replace(found[k], message=found[k].message + " " + caveat)
    for k in outliers[1:]:
        found[k] = replace(found[k], cure=None)
    return found


def _with_repeats(finding: Finding, data: TargetRows) -> Finding:
    """A finding that quotes the widest repeats says where they are."""
    if finding.code != "noise_below_replicates":
        return finding
    if not (found := discordant_repeats(data, at_least=1)):
        return finding
    ends = np.sort(found[0][[data.y[found[0]].argmin(), data.y[found[0]].argmax()]])
    return replace(finding, message=finding.message + f" See {places_of(data, ends)}.")


def _placed(finding: Finding, data: TargetRows, values: Mapping[str, frames.Column]) -> Finding:
    """A finding about one row names its line and column, in place of its position."""
    row, column = finding.numbers.get("row"), finding.column or data.target
    if row is None or data._places is None or row >= len(data):
        return finding
    if column not in values or values[column][int(row)] != finding.numbers["value"]:
        return finding  # The model was fitted on other rows.
    text, line = finding.message.partition(": ")[2], int(data._places.lines[int(row)])
    message = f'{data._places.of(int(row))}, column "{column}": {text}'
    return replace(
        finding, message=message, column=column, numbers={**finding.numbers, "line": line}
    )
