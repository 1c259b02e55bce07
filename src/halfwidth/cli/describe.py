"""halfwidth describe."""

from typing import Any

import pandas as pd

from halfwidth import workflows
from halfwidth.cli.terminal import show, show_table, tell_written
from halfwidth.core.findings import percent
from halfwidth.report.knowledge import constant_rows
from halfwidth.workflows.describing.of_model import ModelDescription


def run(**arguments: Any) -> None:
    result = workflows.describe(**arguments)
    for finding in result.findings:
        # The table says why each column is left out.
        if finding.code != "left_out" or finding.cure:
            show(finding.text)
    show()
    _show_frame(result.table)
    if isinstance(result, ModelDescription):
        _show_model(result)
    elif result.error is not None:
        raise result.error
    tell_written(result.written)


def _show_frame(table: pd.DataFrame) -> None:
    cells = [[f"{c:,}" if isinstance(c, int) else c for c in row] for row in table.to_numpy(object)]
    show_table([list(table), *cells], text_columns=table.shape[1])


def _show_model(result: ModelDescription) -> None:
    for relation in result.relations:
        show(f"The data obey: {relation}")
    for table in result.constants.values():
        show()
        show_table(constant_rows(table, result.level))
    show()
    if not result.verdicts:
        show("The file holds no verdict. Test it on new rows with halfwidth check --model.")
    for target, lines in result.verdicts.items():
        show(f"Verdict at the fit, for {target} at {percent(result.level)}:")
        for line in lines:
            show(line)
