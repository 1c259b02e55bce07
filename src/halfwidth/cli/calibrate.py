"""halfwidth calibrate."""

from typing import Any

from halfwidth import workflows
from halfwidth.cli.delivery import standard_output
from halfwidth.cli.progress import listener
from halfwidth.cli.terminal import emit, show, tell, tell_written
from halfwidth.core.errors import InputError
from halfwidth.core.findings import counted
from halfwidth.core.messages import argument
from halfwidth.report.verdict import evaluate


def run(*, json: bool = False, out: str | None = None, **arguments: Any) -> None:
    """New rows take standard output unless they go to a file, and the summary then stands aside."""
    has_rows = out is None and "apply" in arguments
    if json and has_rows:
        both = argument("json") + " and the new rows cannot share standard output."
        raise InputError(both + " Give " + argument("out") + ".")
    result = workflows.calibrate(
        **arguments,
        out=standard_output() if has_rows else out,
        progress=listener(beside_results=has_rows),
    )
    tell_written(result.written)
    if json:
        emit(result.json.encode())
        return
    write, calibration = tell if has_rows else show, result.calibration
    write(f"Calibrated on {counted(calibration.rows, 'row')}.")
    for finding in calibration.findings:
        if calibration.check is None or finding not in calibration.check.findings:
            write(("  - Warning: " if finding.severity == "warning" else "  - ") + finding.text)
    if calibration.check is not None:
        where = "later rows" if "time" in arguments else "rows that the calibration did not use"
        write(evaluate(calibration.check, where).text)
