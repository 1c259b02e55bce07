"""The joint claim of a model of several targets, on each hold-out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from halfwidth.auditing.estimability import IMPOSSIBLE, possible_splits
from halfwidth.auditing.holdouts import Holdout, in_time
from halfwidth.auditing.marginals import Marginal, MarginalJob
from halfwidth.core.arguments import generator
from halfwidth.core.arrays import Estimator, Seed
from halfwidth.core.errors import InputError
from halfwidth.core.messages import message_of
from halfwidth.data.rows import Rows, renumbered
from halfwidth.distributions.joint import JointPrediction
from halfwidth.estimators.sources import source_column_of
from halfwidth.metrics.joint import Evidence, JointCheck, evaluate, with_draws
from halfwidth.multitarget.dependence import learn_copula
from halfwidth.multitarget.model import MultiTarget
from halfwidth.multitarget.rows import shared_rows
from halfwidth.updating.schedule import Schedule

Marginals = Mapping[tuple[str, str], Sequence[Marginal | str]]
"""By target and hold-out, what came of each of its `JointPlan.jobs`."""


@dataclass(frozen=True, eq=False)
class JointTrial:
    """The check on one hold-out, or the `error` that stopped it."""

    holdout: str
    description: str
    check: JointCheck | None = None
    error: str | None = None


@dataclass(frozen=True, eq=False)
class JointPlan:
    """The tests of how the errors of the targets' `models` go together.

    Each hold-out has the splits that it pools as its `folds`, and none if the test is impossible.
    Their positions are in the `rows` that the targets share.
    """

    models: Mapping[str, Estimator]
    by_target: Mapping[str, Rows]
    rows: Rows
    holdouts: list[Holdout]
    level: float
    schedule: Schedule | None
    random_state: Seed

    def jobs(self, target: str, name: str) -> list[MarginalJob]:
        """For each split of the hold-out with this name."""
        model, rows, found = self.models[target], self.by_target[target], []
        for train, test in next((own.folds for own in self.holdouts if own.name == name), ()):
            split, training = Holdout(name, "", train, test), renumbered(self.rows.take(train))
            folds = training.folds(MultiTarget.cv, generator(self.random_state))
            found.append(MarginalJob(target, model, rows, split, folds, self.level, self.schedule))
        return found

    def finish(self, marginals: Marginals) -> list[JointTrial]:
        trials = []
        for holdout in self.holdouts:
            trial = JointTrial(holdout.name, holdout.description)
            try:
                trials.append(replace(trial, check=self._check(holdout, marginals)))
            except InputError as error:
                trials.append(replace(trial, error=message_of(error)))
        return trials

    def _check(self, holdout: Holdout, marginals: Marginals) -> JointCheck:
        if not holdout.folds:
            raise InputError(IMPOSSIBLE)
        evidence = []
        for k, (train, test) in enumerate(holdout.folds):
            parts: dict[str, Marginal] = {}
            for target in self.models:
                if isinstance(found := marginals[target, holdout.name][k], str):
                    raise InputError(found)
                parts[target] = found
            training = renumbered(self.rows.take(train))
            errors = np.column_stack([part.pit_values for part in parts.values()])
            predictions = {target: part.prediction for target, part in parts.items()}
            joint = JointPrediction(predictions, learn_copula(errors, training.units()))
            results = {target: rows.take(test) for target, rows in self.by_target.items()}
            measured = np.column_stack([rows.y for rows in results.values()])
            sides = {t: rows.censored for t, rows in results.items() if rows.censored is not None}
            completed = with_draws(measured, sides, joint)
            evidence.append(Evidence.gather(completed, joint, self.rows.groups[test], {}))
        # Rows in time have one split.
        time = None if self.rows.time is None else self.rows.time[holdout.folds[0][1]]
        return evaluate(evidence, list(self.models), self.level, time)


def plan_joint(
    models: Mapping[str, Estimator],
    by_target: Mapping[str, Rows],
    holdouts: Sequence[Holdout],
    level: float,
    schedule: Schedule | None,
    random_state: Seed,
) -> JointPlan | None:
    """None for a lone target."""
    if len(models) < 2:
        return None
    every = shared_rows(by_target)
    rows = every.real_apart(source := source_column_of(models, every.X))
    each = [(models[target], own.real_apart(source)) for target, own in by_target.items()]
    plans, has_others = [], len(rows) < len(every)
    for given in holdouts:
        holdout = given.within(rows.places) if has_others else given
        if rows.time is not None:
            holdout = in_time(holdout, rows, random_state)
        try:
            pairs = possible_splits(holdout, rows.groups, each)
        except InputError:
            pairs = holdout.splits  # No fit is possible at all, and each of these will say why.
        folds = ((rows.training_places(train), rows.places[test]) for train, test in pairs)
        plans.append(replace(holdout, folds=tuple(folds)))
    return JointPlan(models, by_target, every, plans, level, schedule, random_state)
