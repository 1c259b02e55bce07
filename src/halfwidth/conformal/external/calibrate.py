"""`calibrate`, and what it returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from halfwidth.conformal.external import notes
from halfwidth.conformal.external.adjustment import Basis
from halfwidth.conformal.external.records import Records
from halfwidth.conformal.external.scoring import Scored
from halfwidth.conformal.external.testing import held_out_check
from halfwidth.core import names, vectors
from halfwidth.core.arguments import check_level
from halfwidth.core.arrays import Array, Data, Mask
from halfwidth.core.errors import FindingWarning, InputError, warn
from halfwidth.core.findings import Finding, counted, figure, range_text
from halfwidth.data import frames, time_splits
from halfwidth.data.pairing import warn_of_other_order
from halfwidth.data.times import checked_times
from halfwidth.distributions.prediction import Prediction
from halfwidth.domain.ranges import Range
from halfwidth.metrics import breakdowns
from halfwidth.metrics.check import Check, check
from halfwidth.metrics.findings import unmeasured

# A judgement: a new value may lie this share of the range beyond it, and more if the rows are few,
# since then the range is so many mean gaps between them too short.
_MARGIN, _GAPS = 0.1, 8
# A judgement: spreads have a long tail, and the widths grow with them, so they get more room.
_MARGIN_OF_A_SPREAD = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class ExternalCalibration:
    """Error bars for another tool's predictions. `calibrate` makes one.

    Attributes:
        rows: How many measurements it rests on.
        offset, slope: The mean is `offset + slope * prediction`. Without a clear bias they are 0
            and 1.
        widths: What the widths follow: "constant", "std" or "prediction".
        check: The `Check` of the whole procedure on rows that it did not use, or None if none
            could be spared.
        claimed: The `Check` of the tool's own spread, taken as normal, or None if it gave none.
        findings: What was done and assumed, and what the check found.

    Examples:
        >>> calibration = hw.calibrate(y, 3 * X[:, 0] + X[:, 1] - 0.5)
        >>> round(calibration.offset, 1), calibration.widths, calibration.check.rows
        (0.5, 'constant', 60)
    """

    rows: int
    offset: float
    slope: float
    widths: Basis
    check: Check | None
    claimed: Check | None
    findings: tuple[Finding, ...]
    _scored: Scored
    _ranges: dict[str, Range]

    def apply(self, prediction: Data, std: Data = None) -> Prediction:
        """Distributions for new measurements, from what the same tool predicts for them.

        It warns of values well beyond those that it was calibrated on. As for `SplitConformal`,
        chances are right to 1 / (rows + 1) on average, and there is no density.

        Args:
            prediction: The tool's new predictions, or its `Prediction`.
            std: The spread that it claims for them. This is needed if the `widths` follow it.

        Returns:
            A `Prediction`, whose intervals can have any level.
        """
        values, sizes = self._checked(prediction, std)
        if outside := [reason for reason in self.explain(values, sizes) if reason]:
            warn(
                f"Nothing shows how the tool errs in {counted(len(outside), 'row')} of "
                f"{len(values):,}. In the first, {outside[0]}."
            )
        return self._scored.predict(values, sizes)

    def explain(self, prediction: Data, std: Data = None) -> list[str]:
        """For each new row, why it lies beyond the calibration rows, or "" if it does not."""
        values, sizes = self._checked(prediction, std)
        reasons = [""] * len(values)
        for name, own in (("claimed spread", sizes), ("prediction", values)):
            if own is not None and (known := self._ranges.get(name)) is not None:
                covered = range_text(known.low, known.high)
                for row in known.outside(own):
                    reasons[row] = f"the {name} is {figure(own[row])}, but the data cover {covered}"
        return reasons

    def _checked(self, prediction: Data, std: Data) -> tuple[Array, Array | None]:
        if isinstance(prediction, Prediction) and std is None and self.claimed is None:
            prediction = prediction.mean
        prediction, std = _unpacked(prediction, std)
        values = vectors.finite(prediction, "prediction")
        if std is not None and self.claimed is None:
            raise InputError("std was not calibrated. Give it to calibrate too, or leave it out.")
        if std is None and self.widths == "std":
            raise InputError(
                "The widths follow the claimed spread, so give std for these rows too."
            )
        return values, None if std is None else vectors.non_negative(std, "std", len(values))

    def __repr__(self) -> str:
        head = f"Calibration on {counted(self.rows, 'row')}."
        if self.check is not None:
            head += " " + repr(self.check).partition("\n")[0]
        return "\n- ".join([head, *map(str, self.findings)])


def calibrate(
    y: Data,
    prediction: Data,
    std: Data = None,
    groups: Data = None,
    time: Data = None,
    *,
    level: float = 0.9,
    X: Data = None,
) -> ExternalCalibration:
    """Error bars for the predictions of any tool, from how it erred on rows that it had not seen.

    A clear bias is corrected, by an offset or a line. The widths follow `std`, or the size of the
    prediction, if the errors do. The intervals are then those of conformal prediction, with each
    row's error taken from corrections that were made without it.

    Args:
        y: The measurements. Rows where it is missing are left out.
        prediction: What the tool predicted for them, or its `Prediction`. The tool must not have
            been fitted or tuned to these rows.
        std: Any spread that it claimed. This may be on any scale, and may be 0.
        groups: Labels of rows that belong together. The intervals are then for a new group.
        time: When each row was measured, as dates or numbers. The test then uses later rows only.
            If the errors drift, the correction follows the latest, and the intervals allow for
            drift over a further fifth of the record's length.
        level: The coverage that is tested.
        X: Other columns, in whose regions the coverage is tested too.

    Returns:
        An `ExternalCalibration`, whose `apply` gives a `Prediction` for new rows.

    Examples:
        >>> guess = 3 * X[:, 0] + X[:, 1] - 0.5  # a simulator that runs low
        >>> calibration = hw.calibrate(y, guess)
        >>> calibration.apply([1.5]).interval(0.9).round(1).tolist()
        [[1.8, 2.2]]

    References:
        Papadopoulos, Proedrou, Vovk and Gammerman (2002), Inductive confidence machines for
        regression. Vovk (2015), Cross-conformal predictors.
    """
    level = check_level(level)
    warn_of_other_order(X, y=y, prediction=prediction, std=std, groups=groups, time=time)
    records, kept = _records(y, *_unpacked(prediction, std), groups, time)
    scored = Scored.of(records)
    tested, claimed = held_out_check(records, level, _regions(records, X, kept)), None
    margin = max(_MARGIN, _GAPS / len(records))
    ranges = {"prediction": Range.learn(records.prediction, margin)}
    if records.std is not None:
        claimed = check(
            records.y,
            level=level,
            mean=records.prediction,
            std=records.std,
            groups=records.groups,
            time=records.time,
        )
        if scored.adjustment.basis == "std":
            ranges["claimed spread"] = Range.learn(records.std, _MARGIN_OF_A_SPREAD)
    findings = [*notes.findings(records, scored, level, tested, claimed)]
    findings += [] if tested is None else tested.findings
    if not kept.all():
        findings.append(unmeasured(int((~kept).sum())))
    for finding in findings:
        if finding.code == "seen_rows":
            warn(finding.text, FindingWarning)
    return ExternalCalibration(
        rows=len(records),
        offset=scored.adjustment.offset,
        slope=scored.adjustment.slope,
        widths=scored.adjustment.basis,
        check=tested,
        claimed=claimed,
        findings=tuple(findings),
        _scored=scored,
        _ranges=ranges,
    )


def _unpacked(prediction: Data, std: Data) -> tuple[Data, Data]:
    if not isinstance(prediction, Prediction):
        return prediction, std
    if std is not None:
        raise InputError("A Prediction has its own std. Give its mean instead, or leave std out.")
    return prediction.mean, prediction.std


def _records(
    y: Data, prediction: Data, std: Data, groups: Data, time: Data
) -> tuple[Records, Mask]:
    """Those of the rows that have a measurement, and which rows they are."""
    measured = vectors.vector(y, "y")
    vectors.require(~np.isinf(measured), measured, "y", "Give a finite number.")
    kept, rows = ~np.isnan(measured), len(measured)
    if kept.sum() < 2:
        raise InputError(f"Calibrating takes measurements, and y has {kept.sum()}.")

    def known(values: Data, name: str) -> Array:
        return np.where(kept, vectors.vector(values, name, rows), 0.0)

    values = vectors.finite(known(prediction, "prediction"), "prediction")[kept]
    sizes = None if std is None else vectors.non_negative(known(std, "std"), "std")[kept]
    when = None if time is None else checked_times(time, rows)[kept]
    if when is not None:
        time_splits.require_two(when)
    codes = np.unique(vectors.group_codes(groups, rows)[kept], return_inverse=True)[1]
    return Records(measured[kept], values, sizes, codes, when), kept


def _regions(records: Records, X: Data, kept: Mask) -> pd.DataFrame:
    """The columns by which the test breaks the coverage down."""
    own = {"the prediction": records.prediction}
    if records.std is not None:
        own["the claimed spread"] = records.std
    if X is None:
        return pd.DataFrame(own)
    given = pd.DataFrame(frames.series_by_name(breakdowns.checked_inputs(X, len(kept))))[kept]
    return given.set_axis(names.apart_from(list(given), list(own)), axis=1).assign(**own)
