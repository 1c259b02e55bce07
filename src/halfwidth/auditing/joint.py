"""The joint claim of a model of several targets, on each hold-out."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import clone

from halfwidth.auditing.estimability import IMPOSSIBLE, possible_splits
from halfwidth.auditing.holdouts import FEW_ROWS, FEWEST_FOLDS, Holdout, in_time, in_turn
from halfwidth.auditing.predicting import predict_held_out
from halfwidth.auditing.trial import cause
from halfwidth.core.arrays import Array, Estimator, Seed
from halfwidth.core.errors import InputError
from halfwidth.core.messages import message_of
from halfwidth.data.rows import Rows
from halfwidth.distributions.joint import JointPrediction
from halfwidth.estimators.sources import only_tested, source_column_of
from halfwidth.metrics.joint import Evidence, JointCheck, evaluate, with_draws
from halfwidth.multitarget.model import MultiTarget
from halfwidth.multitarget.rows import shared_rows
from halfwidth.runtime.jobs import Job
from halfwidth.updating.schedule import Schedule


@dataclass(frozen=True, eq=False)
class JointTrial:
    """The check on one hold-out, or the `error` that stopped it."""

    holdout: str
    description: str
    check: JointCheck | None = None
    error: str | None = None


@dataclass(frozen=True, eq=False)
class JointPlan:
    """As `AuditPlan`. Each of `tests` has a name, a description, and the splits that it pools."""

    jobs: list[Job]
    tests: list[tuple[str, str, list[Holdout]]]
    targets: list[str]
    level: float
    time: Array | None

    def finish(self, results: Sequence[Evidence | str]) -> list[JointTrial]:
        trials = []
        for name, description, parts in self.tests:
            if not parts:
                trials.append(JointTrial(name, description, error=IMPOSSIBLE))
                continue
            own, results = results[: len(parts)], results[len(parts) :]
            time = None if self.time is None else self.time[parts[0].test]
            trials.append(
                JointTrial(name, description, *_evaluated(own, self.targets, self.level, time))
            )
        return trials


def plan_joint(
    models: Mapping[str, Estimator],
    by_target: Mapping[str, Rows],
    holdouts: Sequence[Holdout],
    level: float,
    schedule: Schedule | None,
    random_state: Seed,
) -> JointPlan:
    """The tests of how the errors of the targets' `models` go together. A lone target has none.

    A fifth of the rows is too few for that, up to a larger table than for a target's own test. So
    there "random" tests every row in turn.
    """
    if len(models) < 2:
        return JointPlan([], [], list(models), level, None)
    rows, model = shared_rows(by_target), MultiTarget(dict(models), random_state=random_state)
    time, rows = rows.time, rows.real_apart(source := source_column_of(models, rows.X))
    each = [(models[target], own.real_apart(source)) for target, own in by_target.items()]
    plans, others = [], np.empty(0, np.intp) if rows.others is None else rows.others.rows.places
    for given in holdouts:
        holdout = given.within(rows.places) if len(others) else given
        if rows.time is not None:
            holdout = in_time(holdout, rows, random_state)
        elif holdout.name.strip().lower() == "random" and len(rows) < FEW_ROWS:
            holdout = in_turn(holdout.name, rows.groups, FEWEST_FOLDS)
        try:
            pairs = possible_splits(holdout, rows.groups, each)
        except InputError:
            pairs = holdout.splits  # No fit is possible at all, and each of these will say why.
        # The other sources' rows are in every fit.
        pairs = [
            (np.append(rows.places[train], others), rows.places[test]) for train, test in pairs
        ]
        parts = [Holdout(holdout.name, "", *pair) for pair in pairs]
        plans.append((holdout.name, holdout.description, parts))
    jobs: list[Job] = [
        partial(_evidence, model, by_target, part, level, schedule)
        for _, _, parts in plans
        for part in parts
    ]
    return JointPlan(jobs, plans, list(models), level, time)


def _evaluated(
    results: Sequence[Evidence | str], targets: list[str], level: float, time: Array | None
) -> tuple[JointCheck | None, str | None]:
    if failures := [result for result in results if isinstance(result, str)]:
        return None, failures[0]
    try:
        return evaluate([r for r in results if isinstance(r, Evidence)], targets, level, time), None
    except InputError as error:
        return None, message_of(error)


def _evidence(
    model: MultiTarget,
    by_target: Mapping[str, Rows],
    holdout: Holdout,
    level: float,
    schedule: Schedule | None,
) -> Evidence | str:
    """What the test rows show, or why the model failed."""
    train = {target: rows.take(holdout.train) for target, rows in by_target.items()}
    test = {target: rows.take(holdout.test) for target, rows in by_target.items()}
    # Each target's own audit has given the warnings already.
    with warnings.catch_warnings(action="ignore"), only_tested():
        try:
            fitted, parts = _fit_copy(model, train), {}
            for target, estimator in fitted.estimators_.items():
                answer, _ = predict_held_out(estimator, test[target], holdout, level, schedule)
                assert answer.prediction is not None
                parts[target] = answer.prediction
        except Exception as error:
            return cause(error)
    prediction = JointPrediction(parts, fitted._copula)
    measured = np.column_stack([rows.y for rows in test.values()])
    groups = next(iter(test.values())).groups
    return Evidence.gather(with_draws(measured, _sides(test), prediction), prediction, groups, {})


def _fit_copy(model: MultiTarget, by_target: Mapping[str, Rows]) -> MultiTarget:
    first = next(iter(by_target.values()))
    copy: MultiTarget = clone(model)
    return copy.fit(
        first.X,
        {target: rows.y for target, rows in by_target.items()},
        first.groups,
        x_std=first.x_std,
        y_std={target: rows.y_std for target, rows in by_target.items()},
        time=first.time,
        censored=_sides(by_target),
    )


def _sides(by_target: Mapping[str, Rows]) -> dict[str, Array]:
    return {t: rows.censored for t, rows in by_target.items() if rows.censored is not None}
