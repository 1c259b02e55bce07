"""Methods that adapt to the rows that they predict: to their inputs, or to past measurements."""

from halfwidth.auditing.holdouts import Holdout
from halfwidth.conformal.ratio import FEWEST_TARGET_ROWS
from halfwidth.core import dispatch
from halfwidth.core.arrays import Array, Data, Estimator
from halfwidth.core.findings import Finding
from halfwidth.core.protocols import HasReplay, HasTarget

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


def aimed(model: Estimator, X: Data) -> Estimator:
    """A fitted model, weighted toward these inputs if it can be and they are enough."""
    if not isinstance(model, HasTarget) or X.shape[0] < FEWEST_TARGET_ROWS:
        return model
    return model.toward(X)


def adapts(model: Estimator) -> bool:
    return isinstance(dispatch.last_step(model), HasTarget | HasReplay)


def predict(
    fitted: Estimator, X: Data, y: Array, holdout: Holdout, level: float
) -> tuple[Array, Array, tuple[Finding, ...]]:
    """The means and intervals of held-out rows. No row's own target reaches its prediction."""
    model, inputs = dispatch.reach(fitted, X)
    model = aimed(model, inputs)
    # Before any replay, so that a method made for another level refuses this one.
    mean, interval = model.predict(inputs), model.predict_interval(inputs, level)
    if not isinstance(model, HasReplay):
        return mean, interval, model.findings_
    if not in_time_order(holdout):
        return mean, interval, (NOT_REPLAYED,)
    replay = model.replay(inputs, y)
    return replay.mean, replay.interval, (REPLAYED,)
