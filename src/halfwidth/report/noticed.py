"""What the saved model noticed in its rows, placed in the user's files."""

from dataclasses import replace

from halfwidth.auditing.audit import Audit
from halfwidth.core import frames
from halfwidth.core.arrays import Estimator
from halfwidth.core.dispatch import last_step
from halfwidth.core.findings import Finding
from halfwidth.metrics import order
from halfwidth.tables.dataset import Dataset


def with_model_findings(audit: Audit, model: Estimator, data: Dataset) -> Audit:
    """The audit, led by the findings of `model`, which was fitted on all of `data`."""
    audit = replace(audit, findings=(*data._warnings, *audit.findings))
    if not hasattr(model := last_step(model), "suspects_"):
        return audit
    known = {finding.message for finding in audit.findings}
    if any(finding.code == order.CODE for finding in audit.findings):
        known |= {finding.message for finding in model.findings_ if finding.code == order.CODE}
    placed = [_placed(finding, data) for finding in model.findings_ if finding.message not in known]
    return replace(audit, findings=(*placed, *audit.findings))


def _placed(finding: Finding, data: Dataset) -> Finding:
    """A finding about one row names its line and column, in place of its position."""
    row, column = finding.numbers.get("row"), finding.column or data.target
    if row is None or data._places is None or row >= len(data):
        return finding
    values = dict(zip(data.X, frames.columns(data.X), strict=True)) | {data.target: data.y}
    if column not in values or values[column][int(row)] != finding.numbers["value"]:
        return finding  # The model was fitted on other rows.
    text, line = finding.message.partition(": ")[2], int(data._places.lines[int(row)])
    message = f'{data._places.of(int(row))}, column "{column}": {text}'
    if finding.code == "suspect_row":
        # No row is taken out of a test on the word of the model that is being tested.
        message += " The tests on held-out rows still count it, which may spoil their figures."
    return replace(
        finding, message=message, column=column, numbers={**finding.numbers, "line": line}
    )
