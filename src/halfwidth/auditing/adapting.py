"""Methods that adapt to the rows that they predict: to their inputs, or to past measurements."""

from halfwidth.auditing.holdouts import Holdout
from halfwidth.conformal.ratio import FEWEST_TARGET_ROWS
from halfwidth.core import dispatch
from halfwidth.core.arrays import Estimator
from halfwidth.core.dispatch import Answer
from halfwidth.core.findings import Finding
from halfwidth.core.protocols import HasReplay, HasTarget
from halfwidth.core.rows import Rows

REPLAYED = Finding(
    "replayed",
    "The rows were replayed in order: each was predicted, and then its measurement was taken in. "
    "Measurements that arrive late, or not at all, will do worse.",
    "note",
)
NOT_REPLAYED = Finding(
    "not_replayed",
    'This method learns from measurements as they arrive, and only the hold-out "last" gives it '
    "any. Here it stood still.",
    "note",
)


def in_time_order(holdout: Holdout) -> bool:
    return holdout.name.strip().lower() == "last"


def adapts(model: Estimator) -> bool:
    return isinstance(dispatch.last_step(model), HasTarget | HasReplay)


def ask(
    fitted: Estimator, rows: Rows, holdout: Holdout, level: float
) -> tuple[Answer, tuple[Finding, ...]]:
    """The answer for held-out rows. No row's own target reaches its prediction."""
    model, inputs = dispatch.innermost(fitted, rows.X)
    if isinstance(model, HasTarget) and len(rows) >= FEWEST_TARGET_ROWS:
        model = model.toward(inputs)
    # This comes before any replay, so that a method made for another level refuses this one.
    answer = dispatch.ask(model, inputs, level)
    if not isinstance(model, HasReplay):
        return answer, model.findings_
    if not in_time_order(holdout):
        return answer, (NOT_REPLAYED,)
    replay = model.replay(inputs, rows.y)
    return Answer(replay.mean, replay.interval), (REPLAYED,)
